#include "daemon/base/budget.h"

void budget_init(budget *b, size_t limit_bytes) {
    *b = (budget){.limit_bytes = limit_bytes, .lock = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&b->temporaries);
}

void budget_fini(budget *b) {
    pthread_mutex_destroy(&b->lock);
}

size_t budget_room(const budget *b) {
    return b->limit_bytes - size_min(b->kept_bytes, b->limit_bytes);
}

bool budget_has_room(const budget *b, size_t bytes) {
    return b->temporary_bytes + bytes <= budget_room(b);
}

void budget_hold(budget *b, size_t bytes) {
    b->temporary_bytes += bytes;
}

void budget_release(budget *b, size_t bytes) {
    b->temporary_bytes -= bytes;
}

account account_for_model(budget *b) {
    return (account){.budget = b};
}

account account_temporary(budget *b) {
    return (account){.budget = b, .is_temporary = true, .most_bytes = NO_MEMORY_LIMIT};
}

size_t account_room(const account *a) {
    if (a == NULL)
        return NO_MEMORY_LIMIT;
    return a->is_temporary ? a->most_bytes - size_min(a->bytes, a->most_bytes) : budget_room(a->budget);
}

void account_set(account *a, size_t bytes) {
    budget *b = a->budget;
    if (bytes != a->bytes)
        atomic_fetch_add(a->is_temporary ? &b->temporary_bytes : &b->kept_bytes, bytes - a->bytes);
    a->bytes = bytes;
    if (bytes > 0 || !a->is_listed)
        return;
    pthread_mutex_lock(&b->lock);
    TAILQ_REMOVE(&b->temporaries, a, link);
    pthread_mutex_unlock(&b->lock);
    a->is_listed = false;
}

static bool try_to_take_temporary(account *a, size_t bytes) {
    budget *b = a->budget;
    pthread_mutex_lock(&b->lock);
    if (!a->is_listed)
        TAILQ_INSERT_TAIL(&b->temporaries, a, link);
    a->is_listed = true;
    bool granted = a == TAILQ_FIRST(&b->temporaries) || budget_has_room(b, bytes);
    if (granted) {
        b->temporary_bytes += bytes;
        a->bytes += bytes;
    }
    pthread_mutex_unlock(&b->lock);
    return granted;
}

static bool refuse_shortfall(size_t bytes, size_t room, fault *f) {
    return fail(f, FAULT_OUT_OF_MEMORY, "the model needs %zu bytes more than the daemon's max-memory leaves",
                bytes - room);
}

static bool take_temporary(resources r, size_t bytes, fault *f) {
    if (bytes > account_room(r.memory))
        return refuse_shortfall(bytes, account_room(r.memory), f);
    while (!try_to_take_temporary(r.memory, bytes))
        if (!pace_wait(r.pace, f))
            return false;
    return true;
}

static bool take_for_model(account *a, size_t bytes, fault *f) {
    budget *b = a->budget;
    size_t kept = b->kept_bytes;
    do {
        size_t room = b->limit_bytes - size_min(kept, b->limit_bytes);
        if (bytes > room)
            return refuse_shortfall(bytes, room, f);
    } while (!atomic_compare_exchange_weak(&b->kept_bytes, &kept, kept + bytes));
    a->bytes += bytes;
    return true;
}

bool resources_take(resources r, size_t bytes, fault *f) {
    if (r.memory == NULL || bytes == 0)
        return true;
    return r.memory->is_temporary ? take_temporary(r, bytes, f) : take_for_model(r.memory, bytes, f);
}

void resources_give_back(resources r, size_t bytes) {
    if (r.memory != NULL && bytes > 0)
        account_set(r.memory, r.memory->bytes - size_min(bytes, r.memory->bytes));
}
