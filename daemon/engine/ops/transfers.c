#include "daemon/engine/ops/transfers.h"

#include "daemon/base/discard.h"
#include "daemon/engine/catalog/entry.h"
#include "proto/base/clock.h"

enum { IDLE_MS = 60000 };

transfer *transfers_begin(transfers *all, span model, bool importing, size_t size, fault *f) {
    transfer *t = NULL;
    size_t held_bytes = 0;
    for (size_t i = 0; i < MAX_TRANSFERS; i++) {
        held_bytes += all->slots[i].size;
        if (all->slots[i].id == 0)
            t = &all->slots[i];
    }
    if (t == NULL)
        return no_object(
            fail(f, FAULT_BUSY, "the limit of %d large exports and imports are under way", MAX_TRANSFERS));
    if (size > 0 && held_bytes > 0 && held_bytes + size > budget_room(all->budget))
        return no_object(
            fail(f, FAULT_BUSY,
                 "other large exports or imports are under way, and max-memory has no room for more"));
    budget_hold(all->budget, size);
    *t = (transfer){all, random_id(), importing, .size = size, .used_ms = clock_ms()};
    memcpy(t->model, model.data, model.size);
    return t;
}

transfer *transfers_find(transfers *all, const grant *g, uint64_t id, bool importing, fault *f) {
    for (size_t i = 0; i < MAX_TRANSFERS; i++) {
        transfer *t = &all->slots[i];
        if (t->id == id && t->importing == importing && !t->is_whole && grant_covers(g, span_of(t->model))) {
            t->used_ms = clock_ms();
            return t;
        }
    }
    return no_object(
        fail(f, FAULT_NOT_FOUND, "the transfer has ended or expired, or the daemon has restarted"));
}

void transfer_end(transfer *t) {
    discard(t->file.data);
    discard_mapping(t->backup);
    budget_release(t->all->budget, t->size);
    *t = (transfer){0};
}

int64_t transfers_expire(transfers *all, int64_t now_ms) {
    int64_t next_ms = INT64_MAX;
    for (size_t i = 0; i < MAX_TRANSFERS; i++) {
        transfer *t = &all->slots[i];
        if (t->id == 0 || t->is_whole)
            continue;
        if (now_ms >= t->used_ms + IDLE_MS)
            transfer_end(t);
        else if (t->used_ms + IDLE_MS < next_ms)
            next_ms = t->used_ms + IDLE_MS;
    }
    return next_ms;
}

void transfers_fini(transfers *all) {
    for (size_t i = 0; i < MAX_TRANSFERS; i++)
        if (all->slots[i].id != 0)
            transfer_end(&all->slots[i]);
}
