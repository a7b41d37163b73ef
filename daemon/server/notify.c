/* What systemd is told: readiness, a status line, and that the loop still turns. */
#include "daemon/server/server.h"

#include <inttypes.h>
#include <systemd/sd-daemon.h>

enum { STATUS_MS = 10000 };

static void tell(const server *s, const char *news) {
    uint64_t examples = 0;
    DICT_EACH (entry, e, &s->catalog.entries)
        examples += e->model->estimator.examples;
    sd_notifyf(0, "%s\nSTATUS=%s: models %zu, examples %" PRIu64 ", memory %zu of %zu MiB", news,
               s->phase == PHASE_SERVING ? "Serving" : "Stopping", dict_count(&s->catalog.entries), examples,
               s->catalog.used_bytes >> 20, s->options->max_memory_bytes >> 20);
}

static void on_timer(uv_timer_t *timer) {
    tell(timer->loop->data, "WATCHDOG=1");
}

void notify_ready(server *s) {
    if (getenv("NOTIFY_SOCKET") == NULL)
        return;
    uint64_t watchdog_us = 0;
    uint64_t period_ms =
        sd_watchdog_enabled(0, &watchdog_us) > 0 ? size_min(watchdog_us / 3000 + 1, STATUS_MS) : STATUS_MS;
    tell(s, "READY=1");
    uv_timer_init(&s->loop, &s->notify_timer);
    uv_timer_start(&s->notify_timer, on_timer, period_ms, period_ms);
}

void notify_stopping(const server *s) {
    tell(s, "STOPPING=1");
}
