/* The operation `relay`, which brings some messages of the stream.
 *
 * Every node must apply them in the stream's order, and stop at the first that it alone cannot take. So they
 * go to their models' queues one at a time, and the end of each starts the next. The loop is free in between.
 *
 * The cursor must reach the disk in the same commit as all that those messages changed, though the models are
 * otherwise recorded each in its own time. So their changes are held back. After the last message each of
 * them is recorded, and then everything is released together with the cursor.
 *
 * Relays for different models run side by side. One for all models waits for any other. */
#include "daemon/engine/durability/durability.h"
#include "daemon/engine/ops/handlers.h"
#include "daemon/engine/ops/operations.h"
#include "daemon/replication/apply.h"
#include "proto/base/clock.h"

#include <inttypes.h>
#include <stdio.h>

/* A value in a relay's `touched`. */
typedef struct {
    entry *entry;
} touched_entry;

typedef struct relay {
    stream_step step; /* first, since it is the context of the relay's jobs */
    replication *owner;
    job *job;
    unpacker unpacker;
    object request;
    char stream[MAX_NAME_BYTES + 1];
    span key; /* of its cursor */
    bool has_begun;

    cursor *cursor; /* NULL if it only asks for the position */
    const object *messages;
    size_t next_message;
    dict touched;
    touched_entry *next_takeover; /* among those */
    size_t unrecorded;            /* how many of them have yet to be recorded */
    bool has_ended;
    TAILQ_ENTRY(relay) link;
} relay;

static scheduler *scheduler_of(const relay *r) {
    return r->owner->engine->scheduler;
}

static bool is_for_all(const relay *r) {
    return span_is(r->key, ALL_MODELS);
}

/* Keeps the entry until the relay ends. NULL without memory. */
static entry *touch(relay *r, span name) {
    touched_entry *kept = dict_ensure(&r->touched, name, sizeof *kept);
    if (kept == NULL)
        return NULL;
    if (kept->entry == NULL)
        kept->entry = catalog_acquire(r->owner->engine->catalog, name);
    entry *e = kept->entry;
    if (e == NULL)
        dict_remove(&r->touched, kept);
    return e;
}

static bool touch_covered_models(relay *r) {
    if (!is_for_all(r))
        return touch(r, r->key) != NULL;
    DICT_EACH (entry, e, &r->owner->engine->catalog->entries)
        if (touch(r, entry_name(e)) == NULL)
            return false;
    return true;
}

static stream_position position_of(const relay *r) {
    if (r->cursor != NULL)
        return r->cursor->now.position;
    if (is_for_all(r))
        return replication_position_of_all(r->owner, r->stream);
    return replication_position(r->owner, r->stream, r->key);
}

static bool open_cursor(relay *r, fault *f) {
    cursors *all = &r->owner->cursors;
    stream_position position = position_of(r);
    r->step.adopting = request_switch(&r->request, "adopt", false);
    uint64_t after = request_count(&r->request, "after", 0);
    if (after > position.seq)
        return fail(f, FAULT_OUT_OF_ORDER,
                    "the messages follow %" PRIu64 ", but the daemon stands at %" PRIu64, after,
                    position.seq);
    if (dict_find(&all->by_model, r->key) == NULL && !touch_covered_models(r))
        return fail_memory(f);
    if (dict_count(&all->by_model) == 0)
        snprintf(all->stream, sizeof all->stream, "%s", r->stream);
    r->cursor = dict_ensure(&all->by_model, r->key, sizeof(cursor));
    if (r->cursor == NULL)
        return fail_memory(f);
    r->cursor->now.position = position;
    r->cursor->pending = request_count(&r->request, "pending", 0);
    r->cursor->heard_ms = clock_ms();
    r->next_takeover = dict_first(&r->touched);
    return true;
}

static bool begin(relay *r, fault *f) {
    const cursors *all = &r->owner->cursors;
    if (dict_count(&all->by_model) > 0 && strcmp(all->stream, r->stream) != 0)
        return fail(f, FAULT_FORBIDDEN, "the daemon follows the stream %s, and can follow no other",
                    all->stream);
    r->messages = object_get(&r->request, "messages");
    return r->messages == NULL ||
           (request_check_values(r->job->operation, &r->request, true, f) && open_cursor(r, f));
}

static void after_takeover(job *j);
static void after_message(job *j);
static void after_recording(job *j);

static bool start_job(relay *r, entry *e, bool (*run)(call *), void (*finish)(job *), span message,
                      span shadowed) {
    job *j = e ? scheduler_internal_job(e, run, finish, r) : NULL;
    if (j == NULL)
        return fail_memory(&r->job->fault);
    j->source = FROM_STREAM;
    j->message = message;
    j->shadowed_name = shadowed;
    if (shadowed.size > 0)
        j->shadowed = catalog_join(r->owner->engine->catalog, e, shadowed, &j->is_joining_busy);
    scheduler_run(scheduler_of(r), j, false);
    return true;
}

/* The model that a message is for: that of its subject, or a shadow of that which it names. */
static span target_model(const relay *r, span subject, const route *way) {
    const entry *named =
        way->model.size > 0 ? dict_find(&r->owner->engine->catalog->entries, way->model) : NULL;
    bool is_shadow =
        named != NULL && named->summary.is_shadow && span_equal(entry_name(named->queue_owner), subject);
    bool will_be_shadow = way->model.size > 0 && subject.size > 0 && span_equal(way->shadowed, subject);
    return is_shadow || will_be_shadow ? way->model : subject;
}

/* Sets `started` if the message has gone to a queue. One without a model only advances the cursor. */
static bool start_message(relay *r, const object *parts, bool *started, fault *f) {
    if (parts[2].type == MSGPACK_OBJECT_NIL)
        return true;
    if (!read_type(&parts[2], "a message's model", MSGPACK_OBJECT_BIN, f) ||
        !read_type(&parts[3], "a message's body", MSGPACK_OBJECT_BIN, f))
        return false;
    span name = r->step.subject = object_span(&parts[2]);
    if (!is_for_all(r) && !span_equal(r->key, name))
        return refuse(f, "it is for another model");
    if (!check_name(name, "model", f))
        name = span_of("");
    else if (r->step.position.seq <= cursors_covering(&r->owner->cursors, name)->now.position.seq)
        return true;
    *started = true;
    route way = route_streamed(object_span(&parts[3]));
    return start_job(r, touch(r, target_model(r, name, &way)), apply_message, after_message,
                     object_span(&parts[3]), way.shadowed);
}

static bool fail_at_message(const relay *r) {
    return fail_at(&r->job->fault, "message %" PRIu64 " of the stream: ", r->step.position.seq);
}

/* Starts the next job, and says whether there was one. A fault clears the job's `ok`. */
static bool start_next(relay *r) {
    job *j = r->job;
    j->abandoned = scheduler_of(r)->shared->abandons_requests;
    if (j->ok && r->next_takeover != NULL)
        return j->ok = start_job(r, r->next_takeover->entry, apply_takeover, after_takeover, span_of(""),
                                 span_of(""));
    bool started = false;
    while (j->ok && !j->abandoned && !started && r->cursor && r->next_message < r->messages->via.array.size) {
        const object *parts = NULL;
        j->ok =
            read_tuple(&r->messages->via.array.ptr[r->next_message++], "a message", 4, &parts, &j->fault) &&
            position_read(parts, &r->step.position, &j->fault);
        if (!j->ok || r->step.position.seq <= r->cursor->now.position.seq)
            continue;
        j->ok = start_message(r, parts, &started, &j->fault) || fail_at_message(r);
        if (j->ok && !started)
            r->cursor->now.position = r->step.position;
    }
    return j->ok && started;
}

/* The models have changed in memory, and can neither be stored without the cursor nor go back. */
static void give_up(relay *r) {
    shared_state *shared = scheduler_of(r)->shared;
    fault_set(&shared->failure, FAULT_OUT_OF_MEMORY, "there was no memory to record the stream's messages");
    shared->has_failed = true;
    shared->abandons_requests = true;
    r->job->abandoned = true;
}

static change *record_cursors(relay *r) {
    change *c = change_create(CHANGE_APPEND, span_of(FOLLOWER_RECORDS), span_of(""), &(fault){0});
    if (c == NULL)
        return NULL;
    r->cursor->stored = r->cursor->now;
    r->cursor->is_stored = true;
    cursors_write(&r->owner->cursors, &c->run);
    c->number = c->chain.first = c->chain.last = ++r->owner->record_number;
    c->collect = true;
    return c;
}

static void release_changes(relay *r) {
    shared_state *shared = scheduler_of(r)->shared;
    scoped_buffer held = {0};
    DICT_EACH (touched_entry, kept, &r->touched)
        buffer_append(&held, &(holdback *){&kept->entry->ledger.holdback}, sizeof(holdback *));
    bool has_moved = shared->durable && r->cursor != NULL && cursor_has_moved(r->cursor);
    change *moved = has_moved ? record_cursors(r) : NULL;
    if (shared->has_failed || held.failed || (has_moved && (moved == NULL || moved->run.failed))) {
        change_destroy(moved);
        give_up(r);
    } else {
        journal_release(&shared->journal, BUFFER_ITEMS(&held, holdback *), BUFFER_COUNT(&held, holdback *),
                        moved);
    }
}

static void write_reply(const relay *r) {
    job *j = r->job;
    j->refused = !j->ok;
    if (!j->ok) {
        reply_fail(&j->reply, &j->fault);
        return;
    }
    stream_position position = position_of(r);
    pack_uint(field(&j->reply.fields, "seq"), position.seq);
    pack_uint(field(&j->reply.fields, "time"), position.time_ns);
    if (r->messages != NULL)
        return;
    pack_array(field(&j->reply.fields, "furthest"), 2);
    position_write(is_for_all(r) ? replication_furthest(r->owner, r->stream, position) : position,
                   &j->reply.body);
}

static void end(relay *r) {
    scheduler *s = scheduler_of(r);
    release_changes(r);
    write_reply(r);
    r->job->awaits_commit = true;
    if (s->shared->durable)
        journal_await(&s->shared->journal, NULL, &r->job->commit);
    scheduler_finish(s, r->job);
    DICT_EACH (touched_entry, kept, &r->touched)
        catalog_release(r->owner->engine->catalog, kept->entry);
    dict_fini(&r->touched);
    unpacker_fini(&r->unpacker);
    r->has_ended = true;
}

/* Goes on until the relay has to wait for a job, or has ended. */
static void advance(relay *r) {
    if (start_next(r))
        return;
    DICT_EACH (touched_entry, kept, &r->touched) {
        if (start_job(r, kept->entry, recording_catch_up, after_recording, span_of(""), span_of("")))
            r->unrecorded++;
        else
            give_up(r);
    }
    if (r->unrecorded == 0)
        end(r);
}

static bool must_wait(const relay *r) {
    for (const relay *other = TAILQ_FIRST(&r->owner->relays); other != r; other = TAILQ_NEXT(other, link))
        if (is_for_all(r) || is_for_all(other) || span_equal(r->key, other->key))
            return true;
    return false;
}

/* Frees the relays that have ended, and begins those that need wait no longer. */
static void review_relays(replication *all) {
    for (relay *r = TAILQ_FIRST(&all->relays), *next; r != NULL; r = next) {
        next = TAILQ_NEXT(r, link);
        if (!r->has_begun && !must_wait(r)) {
            r->has_begun = true;
            r->job->ok = begin(r, &r->job->fault);
            advance(r);
        }
        if (r->has_ended) {
            TAILQ_REMOVE(&all->relays, r, link);
            free(r);
        }
    }
}

static void go_on(relay *r) {
    advance(r);
    if (r->has_ended)
        review_relays(r->owner);
}

/* The changes of the job's whole shadow group have been held back. */
static void touch_group_members(relay *r, const job *j) {
    for (size_t i = 0; i < j->member_count; i++)
        if (touch(r, entry_name(j->members[i].entry)) == NULL)
            give_up(r);
}

static void after_takeover(job *j) {
    relay *r = j->context;
    touch_group_members(r, j);
    r->next_takeover = dict_next(r->next_takeover);
    if (!j->ok)
        r->job->fault = j->fault;
    r->job->ok = j->ok;
    go_on(r);
}

static void after_message(job *j) {
    relay *r = j->context;
    touch_group_members(r, j);
    if (j->ok) {
        r->cursor->now.position = r->step.position;
        r->cursor->now.skipped += j->rejected;
    } else {
        r->job->fault = j->fault;
        fail_at_message(r);
    }
    r->job->ok = j->ok;
    go_on(r);
}

static void after_recording(job *j) {
    relay *r = j->context;
    if (!j->ok)
        give_up(r);
    if (--r->unrecorded > 0)
        return;
    end(r);
    review_relays(r->owner);
}

/* Without `model` it is about all models, and without `messages` it only asks for the position. */
bool relay_begin(follower *self, call *c) {
    replication *all = (replication *)self;
    relay *r = calloc(1, sizeof *r);
    if (r == NULL)
        return fail_memory(c->fault);
    span stream = request_span(c->request, "stream");
    memcpy(r->stream, stream.data, stream.size);
    r->step.stream = r->stream;
    r->owner = all;
    r->job = c->job;
    r->key = object_get_filled(c->request, "model") ? entry_name(c->entry) : span_of(ALL_MODELS);
    r->step.covers_all = is_for_all(r);
    r->request = *c->request;
    r->unpacker = c->scratch->unpacker; /* which holds the request's objects */
    c->scratch->unpacker = (unpacker){0};
    c->job->is_taken_over = true;
    TAILQ_INSERT_TAIL(&all->relays, r, link);
    review_relays(all);
    return true;
}
