/* Deciding from their cells which columns are numbers, and which decimal mark those use. */
#include "clients/cli/input/columns.h"

#include <ctype.h>

enum { SHORTEST_CODE = 6, PROSE_SPACES = 3, NUMBERS_TO_A_WORD = 3 };

static const char marks[2] = {'.', ','};

bool cell_is_missing(const cell *x, role r) {
    static const char *const anywhere[] = {"NA",  "N/A",  "n/a",  "#N/A", "NaN",
                                           "nan", "NULL", "null", "<NA>", "\\N"};
    /* These could be categories. */
    static const char *const among_numbers[] = {"na", "n/a", "nan", "null", "none", "nil",
                                                "?",  "-",   "--",  ".",    NULL};
    if (x->kind == CELL_NUMBER || x->kind == CELL_NESTED)
        return false;
    if (x->text.size == 0 || x->text.size > 4)
        return x->text.size == 0;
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
    for (size_t m = 0; m < 2; m++)
        parsed[m] = number_parse_amount(text, marks[m], &values[m]) && isfinite(values[m]);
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
        col->seen = (column_survey){0};
}

void columns_survey(columns *c, const buffer *cells) {
    c->rows++;
    for (size_t i = 0; i < BUFFER_COUNT(cells, cell); i++) {
        const cell *x = &BUFFER_ITEMS(cells, cell)[i];
        if (x->column->role == ROLE_UNDECIDED || x->column->role == ROLE_NUMBER)
            note_cell(x);
    }
}

bool columns_undecided(const columns *c) {
    DICT_EACH (column, col, &c->by_name)
        if (col->role == ROLE_UNDECIDED && col->position > 0)
            return true;
    return false;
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
