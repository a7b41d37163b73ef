/* How far each producer has got with one model, so that a resent message counts once. */
#pragma once

#include "proto/base/dict.h"
#include "proto/wire/pack.h"

typedef struct producer {
    uint64_t next_seq;
    int64_t seen_s;
    bool changed;
    struct producer *next_changed;
} producer;

/* A zeroed table is empty. */
typedef struct {
    dict by_name;
    producer *changed;
    bool rewritten;     /* the next record must hold the whole table */
    int64_t earliest_s; /* none was last seen before the first of these, or after the second */
    int64_t latest_s;
} producers;

uint64_t producers_next_seq(const producers *p, span name);
/* Finds or adds a producer. Follow it with producers_advance() or producers_abandon(). */
producer *producers_claim(producers *p, span name, fault *f);
void producers_advance(producers *p, producer *who, uint64_t next_seq, int64_t now_s);
/* Removes the producer again if it has never advanced. */
void producers_abandon(producers *p, producer *who);
/* Whether there are so many that producers_expire() forgets some before their day is over. */
bool producers_are_crowded(const producers *p);
/* Forgets the producers that have been idle too long, and takes any that were seen in the future as seen now.
 * Says whether it changed anything. */
bool producers_expire(producers *p, int64_t now_s);
size_t producers_bytes(const producers *p);
void producers_fini(producers *p);

/* Adds to a record the positions that changed since the last call, or all of them. */
void producers_write(producers *p, bool all, fields *record);
bool producers_apply(producers *p, const object *record, fault *f);
