#include "daemon/server/notify.h"

#include <inttypes.h>
#include <systemd/sd-daemon.h>

enum { STATUS_MS = 10000 };

static void tell(const notifier *n, const char *news) {
    engine_counters counted = engine_count(n->engine);
    const char *serving = counted.is_disk_full ? "Refusing writes, since the disk is full" : "Serving";
    sd_notifyf(0, "%s\nSTATUS=%s: models %zu, examples %" PRIu64 ", memory %zu of %zu MiB", news,
               n->is_stopping ? "Stopping" : serving, engine_model_count(n->engine), counted.examples,
               counted.model_bytes >> 20, counted.max_memory_bytes >> 20);
}

static void on_timer(uv_timer_t *timer) {
    tell(timer->data, "WATCHDOG=1");
}

void notify_ready(notifier *n, uv_loop_t *loop, const engine *e) {
    *n = (notifier){.engine = e, .timer.data = n};
    if (getenv("NOTIFY_SOCKET") == NULL)
        return;
    uint64_t watchdog_us = 0;
    uint64_t period_ms =
        sd_watchdog_enabled(0, &watchdog_us) > 0 ? size_min(watchdog_us / 3000 + 1, STATUS_MS) : STATUS_MS;
    tell(n, "READY=1");
    uv_timer_init(loop, &n->timer);
    uv_timer_start(&n->timer, on_timer, period_ms, period_ms);
}

void notify_stopping(notifier *n) {
    n->is_stopping = true;
    tell(n, "STOPPING=1");
}
