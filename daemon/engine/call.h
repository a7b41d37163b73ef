/* One request on its way through the handler of its operation. */
#pragma once

#include "daemon/server/server.h"

typedef struct {
    unsigned rights;
    bool pushed;         /* on the ingest socket, where nobody will see the reply */
    const span *subject; /* for a message of a stream, the model that it is for; otherwise NULL */
} sender;

typedef struct {
    server *server;
    sender sender;
    const object *request;
    span name;    /* of the model */
    entry *entry; /* NULL if there is no such model */
    reply *reply;
    fields *out; /* the reply's */
    fault *fault;
    bool writes; /* the reply waits for a commit */
} call;

/* Decodes a message, carries it out and fills the reply, whatever the message holds. */
bool dispatch(server *s, span message, sender from, reply *r, fault *f);
/* Counts a pushed message that was refused, and now and then logs why. */
void dispatch_reject(server *s, entry *e, const fault *f);

/* Hands the reply to a job, which gives it back through reply_resume(). */
job *call_defer(call *c, void (*done)(job *));
/* Sends the reply, or the job's fault. With `written`, only after the next commit. */
void reply_resume(job *j, bool written);

static inline const object *call_get(const call *c, const char *key) {
    return object_get(c->request, key);
}

bool op_hello(call *c);
bool op_create(call *c);
bool op_annotate(call *c);
bool op_stats(call *c);
bool op_list(call *c);
bool op_drop(call *c);
bool op_snapshot(call *c);
bool op_learn(call *c);
bool op_predict(call *c);
bool op_label(call *c);
/* The end of a prediction that has keys. */
bool remember_keys(call *c);
bool op_save(call *c);
bool op_rollback(call *c);
bool op_export(call *c);
bool op_import(call *c);
bool op_relay(call *c);

/* Puts a job's model in place, after saving the present one under `undo_tag`, and resumes the reply. */
void replace_model(job *j, const char *undo_tag);
