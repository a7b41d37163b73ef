#include "daemon/engine/recover.h"

typedef struct {
    catalog *catalog;
    commons *shared;
    follower *follower;
    entry *entry; /* whose records are being read, or NULL for the follower's */
    uint64_t follower_record;
    replay replay;
} recovery;

static void seat_loaded(recovery *r, bool ok) {
    fault ignored; /* there is no model only before the first chain */
    entry *e = r->entry;
    model *m = replay_finish(&r->replay, ok, &ignored);
    if (m != NULL) {
        e->ledger.base_bytes = e->ledger.bytes;
        entry_seat(e, r->shared, m, true);
        summary now = entry_summarise(e, false);
        catalog_update(r->catalog, e, &now);
        r->shared->model_count++;
    }
    if (e != NULL)
        catalog_release(r->catalog, e);
    r->entry = NULL;
}

static bool take_point(recovery *r, const chain *c, fault *f) {
    if (r->entry == NULL || !span_is(entry_name(r->entry), c->model))
        return fail(f, FAULT_SYSTEM, "the state folder is damaged: the model %s has only restore points",
                    QUOTE(span_of(c->model)));
    point *p = dict_ensure(&r->entry->ledger.points, span_of(c->tag), sizeof *p);
    if (p == NULL)
        return fail_memory(f);
    *p = (point){c->first, c->last, c->time_s, c->examples};
    if (point_is_automatic(p))
        r->entry->point_period = c->time_s / POINT_PERIOD_S;
    return true;
}

static bool take_chain(void *context, const chain *c, fault *f) {
    recovery *r = context;
    if (c->tag[0] != '\0')
        return check_name(span_of(c->tag), "a stored tag", f) && take_point(r, c, f);
    seat_loaded(r, true);
    if (strcmp(c->model, FOLLOWER_RECORDS) == 0) {
        r->follower_record = c->last;
        return r->follower != NULL || fail(f, FAULT_SYSTEM, "the state folder follows a stream");
    }
    if (!check_name(span_of(c->model), "a stored model's name", f))
        return false;
    r->entry = catalog_acquire(r->catalog, span_of(c->model));
    if (r->entry == NULL)
        return fail_memory(f);
    if (c->first > c->last || r->entry->model != NULL)
        return fail(f, FAULT_SYSTEM, "the list of records of model %s is damaged", QUOTE(span_of(c->model)));
    r->entry->ledger.first = c->first;
    r->entry->ledger.last = c->last;
    return true;
}

static bool take_record(void *context, span record, fault *f) {
    recovery *r = context;
    if (r->entry == NULL)
        return r->follower->load(r->follower, r->follower_record, record, f);
    r->entry->ledger.bytes += record.size;
    return replay_record(&r->replay, record, f);
}

store *recover(const char *folder, catalog *models, commons *shared, follower *stream, fault *f) {
    recovery r = {models, shared, stream};
    store *opened = store_open(folder, &(store_reader){&r, take_chain, take_record}, f);
    seat_loaded(&r, opened != NULL);
    return opened;
}
