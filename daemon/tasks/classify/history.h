/* What a person looks at to see how a model got here: its learning curve, and which classes it has lately
 * taken for which. Both are bounded, and neither is stored or has any bearing on what the model learns. */
#pragma once

#include "daemon/tasks/classify/quality.h"
#include "daemon/tasks/curve.h"

enum { REMEMBERED_ANSWERS = 1000, NO_CLASS = UINT16_MAX };

typedef struct {
    uint16_t actual;
    uint16_t predicted; /* or NO_CLASS */
} class_pair;

/* A zeroed one is ready. It grows during its first thousand examples, so that a small model stays small, and
 * without memory it merely keeps less. */
typedef struct {
    curve curve;
    buffer answers; /* a ring of class_pair */
    size_t oldest_answer;
} history;

size_t history_bytes(const history *h);
void history_fini(history *h);
/* Adds `curve` and `confusion` to a reply. */
void history_report(const history *h, const quality *q, const classes *all, fields *out);

/* For history_note(). */
void history_add_point(history *h, const quality *q);

/* Call it once `q` has counted the example. `predicted` is SIZE_MAX if the model had no class yet. */
static inline void history_note(history *h, const quality *q, size_t actual, size_t predicted) {
    class_pair answer = {(uint16_t)actual, predicted == SIZE_MAX ? NO_CLASS : (uint16_t)predicted};
    if (BUFFER_COUNT(&h->answers, class_pair) < REMEMBERED_ANSWERS) {
        buffer_append(&h->answers, &answer, sizeof answer);
    } else {
        BUFFER_ITEMS(&h->answers, class_pair)[h->oldest_answer] = answer;
        h->oldest_answer = h->oldest_answer + 1 < REMEMBERED_ANSWERS ? h->oldest_answer + 1 : 0;
    }
    if (curve_count(&h->curve))
        history_add_point(h, q);
}
