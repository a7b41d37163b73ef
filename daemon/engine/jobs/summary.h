/* What the loop knows of a model without touching it: how it stood at the end of a message. */
#pragma once

#include "daemon/models/model.h"

typedef enum {
    DELTAS_OFF,
    DELTAS_FROM_NOW,   /* for a subscriber who can fetch the model as it is */
    DELTAS_FROM_START, /* the first one is whole */
} delta_mode;

typedef struct {
    bool exists;
    uint64_t epoch;
    uint64_t version;
    uint64_t examples;
    uint64_t mistakes;
    uint64_t examples_here; /* these two count what this process has learned, and so never fall */
    uint64_t mistakes_here;
    size_t bytes;
    size_t classes;
    decision decision;
    size_t most_features; /* these three are 0 without max_features */
    size_t features;
    uint64_t forgotten_here;
    bool is_shadow;
    comparison_interval comparison;

    bool has_recent; /* these figures take microseconds, so they are not worked out after every message */
    recent_figures recent;

    bool unrecorded; /* it has changes that the journal has yet to get */
    bool sweeping;
    bool backlogged; /* they should not wait for the next commit */
    bool has_log;
    bool has_many_producers;
    uint64_t replay_ns;       /* roughly how long that would take after a crash */
    uint64_t last_checkpoint; /* the number of its last record */

    size_t waiting_keys;
    size_t held_labels;
    uint64_t refused_keys_here;
    int64_t next_expiry_ms;      /* when its keys next need attention, or INT64_MAX */
    int64_t earliest_producer_s; /* 0 if there is none */
    int64_t latest_producer_s;

    /* From its origin. The hash is of the stream's name, and 0 if none feeds it. */
    uint64_t stream_hash;
    stream_position position;
    uint64_t born;
    uint64_t names_hash;
} summary;

/* Adds the fields of a `version` message, for the PUB socket and for server-sent events. */
void summary_pack_heartbeat(const summary *s, span model, fields *map);
