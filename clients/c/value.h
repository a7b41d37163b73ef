/* A percept_value is a msgpack object. The root of a tree also owns the message that the tree points into. */
#pragma once

#include "clients/c/error.h"
#include "proto/wire/pack.h"

#include <zmq.h>

/* Takes the frame's contents over, even if it fails. */
percept_value *value_from_frame(zmq_msg_t *frame, percept_error *error);
/* Adds the members of a JSON object, or nothing for NULL. */
bool fields_from_json(fields *map, const char *json, percept_error *error);

static inline void value_release(percept_value **value) {
    percept_free(*value);
}

#define scoped_value SCOPED(value_release) percept_value

static inline const object *value_object(const percept_value *value) {
    return (const object *)value;
}

static inline span value_span(const percept_value *value) {
    span bytes;
    bytes.data = percept_bytes(value, &bytes.size);
    return bytes;
}
