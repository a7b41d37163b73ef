/* Learning rewards from a batch.
 *
 * A reward's crossed row depends on the centres, and so on the earlier rewards of the same batch. But all
 * that can fail must come before the first is learned. So the batch is first planned, with a copy of the
 * centres. */
#include "daemon/tasks/choose/choose.h"
#include "daemon/tasks/driving.h"

/* That is room for as many keys as expire at once, each with the most that one choice may have. */
enum { MOST_PLANNED_FEATURES = 1 << 24 };

typedef struct {
    estimator *estimator;
    workspace *workspace; /* whose `targets` has a crossed_size for each reward */
    centring centring;
} plan;

void choose_update_policy(estimator *e) {
    chooser *c = chooser_of(e);
    c->policy.seed = (uint64_t)e->settings->task_values[SEED];
    c->policy.trials = c->scale.learned;
    c->policy.least = c->scale.range.least;
    c->policy.most = c->scale.range.most;
    c->policy.spread = reward_scale_spread(&c->scale);
    centring_serve(&c->centring, &c->policy.centres);
}

static choice_memo memo_of(const prediction *served) {
    choice_memo memo;
    memcpy(&memo, served->memo.data, sizeof memo);
    return memo;
}

static double reward_of(const batch *b, size_t i) {
    return clamp(batch_label(b, i).amount, -LARGEST_REWARD, LARGEST_REWARD);
}

/* A damaged log could bring any row and memo. The row must be a context, an action and its id. */
static bool is_decision(const estimator *e, const prediction *served) {
    const row *x = &served->x;
    if (served->memo.size < sizeof(choice_memo) || x->count == 0 || x->indices == NULL || x->values == NULL ||
        band_of(x->indices[x->count - 1], e->predictor.bits) != BAND_ID)
        return false;
    return isnan(memo_of(served).origin) || served->memo.size >= e->task->memo_bytes(e);
}

/* The crossed row ends in the index of its action's tries. */
static bool plan_reward(plan *p, const row *x, fault *f) {
    workspace *w = p->workspace;
    unsigned bits = p->estimator->predictor.bits;
    centres present;
    centring_note(&p->centring, x);
    centring_serve(&p->centring, &present);
    pairing both = pairing_in(x, bits);
    crossed_size size;
    if (!crossed_rows_add(&w->crossed, &both, &present, bits, true, &size, f))
        return false;
    crossed_rows_add_index(&w->crossed, pairing_tries_index(&both, bits));
    if (!buffer_append(&w->targets, &size, sizeof size) || w->crossed.indices.failed ||
        w->crossed.values.failed)
        return fail_memory(f);
    pace_spend(w->resources.pace, size.count * WORK_PER_CROSS);
    /* A thread that cannot afford the batch need not plan it to the end. */
    return pace_allows(w->resources.pace, crossed_rows_features(&w->crossed) * WORK_PER_CROSS, f);
}

static bool plan_example(plan *p, const batch *b, const prediction *served, size_t i, fault *f) {
    if (served == NULL || !is_decision(p->estimator, &served[i]))
        return refuse(f, "the example is no decision of a model that chooses");
    if (!plan_reward(p, &b->rows[i], f))
        return false;
    return crossed_rows_features(&p->workspace->crossed) <= MOST_PLANNED_FEATURES + b->count ||
           fail(f, FAULT_TOO_LARGE, "the decisions make more than the limit of %d crossed features a message",
                MOST_PLANNED_FEATURES);
}

static bool list_rows(const plan *p, row_set *set, fault *f) {
    workspace *w = p->workspace;
    size_t count = BUFFER_COUNT(&w->targets, crossed_size);
    row *rows = buffer_renew(&w->rows, count * sizeof *rows);
    if (rows == NULL)
        return fail_memory(f);
    *set = (row_set){rows, count};
    for (size_t i = 0; i < count; i++) {
        rows[i] =
            crossed_row_at(&w->crossed, set->nonzeros, BUFFER_ITEMS(&w->targets, crossed_size)[i].count + 1);
        set->nonzeros += rows[i].count;
        set->width = size_max(set->width, (size_t)rows[i].indices[rows[i].count - 1] + 1);
    }
    return true;
}

static bool prepare(plan *p, const batch *b, const prediction *served, training *t, fault *f) {
    estimator *e = p->estimator;
    workspace *w = p->workspace;
    buffer_clear(&w->targets);
    crossed_rows_recycle(&w->crossed);
    for (size_t i = 0; i < b->count; i++)
        if (!plan_example(p, b, served, i, f))
            return false;
    row_set set;
    return list_rows(p, &set, f) && training_admit(e, set, 1, 0, w, f) &&
           training_begin(e, set, b->count, w, t, f);
}

bool choose_learn(estimator *e, const batch *b, const prediction *served, workspace *w, fault *f) {
    chooser *own = chooser_of(e);
    training t;
    plan p;
    p.estimator = e;
    p.workspace = w;
    centring_copy(&p.centring, &own->centring);
    if (!prepare(&p, b, served, &t, f))
        return false;
    for (size_t i = 0; i < b->count; i++) {
        if (!reward_scale_note(&own->scale, reward_of(b, i), &t.target))
            continue;
        t.x = &BUFFER_ITEMS(&w->rows, row)[i];
        t.positions = &w->placement.rows[i];
        t.memo = isnan(memo_of(&served[i]).origin) ? NULL : served[i].memo.data + sizeof(choice_memo);
        t.general_count = BUFFER_ITEMS(&w->targets, crossed_size)[i].general_count;
        methods_of(&e->predictor)->learn(&e->predictor, &t, &(double){0});
        training_end_example(e, &t);
    }
    size_t counted = 0;
    for (size_t i = 0; i < b->count; i++) {
        choice_memo memo = memo_of(&served[i]);
        if (memo.action_count > 0)
            choose_count(e, &memo, reward_of(b, i));
        counted += memo.action_count > 0;
        if (w->lists_judgements) /* a shadow could be compared only on the actions that it would have taken */
            BUFFER_ITEMS(&w->judgements, judgement)[i] = (judgement){1, NAN};
    }
    centring_copy(&own->centring, &p.centring);
    choose_update_policy(e);
    training_finish(e, counted, 0, w);
    return true;
}
