/* Matches a file's labels to a model's classes, and lets them decide the classes of a new model. Letter case
 * is ignored, unless the model has classes that differ only in that. */
#pragma once

#include "clients/cli/input/reader.h"

typedef struct {
    file_label label; /* as the model spells it; the text is terminated */
    size_t place;     /* in the order of their adding */
    size_t rows;      /* that the survey found */
} known_label;

/* Zero it. */
typedef struct {
    enum { LABELS_SIGNS, LABELS_FIXED, LABELS_OPEN } kind;
    dict by_key;   /* a number's digits or a folded text, to its known_label */
    dict spelt;    /* each text in its exact spelling, to its known_label */
    buffer all;    /* known_label *, by place */
    dict surveyed; /* each spelling in the file, to its count */
    size_t numbers;
    size_t words;
    size_t label_changes; /* rows whose label is not that of the row before */
    bool words_allowed;
    buffer key;
} labels;

void labels_fini(labels *l);
/* Takes a list of classes or "open", as `create` does, or with NULL signs. */
bool labels_set(labels *l, const json_t *setting, fault *f);
/* Takes the classes of a model's stats. */
bool labels_from_stats(labels *l, const json_t *stats, fault *f);
/* Counts the labels in an extent of the file. */
void labels_survey(labels *l, reader *r, extent how_far);
/* Whether the surveyed rows come in long runs of one label, as in a sorted file. */
bool labels_are_grouped(const labels *l);
bool labels_look_like_amounts(const labels *l);
/* Chooses classes from the survey, takes them, and gives the setting, which is NULL for signs. */
bool labels_decide(labels *l, bool saw_all, json_t **setting, fault *f);
/* Has labels_at() give open classes in alphabetical order. Each keeps its `place`. */
void labels_sort(labels *l);
/* Finds the label's class, or adds it to open ones. */
bool labels_resolve(labels *l, const file_label *y, const known_label **known, fault *f);

static inline size_t labels_count(const labels *l) {
    return BUFFER_COUNT(&l->all, known_label *);
}

static inline known_label *labels_at(const labels *l, size_t place) {
    return BUFFER_ITEMS(&l->all, known_label *)[place];
}

json_t *label_to_json(const file_label *y);
