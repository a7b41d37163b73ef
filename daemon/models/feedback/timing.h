/* Whether a label's delay depends on what it says.
 *
 * If it does, labels in the order of their arrival are no fair sample. When clicks come in seconds and misses
 * in an hour, all that is new looks as if it were always clicked. Any of three signs is enough:
 *
 * - Kinds of label differ in their delays. A kind is a class, or for numbers the upper or the lower half. A
 *   delay is measured by the keys that came meanwhile, which tell in a quick replay, and by whole seconds,
 *   which tell when keys come in batches. Each kind's mean logarithm of those is set against the others',
 *   by Student's t.
 * - A class that the model is used to has not come at all, for longer than chance explains. A model that has
 *   yet to learn what is usual expects two kinds.
 * - Silence stands for a label, and many keys are silent. If all keys get labels, after delays that are
 *   alike, half of a key's neighbours have theirs before it does. */
#pragma once

#include "daemon/models/model.h"

enum { LABEL_KINDS = 16, SAMPLED_AMOUNTS = 31 };

/* It is stored as a list of these numbers. A zeroed one is ready. */
typedef struct {
    double labels;
    double counts[LABEL_KINDS]; /* these and `squares` fade whenever the kind differs from the last */
    double delays[LABEL_KINDS];
    double squares; /* of the delays' distances from their kinds' */
    double last_kind;
    double changes_of_kind; /* since a kind was last missing */
    double slowest_kind;
    double kinds_differ;

    double unseen_share;   /* of the model's examples, in classes that have not come, or -1 if unknown */
    double labels_in_turn; /* while a kind was missing */
    double silent_share;   /* of the labels' neighbours */
    double amounts[SAMPLED_AMOUNTS];
} timing;

typedef struct {
    const label *y;
    uint64_t later_keys;
    int64_t age_s;
    double silent_share; /* of a few keys just before its own, or 0 if silence stands for no label */
} label_arrival;

/* Says whether the label is of the slowest kind. */
bool timing_note_label(timing *t, const model *m, const label_arrival *a);
/* Call it when a label's turn has come because all earlier keys have theirs, and with `has_expired` when it
 * has come only with its key's expiry. Either shows in time that a missing class is not merely slow. */
void timing_note_turn(timing *t, bool has_expired);
/* Whether labels must wait for their turns. */
bool timing_is_unfair(const timing *t);
/* For a model whose silence stands for a label: the share of its examples that had another, or 0 if that is
 * not known. */
double timing_usual_surprise_rate(const model *m);
/* For the same, and a label other than silence: how much it counts in the measure of delays. Rare classes
 * count for more, so that a common, quick one cannot set the wait for all. The mean over labels is 1. */
double timing_surprise_weight(const model *m, const label *y);
