#include "daemon/base/log.h"
#include "daemon/engine/call.h"

#include <inttypes.h>

#define COMMON_KEYS "op", "model", "id"
#define KEYS(...)                                                                                            \
    (const char *const[]) {                                                                                  \
        COMMON_KEYS, __VA_ARGS__                                                                             \
    }

enum {
    NEEDS_MODEL = 1,
    WRITES = 2,
    PUSHABLE = 4,
    RELAYABLE = 8,
    CHANGES = 16, /* what a model that a stream feeds refuses from anyone else */
};
enum { REJECTION_LOG_MS = 5000 };

typedef struct {
    const char *name;
    bool (*run)(call *);
    unsigned rights;
    unsigned traits;
    const char *const *keys; /* NULL: the settings */
} operation;

static const operation operations[] = {
    {"learn", op_learn, RIGHT_WRITE, NEEDS_MODEL | WRITES | PUSHABLE | RELAYABLE | CHANGES,
     KEYS(LABELLED_KEYS, "producer", "seq", NULL)},
    {"predict", op_predict, RIGHT_READ, NEEDS_MODEL, KEYS(UNLABELLED_KEYS, "key", "explain", NULL)},
    {"label", op_label, RIGHT_WRITE, NEEDS_MODEL | WRITES | PUSHABLE | CHANGES,
     KEYS("key", "y", "weight", "examples", NULL)},
    {"hello", op_hello, 0, 0, KEYS(NULL)},
    {"create", op_create, RIGHT_ADMIN, WRITES | PUSHABLE | RELAYABLE | CHANGES, NULL},
    {"annotate", op_annotate, RIGHT_WRITE, NEEDS_MODEL | WRITES | RELAYABLE | CHANGES, KEYS("notes", NULL)},
    {"snapshot", op_snapshot, RIGHT_READ, NEEDS_MODEL, KEYS("terms", NULL)},
    {"stats", op_stats, RIGHT_READ, NEEDS_MODEL, KEYS(NULL)},
    {"list", op_list, RIGHT_READ, 0, KEYS(NULL)},
    {"drop", op_drop, RIGHT_ADMIN, NEEDS_MODEL | WRITES | PUSHABLE | RELAYABLE, KEYS(NULL)},
    {"save", op_save, RIGHT_ADMIN, NEEDS_MODEL | WRITES, KEYS("tag", "delete", NULL)},
    {"rollback", op_rollback, RIGHT_ADMIN, NEEDS_MODEL | CHANGES, KEYS("tag", NULL)},
    {"export", op_export, RIGHT_ADMIN, 0, KEYS("transfer", "offset", NULL)},
    {"import", op_import, RIGHT_ADMIN, 0, KEYS("transfer", "offset", "size", "data", NULL)},
    {"relay", op_relay, RIGHT_ADMIN, WRITES, KEYS("stream", "after", "messages", "pending", "adopt", NULL)},
};

_Static_assert(COUNT_OF(operations) <= MAX_OPERATIONS, "each has its metrics");

static bool find_operation(const object *request, sender from, const operation **found, fault *f) {
    const object *given = object_get(request, "op");
    span name = span_of("learn");
    if ((given != NULL || !from.pushed) && !read_text(given, "op", &name, f))
        return false;
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        if (!span_is(name, operations[i].name))
            continue;
        *found = &operations[i];
        if (from.subject != NULL)
            return (operations[i].traits & RELAYABLE) ||
                   refuse(f, "op %s cannot come from a stream", QUOTE(name));
        return !from.pushed || (operations[i].traits & PUSHABLE) ||
               refuse(f, "op %s needs a reply, so it cannot be pushed", QUOTE(name));
    }
    return refuse(f, "unknown op %s", QUOTE(name));
}

static bool check_request_keys(const operation *op, const object *request, fault *f) {
    if (op->keys != NULL)
        return check_keys(request, op->keys, f);
    return check_keys_or(request, KEYS(NULL), settings_has, f);
}

static bool check_size(span message, fault *f) {
    return message.size <= MAX_MESSAGE_BYTES ||
           fail(f, FAULT_TOO_LARGE, "the message has %zu bytes, over the limit of %d (16 MiB)", message.size,
                MAX_MESSAGE_BYTES);
}

static bool find_model(call *c) {
    const object *given = call_get(c, "model");
    const span *subject = c->sender.subject;
    c->name = subject ? *subject : span_of(DEFAULT_MODEL);
    if (given != NULL && !read_name(given, "model", &c->name, c->fault))
        return false;
    c->entry = dict_find(&c->server->catalog.entries, subject ? *subject : c->name);
    return subject == NULL || span_equal(*subject, c->name) ||
           refuse(c->fault, "the subject names the model %s, and the body %s", QUOTE(*subject),
                  QUOTE(c->name));
}

static void add_next_seq(const call *c) {
    const object *name = call_get(c, "producer");
    if (c->entry != NULL && name != NULL && name->type == MSGPACK_OBJECT_STR)
        pack_uint(field(c->out, "next_seq"),
                  producers_next_seq(&c->entry->model->producers, object_span(name)));
}

void dispatch_reject(server *s, entry *e, const fault *f) {
    entry *counted = e ? e : dict_find(&s->catalog.entries, span_of(DEFAULT_MODEL));
    counted->rejected++;
    s->unlogged_rejections++;
    uint64_t now_ms = uv_now(&s->loop);
    if (now_ms < s->next_rejection_log_ms)
        return;
    log_line(LOG_CAUTION, "refused %" PRIu64 " pushed message%s, the last%s%s: %s", s->unlogged_rejections,
             s->unlogged_rejections == 1 ? "" : "s", e ? " for " : "", e ? dict_key(e).data : "", f->message);
    s->unlogged_rejections = 0;
    s->next_rejection_log_ms = now_ms + REJECTION_LOG_MS;
}

static void report_failure(const call *c, const operation *op) {
    c->server->metrics.refusals[c->fault->code]++;
    reply_fail(c->reply, c->fault);
    if (c->sender.subject != NULL)
        return; /* the relay decides what becomes of it */
    if (c->sender.pushed)
        dispatch_reject(c->server, c->entry, c->fault);
    else if (op != NULL && (op->run == op_learn || op->run == op_label) && c->entry != NULL)
        c->entry->rejected++;
}

static void count_operation(const call *c, const operation *op) {
    operation_metrics *counted = &c->server->metrics.operations[op - operations];
    counted->name = op->name;
    counted->pushed += c->sender.pushed;
    c->reply->latency = &counted->latency;
}

static bool carry_out(call *c, const operation *op) {
    bool direct_change = (op->traits & CHANGES) && c->sender.subject == NULL;
    return check_request_keys(op, c->request, c->fault) &&
           (!direct_change || replication_check_direct(c->server, c->name, c->entry, c->fault)) &&
           (c->entry != NULL || !(op->traits & NEEDS_MODEL) ||
            catalog_find(c->server, c->name, c->fault) != NULL) &&
           op->run(c);
}

bool dispatch(server *s, span message, sender from, reply *r, fault *f) {
    object request;
    call c = {.server = s, .sender = from, .reply = r, .out = &r->fields, .fault = f};
    const operation *op = NULL;
    /* A message that is too large is decoded all the same, so that its error can carry its id. */
    bool admitted =
        unpack_map(from.subject ? &s->relayed_unpacker : &s->unpacker, message, MAX_ITEMS, &request, f);
    c.request = admitted ? &request : NULL;
    reply_open(r, call_get(&c, "id"));
    /* Rights come before the model, so that a refusal tells nothing about it. */
    admitted = admitted && find_operation(&request, from, &op, f) &&
               access_check(from.rights, op->rights, op->name, f);
    if (admitted || from.pushed)
        admitted = find_model(&c) && admitted;
    bool ok = check_size(message, f) && admitted && carry_out(&c, op);
    if (!ok)
        report_failure(&c, op);
    if (op != NULL)
        count_operation(&c, op);
    if (from.pushed || !admitted)
        return ok;
    if (op->run == op_learn)
        add_next_seq(&c);
    /* A refusal waits too: its next_seq vouches for earlier messages. */
    if (c.writes || (op->traits & WRITES))
        r->ticket = journal_ticket(&s->journal);
    return ok;
}

job *call_defer(call *c, void (*done)(job *)) {
    if (!replies_make_room(&c->server->replies, c->reply)) {
        (void)fail_memory(c->fault);
        return NULL;
    }
    job *j = job_create(c->server, c->name, done, c->fault);
    if (j != NULL) {
        j->reply = c->reply;
        j->reply->deferred = true;
    }
    return j;
}

void reply_resume(job *j, bool written) {
    if (!j->input.ok) {
        j->server->metrics.refusals[j->input.fault.code]++;
        reply_fail(j->reply, &j->input.fault);
    } else if (written) {
        j->reply->ticket = journal_ticket(&j->server->journal);
    }
    j->reply->deferred = false;
}
