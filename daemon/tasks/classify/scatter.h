/* The latest examples of a model that has only two numeric features, so that they can be drawn with its
 * decision boundary. None of it is stored.
 *
 * The first two features that come are taken for the axes. A row with any other is passed over, since it may
 * be a dirty one. When more than one row in five is, all that was kept goes, and the next row starts anew. */
#pragma once

#include "proto/examples/batch.h"
#include "proto/examples/classes.h"

/* A zeroed one is ready. Without memory it merely keeps less. */
typedef struct {
    int credit; /* rows that fit add to it, and others take from it. Below 0, there is no scatter. */
    size_t axis_count;
    uint32_t indices[2];
    bool is_numeric[2]; /* it has had a value other than 1, as no word or category does */
    buffer points;      /* a ring */
    size_t oldest_point;
    buffer names; /* of the fields that may be the axes, each with its index */
} scatter;

/* Rows have lost their features' names, so those are taken from the batch's request, if it has one. */
void scatter_note_names(scatter *s, const batch *b);
/* For a batch that has been learned. */
void scatter_note_batch(scatter *s, const batch *b, const classes *all);
/* Adds `scatter` to a reply, if there is one. */
void scatter_report(const scatter *s, const classes *all, fields *out);
size_t scatter_bytes(const scatter *s);
void scatter_fini(scatter *s);
