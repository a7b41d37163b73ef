/* Logged rows, and their replay. */
#include "tests/unit/support.h"

#include "daemon/learn/linear/learner.h"
#include "proto/wire/limits.h"

enum { ROWS = 40, MOST_FEATURES = 70 };

/* Rows of every length and spread, with and without indices and values, and labels of every kind. */
typedef struct {
    uint32_t indices[ROWS][MOST_FEATURES];
    float values[ROWS][MOST_FEATURES];
    double scores[ROWS][2];
    prediction served[ROWS];
    batch batch;
} odd_rows;

static row make_row(odd_rows *o, size_t i, uint64_t *seed) {
    size_t count = i == 0 ? 0 : 1 + random_bits(seed) % MOST_FEATURES;
    uint32_t stride = (INDEX_LIMIT / (uint32_t)size_max(count, 1)) >> random_bits(seed) % 21;
    for (uint32_t k = 0; k < count; k++) {
        o->indices[i][k] = k * stride + (uint32_t)(random_bits(seed) % stride);
        o->values[i][k] = i % 2 == 0 && k % 3 > 0 ? 1 : (float)random_real(seed);
    }
    if (i == 1)
        return (row){(const uint32_t *)memcpy(o->indices[i], &(uint32_t){INDEX_LIMIT - 1}, 4), NULL, 1};
    return (row){i % 7 == 3 ? NULL : o->indices[i], i % 7 == 4 ? NULL : o->values[i], count};
}

static odd_rows *odd_rows_create(uint64_t seed) {
    const label labels[] = {{.number = INT64_MIN},
                            {.number = INT64_MAX},
                            {.number = -1},
                            {.number = 0},
                            {.text = span_of("café")}};
    odd_rows *o = calloc(1, sizeof *o);
    for (size_t i = 0; i < ROWS; i++) {
        row x = make_row(o, i, &seed);
        batch_add(&o->batch, &x, &labels[i % COUNT_OF(labels)], i == 5 ? 0.25 : 1);
        o->scores[i][0] = o->scores[i][1] = random_real(&seed);
        o->served[i] =
            (prediction){x, o->scores[i], i % 3, {(const char *)o->values[i], i % 4 * sizeof(float)}};
    }
    assert_true(batch_end(&o->batch));
    return o;
}

static void odd_rows_destroy(odd_rows *o) {
    batch_fini(&o->batch);
    free(o);
}

static void assert_same_example(const batch *a, const batch *b, size_t i) {
    assert_int_equal(a->rows[i].count, b->rows[i].count);
    for (size_t k = 0; k < a->rows[i].count; k++) {
        assert_int_equal(row_index(&a->rows[i], k), row_index(&b->rows[i], k));
        assert_true(row_value(&a->rows[i], k) == row_value(&b->rows[i], k));
    }
    assert_int_equal(batch_label(a, i).number, batch_label(b, i).number);
    assert_true(span_equal(batch_label(a, i).text, batch_label(b, i).text));
    assert_near(batch_weight(a, i), batch_weight(b, i), 0);
}

static void assert_same_prediction(const prediction *a, const prediction *b) {
    assert_int_equal(a->score_count, b->score_count);
    assert_memory_equal(a->scores, b->scores, a->score_count * sizeof(double));
    assert_true(span_equal(a->memo, b->memo));
}

TEST(logged_rows_read_back_as_they_were) {
    logged_batch back = {0};
    for (uint64_t seed = 0; seed < 200; seed++) {
        odd_rows *o = odd_rows_create(seed);
        buffer bytes = {0};
        logged_rows_write(&o->batch, (logged_extras){seed % 2 ? o->served : NULL}, NULL, &bytes);
        span rest = buffer_span(&bytes);
        assert_true(logged_rows_read(&rest, &back, &(fault){0}));
        assert_true(rest.size == 0 && back.batch.count == ROWS && (back.served != NULL) == seed % 2);
        for (size_t i = 0; i < ROWS; i++) {
            assert_same_example(&o->batch, &back.batch, i);
            if (back.served != NULL)
                assert_same_prediction(&o->served[i], &back.served[i]);
        }
        buffer_fini(&bytes);
        odd_rows_destroy(o);
    }
    logged_batch_fini(&back);
}

TEST(logged_rows_that_are_cut_short_are_refused) {
    odd_rows *o = odd_rows_create(1);
    buffer bytes = {0};
    logged_batch back = {0};
    logged_rows_write(&o->batch, (logged_extras){o->served}, NULL, &bytes);
    for (size_t size = 0; size < bytes.size; size++) {
        fault f;
        assert_false(logged_rows_read(&(span){bytes.data, size}, &back, &f));
        assert_mentions(&f, "a logged ");
    }
    logged_batch_fini(&back);
    buffer_fini(&bytes);
    odd_rows_destroy(o);
}

static const algorithm *logistic(void) {
    return algorithm_find(span_of("logistic"));
}

static double learn_twice_as_fast(column *c, const row *x, double y, double weight) {
    return ((const learner *)logistic()->rule)->learn(c, x, y, 2 * weight);
}

/* What a later release would make of `logistic`, if it changed its rule. */
static algorithm changed_logistic(void) {
    static learner rule;
    rule = *(const learner *)logistic()->rule;
    rule.learn = learn_twice_as_fast;
    algorithm later = *logistic();
    later.rule = &rule;
    return later;
}

static model *logistic_model(const algorithm *a) {
    model *m = model_from("{'algorithm': 'logistic'}");
    m->settings.algorithm = m->estimator.predictor.algorithm = a ? a : logistic();
    return m;
}

/* Logs some rows under one rule, as if in that format, and replays them under another. NULL stands for the
 * real `logistic`. */
static bool replays_alike(const algorithm *writer, const algorithm *reader, char format, fault *f) {
    model *m[] = {logistic_model(writer), logistic_model(reader)};
    const algorithm *present = m[1]->settings.algorithm;
    change_log log;
    change_log_attach(&log, m[0]);
    change_log_make_checkpoint_whole(&log);
    teach_noise(m[0], &(uint64_t){1}, 1, 2400, 2);
    buffer run = {0};
    assert_true(change_log_prefers_rows(&log) && change_log_take_rows(&log, &run));
    ((char *)memmem(buffer_span(&run).data, run.size, "format", strlen("format")))[strlen("format")] = format;
    replay r = {.model = m[1]};
    bool ok = replay_log_record(&r, span_after(buffer_span(&run), sizeof(uint32_t)), f);
    assert_ptr_equal(replay_finish(&r, true, f)->estimator.predictor.algorithm, present);
    if (ok) { /* as if the reader had learned the rows itself */
        model *taught = logistic_model(present);
        teach_noise(taught, &(uint64_t){1}, 1, 2400, 2);
        assert_same_state(taught, m[1]);
        model_destroy(taught);
    }
    buffer_fini(&run);
    change_log_detach(&log);
    model_destroy(m[0]);
    model_destroy(m[1]);
    return ok;
}

TEST(a_log_of_an_earlier_format_is_learned_by_the_present_rule) {
    const algorithm later = changed_logistic();
    assert_true(replays_alike(NULL, &later, RECORD_FORMAT - 1, &(fault){0}));
    assert_true(replays_alike(&later, &later, RECORD_FORMAT, &(fault){0}));
}

TEST(a_log_of_a_later_format_is_refused) {
    fault f;
    assert_false(replays_alike(NULL, NULL, RECORD_FORMAT + 1, &f));
    assert_mentions(&f, "format");
}

TEST(a_rule_that_changed_without_a_new_format_is_noticed) {
    const algorithm careless = changed_logistic();
    fault f;
    assert_false(replays_alike(NULL, &careless, RECORD_FORMAT, &f));
    assert_mentions(&f, "its rows give another model");
}

RUN(T(logged_rows_read_back_as_they_were), T(logged_rows_that_are_cut_short_are_refused),
    T(a_log_of_an_earlier_format_is_learned_by_the_present_rule), T(a_log_of_a_later_format_is_refused),
    T(a_rule_that_changed_without_a_new_format_is_noticed))
