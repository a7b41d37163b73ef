/* JSON Lines: one object a line, whose keys are columns. A JSON array of objects arrives here in that form
 * too. As on the wire, an object inside one is flattened, and "x", "indices" and "values" may hold integer
 * features. */
#include "clients/cli/input/formats.h"

#include <inttypes.h>

/* A whole number also gets its digits, for when it is a label or a category. They are kept in the parsed
 * object. */
static cell number_cell(reader *r, file_column *col, const json_t *value) {
    cell x = {col, CELL_NUMERIC, .text = {"", 0}, json_number_value(value)};
    bool whole = json_is_integer(value) || (fabs(x.number) < 0x1p53 && x.number == trunc(x.number));
    if (!whole || col->role == ROLE_NUMBER)
        return x;
    json_t *digits = json_sprintf("%" PRId64, json_is_integer(value) ? (int64_t)json_integer_value(value)
                                                                     : (int64_t)x.number);
    if (json_array_append_new(r->json, digits) == 0)
        x.text = (span){json_string_value(digits), json_string_length(digits)};
    return x;
}

/* A string is read as the same cell of a CSV file would be, unless it is one of a list of tags. */
static void add_cell(reader *r, file_column *col, const json_t *value, bool in_list) {
    cell x = {col, CELL_NESTED, .text = {"", 0}};
    if (json_is_string(value)) {
        x.kind = in_list || r->columns.keeps_strings_exact ? CELL_STRING : CELL_RAW;
        x.is_quoted = true;
        x.text = text_trim((span){json_string_value(value), json_string_length(value)});
    } else if (json_is_boolean(value) && !in_list) {
        x = (cell){col, CELL_NUMERIC, .text = span_of(json_is_true(value) ? "true" : "false"),
                   json_is_true(value)};
    } else if (json_is_number(value) && (!in_list || col->role == ROLE_CATEGORY)) {
        x = number_cell(r, col, value);
    }
    if (!json_is_null(value))
        buffer_append(&r->cells, &x, sizeof x);
}

static bool add_column(reader *r, span name, const json_t *value, fault *f) {
    file_column *col = columns_ensure(&r->columns, name, f);
    if (col == NULL)
        return false;
    if (!json_is_array(value))
        add_cell(r, col, value, false);
    for (size_t i = 0; i < json_array_size(value); i++)
        add_cell(r, col, json_array_get(value, i), true);
    return true;
}

/* `scratch` holds the names of the objects around it, each with a dot. An object is a column too if a flag or
 * the model leaves it out whole. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_DEPTH
static bool add_member(reader *r, const char *key, json_t *value, size_t depth, fault *f) {
    size_t start = r->scratch.size;
    span own = text_trim(span_of(key));
    if (!buffer_append(&r->scratch, own.data, own.size))
        return fail_memory(f);
    bool ok = true;
    if (!json_is_object(value) || columns_leave_out(&r->columns, buffer_span(&r->scratch))) {
        ok = add_column(r, buffer_span(&r->scratch), value, f);
    } else if (depth == MAX_DEPTH) {
        ok = refuse(f, "objects are nested deeper than the limit of %d", MAX_DEPTH);
    } else {
        buffer_append(&r->scratch, ".", 1);
        for (void *at = json_object_iter(value); ok && at != NULL; at = json_object_iter_next(value, at))
            ok = add_member(r, json_object_iter_key(at), json_object_iter_value(at), depth + 1, f);
    }
    r->scratch.size = start;
    return ok;
}

/* Either list may be NULL: the indices are then 0, 1, 2..., or the values all 1. */
static bool add_indexed(reader *r, const char *name, const json_t *indices, const json_t *values, fault *f) {
    size_t count = json_array_size(indices ? indices : values);
    if (values != NULL && json_array_size(values) != count)
        return refuse(f, "values has %zu entries for %zu indices", json_array_size(values), count);
    for (size_t i = 0; i < count; i++) {
        const json_t *index = json_array_get(indices, i);
        const json_t *value = json_array_get(values, i);
        if (index != NULL && (!json_is_integer(index) || json_integer_value(index) < 0))
            return refuse(f, "indices[%zu] is not a whole number from 0", i);
        if (value != NULL && !json_is_number(value) && !json_is_null(value))
            return refuse(f, "%s[%zu] is not a number", name, i);
        if (!example_add_indexed(&r->example, index ? (uint64_t)json_integer_value(index) : i,
                                 value ? json_number_value(value) : 1, f))
            return false;
    }
    return true;
}

static bool add_x(reader *r, json_t *x, fault *f) {
    for (void *at = json_object_iter(x); at != NULL; at = json_object_iter_next(x, at))
        if (!add_member(r, json_object_iter_key(at), json_object_iter_value(at), 1, f))
            return false;
    return !json_is_array(x) || add_indexed(r, "x", NULL, x, f);
}

static bool holds_numbers(const json_t *list) {
    size_t i = 0;
    while (json_is_null(json_array_get(list, i)))
        i++;
    return json_is_number(json_array_get(list, i));
}

static bool add_members(reader *r, json_t *row, fault *f) {
    const json_t *indices = json_object_get(row, "indices");
    const json_t *values = json_object_get(row, "values");
    bool is_listed = holds_numbers(indices) && !columns_leave_out(&r->columns, span_of("indices"));
    if (is_listed && !add_indexed(r, "values", indices, json_is_array(values) ? values : NULL, f))
        return false;
    buffer_clear(&r->scratch);
    for (void *at = json_object_iter(row); at != NULL; at = json_object_iter_next(row, at)) {
        const char *key = json_object_iter_key(at);
        json_t *value = json_object_iter_value(at);
        if (is_listed && json_is_array(value) && (value == indices || value == values))
            continue;
        bool is_x = strcmp(key, "x") == 0 && (json_is_object(value) || holds_numbers(value));
        if (!(is_x ? add_x(r, value, f) : add_member(r, key, value, 0, f)))
            return false;
    }
    return true;
}

static json_t *load(reader *r, span line, json_error_t *why) {
    const size_t flags = JSON_REJECT_DUPLICATES | JSON_DECODE_ANY;
    json_t *row = json_loadb(line.data, line.size, flags, why);
    if (row != NULL)
        return row;
    buffer_clear(&r->scratch);
    json_repair(line, &r->scratch);
    return json_loadb(buffer_span(&r->scratch).data, r->scratch.size, flags, why);
}

json_t *jsonl_load_object(reader *r, span line, fault *f) {
    json_error_t why;
    json_t *row = load(r, line, &why);
    if (json_is_object(row))
        return row;
    if (row != NULL)
        (void)refuse(f, "a row must be one JSON object, whose keys are its columns");
    else
        (void)refuse(f, "the row is not one JSON object: %s, at character %d", QUOTE(span_of(why.text)),
                     why.column);
    json_decref(row);
    return NULL;
}

static bool parse_row(reader *r, span line, fault *f) {
    json_t *row = jsonl_load_object(r, line, f);
    json_decref(r->json);
    r->json = json_array(); /* keeps alive all that the cells point into */
    if (row == NULL)
        return false;
    return json_array_append_new(r->json, row) == 0 ? add_members(r, row, f) : fail_memory(f);
}

static read_status next_cells(reader *r, fault *f) {
    span line;
    read_status status = reader_next_line(r, &line, f);
    return status == READ_OK ? read_as(READ_BAD, parse_row(r, line, f)) : status;
}

const format format_jsonl = {"jsonl", (const char *const[]){"jsonl", "ndjson", "json", NULL},
                             .cells = next_cells};
