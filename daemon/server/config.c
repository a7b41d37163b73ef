/* The configuration file: the flags' names at the top, and then a section for each model that it declares. */
#include "daemon/server/startup.h"

#include "proto/base/text.h"

#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    options *options;
    flag_setter *set_flag;
    FILE *file;
    char *line;
    size_t room;
    size_t number;
    char model[MAX_NAME_BYTES + 1]; /* empty at the top */
    dict lines;                     /* of the section's keys, by name */
    fault *fault;
    bool failed;
} reading;

/* Moves to the line of the setting that the fault's message starts with, and returns false. */
static bool fail_at_setting(reading *r) {
    DICT_EACH (size_t, number, &r->lines)
        if (span_starts(span_of(r->fault->message), dict_key(number)) &&
            strchr(" :[", r->fault->message[dict_key(number).size]) != NULL)
            r->number = *number;
    return false;
}

/* Settings depend on each other, so they are checked once their section is whole. */
static bool end_section(reading *r) {
    declaration *d = dict_find(&r->options->declarations, span_of(r->model[0] ? r->model : DEFAULT_MODEL));
    bool ok = declaration_check(d, r->fault) || fail_at_setting(r);
    dict_fini(&r->lines);
    return ok;
}

/* inih would cut a long section's name short, and pass over an empty section. */
static bool begin_section(reading *r, span line) {
    span rest = span_after(line, 1);
    span inside = text_trim(span_take_until(&rest, ']'));
    if (!end_section(r))
        return false;
    if (span_is(inside, "perceptd")) {
        r->model[0] = '\0';
        return true;
    }
    if (!span_has(line, ']') || !span_is(span_take_until(&inside, ' '), "model"))
        return refuse(r->fault, "a section must be [model NAME], not %s", QUOTE(line));
    span name = text_trim(inside);
    snprintf(r->model, sizeof r->model, "%.*s", (int)name.size, name.data);
    if (!span_is(name, DEFAULT_MODEL) && dict_find(&r->options->declarations, name) != NULL)
        return refuse(r->fault, "the model %s has a section already", QUOTE(name));
    return check_name(name, "a model's name", r->fault) &&
           options_declare(r->options, name, NULL, NULL, r->fault);
}

/* inih ends a value at " ;" alone. */
static span without_comment(span line) {
    for (size_t i = 1; i < line.size; i++)
        if (line.data[i] == '#' && (line.data[i - 1] == ' ' || line.data[i - 1] == '\t'))
            return text_trim((span){line.data, i});
    return line;
}

/* inih counts no lines for its handler, and would take an indented key as more of the value before. */
static char *next_line(char *out, int size, void *context) {
    reading *r = context;
    ssize_t got = r->failed ? -1 : getline(&r->line, &r->room, r->file);
    if (got < 0 || r->line == NULL)
        return NULL;
    r->number++;
    span line = {r->line, (size_t)got};
    line = text_trim(text_without_byte_order_mark(line));
    bool has_inner_return = span_has(line, '\r');
    line = without_comment(line);
    bool is_entry = line.size > 0 && !strchr("#;[", line.data[0]);
    if (span_has(line, '\0') || !text_is_valid(is_entry ? line : span_of("")))
        r->failed = !refuse(r->fault, "the line is not UTF-8 text");
    else if (has_inner_return)
        r->failed =
            !refuse(r->fault, "the line ends are carriage returns alone (CR); save the file with LF or CRLF");
    else if (line.size > 0 && line.data[0] == '[')
        r->failed = !begin_section(r, line);
    else if (is_entry && line.size + 2 > (size_t)size)
        r->failed = !refuse(r->fault, "the line is over the limit of %d bytes", size - 2);
    else if (is_entry && !span_has(line, '='))
        r->failed = !refuse(r->fault, "%s is not NAME = VALUE", QUOTE(line));
    snprintf(out, (size_t)size, "%.*s\n", is_entry && !r->failed ? (int)line.size : 0, line.data);
    return out;
}

static bool take_entry(reading *r, const char *name, const char *value) {
    size_t *number = dict_ensure(&r->lines, span_of(name), sizeof *number);
    if (number == NULL)
        return fail_memory(r->fault);
    if (*number != 0)
        return refuse(r->fault, "it was given on line %zu already", *number);
    *number = r->number;
    return r->model[0] ? options_declare(r->options, span_of(r->model), name, value, r->fault)
                       : r->set_flag(r->options, name, value, r->number, r->fault);
}

static int on_entry(void *context, const char *, const char *name, const char *value) {
    reading *r = context;
    r->failed = !take_entry(r, name, value);
    if (r->failed)
        fault_prefix(r->fault, "%s: ", QUOTE(span_of(name)));
    return 1;
}

static bool read_lines(reading *r) {
    int wrong_line = ini_parse_stream(next_line, r, on_entry, r);
    if (r->failed)
        return false;
    if (wrong_line > 0) {
        r->number = (size_t)wrong_line;
        return refuse(r->fault, "the line is not NAME = VALUE");
    }
    if (ferror(r->file))
        return fail(r->fault, FAULT_SYSTEM, "%s", strerror(errno));
    return end_section(r);
}

bool config_read(options *o, const char *path, flag_setter *set_flag, fault *f) {
    reading r = {.options = o, .set_flag = set_flag, .file = fopen(path, "re"), .fault = f};
    if (r.file == NULL)
        return fail(f, FAULT_SYSTEM, "%s: %s", path, strerror(errno));
    bool ok = read_lines(&r);
    dict_fini(&r.lines);
    free(r.line);
    fclose(r.file);
    return ok || fail_at(f, "%s:%zu: ", path, r.number);
}
