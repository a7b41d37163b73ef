/* The operations that carry examples. */
#include "daemon/engine/durability/durability.h"
#include "daemon/engine/lifecycle/lifecycle.h"
#include "daemon/engine/ops/handlers.h"

#include <inttypes.h>

enum { NEW_PRODUCER_BYTES = 256 };

static bool learn_examples(call *c) {
    model *m = c->entry->model;
    if (!call_read_batch(c, (batch_options){&m->settings.features, .labelled = true}))
        return false;
    uint64_t mistakes = m->estimator.mistakes;
    bool alarms_changed = false;
    if (!model_learn_request(m, &c->scratch->batch, call_workspace(c), &alarms_changed, c->fault))
        return false;
    if (alarms_changed)
        c->entry->alarms_changed = true;
    pack_uint(field(c->out, "learned"), c->scratch->batch.count);
    pack_uint(field(c->out, "mistakes"), m->estimator.mistakes - mistakes);
    pack_uint(field(c->out, "version"), m->version);
    shadows_learn(c);
    return true;
}

static bool learn_once(call *c, uint64_t seq, int64_t now_s) {
    model *m = c->entry->model;
    span name = request_span(c->request, "producer");
    uint64_t next_seq = producers_next_seq(&m->producers, name);
    if (seq > next_seq)
        return fail(c->fault, FAULT_OUT_OF_ORDER,
                    "seq is %" PRIu64 ", but the next from producer %s must be %" PRIu64, seq, QUOTE(name),
                    next_seq);
    if (seq < next_seq) {
        pack_uint(field(c->out, "learned"), 0);
        pack_uint(field(c->out, "version"), m->version);
        pack_bool(field(c->out, "duplicate"), true);
        return true;
    }
    if (seq == 1 && !resources_take(call_workspace(c)->resources, NEW_PRODUCER_BYTES, c->fault))
        return false;
    producer *who = producers_claim(&m->producers, name, c->fault);
    if (who == NULL)
        return false;
    bool ok = learn_examples(c);
    if (ok)
        producers_advance(&m->producers, who, seq + 1, now_s);
    else
        producers_abandon(&m->producers, who);
    return ok;
}

bool op_learn(call *c) {
    uint64_t seq = request_count(c->request, "seq", 0);
    if (seq > 0 && c->job->source == FROM_STREAM)
        return refuse(c->fault,
                      "a stream takes no producer and seq; a Nats-Msg-Id makes a resend count once");
    /* A shadow may learn examples of its own, but not from a stream, where they would have no fixed order
     * among its primary's. */
    if (c->job->source == FROM_STREAM && !shadows_check_is_primary(c, "learn"))
        return false;
    int64_t now_s = time(NULL);
    if (!saving_save_if_due(c, now_s, seq == 1) || !(seq > 0 ? learn_once(c, seq, now_s) : learn_examples(c)))
        return false;
    call_changed(c);
    return true;
}

static uint64_t count_to_explain(const object *given) {
    if (given != NULL && given->type == MSGPACK_OBJECT_BOOLEAN)
        return given->via.boolean ? DEFAULT_EXPLAINED : 0;
    return given ? given->via.u64 : 0;
}

bool op_predict(call *c) {
    model *m = c->entry->model;
    uint64_t explained = count_to_explain(call_get(c, "explain"));
    size_t top = 0;
    if (!predict_read_top(m->settings.task->form, c->request, &top, c->fault) ||
        !call_read_batch(c, model_question_options(m, explained > 0)))
        return false;
    prediction_extras extras = {explained, top};
    if (!call_reserve_reply(c, model_reply_bytes(m, &c->scratch->batch, extras)))
        return false;
    if (c->scratch->batch.keys != NULL)
        return predict_and_remember(c, extras);
    if (!model_predict(m, &c->scratch->batch, extras, call_workspace(c), c->out, c->fault))
        return false;
    /* A model that chooses serves by `choose`, so its predictions are no traffic to watch. */
    if (!settings_have_offers(&m->settings) &&
        model_note_prediction(m, &c->scratch->batch, call_workspace(c)))
        c->entry->alarms_changed = true;
    return true;
}
