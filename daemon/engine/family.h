/* A model and its shadows are a family. They share one queue, so whoever has one of them has them all, and
 * their changes share each commit. The bond is between their names: it outlasts a rollback, a promotion, and
 * even a drop of the model that is shadowed. All of this is for the thread that has the family. */
#pragma once

#include "daemon/engine/call.h"

enum { MAX_FAMILY = MAX_SHADOWS + 1 };

/* Lists the entry's family, with the one that is shadowed first, and returns how many there are. */
size_t family_list(entry *e, entry *members[MAX_FAMILY]);
/* A shadow's index among those of the model that it shadows. */
size_t family_place(const entry *shadow);
/* There must be room. */
void family_link(entry *shadow, entry *shadowed);
void family_unlink(entry *shadow);

/* Declines on the loop, if the model has a family. Once one of them has changed it is too late to decline for
 * the others, so call it before any change. */
bool family_needs_worker(call *c);

/* What the family submits between these two shares a commit. */
typedef struct {
    holdback *holdbacks[MAX_FAMILY];
    size_t count;
} family_group;

family_group family_begin_group(const call *c);
void family_end_group(const call *c, const family_group *group);

/* Runs `step` for each shadow of the call's model, as if the call were the shadow's, and with a reply that
 * nobody sees. A shadow must never fail the model that it shadows, so a fault is only counted and logged. */
void family_each_shadow(call *c, bool (*step)(call *, void *context), void *context);
