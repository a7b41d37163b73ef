/* The examples of one request, in any of the three forms, checked whole and turned into rows. */
#pragma once

#include "proto/base/pace.h"
#include "proto/examples/offers.h"

/* The keys of a request that batch_read() takes. */
#define FEATURE_KEYS "x", "text", "indices", "values"
#define UNLABELLED_KEYS FEATURE_KEYS, OFFER_KEYS, "examples", "packed"
#define LABELLED_KEYS FEATURE_KEYS, DECISION_KEYS, "examples", "packed", "y", "weight"

typedef enum { FORM_ONE, FORM_EXAMPLES, FORM_PACKED } batch_form;

/* What the examples of a task have beside their features. */
typedef struct {
    /* Reads the field of that name into a target, which only the task will look into again. */
    bool (*read)(const object *given, const char *name, label *target, fault *f);
    bool has_amounts; /* a target is a number, and not a name */
    bool has_offers;  /* see offers.h */
} target_form;

/* A zeroed batch is ready. It reuses its memory for each request, and borrows from that. */
struct batch {
    batch_form form;
    bool labelled;
    bool by_key;
    target_form targets;
    size_t count;
    const row *rows;
    size_t nonzeros;
    size_t width;         /* above every index */
    const label *labels;  /* one an example, or a list that `codes` points into, or NULL */
    const i32le *codes;   /* places in `labels`, or without those the integer labels themselves; or NULL */
    const f32le *weights; /* NULL: all 1 */

    const label *keys;      /* one an example, or NULL. A key is written as a label is. */
    const object *request;  /* NULL if the rows came from a log or from keys */
    const object *examples; /* as they came, unless they were packed */
    pace *pace;
    feature_maker maker;
    buffer row_list;
    buffer label_list;
    buffer weight_list;
    buffer key_list;
    buffer column_list;
    buffer bookmarks;
    buffer column_names;
    buffer offer_list;
    buffer action_list;
};

typedef struct {
    const feature_settings *features;
    bool labelled;
    bool by_key; /* the examples have keys in place of features */
    bool named;  /* keep the features' names, for an explanation */
    target_form targets;
    pace *pace;
    usual_numbers usual; /* for a prediction: what the model knows of its named numbers */
} batch_options;

bool batch_read(batch *b, const object *request, batch_options options, fault *f);
/* Whether the request is packed and has no names or text, and so is quick to read. */
bool batch_has_only_indices(const object *request);
/* Whether example `i` has any named field or text. */
bool batch_example_has_names(const batch *b, size_t i);
/* Reads the features of such an example once more, into another maker, and does not end the row. Rising
 * numbers are quickest. */
bool batch_read_again(const batch *b, size_t i, feature_maker *m, fault *f);
/* Refuses a batch that is too much work for a model of so many score columns. */
bool check_work(const batch *b, size_t columns, fault *f);
/* Gives back what a large request took. */
void batch_recycle(batch *b);
void batch_fini(batch *b);
/* Fills a recycled batch with borrowed rows. False without memory. */
void batch_add(batch *b, const row *x, const label *y, double weight);
bool batch_end(batch *b);

/* Puts the place of example `i`'s label before the fault's message, and is false. */
bool batch_blame_label(const batch *b, size_t i, fault *f);

/* Whether any example has a named field or text. */
static inline bool batch_has_names(const batch *b) {
    return b->maker.has_read_names || b->targets.has_offers || b->column_list.size > 0;
}

static inline label batch_label(const batch *b, size_t i) {
    if (b->labels == NULL)
        return (label){.number = b->codes[i]};
    return b->labels[b->codes ? (size_t)b->codes[i] : i];
}

static inline double batch_weight(const batch *b, size_t i) {
    return b->weights ? (double)b->weights[i] : 1.0;
}

static inline offer *batch_offer(const batch *b, size_t i) {
    return &BUFFER_ITEMS(&b->offer_list, offer)[i];
}

static inline action *batch_actions(const batch *b, size_t i) {
    return &BUFFER_ITEMS(&b->action_list, action)[batch_offer(b, i)->first_action];
}

/* For the readers of the forms. */
enum { WORK_PER_MADE_FEATURE = 32 };

bool packed_read(batch *b, const object *packed, fault *f);
/* One of `x` and `text` may be NULL. */
bool columns_read(batch *b, const object *x, const object *text, fault *f);
bool columns_read_again(const batch *b, size_t i, feature_maker *m, fault *f);
/* Sets the count, and returns room for that many rows or NULL. */
row *batch_begin(batch *b, size_t count, fault *f);
/* Points the rows, which hold their counts, at what the feature maker has made. */
void batch_adopt_made_rows(batch *b);
/* The same for the next row alone. */
void batch_adopt_made_row(batch *b, row *x);
/* Adds whatever features the example has to the row being made. */
bool example_read_features(feature_maker *m, const object *example, fault *f);
bool batch_read_key(batch *b, const object *key, fault *f);
bool check_weight(double weight, fault *f);

typedef struct {
    bool all_finite;
    bool any_zero;
} value_checks;

value_checks check_values(const f32le *values, size_t count);
/* How many indices are no greater than the one before. */
size_t count_descents(const u32le *indices, size_t count);
