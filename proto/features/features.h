/* Makes rows from an example's integers, names, categories, tags and text. */
#pragma once

#include "proto/base/text.h"
#include "proto/features/bands.h"
#include "proto/features/entries.h"
#include "proto/features/settings.h"
#include "proto/features/usual.h"

/* A feature as its sender knows it, kept for explanations. */
typedef struct {
    uint32_t index;
    float value;
    size_t name_start; /* in feature_maker.names; an integer feature has no name */
    size_t name_size;
} named_feature;

/* These numbers are stored. */
typedef enum { CELL_NUMBER, CELL_CATEGORY, CELL_TEXT, CELL_DATE, CELL_KINDS } cell_kind;

/* One value of a named field, as the model reads it. An absent value makes none. */
typedef struct {
    uint64_t field; /* the hash of its name */
    size_t name_start;
    size_t name_size;
    cell_kind kind;
    uint32_t index; /* of a category */
    double number;
} field_cell;

/* A zeroed maker is ready. The rows made since features_begin() lie end to end in `indices` and `values`. */
typedef struct {
    const feature_settings *settings;
    size_t added;
    size_t most_added;
    bool has_read_names; /* of the fields of an `x` that is a map, or a text */
    buffer indices;
    buffer values;
    buffer numbers;      /* for row_take_numbers() */
    usual_numbers usual; /* for the crosses of a prediction. The caller may set it. */

    bool named;
    buffer named_features;
    buffer named_ends; /* size_t for each row: where its named features end */
    buffer names;

    bool lists_cells; /* it makes no features of named fields and text, and lists their values in `cells` */
    buffer cells;

    buffer entries;          /* of the row being made: index and value in one sortable key */
    buffer number_keys;      /* of the row being made: an entry for each named number, with no value */
    buffer last_number_keys; /* the same, of the row before */
    buffer crossable;        /* of the row being made: the features of named fields */
    buffer path;             /* the name of the nested field at hand */
    buffer held_texts;       /* of the row being made: the cells of its text fields, until they are joined */
    buffer held_bytes;
    buffer folded;
    buffer words;
} feature_maker;

void features_begin(feature_maker *m, const feature_settings *settings, bool named, size_t most_features);
/* The same, for a maker that only lists cells. */
void features_begin_cells(feature_maker *m, const feature_settings *settings);
void features_recycle(feature_maker *m);
void features_fini(feature_maker *m);

/* A name of `x`, worked out once for any number of rows. */
typedef struct {
    span name; /* folded */
    uint64_t hash;
    bool is_crossed;
    const named_role *named; /* NULL if it has no role */
} named_field;

/* The folded name lies in `folded`. */
bool features_name_field(const feature_maker *m, span name, buffer *folded, named_field *field, fault *f);

/* These add to the row being made. A category or a text must be UTF-8. */
bool features_read_field(feature_maker *m, const named_field *field, const object *value, fault *f);
bool features_add_number(feature_maker *m, const named_field *field, double value, fault *f);
bool features_add_category(feature_maker *m, const named_field *field, span category, fault *f);
/* For a field that has a role. */
bool features_add_cell(feature_maker *m, const named_field *field, span cell, fault *f);
/* An example's own text must come after its fields. */
bool features_add_text(feature_maker *m, span text, fault *f);
bool features_read_x(feature_maker *m, const object *x, fault *f);
/* `values` may be NULL, for all 1. */
bool features_read_listed(feature_maker *m, const object *indices, const object *values, fault *f);
bool features_read_text(feature_maker *m, const object *text, fault *f);
bool features_add(feature_maker *m, uint32_t index, double value, fault *f);
/* Adds the crosses, sorts the row, adds up its repeats, drops its zeros, and counts what is left. */
bool features_end_row(feature_maker *m, size_t *count, fault *f);

/* For a model that chooses, these two end a row in place of that, and move its features to their band. */
bool features_end_context(feature_maker *m, size_t *count, fault *f);
bool features_end_action(feature_maker *m, span id, size_t *count, fault *f);
uint64_t features_hash_id(span id);
/* For a maker that keeps names, and has made one context and one action: begins a row of their crosses. */
bool features_name_crosses(feature_maker *m, fault *f);

bool check_index(uint64_t index, fault *f);

/* A quick test, which most cells of a category's field pass, that features_add_cell() would take a cell that
 * is not empty as it is spelt. */
static inline bool category_is_plain(const feature_maker *m, const field_role *role, span cell) {
    char last = cell.data[cell.size - 1];
    if (!is_visible_ascii(cell.data[0]) || !is_visible_ascii(last) || cell.size < role->digits)
        return false;
    if (absent_may_have(&m->settings->absent, cell) && absent_has(&m->settings->absent, cell))
        return false;
    if (cell.size - strlen("true") <= 1 && (last == 'e' || last == 'E'))
        return false;
    return last != '0' || !span_has(cell, '.');
}

/* The size from which all these cells, each of which ends in a NUL, pass that test; or SIZE_MAX. */
size_t category_plain_size(const feature_maker *m, const field_role *role, span cells);

/* For the files of this folder. A named feature takes what was appended to `names` since `name_start`. */
bool features_add_named(feature_maker *m, uint32_t index, double value, size_t name_start, fault *f);
bool features_add_hashed(feature_maker *m, uint64_t hash, double value, size_t name_start, fault *f);
bool features_add_word(feature_maker *m, uint64_t hash, size_t name_start, fault *f);
bool features_list_cell(feature_maker *m, const named_field *field, field_cell cell, fault *f);
named_field features_field(const feature_maker *m, span folded_name);
/* Appends a name and a dot to `path`. */
bool features_extend_path(feature_maker *m, span name, fault *f);
/* These two take one value, which is no list or map. The first is for a field that has a role. */
bool features_read_cell(feature_maker *m, const named_field *field, const object *value, fault *f);
bool features_read_timestamp(feature_maker *m, const named_field *field, const object *value, fault *f);
/* A row's texts are joined in the order of their places, so that the order of its fields changes nothing. */
bool features_hold_text(feature_maker *m, size_t place, span text, fault *f);
bool features_add_held_texts(feature_maker *m, fault *f);

/* A feature of a field that is crossed. */
typedef struct {
    uint64_t field;
    uint64_t hash;
    double value;
    size_t name_start;
    size_t name_size;
} crossable;

bool features_add_crosses(feature_maker *m, fault *f);

/* A part of `names`. */
typedef struct {
    size_t start;
    size_t size;
} name_place;

/* Appends the name of two features' product, if names are kept, and returns where it starts. */
size_t features_name_product(feature_maker *m, name_place a, name_place b);

/* Without the last dot. */
static inline span features_path_since(const feature_maker *m, size_t start) {
    return (span){m->path.data + start, m->path.size - start - 1};
}

static inline uint32_t features_index(const feature_maker *m, uint64_t hash) {
    return (uint32_t)(hash & ((1U << m->settings->bits) - 1));
}

static inline uint32_t features_word_index(const feature_maker *m, uint64_t hash) {
    return ((uint32_t)m->settings->keeps_words_apart << m->settings->bits) + features_index(m, hash);
}
