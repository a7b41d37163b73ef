/* Splits the lines of CSV or TSV into rows of trimmed fields. */
#pragma once

#include "clients/cli/input/reader.h"

#include <csv.h>

typedef struct table_state {
    char delimiter;
    bool is_tsv; /* in CSV, but not in TSV, a quoted field may hold line ends */
    struct csv_parser parser;
    bool row_ended;
    const char *row; /* the fields, with one byte between each two: the line itself, or else `bytes` */
    buffer ends;     /* uint32_t: where each field ends in the row */
    buffer bytes;    /* for a row with quotes */

    size_t header_number; /* its line; 0 if there is none */
    buffer header;        /* its fields, end to end */
    buffer columns;       /* file_column *, or NULL for one with no name */
    size_t least_fields;
    bool has_total_as_value;
} table_state;

table_state *table_state_create(bool is_tsv);
void table_state_destroy(table_state *t);
/* The next row that is not all empty. */
read_status rows_next(reader *r, fault *f);
/* Whether the row is the header, or the same again. */
bool row_is_header(const table_state *t);
void row_keep_as_header(table_state *t);

static inline size_t row_fields(const table_state *t) {
    return BUFFER_COUNT(&t->ends, uint32_t);
}

static inline span row_field(const table_state *t, size_t place) {
    const uint32_t *ends = BUFFER_ITEMS(&t->ends, uint32_t);
    size_t start = place > 0 ? ends[place - 1] + 1 : 0;
    span field = {t->row + start, ends[place] - start};
    if (field.size == 0 || (is_visible_ascii(field.data[0]) && is_visible_ascii(field.data[field.size - 1])))
        return field;
    return text_trim(field);
}

/* Finds the delimiter and the header, and names the columns. */
bool layout_find(reader *r, fault *f);
