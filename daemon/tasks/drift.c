/* A cumulative sum test (Page, 1954) on the errors. Like ADWIN it needs no window of a set length, and it
 * takes a few numbers where ADWIN takes a histogram.
 *
 * For a block of n examples with k errors, where p is the usual error,
 *
 *     evidence = max(0, evidence + (k ln 2 − n ln(1 + p)) / dispersion)
 *
 * adds the log of how much likelier the block is if the odds of an error have doubled. With independent
 * examples, evidence h comes by chance about once in e^h blocks at most. Where they come in clumps, the
 * blocks scatter more, and the dispersion says by how much. The two classes of a binary model each have their
 * own p, so a run of late positives is no rise. */
#include "daemon/tasks/drift.h"

#include "daemon/tasks/sums.h"
#include "proto/base/probability.h"

#include <stdio.h>

#define ALARM_EVIDENCE 15.0
#define NOTABLE_EVIDENCE 2.5
#define SUSPECT_EVIDENCE 5.0 /* from here on, blocks do not count as usual */
#define FIRST_BLOCKS 8.0     /* which are only learned from */
#define LONGEST_MEMORY                                                                                       \
    200.0 /* blocks. Before that it is a quarter of them, since a young model improves fast. */
#define SHORTEST_ALARM 2000.0 /* examples, so that a model which recovers quickly is noticed all the same */

static double usual_error(const drift *d, size_t group) {
    return (d->usual[group].errors + 1) / (d->usual[group].examples + 2);
}

static void learn_usual(drift *d, double surprise, double variance) {
    double kept = 1 - 1 / fmin(d->blocks / 4 + 2, LONGEST_MEMORY);
    for (size_t group = 0; group < DRIFT_GROUPS; group++) {
        if (d->block[group].examples == 0) /* what is known of a class lasts until it comes again */
            continue;
        d->usual[group].examples = d->usual[group].examples * kept + d->block[group].examples;
        d->usual[group].errors = fmax(d->usual[group].errors * kept, 1e-9) + d->block[group].errors;
    }
    d->scatter = d->scatter * kept + (d->blocks > 0 ? surprise * surprise : 0);
    d->binomial_scatter = d->binomial_scatter * kept + (d->blocks > 0 ? variance : 0);
    d->blocks += 1;
}

static void follow_run(drift *d, error_count block, double expected, double examples) {
    if (d->evidence < SUSPECT_EVIDENCE) {
        d->onset = examples;
        d->run = (error_count){0};
        d->expected = 0;
        return;
    }
    if (d->run.examples == 0) /* the block in which it began counts as before it */
        d->onset = examples;
    d->run = (error_count){d->run.examples + block.examples, d->run.errors + block.errors};
    d->expected += expected;
    if (d->evidence >= ALARM_EVIDENCE) {
        d->raised_at = examples;
        d->last_onset = d->onset;
    }
}

static void review_alarm(drift *d, double examples) {
    double lasted = examples - d->raised_at;
    if (lasted >= ALARM_ADOPTED_EXAMPLES)
        *d = (drift){
            .last_onset = d->last_onset, .served_blank = d->served_blank, .beat_baseline = d->beat_baseline};
    else if (lasted >= SHORTEST_ALARM && d->evidence == 0)
        d->raised_at = 0;
}

void drift_end_block(drift *d, uint64_t examples) {
    error_count block = {0};
    double expected = 0;
    double variance = 0;
    double support = 0;
    for (size_t group = 0; group < DRIFT_GROUPS; group++) {
        error_count own = d->block[group];
        double p = usual_error(d, group);
        block = (error_count){block.examples + own.examples, block.errors + own.errors};
        expected += own.examples * p;
        variance += own.examples * p * (1 - p);
        support += own.errors * M_LN2 - own.examples * logarithm(1 + p);
    }
    double dispersion = d->scatter > d->binomial_scatter ? d->scatter / (d->binomial_scatter + 1e-9) : 1;
    if (d->blocks >= FIRST_BLOCKS)
        d->evidence = fmin(fmax(d->evidence + support / dispersion, 0), ALARM_EVIDENCE);
    if (d->raised_at == 0 && d->evidence < SUSPECT_EVIDENCE)
        learn_usual(d, block.errors - expected, variance);
    memset(d->block, 0, sizeof d->block);
    if (d->raised_at == 0)
        follow_run(d, block, expected, (double)examples);
    else
        review_alarm(d, (double)examples);
}

/* In a run of one class, the usual error over both may be no lower than the present one. What was expected of
 * that class is told instead. */
bool drift_describe(const drift *d, const char *subject, model_alarm *out) {
    if (d->raised_at == 0)
        return false;
    double examples = fmax(d->run.examples, 1);
    double usual =
        (d->usual[0].errors + d->usual[1].errors) / fmax(d->usual[0].examples + d->usual[1].examples, 1);
    *out = (model_alarm){ALARM_ERROR, (uint64_t)fmin(d->onset, 0x1p63)};
    snprintf(out->message, sizeof out->message, "%s rose from %.1f%% to %.1f%% at about example %.0f",
             subject, 100 * (usual < d->run.errors / examples ? usual : d->expected / examples),
             100 * d->run.errors / examples, d->onset);
    return true;
}

bool drift_has_doubts(const drift *d) {
    return d->evidence >= NOTABLE_EVIDENCE;
}

bool drift_apply(drift *d, const object *record, fault *f) {
    const object *stored = object_get(record, "drift");
    return stored == NULL || sums_read(stored, "drift", 0, d, sizeof *d, f);
}
