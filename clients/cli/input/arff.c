/* Weka's ARFF: a header that declares each attribute, and then rows, which are dense (1,'a b',?) or sparse
 * ({0 1, 1 'a b'}). The label is the last attribute, unless another is named as one. */
#include "clients/cli/input/formats.h"

typedef struct {
    file_column *column;
    buffer unlisted; /* what a sparse row means by leaving it out: 0, or a nominal attribute's first value */
} attribute;

static size_t attribute_count(const reader *r) {
    return BUFFER_COUNT(&r->attributes, attribute);
}

void attributes_fini(buffer *attributes) {
    for (size_t i = 0; i < BUFFER_COUNT(attributes, attribute); i++)
        buffer_fini(&BUFFER_ITEMS(attributes, attribute)[i].unlisted);
    buffer_fini(attributes);
}

static bool take_quoted(span *rest, buffer *out, fault *f) {
    for (size_t i = 1; i < rest->size; i++) {
        char c = rest->data[i];
        if (c == rest->data[0]) {
            *rest = span_after(*rest, i + 1);
            return true;
        }
        if (c == '\\' && i + 1 < rest->size) {
            c = rest->data[++i];
            c = (char)(c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c);
        }
        buffer_append(out, &c, 1);
    }
    return refuse(f, "a quote is not closed");
}

/* Takes one value, which is quoted or else runs up to one of `ends`. It lies in `rest`, or in `scratch`,
 * which must have room for it. A missing value is empty. */
static bool take_value(span *rest, const char *ends, buffer *scratch, span *value, fault *f) {
    *rest = text_trim(*rest);
    if (rest->size > 0 && (rest->data[0] == '\'' || rest->data[0] == '"')) {
        size_t start = scratch->size;
        if (!take_quoted(rest, scratch, f))
            return false;
        *value = text_trim(span_after(buffer_span(scratch), start));
    } else {
        size_t size = 0;
        while (size < rest->size && strchr(ends, rest->data[size]) == NULL)
            size++;
        *value = text_trim((span){rest->data, size});
        value->size = span_is(*value, "?") ? 0 : value->size;
        *rest = span_after(*rest, size);
    }
    *rest = text_trim(*rest);
    return true;
}

static bool take_comma(span *rest) {
    bool found = span_starts(*rest, span_of(","));
    *rest = span_after(*rest, found);
    return found;
}

/* The next line that is no comment, with room in `scratch` for all its values. */
static read_status next_line(reader *r, span *line, fault *f) {
    read_status status;
    do
        status = reader_next_line(r, line, f);
    while (status == READ_OK && span_starts(text_trim(*line), span_of("%")));
    buffer_clear(&r->scratch);
    if (status == READ_OK && !buffer_reserve(&r->scratch, line->size))
        return read_as(READ_FAILED, fail_memory(f));
    return status;
}

static bool read_type_of(reader *r, attribute *a, span type, fault *f) {
    span unlisted = span_of("0");
    if (span_starts(type, span_of("{"))) {
        a->column->declared = ROLE_CATEGORY;
        type = span_after(type, 1);
        if (!take_value(&type, ",}", &r->scratch, &unlisted, f))
            return false;
    } else {
        span word = take_word(&type);
        if (is_one_of(word, (const char *const[]){"string", NULL}))
            a->column->declared = ROLE_TEXT;
        else if (!is_one_of(word, (const char *const[]){"numeric", "real", "integer", "date", NULL}))
            return refuse(f, "the type %s is not numeric, string, date or a list of values", QUOTE(word));
        unlisted.size = a->column->declared != ROLE_TEXT;
    }
    return buffer_append(&a->unlisted, unlisted.data, unlisted.size) || fail_memory(f);
}

static bool read_attribute(reader *r, span rest, fault *f) {
    span name;
    if (!take_value(&rest, " \t{", &r->scratch, &name, f))
        return false;
    file_column *col = columns_ensure(&r->columns, name, f);
    if (col == NULL)
        return false;
    if (col->position != attribute_count(r) + 1)
        return refuse(f, "two attributes are named %s", QUOTE(name));
    if (!buffer_append(&r->attributes, &(attribute){col}, sizeof(attribute)))
        return fail_memory(f);
    r->columns.usual_label = col;
    return read_type_of(r, &BUFFER_ITEMS(&r->attributes, attribute)[col->position - 1], rest, f);
}

static bool begin(reader *r, fault *f) {
    r->columns.options.decimal_mark = '.';
    reader_rewind(r, EXTENT_SURVEY);
    span line;
    for (read_status status; (status = next_line(r, &line, f)) != READ_END;) {
        if (status != READ_OK)
            return false;
        span keyword = take_word(&line);
        if (is_one_of(keyword, (const char *const[]){"@data", NULL})) {
            r->data_line = r->row_number;
            return true;
        }
        if (is_one_of(keyword, (const char *const[]){"@attribute", NULL})) {
            if (!read_attribute(r, line, f))
                return false;
        } else if (!is_one_of(keyword, (const char *const[]){"@relation", NULL})) {
            return refuse(f, "%s is not @relation, @attribute or @data", QUOTE(keyword));
        }
    }
    r->row_number = 0;
    return refuse(f, "there is no @data line%s",
                  r->lines.source.seekable ? "" : " among a pipe's first lines");
}

static bool read_dense(reader *r, span rest, cell *cells, fault *f) {
    size_t count = 0;
    do {
        span value;
        if (!take_value(&rest, ",", &r->scratch, &value, f))
            return false;
        if (count < attribute_count(r))
            cells[count].text = value;
        count++;
    } while (take_comma(&rest));
    if (rest.size > 0)
        return refuse(f, "%s follows a quoted value with no comma between", QUOTE(rest));
    return count == attribute_count(r) || refuse(f, "the row has %zu value%s for %zu attributes", count,
                                                 count == 1 ? "" : "s", attribute_count(r));
}

static bool read_sparse(reader *r, span rest, cell *cells, fault *f) {
    for (rest = text_trim(span_after(rest, 1)); !span_is(rest, "}"); take_comma(&rest)) {
        span word = take_word(&rest);
        double place = -1;
        if (!number_parse(word, &place) || place != trunc(place) || place < 0 ||
            place >= (double)attribute_count(r))
            return refuse(f, "a sparse row must be {index value, ...}, and %s is no attribute's index",
                          QUOTE(word));
        if (!take_value(&rest, ",}", &r->scratch, &cells[(size_t)place].text, f))
            return false;
    }
    return true;
}

static read_status next_cells(reader *r, fault *f) {
    span line;
    read_status status;
    do
        status = next_line(r, &line, f);
    while (status == READ_OK && r->row_number <= r->data_line);
    if (status != READ_OK)
        return status;
    cell *cells = buffer_extend(&r->cells, attribute_count(r) * sizeof *cells);
    if (cells == NULL)
        return read_as(READ_FAILED, fail_memory(f));
    for (size_t i = 0; i < attribute_count(r); i++) {
        const attribute *a = &BUFFER_ITEMS(&r->attributes, attribute)[i];
        cells[i] = (cell){a->column, CELL_RAW, .text = buffer_span(&a->unlisted)};
    }
    line = text_trim(line);
    return read_as(READ_BAD,
                   line.data[0] == '{' ? read_sparse(r, line, cells, f) : read_dense(r, line, cells, f));
}

const format format_arff = {"arff", (const char *const[]){"arff", NULL}, .cells = next_cells, .begin = begin};
