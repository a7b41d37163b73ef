/* Requests whose replies are small enough to handle as JSON. */
#pragma once

#include "clients/c/value.h"
#include "clients/cli/command.h"

/* Sends a request about the command's model, and returns the reply's own fields. Releases `fields`. */
json_t *call_daemon(command *c, const char *op, json_t *fields, fault *f);
/* Its two steps. The second releases the reply, and passes NULL on. */
percept_value *call_daemon_raw(command *c, const char *op, json_t *fields, fault *f);
json_t *reply_to_json(percept_value *reply, fault *f);
/* Copies the library's error into the fault. Always returns false. */
bool fault_from(fault *f, const percept_error *error);

typedef void reply_printer(const command *c, const json_t *reply);
/* Prints the reply, as JSON if --json says so, and releases it. False if it is NULL. */
bool print_reply(const command *c, json_t *reply, reply_printer *print);
