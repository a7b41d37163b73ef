/* Where in the stream the models stand. It goes by their summaries, since a worker may have any of them. */
#include "daemon/replication/replication.h"

static const catalog *models_of(const replication *r) {
    return r->engine->catalog;
}

/* A hash of the names of the stream's models that there were at message `seq`. */
static uint64_t take_census(const replication *r, uint64_t stream_hash, uint64_t seq, span left_out) {
    uint64_t census = 0;
    for (size_t i = 0; i < catalog_count(models_of(r)); i++) {
        const entry *e = catalog_at(models_of(r), i);
        if (e->summary.stream_hash == stream_hash && e->summary.born <= seq &&
            !span_equal(entry_name(e), left_out))
            census += name_hash(entry_name(e));
    }
    return census;
}

stream_position replication_position(const replication *r, const char *stream, span model) {
    const cursor *c = cursors_covering(&r->cursors, model);
    const entry *e = dict_find(&models_of(r)->entries, model);
    stream_position position = c ? c->now.position : (stream_position){0};
    bool is_fed = e != NULL && e->summary.stream_hash == name_hash(span_of(stream));
    return is_fed && e->summary.position.seq > position.seq ? e->summary.position : position;
}

/* Imports spare the daemon the head of the stream only if they are all the models that there were. */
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
        earliest->census != take_census(r, stream_hash, earliest->position.seq, span_of("")))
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

static stream_view view(const follower *self, span model, bool with_census) {
    const replication *r = (const replication *)self;
    const cursor *c = cursors_covering(&r->cursors, model);
    if (c == NULL)
        return (stream_view){0};
    stream_view seen = {r->cursors.stream, c->now.position, c->pending, c->now.skipped,
                        span_is(dict_key(c), ALL_MODELS)};
    if (with_census && seen.covers_all)
        seen.census_of_others = take_census(r, name_hash(span_of(seen.name)), seen.position.seq, model);
    return seen;
}

static bool load(follower *self, uint64_t number, span record, fault *f) {
    replication *r = (replication *)self;
    r->record_number = number;
    return cursors_read(&r->cursors, record, f);
}

static void forget(follower *self) {
    replication *r = (replication *)self;
    dict_fini(&r->cursors.by_model);
    r->record_number = 0;
}

void replication_init(replication *r) {
    *r = (replication){.follower = {load, forget, view, relay_begin}};
    TAILQ_INIT(&r->relays);
}

void replication_fini(replication *r) {
    dict_fini(&r->cursors.by_model);
}
