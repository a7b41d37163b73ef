/* When trees are replaced.
 *
 * They take turns, at a pace that replaces them all while the examples double, or once the window is full,
 * while it fills twice. So the work for each example stays the same however many there have been.
 *
 * That alone would follow a sudden change slowly. So a scout is grown from the last thousand rows or so, and
 * is tried on half as many more without learning them. One tree of so few rows is usually far worse than the
 * forest. If it is clearly better, the rule has changed: the window drops the rows from before the forest's
 * loss rose, and all trees are replaced at once. Both sides are judged on the same rows, so neither a run of
 * one label nor more noise looks like drift. */
#include "daemon/learn/forest/state.h"

enum { FEWEST_SCOUT_ROWS = 1024, ROWS_PER_VERDICT = 64, WORK_PER_ROW = 256 };

#define CLEAR_SHARE 0.8 /* of the forest's loss, that the scout must stay below */
#define CLEAR_LEAD 4.0  /* standard errors */

/* Added to the squares of the lead, as if the scout had made two great errors. Where one class is rare, a
 * scout that always names the other would otherwise win every stretch that lacks the rare one. */
#define FIRST_SQUARES 8.0

/* It must span the runs that late labels come in. */
static uint64_t scout_rows(const forest *f) {
    return size_max(FEWEST_SCOUT_ROWS, f->label_delay);
}

/* How many of the newest rows together have the most loss above the mean of those that are searched. That is
 * where a cumulative sum test dates a change. The trial's own rows always count. */
static size_t rows_since_change(const forest *f) {
    const window *w = &f->window;
    size_t searched = size_min(w->count, 3 * scout_rows(f));
    double mean = 0;
    for (size_t age = 0; age < searched; age++)
        mean += (double)window_row(w, age)->loss / (double)searched;
    size_t rows = 1;
    double excess = 0;
    double greatest = 0;
    for (size_t age = 0; age < searched; age++) {
        excess += (double)window_row(w, age)->loss - mean;
        if (excess > greatest || age < f->counts.examples - f->counts.scout_start) {
            greatest = excess;
            rows = age + 1;
        }
    }
    return rows;
}

static void follow_drift(forest *f) {
    forest_counts *c = &f->counts;
    f->window.count = rows_since_change(f);
    c->last_drift = c->examples - f->window.count;
    c->drifts++;
    c->outdated_trees = TREES;
    c->scout_start = 0;
    c->period_start = c->last_drift; /* which ends the period */
    stacking_loosen(f);
}

/* The Brier score of a vote, or for a number the error in splitting.c's goal. */
static double loss_of(const forest *f, const float *votes, size_t count, const kept_row *x) {
    if (f->served.predicts_numbers)
        return (double)fabsf(x->target - votes[SUM_OF_TARGETS] -
                             (x->linear - votes[SUM_OF_LINEAR_SCORES]) / 2);
    double loss = 0;
    for (size_t k = 0; k < count; k++) {
        double miss = (double)votes[k] - (x->target == (float)k);
        loss += miss * miss;
    }
    return loss;
}

void renewal_judge_scout(forest *f, const float *votes, size_t count, const tree_leaf *scouts) {
    kept_row *x = window_row(&f->window, 0);
    x->loss = (float)loss_of(f, votes, count, x);
    if (f->counts.scout_start == 0)
        return;
    float own_votes[MAX_CLASSES];
    trees_vote(&f->served, &scouts, 1, own_votes, count);
    double lead = (double)x->weight * (CLEAR_SHARE * (double)x->loss - loss_of(f, own_votes, count, x));
    f->sums.scout_lead += lead;
    f->sums.scout_lead_squares += lead * lead;
    bool has_verdict = (f->counts.examples - f->counts.scout_start) % ROWS_PER_VERDICT == 0;
    if (has_verdict && f->sums.scout_lead > CLEAR_LEAD * sqrt(f->sums.scout_lead_squares + FIRST_SQUARES))
        follow_drift(f);
}

/* A scout needs older rows than its own to be compared with. It gets half of a small window. */
static size_t rows_of_next_scout(const forest *f) {
    size_t rows = size_min(scout_rows(f), f->window.capacity / 2);
    return f->window.count >= rows + rows / 2 ? rows : 0;
}

static bool scout_is_due(const forest *f, uint64_t examples) {
    return f->counts.scout_start == 0 || examples - f->counts.scout_start >= scout_rows(f) / 2;
}

static bool tree_is_due(const forest *f, uint64_t examples) {
    uint64_t span = size_min(f->counts.examples - f->counts.last_drift, 2 * f->window.capacity);
    return f->counts.outdated_trees > 0 || examples - f->counts.last_replacement > span / TREES;
}

static void replace_scout(forest *f) {
    size_t rows = rows_of_next_scout(f);
    if (rows > 0)
        growth_begin_replacement(f, SCOUT, rows);
    f->counts.scout_start = rows > 0 ? f->counts.examples : 0;
    f->sums.scout_lead = f->sums.scout_lead_squares = 0;
}

static void replace_oldest_tree(forest *f) {
    forest_counts *c = &f->counts;
    growth_begin_replacement(f, c->replacements++ % TREES, f->window.count);
    c->last_replacement = c->examples;
    c->outdated_trees -= c->outdated_trees > 0;
}

size_t forest_renew(forest *f) {
    if (f->replaced.rows_left > 0)
        return inputs_clear_replaced(f);
    for (; f->growth.waiting == 0 && f->renewing != NEXT_IS_NOTHING; f->renewing--) {
        if (f->renewing == NEXT_IS_SCOUT && scout_is_due(f, f->counts.examples))
            replace_scout(f);
        if (f->renewing == NEXT_IS_TREE && tree_is_due(f, f->counts.examples))
            replace_oldest_tree(f);
    }
    return f->growth.waiting > 0 ? growth_continue_replacement(f) : 0;
}

size_t forest_renewal_work(const forest *f, size_t examples) {
    if (f->memory.bytes == 0) /* the first example brings the memory */
        return f->most_bytes / 8;
    uint64_t after = f->counts.examples + examples;
    bool is_due = tree_is_due(f, after) || (scout_is_due(f, after) && rows_of_next_scout(f) > 0);
    return is_due ? f->window.count * WORK_PER_ROW : 0;
}
