#include "proto/wire/peek.h"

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

static bool skip_value(span *rest) {
    for (uint64_t left = 1, children = 0; left > 0; left += children - 1) {
        step_over_numbers(rest, &left);
        if (rest->size == 0 || !step(rest, &children) || children > rest->size)
            return false;
    }
    return true;
}

peek peek_map(span value) {
    uint64_t children = enter(&value, FIXMAP, MAP16);
    return (peek){value, children / 2, false};
}

bool peek_next(peek *p, span *key, span *value) {
    if (p->fields_left == 0 || (p->at_value && !skip_value(&p->rest)))
        return false;
    if (!peek_text(p->rest, key))
        *key = span_of("");
    if (!skip_value(&p->rest))
        return false;
    *value = p->rest;
    p->fields_left--;
    p->at_value = true;
    return true;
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
