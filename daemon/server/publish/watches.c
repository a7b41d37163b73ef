/* The watched models, and the lists of those that have something due. */
#include "daemon/server/publish/state.h"

void watch_make_due(publisher *p, watch *w, topic_kind kind) {
    if (w->subscriptions[kind] == 0)
        return;
    if (w->due == 0)
        TAILQ_INSERT_TAIL(&p->due, w, due_link);
    w->due |= 1U << kind;
}

unsigned watch_take_due(publisher *p, watch *w) {
    unsigned due = w->due;
    if (due != 0)
        TAILQ_REMOVE(&p->due, w, due_link);
    w->due = 0;
    return due;
}

void watch_stop_waiting(publisher *p, watch *w) {
    if (w->delta_waits)
        TAILQ_REMOVE(&p->waiting, w, waiting_link);
    w->delta_waits = false;
}

void watch_remove(publisher *p, watch *w) {
    watch_take_due(p, w);
    watch_stop_waiting(p, w);
    engine_follow(p->engine, dict_key(w), DELTAS_OFF);
    buffer_fini(&w->told_alarms);
    dict_remove(&p->watches, w);
}

void publisher_note_changes(publisher *p, bool at_once) {
    DICT_EACH (watch, w, &p->watches) {
        if (w->snapshots.is_behind && (at_once || w->snapshots.next_ms <= uv_now(p->loop)))
            watch_make_due(p, w, TOPIC_SNAPSHOT);
        if (w->deltas.is_behind)
            watch_make_due(p, w, TOPIC_DELTA);
    }
}
