/* A predictor is a whole model: it learns an example and scores a row for all of its outputs at once, writes
 * and reads itself, and writes what a replica needs. It has an output for each class, or else just one.
 *
 * What it keeps for each feature lies in its table, which the model stores, limits and watches for it. The
 * layout of a cell and the type of its numbers are the predictor's own. docs/architecture.md tells how to add
 * one. */
#pragma once

#include "daemon/learn/algorithm.h"
#include "daemon/learn/arithmetic.h"
#include "daemon/table/table.h"
#include "proto/scoring/bounds.h"
#include "proto/scoring/explain.h"
#include "proto/scoring/scorer.h"

typedef struct {
    const algorithm *algorithm;
    objective objective;
    double lambda;
    const double *parameters; /* in the descriptor's order */
    unsigned bits;
    size_t outputs;
    table table;
    void *own; /* the predictor's struct, zeroed at first */

    /* The task keeps the rest up to date. */
    bool is_binary; /* two classes share one output, which is that of the second */
    buffer held;    /* empty, or a bool for each class: whether its score must be HELD_SCORE for now */
    double centre;  /* for numbers: (y − centre) / unit is of moderate size */
    double unit;
    score_bounds bounds;
} predictor;

/* A batch that is being learned, and the example at hand. */
typedef struct {
    buffer *scratch;
    pace *pace;

    const row *x;         /* with indices */
    const row *positions; /* the same, with positions in the table */
    size_t rows_ahead;    /* how many rows follow `positions` in memory, and may be prefetched */
    double weight;
    const void *memo; /* if given, what write_memo() noted when the row was predicted */
    double *judged; /* if given, a predictor that judges its one output by another score leaves that there */

    const uint32_t *classes; /* that the example is of, in rising order */
    size_t class_count;
    size_t outputs;      /* the first so many take part */
    bool spares_others;  /* it may be mislabelled, so it is no example against the other classes */
    bool is_catching_up; /* its class came late, so how it is scored says little of the model */

    double target;        /* a number, or a reward from 0 to 1 */
    double usual_target;  /* for numbers: the mean of the recent ones, in units */
    double spread;        /* and their standard deviation */
    size_t general_count; /* for rewards: the features after so many are about one action alone. The last one
                             is not learned: its weight must count the examples that had it. */
} training;

typedef struct {
    const row *rows;
    const row *positions; /* these are empty until the table has held a feature */
    size_t count;
    size_t outputs; /* the first so many are scored */
    double *scores; /* those of each row together */
    pace *pace;
} scoring;

/* How outputs change when classes are merged or removed. */
typedef struct {
    size_t before; /* these two count classes */
    size_t after;
    const uint32_t *destinations; /* for each class before: its index afterwards, or `after` or more */
    const uint32_t *heirs;        /* for each class afterwards: the one before that it goes on from */
    const bool *is_added;         /* for each class before: whether its heir is to gain what it knows */
    bool turns_binary;
} class_moves;

/* The served weights, made ready for many questions. It lasts until the predictor next changes. */
typedef struct {
    const predictor *predictor;
    buffer room;
} weight_view;

#define BIAS_POSITION SIZE_MAX

/* What a predictor knows of a feature's past. */
typedef struct {
    double spread; /* of its values, by which its weight is multiplied to tell its effect */
    double count;  /* roughly, of its examples, or 0 if that is not known */
    double usual;  /* the value from which an explanation measures it */
} feature_facts;

/* One score of one row, whose features are to be weighed. */
typedef struct {
    const weight_view *weights;
    const row *x;
    const row *positions;
    size_t output;
    size_t outputs;
} explained_score;

/* A bit for each of a feature's numbers that a replica gets. */
typedef uint32_t term_set;

typedef struct {
    term_set terms;
    const uint32_t *positions; /* of the features that it is to hold */
    size_t count;
    bool is_whole;
    pace *pace;
} delta_request;

/* Roughly, and beside the table. */
typedef struct {
    size_t memory_bytes;
    size_t stored_bytes; /* in a checkpoint */
    size_t served_bytes; /* in a whole delta */
    size_t served_bytes_per_feature;
} predictor_sizes;

typedef struct predictor_methods {
    const scorer *scorer;
    size_t own_bytes;
    size_t number_bytes; /* its cells are checked as floats of this size, in a record from outside */
    const char *const *record_keys; /* of write(), and then NULL */
    size_t work_to_learn_row;       /* these two are as pace.h counts it, beside touching the row's cells */
    size_t work_to_score_row;

    /* Sets the table's `cell_bytes`. stop() follows, even if this fails. */
    bool (*start)(predictor *p, fault *f);
    void (*stop)(predictor *p);
    predictor_sizes (*sizes)(const predictor *p);
    /* Gives it one more output, or takes the last ones away, which cannot fail. */
    bool (*set_outputs)(predictor *p, size_t count, resources r, fault *f);

    /* Takes all the memory that learning these rows will need. They get their positions afterwards. */
    bool (*prepare)(predictor *p, row_set rows, resources r, training *t, fault *f);
    /* Writes the scores that the example was served beforehand, learns it, and calls predictor_note_row(). */
    void (*learn)(predictor *p, const training *t, double *scores);
    /* It may be called at any pause of learning. It fails only as pace_check_wanted() does. */
    bool (*score)(const predictor *p, const scoring *s, fault *f);

    /* All but the table. Unless it `has_learned` since the last record, it may leave out what is large. */
    void (*write)(const predictor *p, bool has_learned, fields *record);
    /* Trusts nothing, and refuses a number from outside that is not finite. */
    bool (*read)(predictor *p, const object *record, bool is_foreign, resources r, fault *f);
    /* Adds what its scorer reads beside `indices`, with a field of the scorer's name. */
    bool (*write_delta)(const predictor *p, const delta_request *wanted, fields *delta, fault *f);

    /* The rest are optional. These are for learning. */

    /* Work that so many more examples may bring in one piece, such as a pass over the table. */
    size_t (*upkeep_work)(const predictor *p, size_t examples);
    /* Hears that the parameters or the units have changed. */
    void (*follow)(predictor *p);
    /* What a feature's cells take with so many outputs. Without it, each output has one. */
    size_t (*feature_bytes)(const predictor *p, size_t outputs);
    /* The first teaches the class of the example at hand, and no other, that a row is its own or is not. The
     * second gives that class's present score for the example, even if it is held back. Without them, a class
     * that comes late is held back until it has met enough real negatives. */
    void (*teach_class)(predictor *p, const training *t, const row *positions, bool is_own, double weight);
    double (*score_class)(predictor *p, const training *t);
    /* Changes nothing if it fails. Without it, classes can only be renamed. */
    bool (*move_classes)(predictor *p, const class_moves *moves, pace *pace, fault *f);
    /* Notes what learn() will want to know of this moment, should the row's label come later. */
    size_t memo_bytes; /* a whole number of floats; 0 if there is no write_memo() */
    void (*write_memo)(const predictor *p, const row *positions, void *memo);
    /* Hashes some of what it has learned, by which a replay knows that it has arrived at the same bits. */
    uint64_t (*fingerprint)(const predictor *p, uint64_t seed);

    /* Whether its many classes' scores are those of a softmax. Without it, each is a class's log-odds. */
    bool (*is_softmax)(const predictor *p);

    /* These are for deltas: the terms that serve now, and a call once a delta has had all that changed. */
    term_set (*terms)(const predictor *p);
    void (*forget_changes)(predictor *p);

    /* These are for people. A linear predictor must have the second. */
    bool (*view_weights)(weight_view *v);
    double (*weight)(const weight_view *v, size_t position, size_t output);
    feature_facts (*describe)(const predictor *p, size_t position, size_t output);
    /* For one that is not linear: as explain_example(), and its work for a row of so many features. */
    bool (*explain)(const explained_score *s, explanation wanted);
    size_t (*explaining_work)(const predictor *p, size_t features);
    /* How much a feature moves its scores, given how much its weights do. It adds to `work`. */
    double (*strength)(const predictor *p, uint32_t index, double by_weight, size_t *work);
    /* Adds to `stats`. Errors are to be given in `unit`s. */
    void (*report)(const predictor *p, size_t outputs, double unit, fields *out);
} predictor_methods;

static inline const predictor_methods *methods_of(const predictor *p) {
    return p->algorithm->methods;
}

static inline bool predictor_is_softmax(const predictor *p) {
    return !p->is_binary && methods_of(p)->is_softmax != NULL && methods_of(p)->is_softmax(p);
}

static inline predictor_sizes sizes_of(const predictor *p) {
    return methods_of(p)->sizes(p);
}

/* What a feature's cells would take if there were so many outputs. */
static inline size_t predictor_feature_bytes(const predictor *p, size_t outputs) {
    return methods_of(p)->feature_bytes ? methods_of(p)->feature_bytes(p, outputs)
                                        : outputs * p->table.cell_bytes;
}

static inline bool predictor_set_outputs(predictor *p, size_t count, resources r, fault *f) {
    bool ok = methods_of(p)->set_outputs(p, count, r, f);
    p->outputs = ok ? count : p->outputs;
    return ok;
}

static inline void predictor_follow(predictor *p) {
    if (methods_of(p)->follow != NULL)
        methods_of(p)->follow(p);
}

static inline void predictor_report(const predictor *p, size_t outputs, double unit, fields *out) {
    if (methods_of(p)->report != NULL)
        methods_of(p)->report(p, outputs, unit, out);
}

static inline bool predictor_holds_back(const predictor *p, size_t output) {
    return output < p->held.size && BUFFER_ITEMS(&p->held, bool)[output];
}

/* Tells the table of a row that has been learned, and whether its cells were written. */
static inline void predictor_note_row(predictor *p, const row *positions, bool is_written) {
    if (table_has_limit(&p->table))
        forgetting_note_row(&p->table, positions);
    else if (is_written)
        table_mark(&p->table, positions);
}

/* False without memory. */
static inline bool weight_view_begin(weight_view *v, const predictor *p) {
    v->predictor = p;
    return methods_of(p)->view_weights == NULL || methods_of(p)->view_weights(v);
}

static inline void weight_view_fini(weight_view *v) {
    buffer_fini(&v->room);
}

static inline double weight_at(const weight_view *v, size_t position, size_t output) {
    return methods_of(v->predictor)->weight ? methods_of(v->predictor)->weight(v, position, output) : 0;
}

static inline double weight_of_index(const weight_view *v, uint32_t index, size_t output) {
    const table *t = &v->predictor->table;
    return t->capacity > 0 ? weight_at(v, table_position(t, index), output) : 0;
}
