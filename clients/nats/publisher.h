/* Publishing requests to a stream, each once and in order. */
#pragma once

#include "proto/base/fault.h"
#include "proto/base/span.h"

typedef struct publisher publisher;

publisher *publisher_create(const char *servers, const char *model, int timeout_ms, fault *f);
void publisher_destroy(publisher *p);
/* The most bytes that a request may have. */
size_t publisher_limit(const publisher *p);
/* Returns once the stream has stored it, as its message number `seq`. */
bool publisher_send(publisher *p, span request, uint64_t *seq, fault *f);
