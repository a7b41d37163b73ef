/* The engine by itself. The linker routes two of its functions through the counters here. */
#include "tests/unit/support.h"

#include "daemon/engine/ops/operations.h"
#include "daemon/server/publish/publisher.h"
#include "tests/unit/caller.h"

#include <stdio.h>
#include <zmq.h>

// NOLINTBEGIN(*-reserved-identifier,*-avoid-non-const-global-variables)
static atomic_size_t expiry_visits;
static size_t name_visits;

__typeof__(feedback_advance) __real_feedback_advance, __wrap_feedback_advance;
__typeof__(engine_model_name) __real_engine_model_name, __wrap_engine_model_name;

bool __wrap_feedback_advance(const feedback_call *c, fault *f) {
    expiry_visits++;
    return __real_feedback_advance(c, f);
}

span __wrap_engine_model_name(const engine *e, size_t index) {
    name_visits++;
    return __real_engine_model_name(e, index);
}
// NOLINTEND(*-reserved-identifier,*-avoid-non-const-global-variables)

__attribute__((format(printf, 3, 4))) static const exchange *ask(caller *c, const char *sender,
                                                                 const char *format, ...) {
    char json[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(json, sizeof json, format, arguments);
    va_end(arguments);
    message *m = message_create(json);
    const exchange *x = caller_submit(c, sender, ALL_RIGHTS, buffer_span(&m->bytes));
    message_destroy(m);
    return x;
}

/* Rows of ones. With `classes` above 2 the labels go round, so an open model gets that many. */
static const exchange *learn_ones(caller *c, const char *sender, const char *name, size_t rows,
                                  size_t classes) {
    enum { WIDTH = 64 };
    buffer out = {0};
    fields map = fields_open(&out);
    pack_text(field(&map, "op"), span_of("learn"));
    pack_text(field(&map, "model"), span_of(name));
    fields packed = fields_open(field(&map, "packed"));
    pack_uint(field(&packed, "columns"), WIDTH);
    f32le *values = pack_bin_room(field(&packed, "values"), rows * WIDTH * sizeof *values);
    for (size_t i = 0; i < rows * WIDTH; i++)
        values[i] = 1;
    i32le *labels = pack_bin_room(field(&packed, "labels"), rows * sizeof *labels);
    for (size_t i = 0; i < rows; i++)
        labels[i] = (int32_t)(i % classes);
    const exchange *x = caller_submit(c, sender, ALL_RIGHTS, buffer_span(&out));
    buffer_fini(&out);
    return x;
}

static uint64_t number_in(const exchange *x, const char *key) {
    const object *value = object_get(&x->fields, key);
    assert_non_null(value);
    return value->via.u64;
}

TEST(a_small_request_is_answered_before_submitting_returns) {
    caller c;
    caller_init(&c, 2, NO_MEMORY_LIMIT, NULL);
    assert_int_equal(number_in(ask(&c, "a", "{'op': 'learn', 'x': [1], 'y': 1}"), "learned"), 1);
    assert_int_equal(number_in(ask(&c, "a", "{'op': 'predict', 'x': [1]}"), "version"), 1);
    assert_int_equal(ask(&c, NULL, "{'x': [1], 'y': 1}")->answer_number, 3);
    caller_fini(&c);
}

TEST(a_sender_reads_what_it_wrote_before_and_not_what_it_wrote_after) {
    caller c;
    caller_init(&c, 2, NO_MEMORY_LIMIT, NULL);
    ask(&c, "a", "{'op': 'create', 'algorithm': 'auto'}");
    learn_ones(&c, "b", "default", 1, 2);
    const exchange *reads[20];
    for (size_t i = 0; i < COUNT_OF(reads); i++) {
        reads[i] = ask(&c, "a", "{'op': 'predict', 'x': [1]}");
        learn_ones(&c, "a", "default", i % 3 == 0 ? 1000 : 1, 2);
    }
    caller_settle(&c);
    for (size_t i = 0; i < COUNT_OF(reads); i++) {
        assert_int_equal(number_in(reads[i], "version"), i + 2);
        assert_int_equal(reads[i]->answer_number, 2 * i + 3);
    }
    caller_fini(&c);
}

TEST(a_loader_does_not_put_all_its_batches_before_the_write_of_another_sender) {
    enum { BATCHES = 20 };
    caller c;
    caller_init(&c, 1, NO_MEMORY_LIMIT, NULL);
    ask(&c, "a", "{'op': 'create', 'algorithm': 'auto', 'classes': 'open'}");
    for (size_t i = 0; i < BATCHES; i++)
        learn_ones(&c, "loader", "default", 2100, i == 0 ? 3 : 1);
    size_t answered = c.answers;
    const exchange *other = learn_ones(&c, "a", "default", 1, 1);
    while (other->answer_number == 0)
        caller_turn(&c);
    assert_in_range(number_in(other, "version"), 2, answered + 4);
    caller_fini(&c);
}

TEST(a_stopping_engine_answers_nothing_after_a_request_that_it_gave_up) {
    caller c;
    caller_init(&c, 1, NO_MEMORY_LIMIT, NULL);
    ask(&c, "a", "{'op': 'create', 'algorithm': 'auto', 'classes': 'open'}");
    const exchange *all[12];
    for (size_t i = 0; i < COUNT_OF(all); i++)
        all[i] = i == 10 ? ask(&c, "a", "{'op': 'hello'}") : learn_ones(&c, "a", "default", 500, 8);
    engine_abandon_requests(c.engine);
    caller_settle(&c);
    size_t replies = 0;
    while (all[replies]->reply.size > 0)
        replies++;
    for (size_t i = replies; i < COUNT_OF(all); i++)
        assert_true(all[i]->answer_number > 0 && all[i]->reply.size == 0);
    assert_in_range(replies, 0, 9);
    assert_int_equal(engine_find_summary(c.engine, span_of("default"))->version, replies + 1);
    caller_fini(&c);
}

TEST(a_message_is_routed_by_its_fields_in_any_order) {
    static const struct {
        const char *json;
        const char *model;
        bool only_reads;
    } cases[] = {
        {"{'x': {'a': [1, {'model': 'no'}]}, 'op': 'predict', 'model': 'm'}", "m", true},
        {"{'op': 'predict', 'model': 'm', 'x': [1.5, 2, 3, 4, 5, 6, 7, 8, 9, 10], 'key': 1}", "m", false},
        {"{'examples': [{'x': {'key': 1}}], 'op': 'predict'}", "default", true},
        {"{'examples': [{'x': [1], 'key': 1}], 'op': 'predict'}", "default", false},
        {"{'op': 'predict', 'model': 'm', 'packed': {'columns': 1, 'keys': []}}", "m", false},
        {"{'model': 'm', 'op': 'learn'}", "m", false},
        {"{'model': 'm', 'op': 'list'}", "", true},
        {"{'model': 'm', 'op': 'other'}", "", true},
        {"{'model': 'not a name', 'op': 'learn'}", "", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        message *m = message_create(cases[i].json);
        route way = route_message(buffer_span(&m->bytes), &(grant){ALL_RIGHTS}, false);
        assert_true(span_is(way.model, cases[i].model));
        assert_int_equal(way.only_reads, cases[i].only_reads);
        message_destroy(m);
    }
}

static uint64_t examples_of(const caller *c, const char *name) {
    return engine_find_summary(c->engine, span_of(name))->examples;
}

/* A model in ten has a key that soon expires. */
TEST(expiry_visits_only_the_models_that_are_due) {
    enum { MODELS = 2000 };
    caller c;
    caller_init(&c, 1, NO_MEMORY_LIMIT, NULL);
    ask(&c, "a", "{'op': 'create', 'expired_label': 0, 'key_seconds': 0.001}");
    ask(&c, "a", "{'op': 'predict', 'key': 1, 'x': [1]}");
    while (examples_of(&c, "default") == 0)
        caller_turn(&c);
    expiry_visits = 0;
    for (int i = 0; i < MODELS; i++) {
        double seconds = i % 10 == 0 ? 0.001 * (1 + i * 7 % 300) : 1000.5 + i * 13 % 500;
        ask(&c, "a", "{'op': 'create', 'model': 'm%d', 'expired_label': 0, 'key_seconds': %f}", i, seconds);
        ask(&c, "a", "{'op': 'predict', 'model': 'm%d', 'key': 1, 'x': [1]}", i);
    }
    while (engine_count(c.engine).examples < 1 + MODELS / 10)
        caller_turn(&c);
    assert_int_equal(examples_of(&c, "m1990") - examples_of(&c, "m1991"), 1);
    assert_in_range(expiry_visits, MODELS / 10, 2 * MODELS / 10 + 2);
    caller_fini(&c);
}

static void close_handle(uv_handle_t *handle, void *context) {
    (void)context;
    uv_close(handle, NULL);
}

static void subscribe_to_some(publisher *p, size_t count) {
    void *context = zmq_ctx_new();
    void *subscriber = zmq_socket(context, ZMQ_SUB);
    p->socket = zmq_socket(context, ZMQ_XPUB);
    assert_true(zmq_bind(p->socket, "inproc://p") == 0 && zmq_connect(subscriber, "inproc://p") == 0);
    for (size_t i = 0; i < count; i++) {
        char topic[32];
        int size = snprintf(topic, sizeof topic, i % 2 ? "delta/m%zu/" : "snapshot/m%zu", 1000 + i);
        zmq_setsockopt(subscriber, ZMQ_SUBSCRIBE, topic, (size_t)size);
    }
    while (dict_count(&p->prefixes) < count)
        publisher_turn(p);
    zmq_close(subscriber);
    zmq_close(p->socket);
    zmq_ctx_term(context);
}

TEST(a_subscription_visits_only_the_models_that_it_matches) {
    enum { MODELS = 2000, SUBSCRIPTIONS = 200 };
    uv_loop_t loop;
    publisher p;
    caller c;
    uv_loop_init(&loop);
    publisher_init(&p, &loop, 500, 5);
    caller_init(&c, 1, NO_MEMORY_LIMIT, &p.observer);
    p.engine = c.engine;
    p.gate = &(gate){0};
    for (int i = 0; i < MODELS; i++)
        ask(&c, "a", "{'op': 'create', 'model': 'm%d'}", i);
    name_visits = 0;
    subscribe_to_some(&p, SUBSCRIPTIONS);
    assert_int_equal(dict_count(&p.watches), SUBSCRIPTIONS);
    assert_in_range(name_visits, SUBSCRIPTIONS, 2 * SUBSCRIPTIONS);
    caller_fini(&c);
    uv_walk(&loop, close_handle, NULL);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
    publisher_fini(&p);
}

static bool refuse_to_wait(pace *p) {
    p->spent++;
    return false;
}

TEST(only_the_oldest_temporary_account_may_pass_the_limit_and_none_stops_a_model) {
    budget b;
    budget_init(&b, 100);
    account kept = account_for_model(&b);
    account temporary[] = {account_temporary(&b), account_temporary(&b)};
    pace p = {.wait = refuse_to_wait};
    fault f;
    assert_true(resources_take((resources){&kept}, 60, &f) &&
                resources_take((resources){&temporary[0], &p}, 30, &f));
    assert_true(resources_take((resources){&temporary[1], &p}, 10, &f) && p.spent == 0);
    assert_true(!resources_take((resources){&temporary[1], &p}, 1, &f) && p.spent == 1);
    assert_true(resources_take((resources){&temporary[0], &p}, 500, &f) &&
                resources_take((resources){&kept}, 40, &f));
    assert_false(resources_take((resources){&kept}, 1, &f));
    assert_mentions(&f, "max-memory");
    account_set(&temporary[0], 0);
    assert_true(resources_take((resources){&temporary[1], &p}, 1, &f));
    account_set(&temporary[1], 0);
    assert_int_equal(b.temporary_bytes, 0);
    budget_fini(&b);
}

static void count_wake(void *count) {
    ++*(atomic_int *)count;
}

TEST(a_wait_that_gets_its_number_after_the_commit_wakes_the_loop) {
    budget b;
    budget_init(&b, 100);
    atomic_int wakes = 0;
    fault f;
    journal j = {store_open(NULL, NULL, NULL, &f), &b, count_wake, &wakes};
    assert_true(journal_start(&j, (room_wanted){0}, &f));
    commit_wait early = {NO_COMMIT_YET};
    commit_wait late = {NO_COMMIT_YET};
    journal_submit(&j, NULL, change_create(CHANGE_DROP, span_of("m"), span_of(""), &f));
    journal_await(&j, NULL, &early);
    assert_false(journal_has_done(&j, &early) || j.has_late_waits);
    journal_commit(&j);
    while (wakes == 0)
        sched_yield();
    journal_await(&j, NULL, &late);
    assert_true(journal_has_done(&j, &late) && j.has_late_waits && wakes == 2);
    journal_stop(&j);
    budget_fini(&b);
}

RUN(T(a_wait_that_gets_its_number_after_the_commit_wakes_the_loop),
    T(a_small_request_is_answered_before_submitting_returns),
    T(a_sender_reads_what_it_wrote_before_and_not_what_it_wrote_after),
    T(a_loader_does_not_put_all_its_batches_before_the_write_of_another_sender),
    T(a_stopping_engine_answers_nothing_after_a_request_that_it_gave_up),
    T(a_message_is_routed_by_its_fields_in_any_order), T(expiry_visits_only_the_models_that_are_due),
    T(a_subscription_visits_only_the_models_that_it_matches),
    T(only_the_oldest_temporary_account_may_pass_the_limit_and_none_stops_a_model))
