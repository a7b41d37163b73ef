/* Runs a model's learner over a prepared batch, and judges the model on each example first. */
#include "daemon/models/training.h"

enum { CACHED_BYTES = 4 << 20, PREFETCH_ROWS = 2, LINE_DOUBLES = 8, WEIGHT_GROWTH = 10 };

/* In a rehearsal, the class's own row comes again after so many others, and its score is checked after so
 * many. */
enum { ROWS_PER_REPEAT = 64, ROWS_PER_CHECK = 4 };
#define REHEARSED_WEIGHT 0.5

/* A learner of one slot leaves it to its dot product. */
static void prefetch_cells(column *c, size_t slots, const row *x) {
    if (x->indices == NULL)
        return;
    if (slots == 1) {
        c->ahead = x;
        return;
    }
    for (size_t slot = 0; slot < slots; slot += LINE_DOUBLES)
        for (size_t i = 0; i < x->count; i++)
            __builtin_prefetch(c->cells + slot + x->indices[i] * slots);
}

static void mark_if_touched(column *c, const row *x) {
    if (c->touched)
        table_mark(c->table, x);
    c->touched = false;
}

/* One wild weight counts for little. Each raises the limit for good, so large weights that are meant soon
 * count in full, however seldom they come. */
static inline double weight_to_learn(model *m, double given) {
    if (given <= m->heaviest_weight || !m->settings.learner->limits_weights)
        return given;
    m->heaviest_weight = fmin(given, WEIGHT_GROWTH * m->heaviest_weight);
    return m->heaviest_weight;
}

static inline void judge(model *m, const training_batch *t, size_t i, const double *scores, size_t count) {
    answered o = {scores, count, t->targets[i], batch_weight(t->batch, i)};
    if (t->served != NULL) {
        o.scores = t->served[i].scores;
        o.score_count = size_min(t->served[i].score_count, model_columns(m));
    }
    m->mistakes += quality_count(&m->quality, &o);
}

/* A key outlives its model, so its memo may be another learner's. */
static const void *memo_of(const model *m, const prediction *served) {
    bool fits = served->memo.size > 0 && served->memo.size == model_memo_bytes(m);
    return fits ? served->memo.data : NULL;
}

static void learn_binary(model *m, training_batch t) {
    const learner *l = m->settings.learner;
    const batch *b = t.batch;
    column *c = &t.column;
    bool outgrows_cache = table_bytes(&m->table) > CACHED_BYTES;
    model_select(m, 0, c);
    for (size_t i = 0; i < b->count; i++) {
        if (outgrows_cache && i + PREFETCH_ROWS < b->count)
            prefetch_cells(c, l->slots, &t.rows[i + PREFETCH_ROWS]);
        if (t.served != NULL)
            c->memo = memo_of(m, &t.served[i]);
        double score =
            l->learn(c, &t.rows[i], 2.0 * t.targets[i] - 1, weight_to_learn(m, batch_weight(b, i)));
        judge(m, &t, i, &score, 1);
        mark_if_touched(c, &t.rows[i]);
    }
}

/* Each of the first `classes` columns learns its class against the rest, and leaves its served score. */
static void learn_against_rest(model *m, training_batch *t, size_t i, size_t classes, double weight) {
    const learner *l = m->settings.learner;
    column *c = &t->column;
    size_t target = t->targets[i];
    bool stays_held = class_examples(&m->quality, target) + 1 < (double)m->young.examples_needed;
    for (size_t k = 0; k < classes; k++) {
        model_select(m, k, c);
        bool was_held = model_holds_back(m, k);
        if (k == target) {
            t->scores[k] = l->learn(c, &t->rows[i], 1, weight);
        } else if (stays_held) {
            t->scores[k] = learner_score(l, c, &t->rows[i]);
        } else {
            t->scores[k] = l->learn(c, &t->rows[i], -1, weight);
            young_note_negative(&m->young, k);
        }
        if (was_held)
            t->scores[k] = HELD_SCORE;
    }
    mark_if_touched(c, &t->rows[i]);
}

static void learn_listed_classes(model *m, training_batch t) {
    for (size_t i = 0; i < t.batch->count; i++) {
        learn_against_rest(m, &t, i, t.known_classes, weight_to_learn(m, batch_weight(t.batch, i)));
        judge(m, &t, i, t.scores, t.known_classes);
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
static void rehearse(model *m, training_batch *t, size_t i, size_t classes, const row *const *sample_rows,
                     double weight) {
    const learner *l = m->settings.learner;
    column *c = &t->column;
    const row *own = &t->rows[i];
    size_t target = t->targets[i];
    size_t slots[REHEARSED_AT_ONCE];
    size_t count = young_take_rehearsal(&m->young, &m->quality, target, slots);
    double wanted = winning_score(t->scores, classes, target);
    model_select(m, target, c);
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
    }
}

/* A class takes part from the example that first shows it, wherever the batch began. */
static void learn_open_classes(model *m, training_batch t) {
    const row *sample_rows[SAMPLE_ROWS] = {0};
    for (size_t slot = 0; t.has_sample_rows && slot < sample_count(&m->young.sample); slot++)
        sample_rows[slot] = &t.rows[t.batch->count + slot];
    sampled_row **arrivals = BUFFER_ITEMS(t.arrivals, sampled_row *);
    size_t admitted = 0;
    size_t classes = t.known_classes;

    for (size_t i = 0; i < t.batch->count; i++) {
        uint64_t example = m->examples + i;
        size_t target = t.targets[i];
        size_t served_classes = classes;
        if (target == classes)
            young_note_birth(&m->young, classes++, example);
        double weight = weight_to_learn(m, batch_weight(t.batch, i));
        learn_against_rest(m, &t, i, classes, weight);
        judge(m, &t, i, t.scores, served_classes);
        if (young_must_rehearse(&m->young, target))
            rehearse(m, &t, i, classes, sample_rows, weight);
        young_note_size(&m->young, example + 1, classes);

        if (admitted < BUFFER_COUNT(t.arrivals, sampled_row *) && arrivals[admitted]->example == example) {
            sample_rows[arrivals[admitted]->slot] = &t.rows[i];
            sample_admit(&m->young.sample, arrivals[admitted++]);
        }
    }
    buffer_clear(t.arrivals);
}

void training_run(model *m, training_batch t) {
    if (m->quality.binary)
        learn_binary(m, t);
    else if (model_is_open(m))
        learn_open_classes(m, t);
    else
        learn_listed_classes(m, t);
}
