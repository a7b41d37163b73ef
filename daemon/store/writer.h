/* Group commit. The loop queues changes, and a thread that does nothing else writes each queue in one
 * transaction. It is not one of libuv's pool, where a commit could wait behind long jobs. */
#pragma once

#include "daemon/store/store.h"
#include "proto/wire/limits.h"

#include <uv.h>

typedef enum { CHANGE_APPEND, CHANGE_SAVE, CHANGE_UNSAVE, CHANGE_DROP, CHANGE_READ } change_kind;

/* What a CHANGE_READ gives back. `done` runs on the loop. */
typedef struct reading {
    buffer run;
    bool ok;
    fault fault;
    void (*done)(struct reading *);
} reading;

typedef struct {
    change_kind kind;
    char model[MAX_NAME_BYTES + 1];
    char tag[MAX_NAME_BYTES + 1];
    chain chain; /* but for its names */
    buffer run;  /* to append, from the record numbered `number` */
    uint64_t number;
    bool collect; /* some records may no longer be needed */
    reading *reading;
} change;

typedef struct writer {
    store *store;
    buffer queued;
    size_t queued_bytes;
    uint64_t next_ticket; /* names the commit that the queue will become */
    uint64_t done_ticket;
    bool busy;
    bool failed;
    fault fault;
    void (*committed)(struct writer *); /* called on the loop after each commit, failed or not */

    uv_async_t finished;
    uv_thread_t thread;
    uv_sem_t work;
    uv_sem_t result;
    bool running;
    buffer writing; /* this and the next three belong to the thread while `busy` */
    bool write_failed;
    uint64_t write_ns;
    bool quit;
} writer;

/* Takes the store over, even if it fails. */
bool writer_init(writer *w, uv_loop_t *loop, store *s, void (*committed)(writer *), fault *f);
void writer_fini(writer *w);
/* Makes sure that the next `count` calls of writer_add() succeed. */
bool writer_reserve(writer *w, size_t count);
/* The change, to be filled in before the next is added. */
change *writer_add(writer *w, change_kind kind, span model, span tag);
/* Starts on the queue. The writer must be neither busy nor failed. */
void writer_start(writer *w);
