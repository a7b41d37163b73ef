/* From the cells of one row to the example that a producer would send. */
#include "clients/cli/input/columns.h"

#include <stdio.h>
#include <stdlib.h>

enum { NUMERAL_BYTES = 32 };

static span cell_text(const cell *x, char numeral[NUMERAL_BYTES]) {
    if (x->kind != CELL_NUMERIC || x->text.size > 0)
        return x->text;
    return (span){numeral, (size_t)snprintf(numeral, NUMERAL_BYTES, "%.15g", x->number)};
}

static bool convert_target(const columns *c, const cell *x, example *e, fault *f) {
    char numeral[NUMERAL_BYTES];
    if (cell_is_missing(c, x, &(field_role){FIELD_NUMBER}))
        return refuse(f, "the row has no target: %s stands for none", QUOTE(cell_text(x, numeral)));
    if (x->kind != CELL_NUMERIC || x->text.size > 0)
        return target_parse(x->text, c->decimal_mark, e, f);
    e->label.text = span_of("a number"); /* JSON keeps no spelling of a fraction */
    e->target = x->number;
    return true;
}

static bool convert_label(const columns *c, const cell *x, example *e, fault *f) {
    if (e->label.text.size > 0)
        return refuse(f, "the row has several labels, and an example takes one");
    if (c->options.has_targets)
        return convert_target(c, x, e, f);
    if (x->kind == CELL_NUMERIC && x->text.size == 0)
        return refuse(f, "the label %g is not a whole number, so it names no class; " AMOUNTS_HINT,
                      x->number);
    if (x->kind == CELL_NUMERIC && !is_digit(x->text.data[x->text.size - 1])) {
        e->label = (file_label){true, (int64_t)x->number, x->text}; /* true or false */
        return true;
    }
    if (!label_parse(x->text, c->decimal_mark, &e->label, f))
        return false;
    e->label.may_mean_none = !x->is_quoted && absent_has(c->absent, x->text);
    return true;
}

static bool convert_weight(const columns *c, const cell *x, example *e, fault *f) {
    char numeral[NUMERAL_BYTES];
    e->weight = x->number;
    bool is_number = x->kind == CELL_NUMERIC || number_parse_amount(x->text, c->decimal_mark, &e->weight);
    return (is_number && fits_float(e->weight) && e->weight >= 0) ||
           refuse(f, "the weight %s is not a number from 0", QUOTE(cell_text(x, numeral)));
}

/* A whole number in its plain spelling is an integer, as a producer or a DataFrame would have it. */
static bool convert_key(const cell *x, example *e, fault *f) {
    char numeral[NUMERAL_BYTES];
    if (x->kind == CELL_NESTED || (x->kind == CELL_NUMERIC && x->text.size == 0))
        return refuse(f, "the key must be a whole number or a string");
    if (x->text.size > MAX_LABEL_BYTES)
        return refuse(f, "the key %s is over the limit of %d bytes", QUOTE(x->text), MAX_LABEL_BYTES);
    snprintf(numeral, sizeof numeral, "%.*s", (int)x->text.size, x->text.data);
    long long number = strtoll(numeral, NULL, 10);
    snprintf(numeral, sizeof numeral, "%lld", number);
    e->key = (file_label){!x->is_quoted && span_is(x->text, numeral), number, x->text};
    return true;
}

static bool add_number(const columns *c, const file_column *col, double value, example *e, fault *f) {
    if (!c->options.by_column)
        return example_add_number(e, dict_key(col), value, f);
    if (!fits_float(value))
        return refuse_feature(0, value, f);
    example_add_cell(e, (table_cell){.column = (uint32_t)col->position - 1, .number = (float)value});
    return true;
}

static inline void add_category(const columns *c, const file_column *col, span category, example *e) {
    if (c->options.by_column)
        example_add_cell(e,
                         (table_cell){category.data, (uint32_t)col->position - 1, {(uint32_t)category.size}});
    else
        example_add_category(e, dict_key(col), category);
}

static bool convert_number(const columns *c, const cell *x, example *e, fault *f) {
    double value = x->number;
    if (x->kind == CELL_NUMERIC || number_parse_amount(x->text, c->decimal_mark, &value))
        return add_number(c, x->column, value, e, f) ||
               fail_at(f, "in the column %s, ", QUOTE(dict_key(x->column)));
    span name = dict_key(x->column);
    bool has_other_mark = number_parse_amount(x->text, c->decimal_mark == '.' ? ',' : '.', &value);
    if (has_other_mark && !(x->is_quoted && x->column->takes_words))
        return refuse(f, "%s in the column %s is not a number with the decimal mark \"%c\"; see --decimal",
                      QUOTE(x->text), QUOTE(name), c->decimal_mark);
    if (x->column->takes_words) {
        add_category(c, x->column, x->text, e);
        return true;
    }
    return refuse(f, "%s in the column %s is not a number%s", QUOTE(x->text), QUOTE(name),
                  x->column->is_learned ? ""
                                        : "; if the column holds categories, name it with --categorical");
}

/* The daemon makes a date's features. It gets the cell as it is, unless that has another order than the
 * model's. */
static bool convert_date(const columns *c, file_column *col, span text, example *e, fault *f) {
    moment when;
    date_order order = col->order;
    bool is_date = date_parse(text, order, &when);
    if (!is_date) {
        order = order == DATE_DAY_FIRST || !date_parse(text, DATE_DAY_FIRST, &when) ? DATE_MONTH_FIRST
                                                                                    : DATE_DAY_FIRST;
        is_date = date_parse(text, order, &when);
    }
    bool is_unclear = is_date && col->order == DATE_NO_ORDER && order == DATE_DAY_FIRST &&
                      date_parse(text, DATE_MONTH_FIRST, &(moment){0});
    if (is_unclear && (col->is_learned || col->is_chosen))
        return refuse(f,
                      "%s in the column %s may have the day or the month first; give --date-order dmy or mdy",
                      QUOTE(text), QUOTE(dict_key(col)));
    if (is_date && !is_unclear && order != col->full_role.order &&
        buffer_reserve(&col->text, DATE_TEXT_BYTES))
        text = date_spell(&when, col->text.data);
    add_category(c, col, text, e);
    return !col->text.failed || fail_memory(f);
}

static bool hold_text(file_column *col, span text, fault *f) {
    if (col->text.size > 0)
        buffer_append(&col->text, " ", 1);
    return buffer_append(&col->text, text.data, text.size) || fail_memory(f);
}

static bool convert_cell(columns *c, const cell *x, example *e, fault *f) {
    file_column *col = x->column;
    char numeral[NUMERAL_BYTES];
    if (x->kind == CELL_NESTED)
        return refuse(f, "%s holds a list that is not of strings; leave it out with --ignore",
                      QUOTE(dict_key(col)));
    switch (col->role) {
    case ROLE_NUMBER:
        return convert_number(c, x, e, f);
    case ROLE_LABEL:
        return convert_label(c, x, e, f);
    case ROLE_WEIGHT:
        return convert_weight(c, x, e, f);
    case ROLE_DATE:
        return convert_date(c, col, cell_text(x, numeral), e, f);
    case ROLE_TEXT:
        return hold_text(col, cell_text(x, numeral), f);
    default:
        add_category(c, col, cell_text(x, numeral), e);
        return true;
    }
}

/* Texts are joined in the model's order of columns, whatever the file's. */
static void add_texts(columns *c, example *e) {
    for (size_t i = 0; i < BUFFER_COUNT(&c->text_columns, file_column *); i++) {
        file_column *col = BUFFER_ITEMS(&c->text_columns, file_column *)[i];
        if (col->text.size > 0)
            example_add_text(e, buffer_span(&col->text));
        buffer_clear(&col->text);
    }
}

/* Whether a word for no value is a label depends on the model's classes, so that is settled later. */
static bool is_wanted(columns *c, const cell *x, bool label_only) {
    file_column *col = x->column;
    if (col->role == ROLE_LABEL)
        return c->options.needs_label &&
               (x->kind == CELL_NUMERIC || x->kind == CELL_NESTED || x->text.size > 0);
    if (col->role == ROLE_IGNORED || label_only || (col->role == ROLE_WEIGHT && !c->options.needs_label))
        return false;
    if (col->role == ROLE_UNDECIDED && !cell_is_missing(c, x, &col->full_role))
        column_decide_late(c, x);
    return !cell_is_missing(c, x, &col->full_role);
}

bool columns_convert(columns *c, const buffer *cells, bool label_only, example *e, fault *f) {
    const file_column *key =
        label_only || (c->options.needs_label && !c->options.is_feedback) ? NULL : c->key;
    bool ok = true;
    for (size_t i = 0; ok && i < BUFFER_COUNT(cells, cell); i++) {
        const cell *x = &BUFFER_ITEMS(cells, cell)[i];
        if (key != NULL && x->column == key)
            ok = convert_key(x, e, f);
        if (ok && is_wanted(c, x, label_only))
            ok = convert_cell(c, x, e, f);
    }
    add_texts(c, e);
    return ok && (key == NULL || e->key.text.size > 0 || refuse(f, "the row has no key"));
}
