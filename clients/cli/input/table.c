/* CSV and TSV: rows of fields as cells of named columns. */
#include "clients/cli/input/rows.h"

static bool begin(reader *r, fault *f) {
    r->table = table_state_create(r->format == &format_csv);
    return r->table ? layout_find(r, f) : fail_memory(f);
}

/* Fields past the last named column must be empty. */
static bool check_width(const table_state *t, fault *f) {
    bool fits = row_fields(t) >= t->least_fields;
    for (size_t i = t->least_fields; fits && i < row_fields(t); i++) {
        bool has_column =
            i < BUFFER_COUNT(&t->columns, column *) && BUFFER_ITEMS(&t->columns, column *)[i] != NULL;
        fits = has_column || row_field(t, i).size == 0;
    }
    return fits ||
           refuse(f, "the row has %zu field%s where %zu belong, with %s as the --delimiter", row_fields(t),
                  row_fields(t) == 1 ? "" : "s", t->least_fields, QUOTE(((span){&t->delimiter, 1})));
}

static void make_cells(reader *r) {
    const table_state *t = r->table;
    size_t count = size_min(row_fields(t), BUFFER_COUNT(&t->columns, column *));
    if (!buffer_reserve(&r->cells, count * sizeof(cell)))
        return;
    cell *out = BUFFER_ITEMS(&r->cells, cell);
    for (size_t i = 0; i < count; i++) {
        column *col = BUFFER_ITEMS(&t->columns, column *)[i];
        if (col != NULL && (!r->labels_only || col->role == ROLE_LABEL))
            *out++ = (cell){col, CELL_RAW, row_field(t, i), 0};
    }
    r->cells.size = (size_t)(out - BUFFER_ITEMS(&r->cells, cell)) * sizeof(cell);
}

/* The header comes again where files were joined. */
static bool is_above_data(const reader *r, read_status status) {
    const table_state *t = r->table;
    if (status != READ_OK && status != READ_BAD)
        return false;
    return r->row_number <= t->header_number ||
           (status == READ_OK && t->header_number > 0 && row_is_header(t));
}

static read_status next_cells(reader *r, fault *f) {
    read_status status;
    do
        status = rows_next(r, f);
    while (is_above_data(r, status));
    if (status != READ_OK)
        return status;
    make_cells(r);
    return read_as(READ_BAD, check_width(r->table, f));
}

const format format_csv = {"csv", (const char *const[]){"csv", NULL}, .cells = next_cells, .begin = begin};
const format format_tsv = {"tsv", (const char *const[]){"tsv", "tab", NULL}, .cells = next_cells,
                           .begin = begin};
