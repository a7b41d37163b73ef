/* Replication as the engine's follower: see engine/jobs/stream.h. */
#pragma once

#include "daemon/replication/replication.h"

/* Give its follower to engine_create(), and then set `engine`. */
void replication_init(replication *r);
/* Once the engine is destroyed. */
void replication_fini(replication *r);
