/* The operation `relay`. relay.c says how it works. */
#pragma once

#include "daemon/replication/replication.h"

bool relay_begin(follower *self, call *c);
