/* Brings what an earlier release stored or exported up to date. records/ does so for a model's records. */
#pragma once

#include "daemon/migrations/records/former.h"
#include "daemon/models/feedback/feedback.h"
#include "daemon/store/points.h"
#include "daemon/store/store.h"

/* For a model that is whole, with any log replayed. */
bool migrate_settings(model *m, fault *f);
/* The same for the model `default`, which every daemon stores whether anyone uses it or not. While it has
 * learned nothing, its algorithm goes on following the default. */
bool migrate_settings_of_default(model *m, fault *f);

/* Gives a stored model that has no lineage one that is the same at each start. `p` is its restore point, if
 * any. */
void migrate_lineage(lineage *l, uint64_t name_hash, const point *p);

/* Before there were lineages, restore points kept the names of features that had been turned off. */
static inline bool point_may_keep_names(const point *p) {
    return p->place.branch == 0;
}

/* For the tables of versions 1 to 8, which are all the same. */
extern const store_upgrade store_upgrade_from_earlier;

static inline bool has_held_rewards(const model *m) {
    return m->former != NULL && m->former->held_count > 0;
}

static inline bool has_former_feedback(const model *m) {
    return has_held_rewards(m) || (m->former != NULL && m->former->counts.size > 0);
}

/* Moves the keys of a model and its shadows, which follow it in the list, into a table that is new. */
bool migrate_keys(feedback *fb, model *const *family, size_t count, fault *f);
/* Refuses a model whose held rewards are damaged. */
bool migrate_check_held_rewards(const model *m, fault *f);
/* Adds them to its keys as late labels. They have been counted, and are only still to be learned. */
bool migrate_held_rewards(feedback *fb, const model *m, int64_t now_ms, fault *f);
