#include "clients/cli/input/json_text.h"

/* Takes one character, and says whether it is outside any string. */
static bool scan_character(json_scan *w, char c) {
    bool was_in_string = w->in_string;
    if (c == '"' && !w->after_backslash)
        w->in_string = !w->in_string;
    w->after_backslash = w->in_string && c == '\\' && !w->after_backslash;
    return !was_in_string && !w->in_string;
}

/* What a character outside strings becomes. */
static char split_at(array_splitter *s, char c) {
    if (c == '[' || c == '{')
        return (char)(s->depth++ == 0 && c == '[' ? ' ' : c);
    if ((c == ']' || c == '}') && s->depth > 0)
        return (char)(--s->depth == 0 && c == ']' ? '\n' : c);
    if (c == ',' && s->depth == 1)
        return '\n';
    return (char)(c == '\n' && s->depth > 0 ? ' ' : c);
}

void array_split(array_splitter *s, char *text, size_t size) {
    static const char before_json[] = " \t\n\xEF\xBB\xBF"; /* white space, and a byte-order mark */
    size_t start = 0;
    while (s->is_possible && start < size && strchr(before_json, text[start]) != NULL)
        start++;
    if (s->is_possible && start < size) {
        s->is_possible = false;
        s->is_array = text[start] == '[';
    }
    for (size_t i = start; s->is_array && i < size; i++)
        if (scan_character(&s->scan, text[i]))
            text[i] = split_at(s, text[i]);
}

static size_t number_size(span text) {
    size_t size = 0;
    while (size < text.size && strchr("0123456789+-.eE", text.data[size]) != NULL)
        size++;
    return size;
}

static bool is_long_integer(span number) {
    enum { DIGITS_OF_INT64 = 19 };
    span digits = span_after(number, span_starts(number, span_of("-")));
    return digits.size >= DIGITS_OF_INT64 && span_count_within(digits, '0', '9') == digits.size;
}

void json_repair(span line, buffer *out) {
    json_scan scan = {0};
    while (line.size > 0) {
        bool is_outside = scan_character(&scan, line.data[0]);
        span piece = {line.data, is_outside ? size_max(number_size(line), 1) : 1};
        if (is_outside && span_starts(line, span_of("NaN"))) {
            piece.size = strlen("NaN");
            buffer_printf(out, "null");
        } else if (is_outside && is_long_integer(piece)) {
            buffer_printf(out, "\"%.*s\"", (int)piece.size, piece.data);
        } else {
            buffer_append(out, piece.data, piece.size);
        }
        line = span_after(line, piece.size);
    }
}
