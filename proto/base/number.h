/* Numbers in text. */
#pragma once

#include "proto/base/span.h"

#include <math.h>

/* Takes a decimal number, such as -1.5e3, off the start of `text`. The result is strtod's, and may be
 * infinite. */
bool number_take(span *text, double *value);

static inline bool number_parse(span text, double *value) {
    return number_take(&text, value) && text.size == 0;
}

/* "true" or "false", in any letter case. */
bool truth_parse(span text, bool *truth);

/* A number as a spreadsheet writes it, with `point` for its decimal mark: thousands may be grouped, and the
 * minus sign may be the typographic one. True and false are 1 and 0. */
bool number_parse_cell(span text, char point, double *value);
/* The same, or with a currency sign, which is passed over, or as a percentage. */
bool number_parse_amount(span text, char point, double *value);

/* Whether `text` is, in any letter case, one of the lower-case `words`, which end in NULL. */
bool is_one_of(span text, const char *const *words);

/* Whether `value` is finite once it is rounded to float32. */
static inline bool fits_float(double value) {
    return fabs(value) < 0x1.ffffffp127;
}

static inline bool is_digit(char c) {
    return c >= '0' && c <= '9';
}
