/* The whole engine, for the files of this folder alone. Its parts are handed only what they need. */
#pragma once

#include "daemon/engine/ops/loop_parts.h"
#include "daemon/engine/ops/operations.h"
#include "daemon/engine/publishing/observer.h"
#include "daemon/engine/scheduling/senders.h"

typedef struct engine {
    shared_state shared;
    catalog catalog;
    scheduler scheduler;
    senders senders;
    commits commits;
    checkpoints checkpoints;
    expiry expiry;
    alarm_checks alarms;
    transfers transfers;
    counting counting;
    loop_parts parts;
    observer *observer;
    dict declared; /* the models of engine_declare() */
    bool winding_down;
    bool is_paused; /* the disk is full, and that has been logged */
} engine;

/* job_flow.c takes each job from its submitting to its answer. */
void job_flow_init(engine *e);
/* False without memory, and the request is then still to be answered. */
bool job_flow_submit(engine *e, request *r);
/* Finishes the jobs that have run, and starts those that waited for them. It stops after a short while, and
 * says whether it got through. */
bool job_flow_advance(engine *e);
/* Waits until no job is left. Commits go on meanwhile, since a job may be waiting for the store. */
void job_flow_drain(engine *e);

/* loading.c fills the engine from its state folder. `lost_bytes` is the size of a commit that has just found
 * no room, or 0. */
bool loading_load(engine *e, size_t lost_bytes, fault *f);

bool loading_declare(engine *e, span model, const object *settings, fault *f); /* see engine_declare() */
/* Loads the models again, after the journal has lost a commit. */
bool loading_reload(engine *e, fault *f);
