/* Group commit. Any thread may submit changes, and they reach the store in that order. A thread that does
 * nothing else writes all that has gathered in one transaction, whenever the loop starts a commit.
 *
 * Commits are numbered from 1. Whoever must not go on before something is on disk gets the number of the
 * commit that will hold it.
 *
 * The changes to several models can be made to share a commit. Each model's are then held back, and all are
 * released together.
 *
 * A large checkpoint would hold up every acknowledgement while it is written. So if the log has all that it
 * holds, it goes in the background: it is written a piece at a time, between commits.
 *
 * If the disk has no room for a commit, that one and all later ones are lost. They still count as done, in
 * order, so that nobody waits for ever. journal_has_lost() says whether a commit was one of them. */
#pragma once

#include "daemon/base/budget.h"
#include "daemon/store/store.h"
#include "proto/wire/limits.h"

#define NO_COMMIT_YET UINT64_MAX

enum { READ_AT_ONCE_BYTES = 2 << 20 };

typedef enum {
    CHANGE_APPEND,
    CHANGE_EXTEND,
    CHANGE_SAVE,
    CHANGE_UNSAVE,
    CHANGE_DROP,
    CHANGE_REWRITE,
    CHANGE_READ
} change_kind;

/* What a CHANGE_READ gives back: the chain's first records, to about READ_AT_ONCE_BYTES. */
typedef struct {
    buffer run;
    bool ok;
    fault fault;
    atomic_bool done;
} reading;

typedef struct change {
    change_kind kind;
    char model[MAX_NAME_BYTES + 1];
    char tag[MAX_NAME_BYTES + 1];
    chain chain; /* the writer fills in its model and tag */
    buffer run;  /* to append, from the record numbered `number` */
    uint64_t number;
    series_kind series; /* to extend. For an append it is the log. */
    uint64_t needless;  /* the last record of that series which is no longer needed, or 0 */
    bool collect;       /* some records may no longer be needed */
    bool in_background; /* it may reach the disk after its commit, and after the model's later log records */
    size_t done_bytes;  /* of the run, and the records in those: what the writer has appended so far */
    uint64_t done_records;
    reading *reading;
    record_editor *edit; /* for a rewrite */
    STAILQ_ENTRY(change) link;
} change;

typedef STAILQ_HEAD(change_list, change) change_list;

/* With a number of 0 it waits for nothing. */
typedef struct commit_wait {
    _Atomic uint64_t number;
    struct commit_wait *next;
} commit_wait;

/* One model's changes while they are held back, and who waits for them. A zeroed one holds nothing back. */
typedef struct {
    bool is_holding;
    unsigned groups; /* that it is in, which may nest */
    change_list changes;
    commit_wait *waits;
} holdback;

/* The free space that a journal waits for, after the disk was full, before it takes records again. */
typedef struct {
    uint64_t bytes;        /* that must be free */
    int64_t check_ms;      /* when to check next */
    int64_t decay_from_ms; /* from then on `bytes` halves at each check, since later commits may be smaller */
} room_wanted;

typedef struct {
    store *store;
    budget *budget;              /* counts the records until they are written */
    void (*wake)(void *context); /* called after each write, failed or not, and for late waits */
    void *context;

    pthread_mutex_t lock; /* over these five, and every holdback */
    pthread_cond_t work;
    change_list gathered;
    change_list writing;
    uint64_t started_commit;
    bool stopping;

    atomic_size_t gathered_bytes;   /* above 0 if there is any change */
    change_list background;         /* the writer's own */
    atomic_size_t background_count; /* from their submitting until they are on disk */
    _Atomic uint64_t done_commit;
    atomic_bool has_late_waits; /* a wait got its commit's number when that was done. The loop clears it. */
    atomic_bool failed;         /* permanently, since a retried sync can falsely report success */
    atomic_bool has_lost;       /* a commit, to a full disk. It is permanent, and set after the next two. */
    uint64_t last_kept_commit;
    size_t lost_bytes;
    atomic_bool lacks_room; /* from the start until the writer finds some: submit only deletions */
    room_wanted wanted;     /* these two are the writer's own */
    int64_t next_erasing_ms;
    fault fault;
    uint64_t write_ns; /* of the last commit that is done */
    pthread_t thread;
} journal;

/* Starts the thread of writer.c. The first four fields must be set. Takes the store over, even if it fails.
 * If any bytes are wanted, it starts out lacking room. */
bool journal_start(journal *j, room_wanted wanted, fault *f);
/* Waits for a commit under way, and loses what has gathered since or is in the background. */
void journal_stop(journal *j);

change *change_create(change_kind kind, span model, span tag, fault *f);
void change_destroy(change *c);

/* Takes the change over. In both, `h` may be NULL. */
void journal_submit(journal *j, holdback *h, change *c);
/* Gives a list of waits the number of the commit that holds all that has been submitted, at once or when `h`
 * is released. */
void journal_await(journal *j, holdback *h, commit_wait *waits);
void journal_hold(journal *j, holdback *h);
/* Submits together what the holdbacks have, and `more` unless it is NULL. */
void journal_release(journal *j, holdback *const *all, size_t count, change *more);

/* What is submitted between these two shares a commit. A holdback that journal_hold() has too stays held. */
void journal_begin_group(journal *j, holdback *const *all, size_t count);
void journal_end_group(journal *j, holdback *const *all, size_t count);

/* For one thread alone, and only once the last commit is done or has failed. */
void journal_commit(journal *j);

static inline bool journal_has_done(const journal *j, const commit_wait *wait) {
    return wait->number <= j->done_commit;
}

/* For a wait that is done. */
static inline bool journal_has_lost(const journal *j, const commit_wait *wait) {
    return j->has_lost && wait->number > j->last_kept_commit;
}

static inline bool journal_is_full(const journal *j) {
    return j->has_lost || j->lacks_room;
}

/* After a lost commit it still takes records, and discards them, so that nobody waits for ever. */
static inline bool journal_takes_records(const journal *j) {
    return !j->lacks_room || j->has_lost;
}
