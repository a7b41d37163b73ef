/* The protocol's operations. */
#pragma once

#include "daemon/engine/jobs/operation.h"
#include "proto/base/span.h"

extern const operation operations[];
extern const size_t operation_count;

/* NULL if there is none of that name. */
const operation *operation_find(span name);
