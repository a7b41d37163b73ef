/* Up to format 7 of the state folder, each model kept its keys in its own records, and one that chooses also
 * the rewards that it held back. docs/formats.md has their layout. */
#pragma once

#include "daemon/migrations/records/former.h"
#include "daemon/models/feedback/feedback.h"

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
