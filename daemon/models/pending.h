/* Predictions that wait for their labels, by key, and the keys that lately stopped waiting. */
#pragma once

#include "daemon/tasks/task.h"

/* These numbers are stored. */
typedef enum { KEY_WAITING, KEY_LABELLED, KEY_EXPIRED, KEY_FORGOTTEN, KEY_CANCELLED } key_state;
typedef enum {
    KEYS_REMEMBERED,
    KEYS_LABELLED,
    KEYS_REPEATED,
    KEYS_UNKNOWN,
    KEYS_LATE,
    KEYS_EXPIRED,
    KEYS_EVICTED,
    KEYS_CANCELLED, /* from here on they are reported only for choices */
    KEYS_UNLEARNED, /* of those that expired or were evicted */
    KEY_COUNTS
} key_count;

typedef struct {
    key_state state;
    bool claimed;    /* by an earlier example of the message at hand */
    int64_t time_ms; /* when it came into this state */
    prediction kept; /* once the key has stopped waiting, it has at most the memo */
    double room[];
} pending_key;

/* A zeroed table is empty. Both dicts are oldest first. */
typedef struct {
    dict waiting;
    dict settled;
    size_t bytes;
    size_t waiting_bytes; /* the part of those that waiting keys take */
    int64_t latest_ms;    /* no key has a later time */
    uint64_t counts[KEY_COUNTS];
    buffer log;       /* the changes since the last record */
    bool log_is_lost; /* the next record must hold all the keys */
} pending;

pending_key *pending_find(const pending *k, span name);
size_t pending_bytes_for(span name, const prediction *p);
/* Adds a key that is not waiting. False without memory. */
bool pending_remember(pending *k, span name, const prediction *p, int64_t now_ms);
/* Ends the entry's life. With any state but KEY_FORGOTTEN a settled one takes its place, memory allowing. */
void pending_settle(pending *k, pending_key *e, key_state state, int64_t now_ms);
/* The same, where the settled one keeps the memo. */
void pending_settle_with_memo(pending *k, pending_key *e, key_state state, int64_t now_ms);
/* Does what a clock that has been set back calls for, and says whether that changed anything. */
bool pending_follow_clock(pending *k, int64_t now_ms);
void pending_fini(pending *k);

/* Makes each waiting key's scores those of the classes after an edit. */
void pending_move_scores(pending *k, const class_edit *edit, bool to_binary);

/* For keys whose scores are those of other classes than the model now has. */
void pending_void_scores(pending *k);

/* Makes the keys that wait in `k` those that wait in `leader`, in its order, with the predictions that
 * `source` has for them. That may be `k` itself. A key that the source lacks gets the leader's row and no
 * scores, or is left out. False without memory, and then nothing changes. */
bool pending_follow(pending *k, const pending *leader, const pending *source, bool borrows_rows, pace *p);
/* Swaps all but the waiting keys. */
void pending_swap_past(pending *a, pending *b);

void pending_report(const pending *k, bool of_choices, buffer *out);
/* Adds to a record what changed since the last call, or all. */
void pending_write(pending *k, bool all, fields *record);
bool pending_apply(pending *k, const object *record, fault *f);
