/* Looking at the cells of the columns that have no role yet. decide.c draws the conclusions. */
#include "clients/cli/input/columns.h"

#include <ctype.h>
#include <xxhash.h>

enum { SHORTEST_CODE = 6, PROSE_SPACES = 3, CLEAR_CELLS = 200, MOST_TRIES_FOR_A_DATE = 1000 };

static void note_shape(column_survey *seen, span text) {
    size_t spaces = 0;
    size_t digits = 0;
    size_t hexadecimals = 0;
    size_t capitals = 0;
    for (size_t i = 0; i < text.size; i++) {
        spaces += text.data[i] == ' ';
        digits += is_digit(text.data[i]);
        hexadecimals += isxdigit((unsigned char)text.data[i]) != 0;
        capitals += text.data[i] >= 'A' && text.data[i] <= 'Z';
    }
    seen->prose += spaces >= PROSE_SPACES;
    seen->capitals += capitals == text.size && capitals > 1;
    if (hexadecimals == text.size && text.size >= SHORTEST_CODE &&
        (seen->codes == 0 || text.size == seen->code_size)) {
        seen->codes++;
        seen->code_size = text.size;
    }
    if (digits == text.size && (seen->digit_runs == 0 || text.size == seen->digit_run_size)) {
        seen->digit_runs++;
        seen->digit_run_size = text.size;
        seen->has_leading_zero |= text.size > 1 && text.data[0] == '0';
    }
}

static void note_word(column_survey *seen, span text) {
    uint64_t hash = XXH3_64bits(text.data, text.size) | 1;
    size_t i = 0;
    while (i + 1 < WORDS_NOTED && seen->words[i] != 0 && seen->words[i] != hash)
        i++;
    seen->repeats_a_word |= seen->words[i] == hash;
    seen->words[i] = hash;
}

static void note_date(column_survey *seen, span text) {
    moment when;
    bool any_so_far = seen->dates[DATE_DAY_FIRST] + seen->dates[DATE_MONTH_FIRST] > 0;
    if (!any_so_far && seen->filled > MOST_TRIES_FOR_A_DATE)
        return;
    bool needs_no_order = date_parse(text, DATE_NO_ORDER, &when);
    for (date_order order = 0; order < DATE_ORDERS; order++)
        seen->dates[order] += needs_no_order || (order != DATE_NO_ORDER && date_parse(text, order, &when));
}

static void note_number(column_survey *seen, double value) {
    seen->rises += value == seen->last_number + 1;
    seen->last_number = value;
}

/* A leading zero, as in a postal code, is no way to write a quantity. */
static void note_raw(column_survey *seen, span text) {
    if (text.size > 1 && text.data[0] == '0' && is_digit(text.data[1]))
        return;
    double values[2] = {0};
    bool parsed[2];
    parsed[0] = number_parse_amount(text, decimal_marks[0], &values[0]) && isfinite(values[0]);
    if (span_has(text, decimal_marks[0]) || span_has(text, decimal_marks[1])) {
        parsed[1] = number_parse_amount(text, decimal_marks[1], &values[1]) && isfinite(values[1]);
    } else {
        parsed[1] = parsed[0];
        values[1] = values[0];
    }
    seen->numbers += parsed[0] || parsed[1];
    for (size_t m = 0; m < 2; m++)
        seen->only_with[m] += parsed[m] && !parsed[1 - m];
    if (parsed[0] && parsed[1] && values[0] != values[1] && text.size < sizeof seen->ambiguous &&
        !seen->ambiguous[0])
        memcpy(seen->ambiguous, text.data, text.size);
    if (parsed[0])
        note_number(seen, values[0]);
}

void column_survey_cell(const columns *c, const cell *x) {
    column_survey *seen = &x->column->seen;
    if (cell_is_missing(c, x, &(field_role){FIELD_NUMBER})) {
        seen->nas += span_is(x->text, "NA");
        return;
    }
    seen->filled++;
    size_t numbers_before = seen->numbers;
    if (x->kind == CELL_NUMERIC) {
        seen->numbers++;
        note_number(seen, x->number);
    } else {
        note_shape(seen, x->text);
    }
    if (x->kind == CELL_RAW)
        note_raw(seen, x->text);
    bool is_number = seen->numbers > numbers_before;
    seen->has_quoted_number |= is_number && x->is_quoted;
    if (x->kind == CELL_RAW && !is_number) {
        note_word(seen, x->text);
        note_date(seen, x->text);
    }
    if (x->column->role == ROLE_UNDECIDED && x->kind != CELL_STRING)
        ids_note_cell(x->column, x->text, is_number);
}

/* Numbers and dates may be written otherwise in each file. */
static bool is_surveyed(const columns *c, const file_column *col) {
    return !col->is_settled &&
           (col->role == ROLE_UNDECIDED || column_holds_quantities(c, col) || col->role == ROLE_DATE);
}

void columns_begin_survey(columns *c) {
    c->rows = 0;
    DICT_EACH (file_column, col, &c->by_name) {
        if (!is_surveyed(c, col))
            continue;
        dict_fini(&col->seen.first_cells);
        col->seen = (column_survey){0};
    }
}

void columns_survey(columns *c, const buffer *cells) {
    c->rows++;
    BUFFER_EACH (const cell, x, cells)
        if (is_surveyed(c, x->column))
            column_survey_cell(c, x);
}

bool columns_undecided(const columns *c) {
    DICT_EACH (file_column, col, &c->by_name)
        if (col->role == ROLE_UNDECIDED && col->position > 0)
            return true;
    return false;
}

/* A sample has no neighbouring rows, so only the first rows can rule out that a column counts them. */
void columns_begin_sample(columns *c) {
    DICT_EACH (file_column, col, &c->by_name) {
        const column_survey *seen = &col->seen;
        col->may_count_rows = seen->filled == 0 || (seen->numbers > 0 && rises_throughout(seen));
    }
}

/* Whether all rows would give the column the role that the sample does. With so many cells, and a share of
 * numbers so far from three in four, the chance that they would not is below one in 10^20. */
static bool role_is_clear(const file_column *col) {
    const column_survey *seen = &col->seen;
    if (seen->filled < CLEAR_CELLS || col->may_count_rows || ids_are_possible(col))
        return false;
    if (seen->dates[DATE_DAY_FIRST] > seen->dates[DATE_NO_ORDER] &&
        seen->dates[DATE_DAY_FIRST] == seen->dates[DATE_MONTH_FIRST])
        return false; /* another row may show the order */
    if (4 * seen->numbers <= seen->filled)
        return true;
    /* One word of hexadecimal digits would turn numbers that are all of one length into hashes. */
    return seen->numbers == seen->filled && seen->codes < seen->filled;
}

static bool has_only_numbers(const file_column *col) {
    return col->seen.numbers > 0 && col->seen.numbers == col->seen.filled;
}

/* Whole numbers say nothing, so a single decimal in some other row would decide. */
static bool mark_is_clear(const columns *c) {
    size_t evidence[2] = {0};
    DICT_EACH (file_column, col, &c->by_name)
        for (size_t m = 0; (column_holds_quantities(c, col) || has_only_numbers(col)) && m < 2; m++)
            evidence[m] += col->seen.only_with[m];
    return c->options.decimal_mark != 0 ||
           (size_max(evidence[0], evidence[1]) >= CLEAR_CELLS && size_min(evidence[0], evidence[1]) == 0);
}

/* The decimal marks of all columns of numbers are weighed against each other. So if one such column is in
 * doubt, all of them are surveyed whole. */
bool columns_end_sample(columns *c) {
    bool all_clear = mark_is_clear(c);
    DICT_EACH (file_column, col, &c->by_name) {
        if (col->position == 0 || !is_surveyed(c, col))
            continue;
        all_clear &= role_is_clear(col);
        col->is_settled = role_is_clear(col) && col->role == ROLE_UNDECIDED && !has_only_numbers(col);
    }
    bool any_left = false;
    DICT_EACH (file_column, col, &c->by_name)
        any_left |= col->position > 0 && is_surveyed(c, col);
    return all_clear || !any_left;
}
