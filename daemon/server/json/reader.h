/* A request's JSON body, rewritten as the wire's message. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/base/fault.h"

/* Appends a msgpack map of `op`, of `model` unless that is empty, and of the members of the object in `json`.
 * A blank body has none. It touches nothing else, so any thread may call it. */
bool json_to_message(span op, span model, span json, buffer *message, fault *f);
