#include "daemon/store/journal.h"

#include <assert.h>
#include <stdlib.h>

change *change_create(change_kind kind, span model, span tag, fault *f) {
    assert(model.size <= MAX_NAME_BYTES && tag.size <= MAX_NAME_BYTES);
    change *c = calloc(1, sizeof *c);
    if (c == NULL)
        return no_object(fail_memory(f));
    c->kind = kind;
    memcpy(c->model, model.data, model.size);
    memcpy(c->tag, tag.data, tag.size);
    return c;
}

void change_destroy(change *c) {
    if (c != NULL)
        buffer_fini(&c->run);
    free(c);
}

/* From here to journal_submit(), a function needs the lock. */
static void gather(journal *j, change *c) {
    STAILQ_INSERT_TAIL(&j->gathered, c, link);
    j->gathered_bytes += sizeof *c + (c->in_background ? 0 : c->run.size);
    j->background_count += c->in_background;
}

/* A wait may be freed as soon as it has its number. */
static void assign_commit(journal *j, commit_wait *waits) {
    uint64_t number = j->started_commit + !STAILQ_EMPTY(&j->gathered);
    bool any_was_deferred = false;
    for (commit_wait *next; waits != NULL; waits = next) {
        next = waits->next;
        any_was_deferred |= atomic_exchange(&waits->number, number) == NO_COMMIT_YET;
    }
    if (!any_was_deferred || number > j->done_commit)
        return;
    j->has_late_waits = true;
    j->wake(j->context);
}

static bool is_held(const holdback *h) {
    return h != NULL && (h->is_holding || h->groups > 0);
}

static void gather_held(journal *j, holdback *h) {
    for (change *c = STAILQ_FIRST(&h->changes), *next; c != NULL; c = next) {
        next = STAILQ_NEXT(c, link);
        gather(j, c);
    }
    STAILQ_INIT(&h->changes);
}

/* Call it once all that share the commit are gathered, so that the number covers the others' changes too. */
static void assign_commit_to_held(journal *j, holdback *h) {
    assign_commit(j, h->waits);
    h->waits = NULL;
}

void journal_submit(journal *j, holdback *h, change *c) {
    budget_hold(j->budget, c->run.size);
    pthread_mutex_lock(&j->lock);
    if (is_held(h))
        STAILQ_INSERT_TAIL(&h->changes, c, link);
    else
        gather(j, c);
    pthread_mutex_unlock(&j->lock);
}

void journal_await(journal *j, holdback *h, commit_wait *waits) {
    pthread_mutex_lock(&j->lock);
    if (!is_held(h)) {
        assign_commit(j, waits);
    } else {
        for (commit_wait *next; waits != NULL; waits = next) {
            next = waits->next;
            waits->number = NO_COMMIT_YET;
            waits->next = h->waits;
            h->waits = waits;
        }
    }
    pthread_mutex_unlock(&j->lock);
}

void journal_hold(journal *j, holdback *h) {
    pthread_mutex_lock(&j->lock);
    if (!is_held(h))
        STAILQ_INIT(&h->changes);
    h->is_holding = true;
    pthread_mutex_unlock(&j->lock);
}

void journal_release(journal *j, holdback *const *all, size_t count, change *more) {
    if (more != NULL)
        budget_hold(j->budget, more->run.size);
    pthread_mutex_lock(&j->lock);
    if (more != NULL)
        gather(j, more);
    for (size_t i = 0; i < count; i++)
        gather_held(j, all[i]);
    for (size_t i = 0; i < count; i++) {
        assign_commit_to_held(j, all[i]);
        all[i]->is_holding = false;
    }
    pthread_mutex_unlock(&j->lock);
}

void journal_begin_group(journal *j, holdback *const *all, size_t count) {
    pthread_mutex_lock(&j->lock);
    for (size_t i = 0; i < count; i++) {
        if (!is_held(all[i]))
            STAILQ_INIT(&all[i]->changes);
        all[i]->groups++;
    }
    pthread_mutex_unlock(&j->lock);
}

void journal_end_group(journal *j, holdback *const *all, size_t count) {
    pthread_mutex_lock(&j->lock);
    for (size_t i = 0; i < count; i++) {
        all[i]->groups--;
        if (!is_held(all[i]))
            gather_held(j, all[i]);
    }
    for (size_t i = 0; i < count; i++)
        if (!is_held(all[i]))
            assign_commit_to_held(j, all[i]);
    pthread_mutex_unlock(&j->lock);
}

void journal_commit(journal *j) {
    assert(j->done_commit >= j->started_commit || j->failed);
    pthread_mutex_lock(&j->lock);
    if (!STAILQ_EMPTY(&j->gathered)) {
        STAILQ_CONCAT(&j->writing, &j->gathered);
        j->gathered_bytes = 0;
        j->started_commit++;
    }
    pthread_mutex_unlock(&j->lock);
    pthread_cond_signal(&j->work);
}
