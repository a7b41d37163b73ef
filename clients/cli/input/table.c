/* CSV and TSV: rows of fields as cells of named columns. */
#include "clients/cli/input/rows.h"

static bool begin(reader *r, fault *f) {
    r->table = table_state_create(r->format == &format_csv);
    return r->table ? layout_find(r, f) : fail_memory(f);
}

static bool make_cells(reader *r, fault *f) {
    const table_state *t = r->table;
    size_t count = BUFFER_COUNT(&t->columns, column *);
    bool fits = row_fields(t) >= t->least_fields;
    for (size_t i = 0; fits && i < row_fields(t); i++) {
        cell x = {i < count ? BUFFER_ITEMS(&t->columns, column *)[i] : NULL, CELL_RAW, row_field(t, i), 0};
        if (x.column != NULL)
            buffer_append(&r->cells, &x, sizeof x);
        fits = i < t->least_fields || x.column != NULL || x.text.size == 0;
    }
    return fits ||
           refuse(f, "the row has %zu field%s where %zu belong, with %s as the --delimiter", row_fields(t),
                  row_fields(t) == 1 ? "" : "s", t->least_fields, QUOTE(((span){&t->delimiter, 1})));
}

/* The header comes again where files were joined. */
static bool is_above_data(const reader *r, read_status status) {
    const table_state *t = r->table;
    if (status != READ_OK && status != READ_BAD)
        return false;
    return r->row_number <= t->header_number || (status == READ_OK && t->header_number > 0 &&
                                                 span_equal(buffer_span(&t->bytes), buffer_span(&t->header)));
}

static read_status next_cells(reader *r, fault *f) {
    read_status status;
    do
        status = rows_next(r, f);
    while (is_above_data(r, status));
    return status == READ_OK ? read_as(READ_BAD, make_cells(r, f)) : status;
}

const format format_csv = {"csv", (const char *const[]){"csv", NULL}, .cells = next_cells, .begin = begin};
const format format_tsv = {"tsv", (const char *const[]){"tsv", "tab", NULL}, .cells = next_cells,
                           .begin = begin};
