/* Long work pauses often, and the model can be read at every pause. */
#include "tests/unit/support.h"

#include "daemon/learn/linear/columns.h"

enum { FEATURES = 300000, PROBES = 64 };

/* A pace that predicts at each pause. */
typedef struct {
    pace pace;
    const model *model;
    size_t pauses;
    size_t pauses_in_rescale;
    size_t most_classes;
    double expected; /* unless NaN, the score that every pause should give */
} watcher;

static double probe_score(const model *m, size_t *classes) {
    uint32_t indices[PROBES];
    for (uint32_t i = 0; i < PROBES; i++)
        indices[i] = i * (FEATURES / PROBES);
    batch b = {.count = 1, .rows = &(row){indices, NULL, PROBES}, .nonzeros = PROBES, .width = FEATURES};
    workspace w = {0};
    buffer out = {0};
    fields reply = fields_open(&out);
    assert_true(model_predict(m, &b, (prediction_extras){0}, &w, &reply, &(fault){0}));
    *classes = BUFFER_COUNT(&w.scores, double);
    double score = *classes > 0 ? BUFFER_ITEMS(&w.scores, double)[0] : 0;
    model_report(m, true, NULL, &reply);
    buffer_fini(&out);
    workspace_fini(&w);
    return score;
}

static void on_pause(pace *p) {
    watcher *w = (watcher *)p;
    size_t classes = 0;
    double score = probe_score(w->model, &classes);
    w->pauses++;
    w->most_classes = size_max(w->most_classes, classes);
    w->pauses_in_rescale += columns_of(&w->model->estimator.predictor)->rescaled_count > 0;
    if (!isnan(w->expected))
        assert_near(score / w->expected, 1, 1e-12);
}

static watcher watcher_of(const model *m, size_t most_work, double expected) {
    return (watcher){{.most_work = most_work, .pause = on_pause}, m, .expected = expected};
}

/* One example with the indices 0, `step`, 2 `step`... */
static bool learn_row(model *m, size_t count, uint32_t step, int32_t y, pace *p) {
    uint32_t *indices = calloc(count, sizeof *indices);
    for (uint32_t i = 0; i < count; i++)
        indices[i] = i * step;
    batch b = {.count = 1, .rows = &(row){indices, NULL, count}, .nonzeros = count, .codes = &y};
    b.width = indices[count - 1] + 1;
    workspace w = {.resources.pace = p};
    bool ok = model_learn(m, &b, NULL, &w, &(fault){0});
    workspace_fini(&w);
    free(indices);
    return ok;
}

TEST(a_table_predicts_as_before_while_it_changes_form) {
    model *m = model_from("{'algorithm': 'perceptron'}");
    assert_true(learn_row(m, FEATURES, 1, 1, NULL) && model_table(m)->direct);
    watcher w = watcher_of(m, SIZE_MAX, probe_score(m, &(size_t){0}));
    assert_true(learn_row(m, 2, INDEX_LIMIT - 1, 1, &w.pace));
    assert_false(model_table(m)->direct);
    assert_true(w.pauses > FEATURES / PACE_SLICE);
    model_destroy(m);
}

static double *pegasos_scale(const column *c) {
    return (double *)c->state + 2;
}

static double only_rescale(column *c, const row *x, double y, double weight) {
    (void)x, (void)y, (void)weight;
    column_rescale(c, *pegasos_scale(c), 1e-150);
    *pegasos_scale(c) = 1;
    return 0;
}

TEST(a_column_predicts_as_before_while_it_is_rescaled) {
    model *m = model_from("{'algorithm': 'pegasos'}");
    assert_true(learn_row(m, FEATURES, 1, 1, NULL));
    predictor *p = &m->estimator.predictor;
    learner rule = *learner_of(p);
    rule.learn = only_rescale;
    algorithm rescaling = *p->algorithm;
    rescaling.rule = &rule;
    p->algorithm = &rescaling;
    column c = column_of(p, 0);
    *pegasos_scale(&c) = 0.25;
    watcher w = watcher_of(m, SIZE_MAX, probe_score(m, &(size_t){0}));
    assert_true(learn_row(m, 1, 1, 1, &w.pace));
    assert_int_equal(w.pauses_in_rescale, FEATURES / PACE_SLICE);
    assert_near(probe_score(m, &(size_t){0}), w.expected, 0);
    model_destroy(m);
}

TEST(a_limited_pace_declines_a_change_of_form_and_nothing_changes) {
    model *m = model_from("{'algorithm': 'perceptron'}");
    model *twin = model_from("{'algorithm': 'perceptron'}");
    assert_true(learn_row(m, FEATURES, 1, 1, NULL) && learn_row(twin, FEATURES, 1, 1, NULL));
    watcher w = watcher_of(m, 1 << 16, NAN);
    assert_false(learn_row(m, 2, INDEX_LIMIT - 1, -1, &w.pace));
    assert_true(w.pace.declined && model_table(m)->direct);
    assert_same_state(m, twin);
    model_destroy(twin);
    model_destroy(m);
}

TEST(a_limited_pace_declines_every_example_that_brings_a_rescale) {
    model *m = model_from("{'algorithm': 'pegasos', 'lambda': 10}");
    assert_true(learn_row(m, FEATURES, 1, 1, NULL));
    watcher allowing = watcher_of(m, SIZE_MAX, NAN);
    size_t declined = 0;
    for (int32_t i = 0; i < 3000; i++) {
        watcher limited = watcher_of(m, 1 << 16, NAN);
        if (!learn_row(m, 1, 1, i % 2, &limited.pace))
            declined += learn_row(m, 1, 1, i % 2, &allowing.pace);
        assert_int_equal(limited.pauses_in_rescale, 0);
    }
    assert_true(allowing.pauses_in_rescale > 0);
    assert_in_range(declined, 2, 110); /* the first hundred steps are long enough to turn the scale's sign */
    model_destroy(m);
}

TEST(the_classes_of_a_refused_message_are_never_served) {
    enum { ROWS = 2000 };
    model *m = model_from("{'classes': 'open'}");
    assert_true(learn_row(m, 1000, 1, -1, NULL));
    row rows[ROWS];
    int32_t labels[ROWS];
    for (int32_t i = 0; i < ROWS; i++) {
        rows[i] = (row){0};
        labels[i] = i;
    }
    budget limit;
    budget_init(&limit, 8 << 20);
    account memory = account_for_model(&limit);
    watcher seen = watcher_of(m, SIZE_MAX, NAN);
    workspace w = {.resources = {&memory, &seen.pace}};
    fault f;
    assert_false(model_learn(m, &(batch){.count = ROWS, .rows = rows, .codes = labels}, NULL, &w, &f));
    assert_mentions(&f, "max-memory");
    assert_true(seen.pauses > 10);
    assert_int_equal(seen.most_classes, 1);
    workspace_fini(&w);
    model_destroy(m);
}

RUN(T(a_table_predicts_as_before_while_it_changes_form), T(a_column_predicts_as_before_while_it_is_rescaled),
    T(a_limited_pace_declines_a_change_of_form_and_nothing_changes),
    T(a_limited_pace_declines_every_example_that_brings_a_rescale),
    T(the_classes_of_a_refused_message_are_never_served))
