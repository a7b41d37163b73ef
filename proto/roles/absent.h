/* The setting `absent`: the words that stand for no value in a field that has a role. */
#pragma once

#include "proto/base/dict.h"
#include "proto/base/number.h"
#include "proto/wire/setting.h"

extern const setting setting_absent;

/* A zeroed one holds the usual words, such as N/A and NULL. */
typedef struct {
    bool is_given;
    dict words;
    size_t longest;
    buffer numbers; /* of float: the words that are numbers, such as -999 */
} absent_words;

/* Adds a word to a list that takes the place of the usual one. An empty word adds nothing to it. */
bool absent_add(absent_words *a, span word, fault *f);
/* Fills a zeroed one from the setting's value, which may be NULL. Call absent_fini() even if it fails. */
bool absent_read(absent_words *a, const object *list, fault *f);
void absent_pack(const absent_words *a, buffer *out);
void absent_fini(absent_words *a);

/* A quick test that most cells fail. None of the usual words is long, or ends in a digit. */
static inline bool absent_may_have(const absent_words *a, span cell) {
    enum { LONGEST_USUAL = 4 };
    if (a->is_given)
        return cell.size <= a->longest;
    return cell.size <= LONGEST_USUAL && !is_digit(cell.data[cell.size - 1]);
}

/* The cells are trimmed, and not empty. */
bool absent_has(const absent_words *a, span cell);
bool absent_has_number(const absent_words *a, double value);
/* The words that are absent among numbers and dates whatever the setting says, such as "?" and "none". */
bool absent_among_numbers(span cell);
