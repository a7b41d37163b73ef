/* From the cells of one row to the example that a producer would send. */
#include "clients/cli/input/columns.h"

#include <stdio.h>

enum { NUMERAL_BYTES = 32 };

static span cell_text(const cell *x, char numeral[NUMERAL_BYTES]) {
    if (x->kind != CELL_NUMBER || x->text.size > 0)
        return x->text;
    return (span){numeral, (size_t)snprintf(numeral, NUMERAL_BYTES, "%.15g", x->number)};
}

static bool convert_label(const columns *c, const cell *x, example *e, fault *f) {
    if (e->label.text.size > 0)
        return refuse(f, "the row has several labels, and an example takes one");
    if (x->kind == CELL_NUMBER && x->text.size == 0)
        return refuse(f, "the label %g is not a whole number, so it names no class", x->number);
    if (x->kind == CELL_NUMBER && !is_digit(x->text.data[x->text.size - 1])) {
        e->label = (file_label){true, (int64_t)x->number, x->text}; /* true or false */
        return true;
    }
    return label_parse(x->text, c->point, &e->label, f);
}

static bool add_number(const columns *c, const column *col, double value, example *e, fault *f) {
    if (!c->options.by_column)
        return example_add_number(e, dict_key(col), value, f);
    if (!number_fits(value))
        return refuse_feature(0, value, f);
    example_add_cell(e, (table_cell){.column = (uint32_t)col->position - 1, .number = (float)value});
    return true;
}

static void add_category(const columns *c, const column *col, span category, example *e) {
    if (c->options.by_column)
        example_add_cell(e,
                         (table_cell){category.data, (uint32_t)col->position - 1, {(uint32_t)category.size}});
    else
        example_add_category(e, dict_key(col), category);
}

static bool convert_number(const columns *c, const cell *x, example *e, fault *f) {
    double value = x->number;
    if (x->kind == CELL_NUMBER || number_parse_amount(x->text, c->point, &value))
        return add_number(c, x->column, value, e, f) ||
               fail_at(f, "in the column %s, ", QUOTE(dict_key(x->column)));
    span name = dict_key(x->column);
    if (number_parse_amount(x->text, c->point == '.' ? ',' : '.', &value))
        return refuse(f, "%s in the column %s is not a number with the decimal mark \"%c\"; see --decimal",
                      QUOTE(x->text), QUOTE(name), c->point);
    return refuse(f, "%s in the column %s is not a number%s", QUOTE(x->text), QUOTE(name),
                  x->column->kept ? "" : "; if the column holds categories, name it with --categorical");
}

static bool convert_cell(columns *c, const cell *x, example *e, fault *f) {
    column *col = x->column;
    char numeral[NUMERAL_BYTES];
    if (x->kind == CELL_NESTED)
        return refuse(f, "%s holds an object or a list that is not of strings; leave it out with --ignore",
                      QUOTE(dict_key(col)));
    if (col->role == ROLE_UNDECIDED)
        column_decide_late(c, x);
    if (col->role == ROLE_LABEL)
        return convert_label(c, x, e, f);
    if (col->role == ROLE_NUMBER)
        return convert_number(c, x, e, f);
    if (col->role == ROLE_CATEGORY)
        add_category(c, col, cell_text(x, numeral), e);
    else if (col->text.data != NULL || x->kind == CELL_NUMBER)
        example_add_text(e, cell_text(x, numeral));
    else
        col->text = x->text;
    return true;
}

/* Texts are joined in the model's order of columns, whatever the file's. */
static void add_texts(columns *c, example *e) {
    for (size_t i = 0; i < BUFFER_COUNT(&c->text_columns, column *); i++) {
        column *col = BUFFER_ITEMS(&c->text_columns, column *)[i];
        if (col->text.data != NULL)
            example_add_text(e, col->text);
        col->text = (span){0};
    }
}

bool columns_convert(columns *c, const buffer *cells, bool label_only, example *e, fault *f) {
    bool ok = true;
    for (size_t i = 0; ok && i < BUFFER_COUNT(cells, cell); i++) {
        const cell *x = &BUFFER_ITEMS(cells, cell)[i];
        role r = x->column->role;
        bool wanted = r == ROLE_LABEL ? c->options.needs_label : r != ROLE_IGNORED && !label_only;
        if (wanted && !cell_is_missing(x, r))
            ok = convert_cell(c, x, e, f);
    }
    add_texts(c, e);
    return ok;
}
