/* What a handler that begins on the loop may use. */
#pragma once

#include "daemon/engine/catalog/catalog.h"
#include "daemon/engine/ops/transfers.h"
#include "daemon/engine/scheduling/scheduler.h"

typedef struct loop_parts {
    catalog *catalog;
    scheduler *scheduler;
    transfers *transfers;
    follower *follower; /* may be NULL */
} loop_parts;
