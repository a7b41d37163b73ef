#include "daemon/replication/replication.h"

#include "daemon/server/server.h"

#include <xxhash.h>

bool replication_feeds(const entry *e, const char *stream) {
    return e != NULL && origin_is_set(&e->model->origin) && strcmp(e->model->origin.stream, stream) == 0;
}

bool replication_check_direct(const server *s, span name, const entry *e, fault *f) {
    bool covered = cursors_covering(&s->journal.cursors, name) != NULL;
    if (!covered && (e == NULL || !origin_is_set(&e->model->origin)))
        return true;
    return fail(f, FAULT_FORBIDDEN, "only the stream %s can change the model %s; publish to percept.%.*s%s",
                covered ? s->journal.cursors.stream : e->model->origin.stream, QUOTE(name), (int)name.size,
                name.data, covered ? "" : ", or import the model under another name");
}

stream_position replication_position(const server *s, const char *stream, span name) {
    const cursor *c = cursors_covering(&s->journal.cursors, name);
    const entry *e = dict_find(&s->catalog.entries, name);
    stream_position position = c ? c->position : (stream_position){0};
    return replication_feeds(e, stream) && e->model->origin.position.seq > position.seq
               ? e->model->origin.position
               : position;
}

static uint64_t take_census(const server *s, const char *stream, uint64_t seq) {
    uint64_t census = 0;
    DICT_EACH (entry, e, &s->catalog.entries)
        census += replication_feeds(e, stream) && e->model->origin.born <= seq
                      ? XXH3_64bits(dict_key(e).data, dict_key(e).size)
                      : 0;
    return census;
}

/* Imports spare the daemon the head of the stream only if they are all the models that there were. */
stream_position replication_position_of_all(const server *s, const char *stream) {
    const cursor *c = dict_find(&s->journal.cursors.by_model, span_of(ALL_MODELS));
    if (c != NULL)
        return c->position;
    const origin *earliest = NULL;
    DICT_EACH (entry, e, &s->catalog.entries)
        if (replication_feeds(e, stream) &&
            (earliest == NULL || e->model->origin.position.seq < earliest->position.seq))
            earliest = &e->model->origin;
    return earliest != NULL && earliest->census == take_census(s, stream, earliest->position.seq)
               ? earliest->position
               : (stream_position){0};
}

void replication_stamp(server *s, entry *e) {
    const cursors *all = &s->journal.cursors;
    origin *o = &e->model->origin;
    const cursor *c = replication_feeds(e, all->stream) ? cursors_covering(all, dict_key(e)) : NULL;
    if (c == NULL || c->position.seq < o->position.seq)
        return;
    o->position = c->position;
    o->census = span_is(dict_key(c), ALL_MODELS) ? take_census(s, all->stream, c->position.seq) : 0;
    e->model->revision++;
}

stream_position replication_furthest(const server *s, const char *stream, stream_position position) {
    DICT_EACH (entry, e, &s->catalog.entries)
        if (replication_feeds(e, stream) && e->model->origin.position.seq > position.seq)
            position = e->model->origin.position;
    return position;
}

void replication_report(const server *s, const entry *e, fields *out) {
    const origin *o = &e->model->origin;
    const cursor *covering = cursors_covering(&s->journal.cursors, dict_key(e));
    if (covering == NULL && !origin_is_set(o))
        return;
    const char *stream = covering ? s->journal.cursors.stream : o->stream;
    fields map = fields_open(field(out, "stream"));
    pack_text(field(&map, "name"), span_of(stream));
    pack_uint(field(&map, "seq"), replication_position(s, stream, dict_key(e)).seq);
    pack_uint(field(&map, "pending"), covering ? covering->pending : 0);
    pack_uint(field(&map, "skipped"), covering ? covering->skipped : 0);
}
