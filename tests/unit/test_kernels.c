#include "tests/unit/support.h"

#include "daemon/learn/auto/kernels.h"
#include "daemon/learn/linear/learner.h"
#include "daemon/tasks/driving.h"
#include "proto/base/cpu.h"
#include "proto/base/probability.h"
#include "proto/examples/batch.h"

enum { WIDTH = 400, LONGEST = 70 };

typedef struct {
    char bytes[1 + 8 * LONGEST]; /* the arrays start at an odd address */
    double weights[2 * WIDTH];
    row x;
} test_row;

static void draw(test_row *s, uint64_t *seed, size_t count, int shape) {
    u32le *indices = (u32le *)(s->bytes + 1);
    f32le *values = (f32le *)(indices + LONGEST);
    for (size_t i = 0; i < count; i++) {
        indices[i] = (uint32_t)(5 * i + random_bits(seed) % 5);
        values[i] = (float)(random_real(seed) * exp(9 * random_real(seed)));
    }
    for (size_t i = 0; i < COUNT_OF(s->weights); i++)
        s->weights[i] = random_real(seed) * exp(9 * random_real(seed));
    s->x = (row){shape == 0 ? NULL : indices, shape == 1 ? NULL : values, count};
}

static void compare(const kernels *fast, test_row *s) {
    const kernels *plain = &kernels_portable;
    double twin[COUNT_OF(s->weights)];
    memcpy(twin, s->weights, sizeof twin);
    pair pairs[] = {fast->dot_pairs(twin, &s->x), plain->dot_pairs(twin, &s->x)};
    double dots[] = {fast->dot(twin, &s->x), plain->dot(twin, &s->x)};
    assert_memory_equal(&pairs[0], &pairs[1], sizeof(pair));
    assert_memory_equal(&dots[0], &dots[1], sizeof(double));
    fast->add(twin, &s->x, 0.3);
    fast->add_pairs(twin, &s->x, (pair){-0.7, 1e5 / 3});
    plain->add(s->weights, &s->x, 0.3);
    plain->add_pairs(s->weights, &s->x, (pair){-0.7, 1e5 / 3});
    assert_memory_equal(twin, s->weights, sizeof twin);
}

TEST(vector_kernels_give_the_portable_bits) {
    if (kernels_best() == &kernels_portable)
        skip();
    uint64_t seed = 1;
    test_row s;
    for (size_t round = 0; round < 12 * (size_t)LONGEST; round++) {
        draw(&s, &seed, round % LONGEST, (int)(round / LONGEST % 3));
        compare(kernels_best(), &s);
    }
}

TEST(the_dot_product_is_the_plain_sum) {
    uint64_t seed = 2;
    test_row s;
    for (size_t count = 0; count < LONGEST; count++) {
        draw(&s, &seed, count, 2);
        long double sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += (long double)s.weights[s.x.indices[i]] * s.x.values[i];
        assert_near(kernels_portable.dot(s.weights, &s.x), (double)sum, 1e-10);
    }
}

TEST(fetching_a_row_of_any_length_leaves_the_dot_product_its_bits) {
    const kernels *all[] = {&kernels_portable, kernels_best()};
    uint64_t seed = 4;
    test_row s;
    test_row ahead;
    for (size_t round = 0; round < 12 * (size_t)LONGEST; round++) {
        draw(&s, &seed, round % LONGEST, (int)(round / LONGEST % 3));
        draw(&ahead, &seed, random_bits(&seed) % LONGEST, 1);
        double dots[] = {all[round / LONGEST % 2]->dot_fetching(s.weights, &s.x, &ahead.x),
                         kernels_portable.dot(s.weights, &s.x)};
        assert_memory_equal(&dots[0], &dots[1], sizeof(double));
    }
}

TEST(a_survey_finds_one_odd_value_anywhere) {
    const float odd[] = {NAN, -INFINITY, -0.0F, 1e-45F};
    for (size_t n = 0; n < COUNT_OF(odd) * LONGEST; n++) {
        float values[LONGEST];
        for (size_t i = 0; i < LONGEST; i++)
            values[i] = 3e38F;
        size_t kind = n / LONGEST % COUNT_OF(odd);
        values[n % LONGEST] = odd[kind];
        value_checks found = check_values(values, LONGEST);
        assert_int_equal(found.all_finite, kind >= 2);
        assert_int_equal(found.any_zero, kind == 2);
    }
}

static void compare_learning(const algorithm *a, const kernels *vector, bool learns_rewards) {
    if (a == NULL || a->rule == NULL)
        return;
    const learner *l = a->rule;
    static double cells[2][WIDTH * 16];
    double states[2][64] = {0};
    double scratch[(LONGEST + SCRATCH_MARGIN) * 16];
    double parameters[16];
    assert_true(algorithm_parameter_count(a) <= COUNT_OF(parameters));
    assert_true(l->slots <= 16 && l->scratch <= 16 && l->state_bytes <= sizeof states[0]);
    memset(cells, 0, sizeof cells);
    for (size_t i = 0; i < algorithm_parameter_count(a); i++)
        parameters[i] = a->parameters[i].default_value;
    for (size_t side = 0; side < 2; side++) {
        column c = {cells[side],       states[side], 1e-4, parameters, side ? vector : &kernels_portable,
                    .scratch = scratch};
        if (l->start != NULL)
            l->start(&c);
        uint64_t seed = 3;
        test_row s;
        for (size_t round = 0; round < 6 * (size_t)LONGEST; round++) {
            draw(&s, &seed, size_max(round % LONGEST, learns_rewards), (int)(round % 3));
            row scored = s.x;
            scored.count -= learns_rewards; /* the last feature only counts tries */
            double expected = learner_score(l, &c, &scored);
            double y = random_real(&seed) > 0 ? 1 : learns_rewards - 1;
            c.example = &(training){.general_count = scored.count / 2};
            assert_true(l->learn(&c, &s.x, y, 1.5) == expected);
        }
    }
    assert_memory_equal(cells[0], cells[1], sizeof cells[0]);
    assert_memory_equal(states[0], states[1], sizeof states[0]);
}

TEST(every_learner_gives_the_same_bits_on_every_kernel) {
    for (const algorithm *const *a = algorithms; *a != NULL; a++) {
        compare_learning(*a, kernels_best(), false);
        compare_learning((*a)->for_numbers, kernels_best(), false);
        compare_learning((*a)->for_rewards, kernels_best(), true);
    }
}

/* Enough for auto to sample its rows. The classes fill two blocks and part of a third. */
enum { AUTO_ROWS = 6000, AUTO_CLASSES = 19, ROWS_PER_NEW_CLASS = 200 };

static const char *const auto_settings[] = {"{'algorithm': 'auto', 'classes': [0, 1]}",
                                            "{'algorithm': 'auto', 'classes': 'open'}"};

static float draw_value(uint64_t *seed, uint32_t index, size_t number) {
    static const float wild[] = {3e38F, -1e20F, 5e3F, 1e-45F};
    if (random_bits(seed) % 2000 == 0)
        return wild[random_bits(seed) % COUNT_OF(wild)];
    double unit = index == 5 && number > AUTO_ROWS / 2 ? 1e4 : 1;
    return (float)(unit * (index % 3 + random_real(seed) + 0x1p-40));
}

typedef struct {
    test_row features;
    int32_t label;
    float weight;
} test_example;

/* Most rows have the low indices, which are therefore centred, and some lack them. Classes keep arriving, and
 * late in the stream they change their meaning, so that the steady member serves too. */
static batch draw_example(test_example *e, uint64_t *seed, size_t number, bool is_binary) {
    u32le *indices = (u32le *)(e->features.bytes + 1);
    f32le *values = (f32le *)(indices + LONGEST);
    size_t count = number % (LONGEST + 1);
    size_t shape = number % 3;
    size_t classes = is_binary ? 2 : size_min(2 + number / ROWS_PER_NEW_CLASS, AUTO_CLASSES);
    size_t kind = random_bits(seed) % classes;
    uint32_t width = 0;
    for (size_t i = 0; i < count; i++) {
        width += shape != 0 && random_bits(seed) % 8 == 0;
        indices[i] = width++;
        values[i] = draw_value(seed, indices[i], number) + (indices[i] % AUTO_CLASSES == kind ? 4.0F : 0);
    }
    e->features.x = (row){shape == 0 ? NULL : indices, shape == 1 ? NULL : values, count};
    e->label = (int32_t)((kind + (number > AUTO_ROWS * 3 / 4)) % classes);
    e->weight = (float)exp(random_real(seed));
    return (batch){.count = 1,
                   .rows = &e->features.x,
                   .nonzeros = count,
                   .width = width,
                   .codes = &e->label,
                   .weights = &e->weight};
}

/* Predicts each example and then learns it. It keeps the scores of both, of the classes that were known. */
static model *train_auto(const char *settings_json, const auto_kernels *vector, buffer *predicted,
                         buffer *reported) {
    model *m = model_from(settings_json);
    const predictor *p = &m->estimator.predictor;
    auto_state *own = auto_state_of(p);
    own->kernels = vector;
    SCOPED(workspace_fini) workspace w = {0};
    uint64_t seed = 5;
    bool steady_has_served = false;
    for (size_t number = 0; number < AUTO_ROWS; number++) {
        test_example e;
        batch b = draw_example(&e, &seed, number, p->is_binary);
        size_t bytes = estimator_served_outputs(&m->estimator) * sizeof(double);
        assert_true(scoring_run(&m->estimator, &b, false, &w, &(fault){0}));
        buffer_append(predicted, w.scores.data, bytes);
        assert_true(model_learn(m, &b, NULL, &w, &(fault){0}));
        buffer_append(reported, w.scores.data, bytes);
        steady_has_served |= own->sums.contest.shares[p->is_binary ? STEADY : STEADY_RIVAL] > 0;
    }
    assert_true(steady_has_served && own->patchy.count > 0);
    assert_int_equal(p->outputs, p->is_binary ? 1 : AUTO_CLASSES);
    return m;
}

static void compare_auto(const auto_kernels *vector) {
    for (size_t k = 0; k < COUNT_OF(auto_settings); k++) {
        scoped_buffer plain_scores = {0};
        scoped_buffer fast_scores = {0};
        model *plain = train_auto(auto_settings[k], &auto_kernels_portable, &plain_scores, &plain_scores);
        model *fast = train_auto(auto_settings[k], vector, &fast_scores, &fast_scores);
        assert_true(span_equal(buffer_span(&plain_scores), buffer_span(&fast_scores)));
        assert_same_state(plain, fast);
        model_destroy(fast);
        model_destroy(plain);
    }
}

TEST(auto_gives_the_same_bits_on_every_kernel) {
    if (!cpu_has_avx2())
        skip();
#ifdef __x86_64__
    compare_auto(&auto_kernels_avx2);
    if (cpu_has_avx512())
        compare_auto(&auto_kernels_avx512);
#endif
}

/* The tolerance is a few roundings of terms as large as the offset of many classes. */
TEST(learning_reports_the_scores_that_auto_had_just_predicted) {
    for (size_t k = 0; k < COUNT_OF(auto_settings); k++) {
        scoped_buffer predicted = {0};
        scoped_buffer reported = {0};
        model_destroy(train_auto(auto_settings[k], &auto_kernels_portable, &predicted, &reported));
        assert_true(BUFFER_COUNT(&predicted, double) >= AUTO_ROWS);
        for (size_t i = 0; i < BUFFER_COUNT(&predicted, double); i++)
            assert_near(BUFFER_ITEMS(&reported, double)[i], BUFFER_ITEMS(&predicted, double)[i], 1e-5);
    }
}

TEST(the_sigmoid_agrees_with_libm) {
    for (int i = -40000; i <= 40000; i++)
        assert_near(sigmoid(i / 1000.0) * (1 + exp(-i / 1000.0)), 1, 1e-15);
    assert_true(sigmoid(0) == 0.5 && sigmoid(INFINITY) == 1 && sigmoid(-1e300) > 1e-18);
}

RUN(T(every_learner_gives_the_same_bits_on_every_kernel), T(auto_gives_the_same_bits_on_every_kernel),
    T(learning_reports_the_scores_that_auto_had_just_predicted), T(the_sigmoid_agrees_with_libm),
    T(vector_kernels_give_the_portable_bits), T(the_dot_product_is_the_plain_sum),
    T(fetching_a_row_of_any_length_leaves_the_dot_product_its_bits), T(a_survey_finds_one_odd_value_anywhere))
