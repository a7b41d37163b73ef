/* UTF-8 text: checking, folding, and showing it safely. */
#pragma once

#include "proto/base/buffer.h"

/* How many leading bytes are well-formed UTF-8. */
size_t text_valid_size(span text);

static inline bool text_is_valid(span text) {
    return text_valid_size(text) == text.size;
}

/* Takes the first character off non-empty `text`. An ill-formed byte is taken alone, and gives -1. */
int32_t text_next(span *text);

static inline bool is_visible_ascii(char c) {
    return c > ' ' && c <= '~';
}

static inline span text_without_byte_order_mark(span text) {
    span mark = span_of("\xEF\xBB\xBF");
    return span_after(text, span_starts(text, mark) ? mark.size : 0);
}

/* Without the white space, Unicode's included, at either end. */
span text_trim(span text);

/* Replaces `out` with the NFKC case-folded form of well-formed `text`. False when out of memory. */
bool text_fold(span text, buffer *out);

/* Appends `text` with whatever could steer a terminal or break a line written as an escape. */
void text_escape(span text, buffer *out);

/* As many whole characters from the start of well-formed `text` as fit in so many bytes. */
static inline span text_head(span text, size_t most_bytes) {
    return (span){text.data, text_valid_size((span){text.data, size_min(text.size, most_bytes)})};
}

/* The columns that `text` takes on a terminal. */
size_t text_width(span text);

typedef struct {
    char text[112];
} quotation;

/* The start of `text`, escaped and in double quotes, for a message. */
quotation text_quote(span text);
#define QUOTE(words) (text_quote(words).text)
