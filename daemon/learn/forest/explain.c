/* What a forest can tell of itself.
 *
 * A feature's contribution to a score is how much the score would fall if the feature had a usual value, and
 * all else stayed. The usual values are those of a few kept rows, or 0 for a feature that is no input. Where
 * features act together each gets the whole effect, so contributions need not add up to the score. */
#include "daemon/learn/forest/state.h"

static double score_of(const forest *f, const forest_question *q) {
    uint32_t reached[TREES];
    float votes[MAX_CLASSES];
    trees_walk(f->served.trees, TREES, q->values, reached);
    trees_vote_of(&f->served, reached, votes, q->columns);
    return trees_mixed_score(&f->served, votes, q->column, q->columns, q->linear);
}

/* They are spread evenly over the window, which must not be empty. */
static const kept_row *compared_row(const forest *f, size_t n) {
    return window_row(&f->window, n % COMPARED_ROWS * f->window.count / COMPARED_ROWS);
}

double forest_contribution(const forest *f, const forest_question *q, uint32_t index, double value,
                           double weight) {
    if (f->window.count == 0)
        return 0;
    size_t input = tree_inputs_find(&f->served.inputs, index);
    size_t rows = input != NO_INPUT ? COMPARED_ROWS : 1;
    double score = score_of(f, q);
    double fall = 0;
    forest_question other = *q;
    for (size_t n = 0; n < rows; n++) {
        float usual = 0;
        if (input != NO_INPUT)
            usual = other.values[input] = compared_row(f, n)->values[input];
        other.linear = q->linear + weight * ((double)usual - value);
        fall += score - score_of(f, &other);
    }
    return fall / (double)rows;
}

double forest_measure_input(const forest *f, size_t input, size_t columns) {
    double effect = 0;
    for (size_t n = 0; f->window.count > 0 && columns > 0 && n < COMPARED_ROWS; n++) {
        const kept_row *x = compared_row(f, n);
        float other = compared_row(f, n + COMPARED_ROWS / 2)->values[input];
        if (other == x->values[input])
            continue;
        forest_question q = {.linear = f->served.mix.centre, .columns = columns};
        q.column = columns > 1 ? size_min((size_t)x->target, columns - 1) : 0;
        memcpy(q.values, x->values, f->window.width * sizeof(float));
        double score = score_of(f, &q);
        q.values[input] = other;
        effect += fabs(score - score_of(f, &q)) / COMPARED_ROWS;
    }
    return effect;
}

void forest_report(const forest *f, buffer *out) {
    size_t leaves = 0;
    for (size_t t = 0; t < TREES; t++)
        leaves += f->served.trees[t].size;
    fields map = fields_open(out);
    pack_bool(field(&map, "serves"), f->served.mix.is_used != 0);
    pack_uint(field(&map, "trees"), TREES);
    pack_uint(field(&map, "leaves"), leaves);
    pack_uint(field(&map, "inputs"), f->served.inputs.count);
    pack_uint(field(&map, "rows"), f->window.count);
    pack_uint(field(&map, "drifts"), f->counts.drifts);
}
