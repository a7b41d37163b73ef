/* Where in the stream the models stand. It goes by their summaries, since a worker may have any of them. */
#include "daemon/replication/replication.h"

static const catalog *models_of(const replication *r) {
    return r->engine->catalog;
}

uint64_t replication_hash_names(const replication *r, uint64_t stream_hash, uint64_t seq, span left_out) {
    uint64_t hash = 0;
    for (size_t i = 0; i < catalog_count(models_of(r)); i++) {
        const entry *e = catalog_at(models_of(r), i);
        if (e->summary.stream_hash == stream_hash && e->summary.born <= seq &&
            !span_equal(entry_name(e), left_out))
            hash += name_hash(entry_name(e));
    }
    return hash;
}

stream_position replication_position(const replication *r, const char *stream, span model) {
    const cursor *c = cursors_covering(&r->cursors, model);
    const entry *e = dict_find(&models_of(r)->entries, model);
    stream_position position = c ? c->now.position : (stream_position){0};
    bool is_fed = e != NULL && e->summary.stream_hash == name_hash(span_of(stream));
    return is_fed && e->summary.position.seq > position.seq ? e->summary.position : position;
}

/* Without a cursor, the daemon may start from its earliest import, but only if it has imported every model
 * that the stream had at that point. */
stream_position replication_position_of_all(const replication *r, const char *stream) {
    const cursor *c = dict_find(&r->cursors.by_model, span_of(ALL_MODELS));
    if (c != NULL)
        return c->now.position;
    uint64_t stream_hash = name_hash(span_of(stream));
    const summary *earliest = NULL;
    for (size_t i = 0; i < catalog_count(models_of(r)); i++) {
        const summary *s = &catalog_at(models_of(r), i)->summary;
        if (s->stream_hash == stream_hash && (earliest == NULL || s->position.seq < earliest->position.seq))
            earliest = s;
    }
    if (earliest == NULL ||
        earliest->names_hash != replication_hash_names(r, stream_hash, earliest->position.seq, span_of("")))
        return (stream_position){0};
    return earliest->position;
}

stream_position replication_furthest(const replication *r, const char *stream, stream_position position) {
    uint64_t stream_hash = name_hash(span_of(stream));
    for (size_t i = 0; i < catalog_count(models_of(r)); i++) {
        const summary *s = &catalog_at(models_of(r), i)->summary;
        if (s->stream_hash == stream_hash && s->position.seq > position.seq)
            position = s->position;
    }
    return position;
}
