/* Learning rewards from a batch.
 *
 * Which rewards are due, and their crossed rows, depend on the earlier ones of the same batch. But all that
 * can fail must come before the first is learned. So the batch is first planned, which changes only the queue
 * and a copy of the centres, and can be undone. */
#include "daemon/tasks/choose/choose.h"
#include "daemon/tasks/size_limit.h"
#include "daemon/tasks/steps.h"

/* That is room for as many keys as expire at once, each with the most that one choice may have. */
enum { MOST_PLANNED_FEATURES = 1 << 24 };

/* A reward that is due. Its crossed row ends in the index of its action's tries. */
typedef struct {
    waiting_reward reward;
    crossed_size size;
} due_reward;

typedef struct {
    estimator *estimator;
    workspace *workspace;
    centring centring;
    size_t released_features; /* of the rewards that come from the queue, which has a limit of its own */
} plan;

static bool plan_reward(plan *p, const waiting_reward *r, const row *x, fault *f) {
    workspace *w = p->workspace;
    unsigned bits = p->estimator->bits;
    centres present;
    centring_note(&p->centring, x);
    centring_serve(&p->centring, &present);
    pairing both = pairing_in(x, bits);
    due_reward due = {*r};
    if (!crossed_rows_add(&w->crossed, &both, &present, bits, true, &due.size, f))
        return false;
    crossed_rows_add_index(&w->crossed, pairing_tries_index(&both, bits));
    if (!buffer_append(&w->targets, &due, sizeof due) || w->crossed.indices.failed ||
        w->crossed.values.failed)
        return fail_memory(f);
    pace_spend(w->resources.pace, due.size.count * WORK_PER_CROSS);
    /* A thread that cannot afford the batch need not plan it to the end. */
    return pace_allows(w->resources.pace, crossed_rows_features(&w->crossed) * WORK_PER_CROSS, f);
}

static bool plan_released(plan *p, uint64_t examples, fault *f) {
    const crossed_rows *crossed = &p->workspace->crossed;
    size_t before = crossed_rows_features(crossed);
    reorder_queue *q = &chooser_of(p->estimator)->queue;
    row x;
    for (const waiting_reward *r; (r = reorder_take_due(q, examples, p->estimator->bits, &x)) != NULL;)
        if (!plan_reward(p, r, &x, f))
            return false;
    p->released_features += crossed_rows_features(crossed) - before;
    return true;
}

static choice_memo memo_of(const prediction *served) {
    choice_memo memo;
    memcpy(&memo, served->memo.data, sizeof memo);
    return memo;
}

static double reward_of(const batch *b, size_t i) {
    return clamp(batch_label(b, i).amount, -LARGEST_REWARD, LARGEST_REWARD);
}

/* A damaged log could bring any row and memo. */
static bool is_decision(const estimator *e, const prediction *served) {
    if (served->memo.size < sizeof(choice_memo) || !row_is_pairing(&served->x, e->bits))
        return false;
    return isnan(memo_of(served).turn) || served->memo.size >= e->task->memo_bytes(e);
}

static bool plan_example(plan *p, const batch *b, const prediction *served, size_t i, fault *f) {
    estimator *e = p->estimator;
    if (served == NULL || !is_decision(e, &served[i]))
        return refuse(f, "the example is no decision of a model that chooses");
    waiting_reward r = {reward_of(b, i), memo_of(&served[i]).turn, e->examples + i, b->rows[i].count};
    if (!isnan(r.turn))
        memcpy(r.memo, served[i].memo.data + sizeof(choice_memo), e->learner->memo_bytes);
    bool is_held = false;
    if (!reorder_offer(&chooser_of(e)->queue, &r, &b->rows[i], e->bits, p->workspace->resources, &is_held, f))
        return false;
    if (!is_held && !plan_reward(p, &r, &b->rows[i], f))
        return false;
    if (crossed_rows_features(&p->workspace->crossed) - p->released_features >
        MOST_PLANNED_FEATURES + b->count)
        return fail(f, FAULT_TOO_LARGE,
                    "the decisions make more than the limit of %d crossed features a message",
                    MOST_PLANNED_FEATURES);
    return plan_released(p, e->examples + i + 1, f);
}

static bool list_rows(const plan *p, row_set *set, fault *f) {
    workspace *w = p->workspace;
    size_t count = BUFFER_COUNT(&w->targets, due_reward);
    buffer_clear(&w->rows);
    row *rows = buffer_extend(&w->rows, count * sizeof *rows);
    if (rows == NULL)
        return fail_memory(f);
    *set = (row_set){rows, count};
    for (size_t i = 0; i < count; i++) {
        rows[i] = crossed_row_at(&w->crossed, set->nonzeros,
                                 BUFFER_ITEMS(&w->targets, due_reward)[i].size.count + 1);
        set->nonzeros += rows[i].count;
        set->width = size_max(set->width, (size_t)rows[i].indices[rows[i].count - 1] + 1);
    }
    return true;
}

static bool prepare(plan *p, const batch *b, const prediction *served, column *c, fault *f) {
    estimator *e = p->estimator;
    workspace *w = p->workspace;
    buffer_clear(&w->targets);
    crossed_rows_recycle(&w->crossed);
    for (size_t i = 0; i < b->count; i++)
        if (!plan_example(p, b, served, i, f))
            return false;
    row_set set;
    if (!list_rows(p, &set, f) || !size_limit_check(e, set, 1, w, f))
        return false;
    if (!pace_announce(w->resources.pace, estimator_work(e, set.count, set.nonzeros, 1), f))
        return false;
    return table_tidy(&e->table, w->resources, f) && steps_make_room(e, set, b->count, w, c, f);
}

/* Each term of the learner's has the count, so that it is the served weight whichever member leads. */
static void count_try(const estimator *e, column *c, uint32_t position) {
    for (size_t j = 0; j < e->learner->terms; j++)
        c->cells[position * e->learner->slots + j] += 1;
    c->touched = true;
}

static void learn_due(estimator *e, column *c, const due_reward *due, const row *positions) {
    row features = {positions->indices, positions->values, due->size.count};
    double target = 0;
    if (!reward_scale_note(&chooser_of(e)->scale, due->reward.reward, &target))
        return;
    c->memo = isnan(due->reward.turn) ? NULL : due->reward.memo;
    c->general_count = due->size.general_count;
    e->learner->learn(c, &features, target, 1);
    count_try(e, c, row_index(positions, features.count));
    mark_if_touched(c, positions);
    forget_if_due(e, c);
}

bool choose_learn(estimator *e, const batch *b, const prediction *served, workspace *w, fault *f) {
    chooser *own = chooser_of(e);
    column c = estimator_column(e);
    c.pace = w->resources.pace;
    e->table.learning = !w->is_replaying;
    plan p;
    p.estimator = e;
    p.workspace = w;
    p.released_features = 0;
    centring_copy(&p.centring, &own->centring);
    reorder_state before = own->queue.state;
    size_t held_bytes = own->queue.held.size;
    if (!prepare(&p, b, served, &c, f)) {
        own->queue.state = before;
        own->queue.held.size = held_bytes;
        own->queue.held.failed = false;
        return false;
    }
    if (w->on_accepted != NULL)
        w->on_accepted(w->accepted_context);
    estimator_select(e, 0, &c);
    for (size_t i = 0; i < BUFFER_COUNT(&w->targets, due_reward); i++) {
        learn_due(e, &c, &BUFFER_ITEMS(&w->targets, due_reward)[i], &w->placement.rows[i]);
        spend_on_row(e, &c, &w->placement.rows[i]);
    }
    for (size_t i = 0; i < b->count; i++) {
        choice_memo memo = memo_of(&served[i]);
        choose_count(e, &memo, reward_of(b, i));
        if (w->lists_judgements) /* a shadow could be compared only on the actions that it would have taken */
            BUFFER_ITEMS(&w->judgements, judgement)[i] = (judgement){1, NAN};
    }
    centring_copy(&own->centring, &p.centring);
    reorder_tidy(&own->queue);
    choose_update_policy(e);
    steps_finish(e, b->count, 0, w);
    return true;
}
