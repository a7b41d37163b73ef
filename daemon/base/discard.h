/* Freeing a large buffer takes tens of milliseconds, which neither the loop nor ZeroMQ's thread may spend. */
#pragma once

#include "proto/base/span.h"

/* As free(), from any thread. */
void discard(void *memory);
/* The same for a mapping. One that is the last hold on a deleted file frees all its blocks. */
void discard_mapping(span mapped);
