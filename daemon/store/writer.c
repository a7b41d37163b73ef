/* The thread that writes each commit. Between commits it writes the changes that are in the background,
 * erases what has been dropped, and checks whether a full disk has room again. */
#include "daemon/store/journal.h"
#include "proto/base/clock.h"

/* A commit that comes meanwhile waits for about this much of a checkpoint. */
enum { PIECE_BYTES = 1 << 20, CHANGE_BYTES = 1024 };

enum {
    SPACE_CHECK_MS = 500,
    LEAST_FREE_BYTES = 1 << 20,
    /* Erasing reads the whole database while commits wait, so it gets about a tenth of the time. */
    REST_PER_ERASING = 9,
    ERASING_RETRY_MS = 1000,
};

/* One transaction. */
typedef struct {
    journal *journal;
    size_t bytes;
    size_t background_ended;
} transaction;

/* Appends the change's next records: at least one, and about `most_bytes`. */
static bool append_piece(store *s, change *c, size_t most_bytes, fault *f) {
    span start = span_after(buffer_span(&c->run), c->done_bytes);
    span rest = start;
    uint64_t number = c->number + c->done_records;
    for (span record; start.size - rest.size < most_bytes && span_take_sized(&rest, &record);)
        c->done_records++;
    c->done_bytes += start.size - rest.size;
    return store_append(s, c->model, number, (span){start.data, start.size - rest.size}, f);
}

static bool finish_append(store *s, change *c, fault *f) {
    if (c->done_records > 0 && !store_end_unfinished(s, c->model, f))
        return false;
    if (c->needless > 0 && !store_extend(s, c->model, SERIES_LOG, c->needless, 0, span_of(""), f))
        return false;
    return append_piece(s, c, SIZE_MAX, f) && store_put_chain(s, &c->chain, f);
}

static bool apply(store *s, change *c, fault *f) {
    c->chain.model = c->model;
    c->chain.tag = c->tag;
    switch (c->kind) {
    case CHANGE_APPEND:
        return finish_append(s, c, f);
    case CHANGE_EXTEND:
        return store_extend(s, c->model, c->series, c->needless, c->number, buffer_span(&c->run), f);
    case CHANGE_SAVE:
        return store_put_chain(s, &c->chain, f);
    case CHANGE_UNSAVE:
        return store_remove_chain(s, c->model, c->tag, f);
    case CHANGE_DROP:
        return store_drop(s, c->model, f);
    case CHANGE_REWRITE:
        return store_rewrite(s, c->model, c->edit, f);
    case CHANGE_READ:
        c->reading->ok = store_read(s, &c->chain, READ_AT_ONCE_BYTES, &c->reading->run, &c->reading->fault);
        c->reading->done = true;
        break;
    }
    return true;
}

static void discard(journal *j, change *c) {
    size_t bytes = c->run.size;
    change_destroy(c);
    budget_release(j->budget, bytes);
}

/* Writes all that is left of the change, and takes it over. */
static bool finish(transaction *t, change *c) {
    journal *j = t->journal;
    t->bytes += CHANGE_BYTES + c->run.size - c->done_bytes;
    t->background_ended += c->in_background;
    bool ok = apply(j->store, c, &j->fault);
    if (ok && c->collect)
        ok = store_collect(j->store, c->model, &j->fault);
    discard(j, c);
    return ok;
}

static bool finish_background_of(transaction *t, const char *model) {
    change_list *all = &t->journal->background;
    for (change *c = STAILQ_FIRST(all), *next; c != NULL; c = next) {
        next = STAILQ_NEXT(c, link);
        if (strcmp(c->model, model) != 0)
            continue;
        STAILQ_REMOVE(all, c, change, link);
        if (!finish(t, c))
            return false;
    }
    return true;
}

/* Only the records of a model's series may overtake its checkpoint in the background. A restore point must
 * not, or a crash could keep a batch and lose the point that undoes it. Nor may the next checkpoint, and that
 * is the back-pressure: a slow disk delays the acknowledgements, and so the producers. */
static bool take(transaction *t, change *c) {
    if (c->kind != CHANGE_EXTEND && !finish_background_of(t, c->model)) {
        discard(t->journal, c);
        return false;
    }
    if (!c->in_background)
        return finish(t, c);
    STAILQ_INSERT_TAIL(&t->journal->background, c, link);
    return true;
}

static bool end(const transaction *t) {
    if (!store_commit(t->journal->store, &t->journal->fault))
        return false;
    t->journal->background_count -= t->background_ended;
    return true;
}

static bool can_write(const journal *j) {
    return !j->failed && !j->has_lost;
}

static bool deletes(const change *first) {
    for (const change *c = first; c != NULL; c = STAILQ_NEXT(c, link))
        if (c->kind == CHANGE_DROP || c->kind == CHANGE_UNSAVE)
            return true;
    return false;
}

static bool write_commit(transaction *t, change *first) {
    if (can_write(t->journal) && deletes(first))
        store_make_room(t->journal->store);
    bool ok = can_write(t->journal) && store_begin(t->journal->store, &t->journal->fault);
    for (change *c = first, *next; c != NULL; c = next) {
        next = STAILQ_NEXT(c, link);
        if (ok)
            ok = take(t, c);
        else
            discard(t->journal, c);
    }
    return ok && end(t);
}

static bool write_background(journal *j, size_t most_bytes) {
    transaction t = {j};
    bool ok = store_begin(j->store, &j->fault);
    for (change *c; ok && t.bytes < most_bytes && (c = STAILQ_FIRST(&j->background)) != NULL;) {
        size_t room = most_bytes - t.bytes;
        if (c->run.size - c->done_bytes > room) {
            ok = append_piece(j->store, c, room, &j->fault) &&
                 store_put_unfinished(j->store, c->model, c->number, c->number + c->done_records - 1,
                                      &j->fault);
            break;
        }
        STAILQ_REMOVE_HEAD(&j->background, link);
        ok = finish(&t, c);
    }
    return ok && end(&t);
}

static void note_failure(journal *j, size_t bytes) {
    if (!can_write(j))
        return;
    if (!store_has_run_out(j->store)) {
        j->failed = true;
        return;
    }
    j->last_kept_commit = j->done_commit;
    j->lost_bytes = size_max(bytes, CHANGE_BYTES);
    j->has_lost = true;
}

static void erase(journal *j) {
    int64_t began_ms = clock_ms();
    store_make_room(j->store);
    if (!store_erase(j->store, &j->fault))
        j->failed = true;
    int64_t rest_ms = REST_PER_ERASING * (clock_ms() - began_ms);
    j->next_erasing_ms = clock_ms() + rest_ms + (store_needs_erasing(j->store) ? ERASING_RETRY_MS : 0);
}

static void check_free_space(journal *j) {
    j->lacks_room = !store_has_room(j->store, size_max(j->wanted.bytes, LEAST_FREE_BYTES));
    j->wanted.check_ms = clock_ms() + SPACE_CHECK_MS;
    if (clock_ms() >= j->wanted.decay_from_ms)
        j->wanted.bytes /= 2;
}

static int64_t next_maintenance_ms(const journal *j) {
    int64_t erasing_ms = can_write(j) && store_needs_erasing(j->store) ? j->next_erasing_ms : INT64_MAX;
    return can_write(j) && j->lacks_room && j->wanted.check_ms < erasing_ms ? j->wanted.check_ms : erasing_ms;
}

/* While the disk is full every commit is a deletion, so its space is freed at once. */
static void maintain(journal *j, bool has_committed) {
    bool is_urgent = has_committed && j->lacks_room;
    if (is_urgent)
        j->wanted.bytes = 0;
    if (can_write(j) && (is_urgent || (store_needs_erasing(j->store) && j->next_erasing_ms <= clock_ms())))
        erase(j);
    if (can_write(j) && j->lacks_room && (is_urgent || j->wanted.check_ms <= clock_ms()))
        check_free_space(j);
    if (can_write(j))
        store_keep_reserve(j->store);
}

static void sleep_until(journal *j, int64_t time_ms) {
    if (time_ms == INT64_MAX) {
        pthread_cond_wait(&j->work, &j->lock);
        return;
    }
    pthread_cond_clockwait(&j->work, &j->lock, CLOCK_MONOTONIC,
                           &(struct timespec){time_ms / 1000, time_ms % 1000 * 1000000});
}

/* False when it is time to end. Sets `first` to the changes of a commit, or to NULL. */
static bool await_work(journal *j, change **first) {
    int64_t maintenance_ms = next_maintenance_ms(j);
    pthread_mutex_lock(&j->lock);
    while (STAILQ_EMPTY(&j->writing) && (STAILQ_EMPTY(&j->background) || !can_write(j)) && !j->stopping &&
           maintenance_ms > clock_ms())
        sleep_until(j, maintenance_ms);
    *first = STAILQ_FIRST(&j->writing);
    STAILQ_INIT(&j->writing);
    bool goes_on = *first != NULL || !j->stopping;
    pthread_mutex_unlock(&j->lock);
    return goes_on;
}

/* Returns the bytes that it wrote. The loop may have started this commit before it saw that a background
 * write had failed. Maintenance comes before the commit counts as done, so that a dropped model is usually
 * erased, and its space free, by the time of the reply. */
static size_t commit(journal *j, change *first) {
    transaction t = {j};
    uint64_t start_ns = clock_ns();
    bool ok = write_commit(&t, first);
    j->write_ns = clock_ns() - start_ns;
    if (!ok)
        note_failure(j, t.bytes);
    maintain(j, true);
    if (ok || j->has_lost)
        j->done_commit++;
    j->wake(j->context);
    return t.bytes;
}

/* The background gets twice the bytes of the commit before it, so that the log grows little meanwhile. */
static void *run_writer(void *journal_to_write) {
    journal *j = journal_to_write;
    for (change *first; await_work(j, &first);) {
        size_t committed_bytes = first ? commit(j, first) : 0;
        const change *next = can_write(j) ? STAILQ_FIRST(&j->background) : NULL;
        size_t unwritten_bytes = next ? next->run.size - next->done_bytes : 0;
        if (next != NULL && !write_background(j, size_max(PIECE_BYTES, 2 * committed_bytes)))
            note_failure(j, unwritten_bytes);
        if (first == NULL)
            maintain(j, false);
        if (first == NULL || next != NULL)
            j->wake(j->context);
    }
    if (can_write(j) && store_needs_erasing(j->store))
        erase(j);
    return NULL;
}

bool journal_start(journal *j, room_wanted wanted, fault *f) {
    j->wanted = wanted;
    j->lacks_room = wanted.bytes > 0 || !store_has_room(j->store, 0);
    pthread_mutex_init(&j->lock, NULL);
    pthread_cond_init(&j->work, NULL);
    STAILQ_INIT(&j->gathered);
    STAILQ_INIT(&j->writing);
    STAILQ_INIT(&j->background);
    int status = pthread_create(&j->thread, NULL, run_writer, j);
    if (status == 0)
        return true;
    store_close(j->store);
    j->store = NULL;
    return fail(f, FAULT_SYSTEM, "cannot start the thread that commits: %s", strerror(status));
}

void journal_stop(journal *j) {
    if (j->store == NULL)
        return;
    pthread_mutex_lock(&j->lock);
    j->stopping = true;
    pthread_cond_signal(&j->work);
    pthread_mutex_unlock(&j->lock);
    pthread_join(j->thread, NULL);
    STAILQ_CONCAT(&j->gathered, &j->background);
    for (change *c = STAILQ_FIRST(&j->gathered), *next; c != NULL; c = next) {
        next = STAILQ_NEXT(c, link);
        discard(j, c);
    }
    store_close(j->store);
    pthread_cond_destroy(&j->work);
    pthread_mutex_destroy(&j->lock);
}
