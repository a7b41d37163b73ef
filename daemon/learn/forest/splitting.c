/* Choosing a split: the best of a few random cuts, judged on a sample of the rows.
 *
 * Each round draws two rows with different targets, and cuts every input at one random point between their
 * values, so no scale is needed and a wild value does no harm. A random half of the inputs then compete. With
 * g a row's goal less the mean goal, and weights w whose mean is 1, the winner has the greatest
 *
 *     (Σ w g over the rows above the cut)² / ((weight above + 1) (weight below + 1))
 *
 * That is the fall in the squared error, with a slight leaning towards even cuts. A number's goal is the
 * target less half the linear score, so that the trees serve both as a model of their own and as a
 * correction. For classes it is 1 or −1: the two rows' classes get one each, and any other class a random
 * one. With two classes that is Gini's impurity, and with more it stands in for it at the cost of two. */
#include "daemon/learn/forest/state.h"

#include "proto/base/cpu.h"

enum { SAMPLE_ROWS = 128, ROUNDS = 2, ROUNDS_OF_LARGE = 6, ROUNDS_IF_NONE = 2 };

#define LEAST_GAIN 1e-9F

/* The lanes never meet, so every processor gives the same bits. */
typedef float input_lanes __attribute__((vector_size(INPUT_LANES * sizeof(float)), aligned(4), may_alias));
typedef int32_t input_truths __attribute__((vector_size(INPUT_LANES * sizeof(int32_t))));

typedef struct {
    size_t count;
    const kept_row *rows[SAMPLE_ROWS];
    float weights[SAMPLE_ROWS];
    float goals[SAMPLE_ROWS]; /* w g, scaled to a mean size of 1 */
} split_sample;

typedef struct {
    float thresholds[MOST_INPUTS];
    float gains[MOST_INPUTS];
} cuts;

/* The target that most of the rows have, if there is one. */
static float commonest_target(const split_sample *s) {
    float leader = 0;
    size_t lead = 0;
    for (size_t i = 0; i < s->count; i++) {
        leader = lead == 0 ? s->rows[i]->target : leader;
        lead = s->rows[i]->target == leader ? lead + 1 : lead - 1;
    }
    return leader;
}

/* Where nearly all rows have one target, as with fraud, a plain sample would miss the others. */
static void add_rare_rows(forest *f, const uint32_t *slots, size_t count, split_sample *s) {
    float usual = commonest_target(s);
    size_t rare = 0;
    for (size_t i = 0; i < s->count; i++)
        rare += s->rows[i]->target != usual;
    if (rare >= SAMPLE_ROWS / 8)
        return;
    size_t at = forest_random_below(f, count);
    for (size_t seen = 0, added = 0; seen < count && added < SAMPLE_ROWS / 4; seen++) {
        const kept_row *x = window_at(&f->window, slots[at]);
        if (x->target != usual)
            s->rows[added++] = x;
        at = at + 1 < count ? at + 1 : 0;
    }
}

/* False if the rows weigh nothing. */
static bool draw_sample(forest *f, const uint32_t *slots, size_t count, split_sample *s) {
    s->count = size_min(count, SAMPLE_ROWS);
    for (size_t i = 0; i < s->count; i++)
        s->rows[i] = window_at(&f->window, slots[count > SAMPLE_ROWS ? forest_random_below(f, count) : i]);
    if (count > SAMPLE_ROWS)
        add_rare_rows(f, slots, count, s);
    double total = 0;
    for (size_t i = 0; i < s->count; i++)
        total += (double)s->rows[i]->weight;
    double scale = total > 0 ? (double)s->count / total : 0;
    for (size_t i = 0; i < s->count; i++)
        s->weights[i] = (float)((double)s->rows[i]->weight * scale);
    return total > 0;
}

/* False if all rows have one target. */
static bool draw_pair(forest *f, const split_sample *s, const kept_row *pair[2]) {
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the number is below the count
    pair[0] = s->rows[forest_random_below(f, s->count)];
    size_t at = forest_random_below(f, s->count);
    for (size_t seen = 0; seen < s->count; seen++) {
        pair[1] = s->rows[at];
        if (pair[1]->target != pair[0]->target)
            return true;
        at = at + 1 < s->count ? at + 1 : 0;
    }
    return false;
}

static void set_goals(forest *f, split_sample *s, const kept_row *const pair[2]) {
    uint64_t signs = forest_random(f);
    float mean = 0;
    for (size_t i = 0; i < s->count; i++) {
        const kept_row *x = s->rows[i];
        if (f->served.predicts_numbers) {
            s->goals[i] = x->target - x->linear / 2;
        } else {
            bool is_high = signs >> (uint32_t)x->target % 64 & 1;
            s->goals[i] =
                (float)((is_high | (x->target == pair[0]->target)) & (x->target != pair[1]->target));
        }
        mean += s->weights[i] * s->goals[i];
    }
    mean /= (float)s->count;
    float size = 0;
    for (size_t i = 0; i < s->count; i++) {
        s->goals[i] = s->weights[i] * (s->goals[i] - mean);
        size += fabsf(s->goals[i]);
    }
    float scale = size > 1e-30F ? (float)s->count / size : 0;
    for (size_t i = 0; i < s->count; i++)
        s->goals[i] *= scale;
}

static bool needs_other_goals(const forest *f, const kept_row *const pair[2],
                              const kept_row *const before[2]) {
    if (f->served.predicts_numbers)
        return false;
    bool is_swapped = pair[0]->target != before[0]->target;
    return pair[is_swapped]->target != before[0]->target || pair[!is_swapped]->target != before[1]->target;
}

/* Where the two rows have the same value, the cut lies just below it, or for 0 at it. */
INLINE void try_cuts(const split_sample *s, const kept_row *const pair[2], float share, size_t width,
                     cuts *out) {
    for (size_t first = 0; first < width; first += INPUT_LANES) {
        input_lanes a = *(const input_lanes *)&pair[0]->values[first];
        input_lanes b = *(const input_lanes *)&pair[1]->values[first];
        input_lanes size = (input_lanes)((input_truths)a & INT32_MAX);
        input_truths between = (input_truths)(a * (1 - share) + b * share);
        input_truths just_below = (input_truths)(a - size * 0x1p-20F);
        input_lanes threshold = (input_lanes)((just_below & (a == b)) | (between & (a != b)));
        input_lanes weight = {0};
        input_lanes goal = {0};
        for (size_t i = 0; i < s->count; i++) {
            input_truths is_above = *(const input_lanes *)&s->rows[i]->values[first] > threshold;
            weight += (input_lanes)(is_above & (input_truths)(s->weights[i] - (input_lanes){0}));
            goal += (input_lanes)(is_above & (input_truths)(s->goals[i] - (input_lanes){0}));
        }
        *(input_lanes *)&out->thresholds[first] = threshold;
        *(input_lanes *)&out->gains[first] = goal * goal / ((weight + 1) * ((float)s->count - weight + 1));
    }
}

FOR_AVX2 static void try_cuts_with_avx2(const split_sample *s, const kept_row *const pair[2], float share,
                                        size_t width, cuts *out) {
    try_cuts(s, pair, share, width, out);
}

/* Takes any cut that is better than `best_gain`, and returns the best gain. */
static float take_best(forest *f, const cuts *tried, bool all_compete, float best_gain, tree_split *chosen) {
    size_t count = f->served.inputs.count;
    for (size_t first = 0; first < count; first += 64) {
        uint64_t competing = all_compete ? UINT64_MAX : forest_random(f);
        if (count - first < 64)
            competing &= ((uint64_t)1 << (count - first)) - 1;
        for (; competing != 0; competing &= competing - 1) {
            size_t input = first + (size_t)__builtin_ctzll(competing);
            if (tried->gains[input] > best_gain) {
                best_gain = tried->gains[input];
                *chosen = (tree_split){(uint32_t)input, tried->thresholds[input]};
            }
        }
    }
    return best_gain;
}

bool splitting_choose(forest *f, const uint32_t *slots, size_t count, tree_split *chosen) {
    split_sample s;
    if (f->served.inputs.count == 0 || !draw_sample(f, slots, count, &s))
        return false;
    size_t rounds = count > SAMPLE_ROWS ? ROUNDS_OF_LARGE : ROUNDS;
    float best_gain = LEAST_GAIN;
    const kept_row *goals_pair[2] = {NULL, NULL};
    for (size_t round = 0; round < rounds + (best_gain > LEAST_GAIN ? 0 : ROUNDS_IF_NONE); round++) {
        const kept_row *pair[2];
        cuts tried;
        if (!draw_pair(f, &s, pair))
            return false;
        if (round == 0 || needs_other_goals(f, pair, goals_pair)) {
            set_goals(f, &s, pair);
            memcpy(goals_pair, pair, sizeof pair);
        }
        float share = (float)(forest_random(f) >> 40) * 0x1p-24F;
        if (cpu_has_avx2())
            try_cuts_with_avx2(&s, pair, share, f->window.width, &tried);
        else
            try_cuts(&s, pair, share, f->window.width, &tried);
        best_gain = take_best(f, &tried, round >= rounds, best_gain, chosen);
    }
    return best_gain > LEAST_GAIN;
}
