/* Replication as the engine's follower: see engine/jobs/stream.h. */
#include "daemon/replication/replication.h"

#include "daemon/replication/apply.h"

static stream_view view(const follower *self, span model, bool with_names_hash) {
    const replication *r = (const replication *)self;
    const cursor *c = cursors_covering(&r->cursors, model);
    if (c == NULL)
        return (stream_view){0};
    stream_view seen = {r->cursors.stream, c->now.position, c->pending, c->now.skipped,
                        span_is(dict_key(c), ALL_MODELS)};
    if (with_names_hash && seen.covers_all)
        seen.other_names_hash =
            replication_hash_names(r, name_hash(span_of(seen.name)), seen.position.seq, model);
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
