/* The operations that carry examples. */
#include "daemon/engine/call.h"

#include <inttypes.h>
#include <time.h>

enum { USUAL_EXPLAINED = 10, MAX_EXPLAINED = 1000, NEW_PRODUCER_BYTES = 256 };

static bool learn_examples(call *c) {
    server *s = c->server;
    model *m = c->entry->model;
    if (!batch_read(&s->batch, c->request, (batch_options){&m->settings.features, .labelled = true},
                    c->fault))
        return false;

    uint64_t mistakes = m->estimator.mistakes;
    if (!model_learn(m, &s->batch, NULL, catalog_workspace(s), c->fault))
        return false;
    pack_uint(field(c->out, "learned"), s->batch.count);
    pack_uint(field(c->out, "mistakes"), m->estimator.mistakes - mistakes);
    pack_uint(field(c->out, "version"), m->version);
    return true;
}

static bool read_position(const call *c, span *name, uint64_t *seq) {
    return read_text(call_get(c, "producer"), "producer", name, c->fault) &&
           ((name->size >= 1 && name->size <= MAX_NAME_BYTES) ||
            refuse(c->fault, "producer must be 1 to %d bytes long", MAX_NAME_BYTES)) &&
           read_uint(call_get(c, "seq"), "seq", 1, INT64_MAX, seq, c->fault);
}

static bool learn_once(call *c, int64_t now_s) {
    model *m = c->entry->model;
    span name;
    uint64_t seq = 0;
    if (!read_position(c, &name, &seq))
        return false;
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
    if (seq == 1 && !catalog_check_room(c->server, NULL, NEW_PRODUCER_BYTES, c->fault))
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

/* The position moves before the change is noted, since noting may cut a record, which must hold both. */
bool op_learn(call *c) {
    bool numbered = call_get(c, "producer") != NULL || call_get(c, "seq") != NULL;
    if (numbered && c->sender.subject != NULL)
        return refuse(c->fault,
                      "a stream takes no producer and seq; a Nats-Msg-Id makes a resend count once");
    int64_t now_s = time(NULL);
    journal_save_by_age(&c->server->journal, c->entry, now_s);
    bool ok = numbered ? learn_once(c, now_s) : learn_examples(c);
    if (ok)
        catalog_note(c->server, c->entry);
    return ok;
}

static bool read_explain(const call *c, uint64_t *most) {
    const object *given = call_get(c, "explain");
    if (given == NULL || given->type == MSGPACK_OBJECT_BOOLEAN) {
        *most = given != NULL && given->via.boolean ? USUAL_EXPLAINED : 0;
        return true;
    }
    return read_uint(given, "explain", 1, MAX_EXPLAINED, most, c->fault);
}

static bool may_remember(const call *c) {
    return access_check(c->sender.rights, RIGHT_WRITE, "a keyed prediction", c->fault) &&
           replication_check_direct(c->server, c->name, c->entry, c->fault);
}

bool op_predict(call *c) {
    server *s = c->server;
    const model *m = c->entry->model;
    uint64_t explained = 0;
    return read_explain(c, &explained) &&
           batch_read(&s->batch, c->request, (batch_options){&m->settings.features, .named = explained > 0},
                      c->fault) &&
           (s->batch.keys == NULL || may_remember(c)) &&
           model_predict(m, &s->batch, explained, &s->workspace, c->out, c->fault) &&
           (s->batch.keys == NULL || remember_keys(c));
}
