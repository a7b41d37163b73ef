/* Checks a request against the fields of its operation, and gives the handler their values. */
#include "daemon/engine/ops/handlers.h"

#include <assert.h>

bool request_check_keys(const call *c) {
    const operation *op = c->job->operation;
    const char *keys[32] = {"op", "model", "id"};
    size_t count = 3;
    for (const char *const *key = op->more_keys; key != NULL && *key != NULL; key++)
        keys[count++] = *key;
    EACH_FIELD (each, op) {
        assert(count + 1 < COUNT_OF(keys));
        keys[count++] = each->name;
    }
    return check_keys_or(c->request, keys, op->traits & TAKES_SETTINGS ? settings_has : NULL, c->fault);
}

static bool check_value(const request_field *which, const object *given, fault *f) {
    static const msgpack_object_type plain_types[] = {[TYPE_SWITCH] = MSGPACK_OBJECT_BOOLEAN,
                                                      [TYPE_BYTES] = MSGPACK_OBJECT_BIN,
                                                      [TYPE_LIST] = MSGPACK_OBJECT_ARRAY,
                                                      [TYPE_MAP] = MSGPACK_OBJECT_MAP};
    span text;
    switch (which->type) {
    case TYPE_COUNT:
    case TYPE_SWITCH_OR_COUNT:
        return (which->type == TYPE_SWITCH_OR_COUNT && given->type == MSGPACK_OBJECT_BOOLEAN) ||
               read_uint(given, which->name, which->least, which->most, &(uint64_t){0}, f);
    case TYPE_TEXT:
        return read_text(given, which->name, &text, f) &&
               ((text.size >= which->least && text.size <= which->most) ||
                refuse(f, "%s must be %d to %d bytes long", which->name, (int)which->least,
                       (int)which->most));
    case TYPE_NAME:
        return read_name(given, which->name, &text, f);
    default:
        return read_type(given, which->name, plain_types[which->type], f);
    }
}

static bool check_field(const request_field *which, const object *request, fault *f) {
    if (which->only_without && object_get(request, which->only_without))
        return true;
    const object *given = object_get(request, which->name);
    if (given == NULL || (given->type == MSGPACK_OBJECT_NIL && which->allows_nil))
        return !which->is_required || refuse(f, "%s is missing", which->name);
    if (!check_value(which, given, f))
        return false;
    for (const char *const *needed = which->needs; *needed != NULL; needed++)
        if (object_get(request, *needed) == NULL)
            return refuse(f, "%s is missing", *needed);
    return true;
}

bool request_check_values(const operation *op, const object *request, bool late, fault *f) {
    EACH_FIELD (each, op)
        if (each->type < TYPE_EXAMPLES && each->is_checked_late == late && !check_field(each, request, f))
            return false;
    return true;
}
