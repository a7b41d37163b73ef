/* How far the daemon has followed a replicated stream: for all its models, or for each of some. They are kept
 * apart from the models, since a position must outlive a drop. */
#pragma once

#include "daemon/models/origin.h"
#include "proto/base/dict.h"

/* The key of the cursor for all models. No model can have that name. */
#define ALL_MODELS "*"

typedef struct {
    stream_position position;
    uint64_t skipped;
} progress;

typedef struct {
    progress now;
    progress stored; /* as far as the journal has the models' changes too */
    bool is_stored;
    uint64_t pending; /* these two are from the bridge's last relay */
    int64_t heard_ms;
} cursor;

static inline bool cursor_has_moved(const cursor *c) {
    return !c->is_stored || c->now.position.seq != c->stored.position.seq;
}

/* A zeroed one follows no stream. */
typedef struct {
    char stream[MAX_NAME_BYTES + 1];
    dict by_model;
} cursors;

/* The furthest cursor that covers the model, or NULL. */
const cursor *cursors_covering(const cursors *all, span model);
/* Fills an empty buffer with a run of one record, of what is stored. */
void cursors_write(const cursors *all, buffer *run);
bool cursors_read(cursors *all, span record, fault *f);
