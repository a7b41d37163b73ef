/* Where changes go: to the daemon, or with --nats to a stream. */
#pragma once

#include "clients/cli/request.h"

bool sink_open(command *c, fault *f);
/* Whether the daemon may be asked what the model is like. With --nats, only if its address was given. */
bool sink_has_daemon(const command *c);
/* Sends a request about the model. Releases `fields`. */
bool sink_send(command *c, const char *op, json_t *fields, fault *f);
/* With --nats, waits until the daemon has applied what was published. */
bool sink_await(command *c, fault *f);
bool sink_learn(command *c, const percept_batch *batch, fault *f);
bool sink_flush(command *c, fault *f);
percept_progress sink_progress(const command *c);

/* The whole of a verb that sends `op` with the command's settings as its fields, and prints the outcome. */
bool send_settings(command *c, const char *op, reply_printer *print, fault *f);
