/* Printing. Users' text is escaped here, so that no terminal or spreadsheet acts on it. */
#pragma once

#include "clients/cli/input/replies.h"
#include "proto/base/text.h"

#include <jansson.h>
#include <percept/percept.h>
#include <stdio.h>

typedef struct {
    char text[64];
} numeral;

/* One line on standard error. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Says how many bad rows were skipped, if any. `more` ends the sentence. */
void say_skipped(size_t count, const char *more);
/* The fewest digits that read back as the same double. */
numeral exact(double value);
/* 1,234,567 */
numeral grouped(double count);
/* 1 row, or 1,234 rows */
numeral counted(double count, const char *noun);
/* 12.34%, or a dash when `whole` is 0. */
numeral percent(double part, double whole);
/* The same for a fraction, or a dash for NaN. */
numeral share(double fraction);
/* 0.1234, or a dash for NaN. */
numeral decimal(double value);
/* Five significant digits, or all of a whole part that has up to nine: 0.012345, 12.345, 1,234,567. */
numeral amount(double value);

/* Appends an integer or a text as one cell of a tab-separated table, which no spreadsheet will take for a
 * formula. */
void add_label(buffer *out, const percept_value *label);
/* Appends a JSON value for a person to read. */
void add_plain(buffer *out, const json_t *value);
/* Appends `text`, with spaces to fill `width` columns: after it if `width` is negative, else before it. */
void add_padded(buffer *out, span text, int width);
/* Writes the buffer to standard output at once, and releases it. */
void print_buffer(buffer *out);
void print_json(const json_t *value);

void print_stats(const json_t *stats);

#define ROW "%-15s " /* the title of a line */

void add_decisions(buffer *out, const json_t *stats);
void add_fields(buffer *out, const json_t *stats);
void add_comparisons(buffer *out, const json_t *stats);

/* `policy` names the one that made the decisions, and `noun` is the word for one of those. */
void add_estimates(buffer *out, const json_t *all, const char *policy, const char *noun);
