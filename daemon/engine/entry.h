/* A named model, with what each part of the server keeps about it. */
#pragma once

#include "daemon/models/change_log.h"
#include "daemon/models/delta.h"
#include "daemon/models/points.h"

#include <sys/queue.h>

typedef enum { TOPIC_SNAPSHOT, TOPIC_DELTA, TOPIC_VERSION, TOPIC_KINDS } topic_kind;

/* The model's records in the store. */
typedef struct {
    change_log log;
    uint64_t first;
    uint64_t last;
    size_t bytes;      /* of the records from first to last */
    size_t base_bytes; /* what they came to just after the last folding */
    uint64_t sweep_first;
    size_t sweep_bytes;
    bool changed;
    TAILQ_ENTRY(entry) link; /* among the changed */
    dict points;
    int64_t point_period; /* the last ten minutes in which an automatic point was considered */
} entry_journal;

typedef struct {
    unsigned subscriptions[TOPIC_KINDS];
    unsigned due;            /* a bit for each kind */
    TAILQ_ENTRY(entry) link; /* among those with something due */
    unsigned joined;         /* the same */
    bool rendering;
    uint64_t epoch; /* of the last snapshot */
    uint64_t version;
} entry_publication;

/* What has changed since the last delta. */
typedef struct {
    bool following; /* only while deltas have a subscriber */
    changes changes;
    uint64_t epoch; /* these four are of the last delta */
    uint64_t version;
    size_t columns;
    term_set terms;
    uint64_t next_ms;
    bool waiting;
    TAILQ_ENTRY(entry) link; /* among those that wait for `next_ms` */
} entry_deltas;

/* A value in the catalog's dict, whose key is the name. */
typedef struct entry {
    model *model;
    uint64_t epoch;
    uint64_t rejected;
    size_t counted_bytes;
    size_t logged_classes;
    entry_journal journal;
    entry_publication publication;
    entry_deltas deltas;
} entry;

typedef TAILQ_HEAD(entry_list, entry) entry_list;
