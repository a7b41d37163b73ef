/* The thread that writes each commit. */
#include "daemon/store/journal.h"
#include "proto/base/clock.h"

static bool apply(store *s, change *c, fault *f) {
    c->chain.model = c->model;
    c->chain.tag = c->tag;
    switch (c->kind) {
    case CHANGE_APPEND:
        return store_append(s, c->model, c->number, buffer_span(&c->run), f) &&
               store_put_chain(s, &c->chain, f);
    case CHANGE_SAVE:
        return store_put_chain(s, &c->chain, f);
    case CHANGE_UNSAVE:
        return store_remove_chain(s, c->model, c->tag, f);
    case CHANGE_DROP:
        return store_drop(s, c->model, f);
    case CHANGE_READ:
        c->reading->ok = store_read(s, &c->chain, READ_AT_ONCE_BYTES, &c->reading->run, &c->reading->fault);
        c->reading->done = true;
        break;
    }
    return true;
}

static bool write_all(journal *j, change *first) {
    bool ok = store_begin(j->store, &j->fault);
    for (change *c = first, *next; c != NULL; c = next) {
        next = STAILQ_NEXT(c, link);
        if (ok)
            ok = apply(j->store, c, &j->fault);
        if (ok && c->collect)
            ok = store_collect(j->store, c->model, &j->fault);
        size_t bytes = c->run.size;
        change_destroy(c);
        budget_release(j->budget, bytes);
    }
    return ok && store_commit(j->store, &j->fault);
}

/* NULL when it is time to end. */
static change *await_changes(journal *j) {
    pthread_mutex_lock(&j->lock);
    while (STAILQ_EMPTY(&j->writing) && !j->quits)
        pthread_cond_wait(&j->work, &j->lock);
    change *first = STAILQ_FIRST(&j->writing);
    STAILQ_INIT(&j->writing);
    pthread_mutex_unlock(&j->lock);
    return first;
}

void *writer_run(void *journal_to_write) {
    journal *j = journal_to_write;
    for (change *first; (first = await_changes(j)) != NULL;) {
        uint64_t start_ns = clock_ns();
        bool ok = write_all(j, first);
        j->write_ns = clock_ns() - start_ns;
        if (ok)
            j->done_ticket++;
        else
            j->failed = true;
        j->wake(j->context);
    }
    return NULL;
}
