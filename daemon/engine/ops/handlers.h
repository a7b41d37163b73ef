/* The handlers of the operations. Fields are checked before a handler runs, unless `is_checked_late`. */
#pragma once

#include "daemon/engine/ops/request_fields.h"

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
