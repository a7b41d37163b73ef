#include "daemon/tasks/classify/history.h"

#include "daemon/tasks/classify/figures.h"

#include <stdlib.h>

_Static_assert((int)MAX_CLASSES < (int)NO_CLASS, "a class must fit a class_pair");

static curve_point present_point(const quality *q) {
    figures recent = figures_of(q, RECENT, false);
    return (curve_point){figures_of(q, LIFETIME, false).examples,
                         {recent.error, recent.baseline, recent.log_loss, recent.baseline_log_loss}};
}

void history_add_point(history *h, const quality *q) {
    curve_add(&h->curve, present_point(q));
}

size_t history_bytes(const history *h) {
    return h->curve.points.size + h->answers.size;
}

void history_fini(history *h) {
    BUFFERS_DO(buffer_fini, &h->curve.points, &h->answers);
}

static int compare_pairs(const void *left, const void *right) {
    const class_pair *a = left;
    const class_pair *b = right;
    return a->actual != b->actual ? a->actual - b->actual : a->predicted - b->predicted;
}

/* Of equal pairs, from `start` on. */
static size_t run_length(const class_pair *sorted, size_t start, size_t count) {
    size_t end = start + 1;
    while (end < count && compare_pairs(&sorted[start], &sorted[end]) == 0)
        end++;
    return end - start;
}

static void pack_cell(class_pair pair, size_t count, const classes *all, buffer *out) {
    fields map = fields_open(out);
    label_pack(field(&map, "actual"), classes_label(all, pair.actual));
    if (pair.predicted == NO_CLASS)
        pack_nil(field(&map, "predicted"));
    else
        label_pack(field(&map, "predicted"), classes_label(all, pair.predicted));
    pack_uint(field(&map, "count"), count);
}

/* Only the cells of the matrix that are not 0, since a model may have thousands of classes. */
static void pack_confusion(const history *h, const classes *all, buffer *out) {
    class_pair sorted[REMEMBERED_ANSWERS];
    size_t count = BUFFER_COUNT(&h->answers, class_pair);
    memcpy(sorted, buffer_span(&h->answers).data, h->answers.size);
    qsort(sorted, count, sizeof *sorted, compare_pairs);
    size_t cells = 0;
    for (size_t i = 0; i < count; i += run_length(sorted, i, count))
        cells++;
    pack_array(out, cells);
    for (size_t i = 0; i < count; i += run_length(sorted, i, count))
        pack_cell(sorted[i], run_length(sorted, i, count), all, out);
}

void history_report(const history *h, const quality *q, const classes *all, fields *out) {
    static const char *const names[] = {"error", "baseline", "log_loss", "baseline_log_loss"};
    curve_pack(&h->curve, present_point(q), names, quality_has_probabilities(q) ? 4 : 2, field(out, "curve"));
    pack_confusion(h, all, field(out, "confusion"));
}
