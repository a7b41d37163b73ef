/* Checks a request against the fields of its operation, and gives the handler their values. */
#pragma once

#include "daemon/engine/catalog/call.h"

/* Refuses a key that is unknown or repeated. */
bool request_check_keys(const call *c);
/* Refuses a field that is missing, of another type, or out of range, among those whose `is_checked_late` is
 * `late`. */
bool request_check_values(const operation *op, const object *request, bool late, fault *f);

/* These three are for fields that were checked. `usual` stands for one that is not given. */
static inline bool request_switch(const object *request, const char *name, bool usual) {
    const object *given = object_get_filled(request, name);
    return given ? given->via.boolean : usual;
}

static inline uint64_t request_count(const object *request, const char *name, uint64_t usual) {
    const object *given = object_get_filled(request, name);
    return given ? given->via.u64 : usual;
}

/* Text, a name or bytes, which must have been given. */
static inline span request_span(const object *request, const char *name) {
    return object_span(object_get(request, name));
}
