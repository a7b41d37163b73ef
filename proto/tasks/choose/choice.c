#include "proto/tasks/choose/choice.h"

#include "proto/scoring/policy/policy.h"

static bool read_reward(const object *given, const char *name, label *reward, fault *f) {
    *reward = (label){0};
    if (given == NULL || given->type == MSGPACK_OBJECT_NIL)
        return refuse(f, "%s is missing", name);
    if (!object_as_number(given, &reward->amount))
        return refuse(f, "%s must be a number, not %s", name, object_kind(given));
    return isfinite(reward->amount) || refuse(f, "%s must be a finite number, not %g", name, reward->amount);
}

static bool check_features(const feature_settings *s, fault *f) {
    return s->bits <= MOST_BITS_WITH_BANDS ||
           refuse(f, "the bits of a model that chooses can be %d at most", MOST_BITS_WITH_BANDS);
}

static bool read_policy(void *state, const mirror *m, const object *delta, fault *f) {
    if (m->scorer->weight == NULL)
        return refuse(f, "the model's algorithm cannot choose");
    return policy_read(state, delta, m->features.bits, f);
}

static bool choose_from(const mirror *m, batch *b, fields *reply, fault *f) {
    const policy *p = m->task_state;
    action_scorer weights = {m->features.bits, m->scorer->score, m->scorer->weight, m->copy};
    char key_room[MADE_KEY_BYTES + 1];
    appraisal appraisals[MAX_ACTIONS];
    uint16_t ranking[MAX_ACTIONS];
    SCOPED(crossed_rows_fini) crossed_rows scratch = {0};
    if (!choice_ensure_key(b, key_room, f) || !policy_check_work(p, b, &(size_t){0}, f) ||
        !policy_appraise(p, b, 0, &weights, &scratch, appraisals, f))
        return false;
    policy_draw(p, b, appraisals, ranking);
    choice_pack(b, ranking, reply);
    return true;
}

static bool answer(const mirror *m, const object *request, fields *reply, fault *f) {
    static const char *const keys[] = {FEATURE_KEYS, OFFER_KEYS, "key", NULL};
    if (object_get(request, "actions") == NULL)
        return refuse(f, "the model's task is choose, so it needs actions to choose from");
    SCOPED(batch_fini) batch b = {0};
    return check_keys(request, keys, f) &&
           batch_read(&b, request, (batch_options){&m->features, .targets = m->task->targets}, f) &&
           choose_from(m, &b, reply, f);
}

const task_form form_choose = {
    .name = "choose",
    .activity = "chooses",
    .targets = {read_reward, .has_amounts = true, .has_offers = true},
    .check_features = check_features,
    .state_bytes = sizeof(policy),
    .read_delta = read_policy,
    .answer = answer,
};
