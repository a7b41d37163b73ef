/* Labels that come later, and the timer that lets keys expire. */
#include "daemon/models/feedback.h"
#include "daemon/engine/call.h"

enum { EXPIRY_MS = 100, EXPIRY_TURN_NS = 1000000 };

/* Keys outlive the process, so their age is by the wall clock. */
static int64_t wall_clock_ms(void) {
    uv_timeval64_t now;
    uv_gettimeofday(&now);
    return now.tv_sec * 1000 + now.tv_usec / 1000;
}

/* Says whether any key went. */
static bool expire_some(server *s, entry *e, int64_t now_ms) {
    size_t changed = 0;
    fault f;
    if (e->model->settings.expired_label.labels.size > 0)
        journal_save_by_age(&s->journal, e, now_ms / 1000);
    if (!feedback_expire(e->model, now_ms, true, catalog_workspace(s), &changed, &f)) {
        fault_prefix(&f, "keys expired unlearned: ");
        dispatch_reject(s, e, &f);
    }
    if (changed > 0)
        catalog_note(s, e);
    return changed > 0;
}

static void on_expiry_timer(uv_timer_t *timer) {
    server *s = timer->loop->data;
    int64_t now_ms = wall_clock_ms();
    uint64_t end_ns = uv_hrtime() + EXPIRY_TURN_NS;
    bool any_keys = false;
    bool behind = false;
    DICT_EACH (entry, e, &s->catalog.entries) {
        while (s->phase == PHASE_SERVING && !behind && e->model->pending.bytes > 0 &&
               expire_some(s, e, now_ms))
            behind = uv_hrtime() > end_ns;
        any_keys |= e->model->pending.bytes > 0;
    }
    if (any_keys)
        uv_timer_start(timer, on_expiry_timer, behind ? 1 : EXPIRY_MS, 0);
}

void expiry_start(server *s) {
    if (!uv_is_active((uv_handle_t *)&s->expiry_timer))
        uv_timer_start(&s->expiry_timer, on_expiry_timer, EXPIRY_MS, 0);
}

bool remember_keys(call *c) {
    server *s = c->server;
    model *m = c->entry->model;
    int64_t now_ms = wall_clock_ms();
    c->writes = true;
    if (!feedback_remember(m, &s->batch, now_ms, catalog_workspace(s), c->out, c->fault))
        return false;
    while (m->pending.bytes > m->settings.key_bytes)
        expire_some(s, c->entry, now_ms);
    catalog_note(s, c->entry);
    expiry_start(s);
    return true;
}

bool op_label(call *c) {
    server *s = c->server;
    model *m = c->entry->model;
    int64_t now_ms = wall_clock_ms();
    /* Expiries are learned in their true order among the labels, which keeps runs of one label short. */
    if (m->settings.expired_label.labels.size > 0)
        expire_some(s, c->entry, now_ms);
    journal_save_by_age(&s->journal, c->entry, now_ms / 1000);
    if (!batch_read(&s->batch, c->request, (batch_options){.labelled = true, .by_key = true}, c->fault) ||
        !feedback_label(m, &s->batch, now_ms, catalog_workspace(s), c->out, c->fault))
        return false;
    catalog_note(s, c->entry);
    return true;
}
