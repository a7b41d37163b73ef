#include "clients/c/value.h"

typedef struct {
    object root;
    unpacker unpacker;
    zmq_msg_t frame;
} tree;

percept_value *value_from_frame(zmq_msg_t *frame, percept_error *error) {
    tree *t = calloc(1, sizeof *t);
    if (t == NULL)
        return no_object(error_memory(error));
    zmq_msg_init(&t->frame);
    zmq_msg_move(&t->frame, frame);
    fault f;
    if (unpack_map(&t->unpacker, (span){zmq_msg_data(&t->frame), zmq_msg_size(&t->frame)}, SIZE_MAX, &t->root,
                   &f))
        return (percept_value *)t;
    error_set(error, "system", "the daemon's message cannot be read: %s", f.message);
    percept_free((percept_value *)t);
    return NULL;
}

void percept_free(percept_value *root) {
    tree *t = (tree *)root;
    if (t == NULL)
        return;
    zmq_msg_close(&t->frame);
    unpacker_fini(&t->unpacker);
    free(t);
}

percept_type percept_type_of(const percept_value *value) {
    static const percept_type types[] = {
        [MSGPACK_OBJECT_BOOLEAN] = PERCEPT_BOOLEAN,
        [MSGPACK_OBJECT_POSITIVE_INTEGER] = PERCEPT_INTEGER,
        [MSGPACK_OBJECT_NEGATIVE_INTEGER] = PERCEPT_INTEGER,
        [MSGPACK_OBJECT_FLOAT32] = PERCEPT_FLOAT,
        [MSGPACK_OBJECT_FLOAT64] = PERCEPT_FLOAT,
        [MSGPACK_OBJECT_STR] = PERCEPT_TEXT,
        [MSGPACK_OBJECT_BIN] = PERCEPT_BYTES,
        [MSGPACK_OBJECT_ARRAY] = PERCEPT_ARRAY,
        [MSGPACK_OBJECT_MAP] = PERCEPT_MAP,
    };
    return value ? types[value_object(value)->type] : PERCEPT_NIL;
}

const percept_value *percept_get(const percept_value *map, const char *key) {
    return (const percept_value *)object_get(value_object(map), key);
}

size_t percept_count(const percept_value *value) {
    if (percept_type_of(value) == PERCEPT_ARRAY)
        return value_object(value)->via.array.size;
    return percept_type_of(value) == PERCEPT_MAP ? value_object(value)->via.map.size : 0;
}

const percept_value *percept_at(const percept_value *value, size_t place) {
    if (place >= percept_count(value))
        return NULL;
    const object *o = value_object(value);
    return (const percept_value *)(o->type == MSGPACK_OBJECT_MAP ? &o->via.map.ptr[place].val
                                                                 : &o->via.array.ptr[place]);
}

const percept_value *percept_key_at(const percept_value *map, size_t place) {
    if (percept_type_of(map) != PERCEPT_MAP || place >= percept_count(map))
        return NULL;
    return (const percept_value *)&value_object(map)->via.map.ptr[place].key;
}

double percept_number(const percept_value *value) {
    double number = 0;
    if (percept_type_of(value) == PERCEPT_BOOLEAN)
        return value_object(value)->via.boolean;
    return value != NULL && object_as_number(value_object(value), &number) ? number : 0;
}

int64_t percept_integer(const percept_value *value) {
    if (percept_type_of(value) == PERCEPT_INTEGER)
        return value_object(value)->via.i64;
    double number = percept_number(value);
    return number >= -0x1p63 && number < 0x1p63 ? (int64_t)number : 0;
}

const char *percept_bytes(const percept_value *value, size_t *size) {
    percept_type type = percept_type_of(value);
    span bytes =
        type == PERCEPT_TEXT || type == PERCEPT_BYTES ? object_span(value_object(value)) : span_of("");
    *size = bytes.size;
    return bytes.data;
}
