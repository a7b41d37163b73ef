/* fastText: a line of text, in which the word that starts with __label__ is the label. */
#include "clients/cli/input/formats.h"

#define LABEL_MARK "__label__"

bool fasttext_has_label(span word) {
    return span_starts(word, span_of(LABEL_MARK));
}

static bool read_label(reader *r, span word, fault *f) {
    example *e = &r->example;
    if (e->label.text.size > 0)
        return refuse(f, "the row has several labels, and an example takes one");
    word = span_after(word, strlen(LABEL_MARK));
    return r->options.columns.has_targets ? target_parse(word, '.', e, f)
                                          : label_parse(word, '.', &e->label, f);
}

static read_status parse(reader *r, span line, fault *f) {
    for (span word; (word = take_word(&line)).size > 0;) {
        if (!fasttext_has_label(word))
            example_add_text(&r->example, word);
        else if (r->options.columns.needs_label && !read_label(r, word, f))
            return READ_BAD;
    }
    return READ_OK;
}

const format format_fasttext = {"fasttext", (const char *const[]){"fasttext", "ft", NULL}, .parse = parse};
