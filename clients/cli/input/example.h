/* One row of a file, checked whole before any of it joins a batch. */
#pragma once

#include "proto/base/fault.h"
#include "proto/base/number.h"
#include "proto/base/text.h"

#include <percept/percept.h>

#define AMOUNTS_HINT "to predict amounts, give a new model --task regress"

/* A label or a key, as a file spells it. */
typedef struct {
    bool is_number;
    int64_t number;
    span text;          /* empty if the row has no label */
    bool may_mean_none; /* it is a word such as NA, which is a label only if the model has that class */
} file_label;

/* A filled cell of a table that is sent by column. */
typedef struct {
    const char *category; /* borrowed; NULL for a number */
    uint32_t column;      /* its place in the file, from 0 */
    union {
        uint32_t size;
        float number;
    };
} table_cell;

/* A zeroed example is empty. */
typedef struct {
    file_label label;
    file_label key;
    double target; /* in place of the label's number, for a model that predicts numbers */
    double weight; /* 0: the row is not to be learned */
    buffer indices;
    buffer values;
    buffer parts;          /* names, categories and text */
    buffer cells;          /* of table_cell, in place of names and categories among the parts */
    size_t category_bytes; /* of the cells */
} example;

void example_clear(example *e);
void example_fini(example *e);
bool example_add_number(example *e, span name, double value, fault *f);
void example_add_category(example *e, span name, span category);
void example_add_text(example *e, span text);
/* Refuses a row that memory or a message cannot hold. */
bool example_check(const example *e, fault *f);
bool refuse_feature(uint64_t index, double value, fault *f);

/* Adds the weight, the key, and the features but for the cells, to the batch's open example. */
void example_put(const example *e, percept_batch *batch);
/* Appends to `store` a copy, from which example_view() makes an example that borrows from it. */
void example_store(const example *e, buffer *store);
example example_view(char *stored);

/* Reads a cell such as 1, +1, 1.0 or spam. The label borrows the cell. */
bool label_parse(span cell, char decimal_mark, file_label *y, fault *f);
/* Reads a cell such as 12.5 or $1,200 as the example's target. Its label then has only the text. */
bool target_parse(span cell, char decimal_mark, example *e, fault *f);

enum { FEATURE_INDEX_LIMIT = 1 << 28 };

static inline bool example_add_indexed(example *e, uint64_t index, double value, fault *f) {
    if (index >= FEATURE_INDEX_LIMIT || !fits_float(value))
        return refuse_feature(index, value, f);
    buffer_append(&e->indices, &(uint32_t){(uint32_t)index}, sizeof(uint32_t));
    buffer_append(&e->values, &(float){(float)value}, sizeof(float));
    return true;
}

static inline void example_add_cell(example *e, table_cell x) {
    buffer_append(&e->cells, &x, sizeof x);
    e->category_bytes += x.category ? x.size : 0;
}

static inline size_t example_bytes(const example *e) {
    return e->indices.size + e->values.size + e->parts.size + e->cells.size + e->category_bytes;
}
