/* Deciding from their cells which columns are numbers, and which decimal mark those use. */
#include "clients/cli/input/columns.h"

#include <ctype.h>

enum { SHORTEST_CODE = 6, PROSE_SPACES = 3, NUMBERS_TO_A_WORD = 3, CLEAR_CELLS = 200 };

static const char marks[2] = {'.', ','};

bool text_means_missing(const cell *x, role r) {
    static const char *const anywhere[] = {"NA",  "N/A",  "n/a",  "#N/A", "NaN",
                                           "nan", "NULL", "null", "<NA>", "\\N"};
    /* These could be categories. */
    static const char *const among_numbers[] = {"na", "n/a", "nan", "null", "none", "nil",
                                                "?",  "-",   "--",  ".",    NULL};
    if (!span_has(span_of("Nn#<\\?-."), x->text.data[0])) /* with which they all start */
        return false;
    for (size_t i = 0; x->kind == CELL_RAW && i < COUNT_OF(anywhere); i++)
        if (span_is(x->text, anywhere[i]))
            return true;
    return (r == ROLE_NUMBER || r == ROLE_UNDECIDED) && is_one_of(x->text, among_numbers);
}

static void note_shape(column_survey *seen, span text) {
    size_t spaces = 0;
    bool is_code = text.size >= SHORTEST_CODE && (seen->codes == 0 || text.size == seen->code_size);
    for (size_t i = 0; i < text.size; i++) {
        spaces += text.data[i] == ' ';
        is_code = is_code && isxdigit((unsigned char)text.data[i]);
    }
    seen->prose += spaces >= PROSE_SPACES;
    seen->codes += is_code;
    seen->code_size = is_code ? text.size : seen->code_size;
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
    parsed[0] = number_parse_amount(text, marks[0], &values[0]) && isfinite(values[0]);
    if (span_has(text, marks[0]) || span_has(text, marks[1])) {
        parsed[1] = number_parse_amount(text, marks[1], &values[1]) && isfinite(values[1]);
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

static void note_cell(const cell *x) {
    column_survey *seen = &x->column->seen;
    if (cell_is_missing(x, ROLE_UNDECIDED))
        return;
    seen->filled++;
    if (x->kind == CELL_NUMBER) {
        seen->numbers++;
        note_number(seen, x->number);
        return;
    }
    note_shape(seen, x->text);
    if (x->kind == CELL_RAW)
        note_raw(seen, x->text);
}

void columns_begin_survey(columns *c) {
    c->rows = 0;
    DICT_EACH (column, col, &c->by_name)
        if (!col->is_clear)
            col->seen = (column_survey){0};
}

static bool is_surveyed(const column *col) {
    return !col->is_clear && (col->role == ROLE_UNDECIDED || col->role == ROLE_NUMBER);
}

void columns_survey(columns *c, const buffer *cells) {
    c->rows++;
    for (size_t i = 0; i < BUFFER_COUNT(cells, cell); i++) {
        const cell *x = &BUFFER_ITEMS(cells, cell)[i];
        if (is_surveyed(x->column))
            note_cell(x);
    }
}

bool columns_undecided(const columns *c) {
    DICT_EACH (column, col, &c->by_name)
        if (col->role == ROLE_UNDECIDED && col->position > 0)
            return true;
    return false;
}

/* A sample has no neighbouring rows, so only the first rows can rule out that a column counts them. */
void columns_begin_sample(columns *c) {
    DICT_EACH (column, col, &c->by_name) {
        const column_survey *seen = &col->seen;
        col->may_count_rows = seen->filled == 0 || (seen->numbers > 0 && seen->rises + 1 >= seen->filled);
    }
}

/* Whether all rows would give the column the role that the sample does. With so many cells, and a share of
 * numbers so far from three in four, the chance that they would not is below one in 10^20. */
static bool role_is_clear(const column *col) {
    const column_survey *seen = &col->seen;
    if (seen->filled < CLEAR_CELLS || col->may_count_rows)
        return false;
    if (4 * seen->numbers <= seen->filled)
        return true;
    /* One word of hexadecimal digits would turn numbers that are all of one length into hashes. */
    return seen->numbers == seen->filled && seen->codes < seen->filled;
}

static bool has_only_numbers(const column *col) {
    return col->seen.numbers > 0 && col->seen.numbers == col->seen.filled;
}

/* Whole numbers say nothing, so a single decimal in some other row would decide. */
static bool point_is_clear(const columns *c) {
    size_t evidence[2] = {0};
    DICT_EACH (column, col, &c->by_name)
        for (size_t m = 0; (col->role == ROLE_NUMBER || has_only_numbers(col)) && m < 2; m++)
            evidence[m] += col->seen.only_with[m];
    return c->options.point != 0 ||
           (size_max(evidence[0], evidence[1]) >= CLEAR_CELLS && size_min(evidence[0], evidence[1]) == 0);
}

/* The decimal marks of all columns of numbers are weighed against each other. So if one such column is in
 * doubt, all of them are surveyed whole. */
bool columns_end_sample(columns *c) {
    bool all_clear = point_is_clear(c);
    DICT_EACH (column, col, &c->by_name) {
        if (col->position == 0 || !is_surveyed(col))
            continue;
        all_clear &= role_is_clear(col);
        col->is_clear = role_is_clear(col) && col->role == ROLE_UNDECIDED && !has_only_numbers(col);
    }
    bool any_left = false;
    DICT_EACH (column, col, &c->by_name)
        any_left |= col->position > 0 && is_surveyed(col);
    return all_clear || !any_left;
}

/* A few words among numbers are more likely mistakes than categories, and are reported as bad rows. Hashes
 * are the exception: many happen to be all digits. */
static void decide_role(columns *c, column *col) {
    const column_survey *seen = &col->seen;
    if (col->role != ROLE_UNDECIDED || seen->filled == 0)
        return;
    size_t words = seen->filled - seen->numbers;
    bool hashes = words > 0 && seen->codes == seen->filled;
    col->role = !hashes && seen->numbers >= NUMBERS_TO_A_WORD * words ? ROLE_NUMBER : ROLE_CATEGORY;
    c->changed = true;
}

void column_decide_late(columns *c, const cell *first) {
    note_cell(first);
    decide_role(c, first->column);
}

static bool decide_point(columns *c, fault *f) {
    size_t evidence[2] = {0};
    const column *doubt = NULL;
    DICT_EACH (column, col, &c->by_name) {
        for (size_t m = 0; col->role == ROLE_NUMBER && m < 2; m++)
            evidence[m] += col->seen.only_with[m];
        /* "1.234" is in doubt only where a decimal comma is usual, and "1,234" only where it is not. */
        if (col->role == ROLE_NUMBER && col->seen.ambiguous[0] &&
            !strchr(col->seen.ambiguous, c->usual_point))
            doubt = col;
    }
    c->point = c->options.point;
    if (c->point == 0)
        c->point = (char)(evidence[0] == evidence[1] ? c->usual_point : marks[evidence[1] > evidence[0]]);
    return c->options.point != 0 || doubt == NULL || evidence[0] != evidence[1] ||
           refuse(f,
                  "%s in the column %s may have decimals or thousands; give the decimal mark: --decimal . or "
                  "--decimal ,",
                  QUOTE(span_of(doubt->seen.ambiguous)), QUOTE(dict_key(doubt)));
}

bool columns_decide(columns *c, fault *f) {
    DICT_EACH (column, col, &c->by_name)
        decide_role(c, col);
    return decide_point(c, f);
}
