/* The whole engine, for engine.c and observing.c alone. Its parts are handed only what they need. */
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
    bool winding_down;
};
