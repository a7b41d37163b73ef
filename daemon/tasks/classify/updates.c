/* Runs a model's learner over a prepared batch, and judges the model on each example first.
 *
 * The pace may pause after any column has learned any row, since one row of a model with thousands of classes
 * takes milliseconds. */
#include "daemon/tasks/classify/training.h"
#include "daemon/tasks/steps.h"
#include "proto/base/cpu.h"

enum { CACHED_BYTES = 4 << 20, PREFETCH_ROWS = 2, PREFETCH_COLUMNS = 2 };

/* In a rehearsal, the class's own row comes again after so many others, and its score is checked after so
 * many. */
enum { ROWS_PER_REPEAT = 64, ROWS_PER_CHECK = 4 };
#define REHEARSED_WEIGHT 0.5

/* Has the cells of a row fetched from the column at `cells`, by the learner if it can do that as it works. */
static void prefetch_cells(const learner *l, column *c, const double *cells, const row *x) {
    if (x->indices == NULL)
        return;
    if (l->fetches_ahead || (l->slots == 1 && cells == c->cells)) {
        c->ahead = x;
        c->ahead_cells = cells;
        return;
    }
    for (size_t slot = 0; slot < l->slots; slot += LINE_DOUBLES)
        for (size_t i = 0; i < x->count; i++)
            __builtin_prefetch(cells + slot + x->indices[i] * l->slots);
}

/* With many classes it is half the sum over them, which for two is the same. */
static double brier_score(const answered *o, bool binary) {
    if (o->score_count == 0)
        return 1;
    if (binary) {
        double miss = 1 - class_probability(o->scores, 1, o->actual, true);
        return miss * miss;
    }
    double total = sigmoid_sum(o->scores, o->score_count);
    double sum = o->actual >= o->score_count;
    for (size_t k = 0; k < o->score_count; k++) {
        double miss = sigmoid(o->scores[k]) / total - (k == o->actual);
        sum += miss * miss;
    }
    return sum / 2;
}

/* For a model that has decisions or shadows. */
static void judge_further(estimator *e, const training_batch *t, size_t i, const answered *o) {
    classifier *c = classifier_of(e);
    bool binary = c->quality.binary;
    if (cutoff_is_on(&c->cutoff))
        cutoff_note(&c->cutoff, e->live, &c->quality, o);
    if (t->judgements == NULL)
        return;
    bool is_wrong = class_picked(o->scores, o->score_count, binary) != o->actual;
    t->judgements[i] = (judgement){(float)o->weight, is_wrong, (float)brier_score(o, binary)};
}

/* The error's alarm and shadows go by the best score, since a threshold that moves would move the error too.
 */
INLINE void judge(estimator *e, training_batch *t, size_t i, const double *scores, size_t count) {
    classifier *c = classifier_of(e);
    answered o = {scores, count, t->targets[i], batch_weight(t->batch, i)};
    if (t->served != NULL && prediction_has_scores(&t->served[i])) {
        o.scores = t->served[i].scores;
        o.score_count = size_min(t->served[i].score_count, estimator_columns(e));
        if (c->drift.served_blank == (double)(e->examples + i))
            c->drift.served_blank += o.score_count == 0 || o.scores[0] == 0;
    }
    bool binary = c->quality.binary;
    size_t best = o.picked = class_picked(o.scores, o.score_count, binary);
    if (e->live->decision.threshold > 0)
        o.picked = decision_class(&e->live->decision, o.scores, o.score_count, binary);
    t->mistakes += o.picked != o.actual;
    drift_note(&c->drift, binary ? o.actual : 0, best != o.actual, e->examples + i + 1);
    if (quality_count(&c->quality, &o))
        classify_note_window(e, e->examples + i + 1);
    history_note(&c->history, &c->quality, o.actual, o.picked);
    if (cutoff_is_on(&c->cutoff) || t->judgements != NULL)
        judge_further(e, t, i, &o);
}

/* A key outlives its model, so its memo may be another learner's. */
static const void *memo_of(const estimator *e, const prediction *served) {
    bool fits = served->memo.size > 0 && served->memo.size == classify_memo_bytes(e);
    return fits ? served->memo.data : NULL;
}

/* Turns the linear scores of example i into those that the forest served. */
static void teach_trees(estimator *e, const training_batch *t, size_t i, size_t columns, double weight) {
    forest_example example = {&t->batch->rows[i], t->targets[i], weight, t->scores, t->judged, columns};
    forest_learn(e->forest, &example, t->column.pace);
}

static void learn_binary(estimator *e, training_batch *t) {
    const learner *l = e->learner;
    const batch *b = t->batch;
    column *c = &t->column;
    bool outgrows_cache = table_bytes(&e->table) > CACHED_BYTES;
    estimator_select(e, 0, c);
    c->judged = e->forest ? t->judged : NULL;
    for (size_t i = 0; i < b->count; i++) {
        if (outgrows_cache && i + PREFETCH_ROWS < b->count)
            prefetch_cells(l, c, c->cells, &t->rows[i + PREFETCH_ROWS]);
        if (t->served != NULL)
            c->memo = memo_of(e, &t->served[i]);
        double weight = weight_to_learn(e, batch_weight(b, i));
        t->scores[0] = l->learn(c, &t->rows[i], 2.0 * t->targets[i] - 1, weight);
        if (e->forest != NULL)
            teach_trees(e, t, i, 1, weight);
        judge(e, t, i, t->scores, 1);
        mark_if_touched(c, &t->rows[i]);
        forget_if_due(e, c);
        spend_on_row(e, c, &t->rows[i]);
    }
}

/* Each of the first `classes` columns learns its class against the rest, and leaves its served score. */
static void learn_against_rest(estimator *e, training_batch *t, size_t i, size_t classes, double weight) {
    const learner *l = e->learner;
    column *c = &t->column;
    size_t target = t->targets[i];
    bool outgrows_cache = table_bytes(&e->table) > CACHED_BYTES;
    bool stays_held = class_examples(&classifier_of(e)->quality, target) + 1 <
                      (double)classifier_of(e)->young.examples_needed;
    for (size_t k = 0; k < classes; k++) {
        estimator_select(e, k, c);
        if (outgrows_cache && k + PREFETCH_COLUMNS < classes)
            prefetch_cells(l, c, (double *)table_cell(&e->table, k + PREFETCH_COLUMNS, 0), &t->rows[i]);
        else if (outgrows_cache && i + 1 < t->batch->count)
            prefetch_cells(l, c, (double *)table_cell(&e->table, (k + PREFETCH_COLUMNS) % classes, 0),
                           &t->rows[i + 1]);
        c->judged = e->forest ? &t->judged[k] : NULL;
        bool was_held = classify_holds_back(e, k);
        if (k == target) {
            t->scores[k] = l->learn(c, &t->rows[i], 1, weight);
        } else if (stays_held) {
            t->scores[k] = learner_score(l, c, &t->rows[i]);
        } else {
            t->scores[k] = l->learn(c, &t->rows[i], -1, weight);
            young_note_negative(&classifier_of(e)->young, k);
        }
        if (was_held)
            t->scores[k] = HELD_SCORE;
        c->ahead = NULL;
        spend_on_row(e, c, &t->rows[i]);
    }
    mark_if_touched(c, &t->rows[i]);
    if (e->forest != NULL && stays_held)
        trees_score(estimator_trees(e), &t->batch->rows[i], t->scores, classes);
    else if (e->forest != NULL)
        teach_trees(e, t, i, classes, weight);
}

static void learn_listed_classes(estimator *e, training_batch *t) {
    for (size_t i = 0; i < t->batch->count; i++) {
        learn_against_rest(e, t, i, t->known_classes, weight_to_learn(e, batch_weight(t->batch, i)));
        judge(e, t, i, t->scores, t->known_classes);
        forget_if_due(e, &t->column);
    }
}

/* The score above which a class counts as knowing its own example. That is 0, where it says yes. If all other
 * classes say no firmly, it is enough to beat the best of them by 1. */
static double winning_score(const double *scores, size_t classes, size_t target) {
    double best_other = HELD_SCORE;
    for (size_t k = 0; k < classes; k++)
        if (k != target)
            best_other = fmax(best_other, scores[k]);
    return fmin(0, best_other + 1);
}

/* The class of example i learns sampled rows of other classes as negatives. So many negatives would teach it
 * only to say no. They therefore count for half, and its own row comes again between them: now and then, and
 * whenever they have pushed that row's score too low. */
static void rehearse(estimator *e, training_batch *t, size_t i, size_t classes, const row *const *sample_rows,
                     double weight) {
    const learner *l = e->learner;
    column *c = &t->column;
    const row *own = &t->rows[i];
    size_t target = t->targets[i];
    size_t slots[REHEARSED_AT_ONCE];
    size_t count = young_take_rehearsal(&classifier_of(e)->young, &classifier_of(e)->quality, target, slots);
    double wanted = winning_score(t->scores, classes, target);
    estimator_select(e, target, c);
    for (size_t n = 0; n < count; n++) {
        bool repeats = n > 0 && n % ROWS_PER_REPEAT == 0;
        if (!repeats && n > 0 && n % ROWS_PER_CHECK == 0)
            repeats = learner_score(l, c, own) <= wanted;
        if (repeats) {
            l->learn(c, own, 1, weight);
            mark_if_touched(c, own);
        }
        l->learn(c, sample_rows[slots[n]], -1, REHEARSED_WEIGHT * weight);
        mark_if_touched(c, sample_rows[slots[n]]);
        spend_on_row(e, c, sample_rows[slots[n]]);
    }
}

/* A class takes part from the example that first shows it, wherever the batch began. */
static void learn_open_classes(estimator *e, training_batch *t) {
    const row *sample_rows[SAMPLE_ROWS] = {0};
    for (size_t slot = 0; t->has_sample_rows && slot < sample_count(&classifier_of(e)->young.sample); slot++)
        sample_rows[slot] = &t->rows[t->batch->count + slot];
    sampled_row **arrivals = BUFFER_ITEMS(t->arrivals, sampled_row *);
    size_t admitted = 0;
    size_t classes = t->known_classes;

    for (size_t i = 0; i < t->batch->count; i++) {
        uint64_t example = e->examples + i;
        size_t target = t->targets[i];
        size_t served_classes = classes;
        if (target == classes)
            young_note_birth(&classifier_of(e)->young, classes++, example);
        double weight = weight_to_learn(e, batch_weight(t->batch, i));
        learn_against_rest(e, t, i, classes, weight);
        judge(e, t, i, t->scores, served_classes);
        e->unused_columns = estimator_columns(e) - classes;
        if (young_must_rehearse(&classifier_of(e)->young, target))
            rehearse(e, t, i, classes, sample_rows, weight);
        forget_if_due(e, &t->column);
        young_note_size(&classifier_of(e)->young, example + 1, classes);

        if (admitted < BUFFER_COUNT(t->arrivals, sampled_row *) && arrivals[admitted]->example == example) {
            sample_rows[arrivals[admitted]->slot] = &t->rows[i];
            sample_admit(&classifier_of(e)->young.sample, arrivals[admitted++]);
        }
    }
    buffer_clear(t->arrivals);
}

uint64_t training_run(estimator *e, training_batch t) {
    if (classifier_of(e)->quality.binary)
        learn_binary(e, &t);
    else if (classify_is_open(e))
        learn_open_classes(e, &t);
    else
        learn_listed_classes(e, &t);
    return t.mistakes;
}
