#include "daemon/models/feedback/key_table.h"

#include <stdlib.h>
#include <xxhash.h>

enum { FEWEST_BUCKETS = 32, WORK_PER_LINK = 8, LINKS_AHEAD = 16 };

#define LABELS_BYTES (KEYS_PER_CHUNK * sizeof(held_label))

void key_table_init(key_table *t, uint64_t first) {
    *t = (key_table){.first = first, .end = first, .label_texts.kind = CLASSES_OPEN};
}

static void free_labels(key_table *t, key_chunk *chunk) {
    t->chunks_with_labels -= chunk->labels != NULL;
    free(chunk->labels);
    chunk->labels = NULL;
}

static void free_chunk(key_table *t, key_chunk *chunk) {
    free_labels(t, chunk);
    free(chunk);
}

void key_table_fini(key_table *t) {
    for (size_t i = 0; i < FIFO_COUNT(&t->chunks, key_chunk *); i++)
        free_chunk(t, FIFO_ITEMS(&t->chunks, key_chunk *)[i]);
    fifo_fini(&t->chunks);
    buffer_fini(&t->heads);
    classes_fini(&t->label_texts);
}

size_t key_table_bytes(const key_table *t) {
    return FIFO_COUNT(&t->chunks, key_chunk *) * sizeof(key_chunk) + t->chunks.items.size + t->heads.size +
           t->chunks_with_labels * LABELS_BYTES;
}

key_hash key_hash_of(span name) {
    XXH128_hash_t hash = XXH3_128bits(name.data, name.size);
    return (key_hash){hash.low64, (uint16_t)hash.high64};
}

static uint32_t *head_for(const key_table *t, uint64_t hash_low) {
    return &BUFFER_ITEMS(&t->heads, uint32_t)[hash_low & (BUFFER_COUNT(&t->heads, uint32_t) - 1)];
}

/* After 2^32 keys, a link that was left behind may lead into another bucket's chain. That costs a few steps
 * and hides no key, since all earlier ones of its own bucket have been forgotten. */
uint64_t key_table_find(const key_table *t, key_hash hash) {
    if (t->first == t->end)
        return 0;
    uint64_t position = key_table_widen(t, *head_for(t, hash.low), t->end);
    while (position != 0) {
        const key *k = key_at(t, position);
        if (k->hash_low == hash.low && k->hash_high == hash.high)
            break;
        position = key_table_widen(t, k->previous, position);
    }
    return position;
}

void key_table_expect(const key_table *t, key_hash hash) {
    if (t->heads.size > 0)
        __builtin_prefetch(head_for(t, hash.low));
}

uint64_t key_table_first_after(const key_table *t, int64_t time_ms) {
    uint64_t low = t->first;
    for (uint64_t high = t->end; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (key_time_at(t, middle) <= time_ms)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static size_t buckets_for(size_t count) {
    size_t buckets = FEWEST_BUCKETS;
    while (buckets < count)
        buckets *= 2;
    return buckets;
}

size_t key_table_growth(const key_table *t, size_t more) {
    size_t heads_bytes = buckets_for(key_table_count(t) + more) * sizeof(uint32_t);
    return (more / KEYS_PER_CHUNK + 1) * sizeof(key_chunk) + heads_bytes -
           size_min(heads_bytes, t->heads.size);
}

size_t key_table_label_room(const key_table *t, size_t more) {
    size_t open = t->in_state[KEY_WAITING] + t->in_state[KEY_PRESUMED] + more;
    return open * (sizeof(held_label) + sizeof(uint32_t));
}

static void link_key(key_table *t, uint64_t position) {
    key *k = key_at(t, position);
    uint32_t *head = head_for(t, k->hash_low);
    k->previous = *head;
    *head = (uint32_t)position;
}

bool key_table_fit(key_table *t, size_t more, pace *p, fault *f) {
    size_t bytes = buckets_for(key_table_count(t) + more) * sizeof(uint32_t);
    if (bytes <= t->heads.size && 8 * bytes > t->heads.size)
        return true;
    buffer heads = {0};
    if (!pace_allows(p, key_table_count(t) * WORK_PER_LINK + bytes / 8, f))
        return false;
    if (!buffer_grow_zeroed(&heads, bytes))
        return fail_memory(f);
    buffer_fini(&t->heads);
    t->heads = heads;
    for (uint64_t position = t->first; position < t->end; position++) {
        if (position + LINKS_AHEAD < t->end)
            __builtin_prefetch(head_for(t, key_at(t, position + LINKS_AHEAD)->hash_low));
        link_key(t, position);
        pace_spend(p, WORK_PER_LINK);
    }
    return true;
}

bool key_table_add(key_table *t, key_hash hash, int64_t time_ms, uint64_t record) {
    if (t->first == t->end || t->end % KEYS_PER_CHUNK == 0) {
        key_chunk *chunk = malloc(sizeof *chunk);
        if (chunk == NULL || !fifo_push(&t->chunks, &chunk, sizeof(key_chunk *))) {
            free(chunk);
            return false;
        }
        chunk->labels = NULL;
        chunk->record = record;
    }
    *key_at(t, t->end) = (key){.hash_low = hash.low,
                               .hash_high = hash.high,
                               .time_ms = (uint64_t)time_ms & (((uint64_t)1 << KEY_TIME_BITS) - 1)};
    t->in_state[KEY_WAITING]++;
    link_key(t, t->end++);
    return true;
}

void key_table_truncate(key_table *t, uint64_t end) {
    while (t->end > end) {
        const key *last = key_at(t, --t->end);
        t->in_state[last->state]--;
        *head_for(t, last->hash_low) = last->previous;
        if (t->end == t->first || t->end % KEYS_PER_CHUNK == 0) {
            free_chunk(t, key_table_chunk(t, t->end));
            t->chunks.items.size -= sizeof(key_chunk *);
        }
    }
}

void key_table_forget(key_table *t, uint64_t first) {
    while (t->first < first) {
        key_chunk *chunk = key_table_chunk(t, t->first);
        t->in_state[key_state_at(t, t->first)]--;
        t->first++;
        if (t->first == t->end || t->first % KEYS_PER_CHUNK == 0) {
            free_chunk(t, chunk);
            FIFO_POP(&t->chunks, key_chunk *);
        }
    }
    fifo_tidy(&t->chunks);
    if (t->first == t->end)
        buffer_fini(&t->heads);
}

bool key_table_hold_label(key_table *t, uint64_t position, const label *y, double weight, fault *f) {
    key_chunk *chunk = key_table_chunk(t, position);
    bool is_text = y->text.data != NULL;
    size_t text_index = is_text ? classes_find(&t->label_texts, y) : 0;
    if (is_text && text_index == classes_count(&t->label_texts) && !classes_add(&t->label_texts, y, f))
        return false;
    if (chunk->labels == NULL) {
        chunk->labels = malloc(LABELS_BYTES);
        if (chunk->labels == NULL)
            return fail_memory(f);
        t->chunks_with_labels++;
    }
    chunk->labels[position % KEYS_PER_CHUNK] =
        (held_label){is_text ? (int64_t)text_index : y->number, (float)weight};
    key_at(t, position)->has_text_label = is_text;
    return true;
}

label key_table_held_label(const key_table *t, uint64_t position, double *weight) {
    held_label held = key_table_chunk(t, position)->labels[position % KEYS_PER_CHUNK];
    *weight = (double)held.weight;
    if (key_at(t, position)->has_text_label)
        return *classes_label(&t->label_texts, (size_t)held.number);
    return (label){.number = held.number};
}

void key_table_drop_labels(key_table *t, uint64_t from, uint64_t to) {
    for (uint64_t last = from | (KEYS_PER_CHUNK - 1); last < to; last += KEYS_PER_CHUNK)
        free_labels(t, key_table_chunk(t, last));
}
