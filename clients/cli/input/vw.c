/* Vowpal Wabbit's plain format:  label importance base 'tag|namespace:scale feature:value name:word |other
 * ...
 *
 * A feature is named "namespace|feature", which no other pair can spell. Outside any namespace it keeps its
 * own name, or is an index if that is a whole number. */
#include "clients/cli/input/formats.h"

static bool read_importance(example *e, span word, fault *f) {
    return (number_parse(word, &e->weight) && fits_float(e->weight) && e->weight >= 0) ||
           refuse(f, "the importance %s is not a number from 0", QUOTE(word));
}

/* A word that touches the bar is the tag, even if it is the only word. */
static bool read_head(reader *r, span head, fault *f) {
    span words[3];
    size_t count = 0;
    bool has_tag = false;
    for (span word; (word = take_word(&head)).size > 0;) {
        has_tag = word.data[0] == '\'' || head.size == 0;
        if (has_tag)
            continue;
        if (count == COUNT_OF(words) || span_has(word, ':') ||
            (count == 2 && !number_parse(word, &(double){0})))
            return refuse(f, "%s is no label, importance, base or tag; only the plain format is read",
                          QUOTE(word));
        words[count++] = word;
    }
    if (count == 0 && has_tag && r->options.columns.needs_label)
        return refuse(f, "the row has no label: a word that touches the \"|\" is a tag");
    if (count == 3)
        reader_remark(r, REMARK_BASE,
                      "a third number before the \"|\" is a base for the score, and is passed over");
    return (count < 1 || read_leading_label(r, words[0], f)) &&
           (count < 2 || read_importance(&r->example, words[1], f));
}

/* Splits "name:value". Without a value it is 1. */
static bool split_value(span word, span *name, double *value, fault *f) {
    span rest = word;
    *name = span_take_until(&rest, ':');
    *value = 1;
    return name->size == word.size || number_parse(rest, value) ||
           refuse(f, "the value of %s is not a finite number", QUOTE(word));
}

static bool parse_index(span name, uint64_t *index) {
    for (size_t i = 0; i < name.size; i++) {
        if (!is_digit(name.data[i]))
            return false;
        *index = size_min(*index * 10 + (uint64_t)(name.data[i] - '0'), FEATURE_INDEX_LIMIT);
    }
    return *index < FEATURE_INDEX_LIMIT;
}

static span full_name(reader *r, span space, span name) {
    buffer_clear(&r->scratch);
    buffer_append(&r->scratch, space.data, space.size);
    buffer_append(&r->scratch, "|", space.size > 0);
    buffer_append(&r->scratch, name.data, name.size);
    return buffer_span(&r->scratch);
}

static bool is_category(span value) {
    return value.size > 0 && !number_parse(value, &(double){0}) &&
           !is_one_of(value, (const char *const[]){"nan", "inf", "-inf", NULL});
}

static bool add_feature(reader *r, span space, span word, double scale, fault *f) {
    span category = word;
    span name = span_take_until(&category, ':');
    double value = 0;
    uint64_t index = 0;
    if (text_trim(name).size == 0)
        return refuse(f, "a feature has no name");
    if (is_category(category)) {
        if (scale != 1)
            reader_remark(r, REMARK_SCALED_CATEGORY,
                          "a namespace's scale is passed over for name:word, which is a category");
        example_add_category(&r->example, full_name(r, space, name), category);
        return !r->scratch.failed || fail_memory(f);
    }
    if (!split_value(word, &name, &value, f))
        return false;
    if (space.size == 0 && parse_index(name, &index))
        return example_add_indexed(&r->example, index, scale * value, f);
    name = full_name(r, space, name);
    return r->scratch.failed ? fail_memory(f) : example_add_number(&r->example, name, scale * value, f);
}

static bool read_namespace(reader *r, span rest, fault *f) {
    span space = {"", 0};
    double scale = 1;
    bool is_named = rest.size > 0 && rest.data[0] != ' ' && rest.data[0] != '\t';
    if (is_named && !split_value(take_word(&rest), &space, &scale, f))
        return false;
    for (span word; (word = take_word(&rest)).size > 0;)
        if (!add_feature(r, space, word, scale, f))
            return false;
    return true;
}

static read_status parse(reader *r, span line, fault *f) {
    bool ok = (span_has(line, '|') || refuse(f, "the line has no \"|\" before its features")) &&
              read_head(r, span_take_until(&line, '|'), f);
    while (ok && !r->labels_only && line.size > 0)
        ok = read_namespace(r, span_take_until(&line, '|'), f);
    return read_as(READ_BAD, ok);
}

const format format_vw = {"vw", (const char *const[]){"vw", NULL}, .parse = parse};
