#include "daemon/store/writer.h"

#include <assert.h>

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
        c->reading->ok = store_read(s, &c->chain, &c->reading->run, &c->reading->fault);
        break;
    }
    return true;
}

static bool write_all(writer *w) {
    bool ok = store_begin(w->store, &w->fault);
    for (size_t i = 0; i < BUFFER_COUNT(&w->writing, change); i++) {
        change *c = &BUFFER_ITEMS(&w->writing, change)[i];
        ok = ok && apply(w->store, c, &w->fault) &&
             (!c->collect || store_collect(w->store, c->model, &w->fault));
        buffer_fini(&c->run);
    }
    return ok && store_commit(w->store, &w->fault);
}

static void run_thread(void *context) {
    writer *w = context;
    for (uv_sem_wait(&w->work); !w->quit; uv_sem_wait(&w->work)) {
        uint64_t start_ns = uv_hrtime();
        w->write_failed = !write_all(w);
        w->write_ns = uv_hrtime() - start_ns;
        uv_sem_post(&w->result);
        uv_async_send(&w->finished);
    }
}

static void end_changes(buffer *changes) {
    for (size_t i = 0; i < BUFFER_COUNT(changes, change); i++) {
        change *c = &BUFFER_ITEMS(changes, change)[i];
        buffer_fini(&c->run);
        if (c->reading != NULL)
            c->reading->done(c->reading);
    }
    buffer_recycle(changes);
}

static void on_finished(uv_async_t *handle) {
    writer *w = handle->data;
    if (uv_sem_trywait(&w->result) != 0)
        return;
    w->failed = w->write_failed;
    w->done_ticket += !w->failed;
    end_changes(&w->writing);
    w->busy = false;
    w->committed(w);
}

bool writer_init(writer *w, uv_loop_t *loop, store *s, void (*committed)(writer *), fault *f) {
    *w = (writer){.store = s, .next_ticket = 1, .committed = committed, .finished.data = w};
    uv_sem_init(&w->work, 0);
    uv_sem_init(&w->result, 0);
    int status = uv_async_init(loop, &w->finished, on_finished);
    if (status == 0)
        status = uv_thread_create(&w->thread, run_thread, w);
    w->running = status == 0;
    return w->running ||
           fail(f, FAULT_SYSTEM, "cannot start the thread that commits: %s", uv_strerror(status));
}

void writer_fini(writer *w) {
    if (w->running) {
        if (w->busy)
            uv_sem_wait(&w->result);
        w->quit = true;
        uv_sem_post(&w->work);
        uv_thread_join(&w->thread);
    }
    end_changes(&w->writing);
    end_changes(&w->queued);
    buffer_fini(&w->writing);
    buffer_fini(&w->queued);
    store_close(w->store);
}

bool writer_reserve(writer *w, size_t count) {
    return buffer_reserve(&w->queued, count * sizeof(change));
}

change *writer_add(writer *w, change_kind kind, span model, span tag) {
    change *c = buffer_extend(&w->queued, sizeof *c);
    assert(c != NULL && model.size <= MAX_NAME_BYTES && tag.size <= MAX_NAME_BYTES);
    *c = (change){.kind = kind};
    memcpy(c->model, model.data, model.size);
    memcpy(c->tag, tag.data, tag.size);
    return c;
}

void writer_start(writer *w) {
    assert(!w->busy && !w->failed);
    w->next_ticket++;
    if (w->queued.size == 0) {
        w->done_ticket++;
        return;
    }
    buffer emptied = w->writing;
    w->writing = w->queued;
    w->queued = emptied;
    w->queued_bytes = 0;
    w->busy = true;
    uv_sem_post(&w->work);
}
