/* How far the daemon has followed a replicated stream: for all its models, or for each of some. They are kept
 * apart from the models, since a position must outlive a drop. */
#pragma once

#include "daemon/models/origin.h"
#include "proto/base/dict.h"

/* The key of the cursor for all models, and the name under which the cursors are stored. No model can have
 * it. */
#define ALL_MODELS "*"

typedef struct {
    stream_position position;
    uint64_t skipped;
    uint64_t pending; /* these two are as the bridge last told, and are not stored */
    uint64_t heard_ms;
} cursor;

/* A zeroed one follows no stream. */
typedef struct {
    char stream[MAX_NAME_BYTES + 1];
    dict by_model;
    bool changed;
} cursors;

/* The furthest cursor that takes in the model, or NULL. */
const cursor *cursors_covering(const cursors *all, span model);
/* Fills an empty buffer with a run of one record. */
void cursors_write(const cursors *all, buffer *run);
bool cursors_read(cursors *all, span record, fault *f);
