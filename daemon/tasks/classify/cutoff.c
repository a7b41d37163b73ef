/* Each labelled example goes into a bin by the log-odds that it was served, as a hit or as a miss. In a
 * binary model a hit is a positive. With many classes the log-odds are the likeliest class's, and a hit is a
 * right answer. The cutoff is the lowest edge from which the bins have the precision that is wanted, and so
 * it gives the most recall.
 *
 * The bins fade with the examples that pass the cutoff, and not with all, so they hold enough evidence
 * however rare those are. Hits below it fade them too, slowly, or a cutoff that nothing passes would stay for
 * ever. */
#include "daemon/tasks/classify/cutoff.h"

#include "daemon/learn/arithmetic.h"
#include "daemon/tasks/classify/figures.h"
#include "daemon/tasks/sums.h"

#define PASSED_MEMORY 400.0
#define HIT_MEMORY 4000.0
/* With fewer examples than this above the first guess, there is no telling that it is too low. */
#define FEWEST_TO_REJECT 20.0

enum { REVIEW_EXAMPLES = 32 };

/* It is stored as a list of these numbers. */
typedef struct {
    double cutoff; /* only in a record: the settings have the one in force */
    double since_review;
    double fading; /* that is owed to the bins */
    double examples;
    double weight;
    double bins[2][SCORE_BINS]; /* misses and hits, by weight */

    /* These fade over a window, and count each example once. */
    double judged;
    double answers;
    double wrong_answers;
} tracker_state;

static tracker_state *state_of(const cutoff_tracker *t) {
    return BUFFER_ITEMS(&t->state, tracker_state);
}

static double edge_of(size_t bin) {
    return sigmoid((double)bin * (2 * BINNED_LOG_ODDS / SCORE_BINS) - BINNED_LOG_ODDS);
}

static size_t bin_of_probability(double probability) {
    double inside = fmin(fmax(probability, 1e-9), 1 - 1e-9);
    return score_bin(logarithm(inside / (1 - inside)));
}

/* One miss is added to every sum, so that a few lucky hits do not pass for proof. */
static double find_cutoff(const tracker_state *s, double precision) {
    double one_example = s->examples > 0 ? s->weight / s->examples : 1;
    size_t first_guess = bin_of_probability(precision);
    size_t lowest = SCORE_BINS;
    double above_guess = 0;
    double hits = 0;
    double all = 0;
    for (size_t bin = SCORE_BINS; bin-- > 0;) {
        hits += s->bins[1][bin];
        all += s->bins[0][bin] + s->bins[1][bin];
        if (s->bins[1][bin] > 0 && hits >= precision * (all + one_example))
            lowest = bin;
        if (bin == first_guess)
            above_guess = all;
    }
    if (lowest < SCORE_BINS)
        return edge_of(lowest);
    return above_guess < FEWEST_TO_REJECT * one_example ? precision : 1;
}

/* What has faded to nearly nothing ends at 0, so that an empty bin is known as one. */
static void fade(tracker_state *s) {
    double kept = 1 / (1 + s->fading);
    double least = s->examples > 0 ? 1e-6 * s->weight / s->examples : 0;
    for (size_t is_hit = 0; is_hit < 2; is_hit++)
        for (double *sum = s->bins[is_hit]; sum < s->bins[is_hit] + SCORE_BINS; sum++)
            *sum = *sum > least ? *sum * kept : 0;
    s->examples *= kept;
    s->weight *= kept;
    s->fading = s->since_review = 0;
}

static void count_for_precision(tracker_state *s, live_settings *live, bool binary, const answered *o) {
    double *cutoff = live_settings_cutoff(live, binary);
    double probability = binary ? sigmoid(o->scores[0]) : confidence_of(o->scores, o->score_count, o->link);
    bool is_hit = o->actual == (binary ? 1 : class_picked(o->scores, o->score_count, false));
    s->bins[is_hit][bin_of_probability(probability)] += o->weight;
    s->examples += 1;
    s->weight += o->weight;
    s->fading += probability >= *cutoff ? 1 / PASSED_MEMORY : is_hit / HIT_MEMORY;
    s->since_review += 1;
    if (s->since_review < REVIEW_EXAMPLES)
        return;
    fade(s);
    *cutoff = find_cutoff(s, live->min_precision);
}

void cutoff_note(cutoff_tracker *t, live_settings *live, const quality *q, const answered *o) {
    tracker_state *s = state_of(t);
    double kept = 1 - 1 / (double)q->window;
    bool answers = !decision_abstains(&live->decision, o->scores, o->score_count, o->link);
    s->judged = s->judged * kept + 1;
    s->answers = faded(s->answers, kept) + answers;
    s->wrong_answers = faded(s->wrong_answers, kept) + (answers && o->picked != o->actual);
    if (live->min_precision > 0 && o->score_count > 0)
        count_for_precision(s, live, q->binary, o);
}

/* A binary model's recent scores are in the same bins already, but each counted once. */
static void start_from_quality(tracker_state *s, const quality *q) {
    memset(s->bins, 0, sizeof s->bins);
    s->examples = s->weight = 0;
    if (!q->binary || q->has_weights)
        return;
    const histograms *h = BUFFER_ITEMS(&q->scores, histograms);
    for (size_t is_hit = 0; is_hit < 2; is_hit++) {
        for (size_t bin = 0; bin < SCORE_BINS; bin++) {
            s->bins[is_hit][bin] = counter_since(&h->bins[is_hit][bin], RECENT);
            s->examples = s->weight += s->bins[is_hit][bin];
        }
    }
}

bool cutoff_configure(cutoff_tracker *t, const live_settings *present, live_settings *wanted,
                      const quality *q, fault *f) {
    if (wanted->min_precision == 0 && wanted->decision.abstain_below == 0) {
        buffer_fini(&t->state);
        return true;
    }
    if (!buffer_grow_zeroed(&t->state, sizeof(tracker_state)))
        return fail_memory(f);
    tracker_state *s = state_of(t);
    if (wanted->decision.abstain_below != present->decision.abstain_below)
        s->judged = s->answers = s->wrong_answers = 0;
    if (wanted->min_precision == 0 || wanted->min_precision == present->min_precision)
        return true;
    if (present->min_precision == 0)
        start_from_quality(s, q);
    *live_settings_cutoff(wanted, q->binary) = find_cutoff(s, wanted->min_precision);
    return true;
}

void cutoff_start_afresh(cutoff_tracker *t, live_settings *live, bool binary) {
    if (cutoff_is_on(t))
        *state_of(t) = (tracker_state){0};
    if (live->min_precision > 0) {
        live->decision = (decision){0};
        *live_settings_cutoff(live, binary) = live->min_precision;
    }
}

void cutoff_report(const cutoff_tracker *t, const live_settings *live, fields *out) {
    if (!cutoff_is_on(t) || live->decision.abstain_below == 0)
        return;
    const tracker_state *s = state_of(t);
    fields map = fields_open(field(out, "abstention"));
    pack_figure(field(&map, "share"), s->judged > 0 ? 1 - s->answers / s->judged : (double)NAN);
    pack_figure(field(&map, "error"), s->answers > 0 ? s->wrong_answers / s->answers : (double)NAN);
}

void cutoff_write(const cutoff_tracker *t, const live_settings *live, bool binary, fields *record) {
    if (!cutoff_is_on(t))
        return;
    tracker_state stored = *state_of(t);
    stored.cutoff = binary ? live->decision.threshold : live->decision.abstain_below;
    sums_write(&stored, sizeof stored, field(record, "cutoff"));
}

bool cutoff_apply(cutoff_tracker *t, live_settings *live, bool binary, const object *record, fault *f) {
    const object *stored = object_get(record, "cutoff");
    if (stored == NULL) {
        buffer_fini(&t->state);
        return true;
    }
    if (!buffer_grow_zeroed(&t->state, sizeof(tracker_state)))
        return fail_memory(f);
    if (!sums_read(stored, "cutoff", 0, state_of(t), sizeof(tracker_state), f))
        return false;
    if (live->min_precision > 0)
        *live_settings_cutoff(live, binary) = fmin(fmax(state_of(t)->cutoff, 1e-12), 1);
    return true;
}
