#pragma once

#include "proto/base/fault.h"
#include "proto/base/span.h"

/* Checks, without allocating, that `bytes` is exactly one msgpack value within the limits on items and depth.
 * msgpack-c has no limits of its own, and reserves gigabytes for a five-byte header that claims them. */
bool guard_message(span bytes, size_t max_items, fault *f);
/* The same for the first value of `bytes`, which it takes off. `max_depth` is at most the usual limit. */
bool guard_value(span *bytes, size_t max_items, size_t max_depth, fault *f);
