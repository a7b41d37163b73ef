/* Fails each allocation of an operation in turn. The linker routes the project's calls through the wrappers
 * here. */
#include "tests/unit/support.h"

#include "tests/unit/keyed.h"

// NOLINTBEGIN(*-reserved-identifier,*-avoid-non-const-global-variables,bugprone-macro-parentheses)
static long countdown = -1; /* the allocation that finds it at 0 fails */
static long allocations;

static bool fails(void) {
    allocations++;
    return countdown >= 0 && countdown-- == 0;
}

#define WRAP(name, failure, parameters, arguments)                                                           \
    void *__real_##name parameters;                                                                          \
    void *__wrap_##name parameters;                                                                          \
    void *__wrap_##name parameters {                                                                         \
        return fails() ? failure : __real_##name arguments;                                                  \
    }

WRAP(malloc, NULL, (size_t size), (size))
WRAP(calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(realloc, NULL, (void *old, size_t size), (old, size))
WRAP(aligned_alloc, NULL, (size_t alignment, size_t size), (alignment, size))
// NOLINTEND(*-reserved-identifier,*-avoid-non-const-global-variables,bugprone-macro-parentheses)

static const char settings_json[] =
    "{'algorithm': 'auto', 'classes': 'open', 'ngrams': 2, 'bits': 11, 'crosses': [['a', 'b']], "
    "'roles': {'u.t': 'text', 'u.d': 'date'}, 'absent': ['-9']}";
static const char first_json[] = "{'text': 'first', 'y': 'one'}";
static const char features_json[] = "'x': {'a': 1, 'b': ['c', 'd'], 'u': {'t': 'more', 'd': '2024-03-02'}}, "
                                    "'text': 'à b c d e f g h i j k l m n o p q r s t u v w x y z "
                                    "1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20'";

static message *request_with(const char *more) {
    buffer json = {0};
    buffer_printf(&json, "{%s%s}", features_json, more);
    message *m = message_create(buffer_text(&json));
    buffer_fini(&json);
    return m;
}

static model *begun_model(void) {
    model *m = model_from(settings_json);
    teach(m, first_json);
    return m;
}

static bool disarm(bool ok, const fault *f) {
    bool injected = countdown < 0;
    countdown = -1;
    assert_true(ok || (injected && f->code == FAULT_OUT_OF_MEMORY));
    return ok;
}

static bool learn_failing(model *m, const message *request, long nth) {
    batch b = {0};
    workspace w = {0};
    fault f;
    countdown = nth;
    batch_options options = {&m->settings.features, .labelled = true,
                             .targets = m->settings.task->form->targets};
    bool ok = disarm(batch_read(&b, &request->map, options, &f) && model_learn(m, &b, NULL, &w, &f), &f);
    workspace_fini(&w);
    batch_fini(&b);
    return ok;
}

/* A class that comes now is late, and rehearses. */
static model *grown_model(void) {
    model *m = begun_model();
    while (m->estimator.examples < 50)
        teach(m, first_json);
    return m;
}

static bool learn_as_twin_does(model *m, model *twin, const char *outcome, long nth) {
    message *request = request_with(outcome);
    bool ok = learn_failing(m, request, nth);
    if (!ok) {
        assert_same_state(m, twin);
        assert_true(learn_failing(m, request, -1));
    }
    assert_true(learn_failing(twin, request, -1));
    assert_same_state(m, twin);
    message_destroy(request);
    model_destroy(twin);
    model_destroy(m);
    return ok;
}

static bool attempt_learning(long nth) {
    return learn_as_twin_does(begun_model(), begun_model(), ", 'y': 'two'", nth);
}

static bool attempt_late_class(long nth) {
    return learn_as_twin_does(grown_model(), grown_model(), ", 'y': 'two'", nth);
}

static model *choosing_model(void) {
    model *m = model_from("{'task': 'choose'}");
    teach(m, "{'x': {'a': 3}, 'actions': [1], 'action': 1, 'reward': 0}");
    return m;
}

static bool attempt_decision(long nth) {
    return learn_as_twin_does(choosing_model(), choosing_model(),
                              ", 'actions': [1, {'id': 2, 'text': 'red'}], 'action': 2, 'reward': 1", nth);
}

static bool attempt_choice(long nth) {
    model *m = choosing_model();
    message *request = request_with(", 'key': 'k', 'actions': [1, {'id': 2, 'text': 'red'}]");
    batch b = {0};
    workspace w = {0};
    buffer out = {0};
    fault f;
    fields reply = fields_open(&out);
    keyed k;
    keyed_init(&k, m, &w, true);
    countdown = nth;
    bool ok = disarm(
        batch_read(&b, &request->map,
                   (batch_options){&m->settings.features, .targets = m->settings.task->form->targets}, &f) &&
            feedback_choose(keyed_at(&k, 1), &b, &reply, &f),
        &f);
    assert_int_equal(feedback_waiting(k.call.feedback), ok);
    keyed_fini(&k);
    buffer_fini(&out);
    workspace_fini(&w);
    batch_fini(&b);
    message_destroy(request);
    model_destroy(m);
    return ok;
}

static bool attempt_reading(long nth) {
    model *m = begun_model();
    message *request = request_with("");
    batch b = {0};
    workspace w = {0};
    buffer out = {0};
    fault f;
    countdown = nth;
    fields reply = fields_open(&out);
    bool ok =
        disarm(batch_read(&b, &request->map, (batch_options){&m->settings.features, .named = true}, &f) &&
                   model_predict(m, &b, (prediction_extras){5, 2}, &w, &reply, &f) &&
                   model_snapshot(m, NULL, &reply, &f),
               &f);
    buffer_fini(&out);
    workspace_fini(&w);
    batch_fini(&b);
    message_destroy(request);
    model_destroy(m);
    return ok;
}

static bool attempt_export_and_import(long nth) {
    model *m = begun_model();
    buffer file = {0};
    fault f;
    countdown = nth;
    model *copy = export_write(m, (export_options){0}, NULL, &file, &f)
                      ? export_read(buffer_span(&file), (resources){0}, &f)
                      : NULL;
    bool ok = disarm(copy != NULL, &f);
    if (ok)
        assert_same_state(m, copy);
    model_destroy(copy);
    buffer_fini(&file);
    model_destroy(m);
    return ok;
}

/* Whether the marking or the cut fails, a later cut has the change. */
static bool attempt_recording(long nth) {
    model *m = model_from(settings_json);
    message *request = request_with(", 'y': 'two'");
    change_log log;
    checkpoint cuts[3];
    change_log_attach(&log, m);
    change_log_demand_whole_checkpoint(&log);
    assert_true(change_log_take_checkpoint(&log, NULL, &cuts[0]));
    bool ok = learn_failing(m, request, nth);
    countdown = nth % 8;
    change_log_take_checkpoint(&log, NULL, &cuts[1]);
    countdown = -1;
    assert_true(change_log_take_checkpoint(&log, NULL, &cuts[2]));
    replay r = {0};
    for (size_t i = 0; i < COUNT_OF(cuts); i++) {
        assert_true(replay_run(&r, buffer_span(&cuts[i].run), &(fault){0}));
        buffer_fini(&cuts[i].run);
    }
    assert_same_state(m, r.model);
    replay_finish(&r, false, &(fault){0});
    change_log_detach(&log);
    message_destroy(request);
    model_destroy(m);
    return ok;
}

static bool try_keys(keyed *k, bool labelling, long nth) {
    message *request =
        message_create(labelling ? "{'examples': [{'key': 2, 'y': 'two'}, {'key': 1, 'y': 'one'}]}"
                                 : "{'examples': [{'key': 1, 'x': [1]}, {'key': 2, 'text': 'a'}]}");
    const feedback_call *c = keyed_at(k, 1);
    batch b = {0};
    buffer out = {0};
    fields reply = fields_open(&out);
    fault f;
    countdown = nth;
    bool ok = batch_read(&b, &request->map,
                         (batch_options){&c->model->settings.features, labelling, labelling,
                                         .targets = c->model->settings.task->form->targets},
                         &f) &&
              (labelling ? feedback_label : keyed_predict)(c, &b, &reply, &f);
    assert_int_equal(feedback_waiting(c->feedback), disarm(ok, &f) == labelling ? 0 : 2);
    buffer_fini(&out);
    batch_fini(&b);
    message_destroy(request);
    return ok;
}

static bool attempt_late_labels(long nth) {
    model *m = begun_model();
    workspace w = {0};
    keyed k;
    keyed_init(&k, m, &w, true);
    bool ok = true;
    for (int labelling = 0; labelling < 2; labelling++) {
        bool done = try_keys(&k, labelling, nth);
        assert_true(done || try_keys(&k, labelling, -1));
        ok &= done;
    }
    assert_int_equal(m->estimator.examples, 3);
    keyed_fini(&k);
    workspace_fini(&w);
    model_destroy(m);
    return ok;
}

TEST(a_failed_allocation_is_an_error_that_changes_nothing) {
    bool (*const attempts[])(long) = {attempt_learning,          attempt_late_class, attempt_reading,
                                      attempt_export_and_import, attempt_recording,  attempt_late_labels,
                                      attempt_decision,          attempt_choice};
    for (size_t i = 0; i < COUNT_OF(attempts); i++) {
        long failures = 0;
        for (long nth = 0; nth < 150; nth++)
            failures += !attempts[i](nth);
        assert_in_range(failures, 10, 140);
    }
}

/* `each_time` is the number of allocations that every round after the first may make. */
static void assert_allocations_in_learning(model *m, long each_time) {
    message *request = request_with(", 'y': 'two'");
    batch b = {0};
    workspace w = {0};
    for (int round = 0; round < 3; round++) {
        allocations = 0;
        assert_true(batch_read(&b, &request->map,
                               (batch_options){&m->settings.features, .labelled = true,
                                               .targets = m->settings.task->form->targets},
                               &(fault){0}));
        assert_true(model_learn(m, &b, NULL, &w, &(fault){0}));
        assert_true(round == 0 ? allocations > each_time : allocations == each_time);
    }
    workspace_fini(&w);
    batch_fini(&b);
    message_destroy(request);
    model_destroy(m);
}

TEST(learning_known_features_allocates_nothing) {
    assert_allocations_in_learning(model_from("{'algorithm': 'auto', 'classes': ['one', 'two']}"), 0);
    assert_allocations_in_learning(model_from("{'algorithm': 'auto', 'classes': ['one', 'two', 'three']}"),
                                   0);
}

TEST(an_open_model_allocates_only_the_row_that_joins_its_sample) {
    assert_allocations_in_learning(begun_model(), 1);
}

RUN(T(a_failed_allocation_is_an_error_that_changes_nothing), T(learning_known_features_allocates_nothing),
    T(an_open_model_allocates_only_the_row_that_joins_its_sample))
