#include "daemon/tasks/classify/history.h"

#include "daemon/tasks/classify/figures.h"

#include <stdlib.h>

_Static_assert((int)MAX_CLASSES < (int)NO_CLASS, "a class must fit a class_pair");

/* The recent figures, as they stood after so many examples. */
typedef struct {
    double examples;
    double error;
    double baseline;
    double log_loss;
    double baseline_log_loss;
} curve_point;

static curve_point present_point(const quality *q) {
    figures recent = figures_of(q, RECENT, false);
    return (curve_point){figures_of(q, LIFETIME, false).examples, recent.error, recent.baseline,
                         recent.log_loss, recent.baseline_log_loss};
}

void history_add_point(history *h, const quality *q) {
    curve_point now = present_point(q);
    h->since_point = 0;
    buffer_append(&h->curve, &now, sizeof now);
    if (BUFFER_COUNT(&h->curve, curve_point) < MOST_CURVE_POINTS)
        return;
    curve_point *points = BUFFER_ITEMS(&h->curve, curve_point);
    for (size_t i = 0; i < MOST_CURVE_POINTS / 2; i++)
        points[i] = points[2 * i + 1];
    h->curve.size /= 2;
    h->thinnings++;
}

size_t history_bytes(const history *h) {
    return h->curve.size + h->answers.size;
}

void history_fini(history *h) {
    buffer_fini(&h->curve);
    buffer_fini(&h->answers);
}

static void pack_point(const curve_point *point, const quality *q, buffer *out) {
    fields map = fields_open(out);
    pack_uint(field(&map, "examples"), (uint64_t)fmin(point->examples, 0x1p63));
    pack_figure(field(&map, "error"), point->error);
    pack_figure(field(&map, "baseline"), point->baseline);
    if (!quality_has_probabilities(q))
        return;
    pack_figure(field(&map, "log_loss"), point->log_loss);
    pack_figure(field(&map, "baseline_log_loss"), point->baseline_log_loss);
}

/* The curve ends at the present, even if that lies between two points. */
static void pack_curve(const history *h, const quality *q, buffer *out) {
    size_t count = BUFFER_COUNT(&h->curve, curve_point);
    curve_point now = present_point(q);
    bool adds_present = count > 0 ? h->since_point > 0 : now.examples > 0;
    pack_array(out, count + adds_present);
    for (size_t i = 0; i < count; i++)
        pack_point(&BUFFER_ITEMS(&h->curve, curve_point)[i], q, out);
    if (adds_present)
        pack_point(&now, q, out);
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
    pack_curve(h, q, field(out, "curve"));
    pack_confusion(h, all, field(out, "confusion"));
}
