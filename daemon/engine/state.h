/* The whole engine, for engine.c, loading.c and observing.c alone. Its parts are handed only what they need.
 */
#pragma once

#include "daemon/engine/alarms.h"
#include "daemon/engine/checkpoints.h"
#include "daemon/engine/commits.h"
#include "daemon/engine/counting.h"
#include "daemon/engine/engine.h"
#include "daemon/engine/expiry.h"
#include "daemon/engine/loop_parts.h"
#include "daemon/engine/senders.h"

struct engine {
    commons shared;
    catalog catalog;
    scheduler scheduler;
    senders senders;
    commits commits;
    checkpoints checkpoints;
    expiry expiry;
    alarms alarms;
    transfers transfers;
    counting counting;
    loop_parts parts;
    observer *observer;
    dict declared; /* the models of engine_declare() */
    bool winding_down;
    bool is_paused; /* for want of room on the disk, as the log has been told */
};

/* Finishing one job can start others, so this is bounded by time. Says whether it got through. */
bool engine_move_jobs_on(engine *e);
/* Waits until no job is left. Commits go on meanwhile, since a job may be waiting for the store. */
void engine_finish_jobs(engine *e);
/* `lost_bytes` is the size of a commit that has just found no room, or 0. */
bool engine_load(engine *e, size_t lost_bytes, fault *f);
/* For when the journal has lost a commit. */
bool engine_reload(engine *e, fault *f);
