/* The task's descriptor, how it scores actions, and how it is stored. */
#include "daemon/tasks/choose/choose.h"

#include "daemon/tasks/driving.h"
#include "daemon/tasks/row_copy.h"
#include "daemon/tasks/sums.h"
#include "proto/tasks/choose/choice.h"

enum { WORK_PER_ACTION = 128 };

static bool start(estimator *e, fault *) {
    choose_update_policy(e);
    return true;
}

static void stop(estimator *e) {
    buffer_fini(&chooser_of(e)->curve.points);
}

static size_t bytes(const estimator *e) {
    return chooser_of(e)->curve.points.size;
}

static void write_served(const estimator *e, fields *delta) {
    policy_pack(choose_policy(e), delta);
}

static bool find_positions(const predictor *p, const row *crossed, workspace *w) {
    row_set set = {crossed, 1, crossed->count, (size_t)BANDS << p->bits};
    return table_find(&p->table, set, &w->placement, &(fault){0});
}

/* The context of these two is a workspace whose `weights` are the model's. */
static bool score_crossed(const void *context, const row *crossed, double *score) {
    workspace *w = (workspace *)context;
    const predictor *p = w->weights.predictor;
    pace_spend(w->resources.pace, crossed->count * WORK_PER_CROSS);
    return find_positions(p, crossed, w) &&
           methods_of(p)->score(p, &(scoring){crossed, w->placement.rows, 1, 1, score}, NULL);
}

static double weight_of(const void *context, uint32_t index) {
    return weight_of_index(&((const workspace *)context)->weights, index, 0);
}

static bool announce_work(const estimator *e, const batch *b, workspace *w, fault *f) {
    size_t features = 0;
    size_t actions = BUFFER_COUNT(&b->action_list, action);
    return policy_check_work(choose_policy(e), b, &features, f) &&
           pace_announce(w->resources.pace, features * WORK_PER_CROSS + actions * WORK_PER_ACTION, f);
}

/* Leaves the appraisals of offer i's actions in the workspace. */
static const appraisal *appraise(const estimator *e, const batch *b, size_t i, workspace *w, fault *f) {
    size_t count = batch_offer(b, i)->action_count;
    appraisal *all = buffer_renew(&w->scores, count * sizeof *all);
    if (all == NULL || !weight_view_begin(&w->weights, &e->predictor))
        return no_object(fail_memory(f));
    action_scorer weights = {e->predictor.bits, score_crossed, weight_of, w};
    return policy_appraise(choose_policy(e), b, i, &weights, &w->crossed, all, f) ? all : NULL;
}

static bool draw(const estimator *e, batch *b, workspace *w, uint16_t *ranking, fault *f) {
    const appraisal *all = announce_work(e, b, w, f) ? appraise(e, b, 0, w, f) : NULL;
    if (all != NULL)
        policy_draw(choose_policy(e), b, all, ranking);
    return all != NULL;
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

static bool predict(const estimator *e, const batch *b, size_t, workspace *w, fields *reply, fault *f) {
    if (!announce_work(e, b, w, f))
        return false;
    buffer_clear(&w->memo); /* it holds the second list meanwhile */
    pack_array(&w->memo, b->count);
    pack_array(field(reply, "values"), b->count);
    for (size_t i = 0; i < b->count; i++) {
        const appraisal *all = appraise(e, b, i, w, f);
        if (all == NULL || !pace_check_wanted(w->resources.pace, f))
            return false;
        pack_appraisals(choose_policy(e), b, i, all, reply->out, &w->memo);
    }
    buffer_append(field(reply, "probabilities"), w->memo.data, w->memo.size);
    return !w->memo.failed || fail_memory(f);
}

static size_t reply_bytes(const estimator *, const batch *b, size_t) {
    return b->count * ROW_BYTES + BUFFER_COUNT(&b->action_list, action) * 2 * NUMBER_BYTES;
}

static choice_memo memo_for(const batch *b, size_t i, double origin) {
    const offer *o = batch_offer(b, i);
    return (choice_memo){o->probability, origin, (uint32_t)o->action_count,
                         batch_actions(b, i)[o->taken].place == 0};
}

static size_t memo_bytes(const estimator *e) {
    return sizeof(choice_memo) + methods_of(&e->predictor)->memo_bytes;
}

static double probability_in(span memo) {
    choice_memo own;
    memcpy(&own, memo.data, sizeof own);
    return own.probability;
}

static bool is_counter(const estimator *e, uint32_t index) {
    return band_of(index, e->predictor.bits) == BAND_TRIES;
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

static bool describe_drawn(const estimator *e, const batch *b, workspace *w, prediction *out, fault *f) {
    pairing both = offer_pairing(b, 0);
    crossed_size size;
    crossed_rows_recycle(&w->crossed);
    if (!crossed_rows_add(&w->crossed, &both, &choose_policy(e)->centres, e->predictor.bits, true, &size, f))
        return false;
    row crossed = crossed_row_at(&w->crossed, 0, size.count);
    choice_memo *memo = buffer_renew(&w->memo, memo_bytes(e));
    *out = (prediction){.memo = buffer_span(&w->memo)};
    if (memo == NULL || !find_positions(&e->predictor, &crossed, w) || !join_sides(&both, &w->rows, &out->x))
        return fail_memory(f);
    *memo = memo_for(b, 0, 0);
    if (methods_of(&e->predictor)->write_memo != NULL)
        methods_of(&e->predictor)->write_memo(&e->predictor, w->placement.rows, memo + 1);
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

static void write_state(const estimator *e, uint64_t, fields *record) {
    const chooser *c = chooser_of(e);
    sums_write(&c->scale, sizeof c->scale, field(record, "reward_scale"));
    sums_write(&c->quality, sizeof c->quality, field(record, "quality"));
    centring_write(&c->centring, field(record, "centring"));
}

static bool read_state(estimator *e, const object *record, fault *f) {
    chooser *c = chooser_of(e);
    if (!sums_read_field(record, "reward_scale", -LARGEST_SUM, &c->scale, sizeof c->scale, f) ||
        !sums_read_field(record, "quality", -LARGEST_SUM, &c->quality, sizeof c->quality, f))
        return false;
    if (!reward_scale_is_sound(&c->scale))
        return refuse(f, "reward_scale has a count, a range or a variance below 0");
    if (!centring_read(&c->centring, object_get(record, "centring"), e->predictor.bits, f))
        return false;
    choose_update_policy(e);
    return true;
}

static const setting setting_default_reward = {"default_reward",
                                               "for choose: is learned for a choice that gets no reward",
                                               SETTING_NUMBER,
                                               0,
                                               -1e80,
                                               1e80};
static const setting setting_seed = {
    "seed", "for choose: decides, with a choice's key, which action is drawn", SETTING_COUNT, 0, 0, 0x1p53};

const task task_choose = {
    .form = &form_choose,
    .objective = OBJECTIVE_REWARDS,
    .ability = ", which can choose",
    .settings = {[DEFAULT_REWARD] = &setting_default_reward, [SEED] = &setting_seed},
    .silence = &setting_default_reward,
    .record_keys = (const char *const[]){"reward_scale", "quality", "centring", NULL},
    .figures = {{"recent_mean_reward", "perceptd_model_recent_mean_reward",
                 "The mean reward of recent choices."}},
    .offers = &(const offer_methods){draw, describe_drawn, probability_in, describe_logged,
                                     choose_report_estimates, is_counter},
    .state_bytes = sizeof(chooser),
    .start = start,
    .stop = stop,
    .bytes = bytes,
    .learn = choose_learn,
    .predict = predict,
    .reply_bytes = reply_bytes,
    .write_served = write_served,
    .memo_bytes = memo_bytes,
    .report = choose_report,
    .report_history = choose_report_history,
    .recent = choose_recent,
    .write_state = write_state,
    .read_state = read_state,
};
