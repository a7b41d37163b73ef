/* Features as records hold them: their indices, any uses, and then their cells, column by column. */
#include "daemon/table/table.h"

#include "proto/features/features.h"

#include <float.h>

enum { PREFETCH_FEATURES = 48 };

static inline void copy_cell(void *to, const void *from, size_t bytes) {
    if (bytes == sizeof(double)) /* so small a copy is not worth a call */
        memcpy(to, from, sizeof(double));
    else
        memcpy(to, from, bytes);
}

void table_write(const table *t, const uint32_t *positions, size_t count, fields *record) {
    u32le *indices = pack_bin_room(field(record, "indices"), count * sizeof *indices);
    for (size_t i = 0; indices != NULL && i < count; i++)
        indices[i] = table_index(t, positions[i]);

    if (table_has_limit(t)) {
        f32le *uses = pack_bin_room(field(record, "uses"), count * sizeof *uses);
        for (size_t i = 0; uses != NULL && i < count; i++)
            uses[i] = table_uses(t)[positions[i]];
    }

    size_t bytes = t->cell_bytes;
    char *out = pack_bin_room(field(record, "cells"), count * table_feature_bytes(t));
    for (size_t k = 0; out != NULL && k < table_columns(t); k++) {
        const char *cells = table_cell(t, k, 0);
        for (size_t i = 0; i < count; i++, out += bytes) {
            const char *ahead = cells + positions[size_min(i + PREFETCH_FEATURES, count - 1)] * bytes;
            __builtin_prefetch(ahead);
            __builtin_prefetch(ahead + bytes - 1);
            copy_cell(out, cells + positions[i] * bytes, bytes);
        }
    }
}

static bool read_uses(table *t, const object *record, const row *positions, fault *f) {
    const void *stored = NULL;
    size_t count = 0;
    if (!read_elements(object_get(record, "uses"), "uses", sizeof(float), &stored, &count, f))
        return false;
    if (count != positions->count)
        return refuse(f, "uses has %zu numbers where %zu belong", count, positions->count);

    for (size_t i = 0; i < count; i++) {
        float uses = ((const f32le *)stored)[i];
        float *own = &table_uses(t)[positions->indices[i]];
        if (!(uses >= 0 && uses <= FLT_MAX))
            return refuse(f, "uses holds a number that is negative or not finite");
        t->usage.features += (size_t)(uses > 0) - (size_t)(*own > 0);
        *own = uses;
    }
    return true;
}

bool table_read(table *t, const object *record, resources r, placement *p, fault *f) {
    const void *indices = NULL;
    size_t count = 0;
    span cells;
    if (!read_elements(object_get(record, "indices"), "indices", sizeof(uint32_t), &indices, &count, f) ||
        !read_bytes(object_get(record, "cells"), "cells", count * table_feature_bytes(t), &cells, f))
        return false;
    if (count == 0)
        return true;

    row x = {.indices = indices, .count = count};
    size_t highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = size_max(highest, x.indices[i]);
    if (!check_index(highest, f) || !table_place(t, (row_set){&x, 1, count, highest + 1}, r, p, f))
        return false;

    for (size_t k = 0; k < table_columns(t); k++)
        for (size_t i = 0; i < count; i++, cells.data += t->cell_bytes)
            copy_cell(table_cell(t, k, p->rows->indices[i]), cells.data, t->cell_bytes);
    return !table_has_limit(t) || read_uses(t, record, p->rows, f);
}
