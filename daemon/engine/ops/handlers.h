/* The handlers of the operations. Fields are checked before a handler runs, unless `is_checked_late`. */
#pragma once

#include "daemon/engine/catalog/call.h"

enum { DEFAULT_EXPLAINED = 10, MAX_EXPLAINED = 1000, DEFAULT_FEATURES = 20, MAX_LISTED_FEATURES = 10000 };

bool op_hello(call *c);
bool op_create(call *c);
bool op_annotate(call *c);
bool op_configure(call *c);
bool op_classes(call *c);
bool op_features(call *c);
bool op_promote(call *c);
bool op_stats(call *c);
bool op_history(call *c);
bool op_list(call *c);
bool op_drop(call *c);
bool op_snapshot(call *c);
bool op_learn(call *c);
bool op_predict(call *c);
bool op_label(call *c);
bool op_choose(call *c);
bool op_reward(call *c);
bool op_cancel(call *c);
bool op_save(call *c);
bool op_rollback(call *c);

bool op_export(call *c, const loop_parts *parts);
bool op_backup(call *c, const loop_parts *parts);
bool op_import(call *c, const loop_parts *parts);
bool op_relay(call *c, const loop_parts *parts);

/* The rest of a prediction whose batch has keys. */
bool predict_and_remember(call *c, prediction_extras extras);

/* Decodes the job's message, carries it out and fills the reply, whatever the message holds. */
bool dispatch(call *c);
/* The same on the loop, for an operation that has `begin`. */
bool dispatch_beginning(call *c, const loop_parts *parts);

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
