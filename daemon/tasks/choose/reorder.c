#include "daemon/tasks/choose/reorder.h"

#include "daemon/learn/learner.h"
#include "daemon/tasks/row_copy.h"
#include "daemon/tasks/sums.h"

#include <stdlib.h>

/* Past this many crossed features, the oldest rewards are learned early. Each counts some more for itself. */
enum { MOST_CROSSED_FEATURES = 1 << 22, FEATURES_PER_REWARD = 8 };

#define REWARD_MEMORY 1000.0
#define LAG_MEMORY 100.0
#define FEWEST_LAGS 8.0
#define LEAST_DIFFERENCE 4.0 /* examples */
/* A turn may never come, as when older choices are cancelled. So no reward is held for more than this many
 * times the difference of the lags. */
#define PATIENCE 4.0

static const waiting_reward *reward_at(const reorder_queue *q, size_t offset) {
    return (const waiting_reward *)(const void *)(q->held.data + offset);
}

static size_t bytes_of(const waiting_reward *r) {
    return sizeof *r + row_copy_bytes(r->feature_count);
}

static size_t features_of(const row *x, unsigned bits) {
    pairing both = pairing_in(x, bits);
    return FEATURES_PER_REWARD + crossed_count(both.context.count, both.action.count);
}

/* By how many examples the slower kind trails, or 0 unless that is more than chance. A kind that has not come
 * yet counts as being on time, so the first clicks wait for the first defaults. */
static double lag_difference(const reward_timing *t) {
    double difference = fabs(t->lags[1] - t->lags[0]);
    bool is_known = t->counts[t->lags[1] < t->lags[0]] >= FEWEST_LAGS;
    return is_known && difference > LEAST_DIFFERENCE + t->deviation ? difference : 0;
}

/* Says whether the reward is of the quicker kind. */
static bool note_lag(reward_timing *t, double reward, double lag) {
    reward_scale_note(&t->scale, reward, &(double){0});
    reward = clamp(reward, t->scale.range.least, t->scale.range.most);
    t->mean_reward = clamp(t->mean_reward, t->scale.range.least, t->scale.range.most);
    bool were_all_higher = t->counts[0] > 0 && t->counts[1] == 0 && reward < t->mean_reward;
    if (were_all_higher) /* which did not show while all were alike */
        *t = (reward_timing){t->scale, t->mean_reward, {0, t->counts[0]}, {0, t->lags[0]}, t->deviation};
    double count = t->counts[0] + t->counts[1] + 1;
    t->mean_reward += (reward - t->mean_reward) / fmin(count, REWARD_MEMORY);
    size_t kind = reward > t->mean_reward;
    t->counts[kind] += 1;
    t->lags[kind] += (lag - t->lags[kind]) / fmin(t->counts[kind], LAG_MEMORY);
    t->deviation += (fabs(lag - t->lags[kind]) - t->deviation) / fmin(count, LAG_MEMORY);
    return t->lags[kind] < t->lags[1 - kind];
}

static bool hold(reorder_queue *q, const waiting_reward *r, const row *x, unsigned bits) {
    waiting_reward *kept = buffer_extend(&q->held, bytes_of(r));
    if (kept == NULL)
        return false;
    *kept = *r;
    row_copy(x, kept + 1);
    q->state.count++;
    q->state.crossed_features += features_of(x, bits);
    return true;
}

static bool turn_has_come(const reorder_queue *q, const waiting_reward *r, uint64_t examples) {
    return r->turn <= (double)examples - (double)q->state.count;
}

bool reorder_offer(reorder_queue *q, const waiting_reward *r, const row *x, unsigned bits, resources limits,
                   bool *is_held, fault *f) {
    *is_held = false;
    if (isnan(r->turn))
        return true;
    bool is_quick = note_lag(&q->state.timing, r->reward, (double)r->arrival - r->turn);
    if (!is_quick || lag_difference(&q->state.timing) == 0 || turn_has_come(q, r, r->arrival))
        return true;
    *is_held = true;
    return resources_take(limits, bytes_of(r), f) && (hold(q, r, x, bits) || fail_memory(f));
}

static const waiting_reward *take_first(reorder_queue *q, unsigned bits, row *x) {
    const waiting_reward *first = reward_at(q, q->state.start);
    *x = row_in_copy(first + 1, first->feature_count);
    q->state.start += bytes_of(first);
    q->state.count--;
    q->state.crossed_features -= features_of(x, bits);
    return first;
}

const waiting_reward *reorder_take_due(reorder_queue *q, uint64_t examples, unsigned bits, row *x) {
    if (q->state.count == 0)
        return NULL;
    const waiting_reward *first = reward_at(q, q->state.start);
    bool is_overdue = (double)examples - (double)first->arrival > PATIENCE * lag_difference(&q->state.timing);
    if (is_overdue || turn_has_come(q, first, examples) || q->state.crossed_features > MOST_CROSSED_FEATURES)
        return take_first(q, bits, x);
    return NULL;
}

void reorder_tidy(reorder_queue *q) {
    if (q->state.count == 0) {
        buffer_fini(&q->held);
        q->state.start = 0;
    } else if (q->state.start > q->held.size / 2) {
        buffer_drop_front(&q->held, q->state.start);
        q->state.start = 0;
    }
}

void reorder_write(const reorder_queue *q, uint64_t since, fields *record) {
    sums_write(&q->state.timing, sizeof q->state.timing, field(record, "timing"));
    pack_uint(field(record, "held_count"), q->state.count);
    size_t offset = q->state.start;
    while (offset < q->held.size && reward_at(q, offset)->arrival < since)
        offset += bytes_of(reward_at(q, offset));
    pack_bin(field(record, "held"), span_after(buffer_span(&q->held), offset));
}

static bool is_sound(const waiting_reward *r, const row *x, unsigned bits) {
    float memo[LEARNER_MEMO_ROOM / sizeof(float)];
    memcpy(memo, r->memo, sizeof memo);
    for (size_t i = 0; i < COUNT_OF(memo); i++)
        if (!isfinite(memo[i]))
            return false;
    return isfinite(r->turn) && fabs(r->reward) < LARGEST_SUM && row_is_sound(x) && row_is_pairing(x, bits);
}

static bool append_stored(reorder_queue *q, span rest, unsigned bits, fault *f) {
    while (rest.size > 0) {
        waiting_reward r;
        if (rest.size < sizeof r)
            return refuse(f, "a held reward is cut short");
        memcpy(&r, rest.data, sizeof r);
        if (r.feature_count > (rest.size - sizeof r) / row_copy_bytes(1))
            return refuse(f, "a held reward is cut short");
        row x = row_in_copy(rest.data + sizeof r, r.feature_count);
        if (!is_sound(&r, &x, bits))
            return refuse(f, "a held reward is damaged");
        if (!hold(q, &r, &x, bits))
            return fail_memory(f);
        rest = span_after(rest, bytes_of(&r));
    }
    return true;
}

/* The record has the newest of the held rewards, and says how many there are in all. One that has
 * them all thus pushes out what earlier records brought. */
bool reorder_read(reorder_queue *q, const object *record, unsigned bits, fault *f) {
    reward_timing *t = &q->state.timing;
    const object *held = object_get(record, "held");
    uint64_t count = 0;
    if (!sums_read_field(record, "timing", -LARGEST_SUM, t, sizeof *t, f))
        return false;
    if (fmin(t->counts[0], t->counts[1]) < 0 || !reward_scale_is_sound(&t->scale))
        return refuse(f, "timing has a count or a range below 0");
    if (!read_type(held, "held", MSGPACK_OBJECT_BIN, f) || !append_stored(q, object_span(held), bits, f) ||
        !read_uint(object_get(record, "held_count"), "held_count", 0, q->state.count, &count, f))
        return false;
    while (q->state.count > count)
        take_first(q, bits, &(row){0});
    reorder_tidy(q);
    return true;
}
