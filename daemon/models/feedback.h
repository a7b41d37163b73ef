/* Labels that come later: remembering predictions, learning from their labels, and letting them expire. */
#pragma once

#include "daemon/models/model.h"

/* Keeps the batch's rows under its keys, with the scores and positions that model_predict() has just left in
 * `w`. The keys may then take more than key_bytes, until feedback_expire() has run. */
bool feedback_remember(model *m, const batch *b, int64_t now_ms, workspace *w, fields *reply, fault *f);
/* The same for one prediction, whose key is not waiting. The caller counts it. */
bool feedback_remember_one(model *m, const label *key, const prediction *p, int64_t now_ms, workspace *w,
                           fault *f);
/* Sets `found` to the key's entry, or to NULL. False without memory. */
bool feedback_find(const model *m, const label *key, workspace *w, const pending_key **found, fault *f);
/* Lets those of the batch's keys that are waiting go unlearned. */
bool feedback_cancel(model *m, const batch *b, int64_t now_ms, workspace *w, fields *reply, fault *f);
/* Learns from those of the batch's keys that are waiting: all of them, or on failure none. */
bool feedback_label(model *m, const batch *b, int64_t now_ms, workspace *w, fields *reply, fault *f);

/* Lets some keys go that are too old or too many, and counts them in `changed`. If `learns` is set, they are
 * learned with any expired_label. They go even if that fails, unless the pace has declined the work. */
bool feedback_expire(model *m, int64_t now_ms, bool learns, workspace *w, size_t *changed, fault *f);
/* When feedback_expire() next has something to do, or INT64_MAX. */
int64_t feedback_next_expiry_ms(const model *m);
/* Whether remembering the batch could make keys give way and be learned. */
bool feedback_may_evict(const model *m, const batch *b);

/* The keys that have just stopped waiting in a model that has shadows, in order. The last three buffers have
 * an entry for each, unless the keys went unlearned. */
typedef struct {
    buffer names; /* each after its size */
    buffer labels;
    buffer weights;
    buffer judgements;
} settled_keys;

/* Takes them from a workspace that lists judgements, after feedback_label() or feedback_expire(). */
void feedback_take_settled(workspace *w, settled_keys *out);
void settled_keys_fini(settled_keys *keys);
/* Does the same in a shadow, and compares the two. The keys go even if it fails. */
bool feedback_follow(model *shadow, const settled_keys *keys, workspace *w, fault *f);
