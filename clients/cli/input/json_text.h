/* Rewrites JSON text before it is parsed: splits an array into lines, and repairs what is not standard. */
#pragma once

#include "proto/base/buffer.h"

/* The state of a scan through JSON. Zero it. */
typedef struct {
    bool in_string;
    bool after_backslash;
} json_scan;

/* Turns one array into JSON Lines as its text arrives, so that it is read in constant memory. Zero it, and
 * set `is_possible` if the input is JSON. */
typedef struct {
    bool is_possible; /* until the first character that is no space has been seen */
    bool is_array;
    size_t depth;
    json_scan scan;
} array_splitter;

/* Rewrites the next piece of the input in place, if the input is an array: each item becomes one line. */
void array_split(array_splitter *s, char *text, size_t size);

static inline void array_rewind(array_splitter *s) {
    *s = (array_splitter){.is_possible = s->is_possible || s->is_array};
}

/* Copies a line that a strict parser refuses for what common writers put there. NaN becomes null, and an
 * integer too long for 64 bits a string. */
void json_repair(span line, buffer *out);
