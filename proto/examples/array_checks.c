/* Quick checks of packed arrays, which decide whether their rows can be used where they lie. */
#include "proto/examples/batch.h"

#include "proto/base/cpu.h"

INLINE value_checks scan_values(const f32le *values, size_t count) {
    const u32le *bits = (const u32le *)values;
    uint32_t least = UINT32_MAX;
    uint32_t most = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t magnitude = bits[i] & 0x7FFFFFFFU;
        least = magnitude < least ? magnitude : least;
        most = magnitude > most ? magnitude : most;
    }
    return (value_checks){.all_finite = most < 0x7F800000U, .any_zero = least == 0};
}

INLINE size_t descents_in(const u32le *indices, size_t count) {
    uint32_t descents = 0;
    for (size_t i = 1; i < count; i++)
        descents += indices[i] <= indices[i - 1];
    return descents;
}

FOR_AVX2 static value_checks scan_values_with_avx2(const f32le *values, size_t count) {
    return scan_values(values, count);
}

FOR_AVX2 static size_t count_descents_with_avx2(const u32le *indices, size_t count) {
    return descents_in(indices, count);
}

value_checks check_values(const f32le *values, size_t count) {
    return cpu_has_avx2() ? scan_values_with_avx2(values, count) : scan_values(values, count);
}

size_t count_descents(const u32le *indices, size_t count) {
    return cpu_has_avx2() ? count_descents_with_avx2(indices, count) : descents_in(indices, count);
}
