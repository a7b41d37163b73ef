/* When a model's changes go out as a delta, and what it holds. */
#include "daemon/server/server.h"

enum {
    /* A longer delta would hold up the loop. */
    MOST_VALUES = 1 << 18,
    /* Under a flood deltas come less often, so that they take a bounded share of the daemon. */
    BYTES_PER_MS = 64 << 10,
};

static void stop_waiting(server *s, entry *e) {
    if (e->deltas.waiting)
        TAILQ_REMOVE(&s->publisher.waiting, e, deltas.link);
    e->deltas.waiting = false;
}

void deltas_stop(server *s, entry *e) {
    stop_waiting(s, e);
    if (e->deltas.following)
        table_unwatch(&e->model->estimator.table, &e->deltas.changes);
    changes_fini(&e->deltas.changes);
    e->deltas = (entry_deltas){0};
}

void deltas_follow(server *s, entry *e) {
    if (e->publication.subscriptions[TOPIC_DELTA] == 0) {
        deltas_stop(s, e);
    } else if (!e->deltas.following && e->model != NULL) {
        e->deltas = (entry_deltas){.following = true,
                                   .epoch = e->epoch,
                                   .version = e->model->version,
                                   .columns = model_columns(e->model),
                                   .terms = delta_terms(e->model)};
        table_watch(&e->model->estimator.table, &e->deltas.changes);
    }
}

static void on_timer(uv_timer_t *timer) {
    server *s = timer->loop->data;
    for (entry *e = TAILQ_FIRST(&s->publisher.waiting), *next; e != NULL; e = next) {
        next = TAILQ_NEXT(e, deltas.link);
        if (e->deltas.next_ms > uv_now(&s->loop))
            continue;
        stop_waiting(s, e);
        publisher_make_due(s, e, TOPIC_DELTA);
    }
    if (TAILQ_EMPTY(&s->publisher.waiting))
        uv_timer_stop(timer);
}

void deltas_note(server *s, entry *e) {
    if (!e->deltas.following || e->deltas.waiting)
        return;
    if (e->deltas.next_ms <= uv_now(&s->loop)) {
        publisher_make_due(s, e, TOPIC_DELTA);
        return;
    }
    e->deltas.waiting = true;
    TAILQ_INSERT_TAIL(&s->publisher.waiting, e, deltas.link);
    if (!uv_is_active((uv_handle_t *)&s->publisher.delta_timer))
        uv_timer_start(&s->publisher.delta_timer, on_timer, 1,
                       size_max(s->options->delta_interval_ms / 4, 1));
}

void deltas_restart(server *s, entry *e) {
    deltas_follow(s, e);
    e->deltas.epoch = 0;
    deltas_note(s, e);
}

/* Where the changes are too many, an empty delta that continues from no earlier version leaves a gap, and
 * each subscriber fetches the model off the loop. */
static bool write_changes(entry *e, term_set terms, fields *map, fault *f) {
    entry_deltas *d = &e->deltas;
    const model *m = e->model;
    size_t stride = model_columns(m) * (size_t)__builtin_popcount(terms);
    bool continues =
        d->epoch == e->epoch && d->columns == model_columns(m) && d->terms == terms && !d->changes.everything;
    if (!continues && table_used(&m->estimator.table) * table_stride(&m->estimator.table) <= MOST_VALUES) {
        changes_take(&d->changes, NULL);
        return delta_write_whole(m, terms, NULL, map, f);
    }
    continues = continues && changes_count(&d->changes) * stride <= MOST_VALUES;
    buffer positions = {0};
    changes_take(&d->changes, continues ? &positions : NULL);
    pack_uint(field(map, "since"), continues ? d->version : m->version);
    bool ok = delta_write(m, terms, &positions, NULL, map, f);
    buffer_fini(&positions);
    return ok;
}

/* A term stays once it has served, since a new one makes every subscriber fetch the model again. */
bool deltas_render(server *s, entry *e, buffer *body) {
    entry_deltas *d = &e->deltas;
    if (!d->following || (d->epoch == e->epoch && d->version == e->model->version))
        return false;
    term_set terms = d->terms | delta_terms(e->model);
    fields map = fields_open(body);
    pack_model_mark(&map, dict_key(e), e->epoch, e->model->version);
    body->failed = !write_changes(e, terms, &map, &(fault){0});
    d->epoch = e->epoch;
    d->version = e->model->version;
    d->columns = model_columns(e->model);
    d->terms = terms;
    d->next_ms = uv_now(&s->loop) + size_max(s->options->delta_interval_ms, body->size / BYTES_PER_MS);
    return true;
}
