#include "proto/wire/peek.h"

#include "proto/wire/guard.h"
#include "proto/wire/limits.h"
#include "proto/wire/step.h"

enum {
    FIXMAP = 0x80,
    FIXARRAY = 0x90,
    FIXSTR = 0xA0,
    STR8 = 0xD9,
    STR32 = 0xDB,
    ARRAY16 = 0xDC,
    MAP16 = 0xDE
};

/* Steps into a list or map, given the type bytes of its short and its 16-bit form, and counts its children.
 */
static uint64_t enter(span *value, uint8_t short_type, uint8_t long_type) {
    uint8_t type = value->size > 0 ? (uint8_t)value->data[0] : 0;
    uint64_t children = 0;
    if ((type & 0xF0) != short_type && type != long_type && type != long_type + 1)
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
