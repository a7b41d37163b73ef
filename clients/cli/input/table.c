/* CSV and TSV: rows of fields as cells of named columns. */
#include "clients/cli/input/formats.h"
#include "clients/cli/input/rows.h"

static bool begin(reader *r, fault *f) {
    r->table = table_state_create(r->format == &format_tsv);
    return r->table ? layout_find(r, f) : fail_memory(f);
}

/* Fields past the end of the header must be empty. */
static bool check_width(reader *r, fault *f) {
    const table_state *t = r->table;
    bool fits = row_fields(t) >= t->least_fields;
    for (size_t i = t->least_fields; fits && i < row_fields(t); i++) {
        if (row_field(t, i).size == 0)
            continue;
        fits = i < BUFFER_COUNT(&t->columns, file_column *);
        if (fits && BUFFER_ITEMS(&t->columns, file_column *)[i] == NULL)
            reader_remark(r, REMARK_UNNAMED_CELL,
                          "warning: cells in the last columns, which have no names, are left out");
    }
    return fits ||
           refuse(f, "the row has %zu field%s where %zu belong, with %s as the --delimiter", row_fields(t),
                  row_fields(t) == 1 ? "" : "s", t->least_fields, QUOTE(((span){&t->delimiter, 1})));
}

static void make_cells(reader *r) {
    const table_state *t = r->table;
    size_t count = size_min(row_fields(t), BUFFER_COUNT(&t->columns, file_column *));
    if (!buffer_reserve(&r->cells, count * sizeof(cell)))
        return;
    cell *out = BUFFER_ITEMS(&r->cells, cell);
    for (size_t i = 0; i < count; i++) {
        file_column *col = BUFFER_ITEMS(&t->columns, file_column *)[i];
        if (col != NULL && (!r->labels_only || col->role == ROLE_LABEL))
            *out++ = (cell){col, CELL_RAW, .text = row_field(t, i)};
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

static bool starts_with_total(const table_state *t) {
    static const char *const words[] = {"total", "total:", "totals", "grand total", "sum", NULL};
    span first = row_field(t, 0);
    if (first.size == 0 || strchr("TGS", first.data[0]) == NULL)
        return false;
    return is_one_of(first, words);
}

/* A spreadsheet's last row may sum up the others. The same word higher up shows that it is an ordinary value.
 * A file to predict keeps all its rows, so that the output lines up with it. */
static read_status skip_totals(reader *r, fault *f) {
    table_state *t = r->table;
    if (t->has_total_as_value || !r->options.columns.needs_label)
        return READ_OK;
    if (lines_are_over(&r->lines, t->delimiter)) {
        reader_remark(r, REMARK_TOTALS,
                      "warning: this last row looks like the Total of the others, and is left out");
        return READ_END;
    }
    t->has_total_as_value = true;
    lines_back(&r->lines);
    return rows_next(r, f);
}

static read_status next_cells(reader *r, fault *f) {
    read_status status;
    do
        status = rows_next(r, f);
    while (is_above_data(r, status));
    if (status == READ_OK && starts_with_total(r->table))
        status = skip_totals(r, f);
    if (status != READ_OK)
        return status;
    make_cells(r);
    return read_as(READ_BAD, check_width(r, f));
}

const format format_csv = {"csv", (const char *const[]){"csv", NULL}, .cells = next_cells, .begin = begin,
                           .is_delimited = true};
const format format_tsv = {"tsv", (const char *const[]){"tsv", "tab", NULL}, .cells = next_cells,
                           .begin = begin, .is_delimited = true};
