/* A choice's memo is the task's, then the hash of its actions' ids, and then its ranking. The key keeps it
 * after its reward too, so that a choice and a reward that are both sent again count once. */
#include "daemon/models/feedback/feedback.h"

#include "proto/scoring/policy/policy.h"

static bool draw(const model *m, batch *b, workspace *w, uint16_t *ranking, fault *f) {
    return m->estimator.task->offers->draw(&m->estimator, b, w, ranking, f);
}

static void answer(const model *m, const batch *b, const uint16_t *ranking, fields *reply) {
    choice_pack(b, ranking, reply);
    pack_uint(field(reply, "version"), m->version);
}

bool model_choose(const model *m, batch *b, workspace *w, fields *reply, fault *f) {
    uint16_t ranking[MAX_ACTIONS];
    if (!draw(m, b, w, ranking, f))
        return false;
    answer(m, b, ranking, reply);
    return true;
}

/* False unless the memo is of the same actions. */
static bool recall(const model *m, span memo, offer *o, uint16_t *ranking) {
    size_t task_bytes = m->estimator.task->memo_bytes(&m->estimator);
    size_t ranking_bytes = o->action_count * sizeof *ranking;
    if (memo.size != task_bytes + sizeof o->ids_hash + ranking_bytes)
        return false;
    if (memcmp(memo.data + task_bytes, &o->ids_hash, sizeof o->ids_hash) != 0)
        return false;
    memcpy(ranking, memo.data + memo.size - ranking_bytes, ranking_bytes);
    for (size_t k = 0; k < o->action_count; k++)
        if (ranking[k] >= o->action_count)
            return false;
    o->taken = ranking[0];
    o->probability = m->estimator.task->offers->probability_in(memo);
    return true;
}

static bool repeat(const feedback_call *c, batch *b, uint16_t *ranking, fault *f) {
    const prediction *first = feedback_recall_first(c, f);
    if (first == NULL)
        return false;
    return recall(c->model, first->memo, batch_offer(b, 0), ranking) ||
           refuse(f, "the key %s has had a choice among other actions; give each choice a key of its own",
                  label_quote(&b->keys[0]).text);
}

static bool write_served(const feedback_call *c, const batch *b, const uint16_t *ranking, fault *f) {
    const offer *o = batch_offer(b, 0);
    workspace *w = c->workspace;
    prediction p;
    if (!c->model->estimator.task->offers->describe_drawn(&c->model->estimator, b, w, &p, f))
        return false;
    buffer_append(&w->memo, &o->ids_hash, sizeof o->ids_hash);
    buffer_append(&w->memo, ranking, o->action_count * sizeof *ranking);
    p.memo = buffer_span(&w->memo);
    served_write(c->model, &p, &c->scratch->parts[0]);
    return !(w->memo.failed || c->scratch->parts[0].failed) || fail_memory(f);
}

bool feedback_choose(const feedback_call *c, batch *b, fields *reply, fault *f) {
    uint16_t ranking[MAX_ACTIONS];
    if (!feedback_look_up(c, b, f))
        return false;
    bool is_repeated = feedback_knows_first(c);
    bool has_choice = is_repeated
                          ? repeat(c, b, ranking, f)
                          : draw(c->model, b, c->workspace, ranking, f) && write_served(c, b, ranking, f);
    if (!has_choice || !feedback_make_room(c, 1, f) || !feedback_remember(c, NULL, f))
        return false;
    answer(c->model, b, ranking, reply);
    pack_text(field(reply, "outcome"), span_of(is_repeated ? "repeated" : "remembered"));
    return true;
}
