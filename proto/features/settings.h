/* A model's settings that decide how names and text become indices. */
#pragma once

#include "proto/roles/roles.h"

extern const setting setting_bits, setting_ngrams, setting_word_counts, setting_crosses;

enum { TOKENISER_VERSION = 1, MAX_NGRAMS = 5, MAX_CROSSES = 256 };

typedef struct {
    uint64_t hash;
    size_t name_start; /* in `cross_names` */
    size_t name_size;
} crossed_field;

typedef struct {
    crossed_field left;
    crossed_field right;
} cross;

typedef struct {
    unsigned bits;
    unsigned ngrams;
    bool word_counts;
    /* For a predictor that is not linear. A word's index is then raised by 2^bits, so that it can be told
     * from a field's. And an index whose value is 0 is kept for an explanation, as a named number always is.
     */
    bool keeps_words_apart;
    buffer crosses;
    buffer cross_names; /* msgpack: an array of pairs of folded names */
    role_table roles;
    absent_words absent;
} feature_settings;

/* Starts from the defaults, and takes the keys of `map` that are present. Call _fini even if it fails. */
bool feature_settings_read(feature_settings *s, const object *map, fault *f);
void feature_settings_pack(const feature_settings *s, fields *map);
void feature_settings_pack_crosses(const feature_settings *s, fields *map);
/* Whether a feature has one index under both. Roles do not count: they say which features a row has. */
bool feature_settings_equal(const feature_settings *a, const feature_settings *b);
void feature_settings_fini(feature_settings *s);
