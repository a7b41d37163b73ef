/* Looking at a few fields of a message without decoding it. Nothing is allocated, and a value is stepped over
 * only to reach the next key. What is not msgpack merely ends the search.
 *
 * A value is given as the bytes from its start to the end of the message. */
#pragma once

#include "proto/wire/unpack.h"

typedef struct {
    span rest;
    uint64_t fields_left;
    bool at_value;
    bool is_sound; /* so far */
} peek;

/* A value that is no map has no fields. */
peek peek_map(span value);
/* A key that is no string is given as an empty one. */
bool peek_next(peek *p, span *key, span *value);
/* Goes on to the end, and says whether the bytes were one whole map that is not nested too deeply. */
bool peek_check_rest(peek *p);
bool peek_has(span map, const char *key);
bool peek_text(span value, span *text);
/* The first entry of a list, or no bytes if there is none. */
span peek_first(span list);
/* Takes one item off bytes that are known to be sound. A list or a map comes with its size alone, and its
 * entries are the next items. An extension comes as nil. */
object peek_take_item(span *rest);
