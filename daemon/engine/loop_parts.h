/* What a handler that begins on the loop may use. */
#pragma once

#include "daemon/engine/catalog.h"
#include "daemon/engine/scheduler.h"
#include "daemon/engine/transfers.h"

typedef struct loop_parts {
    catalog *catalog;
    scheduler *scheduler;
    transfers *transfers;
    follower *follower; /* may be NULL */
} loop_parts;
