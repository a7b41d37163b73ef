/* The context of a handler: the job that it runs, on the thread that owns the model. */
#pragma once

#include "daemon/engine/catalog/entry.h"

/* Memory that one thread reuses from job to job. A zeroed one is ready. */
typedef struct {
    unpacker unpacker;
    batch batch;
    workspace workspace;
    feedback_scratch feedback;
} scratch;

struct call {
    pace pace; /* first, so that its hooks can find the call */
    shared_state *shared;
    job *job;
    entry *entry;
    scratch *scratch;
    worker *worker;        /* NULL on the loop, and in the middle of another job */
    const object *request; /* decoded, or NULL */
    fields *out;           /* the fields of the reply */
    fault *fault;
    bool has_changed; /* the model is in the middle of a change */
};

void scratch_recycle(scratch *s);
void scratch_fini(scratch *s);

/* The workspace, with the model's account and the job's pace. */
workspace *call_workspace(call *c);
/* The job's temporary account, and its pace. */
resources call_resources(call *c);
/* Call this after every change to the model. */
void call_changed(call *c);
/* True on a worker. On the loop it declines the job, which then starts again on a worker. */
bool call_needs_worker(call *c);
/* With `shared`, the job promises not to change the model for now, so the loop may answer reads of it. */
void call_allow_reads(call *c, bool shared);
/* Reads labels as the model's task takes them. */
bool call_read_batch(call *c, batch_options options);
/* Call it before the work for a reply of up to so many bytes. It refuses one that is too large, and takes
 * temporary memory for a large one. */
bool call_reserve_reply(call *c, size_t bytes);
size_t largest_reply_bytes(const budget *b);
/* Refuses a write while the disk is full. */
bool call_check_disk(const call *c);
/* Refuses a job for a shadow, if the sender's grant does not cover the model that it shadows. */
bool call_check_grant(const call *c);
/* Refuses a job whose name has no model. */
bool call_check_model(const call *c);
/* Refuses to change a model that a stream feeds. With `even_unfollowed`, it also refuses for an import of
 * such a model whose stream the daemon does not follow yet. */
bool call_check_not_fed(const call *c, bool even_unfollowed);
/* Replaces the reply with the call's fault, unless the pace has declined. Returns false. */
bool call_refuse(call *c);
/* Counts and logs a fault that no client gets a reply for. */
void call_reject(call *c);

/* Fills the fault, and returns false. */
static inline bool fail_disk_full(fault *f) {
    return fail(f, FAULT_SYSTEM,
                "the disk is full, so nothing was changed; free some space, drop a model or delete a restore "
                "point, and writes go on by themselves");
}

static inline const object *call_get(const call *c, const char *key) {
    return object_get(c->request, key);
}
