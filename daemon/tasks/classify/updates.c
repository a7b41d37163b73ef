/* Has the predictor learn a prepared batch, and judges the model by what it served for each example. */
#include "daemon/tasks/classify/classify.h"

#include "daemon/tasks/driving.h"
#include "proto/base/cpu.h"

/* With many classes it is half the sum over them, which for two is the same. */
static double brier_score(const answered *o) {
    if (o->score_count == 0)
        return 1;
    if (o->link == LINK_BINARY) {
        double miss = 1 - class_probability(o->scores, 1, o->actual, o->link);
        return miss * miss;
    }
    double probabilities[MAX_CLASSES];
    find_probabilities(o->scores, o->score_count, o->link, probabilities);
    double sum = o->actual >= o->score_count;
    for (size_t k = 0; k < o->score_count; k++) {
        double miss = probabilities[k] - (k == o->actual);
        sum += miss * miss;
    }
    return sum / 2;
}

/* For a model that has decisions or shadows. */
static void judge_further(estimator *e, const training_batch *t, size_t i, const answered *o) {
    classifier *c = classifier_of(e);
    bool binary = c->quality.binary;
    if (cutoff_is_on(&c->cutoff))
        cutoff_note(&c->cutoff, &e->settings->live, &c->quality, o);
    if (t->judgements == NULL)
        return;
    bool is_wrong = class_picked(o->scores, o->score_count, binary) != o->actual;
    t->judgements[i] = (judgement){(float)o->weight, is_wrong, (float)brier_score(o)};
}

/* The error's alarm and shadows go by the best score, since a moving threshold would move the error too. */
INLINE void judge(estimator *e, training_batch *t, size_t i, const double *scores, size_t count) {
    classifier *c = classifier_of(e);
    answered o = {scores, count, t->targets[i], batch_weight(t->batch, i), classify_link(e)};
    if (t->served != NULL && prediction_has_scores(&t->served[i])) {
        o.scores = t->served[i].scores;
        o.score_count = size_min(t->served[i].score_count, e->predictor.outputs);
        if (e->drift.served_blank == (double)(e->examples + i))
            e->drift.served_blank += o.score_count == 0 || o.scores[0] == 0;
    }
    bool binary = c->quality.binary;
    size_t best = o.picked = class_picked(o.scores, o.score_count, binary);
    if (e->settings->live.decision.threshold > 0)
        o.picked = decision_class(&e->settings->live.decision, o.scores, o.score_count, binary);
    t->mistakes += o.picked != o.actual;
    drift_note(&e->drift, binary ? o.actual : 0, best != o.actual, e->examples + i + 1);
    if (quality_count(&c->quality, &o))
        classify_note_window(e, e->examples + i + 1);
    history_note(&c->history, &c->quality, o.actual, o.picked);
    if (cutoff_is_on(&c->cutoff) || t->judgements != NULL)
        judge_further(e, t, i, &o);
}

/* A key outlives its model, so its memo may be another predictor's. */
static const void *memo_of(const estimator *e, const prediction *served) {
    bool fits = served->memo.size > 0 && served->memo.size == classify_memo_bytes(e);
    return fits ? served->memo.data : NULL;
}

INLINE void learn_example(estimator *e, training_batch *t, size_t i) {
    training *example = &t->training;
    example->x = &t->set.rows[i];
    example->positions = &t->rows[i];
    example->rows_ahead = t->batch->count - i - 1;
    example->weight = weight_to_learn(e, batch_weight(t->batch, i));
    example->classes = &t->targets[i];
    if (t->served != NULL)
        example->memo = memo_of(e, &t->served[i]);
    methods_of(&e->predictor)->learn(&e->predictor, example, t->scores);
}

static void learn_listed_classes(estimator *e, training_batch *t) {
    for (size_t i = 0; i < t->batch->count; i++) {
        learn_example(e, t, i);
        judge(e, t, i, t->scores, t->known_classes);
        training_end_example(e, &t->training);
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

/* The class of the example at hand learns sampled rows of other classes as negatives. So many would teach it
 * only to say no. They therefore count for half, and its own row comes again between them: now and then, and
 * whenever they have pushed that row's score too low. */
static void rehearse(estimator *e, const training_batch *t, const row *const *sample_rows) {
    enum { ROWS_PER_REPEAT = 64, ROWS_PER_CHECK = 4 };
    classifier *c = classifier_of(e);
    predictor *p = &e->predictor;
    const training *own = &t->training;
    size_t slots[REHEARSED_AT_ONCE];
    size_t count = young_take_rehearsal(&c->young, &c->quality, own->classes[0], slots);
    double least = winning_score(t->scores, own->outputs, own->classes[0]);
    for (size_t n = 0; n < count; n++) {
        if (n > 0 && n % ROWS_PER_CHECK == 0 &&
            (n % ROWS_PER_REPEAT == 0 || methods_of(p)->score_class(p, own) <= least))
            methods_of(p)->teach_class(p, own, own->positions, true, own->weight);
        methods_of(p)->teach_class(p, own, sample_rows[slots[n]], false, own->weight / 2);
    }
}

/* A class takes part from the example that first shows it, wherever the batch began. */
static void learn_open_classes(estimator *e, training_batch *t) {
    classifier *c = classifier_of(e);
    training *at_hand = &t->training;
    const row *sample_rows[SAMPLE_ROWS] = {0};
    for (size_t slot = 0; t->has_sample_rows && slot < sample_count(&c->young.sample); slot++)
        sample_rows[slot] = &t->rows[t->batch->count + slot];
    sampled_row **arrivals = BUFFER_ITEMS(t->arrivals, sampled_row *);
    size_t admitted = 0;
    at_hand->outputs = t->known_classes;
    bool holds_any = classify_hold_back(e) < at_hand->outputs;

    for (size_t i = 0; i < t->batch->count; i++) {
        uint64_t example = e->examples + i;
        size_t target = t->targets[i];
        size_t served_classes = at_hand->outputs;
        if (target == served_classes) {
            young_note_birth(&c->young, at_hand->outputs++, example);
            classify_hold_back(e);
            holds_any = true;
        }
        at_hand->spares_others = class_examples(&c->quality, target) + 1 < (double)c->young.examples_needed;
        at_hand->is_catching_up = class_rehearses(e, target);
        learn_example(e, t, i);
        if (holds_any && !at_hand->spares_others)
            young_note_negative(&c->young, target, at_hand->outputs);
        judge(e, t, i, t->scores, served_classes);
        e->unused_outputs = e->predictor.outputs - at_hand->outputs;
        if (at_hand->is_catching_up)
            rehearse(e, t, sample_rows);
        uint64_t needed = c->young.examples_needed;
        young_note_size(&c->young, example + 1, at_hand->outputs);
        if (holds_any || c->young.examples_needed != needed)
            holds_any = classify_hold_back(e) < at_hand->outputs;
        training_end_example(e, at_hand);

        if (admitted < BUFFER_COUNT(t->arrivals, sampled_row *) && arrivals[admitted]->example == example) {
            sample_rows[arrivals[admitted]->slot] = &t->rows[i];
            sample_admit(&c->young.sample, arrivals[admitted++]);
        }
    }
    buffer_clear(t->arrivals);
}

uint64_t updates_run(estimator *e, training_batch t) {
    t.training.class_count = 1;
    if (classify_is_open(e))
        learn_open_classes(e, &t);
    else
        learn_listed_classes(e, &t);
    return t.mistakes;
}
