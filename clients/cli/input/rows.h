/* Splits the lines of CSV or TSV into rows of trimmed fields. */
#pragma once

#include "clients/cli/input/reader.h"

#include <csv.h>

typedef struct table_state {
    char delimiter;
    bool spans_lines; /* a quoted field may hold line ends */
    struct csv_parser parser;
    bool row_ended;
    buffer bytes;
    buffer ends; /* size_t: where each field ends in the bytes */

    size_t header_number; /* its line; 0 if there is none */
    buffer header;        /* its `bytes` */
    buffer columns;       /* column *, or NULL for one with no name */
    size_t least_fields;
} table_state;

table_state *table_state_create(bool spans_lines);
/* The next row that is not all empty. */
read_status rows_next(reader *r, fault *f);
span row_field(const table_state *t, size_t place);

static inline size_t row_fields(const table_state *t) {
    return BUFFER_COUNT(&t->ends, size_t);
}

/* Finds the delimiter and the header, and names the columns. */
bool layout_find(reader *r, fault *f);
