/* Predictions that wait for their labels, for every task. They belong to a model's name, so they outlast a
 * rollback or a promotion, and the model's shadows share them.
 *
 *     remember.c     takes keys in, within their limits
 *     schedule.c     takes labels, and decides when each is learned. Start there.
 *     timing.h       tells whether a label's delay depends on its class
 *     patience.h     tells how long to wait for one
 *     key_table.h    has each key's state in memory, and key_rows.h its row on disk
 *     key_record.h   stores the rest */
#pragma once

#include "daemon/models/feedback/key_rows.h"
#include "daemon/models/feedback/lessons.h"
#include "daemon/models/feedback/patience.h"
#include "daemon/models/feedback/timing.h"

/* These numbers are stored. */
typedef enum {
    KEYS_REMEMBERED,
    KEYS_LABELLED,
    KEYS_REPEATED,
    KEYS_UNKNOWN,
    KEYS_LATE,
    KEYS_EXPIRED,
    KEYS_EVICTED, /* by a release that kept its keys in memory */
    KEYS_CANCELLED,
    KEYS_UNLEARNED,
    KEYS_CORRECTED, /* labels that came after their keys had been learned as silence */
    KEYS_REFUSED,
    KEY_COUNTS
} key_count;

/* It is stored as a list of these numbers. */
typedef struct {
    double clock_offset_ms; /* added to the wall clock, so that keys' time never runs backwards */
    double latest_ms;
    double overtaken;      /* the slowest kind of label has come for most keys before this position */
    double slow_labels;    /* that have come since it last moved */
    double earliest_slow;  /* of their positions */
    double late_allowance; /* how many late labels may be learned now */
} schedule;

/* What has changed since the last record. */
typedef struct {
    bool is_kept;     /* false in a daemon without a disk */
    uint64_t changes; /* of the table, at that record */
    bool has_timing;
    bool has_patience;
    buffer keys;
    buffer states;
    uint64_t first_new;   /* the position of the first of `keys` */
    int64_t last_time_ms; /* these two are what the next entries are relative to */
    uint64_t last_position;
    uint64_t next_record;
    /* The model's log cites rows from this position on, and so does one that a checkpoint in the background
     * has yet to replace from that one. 0 stands for none. */
    uint64_t first_cited;
    uint64_t first_cited_before;
    uint64_t trimmed_first; /* these three are as when records were last deleted */
    uint64_t trimmed_rows;
    double trimmed_ms;
} key_log;

typedef struct {
    key_table keys;
    key_rows rows;
    /* keys.first <= unsettled <= unexpired <= frontier <= keys.end */
    uint64_t unsettled; /* all keys before it are settled */
    uint64_t unexpired; /* all before it have stopped waiting */
    uint64_t frontier;  /* all before it have had their turns */
    fifo held;          /* these two have the low bits of positions, in the order of their labels' arrival */
    fifo late;
    schedule schedule;
    timing timing;
    patience patience;
    uint64_t counts[KEY_COUNTS];
    key_log log;

    uint64_t changes;        /* rises with each */
    bool keeps_answers;      /* a settled key keeps its row too, so that a resend gets the same answer */
    uint64_t rows_on_disk;   /* those before this position can be read back */
    int64_t retry_ms;        /* after keys could not be learned */
    uint64_t refused_here;   /* by this process */
    int64_t last_refusal_ms; /* or 0 once its alarm has ended */
    fault refusal;
} feedback;

/* Memory that one thread reuses. A zeroed one is ready. */
typedef struct {
    lessons lessons;               /* after a call that has learned, for the shadows */
    buffer names;                  /* of the message's keys, as put_label() writes them */
    buffer found;                  /* a named_key for each */
    buffer parts[MAX_SHADOWS + 1]; /* of served.h: the model's, and then each shadow's */
    buffer undo;
} feedback_scratch;

/* All that one piece of work on the keys needs. */
typedef struct {
    feedback *feedback;
    model *model;
    workspace *workspace;
    feedback_scratch *scratch;
    account *memory; /* of the keys, or NULL for no limit */
    page_source source;
    bool learns;             /* false for a model that only a stream may teach */
    int64_t now_ms;          /* feedback_begin() makes it the keys' own time */
    uint64_t changes_before; /* these two are for the engine */
    bool had_alarm;
} feedback_call;

/* With `is_stored`, it notes its changes for key_record.h. */
feedback *feedback_create(bool is_stored);
void feedback_destroy(feedback *fb);
size_t feedback_bytes(const feedback *fb);
void feedback_scratch_recycle(feedback_scratch *s);
void feedback_scratch_fini(feedback_scratch *s);
/* Call it once, before any call below that takes `c`. It follows the clock and the model's settings. */
void feedback_begin(feedback_call *c);

/* Remembering takes three steps. The first looks the batch's keys up, and the second takes the memory for
 * those that are new, once the first of `parts` is filled. The third adds them, and their outcomes to any
 * reply. */
bool feedback_look_up(const feedback_call *c, const batch *b, fault *f);
bool feedback_make_room(const feedback_call *c, size_t models, fault *f);
bool feedback_remember(const feedback_call *c, fields *reply, fault *f);
/* After feedback_look_up(): whether the first key is known, and then what it was served. */
bool feedback_knows_first(const feedback_call *c);
const prediction *feedback_recall_first(const feedback_call *c, fault *f);

/* These two take all of the batch, or fail and change nothing. */
bool feedback_label(const feedback_call *c, const batch *b, fields *reply, fault *f);
bool feedback_cancel(const feedback_call *c, const batch *b, fields *reply, fault *f);
/* Does some of what is due by now. Keys that find no memory to be learned in stay, and are tried again. After
 * any other failure, those that have expired go unlearned. */
bool feedback_advance(const feedback_call *c, fault *f);
/* When feedback_advance() next has something to do, by the wall clock, or INT64_MAX. */
int64_t feedback_next_due_ms(const feedback *fb, const settings *s);

/* Gives the held labels the names that an edit has given their classes. The model has its new classes
 * by now. Without `before`, it drops them all. */
bool feedback_relabel(const feedback_call *c, const classes *before, const uint32_t *destinations, fault *f);
/* Lets the keys expire that have been presumed silent. Call it when silence is to stand for another label. */
bool feedback_expire_presumed(const feedback_call *c, fault *f);
/* For a model that can read none of the keys. */
void feedback_forget_all(feedback *fb);
/* Counts the waiting keys that a shadow could not learn from. */
bool feedback_count_unreadable(const feedback_call *c, const model *shadow, size_t *count, fault *f);

/* Both take NULL for a model that has never had a key. */
void feedback_report(const feedback *fb, const model *m, fields *stats);
void feedback_list_alarms(const feedback *fb, buffer *alarms);

static inline size_t feedback_waiting(const feedback *fb) {
    return fb ? fb->keys.in_state[KEY_WAITING] + fb->keys.in_state[KEY_PRESUMED] : 0;
}

static inline size_t feedback_held(const feedback *fb) {
    return fb ? fb->keys.in_state[KEY_HELD] + fb->keys.in_state[KEY_LATE] : 0;
}

/* The rest is for the files of this folder, and for migrations. */

typedef struct {
    key_hash hash;
    uint64_t position; /* or 0 */
    key_count outcome;
} named_key;

static inline named_key *feedback_found(const feedback_call *c) {
    return BUFFER_ITEMS(&c->scratch->found, named_key);
}

/* The position of the first key whose row is still needed. */
static inline uint64_t feedback_first_row(const feedback *fb) {
    return fb->keeps_answers ? fb->keys.first : fb->unsettled;
}

/* Adds a key that waits. False without memory, and it may then be there in part. */
bool feedback_add(feedback *fb, span name, key_hash hash, const span *parts, size_t count, int64_t time_ms);
/* Takes back the keys from a position on, given the log as it was then. */
void feedback_truncate(feedback *fb, uint64_t end, const key_log *log_then);
/* Counts the outcomes of the message's keys, and adds them to any reply. */
void feedback_report_outcomes(const feedback_call *c, fields *reply);
/* Moves the cursors past settled keys, and gives back what is no longer needed. */
void feedback_tidy(feedback *fb);
/* Lets the rows go from memory that are on disk and do not fit the cache. */
void feedback_trim_cache(const feedback_call *c);

/* Draws an action for the batch's one offer, which has a key, and adds the choice to a reply. */
bool model_choose(const model *m, batch *b, workspace *w, fields *reply, fault *f);
/* The same, and the choice then waits under its key. A key that the model knows gets the choice that it got
 * at first. */
bool feedback_choose(const feedback_call *c, batch *b, fields *reply, fault *f);
