/* Compiling one loop for two kinds of processor. Write it as an INLINE function, call that from a plain
 * function and from one marked FOR_AVX2, and choose between those with cpu_has_avx2(). */
#pragma once

#include <stdbool.h>

#define INLINE static inline __attribute__((always_inline))

#ifdef __x86_64__
#define FOR_AVX2 __attribute__((target("avx2")))
#define FOR_AVX512 __attribute__((target("avx512vl,avx512dq")))
#else
#define FOR_AVX2
#define FOR_AVX512
#endif

static inline bool cpu_has_avx2(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2");
#else
    return false;
#endif
}

/* The processors that lack VBMI are the early ones, which slow their clock for such wide vectors. */
static inline bool cpu_has_avx512(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vbmi");
#else
    return false;
#endif
}
