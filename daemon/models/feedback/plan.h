/* Changes to keys that count whole or not at all. A plan changes the keys' states as it goes, and lists what
 * the model is to learn. If that cannot be learned, the states are put back. */
#pragma once

#include "daemon/models/feedback/feedback.h"

enum { STEPS_AT_ONCE = 1 << 14, WORK_PER_LABEL = 256 };

/* All that a plan changes, but for the keys' states. */
typedef struct {
    uint64_t unexpired;
    uint64_t frontier;
    fifo held;
    fifo late;
    schedule schedule;
    timing timing;
    uint64_t counts[KEY_COUNTS];
    key_log log;
} savepoint;

typedef struct {
    const feedback_call *call;
    feedback *feedback;
    const label *silence; /* or NULL */
    bool by_clock;        /* keys that are old enough are presumed, or expire */
    bool only_expires;    /* and nothing is learned */
    bool has_expired;     /* a key at the frontier */
    size_t lessons_left;  /* that it may take from among the held */
    size_t steps_left;
    bool ok;
    fault *fault;
    savepoint saved;
} plan;

plan plan_begin(const feedback_call *c, size_t lessons_allowed, fault *f);
/* After a failure of these three, `ok` is false. */
void plan_set_state(plan *p, uint64_t position, key_state state);
void plan_teach(plan *p, uint64_t position, const label *y, double weight, key_state afterwards);
/* The state is KEY_HELD or KEY_LATE. */
void plan_hold(plan *p, uint64_t position, const label *y, double weight, key_state state);
/* Ends every plan, even one that has failed. */
bool plan_carry_out(plan *p);
