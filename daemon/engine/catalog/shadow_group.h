/* A shadow group is a model, its primary, and that model's shadows. They share one queue, so whoever has one
 * of them has them all, and their changes share each commit. The links are between entries, and not models,
 * so they outlast a rollback, a promotion, and even a drop of the primary. All of this is for the thread that
 * has the group. */
#pragma once

#include "daemon/engine/catalog/call.h"

enum { MAX_SHADOW_GROUP = MAX_SHADOWS + 1 };

/* Lists the entry's group, the primary first, and returns how many there are. */
size_t shadow_group_list(entry *e, entry *members[MAX_SHADOW_GROUP]);
/* A shadow's index among those of the model that it shadows. */
size_t shadow_index(const entry *shadow);
/* The primary must have fewer than MAX_SHADOWS. */
void shadow_link(entry *shadow, entry *shadowed);
void shadow_unlink(entry *shadow);

/* Moves the job to a worker if the model is in a group. Call it before any change, since a job cannot be
 * restarted once one member has changed. */
bool shadow_group_needs_worker(call *c);

/* What the group submits between these two shares a commit. */
typedef struct {
    holdback *holdbacks[MAX_SHADOW_GROUP];
    size_t count;
} shared_commit;

shared_commit shared_commit_begin(const call *c);
void shared_commit_end(const call *c, const shared_commit *commit);

/* Runs `step` for each shadow of the call's model, as if the call were the shadow's, and with a reply that
 * nobody sees. A shadow must never fail the model that it shadows, so a fault is only counted and logged. */
void for_each_shadow(call *c, bool (*step)(call *, void *context), void *context);
