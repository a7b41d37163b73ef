/* What happens to an entry's model as a whole. Each file's opening says more. */
#pragma once

#include "daemon/engine/catalog/shadow_group.h"

/* Fills `work` for the call's model. Call keys_end() afterwards, whatever has come of the work. */
bool keys_begin(call *c, feedback_call *work);
/* Has the shadows learn what the model has, and notes what has changed. */
void keys_end(call *c, const feedback_call *work);
/* Handles the keys that are due, in steps that are each a whole change. False only if the pace declines. */
bool keys_catch_up(call *c, size_t most_steps);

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

/* Applies the live settings that are in `given`. The reply gains `undo` if features are forgotten. */
bool configuring_apply_live(call *c, const object *given);
/* The same for all that `configure` takes. */
bool configuring_apply(call *c, const object *given);

/* Which of the replaced model's settings its successor could not take on. */
typedef struct {
    bool decisions;
    bool names;
} lost_settings;

/* Gives a model that is about to replace the entry's the settings that outlast a replacement. */
bool configuring_hand_over(call *c, model *successor, bool is_shadows_own, arrival how, lost_settings *lost);
/* The same for a promotion, in which the entry's model and its shadow each take the other's name. */
bool configuring_swap(call *c, model *shadow);

/* Refuses a model that the entry's shadows could not follow. */
bool install_check_shadows(const call *c, const model *m);
/* Grows the entry's account to what `m` takes, or refuses. */
bool install_take_memory(call *c, const model *m);
/* Makes `m` the entry's model, with the keys and producers of any other, which is destroyed. Its memory must
 * have been taken. Takes `m` over, even if it fails. */
bool install_alone(call *c, model *m);
/* The same, and then links a new shadow to its model, and restarts the comparisons that `m` is part of. */
bool install_model(call *c, model *m);

/* A step for for_each_shadow(): begins the shadow's comparison anew, after the model that it shadows has been
 * replaced. If that has other classes, the shadow starts again from nothing. */
bool install_realign_shadow(call *c, void *context);
/* Realigns each of the entry's shadows, and forgets any promotion among them. */
void install_realign_shadows(call *c);

/* Declines on the loop, if freeing the entry's model would take long. */
bool install_allows_destroying(call *c);
/* Frees a model that is in no entry, or NULL. Reads go on meanwhile, since a large one takes a while. */
void install_destroy_model(call *c, model *m);

/* Creates the model, or gives one that has learned nothing the settings in `given`. */
bool create_model(call *c, const object *given);

/* Drops it, with its keys and restore points. */
bool drop_model(call *c);

/* The models that the entry's shadows go back to in a rollback, in order. With NULL one stays as it is. */
typedef struct {
    model *models[MAX_SHADOWS];
} restored_shadows;

/* Puts a model that was built in the job's temporary memory in place of any other, which first gets an undo
 * point. Takes the model over, even if it fails, and adds the fields of a rollback's reply. `restored` is
 * NULL for an import, and what is left in it is the caller's. */
bool replace_model(call *c, model *m, restored_shadows *restored);
