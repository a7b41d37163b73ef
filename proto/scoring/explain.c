#include "proto/scoring/explain.h"

#include <stdlib.h>

typedef struct {
    uint32_t index;
    span name;
    double value;
    double weight;
    double contribution;
    double usual;
} reason;

static int by_identity(const void *left, const void *right) {
    const reason *a = left;
    const reason *b = right;
    if (a->index != b->index)
        return a->index < b->index ? -1 : 1;
    if (a->name.size != b->name.size)
        return a->name.size < b->name.size ? -1 : 1;
    return memcmp(a->name.data, b->name.data, a->name.size);
}

static int by_effect(const void *left, const void *right) {
    const reason *a = left;
    const reason *b = right;
    double difference = fabs(b->contribution) - fabs(a->contribution);
    return difference != 0 ? (difference > 0) - (difference < 0) : by_identity(a, b);
}

static void list_features(const feature_maker *maker, size_t example, buffer *reasons) {
    size_t end = BUFFER_ITEMS(&maker->named_ends, size_t)[example];
    const named_feature *named = BUFFER_ITEMS(&maker->named_features, named_feature);
    for (size_t i = end - explained_features(maker, example); i < end; i++) {
        span name = {buffer_span(&maker->names).data + named[i].name_start, named[i].name_size};
        buffer_append(reasons, &(reason){named[i].index, name, (double)named[i].value, 0}, sizeof(reason));
    }
}

static void list_gaps(const buffer *gaps, const row *scored, buffer *reasons) {
    BUFFER_EACH (const named_gap, gap, gaps)
        if (row_find(scored, gap->index, SIZE_MAX) < scored->count)
            buffer_append(reasons, &(reason){gap->index, span_of(gap->name), 1}, sizeof(reason));
}

/* A value counts as it did in the score, which is as no wilder than is believable. */
static void measure(weight_source weights, usual_numbers usual, reason *r) {
    const usual_number *known = usual_numbers_find(usual, r->index);
    double counted = known ? (double)believable(known, (float)r->value) : r->value;
    double answer = weights.ask(weights.context, r->index, counted);
    if (weights.usual == NULL) {
        r->contribution = answer;
        r->weight = counted != 0 ? answer / counted : 0;
        return;
    }
    r->usual = known && known->usual != 0 ? (double)known->usual : weights.usual(weights.context, r->index);
    r->weight = answer;
    r->contribution = answer * (counted - r->usual);
}

/* Merges the repeats of a feature, looks up the weights, and keeps what has an effect. Returns how many. */
static size_t weigh(weight_source weights, usual_numbers usual, reason *reasons, size_t count) {
    qsort(reasons, count, sizeof *reasons, by_identity);
    size_t kept = 0;
    for (size_t i = 0; i < count;) {
        reason r = reasons[i];
        while (++i < count && by_identity(&reasons[i], &r) == 0)
            r.value += reasons[i].value;
        measure(weights, usual, &r);
        if (r.contribution != 0)
            reasons[kept++] = r;
    }
    return kept;
}

static void pack_reason(const reason *r, buffer *out) {
    fields map = fields_open(out);
    if (r->name.size > 0)
        pack_text(field(&map, "feature"), r->name);
    else
        pack_uint(field(&map, "feature"), r->index);
    pack_uint(field(&map, "index"), r->index);
    pack_double(field(&map, "value"), r->value);
    if (r->usual != 0)
        pack_double(field(&map, "usual"), r->usual);
    pack_double(field(&map, "weight"), r->weight);
    pack_double(field(&map, "contribution"), r->contribution);
}

bool explain_example(explanation wanted, weight_source weights) {
    scoped_buffer list = {0};
    list_features(wanted.maker, wanted.example, &list);
    list_gaps(wanted.gaps, wanted.scored, &list);
    reason *reasons = BUFFER_ITEMS(&list, reason);
    size_t count =
        list.size > 0 ? weigh(weights, wanted.maker->usual, reasons, BUFFER_COUNT(&list, reason)) : 0;
    if (count > 0)
        qsort(reasons, count, sizeof *reasons, by_effect);
    pack_array(wanted.out, size_min(count, wanted.most));
    for (size_t i = 0; i < size_min(count, wanted.most); i++)
        pack_reason(&reasons[i], wanted.out);
    return !list.failed;
}
