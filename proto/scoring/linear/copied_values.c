#include "proto/scoring/linear/copied_values.h"

#include <sys/mman.h>

enum { LEAST_CAPACITY = 1024 };

/* Position 0 marks a free one. */
typedef struct {
    uint32_t index;
    uint32_t position;
} bucket;

static size_t mapped_bytes(const copied_values *v, size_t capacity) {
    return capacity * size_max(v->stride, 1) * sizeof(double);
}

static bucket *bucket_for(const buffer *buckets, uint32_t index) {
    bucket *all = BUFFER_ITEMS(buckets, bucket);
    size_t mask = BUFFER_COUNT(buckets, bucket) - 1;
    size_t at = (index * 0x9E3779B97F4A7C15U >> 32) & mask;
    while (all[at].position != 0 && all[at].index != index)
        at = (at + 1) & mask;
    return &all[at];
}

/* They stay at most half full. */
static bool grow_buckets(copied_values *v, size_t capacity) {
    buffer larger = {0};
    if (!buffer_grow_zeroed(&larger, 2 * capacity * sizeof(bucket)))
        return false;
    for (size_t i = 0; i < BUFFER_COUNT(&v->buckets, bucket); i++) {
        bucket used = BUFFER_ITEMS(&v->buckets, bucket)[i];
        if (used.position != 0)
            *bucket_for(&larger, used.index) = used;
    }
    buffer_fini(&v->buckets);
    v->buckets = larger;
    return true;
}

bool copied_values_reserve(copied_values *v, size_t count, size_t width) {
    size_t capacity = size_max(v->capacity, LEAST_CAPACITY);
    while (capacity < (v->is_compact ? v->count + count + 1 : width))
        capacity *= 2;
    if (capacity == v->capacity)
        return true;
    if (v->is_compact && !grow_buckets(v, capacity))
        return false;
    void *values =
        v->values ? mremap(v->values, mapped_bytes(v, v->capacity), mapped_bytes(v, capacity), MREMAP_MAYMOVE)
                  : mmap(NULL, mapped_bytes(v, capacity), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (values == MAP_FAILED)
        return false;
    v->values = values;
    v->capacity = capacity;
    return true;
}

double *copied_values_at(copied_values *v, uint32_t index) {
    if (!v->is_compact)
        return v->values + index * v->stride;
    bucket *found = bucket_for(&v->buckets, index);
    if (found->position == 0)
        *found = (bucket){index, (uint32_t)++v->count};
    return v->values + found->position * v->stride;
}

void copied_values_find(const copied_values *v, const row *x, uint32_t *positions) {
    for (size_t i = 0; i < x->count; i++)
        positions[i] = bucket_for(&v->buckets, row_index(x, i))->position;
}

void copied_values_fini(copied_values *v) {
    if (v->values != NULL)
        munmap(v->values, mapped_bytes(v, v->capacity));
    buffer_fini(&v->buckets);
}
