/* Predictions that wait for their labels, by key, and the keys that lately stopped waiting. */
#pragma once

#include "proto/base/dict.h"
#include "proto/scoring/row.h"
#include "proto/wire/pack.h"

/* These numbers are stored. */
typedef enum { KEY_WAITING, KEY_LABELLED, KEY_EXPIRED, KEY_FORGOTTEN } key_state;
typedef enum {
    KEYS_REMEMBERED,
    KEYS_LABELLED,
    KEYS_REPEATED,
    KEYS_UNKNOWN,
    KEYS_LATE,
    KEYS_EXPIRED,
    KEYS_EVICTED,
    KEY_COUNTS
} key_count;

/* What was asked, and what was served. All are empty once the key has stopped waiting. */
typedef struct {
    row x;
    const double *scores;
    size_t score_count;
    span memo; /* see learner.h */
} prediction;

typedef struct {
    key_state state;
    bool claimed;    /* by an earlier example of the message at hand */
    int64_t time_ms; /* when it came into this state */
    prediction kept;
    double room[];
} key_entry;

/* A zeroed table is empty. Both dicts are oldest first. */
typedef struct {
    dict waiting;
    dict settled;
    size_t bytes;
    uint64_t counts[KEY_COUNTS];
    buffer log;       /* the changes since the last record */
    bool log_is_lost; /* the next record must hold all the keys */
} keys;

key_entry *keys_find(const keys *k, span name);
size_t keys_bytes_for(span name, const prediction *p);
/* Adds a key that is not waiting. False without memory. */
bool keys_remember(keys *k, span name, const prediction *p, int64_t now_ms);
/* Ends the entry's life. With any state but KEY_FORGOTTEN a settled one takes its place, memory allowing. */
void keys_settle(keys *k, key_entry *e, key_state state, int64_t now_ms);
void keys_fini(keys *k);

void keys_report(const keys *k, buffer *out);
/* Adds to a record what changed since the last call, or all. */
void keys_write(keys *k, bool all, fields *record);
bool keys_apply(keys *k, const object *record, fault *f);
