/* How long work lets others have their turn.
 *
 * Work is counted in numbers touched, each of which takes about a nanosecond. Code that may run for long
 * reports its work with pace_spend(), at points where what it is changing can be read. After each slice of
 * work the owner of the pace is called, and may answer others there before the work goes on.
 *
 * Some threads cannot afford long work at all. Their pace declines it while nothing has changed yet, so that
 * it can be started again elsewhere. With NULL for a pace, all work is allowed and nothing pauses. */
#pragma once

#include "proto/base/fault.h"
#include "proto/base/span.h"

enum { PACE_SLICE = 1 << 15 };

typedef struct pace {
    size_t spent;     /* in this slice */
    size_t most_work; /* that is allowed in one piece */
    bool declined;
    void (*pause)(struct pace *);
    /* Optional: hears of a change before any of it is made. */
    void (*announce)(struct pace *, size_t work);
    /* Sleeps for a moment, for work that waits for another thread. NULL where that is not allowed. False if
     * the other thread will never get there. */
    bool (*wait)(struct pace *);
    /* Optional: whether nobody wants the result any longer. */
    bool (*is_abandoned)(const struct pace *);
} pace;

static inline void pace_spend(pace *p, size_t work) {
    if (p == NULL)
        return;
    p->spent += work;
    if (p->spent < PACE_SLICE)
        return;
    p->spent = 0;
    p->pause(p);
}

/* Hands the work back, to be started again on a thread that can afford it. It is false, as fail() is. */
static inline bool pace_decline(pace *p, fault *f) {
    p->declined = true;
    return fail(f, FAULT_BUSY, "the work is too long for this thread");
}

static inline bool pace_is_limited(const pace *p) {
    return p != NULL && p->most_work != SIZE_MAX;
}

static inline bool pace_allows(pace *p, size_t work, fault *f) {
    return p == NULL || work <= p->most_work || pace_decline(p, f);
}

/* The same, before a change that begins now. */
static inline bool pace_announce(pace *p, size_t work, fault *f) {
    if (!pace_allows(p, work, f))
        return false;
    if (p != NULL && p->announce != NULL)
        p->announce(p, work);
    return true;
}

/* Long work that changes nothing calls this now and then, and stops if it fails. */
static inline bool pace_check_wanted(const pace *p, fault *f) {
    return p == NULL || p->is_abandoned == NULL || !p->is_abandoned(p) ||
           fail(f, FAULT_BUSY,
                "the request was given up, since its client has gone or the daemon is stopping");
}

/* Call it in a loop that tests what is awaited. */
static inline bool pace_wait(pace *p, fault *f) {
    if (p->wait == NULL)
        return pace_decline(p, f);
    return p->wait(p) || fail(f, FAULT_BUSY, "the daemon is stopping, or its disk is full");
}
