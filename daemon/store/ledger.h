/* What the store has under one model's name: the numbers of its live records and of its log, and its restore
 * points. The ledger runs ahead of the disk, since it counts each change as soon as it is submitted. */
#pragma once

#include "daemon/store/journal.h"
#include "daemon/store/points.h"

/* A zeroed one has no records. */
typedef struct {
    uint64_t first;
    uint64_t last;
    size_t bytes;      /* of the records from first to last */
    size_t base_bytes; /* what they came to just after the last sweep */
    uint64_t sweep_first;
    size_t sweep_bytes;
    uint64_t log_last; /* the numbers of log records rise on from one checkpoint to the next */
    bool has_log;
    dict points;
    holdback holdback;
} ledger;

/* Whether the live records have grown so far beyond a model of that size that a sweep should replace them. */
bool ledger_needs_sweep(const ledger *l, size_t model_bytes);
/* Whether they are well past that, as when crashes have cut sweeps short. */
bool ledger_is_overgrown(const ledger *l, size_t model_bytes);
/* Numbers the records of a CHANGE_APPEND, and submits it. When a sweep completes, the live records start
 * where it began. It is a checkpoint, so it ends the log. */
void ledger_append(ledger *l, journal *j, change *c, bool begins_sweep, bool completes_sweep);
/* Numbers the one record of a CHANGE_EXTEND for the log, and submits it. */
void ledger_log(ledger *l, journal *j, change *c);
/* Adds a restore point, in place of any of that tag. */
bool ledger_save(ledger *l, journal *j, span model, span tag, point saved, fault *f);
bool ledger_unsave(ledger *l, journal *j, span model, point *p, fault *f);
/* Deletes all the records and points. */
bool ledger_drop(ledger *l, journal *j, span model, fault *f);
