/* The daemon: one libuv loop, between the sockets and the engine. */
#pragma once

#include "daemon/server/options.h"

/* Serves until a signal or a failed commit stops it. */
bool server_run(const options *o, fault *f);
