#include "proto/base/cpu.h"
#include "tests/unit/support.h"

#include "daemon/learn/linear/learner.h"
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
            c.general_count = scored.count / 2;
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
#ifdef __x86_64__
        if (cpu_has_avx512())
            compare_learning(*a, &kernels_avx2, false);
#endif
    }
}

TEST(the_sigmoid_agrees_with_libm) {
    for (int i = -40000; i <= 40000; i++)
        assert_near(sigmoid(i / 1000.0) * (1 + exp(-i / 1000.0)), 1, 1e-15);
    assert_true(sigmoid(0) == 0.5 && sigmoid(INFINITY) == 1 && sigmoid(-1e300) > 1e-18);
}

RUN(T(every_learner_gives_the_same_bits_on_every_kernel), T(the_sigmoid_agrees_with_libm),
    T(vector_kernels_give_the_portable_bits), T(the_dot_product_is_the_plain_sum),
    T(fetching_a_row_of_any_length_leaves_the_dot_product_its_bits), T(a_survey_finds_one_odd_value_anywhere))
