/* JSON Lines: one object a line, whose keys are columns. An "x" that is a map or a list of numbers is read as
 * the protocol reads it. */
#include "clients/cli/input/reader.h"

#include <inttypes.h>

/* A whole number also gets its digits, for when it is a label or a category. They are kept in the parsed
 * object. */
static cell number_cell(reader *r, column *col, const json_t *value) {
    cell x = {col, CELL_NUMBER, {"", 0}, json_number_value(value)};
    bool whole = json_is_integer(value) || (fabs(x.number) < 0x1p53 && x.number == trunc(x.number));
    if (!whole || col->role == ROLE_NUMBER)
        return x;
    json_t *digits = json_sprintf("%" PRId64, json_is_integer(value) ? (int64_t)json_integer_value(value)
                                                                     : (int64_t)x.number);
    if (json_array_append_new(r->json, digits) == 0)
        x.text = (span){json_string_value(digits), json_string_length(digits)};
    return x;
}

static void add_cell(reader *r, column *col, const json_t *value, bool in_list) {
    cell x = {col, CELL_NESTED, {"", 0}, 0};
    if (json_is_string(value))
        x = (cell){col, CELL_STRING, text_trim((span){json_string_value(value), json_string_length(value)}),
                   0};
    else if (json_is_boolean(value) && !in_list)
        x = (cell){col, CELL_NUMBER, span_of(json_is_true(value) ? "true" : "false"), json_is_true(value)};
    else if (json_is_number(value) && !in_list)
        x = number_cell(r, col, value);
    if (!json_is_null(value))
        buffer_append(&r->cells, &x, sizeof x);
}

static bool add_member(reader *r, const char *key, const json_t *value, fault *f) {
    column *col = columns_meet(&r->columns, span_of(key), f);
    if (col == NULL)
        return false;
    if (!json_is_array(value))
        add_cell(r, col, value, false);
    for (size_t i = 0; i < json_array_size(value); i++)
        add_cell(r, col, json_array_get(value, i), true);
    return true;
}

static bool add_x(reader *r, json_t *x, fault *f) {
    for (size_t i = 0; i < json_array_size(x); i++) {
        const json_t *value = json_array_get(x, i);
        if (!json_is_number(value))
            return refuse(f, "x[%zu] is not a number", i);
        if (!example_add_indexed(&r->example, i, json_number_value(value), f))
            return false;
    }
    for (void *at = json_object_iter(x); at != NULL; at = json_object_iter_next(x, at))
        if (!add_member(r, json_object_iter_key(at), json_object_iter_value(at), f))
            return false;
    return true;
}

static bool add_members(reader *r, json_t *row, fault *f) {
    for (void *at = json_object_iter(row); at != NULL; at = json_object_iter_next(row, at)) {
        const char *key = json_object_iter_key(at);
        json_t *value = json_object_iter_value(at);
        bool is_x =
            strcmp(key, "x") == 0 && (json_is_object(value) || json_is_number(json_array_get(value, 0)));
        if (!(is_x ? add_x(r, value, f) : add_member(r, key, value, f)))
            return false;
    }
    return true;
}

static bool parse_row(reader *r, span line, fault *f) {
    json_error_t why;
    json_t *row = json_loadb(line.data, line.size, JSON_REJECT_DUPLICATES, &why);
    json_decref(r->json);
    r->json = json_array(); /* keeps alive all that the cells point into */
    bool is_object = json_is_object(row);
    if (row != NULL && json_array_append_new(r->json, row) != 0)
        return fail_memory(f);
    if (is_object)
        return add_members(r, row, f);
    if (text_trim(line).data[0] == '[')
        return refuse(f,
                      "this is a JSON array, but JSON Lines has one object a line; jq -c '.[]' converts it");
    return refuse(f, "the line is not one JSON object: %s, at character %d", QUOTE(span_of(why.text)),
                  why.column);
}

static read_status next_cells(reader *r, fault *f) {
    span line;
    read_status status = reader_next_line(r, &line, f);
    return status == READ_OK ? read_as(READ_BAD, parse_row(r, line, f)) : status;
}

const format format_jsonl = {"jsonl", (const char *const[]){"jsonl", "ndjson", "json", NULL},
                             .cells = next_cells};
