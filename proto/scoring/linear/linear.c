#include "proto/scoring/linear/linear.h"

#include "proto/scoring/linear/loops.h"

static double product(const linear_model *s, size_t j, const row *x, size_t i) {
    size_t position = row_index(x, i);
    return position < s->positions ? s->values[position * s->stride + j] * row_value(x, i) : 0;
}

/* For the columns and rows that no kernel is written for. */
static double dot_in_lanes(const linear_model *s, size_t j, const row *x) {
    double lanes[KERNEL_LANES] = {0};
    double rest = 0;
    for (size_t i = 0; i < whole_blocks(x); i++)
        lanes[i % KERNEL_LANES] += product(s, j, x, i);
    for (size_t i = whole_blocks(x); i < x->count; i++)
        rest += product(s, j, x, i);
    return sum_of_lanes(lanes) + rest;
}

static bool reaches_past_values(const linear_model *s, const row *x) {
    return x->count > 0 && row_index(x, x->count - 1) >= s->positions;
}

/* Each value is read once, so it is fetched past the outer caches, which is twice as fast. */
INLINE double dot_serial_fetching(const linear_model *s, size_t j, const row *x) {
    double sum = 0;
    for (size_t i = 0; i < x->count; i++) {
        size_t at = row_index(x, i) * s->stride + j;
        __builtin_prefetch(s->next_values + at, 0, 0);
        sum += s->values[at] * row_value(x, i);
    }
    return sum;
}

static double dot_serial(const linear_model *s, size_t j, const row *x) {
    row known = *x;
    while (reaches_past_values(s, &known))
        known.count--;
    if (s->next_values != NULL)
        return BY_SHAPE(&known, dot_serial_fetching, s, j);
    return BY_SHAPE(&known, dot_rest, s->values + j, s->stride, 0);
}

static double dot(const linear_model *s, size_t j, const row *x) {
    if (x->count == 0) /* as for a model that has no values yet */
        return 0;
    if (s->order == SUM_SERIAL)
        return dot_serial(s, j, x);
    if (s->stride == 1 && !reaches_past_values(s, x))
        return kernels_best()->dot(s->values, x);
    return dot_in_lanes(s, j, x);
}

double linear_score(const linear_model *s, const row *x) {
    double sum = 0;
    bool has_pairs = s->order == SUM_IN_LANES && s->stride == 2 && s->term_count == 2;
    if (has_pairs && !reaches_past_values(s, x)) {
        pair dots = kernels_best()->dot_pairs(s->values, x);
        sum += term_score(&s->terms[0], dots.first);
        sum += term_score(&s->terms[1], dots.second);
    } else {
        for (size_t j = 0; j < s->term_count; j++)
            if (s->terms[j].factor != 0)
                sum += term_score(&s->terms[j], dot(s, j, x));
    }
    return (sum + s->bias) / s->divisor;
}

double linear_bias(const linear_model *s) {
    return linear_score(s, &(row){.indices = NULL, .count = 0});
}
