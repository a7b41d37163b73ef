/* Each row starts as a group of its own. When the list of groups is full it is sorted, and groups of equal
 * value are joined. If that does not free half of the list, ever more low bits of the values are ignored
 * until it does. The rows of a group then count as tied, which makes the average precision approximate.
 * Groups never overlap, so the counts for a threshold that lies between two of them stay exact. */
#include "clients/cli/eval/ranking.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_GROUPS = 1 << 19 };

/* Thresholds are chosen by recall, so that they fall where the positives are, whatever the scale of the
 * values. */
static const double recall_percents[MOST_THRESHOLDS] = {10, 25, 50, 75, 90, 95, 100};

typedef struct {
    double lowest;
    double highest;
    double rows;
    double positives;
} group;

static size_t group_count(const ranking *r) {
    return BUFFER_COUNT(&r->groups, group);
}

static int highest_first(const void *a, const void *b) {
    double x = ((const group *)a)->highest;
    double y = ((const group *)b)->highest;
    return (x < y) - (x > y);
}

static uint64_t leading_bits(const ranking *r, double value) {
    /* As odds, probabilities near 1 are told apart as finely as those near 0. */
    if (r->of_probabilities && r->ignored_bits > 0)
        value = value < 1 ? value / (1 - value) : DBL_MAX;
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits >> r->ignored_bits;
}

/* The groups must be sorted, and there must be at least one. */
static void join_ties(ranking *r) {
    group *groups = BUFFER_ITEMS(&r->groups, group);
    group *last = groups;
    for (size_t i = 1; i < group_count(r); i++) {
        if (leading_bits(r, groups[i].highest) == leading_bits(r, last->highest)) {
            last->lowest = fmin(last->lowest, groups[i].lowest);
            last->rows += groups[i].rows;
            last->positives += groups[i].positives;
        } else {
            *++last = groups[i];
        }
    }
    r->groups.size = (size_t)(last + 1 - groups) * sizeof(group);
}

void ranking_finish(ranking *r) {
    if (group_count(r) == 0)
        return;
    qsort(r->groups.data, group_count(r), sizeof(group), highest_first);
    join_ties(r);
}

static void make_room(ranking *r) {
    ranking_finish(r);
    while (group_count(r) > MOST_GROUPS / 2) {
        r->ignored_bits++;
        join_ties(r);
    }
}

bool ranking_add(ranking *r, double value, bool positive) {
    if (group_count(r) == MOST_GROUPS)
        make_room(r);
    if (value == 0)
        value = 0; /* -0 ties with 0, but has other bits */
    if (!buffer_append(&r->groups, &(group){value, value, 1, positive}, sizeof(group)))
        return false;
    r->rows += 1;
    r->positives += positive;
    return true;
}

/* The sum, over the thresholds from the highest down, of the precision times the gain in recall. */
double ranking_average_precision(const ranking *r) {
    const group *groups = BUFFER_ITEMS(&r->groups, group);
    double flagged = 0;
    double found = 0;
    double sum = 0;
    for (size_t i = 0; i < group_count(r); i++) {
        flagged += groups[i].rows;
        found += groups[i].positives;
        sum += groups[i].positives * found / flagged;
    }
    return ratio(sum, r->positives);
}

/* A number with few digits that is above `below` and at most `top`. */
static double round_number_between(double below, double top) {
    double middle = below / 2 + top / 2;
    for (int digits = 1; digits < DBL_DECIMAL_DIG; digits++) {
        char text[32];
        snprintf(text, sizeof text, "%.*g", digits, middle);
        double rounded = strtod(text, NULL);
        if (rounded > below && rounded <= top)
            return rounded;
    }
    return top;
}

/* A threshold that flags the groups up to and including the one at `index`, and no other. */
static double threshold_under(const ranking *r, size_t index) {
    const group *groups = BUFFER_ITEMS(&r->groups, group);
    double top = groups[index].lowest;
    if (index + 1 < group_count(r))
        return round_number_between(groups[index + 1].highest, top);
    return round_number_between(top - fabs(top) / 10, top); /* any would do, so stay near the lowest row */
}

threshold_table ranking_thresholds(const ranking *r) {
    threshold_table table = {0};
    if (r->positives == 0)
        return table;
    const group *groups = BUFFER_ITEMS(&r->groups, group);
    double flagged = 0;
    double found = 0;
    size_t reached = 0; /* of recall_percents; one group may reach several */
    for (size_t i = 0; i < group_count(r); i++) {
        flagged += groups[i].rows;
        found += groups[i].positives;
        size_t reached_before = reached;
        while (reached < MOST_THRESHOLDS && 100 * found >= recall_percents[reached] * r->positives)
            reached++;
        if (reached > reached_before)
            table.rows[table.count++] =
                (threshold_row){threshold_under(r, i), {r->positives, flagged, found}};
    }
    return table;
}
