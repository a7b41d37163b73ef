/* Work that takes too long for the loop: rendering a large model, and building one from records. */
#pragma once

#include "daemon/engine/entry.h"
#include "daemon/server/zmq/replies.h"
#include "daemon/store/writer.h"

typedef struct server server;

typedef struct job {
    reading input; /* first, so that the writer's callback can find the job */
    server *server;
    char name[MAX_NAME_BYTES + 1];
    uint64_t epoch; /* of the model that was rendered */
    uint64_t version;
    reply *reply; /* may be NULL */
    size_t room;
    term_set terms; /* that the model's deltas hold */

    /* A job that renders is shown the model, or off the loop a copy of it, and fills `output`. */
    bool (*render)(struct job *, model *);
    buffer output;
    void (*before_copy)(server *, entry *); /* optional; on the loop, before each part of the model is read */
    /* Any other makes `built` from its input, off the loop. */
    model *(*build)(span input, resources r, fault *f);
    model *built;
    /* Runs on the loop at the end. `input.ok` and `input.fault` tell how it went. */
    void (*done)(struct job *);

    change_log log;
    uv_work_t work;
    TAILQ_ENTRY(job) link;
} job;

typedef struct {
    TAILQ_HEAD(, job) copying; /* the first is being copied, and the others wait */
    size_t count;
    size_t working; /* off the loop */
} jobs;

job *job_create(server *s, span name, void (*done)(job *), fault *f);
void job_destroy(job *j);
/* These take the job over. For a small model, job_render() is done before it returns. */
void job_render(job *j, entry *e);
void job_build(job *j);
model *build_from_run(span run, resources r, fault *f);

/* Copies one more slice, and says whether there is more to do at once. */
bool jobs_turn(server *s);
/* Call this before a model is destroyed. A copy of it starts again on its successor. */
void jobs_release(server *s, const model *m);
void jobs_cancel(server *s);
