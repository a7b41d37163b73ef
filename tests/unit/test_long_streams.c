/* auto keeps its weights in float32, where a step that is too short changes nothing. However many rows it has
 * had, even the member that settles must still follow a slight change. */
#include "tests/unit/support.h"

#include "daemon/learn/auto/state.h"
#include "daemon/tasks/driving.h"

enum { WIDTH = 2, MOST_CLASSES = 3, BATCH_ROWS = 2000, MILLION = 1000000 };

#define SHIFT 0.1

/* The same rows come again and again, each time with labels that are drawn afresh from a softmax. */
typedef struct {
    size_t classes;
    double truth[MOST_CLASSES][WIDTH + 1]; /* the weights and then the bias. Class 0 has zeros. */
    uint64_t seed;
    float values[BATCH_ROWS][WIDTH];
    row rows[BATCH_ROWS];
    double probabilities[BATCH_ROWS][MOST_CLASSES];
} stream;

static void find_truths(stream *s) {
    for (size_t i = 0; i < BATCH_ROWS; i++) {
        double total = 0;
        for (size_t k = 0; k < s->classes; k++) {
            double score = s->truth[k][WIDTH];
            for (size_t j = 0; j < WIDTH; j++)
                score += s->truth[k][j] * (double)s->values[i][j];
            total += s->probabilities[i][k] = exp(score);
        }
        for (size_t k = 0; k < s->classes; k++)
            s->probabilities[i][k] /= total;
    }
}

/* The second column is not centred on 0. */
static void stream_init(stream *s, size_t classes) {
    *s = (stream){classes, {{0}, {1, -0.5, 0.7}, {-0.6, 0.4, -0.5}}, .seed = 1};
    for (size_t i = 0; i < BATCH_ROWS; i++) {
        for (size_t j = 0; j < WIDTH; j++)
            s->values[i][j] = (float)(2 * random_real(&s->seed) + (double)j);
        s->rows[i] = (row){NULL, s->values[i], WIDTH};
    }
    find_truths(s);
}

static batch batch_of(const stream *s) {
    return (batch){
        .count = BATCH_ROWS, .rows = s->rows, .nonzeros = (size_t)BATCH_ROWS * WIDTH, .width = WIDTH};
}

static uint32_t draw_label(stream *s, size_t i) {
    double left = (random_real(&s->seed) + 1) / 2;
    uint32_t drawn = 0;
    for (size_t k = 0; k + 1 < s->classes; k++) {
        left -= s->probabilities[i][k];
        drawn += left >= 0;
    }
    return drawn;
}

/* It goes straight to the predictor, since the task's statistics would take a quarter of the time. */
static void learn_rows(model *m, stream *s, size_t count) {
    predictor *p = &m->estimator.predictor;
    SCOPED(workspace_fini) workspace w = {0};
    batch b = batch_of(s);
    training t;
    assert_true(training_begin(&m->estimator, batch_rows(&b), b.count, &w, &t, &(fault){0}));
    t.class_count = 1;
    for (size_t n = 0; n < count; n++) {
        size_t i = n % BATCH_ROWS;
        uint32_t y = draw_label(s, i);
        double scores[MOST_CLASSES];
        t.x = &s->rows[i];
        t.positions = &w.placement.rows[i];
        t.classes = &y;
        methods_of(p)->learn(p, &t, scores);
    }
}

/* Of a class, against class 0. */
static double annealed_weight(const predictor *p, uint32_t index, size_t output) {
    size_t position = table_position(&p->table, index);
    if (p->is_binary)
        return (double)((const two_class_cell *)table_cell(&p->table, 0, position))->weights[ANNEALED];
    const float *weights = block_numbers(p, position, 0, ANNEALED);
    return (double)(weights[output] - weights[0]);
}

static void assert_knows_the_truth(const model *m, const stream *s) {
    const predictor *p = &m->estimator.predictor;
    for (size_t k = 1; k < s->classes; k++)
        for (uint32_t j = 0; j < WIDTH; j++)
            assert_near(annealed_weight(p, j, k) - s->truth[k][j], 0, SHIFT / 5);

    SCOPED(workspace_fini) workspace w = {0};
    batch b = batch_of(s);
    assert_true(scoring_run(&m->estimator, &b, false, &w, &(fault){0}));
    double error = 0;
    for (size_t i = 0; i < BATCH_ROWS; i++) {
        const double *scores = BUFFER_ITEMS(&w.scores, double) + i * p->outputs;
        for (size_t k = 0; k < s->classes; k++)
            error += fabs(class_probability(scores, p->outputs, k, link_for(p->is_binary, true)) -
                          s->probabilities[i][k]);
    }
    assert_near(error / (double)(BATCH_ROWS * s->classes), 0, 0.015);
}

static void assert_follows_a_shift(model *m, stream *s) {
    assert_knows_the_truth(m, s);
    s->truth[1][0] += SHIFT;
    s->truth[1][1] -= SHIFT;
    find_truths(s);
    learn_rows(m, s, 4 * (size_t)MILLION);
    assert_knows_the_truth(m, s);
}

TEST(two_classes_are_still_learned_after_a_hundred_million_rows) {
    stream s;
    stream_init(&s, 2);
    model *m = model_from("{'algorithm': 'auto', 'classes': [0, 1]}");
    learn_rows(m, &s, 100 * (size_t)MILLION);
    assert_follows_a_shift(m, &s);
    model_destroy(m);
}

/* Multiplies all that grows with the number of rows, even the energies, which have a cap. */
static void make_older(predictor *p, double times) {
    auto_sums *s = &auto_state_of(p)->sums;
    s->t *= times;
    s->nonzeros *= times;
    s->total_weight *= times;
    for (uint32_t j = 0; j < WIDTH; j++) {
        size_t position = table_position(&p->table, j);
        moments_at(p, position)->last_seen = short_count(s->t);
        for (size_t k = 0; k < p->outputs; k++)
            steady_cells(p, 0)[position].energies[k] *= (float)times;
    }
    for (size_t k = 0; k < p->outputs; k++) {
        block_at(p, 0)->bias_energies[k] *= times;
        block_at(p, 0)->examples[k] *= times;
    }
}

TEST(many_classes_are_still_learned_at_the_age_of_ten_billion_rows) {
    stream s;
    stream_init(&s, 3);
    model *m = model_from("{'algorithm': 'auto', 'classes': [0, 1, 2]}");
    learn_rows(m, &s, MILLION);
    make_older(&m->estimator.predictor, 1e4);
    assert_follows_a_shift(m, &s);
    model_destroy(m);
}

RUN(T(two_classes_are_still_learned_after_a_hundred_million_rows),
    T(many_classes_are_still_learned_at_the_age_of_ten_billion_rows))
