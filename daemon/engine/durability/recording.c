/* Writes a model's changes to the journal. These functions run between messages. */
#include "daemon/engine/durability/durability.h"

#include "daemon/engine/catalog/shadow_group.h"

enum {
    BYTES_PER_WORK =
        8, /* records are gathered from all over the table, and a number takes a few nanoseconds */
    MOST_UNWRITTEN_BYTES = 128 << 20,
    /* A checkpoint of this size is written about as quickly as a log record. */
    QUICK_CHECKPOINT_BYTES = 2 << 20,
    /* One of this size is made even when max-memory leaves no room for it. */
    MODEST_CHECKPOINT_BYTES = 16 << 20,
};

/* A record of the model, and what is new among its keys. If only one of the two were on disk, a crash could
 * lose a label, or have it learned twice. */
typedef struct {
    change *own;
    key_changes keys;
} record_changes;

static bool begin_changes(call *c, change_kind kind, size_t bytes, bool ends_log, record_changes *out) {
    if (!pace_allows(&c->pace, bytes / BYTES_PER_WORK, c->fault) ||
        !key_changes_prepare(c, ends_log, &out->keys))
        return false;
    out->own = change_create(kind, entry_name(c->entry), span_of(""), c->fault);
    if (out->own == NULL)
        key_changes_discard(&out->keys);
    return out->own != NULL;
}

static bool abandon_changes(const call *c, record_changes *begun) {
    change_destroy(begun->own);
    key_changes_discard(&begun->keys);
    return fail_memory(c->fault);
}

static bool submit_rows(call *c) {
    entry *e = c->entry;
    record_changes changes;
    if (!begin_changes(c, CHANGE_EXTEND, change_log_record_bytes(&e->log), false, &changes))
        return false;
    if (!change_log_take_rows(&e->log, &changes.own->run))
        return abandon_changes(c, &changes);
    shared_commit commit = shared_commit_begin(c);
    if (changes.own->run.size > 0)
        ledger_log(&e->ledger, &c->shared->journal, changes.own);
    else
        change_destroy(changes.own);
    key_changes_submit(c, &changes.keys);
    shared_commit_end(c, &commit);
    return true;
}

/* Turning names off brings a checkpoint without them. Older records have them still, and restore points keep
 * those. Without the memory for this, the next checkpoint tries again. */
static void erase_stored_names(call *c) {
    entry *e = c->entry;
    if (!e->model->settings.live.hides_names) {
        e->may_store_names = true;
        return;
    }
    change *rewrite =
        e->may_store_names ? change_create(CHANGE_REWRITE, entry_name(e), span_of(""), &(fault){0}) : NULL;
    if (rewrite == NULL)
        return;
    rewrite->edit = record_strip_names;
    journal_submit(&c->shared->journal, &e->ledger.holdback, rewrite);
    e->may_store_names = false;
}

static bool submit_checkpoint(call *c, change_log *log, bool in_background) {
    entry *e = c->entry;
    record_changes changes;
    if (!begin_changes(c, CHANGE_APPEND, change_log_checkpoint_bytes(log), !in_background, &changes))
        return false;
    checkpoint taken;
    call_allow_reads(c, true);
    bool ok = change_log_take_checkpoint(log, &c->pace, &taken);
    call_allow_reads(c, false);
    if (!ok)
        return abandon_changes(c, &changes);
    change *append = changes.own;
    append->run = taken.run;
    append->chain.place.examples = model_examples(e->model);
    append->in_background = in_background;
    shared_commit commit = shared_commit_begin(c);
    ledger_append(&e->ledger, &c->shared->journal, append, taken.begins, taken.completes);
    key_changes_submit(c, &changes.keys);
    erase_stored_names(c);
    shared_commit_end(c, &commit);
    key_changes_note_checkpoint(e, in_background);
    e->replay_ns = 0;
    if (!in_background)
        e->is_overdue = false;
    return true;
}

/* About what a finished sweep leaves on disk. */
static size_t swept_bytes(const entry *e) {
    return size_max(change_log_whole_bytes(&e->log), model_bytes(e->model));
}

bool recording_is_overdue(const entry *e) {
    if (e->ledger.has_log && change_log_is_full(&e->log))
        return true;
    return ledger_is_overgrown(&e->ledger, swept_bytes(e));
}

/* Bounds the stored records, usually by a sweep: the model is written again in slices, over several commits,
 * and older records then go. Memory allowing, it is written at once in two cases: it has a log, which cannot
 * be mixed with slices, or crashes have kept restarting its sweep, so that the slices pile up. */
static void plan_sweep(const call *c) {
    entry *e = c->entry;
    if (e->log.sweeping)
        return;
    size_t whole_bytes = change_log_whole_bytes(&e->log);
    bool has_room = budget_has_room(&c->shared->budget, whole_bytes);
    bool can_copy = has_room || whole_bytes <= MODEST_CHECKPOINT_BYTES;
    if (has_room && e->ledger.has_log) {
        if (e->ledger.bytes + change_log_checkpoint_bytes(&e->log) > whole_bytes + whole_bytes / 2)
            change_log_make_checkpoint_whole(&e->log);
    } else if (can_copy && ledger_is_overgrown(&e->ledger, swept_bytes(e))) {
        change_log_make_checkpoint_whole(&e->log);
    } else if (ledger_needs_sweep(&e->ledger, swept_bytes(e))) {
        change_log_start_sweep(&e->log);
    }
}

/* A checkpoint is a copy in memory until it is written, so it must come while there is room for it. */
static bool checkpoint_is_due(const call *c, size_t bytes) {
    if (change_log_is_full(&c->entry->log))
        return true;
    return bytes > MODEST_CHECKPOINT_BYTES && !budget_has_room(&c->shared->budget, 2 * bytes);
}

static void assign_commit_to_waits(call *c) {
    entry *e = c->entry;
    e->unrecorded = false;
    journal_await(&c->shared->journal, &e->ledger.holdback, e->waits);
    e->waits = NULL;
}

static bool log_and_acknowledge(call *c) {
    if (c->entry->unrecorded && !submit_rows(c))
        return false;
    assign_commit_to_waits(c);
    return true;
}

/* Submits a log record, a checkpoint, or both. */
static bool record(call *c, bool wants_checkpoint) {
    entry *e = c->entry;
    size_t bytes = change_log_checkpoint_bytes(&e->log);
    bool is_due = wants_checkpoint || checkpoint_is_due(c, bytes);
    bool must_wait = e->is_overdue && e->unrecorded;
    bool can_log = !must_wait && change_log_prefers_rows(&e->log);
    if (can_log && !is_due)
        return log_and_acknowledge(c);

    /* A large checkpoint follows a log record of the latest rows, so that nobody has to wait for it. */
    bool in_background = can_log && bytes > QUICK_CHECKPOINT_BYTES;
    if (in_background) {
        /* The worker comes first, since declining after the log record would forget the checkpoint. */
        if (!call_needs_worker(c) || !log_and_acknowledge(c))
            return false;
    }
    plan_sweep(c);
    return submit_checkpoint(c, &e->log, in_background);
}

static bool has_to_record(const entry *e, bool wants_checkpoint) {
    return e->unrecorded || e->log.sweeping || (wants_checkpoint && e->ledger.has_log);
}

static bool record_alone(call *c, bool wants_checkpoint) {
    if (has_to_record(c->entry, wants_checkpoint) && !record(c, wants_checkpoint))
        return false;
    assign_commit_to_waits(c);
    return true;
}

/* The group shares a commit, so that after a crash each shadow has learned just what its primary has. */
static bool record_group(call *c, bool wants_checkpoint) {
    if (!journal_takes_records(&c->shared->journal))
        return true;
    entry *own = c->entry;
    entry *members[MAX_SHADOW_GROUP];
    size_t count = shadow_group_list(own, members);
    if (count == 1)
        return record_alone(c, wants_checkpoint);
    for (size_t i = 0; i < count; i++)
        if (has_to_record(members[i], wants_checkpoint && members[i] == own) && !call_needs_worker(c))
            return false;
    shared_commit commit = shared_commit_begin(c);
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        c->entry = members[i];
        ok &= record_alone(c, wants_checkpoint && members[i] == own);
    }
    c->entry = own;
    shared_commit_end(c, &commit);
    return ok;
}

bool recording_catch_up(call *c) {
    return record_group(c, false);
}

bool recording_checkpoint(call *c) {
    return record_group(c, true);
}

void recording_await(call *c) {
    entry *e = c->entry;
    commit_wait *wait = &c->job->commit;
    if (!e->unrecorded || !journal_takes_records(&c->shared->journal)) {
        journal_await(&c->shared->journal, &e->ledger.holdback, wait);
        return;
    }
    wait->number = NO_COMMIT_YET;
    wait->next = e->waits;
    e->waits = wait;
}

bool recording_wait_for_disk(call *c) {
    while (c->shared->journal.gathered_bytes > MOST_UNWRITTEN_BYTES)
        if (!pace_wait(&c->pace, c->fault))
            return false;
    return true;
}

bool recording_make_room(call *c, size_t bytes) {
    journal *j = &c->shared->journal;
    commit_wait submitted = {0};
    journal_await(j, NULL, &submitted);
    while (!budget_has_room(&c->shared->budget, bytes)) {
        if (journal_has_done(j, &submitted) && j->background_count == 0)
            break;
        if (!pace_wait(&c->pace, c->fault))
            return false;
    }
    return true;
}

/* Without a disk no changes are tracked, so each restore point is a whole copy. */
static bool record_whole(call *c) {
    size_t bytes = model_bytes(c->entry->model);
    if (!pace_announce(&c->pace, bytes / BYTES_PER_WORK, c->fault) || !recording_make_room(c, bytes))
        return false;
    change_log once;
    change_log_attach(&once, c->entry->model);
    change_log_demand_whole_checkpoint(&once);
    bool ok = submit_checkpoint(c, &once, false);
    change_log_detach(&once);
    return ok;
}

bool recording_end_log(call *c) {
    return c->shared->durable ? recording_checkpoint(c) : record_whole(c);
}
