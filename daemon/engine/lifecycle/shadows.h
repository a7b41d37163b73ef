/* What a model's shadows do once it has taken a request. Each of these does nothing for a model that has
 * none. */
#pragma once

#include "daemon/engine/catalog/shadow_group.h"

/* Works out the settings of a `create`, for a model that is or will be a shadow. */
bool shadows_merge_settings(call *c, const object *given, settings *wanted);
/* Fills the fault for a request that gives a shadow settings for keys, and returns false. */
bool shadows_refuse_key_settings(const call *c);
/* Refuses an import that would replace the learner or the features which a shadow was given to try. */
bool shadows_check_import(const call *c, const model *imported);
/* Refuses `what` if the call is for a shadow. */
bool shadows_check_is_primary(const call *c, const char *what);

/* Each shadow reads the request again, with its own settings. */
void shadows_learn(call *c);
void shadows_serve(call *c); /* for a keyed prediction, into the scratch's `parts` */
/* `before` holds the roles that the model had. */
void shadows_follow_annotations(call *c, const role_table *before);

/* Adds `comparison` to the `stats` of a shadow, or `shadowed_by` to those of a model that has any. */
void shadows_report(const entry *e, const grant *g, fields *out);
