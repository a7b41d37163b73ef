#include "clients/cli/output/show.h"

#include <stdarg.h>
#include <stdlib.h>

void say(const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    scoped_buffer line = {0};
    text_escape(span_of(message), &line);
    fprintf(stderr, "percept: %s\n", buffer_text(&line));
}

void say_skipped(size_t count, const char *more) {
    if (count > 0)
        say("skipped %s%s", counted((double)count, "bad row").text, more);
}

numeral exact(double value) {
    numeral n;
    for (int digits = 15; digits <= 17; digits++) {
        snprintf(n.text, sizeof n.text, "%.*g", digits, value);
        if (strtod(n.text, NULL) == value)
            break;
    }
    return n;
}

numeral grouped(double count) {
    char digits[24];
    size_t size = size_min((size_t)snprintf(digits, sizeof digits, "%.0f", count), sizeof digits - 1);
    numeral n = {0};
    for (size_t i = 0, at = 0; i < size; i++) {
        if (i > 0 && (size - i) % 3 == 0)
            n.text[at++] = ',';
        n.text[at++] = digits[i];
    }
    return n;
}

numeral counted(double count, const char *noun) {
    numeral n;
    snprintf(n.text, sizeof n.text, "%.31s %s%s", grouped(count).text, noun, count == 1 ? "" : "s");
    return n;
}

numeral percent(double part, double whole) {
    numeral n = {"-"};
    if (whole > 0)
        snprintf(n.text, sizeof n.text, "%.2f%%", 100 * part / whole);
    return n;
}

numeral share(double fraction) {
    return percent(fraction, !isnan(fraction));
}

numeral decimal(double value) {
    numeral n = {"-"};
    if (!isnan(value))
        snprintf(n.text, sizeof n.text, "%.4f", value);
    return n;
}

numeral amount(double value) {
    numeral n = {"-"};
    if (fabs(value) >= 1e4 && fabs(value) < 1e9)
        snprintf(n.text, sizeof n.text, "%s%s", value < 0 ? "-" : "", grouped(fabs(value)).text);
    else if (!isnan(value))
        snprintf(n.text, sizeof n.text, "%.5g", value);
    return n;
}

/* "+ve" and "@home" are harmless labels, and keep their spelling: a formula must call something. */
static void add_cell(buffer *out, span text) {
    char first = (char)(text.size > 0 ? text.data[0] : ' ');
    bool calls = span_has(text, '(') || span_has(text, '|') || span_has(text, '!');
    if (first == '=' || first == '"' || (calls && (first == '+' || first == '-' || first == '@')))
        buffer_append(out, "'", 1);
    text_escape(text, out);
}

void add_label(buffer *out, const percept_value *label) {
    span text;
    text.data = percept_bytes(label, &text.size);
    if (percept_type_of(label) == PERCEPT_INTEGER)
        buffer_printf(out, "%lld", (long long)percept_integer(label));
    else
        add_cell(out, text);
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the protocol's limit
void add_plain(buffer *out, const json_t *value) {
    if (json_is_string(value))
        text_escape((span){json_string_value(value), json_string_length(value)}, out);
    else if (json_is_integer(value))
        buffer_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        buffer_printf(out, "%s", exact(json_real_value(value)).text);
    else if (json_is_boolean(value))
        buffer_printf(out, "%s", json_is_true(value) ? "yes" : "no");
    else if (json_array_size(value) == 0)
        buffer_printf(out, "none");
    for (size_t i = 0; i < json_array_size(value); i++) {
        buffer_printf(out, "%s", i == 0 ? "" : json_is_array(json_array_get(value, i)) ? "; " : ", ");
        add_plain(out, json_array_get(value, i));
    }
}

void add_padded(buffer *out, span text, int width) {
    int spare = abs(width) - (int)text_width(text);
    spare = spare > 0 ? spare : 0;
    buffer_printf(out, "%*s%.*s%*s", width > 0 ? spare : 0, "", (int)text.size, text.data,
                  width < 0 ? spare : 0, "");
}

void print_buffer(buffer *out) {
    fwrite(buffer_span(out).data, 1, out->size, stdout);
    fflush(stdout);
    buffer_fini(out);
}

void print_json(const json_t *value) {
    json_dumpf(value, stdout, JSON_ENSURE_ASCII);
    putchar('\n');
}
