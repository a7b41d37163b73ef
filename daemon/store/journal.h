/* Keeps the store up to date with the models: what to commit and when, folding, and restore points. */
#pragma once

#include "daemon/engine/entry.h"
#include "daemon/models/cursors.h"
#include "daemon/store/writer.h"

typedef struct {
    writer writer;
    bool durable; /* if not, the store holds restore points only */
    entry_list changed;
    cursors cursors;
    uint64_t cursors_record; /* the number of the one that holds them */
    bool wanted;             /* a commit should start as soon as one can */
    uv_timer_t timer;
    size_t intake_bytes; /* of messages since the last commit began */
    uint64_t begun_ms;
    uint64_t owed_since_ns;
    bool streamed; /* much came while it was being written */
} journal;

void journal_init(journal *j, uv_loop_t *loop, bool durable);
/* Starts to follow the entry's model. Unless it came from the store, all of it will be written. */
void journal_follow(journal *j, entry *e, bool stored);
/* Call this after every change to a model. */
void journal_note(journal *j, entry *e);
/* Asks for a commit of all changes so far, and returns its ticket. */
uint64_t journal_ticket(journal *j);
/* Starts a commit if one is wanted and can start. Call it before the loop sleeps. Says whether there is more
 * to do at once. */
bool journal_turn(journal *j);
bool journal_is_settled(const journal *j);
/* Stops following the model, and deletes its records. */
bool journal_drop(journal *j, entry *e, fault *f);
void journal_release(journal *j, entry *e);

/* Saves the model as it is now, replacing any point of that tag. */
bool journal_save(journal *j, entry *e, span tag, int64_t now_s, fault *f);
bool journal_unsave(journal *j, entry *e, point *p, fault *f);
/* Call this before a model learns. It saves an automatic point before the first change in each ten minutes.
 */
void journal_save_by_age(journal *j, entry *e, int64_t now_s);
bool journal_read(journal *j, entry *e, const point *p, reading *into, fault *f);
