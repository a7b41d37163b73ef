/* A choice's memo is the task's, then the hash of its actions' ids, and then its ranking. The key keeps it
 * after its reward too, so that a choice and a reward that are both sent again count once. */
#include "daemon/models/choices.h"

#include "daemon/models/feedback.h"
#include "daemon/tasks/choose/choose.h"

static bool draw(const model *m, batch *b, workspace *w, uint16_t *ranking, fault *f) {
    const estimator *e = &m->estimator;
    const appraisal *all = choose_check_work(e, b, w, f) ? choose_appraise(e, b, 0, w, f) : NULL;
    if (all != NULL)
        policy_draw(choose_policy(e), b, all, ranking);
    return all != NULL;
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
    choice_memo first;
    memcpy(&first, memo.data, sizeof first);
    o->taken = ranking[0];
    o->probability = first.probability;
    return true;
}

static bool remember(model *m, const batch *b, const uint16_t *ranking, int64_t now_ms, workspace *w,
                     fault *f) {
    const offer *o = batch_offer(b, 0);
    prediction p;
    if (!choose_describe(&m->estimator, b, dict_count(&m->pending.waiting), w, &p, f))
        return false;
    buffer_append(&w->memo, &o->ids_hash, sizeof o->ids_hash);
    buffer_append(&w->memo, ranking, o->action_count * sizeof *ranking);
    p.memo = buffer_span(&w->memo);
    return w->memo.failed ? fail_memory(f) : feedback_remember_one(m, &b->keys[0], &p, now_ms, w, f);
}

bool model_choose_and_remember(model *m, batch *b, int64_t now_ms, workspace *w, fields *reply, fault *f) {
    uint16_t ranking[MAX_ACTIONS];
    const pending_key *known = NULL;
    if (!feedback_find(m, &b->keys[0], w, &known, f))
        return false;
    bool is_repeated = known != NULL && known->state != KEY_CANCELLED;
    if (is_repeated && !recall(m, known->kept.memo, batch_offer(b, 0), ranking))
        return refuse(f, "the key %s has had a choice among other actions; give each choice a key of its own",
                      label_quote(&b->keys[0]).text);
    if (!is_repeated && !(draw(m, b, w, ranking, f) && remember(m, b, ranking, now_ms, w, f)))
        return false;
    m->pending.counts[is_repeated ? KEYS_REPEATED : KEYS_REMEMBERED]++;
    answer(m, b, ranking, reply);
    pack_text(field(reply, "outcome"), span_of(is_repeated ? "repeated" : "remembered"));
    return true;
}

/* A turn is a count of examples, so it moves with that count. */
void model_adopt_choices(model *m, uint64_t earlier_examples) {
    DICT_EACH (pending_key, e, &m->pending.waiting) {
        choice_memo memo;
        if (e->kept.memo.size < sizeof memo)
            continue;
        memcpy(&memo, e->kept.memo.data, sizeof memo);
        memo.turn += (double)model_examples(m) - (double)earlier_examples;
        memcpy((char *)e->kept.memo.data, &memo, sizeof memo);
    }
    m->pending.log_is_lost = true;
}
