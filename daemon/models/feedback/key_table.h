/* The keys that a model knows, in the order of their predictions, in about 25 bytes each.
 *
 * A key's position is its number in that order. Keys join at the end and are forgotten from the front. Only
 * an 80-bit hash of a key's name is in memory. Keys are found by hash chains, as in LZ77: each links to the
 * one before it in its bucket, so a chain simply ends where the forgotten keys begin. */
#pragma once

#include "daemon/models/feedback/fifo.h"
#include "proto/base/pace.h"
#include "proto/examples/classes.h"

/* These numbers are stored. */
typedef enum {
    KEY_WAITING,
    KEY_PRESUMED, /* it has been learned as silence, and still takes a label */
    KEY_HELD,     /* it has a label, which waits for its turn */
    KEY_LATE,     /* it has a label that came after it was presumed, and has yet to be learned */
    KEY_LABELLED, /* from here on a key is settled, and only serves to answer a resend */
    KEY_EXPIRED,
    KEY_CANCELLED,
    KEY_STATES
} key_state;

enum { FIRST_POSITION = 1, KEYS_PER_CHUNK = 128, KEY_TIME_BITS = 44 };

typedef struct {
    uint64_t low;
    uint16_t high;
} key_hash;

typedef struct __attribute__((packed, aligned(4))) {
    uint64_t hash_low;
    uint32_t previous; /* the low bits of a position */
    uint64_t hash_high : 16;
    uint64_t time_ms : KEY_TIME_BITS; /* of its prediction. It never falls from one key to the next. */
    uint64_t state : 3;
    uint64_t has_text_label : 1;
} key;

typedef struct __attribute__((packed, aligned(4))) {
    int64_t number; /* a label's own, or the index of its text */
    float weight;
} held_label;

typedef struct {
    key keys[KEYS_PER_CHUNK];
    held_label *labels; /* for all its keys, or NULL while none has one */
    uint64_t record;    /* the first stored record that tells of its keys */
} key_chunk;

typedef struct {
    uint64_t first;
    uint64_t end;
    size_t in_state[KEY_STATES];
    fifo chunks;  /* of key_chunk *, from the one that has `first` */
    buffer heads; /* a uint32_t for each bucket: the low bits of its last key's position */
    size_t chunks_with_labels;
    classes label_texts;
} key_table;

void key_table_init(key_table *t, uint64_t first);
void key_table_fini(key_table *t);
size_t key_table_bytes(const key_table *t);

key_hash key_hash_of(span name);
/* The position of the last key of that name, or 0. */
uint64_t key_table_find(const key_table *t, key_hash hash);
/* Has the memory fetched that key_table_find() will begin with. */
void key_table_expect(const key_table *t, key_hash hash);
/* The position of the first key that is later than that. */
uint64_t key_table_first_after(const key_table *t, int64_t time_ms);

/* At most how many bytes so many more keys take. */
size_t key_table_growth(const key_table *t, size_t more);
/* The bytes that it would take to hold and queue a label for each open key, and for so many more. */
size_t key_table_label_room(const key_table *t, size_t more);
/* Fits the buckets to so many more keys, or fewer once many have been forgotten. Call it before adding. */
bool key_table_fit(key_table *t, size_t more, pace *p, fault *f);
/* The key waits. False without memory. */
bool key_table_add(key_table *t, key_hash hash, int64_t time_ms, uint64_t record);
/* These two remove the keys from a position on, and those before it. */
void key_table_truncate(key_table *t, uint64_t end);
void key_table_forget(key_table *t, uint64_t first);

bool key_table_hold_label(key_table *t, uint64_t position, const label *y, double weight, fault *f);
/* It borrows its text from `label_texts`. */
label key_table_held_label(const key_table *t, uint64_t position, double *weight);
/* Gives back the room for labels of the chunks that end between `from` and `to`. No key before `to` may have
 * one. */
void key_table_drop_labels(key_table *t, uint64_t from, uint64_t to);

static inline key_chunk *key_table_chunk(const key_table *t, uint64_t position) {
    return FIFO_ITEMS(&t->chunks, key_chunk *)[position / KEYS_PER_CHUNK - t->first / KEYS_PER_CHUNK];
}

static inline key *key_at(const key_table *t, uint64_t position) {
    return &key_table_chunk(t, position)->keys[position % KEYS_PER_CHUNK];
}

static inline key_state key_state_at(const key_table *t, uint64_t position) {
    return (key_state)key_at(t, position)->state;
}

static inline int64_t key_time_at(const key_table *t, uint64_t position) {
    return (int64_t)key_at(t, position)->time_ms;
}

static inline void key_table_set_state(key_table *t, uint64_t position, key_state state) {
    t->in_state[key_state_at(t, position)]--;
    t->in_state[state]++;
    key_at(t, position)->state = state & 7;
}

static inline size_t key_table_count(const key_table *t) {
    return t->end - t->first;
}

static inline bool key_state_is_open(key_state state) {
    return state == KEY_WAITING || state == KEY_PRESUMED;
}

static inline bool key_state_has_label(key_state state) {
    return state == KEY_HELD || state == KEY_LATE;
}

static inline bool key_state_is_settled(key_state state) {
    return state >= KEY_LABELLED;
}

/* The nearest position before `end` that has these low bits, or 0 if the table has none. */
static inline uint64_t key_table_widen(const key_table *t, uint32_t low_bits, uint64_t end) {
    uint32_t distance = (uint32_t)end - low_bits;
    return distance > 0 && distance <= end - t->first ? end - distance : 0;
}
