/* The trees of the predictor `forest`. predictor.c runs auto, its linear part, and then hands each example to
 * the trees, with auto's scores. For each example:
 *
 *     1. The mix learns from it (stacking.c), and a scout looks for drift (renewal.c).
 *     2. Its common features become the inputs of a row in the window of recent rows (inputs.c, window.c).
 *     3. The leaf that it reaches in each tree counts it, and splits if it was wrong (growth.c, splitting.c).
 *     4. Now and then the oldest tree is replaced by one that is grown from the whole window (renewal.c).
 *
 * Leaves that split as rows come follow Mondrian forests (Lakshminarayanan, Roy and Teh, 2014; Mourtada,
 * Gaïffas and Scornet, 2021), and the best of a few random cuts follows extremely randomised trees (Geurts,
 * Ernst and Wehenkel, 2006). Replacing trees on drift is from adaptive random forests (Gomes and others,
 * 2017). A tree that only grew would keep for ever the cuts that it made on its first few rows, so step 4
 * goes on without drift too.
 *
 * As in auto, step 1 goes by what the model knew up to `label_delay` examples ago, so that nothing wins by
 * repeating the last label. proto/scoring/trees/trees.h has the equations of a prediction. */
#pragma once

#include "daemon/learn/predictor.h"
#include "proto/scoring/trees/trees.h"

typedef struct forest forest;

/* Those of a predictor whose algorithm is `forest`. */
forest *trees_of(const predictor *p);

/* Fills a zeroed forest. Features with indices from `first_word` up to twice that are words, which the trees
 * leave alone. */
void forest_init(forest *f, size_t bytes, bool predicts_numbers, uint32_t first_word);
/* Takes all the memory that the forest will ever need, unless it has it. Call it before learning. */
bool forest_reserve(forest *f, resources r, fault *why);

typedef struct {
    const row *x;  /* with indices, not positions */
    double target; /* the index of a class, or a number */
    double weight;
    double *scores; /* the linear ones, which become those that the forest served */
    size_t columns;
    bool has_one_score; /* for two classes or a number */
    double judged;      /* if so, the linear score by which auto was judged */
} forest_example;

/* Steps 1 to 3. It cannot fail. */
void forest_learn(forest *f, const forest_example *given);
/* Step 4, which may take long. After each example, call this until it returns 0. Each call does a slice of
 * the work and returns its size, and the forest can predict between any two. */
size_t forest_renew(forest *f);
/* Roughly the work that so many more examples would bring it. */
size_t forest_renewal_work(const forest *f, size_t examples);
void forest_move_classes(forest *f, const class_moves *m);

/* Adds the map that `stats` shows. */
void forest_report(const forest *f, buffer *out);

/* What a forest is asked to explain: one of the scores of a row. */
typedef struct {
    float values[MOST_INPUTS];
    double linear;
    size_t column;
    size_t columns;
} forest_question;

/* How much of that score a feature accounts for, given its value and its weight in the linear part. */
double forest_contribution(const forest *f, const forest_question *q, uint32_t index, double value,
                           double weight);
/* How much an input moves the trees' part of a score, as a mean over some kept rows. */
double forest_measure_input(const forest *f, size_t input, size_t columns);
/* Either of those takes about so many scores for an input. */
enum { COMPARED_ROWS = 32 };

/* A reserved forest's part of a checkpoint, and roughly its size. Reading trusts nothing, and a forest from
 * outside must have only finite numbers. */
void forest_write(const forest *f, buffer *out);
size_t forest_written_bytes(const forest *f);
bool forest_read(forest *f, const object *stored, bool is_foreign, resources r, fault *why);

/* What replicas need: all of it, or what has changed since forest_forget_changes(). */
void forest_write_served(const forest *f, bool whole, buffer *out);
size_t forest_served_bytes(const forest *f);
void forest_forget_changes(forest *f);
