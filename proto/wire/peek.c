#include "proto/wire/peek.h"

#include "proto/wire/guard.h"
#include "proto/wire/step.h"

#include <msgpack.h>

enum {
    FIXMAP = 0x80,
    FIXARRAY = 0x90,
    FIXSTR = 0xA0,
    BIN8 = 0xC4,
    BIN32 = 0xC6,
    EXT8 = 0xC7,
    EXT32 = 0xC9,
    FIXEXT1 = 0xD4,
    STR8 = 0xD9,
    STR32 = 0xDB,
    ARRAY16 = 0xDC,
    MAP16 = 0xDE
};

/* Takes the type bytes of the short and of the 16-bit form of a list, or of a map. */
static bool is_container(uint8_t type, uint8_t short_type, uint8_t long_type) {
    return (type & 0xF0) == short_type || type == long_type || type == long_type + 1;
}

/* Steps into such a container, and counts its children. */
static uint64_t enter(span *value, uint8_t short_type, uint8_t long_type) {
    uint8_t type = value->size > 0 ? (uint8_t)value->data[0] : 0;
    uint64_t children = 0;
    if (!is_container(type, short_type, long_type))
        return 0;
    return step(value, &children) ? children : 0;
}

static bool skip_value(peek *p) {
    fault ignored;
    p->is_sound = p->is_sound && guard_value(&p->rest, MAX_ITEMS, MAX_DEPTH - 1, &ignored);
    return p->is_sound;
}

peek peek_map(span value) {
    uint64_t children = enter(&value, FIXMAP, MAP16);
    return (peek){value, children / 2, .is_sound = children > 0};
}

bool peek_next(peek *p, span *key, span *value) {
    if (p->fields_left == 0 || (p->at_value && !skip_value(p)))
        return false;
    if (peek_text(p->rest, key))
        p->rest = span_after(p->rest, (size_t)(key->data - p->rest.data) + key->size);
    else if (skip_value(p))
        *key = span_of("");
    else
        return false;
    *value = p->rest;
    p->fields_left--;
    p->at_value = true;
    return true;
}

bool peek_check_rest(peek *p) {
    for (span key, value; peek_next(p, &key, &value);) {
    }
    return skip_value(p) && p->rest.size == 0;
}

bool peek_has(span map, const char *key) {
    peek p = peek_map(map);
    for (span found, value; peek_next(&p, &found, &value);)
        if (span_is(found, key))
            return true;
    return false;
}

bool peek_text(span value, span *text) {
    uint8_t type = value.size > 0 ? (uint8_t)value.data[0] : 0;
    bool is_short = (type & 0xE0) == FIXSTR;
    span rest = value;
    if ((!is_short && (type < STR8 || type > STR32)) || !step(&rest, &(uint64_t){0}))
        return false;
    size_t head = is_short ? 1 : 1 + ((size_t)1 << (type - STR8));
    *text = (span){value.data + head, value.size - rest.size - head};
    return true;
}

span peek_first(span list) {
    return enter(&list, FIXARRAY, ARRAY16) > 0 ? list : span_of("");
}

/* msgpack-c decodes what is left. It needs a zone for any of the others, even a string, and that is slow. */
object peek_take_item(span *rest) {
    span item = *rest;
    uint8_t type = (uint8_t)item.data[0];
    uint64_t children = 0;
    span text;
    step(rest, &children);
    item.size -= rest->size;
    if (peek_text(item, &text))
        return (object){MSGPACK_OBJECT_STR, .via.str = {(uint32_t)text.size, text.data}};
    if (is_container(type, FIXMAP, MAP16))
        return (object){MSGPACK_OBJECT_MAP, .via.map.size = (uint32_t)(children / 2)};
    if (is_container(type, FIXARRAY, ARRAY16))
        return (object){MSGPACK_OBJECT_ARRAY, .via.array.size = (uint32_t)children};
    if (type >= BIN8 && type <= BIN32) {
        span bytes = span_after(item, 1 + ((size_t)1 << (type - BIN8)));
        return (object){MSGPACK_OBJECT_BIN, .via.bin = {(uint32_t)bytes.size, bytes.data}};
    }
    object scalar = {MSGPACK_OBJECT_NIL};
    bool is_extension = (type >= EXT8 && type <= EXT32) || (type >= FIXEXT1 && type < STR8);
    if (!is_extension)
        msgpack_unpack(item.data, item.size, NULL, NULL, &scalar);
    return scalar;
}
