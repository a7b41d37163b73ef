#include "proto/scoring/explain.h"

#include <stdlib.h>

typedef struct {
    uint32_t index;
    span name;
    double value;
    double weight;
    double contribution;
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

/* Merges the repeats of a feature, looks up the weights, and keeps what has an effect. Returns how many. */
static size_t weigh(weight_source weights, reason *reasons, size_t count) {
    qsort(reasons, count, sizeof *reasons, by_identity);
    size_t kept = 0;
    for (size_t i = 0; i < count;) {
        reason r = reasons[i];
        while (++i < count && by_identity(&reasons[i], &r) == 0)
            r.value += reasons[i].value;
        double answer = weights.ask(weights.context, r.index, r.value);
        r.contribution = weights.is_linear ? r.value * answer : answer;
        r.weight = weights.is_linear ? answer : r.value != 0 ? answer / r.value : 0;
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
    pack_double(field(&map, "value"), r->value);
    pack_double(field(&map, "weight"), r->weight);
    pack_double(field(&map, "contribution"), r->contribution);
}

bool explain_example(explanation wanted, weight_source weights) {
    scoped_buffer list = {0};
    list_features(wanted.maker, wanted.example, &list);
    reason *reasons = BUFFER_ITEMS(&list, reason);
    size_t count = list.size > 0 ? weigh(weights, reasons, BUFFER_COUNT(&list, reason)) : 0;
    if (count > 0)
        qsort(reasons, count, sizeof *reasons, by_effect);
    pack_array(wanted.out, size_min(count, wanted.most));
    for (size_t i = 0; i < size_min(count, wanted.most); i++)
        pack_reason(&reasons[i], wanted.out);
    return !list.failed;
}
