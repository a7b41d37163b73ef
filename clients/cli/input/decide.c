/* From what a survey saw: the role of each new column, and how this file writes its numbers and dates. */
#include "clients/cli/input/columns.h"

/* A column is of numbers, or of dates, if three of four filled cells are. */
static bool is_most(size_t count, const column_survey *seen) {
    return count > 0 && 4 * count >= 3 * seen->filled;
}

/* The order that the flag or the cells give, or else the model's. */
static date_order order_of_dates(const columns *c, const file_column *col) {
    const size_t *dates = col->seen.dates;
    if (c->options.order != DATE_NO_ORDER)
        return c->options.order;
    if (dates[DATE_DAY_FIRST] == dates[DATE_MONTH_FIRST])
        return col->full_role.order;
    return dates[DATE_DAY_FIRST] > dates[DATE_MONTH_FIRST] ? DATE_DAY_FIRST : DATE_MONTH_FIRST;
}

bool column_has_unclear_dates(const file_column *col) {
    const column_survey *seen = &col->seen;
    return is_most(seen->dates[DATE_DAY_FIRST], seen) && !is_most(seen->dates[col->order], seen);
}

/* Hashes and long ids often happen to be all digits, and are no quantities for that. */
static role role_from_cells(const columns *c, file_column *col) {
    const column_survey *seen = &col->seen;
    bool are_hashes = seen->numbers < seen->filled && seen->codes == seen->filled;
    bool are_numbers = !are_hashes && is_most(seen->numbers, seen);
    if (c->keeps_strings_exact)
        return are_numbers && col->declared != ROLE_CATEGORY ? ROLE_NUMBER : ROLE_CATEGORY;
    if (col->declared == ROLE_CATEGORY)
        return ROLE_CATEGORY;
    if (is_most(seen->dates[col->order], seen))
        return ROLE_DATE;
    col->is_id = !column_has_unclear_dates(col) && ids_fill_column(c, col);
    if (col->is_id)
        return ROLE_IGNORED;
    return are_numbers && 2 * seen->long_wholes < seen->filled ? ROLE_NUMBER : ROLE_CATEGORY;
}

/* "NA" is R's word for no value, but among codes such as EU and AS it is one of them. */
static void describe_categories(const columns *c, file_column *col) {
    const column_survey *seen = &col->seen;
    if (c->keeps_strings_exact)
        col->full_role.is_exact = true;
    else if (2 * seen->capitals > seen->filled && !c->absent->is_given)
        col->full_role.keeps_na = true;
    else if (seen->has_leading_zero && seen->digit_runs == seen->filled &&
             seen->digit_run_size <= MAX_PADDED_DIGITS)
        col->full_role.digits = (unsigned)seen->digit_run_size;
}

/* One word among numbers is likely a mistake, and is reported as a bad row. A word that comes again, such as
 * "more" among counts, is meant. So is any among JSON's strings, which their writer did not call numbers. */
static void decide_role(columns *c, file_column *col) {
    col->order = order_of_dates(c, col);
    if (col->role == ROLE_UNDECIDED && col->seen.filled > 0) {
        column_set_role(col, role_from_cells(c, col));
        c->changed = true;
    }
    bool means_words = col->seen.repeats_a_word || col->seen.has_quoted_number;
    if (col->role == ROLE_NUMBER && means_words && !col->is_chosen && !col->takes_words) {
        col->takes_words = true;
        c->changed = true;
    }
    if (col->model_has_role)
        return;
    if (col->role == ROLE_CATEGORY)
        describe_categories(c, col);
    if (col->role == ROLE_DATE)
        col->full_role.order = col->order;
}

static void describe_numbers(const columns *c, file_column *col) {
    if (col->role == ROLE_NUMBER && !col->model_has_role)
        col->full_role.has_decimal_comma = c->decimal_mark == ',';
}

void column_decide_late(columns *c, const cell *first) {
    column_survey_cell(c, first);
    decide_role(c, first->column);
    describe_numbers(c, first->column);
}

/* The mark of a file whose cells do not show it. */
static bool assume_mark(columns *c, const file_column *ambiguous, fault *f) {
    const char *noted = json_string_value(json_object_get(c->model.notes, "decimal"));
    if (noted != NULL && (noted[0] == '.' || noted[0] == ',')) {
        c->decimal_mark = noted[0];
        return true;
    }
    c->decimal_mark = c->usual_mark;
    return ambiguous == NULL || refuse(f,
                                       "%s in the column %s may have decimals or thousands; give the decimal "
                                       "mark: --decimal . or --decimal ,",
                                       QUOTE(span_of(ambiguous->seen.ambiguous)), QUOTE(dict_key(ambiguous)));
}

static bool decide_mark(columns *c, fault *f) {
    size_t evidence[2] = {0};
    const file_column *ambiguous = NULL;
    DICT_EACH (file_column, col, &c->by_name) {
        for (size_t m = 0; column_holds_quantities(c, col) && m < 2; m++)
            evidence[m] += col->seen.only_with[m];
        /* "1.234" is in doubt only where a decimal comma is usual, and "1,234" only where it is not. */
        if (column_holds_quantities(c, col) && col->seen.ambiguous[0] && !col->seen.has_quoted_number &&
            !strchr(col->seen.ambiguous, c->usual_mark))
            ambiguous = col;
    }
    if (c->options.decimal_mark == 0 && evidence[0] == evidence[1])
        return assume_mark(c, ambiguous, f);
    c->decimal_mark =
        (char)(c->options.decimal_mark ? c->options.decimal_mark : decimal_marks[evidence[1] > evidence[0]]);
    if (c->options.decimal_mark != 0 || c->decimal_mark != c->usual_mark) {
        c->mark_to_note = c->decimal_mark;
        c->changed = true;
    }
    return true;
}

bool columns_decide(columns *c, fault *f) {
    c->changed |= c->options.absent.is_given;
    DICT_EACH (file_column, col, &c->by_name)
        decide_role(c, col);
    if (!decide_mark(c, f))
        return false;
    DICT_EACH (file_column, col, &c->by_name)
        describe_numbers(c, col);
    return true;
}
