/* Vowpal Wabbit's plain format:  label importance 'tag|namespace:scale feature:value feature |other ...
 *
 * A feature is named "namespace|feature", which no other pair can spell. Outside any namespace it keeps its
 * own name, or is an index if that is a whole number. */
#include "clients/cli/input/reader.h"

static bool read_importance(example *e, span word, fault *f) {
    return (number_parse(word, &e->weight) && number_fits(e->weight) && (float)e->weight > 0) ||
           refuse(f, "the importance %s is not a number above 0", QUOTE(word));
}

static bool read_head(reader *r, span head, fault *f) {
    span words[3];
    size_t count = 0;
    for (span word; (word = take_word(&head)).size > 0;) {
        bool touches_bar = head.size == 0;
        if (word.data[0] == '\'' || (touches_bar && count > 0))
            continue; /* the tag */
        if (count == 2 || span_has(word, ':'))
            return refuse(f, "%s is no label, importance or tag; only the plain format is read", QUOTE(word));
        words[count++] = word;
    }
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

static bool add_feature(reader *r, span space, span name, double value, fault *f) {
    uint64_t index = 0;
    if (text_trim(name).size == 0)
        return refuse(f, "a feature has no name");
    if (space.size == 0)
        return parse_index(name, &index) ? example_add_indexed(&r->example, index, value, f)
                                         : example_add_number(&r->example, name, value, f);
    buffer_clear(&r->scratch);
    buffer_append(&r->scratch, space.data, space.size);
    buffer_append(&r->scratch, "|", 1);
    buffer_append(&r->scratch, name.data, name.size);
    return r->scratch.failed ? fail_memory(f)
                             : example_add_number(&r->example, buffer_span(&r->scratch), value, f);
}

static bool read_namespace(reader *r, span rest, fault *f) {
    span space = {"", 0};
    double scale = 1;
    bool is_named = rest.size > 0 && rest.data[0] != ' ' && rest.data[0] != '\t';
    if (is_named && !split_value(take_word(&rest), &space, &scale, f))
        return false;
    for (span word; (word = take_word(&rest)).size > 0;) {
        span name;
        double value = 0;
        if (!split_value(word, &name, &value, f) || !add_feature(r, space, name, scale * value, f))
            return false;
    }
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
