/* The whole engine, for the files of this folder alone. Its parts are handed only what they need.
 */
#pragma once

#include "daemon/engine/ops/counting.h"
#include "daemon/engine/ops/loop_parts.h"
#include "daemon/engine/publishing/observer.h"
#include "daemon/engine/scheduling/alarm_checks.h"
#include "daemon/engine/scheduling/checkpoints.h"
#include "daemon/engine/scheduling/commits.h"
#include "daemon/engine/scheduling/expiry.h"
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
