/* One-against-rest (OvR): the predictor that gives each output a column of the table, and runs a learner on
 * it. Each class learns its own examples as positives and all others as negatives.
 *
 *     columns.c    has its memory and its record
 *     training.c   learns
 *     serving.c    scores, and gives delta.c its numbers
 *     merging.c    merges classes
 *
 * These are its methods, for one_against_rest and for predictors that add to it. */
#pragma once

#include "daemon/learn/linear/learner.h"

/* Its own struct. That of a predictor which adds to it begins with one. */
typedef struct {
    buffer states; /* the learner's, one for each column */
    const kernels *kernels;
    /* How far column_rescale() has got. It is all zeros at other times. */
    double *rescaled_cells;
    size_t rescaled_count;
} column_set;

bool ovr_start(predictor *p, fault *f);
void ovr_stop(predictor *p);
predictor_sizes ovr_sizes(const predictor *p);
bool ovr_set_outputs(predictor *p, size_t count, resources r, fault *f);
void ovr_write(const predictor *p, bool has_learned, fields *record);
bool ovr_read(predictor *p, const object *record, bool is_foreign, resources r, fault *f);
uint64_t ovr_fingerprint(const predictor *p, uint64_t seed);

bool ovr_prepare(predictor *p, row_set rows, resources r, training *t, fault *f);
void ovr_learn(predictor *p, const training *t, double *scores);
void ovr_teach_class(predictor *p, const training *t, const row *positions, bool is_own, double weight);
double ovr_score_class(predictor *p, const training *t);
size_t ovr_rescaling_work(const predictor *p, size_t examples);

bool ovr_score(const predictor *p, const scoring *s, fault *f);
/* One score of one row, before any bounds. */
double ovr_score_output(const predictor *p, const row *positions, size_t output);
bool ovr_view_weights(weight_view *v);
double ovr_weight(const weight_view *v, size_t position, size_t output);
feature_facts ovr_describe(const predictor *p, size_t position, size_t output);
term_set ovr_terms(const predictor *p);
bool ovr_write_delta(const predictor *p, const delta_request *wanted, fields *delta, fault *f);

bool ovr_move_classes(predictor *p, const class_moves *moves, pace *pace, fault *f);

/* The methods that stay as they are in a predictor that adds to this one. */
#define COLUMN_METHODS                                                                                       \
    .number_bytes = sizeof(double), .set_outputs = ovr_set_outputs, .terms = ovr_terms,                      \
    .view_weights = ovr_view_weights, .weight = ovr_weight, .describe = ovr_describe

/* The others. */
#define WHOLE_PREDICTOR_METHODS                                                                              \
    .scorer = &scorer_linear, .own_bytes = sizeof(column_set),                                               \
    .record_keys = (const char *const[]){"state", NULL}, .start = ovr_start, .stop = ovr_stop,               \
    .sizes = ovr_sizes, .prepare = ovr_prepare, .learn = ovr_learn, .score = ovr_score, .write = ovr_write,  \
    .read = ovr_read, .write_delta = ovr_write_delta, .upkeep_work = ovr_rescaling_work,                     \
    .teach_class = ovr_teach_class, .score_class = ovr_score_class, .move_classes = ovr_move_classes,        \
    .fingerprint = ovr_fingerprint

static inline const learner *learner_of(const predictor *p) {
    return p->algorithm->rule;
}

static inline column_set *columns_of(const predictor *p) {
    return p->own;
}

/* Points `c` at the column of another output. */
static inline void column_select(const predictor *p, size_t output, column *c) {
    c->cells = table_cell(&p->table, output, 0);
    c->state = columns_of(p)->states.data + output * learner_of(p)->state_bytes;
}

/* Only learning, which has the predictor to itself, writes through it. */
static inline column column_of(const predictor *p, size_t output) {
    column c = {.lambda = p->lambda, .parameters = p->parameters, .kernels = columns_of(p)->kernels};
    column_select(p, output, &c);
    return c;
}
