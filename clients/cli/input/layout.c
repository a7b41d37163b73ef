/* Finds from a table's first rows how it is laid out: its delimiter, its header and its columns. */
#include "clients/cli/input/rows.h"

#include <stdio.h>

enum { LAYOUT_ROWS = 100 };

typedef struct {
    size_t fields; /* that most rows have */
    size_t rows;   /* that have them */
    size_t single; /* rows of one field */
    size_t used;   /* fields up to the last that is ever filled */
    size_t usual;  /* and up to the last that most rows fill */
} shape;

static size_t used_fields(const table_state *t) {
    size_t used = row_fields(t);
    while (used > 0 && row_field(t, used - 1).size == 0)
        used--;
    return used;
}

/* The next of the first rows that can be split. Start with `seen` at 0. */
static bool sample_row(reader *r, size_t *seen) {
    if (*seen == 0)
        reader_rewind(r, EXTENT_SAMPLE);
    fault ignored;
    read_status status = READ_BAD;
    while (status == READ_BAD && (*seen)++ < LAYOUT_ROWS)
        status = rows_next(r, &ignored);
    return status == READ_OK;
}

static shape measure(reader *r, char delimiter) {
    size_t fields[LAYOUT_ROWS];
    size_t used[LAYOUT_ROWS];
    size_t count = 0;
    shape best = {.fields = 1, .used = 1};
    r->table->delimiter = delimiter;
    for (size_t seen = 0; sample_row(r, &seen); count++) {
        fields[count] = row_fields(r->table);
        used[count] = used_fields(r->table);
        best.single += fields[count] == 1;
    }
    for (size_t i = 0; i < count; i++) {
        shape s = {.fields = fields[i], .single = best.single};
        for (size_t j = 0; s.fields > 1 && j < count; j++) {
            s.rows += fields[j] == s.fields;
            s.used = size_max(s.used, fields[j] == s.fields ? used[j] : 0);
        }
        if (s.rows > best.rows || (s.rows == best.rows && s.fields > best.fields))
            best = s;
    }
    for (size_t i = 0; i < count; i++) {
        size_t as_full = 0;
        for (size_t j = 0; j < count; j++)
            as_full += fields[j] == best.fields && used[j] >= used[i];
        if (2 * as_full >= best.rows)
            best.usual = size_max(best.usual, used[i]);
    }
    return best;
}

/* The delimiter that gives most rows the same number of fields. A comma may be a decimal mark, so it loses a
 * tie. */
static shape choose_delimiter(reader *r) {
    const char given[] = {r->options.delimiter, '\0'};
    char usual[] = "\t;,| ";
    const char *noted = json_string_value(json_object_get(r->columns.model.notes, "delimiter"));
    usual[strlen("\t;,|")] = (char)(noted ? noted[0] : '\0');
    const char *candidates = given[0] ? given : r->table->is_tsv ? "\t" : usual;
    char chosen = (char)(candidates[1] ? ',' : candidates[0]);
    shape best = {.fields = 1, .used = 1};
    for (; *candidates != '\0'; candidates++) {
        shape s = measure(r, *candidates);
        if (s.rows > best.rows && 2 * s.rows >= s.single) {
            best = s;
            chosen = *candidates;
        }
    }
    r->table->delimiter = chosen;
    r->columns.usual_mark = chosen == ';' ? ',' : '.';
    return best;
}

/* R writes no name for the first column, which holds the rows' names, and no delimiter for it either. */
static bool lacks_first_name(const table_state *t, shape s) {
    return row_fields(t) + 1 == s.fields && s.used == s.fields && used_fields(t) == row_fields(t);
}

/* 2 for a row that has names that were expected, 1 for one as full as a header, and 0 for a title. */
static int rate_as_header(reader *r, shape s) {
    const table_state *t = r->table;
    size_t filled = 0;
    bool expected = false;
    for (size_t i = 0; i < row_fields(t); i++) {
        filled += row_field(t, i).size > 0;
        expected = expected || columns_expect(&r->columns, row_field(t, i));
    }
    /* A few rows may spill into columns that have no names. */
    bool names_all = filled > 1 && (lacks_first_name(t, s) ? filled == row_fields(t)
                                                           : row_fields(t) == s.fields && filled >= s.usual);
    if (names_all && (expected || r->row_number == 1))
        return 1 + expected;
    if (expected &&
        (3 * filled > 2 * s.used || (filled > 1 && row_fields(t) == s.fields && 2 * filled > s.used)))
        return 2;
    return filled + (row_field(t, 0).size == 0 && filled > 1) >= s.used; /* pandas leaves its index unnamed */
}

/* Leaves the header as the current row. Only the first few rows may be it. */
static bool find_header(reader *r, shape s) {
    enum { HEADER_ROWS = 20 };
    size_t best = 0;
    int best_rating = -1;
    for (size_t seen = 0; best_rating < 2 && sample_row(r, &seen) && seen <= HEADER_ROWS;) {
        int rating = rate_as_header(r, s);
        /* In a narrow table a title fills a row too. In a wide one, an expected name below a full row is
         * data. */
        if (rating > best_rating && (best_rating < 1 || s.used <= 3)) {
            best_rating = rating;
            best = seen;
        }
    }
    for (size_t seen = 0; seen < best;)
        sample_row(r, &seen);
    return best > 0;
}

static bool add_column(reader *r, span name, fault *f) {
    table_state *t = r->table;
    size_t place = BUFFER_COUNT(&t->columns, file_column *);
    file_column *col = NULL;
    r->columns.present = place; /* so that positions count the columns with no name too */
    if (name.size > 0 && (col = columns_ensure(&r->columns, name, f)) == NULL)
        return false;
    if (col != NULL && col->position != place + 1)
        return refuse(f, "two columns are named %s; if this line is data, give --no-header", QUOTE(name));
    t->least_fields = col ? place + 1 : t->least_fields;
    return buffer_append(&t->columns, &col, sizeof(file_column *)) || fail_memory(f);
}

static bool read_header(reader *r, shape s, fault *f) {
    table_state *t = r->table;
    if (!find_header(r, s))
        return true; /* there is no row at all */
    t->header_number = r->row_number;
    if (r->lines.first_bad_number > 0 && r->lines.first_bad_number < r->row_number) {
        r->row_number = r->lines.first_bad_number;
        return lines_refuse_bytes(&r->lines, f);
    }
    row_keep_as_header(t);
    if (lacks_first_name(t, s) && !add_column(r, span_of(""), f))
        return false;
    for (size_t i = 0; i < row_fields(t); i++)
        if (!add_column(r, row_field(t, i), f))
            return false;
    return true;
}

/* The model's columns in their order, without its label if the file is one short. */
static bool reuse_names(reader *r, shape s, fault *f) {
    size_t known = dict_count(&r->columns.by_name);
    size_t width = s.fields > known && s.used <= known ? known : s.fields;
    if (width != known && (width + 1 != known || r->columns.options.needs_label)) {
        r->row_number = 0;
        return refuse(f, "the rows have %zu fields and no header, but the model has %zu columns", s.fields,
                      known);
    }
    DICT_EACH (file_column, col, &r->columns.by_name)
        if ((width == known || col->role != ROLE_LABEL) && !add_column(r, dict_key(col), f))
            return false;
    return true;
}

static bool number_columns(reader *r, shape s, fault *f) {
    for (size_t i = 1; i <= s.fields; i++) {
        char name[24];
        if (!add_column(r, (span){name, (size_t)snprintf(name, sizeof name, "%zu", i)}, f))
            return false;
    }
    r->table->least_fields = s.used;
    return true;
}

/* Whether the header's cell `place` is a number, or comes again below it. */
static bool header_cell_is_data(reader *r, size_t place) {
    const file_column *col = BUFFER_ITEMS(&r->table->columns, file_column *)[place];
    if (col == NULL)
        return false;
    if (number_parse(dict_key(col), &(double){0}))
        return true;
    for (size_t seen = 0; sample_row(r, &seen);)
        if (r->row_number > r->table->header_number && place < row_fields(r->table) &&
            !row_is_header(r->table) && columns_find(&r->columns, row_field(r->table, place)) == col)
            return true;
    return false;
}

/* Without this, the first example of a file with no header would be lost in silence. */
static bool check_header_is_no_data(reader *r, fault *f) {
    const table_state *t = r->table;
    size_t count = BUFFER_COUNT(&t->columns, file_column *);
    bool is_data = false;
    for (size_t i = 0; !is_data && i < size_min(count, LAYOUT_ROWS); i++)
        is_data = header_cell_is_data(r, i);
    r->row_number = t->header_number;
    return !is_data || refuse(f, "this line looks like data: give --no-header, or if it is the header, "
                                 "--label with a name in it");
}

bool layout_find(reader *r, fault *f) {
    shape s = choose_delimiter(r);
    if (r->options.no_header)
        return r->columns.model_lists_columns ? reuse_names(r, s, f) : number_columns(r, s, f);
    bool expected = find_header(r, s) && rate_as_header(r, s) == 2;
    return read_header(r, s, f) && (expected || check_header_is_no_data(r, f));
}
