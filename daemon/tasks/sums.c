#include "daemon/tasks/sums.h"

/* Most sums are small whole numbers, which take a byte or two. */
void sums_write(const void *sums, size_t bytes, buffer *out) {
    const f64le *all = sums;
    pack_array(out, bytes / sizeof(double));
    for (size_t i = 0; i < bytes / sizeof(double); i++) {
        if (all[i] >= 0 && all[i] < 0x1p32 && all[i] == (uint32_t)all[i])
            pack_uint(out, (uint32_t)all[i]);
        else
            pack_double(out, all[i]);
    }
}

bool sums_read(const object *list, const char *key, double least, void *sums, size_t bytes, fault *f) {
    if (list->type != MSGPACK_OBJECT_ARRAY || list->via.array.size != bytes / sizeof(double))
        return refuse(f, "%s does not have the counters of this model", key);
    for (size_t i = 0; i < list->via.array.size; i++) {
        double sum = 0;
        if (!read_number(&list->via.array.ptr[i], "a counter", least, LARGEST_SUM, &sum, f))
            return false;
        ((f64le *)sums)[i] = sum;
    }
    return true;
}

bool sums_read_field(const object *record, const char *key, double least, void *sums, size_t bytes,
                     fault *f) {
    const object *stored = object_get(record, key);
    return stored ? sums_read(stored, key, least, sums, bytes, f) : refuse(f, "%s is missing", key);
}
