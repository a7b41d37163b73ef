/* Where a load goes: to the daemon, or with --nats to a stream. */
#pragma once

#include "clients/cli/command.h"

bool outlet_open(command *c, fault *f);
/* Whether the daemon may be asked what the model is like. With --nats, only if its address was given. */
bool outlet_has_daemon(const command *c);
/* Sends a request about the model. Releases `fields`. */
bool outlet_tell(command *c, const char *op, json_t *fields, fault *f);
/* With --nats, waits until the daemon has applied what was published. */
bool outlet_await(command *c, fault *f);
bool outlet_learn(command *c, const percept_batch *batch, fault *f);
bool outlet_flush(command *c, fault *f);
percept_progress outlet_progress(const command *c);
