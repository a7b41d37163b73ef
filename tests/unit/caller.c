#include "tests/unit/caller.h"

#include "proto/base/clock.h"

static void require(bool ok) {
    if (!ok)
        abort();
}

static void wake(void *context) {
    sem_post(&((caller *)context)->woken);
}

void caller_init(caller *c, size_t threads, size_t max_memory_bytes, observer *o) {
    fault f;
    *c = (caller){0};
    sem_init(&c->woken, 0, 0);
    replication_init(&c->replication);
    c->engine = engine_create(&(engine_options){.max_memory_bytes = max_memory_bytes,
                                                .threads = threads,
                                                .follower = &c->replication.follower,
                                                .observer = o,
                                                .wake = wake,
                                                .context = c},
                              &f);
    require(c->engine != NULL);
    c->replication.engine = engine_parts(c->engine);
    require(engine_declare(c->engine, span_of(DEFAULT_MODEL), NULL, &f));
}

void caller_fini(caller *c) {
    engine_destroy(c->engine);
    replication_fini(&c->replication);
    require(c->answers == BUFFER_COUNT(&c->exchanges, exchange *));
    for (size_t i = 0; i < c->answers; i++) {
        exchange *x = BUFFER_ITEMS(&c->exchanges, exchange *)[i];
        unpacker_fini(&x->unpacker);
        buffer_fini(&x->reply);
        buffer_fini(&x->message);
        free(x);
    }
    buffer_fini(&c->exchanges);
    sem_destroy(&c->woken);
}

/* So that a sanitizer notices if the engine goes on using it. */
static void release_message(request *r) {
    buffer_fini(&((exchange *)r)->message);
}

static void answer(request *r, reply *body) {
    exchange *x = (exchange *)r;
    require(x->answer_number == 0);
    x->answer_number = ++x->caller->answers;
    if (body == NULL)
        return;
    x->reply = buffer_take(&body->body);
    require(!r->pushed &&
            unpack_map(&x->unpacker, buffer_span(&x->reply), SIZE_MAX, &x->fields, &(fault){0}));
}

const exchange *caller_submit(caller *c, const char *sender, unsigned rights, span message) {
    exchange *x = calloc(1, sizeof *x);
    require(x != NULL && buffer_append(&c->exchanges, &x, sizeof(exchange *)));
    require(buffer_append(&x->message, message.data, message.size));
    x->caller = c;
    x->request = (request){buffer_span(&x->message),      {rights},        sender == NULL,
                           span_of(sender ? sender : ""), release_message, answer};
    engine_submit(c->engine, &x->request);
    return x;
}

static void sleep_unless_woken(caller *c, int64_t wait_ms) {
    int64_t end_ms = wall_clock_ms() + wait_ms;
    sem_timedwait(&c->woken, &(struct timespec){end_ms / 1000, end_ms % 1000 * 1000000});
}

void caller_turn(caller *c) {
    enum { LONGEST_MS = 10 };
    int64_t wait_ms = engine_turn(c->engine);
    sleep_unless_woken(c, wait_ms < LONGEST_MS ? wait_ms : LONGEST_MS);
}

/* It sleeps for as long as the engine says, so a wake that the engine forgets shows as a hang. */
void caller_settle(caller *c) {
    for (int64_t wait_ms = engine_turn(c->engine); !engine_is_settled(c->engine);
         wait_ms = engine_turn(c->engine))
        sleep_unless_woken(c, wait_ms);
}
