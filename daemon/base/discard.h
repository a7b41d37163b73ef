/* Freeing a large buffer takes tens of milliseconds, which neither the loop nor ZeroMQ's thread may spend. */
#pragma once

/* As free(), from any thread. */
void discard(void *memory);
