/* Puts rewards back in the order of their choices, where their order of arrival depends on their size.
 *
 * When only clicks are reported, a click comes in seconds, and the default reward for no click only when its
 * key expires. A learner that took them as they came would see nothing but clicks for whatever it had lately
 * begun to favour. It would favour that ever more, until the defaults came and it swung back.
 *
 * So each choice has a turn: the number of examples that the model will have by then, if all rewards come in
 * order. A reward's lag is how many examples after its turn it came. The queue follows the mean lag of the
 * rewards that are above the mean reward, and of the others. While those two differ by more than lags usually
 * vary, a reward of the quicker kind is held until its turn. Otherwise nothing is held. */
#pragma once

#include "daemon/base/budget.h"
#include "daemon/tasks/choose/reward_scale.h"
#include "proto/features/bands.h"
#include "proto/wire/pack.h"

enum { LEARNER_MEMO_ROOM = 40 };

/* A reward with all that learning it takes. In the queue, a copy of its row follows it. */
typedef struct {
    double reward;
    double turn;      /* NaN for a logged decision, which is never held and has no memo */
    uint64_t arrival; /* how many examples the model had before it */
    uint64_t feature_count;
    char memo[LEARNER_MEMO_ROOM];
} waiting_reward;

/* It is stored as a list of these numbers. */
typedef struct {
    reward_scale scale; /* of the rewards as they arrive, which keeps a wild one out of the mean */
    double mean_reward;
    double counts[2]; /* these two are of the rewards up to that mean, and of those above it */
    double lags[2];
    double deviation; /* of a lag from its kind's */
} reward_timing;

/* All of a queue but its rewards. To undo changes, put this back, and the buffer's size. */
typedef struct {
    reward_timing timing;
    size_t start; /* in the buffer, of the first that is still held */
    size_t count;
    size_t crossed_features; /* that they will make, which is what the queue's limit counts */
} reorder_state;

/* A zeroed one is ready. */
typedef struct {
    reorder_state state;
    buffer held;
} reorder_queue;

/* Notes a reward's arrival, and sets `is_held` if the queue has taken it. False without memory. */
bool reorder_offer(reorder_queue *q, const waiting_reward *r, const row *x, unsigned bits, resources limits,
                   bool *is_held, fault *f);
/* Takes the first reward off the queue if it is due, now that the model has so many examples, or gives NULL.
 * It and its row last until the next call of reorder_offer() or reorder_tidy(). */
const waiting_reward *reorder_take_due(reorder_queue *q, uint64_t examples, unsigned bits, row *x);
/* Gives back the room of those that have been taken. */
void reorder_tidy(reorder_queue *q);

/* Rewards that arrived before the model had `since` examples are left out. */
void reorder_write(const reorder_queue *q, uint64_t since, fields *record);
bool reorder_read(reorder_queue *q, const object *record, unsigned bits, fault *f);

/* Whether a row that was read from outside is a context, an action and its id. It must be sound. */
static inline bool row_is_pairing(const row *x, unsigned bits) {
    if (x->count == 0 || x->indices == NULL || x->values == NULL)
        return false;
    return band_of(x->indices[x->count - 1], bits) == BAND_ID;
}
