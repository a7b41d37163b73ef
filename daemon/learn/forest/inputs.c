/* Which features the trees can ask about.
 *
 * While there is room, a number becomes an input at once, and a category once it has come a few times, which
 * an id never does. Each other feature has a place in a small table of candidates, where it raises its own
 * count or lowers that of the feature which holds the place (Boyer and Moore's majority vote). At each
 * review, a candidate takes over from an input that has lately been far rarer. */
#include "daemon/learn/forest/state.h"

enum { FEWEST_SIGHTINGS = 3, REVIEW_EXAMPLES = 1024, REPLACING_FACTOR = 2, FEWEST_TO_REPLACE = 8 };

/* Places change at each review, so that no two features stay in each other's way. */
static uint32_t count_candidate(forest *f, uint32_t index) {
    uint64_t salted = index + (f->counts.examples / REVIEW_EXAMPLES << 32);
    uint64_t hash = salted * 0x9E3779B97F4A7C15;
    candidate *c = &f->counts.candidates[((hash ^ hash >> 32) * 0xBF58476D1CE4E5B9 >> 32) % CANDIDATES];
    if (c->count == 0)
        c->index = index;
    if (c->index == index)
        return ++c->count;
    c->count--;
    return 0;
}

static size_t consider(forest *f, uint32_t index, double value) {
    tree_inputs *inputs = &f->served.inputs;
    if (index >= f->first_word && index - f->first_word < f->first_word)
        return NO_INPUT;
    bool has_room = inputs->count < MOST_INPUTS;
    bool is_number = value != 1;
    if (!(has_room && is_number) && count_candidate(f, index) < FEWEST_SIGHTINGS)
        return NO_INPUT;
    if (!has_room)
        return NO_INPUT;
    inputs->indices[inputs->count++] = index;
    tree_inputs_index(inputs);
    return inputs->count - 1;
}

void inputs_take_row(forest *f, const row *x, float *values) {
    memset(values, 0, MOST_INPUTS * sizeof *values);
    for (size_t i = 0; i < x->count; i++) {
        size_t input = tree_inputs_find(&f->served.inputs, row_index(x, i));
        if (input == NO_INPUT)
            input = consider(f, row_index(x, i), row_value(x, i));
        if (input == NO_INPUT)
            continue;
        values[input] = (float)row_value(x, i);
        f->counts.input_counts[input]++;
    }
    window_widen(&f->window, f->served.inputs.count);
}

/* Returns the number of inputs that now stand for another feature. */
static size_t replace_rare_inputs(forest *f, uint32_t replaced[MOST_INPUTS]) {
    tree_inputs *inputs = &f->served.inputs;
    uint32_t *counts = f->counts.input_counts;
    size_t count = 0;
    for (const candidate *c = f->counts.candidates; c < f->counts.candidates + CANDIDATES; c++) {
        if (c->count < FEWEST_TO_REPLACE || tree_inputs_find(inputs, c->index) != NO_INPUT)
            continue;
        size_t rarest = 0;
        for (size_t input = 1; input < MOST_INPUTS; input++)
            rarest = counts[input] < counts[rarest] ? input : rarest;
        if (c->count <= (uint64_t)REPLACING_FACTOR * counts[rarest])
            continue;
        inputs->indices[rarest] = c->index;
        counts[rarest] = UINT32_MAX; /* which keeps it until the next review */
        replaced[count++] = (uint32_t)rarest;
        tree_inputs_index(inputs);
    }
    return count;
}

/* A split on a feature that has gone now sends every row the way of those that lacked it. */
static void retire_splits(growing_tree *g, const bool is_replaced[MOST_INPUTS]) {
    for (size_t number = 1; number < g->tree.size; number++) {
        tree_split *split = &g->tree.splits[number];
        if (!is_replaced[split->input])
            continue;
        split->threshold = split->threshold < 0 ? -INFINITY : INFINITY;
        tree_mark(g, number);
    }
}

static void forget_inputs(forest *f) {
    bool is_replaced[MOST_INPUTS] = {0};
    for (size_t i = 0; i < f->replaced.count; i++)
        is_replaced[f->replaced.inputs[i]] = true;
    for (size_t t = 0; t <= SCOUT; t++)
        retire_splits(&f->trees[t], is_replaced);
    f->replaced.rows_left = f->window.count;
}

size_t inputs_clear_replaced(forest *f) {
    kept_row *x = window_row(&f->window, --f->replaced.rows_left);
    for (size_t i = 0; i < f->replaced.count; i++)
        x->values[f->replaced.inputs[i]] = 0;
    return 4 * f->replaced.count;
}

void inputs_review(forest *f) {
    if (f->counts.examples % REVIEW_EXAMPLES != 0)
        return;
    f->replaced.count =
        f->served.inputs.count == MOST_INPUTS ? replace_rare_inputs(f, f->replaced.inputs) : 0;
    if (f->replaced.count > 0)
        forget_inputs(f);
    memset(f->counts.input_counts, 0, sizeof f->counts.input_counts);
    memset(f->counts.candidates, 0, sizeof f->counts.candidates);
}
