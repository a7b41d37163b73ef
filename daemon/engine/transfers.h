/* Exports and imports under way. They travel in chunks, so that no limit on messages bounds a model. */
#pragma once

#include "proto/base/buffer.h"

enum { MAX_TRANSFERS = 8, TRANSFER_IDLE_MS = 60000 };

typedef struct {
    uint64_t id; /* 0 when the place is free */
    bool importing;
    size_t size;
    buffer file;
    uint64_t used_ms;
} transfer;

typedef struct {
    transfer all[MAX_TRANSFERS];
} transfers;

/* Ends those last used before `cutoff_ms`. */
void transfers_expire(transfers *t, uint64_t cutoff_ms);
