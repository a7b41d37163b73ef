/* A fast decoder for the request of one example, in which msgpack-c spends most of its time on the map of
 * index to value. It saves a sixth to a third of the daemon's processor time when rows of about 100 features
 * are pushed one by one. */
#pragma once

#include "proto/base/span.h"

#include <msgpack.h>

/* Decodes guarded `bytes` if they are a small map of few fields, and gives what the library would. False for
 * any other message. */
bool unpack_with_numbers(span bytes, msgpack_zone *zone, msgpack_object *map);
