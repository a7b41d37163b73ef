/* Makes rows from an example's integers, names, categories, tags and text. */
#pragma once

#include "proto/features/settings.h"

#include <math.h>

/* A feature as its sender knows it, kept for explanations. */
typedef struct {
    uint32_t index;
    float value;
    size_t name_start; /* in feature_maker.names; an integer feature has no name */
    size_t name_size;
} named_feature;

/* A zeroed maker is ready. The rows made since features_begin() lie end to end in `indices` and `values`. */
typedef struct {
    const feature_settings *settings;
    size_t added;
    size_t most_added;
    buffer indices;
    buffer values;

    bool named;
    buffer named_features;
    buffer named_ends; /* size_t for each row: where its named features end */
    buffer names;

    buffer entries;   /* of the row being made: index and value in one sortable key */
    buffer crossable; /* of the row being made: the features of named fields */
    buffer folded;
    buffer words;
} feature_maker;

void features_begin(feature_maker *m, const feature_settings *settings, bool named, size_t most_features);
void features_recycle(feature_maker *m);
void features_fini(feature_maker *m);

/* A name of `x`, worked out once for any number of rows. */
typedef struct {
    span name; /* folded */
    uint64_t hash;
    bool is_crossed;
} named_field;

/* The folded name lies in `folded`. */
bool features_name_field(const feature_maker *m, span name, buffer *folded, named_field *field, fault *f);

/* These add to the row being made. A category or a text must be UTF-8. */
bool features_read_field(feature_maker *m, const named_field *field, const object *value, fault *f);
bool features_add_number(feature_maker *m, const named_field *field, double value, fault *f);
bool features_add_category(feature_maker *m, const named_field *field, span category, fault *f);
bool features_add_text(feature_maker *m, span text, fault *f);
bool features_read_x(feature_maker *m, const object *x, fault *f);
bool features_read_text(feature_maker *m, const object *text, fault *f);
bool features_add(feature_maker *m, uint32_t index, double value, fault *f);
/* Adds the crosses, sorts the row, adds up its repeats, drops its zeros, and says how many features are left.
 */
bool features_end_row(feature_maker *m, size_t *count, fault *f);

bool check_index(uint64_t index, fault *f);

/* Whether `value` is finite once it is rounded to float32. */
static inline bool fits_float(double value) {
    return fabs(value) < 0x1.ffffffp127;
}

/* For the files of this folder. A named feature takes what was appended to `names` since `name_start`. */
bool features_add_hashed(feature_maker *m, uint64_t hash, double value, size_t name_start, fault *f);
bool features_add_crosses(feature_maker *m, fault *f);

static inline uint32_t features_index(const feature_maker *m, uint64_t hash) {
    return (uint32_t)(hash & ((1U << m->settings->bits) - 1));
}

static inline uint64_t features_entry(uint32_t index, float value) {
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (uint64_t)index << 32 | bits;
}
