/* A shortcut for the one-example request, whose time msgpack-c would spend on the map of index to value. */
#pragma once

#include "proto/wire/unpack.h"

/* Decodes guarded `bytes` if they are a small map of few fields, and gives what the library would. False for
 * any other message. */
bool unpack_with_numbers(span bytes, msgpack_zone *zone, object *map);
