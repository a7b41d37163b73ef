#include "proto/scoring/linear/copied_values.h"

#include <sys/mman.h>

enum { LEAST_CAPACITY = 1024 };

static size_t mapped_bytes(const copied_values *v, size_t capacity) {
    return capacity * size_max(v->stride, 1) * sizeof(double);
}

bool copied_values_reserve(copied_values *v, size_t count, size_t width) {
    size_t capacity = size_max(v->capacity, LEAST_CAPACITY);
    while (capacity < (v->is_compact ? v->count + count + 1 : width))
        capacity *= 2;
    if (capacity == v->capacity)
        return true;
    if (v->is_compact && !hash_table_reserve(&v->positions, capacity))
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
    bucket *found = hash_table_find(&v->positions, index);
    if (bucket_is_free(found))
        *found = bucket_of(index, (uint32_t)++v->count);
    return v->values + found->value * v->stride;
}

void copied_values_find(const copied_values *v, const row *x, uint32_t *positions) {
    for (size_t i = 0; i < x->count; i++)
        positions[i] = hash_table_find(&v->positions, row_index(x, i))->value; /* 0 in a free bucket */
}

void copied_values_fini(copied_values *v) {
    if (v->values != NULL)
        munmap(v->values, mapped_bytes(v, v->capacity));
    hash_table_fini(&v->positions);
}
