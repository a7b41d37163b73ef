/* Fills the catalog from the store at the start. */
#include "daemon/server/server.h"

typedef struct {
    server *server;
    entry *entry;
    replay replay;
} recovery;

static void seat_loaded(recovery *r, bool ok) {
    fault ignored; /* there is no model only before the first chain */
    model *m = replay_finish(&r->replay, ok, &ignored);
    if (m == NULL)
        return;
    r->entry->journal.base_bytes = r->entry->journal.bytes;
    catalog_seat(r->server, r->entry, m, true);
}

static bool take_point(recovery *r, const chain *c, fault *f) {
    if (r->entry == NULL || !span_is(dict_key(r->entry), c->model))
        return fail(f, FAULT_SYSTEM, "the state folder is damaged: the model %s has only restore points",
                    QUOTE(span_of(c->model)));
    point *p = dict_ensure(&r->entry->journal.points, span_of(c->tag), sizeof *p);
    if (p == NULL)
        return fail_memory(f);
    *p = (point){c->first, c->last, c->time_s, c->examples};
    if (point_is_automatic(p))
        r->entry->journal.point_period = c->time_s / POINT_PERIOD_S;
    return true;
}

static bool take_chain(void *context, const chain *c, fault *f) {
    recovery *r = context;
    if (c->tag[0] != '\0')
        return check_name(span_of(c->tag), "a stored tag", f) && take_point(r, c, f);
    seat_loaded(r, true);
    r->entry = NULL;
    if (strcmp(c->model, ALL_MODELS) == 0) {
        r->server->journal.cursors_record = c->last;
        return true;
    }
    if (!check_name(span_of(c->model), "a stored model's name", f))
        return false;
    if (c->first > c->last || dict_find(&r->server->catalog.entries, span_of(c->model)) != NULL)
        return fail(f, FAULT_SYSTEM, "the list of records of model %s is damaged", QUOTE(span_of(c->model)));
    r->entry = dict_add(&r->server->catalog.entries, span_of(c->model), sizeof *r->entry);
    if (r->entry == NULL)
        return fail_memory(f);
    r->entry->journal.first = c->first;
    r->entry->journal.last = c->last;
    return true;
}

static bool take_record(void *context, span record, fault *f) {
    recovery *r = context;
    if (r->entry == NULL)
        return cursors_read(&r->server->journal.cursors, record, f);
    r->entry->journal.bytes += record.size;
    return replay_record(&r->replay, record, f);
}

/* The budget does not apply here: a daemon never refuses its own state. */
store *catalog_load(server *s, fault *f) {
    recovery r = {.server = s};
    store *opened = store_open(s->options->state_folder, &(store_reader){&r, take_chain, take_record}, f);
    seat_loaded(&r, opened != NULL);
    return opened;
}
