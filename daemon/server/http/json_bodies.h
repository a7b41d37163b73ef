/* The engine's replies and faults, as the statuses and the JSON bodies of responses. */
#pragma once

#include "daemon/engine/jobs/reply.h"

#define JSON_TYPE "application/json"

unsigned status_of_fault(fault_code code);
/* The caller frees both. */
buffer reply_as_json(const reply *r);
buffer error_as_json(const fault *f);
/* Writes an error as the text of a whole response, after which the connection must close. */
void response_write_error(unsigned status, const fault *f, buffer *out);
