/* Exports, imports and backups under way. They travel in chunks, so that no limit on messages bounds a model.
 * All of this is for the loop. */
#pragma once

#include "daemon/base/budget.h"
#include "daemon/engine/jobs/rights.h"
#include "proto/base/buffer.h"

enum { MAX_TRANSFERS = 8 };

typedef struct transfers transfers;

typedef struct {
    transfers *all;
    uint64_t id; /* 0 when the slot is free */
    bool importing;
    bool is_whole; /* an import whose model is being built */
    size_t size;
    buffer file;
    span backup; /* in place of `file`. It is on disk, so its `size` is 0. */
    int64_t used_ms;
    char model[MAX_NAME_BYTES + 1]; /* empty for a backup */
} transfer;

struct transfers {
    budget *budget;
    transfer slots[MAX_TRANSFERS];
};

/* Its size counts against the budget until it ends. One that does not fit is refused, unless it is the only
 * one. */
transfer *transfers_begin(transfers *all, span model, bool importing, size_t size, fault *f);
/* Finds only one of a model that the grant covers. */
transfer *transfers_find(transfers *all, const grant *g, uint64_t id, bool importing, fault *f);

static inline span transfer_bytes(const transfer *t) {
    return t->backup.data ? t->backup : buffer_span(&t->file);
}

void transfer_end(transfer *t);
/* Ends those that have been idle too long, and returns when the next will have been, or INT64_MAX. */
int64_t transfers_expire(transfers *all, int64_t now_ms);
void transfers_fini(transfers *all);
