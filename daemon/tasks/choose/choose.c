/* The task's descriptor, how it scores actions, and how it is stored. */
#include "daemon/tasks/choose/choose.h"

#include "daemon/tasks/row_copy.h"
#include "daemon/tasks/sums.h"

#include <stdlib.h>

enum { WORK_PER_ACTION = 128 };

void choose_update_policy(estimator *e) {
    chooser *c = chooser_of(e);
    c->policy.seed = e->seed;
    c->policy.trials = c->scale.learned;
    c->policy.least = c->scale.range.least;
    c->policy.most = c->scale.range.most;
    c->policy.spread = reward_scale_spread(&c->scale);
    centring_serve(&c->centring, &c->policy.centres);
}

static bool start(estimator *e, fault *f) {
    e->task_state = calloc(1, sizeof(chooser));
    if (e->task_state == NULL)
        return fail_memory(f);
    choose_update_policy(e);
    return estimator_add_column(e, (resources){0}, f);
}

static void stop(estimator *e) {
    chooser *c = chooser_of(e);
    if (c == NULL)
        return;
    buffer_fini(&c->curve.points);
    free(c);
}

static size_t bytes(const estimator *e) {
    const chooser *c = chooser_of(e);
    return sizeof *c + c->curve.points.size;
}

static void write_served(const estimator *e, fields *delta) {
    policy_pack(choose_policy(e), delta);
}

typedef struct {
    const estimator *estimator;
    workspace *workspace;
    scorer scorer;
} scoring;

static bool find_positions(const estimator *e, const row *crossed, workspace *w) {
    row_set set = {crossed, 1, crossed->count, (size_t)BANDS << e->bits};
    return table_find(&e->table, set, &w->placement, &(fault){0});
}

static bool score_crossed(void *context, const row *crossed, double *score) {
    scoring *s = context;
    if (!find_positions(s->estimator, crossed, s->workspace))
        return false;
    *score = scorer_score(&s->scorer, s->workspace->placement.rows);
    return true;
}

static double weight_of(void *context, uint32_t index) {
    return estimator_weight(((const scoring *)context)->estimator, 0, index);
}

bool choose_check_work(const estimator *e, const batch *b, workspace *w, fault *f) {
    size_t features = 0;
    size_t actions = BUFFER_COUNT(&b->action_list, action);
    return policy_check_work(choose_policy(e), b, &features, f) &&
           pace_announce(w->resources.pace, features * WORK_PER_CROSS + actions * WORK_PER_ACTION, f);
}

const appraisal *choose_appraise(const estimator *e, const batch *b, size_t i, workspace *w, fault *f) {
    size_t count = batch_offer(b, i)->action_count;
    buffer_clear(&w->scores);
    appraisal *all = buffer_extend(&w->scores, count * sizeof *all);
    if (all == NULL) {
        (void)fail_memory(f);
        return NULL;
    }
    serving served;
    scoring s = {e, w, estimator_scorer(e, 0, &served)};
    action_scorer weights = {e->bits, score_crossed, weight_of, &s, w->resources.pace};
    return policy_appraise(choose_policy(e), b, i, &weights, &w->crossed, all, f) ? all : NULL;
}

/* Both lists are in the caller's order. */
static void pack_appraisals(const policy *p, const batch *b, size_t i, const appraisal *all, buffer *values,
                            buffer *probabilities) {
    size_t count = batch_offer(b, i)->action_count;
    const appraisal *by_place[MAX_ACTIONS] = {0};
    for (size_t k = 0; k < count; k++)
        by_place[batch_actions(b, i)[k].place] = &all[k];
    pack_array(values, count);
    pack_array(probabilities, count);
    for (size_t place = 0; place < count; place++) {
        pack_double(values, policy_expected_reward(p, by_place[place]));
        pack_double(probabilities, by_place[place]->probability);
    }
}

static bool predict(const estimator *e, const batch *b, size_t top, workspace *w, fields *reply, fault *f) {
    (void)top;
    if (!choose_check_work(e, b, w, f))
        return false;
    buffer_clear(&w->memo); /* it holds the second list meanwhile */
    pack_array(&w->memo, b->count);
    pack_array(field(reply, "values"), b->count);
    for (size_t i = 0; i < b->count; i++) {
        const appraisal *all = choose_appraise(e, b, i, w, f);
        if (all == NULL || !pace_check_wanted(w->resources.pace, f))
            return false;
        pack_appraisals(choose_policy(e), b, i, all, reply->out, &w->memo);
    }
    buffer_append(field(reply, "probabilities"), w->memo.data, w->memo.size);
    return !w->memo.failed || fail_memory(f);
}

static choice_memo memo_for(const batch *b, size_t i, double origin) {
    const offer *o = batch_offer(b, i);
    return (choice_memo){o->probability, origin, (uint32_t)o->action_count,
                         batch_actions(b, i)[o->taken].place == 0};
}

static size_t memo_bytes(const estimator *e) {
    return sizeof(choice_memo) + e->learner->memo_bytes;
}

static bool join_sides(const pairing *both, buffer *room, row *joined) {
    size_t count = both->context.count + both->action.count;
    buffer_clear(room);
    buffer_append(room, both->context.indices, both->context.count * sizeof(uint32_t));
    buffer_append(room, both->action.indices, both->action.count * sizeof(uint32_t));
    buffer_append(room, both->context.values, both->context.count * sizeof(float));
    buffer_append(room, both->action.values, both->action.count * sizeof(float));
    if (!room->failed)
        *joined = row_in_copy(room->data, count);
    return !room->failed;
}

bool choose_describe(const estimator *e, const batch *b, workspace *w, prediction *out, fault *f) {
    pairing both = offer_pairing(b, 0);
    crossed_size size;
    crossed_rows_recycle(&w->crossed);
    if (!crossed_rows_add(&w->crossed, &both, &choose_policy(e)->centres, e->bits, true, &size, f))
        return false;
    row crossed = crossed_row_at(&w->crossed, 0, size.count);
    buffer_clear(&w->memo);
    choice_memo *memo = buffer_extend(&w->memo, memo_bytes(e));
    *out = (prediction){.memo = buffer_span(&w->memo)};
    if (memo == NULL || !find_positions(e, &crossed, w) || !join_sides(&both, &w->rows, &out->x))
        return fail_memory(f);
    *memo = memo_for(b, 0, 0);
    column c = estimator_column(e);
    estimator_select(e, 0, &c);
    e->learner->write_memo(&c, w->placement.rows, memo + 1);
    return true;
}

static const prediction *describe_logged(const batch *b, workspace *w) {
    buffer_clear(&w->memo);
    buffer_clear(&w->served);
    choice_memo *memos = buffer_extend(&w->memo, b->count * sizeof *memos);
    prediction *served = buffer_extend(&w->served, b->count * sizeof *served);
    if (memos == NULL || served == NULL)
        return NULL;
    for (size_t i = 0; i < b->count; i++) {
        memos[i] = memo_for(b, i, (double)NAN);
        served[i] = (prediction){b->rows[i], .memo = {(const char *)&memos[i], sizeof *memos}};
    }
    return served;
}

static void write_state(const estimator *e, uint64_t since, fields *record) {
    (void)since;
    const chooser *c = chooser_of(e);
    sums_write(&c->scale, sizeof c->scale, field(record, "reward_scale"));
    sums_write(&c->quality, sizeof c->quality, field(record, "quality"));
    centring_write(&c->centring, field(record, "centring"));
}

static bool read_state(estimator *e, const object *record, uint64_t format, fault *f) {
    (void)format;
    chooser *c = chooser_of(e);
    if (!sums_read_field(record, "reward_scale", -LARGEST_SUM, &c->scale, sizeof c->scale, f) ||
        !sums_read_field(record, "quality", -LARGEST_SUM, &c->quality, sizeof c->quality, f))
        return false;
    if (!reward_scale_is_sound(&c->scale))
        return refuse(f, "reward_scale has a count, a range or a variance below 0");
    if (!centring_read(&c->centring, object_get(record, "centring"), e->bits, f))
        return false;
    choose_update_policy(e);
    return true;
}

const task task_choose = {
    .start = start,
    .stop = stop,
    .bytes = bytes,
    .learn = choose_learn,
    .describe_logged = describe_logged,
    .predict = predict,
    .serve = estimator_serve,
    .write_served = write_served,
    .memo_bytes = memo_bytes,
    .report = choose_report,
    .report_history = choose_report_history,
    .recent = choose_recent,
    .write_state = write_state,
    .read_state = read_state,
};
