/* What systemd is told: readiness, a status line, and that the loop still turns. */
#pragma once

#include "daemon/engine/engine.h"

#include <uv.h>

typedef struct {
    const engine *engine;
    bool is_stopping;
    uv_timer_t timer;
} notifier;

void notify_ready(notifier *n, uv_loop_t *loop, const engine *e);
void notify_stopping(notifier *n);
