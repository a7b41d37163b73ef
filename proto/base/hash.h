/* How a feature gets its 64-bit hash, whose low `bits` bits are its index. Stored models depend on this, so
 * it never changes; docs/features.md has test vectors.
 *
 * The parts of a feature are chained through XXH3's seed and never joined as text, so no choice of characters
 * can make two different features spell the same. */
#pragma once

#include "proto/base/fault.h"
#include "proto/base/text.h"

#define XXH_INLINE_ALL /* for a short word, the call would cost as much as the hash */
#include <xxhash.h>

enum { SEED_NAME = 1, SEED_WORD = 2, SEED_CROSS = 3, SEED_ACTION = 4, SEED_DRAW = 5 };

/* Replaces `name` with its folded and trimmed form, which lies in `scratch`. */
static inline bool fold_name(span *name, buffer *scratch, fault *f) {
    if (!text_fold(*name, scratch))
        return fail_memory(f);
    *name = text_trim(buffer_span(scratch));
    return true;
}

/* A category after its field's hash, or a word after the hash of the words before it. */
static inline uint64_t hash_after(uint64_t before, span part) {
    return XXH3_64bits_withSeed(part.data, part.size, before);
}

static inline uint64_t hash_name(span folded) {
    return hash_after(SEED_NAME, folded);
}

static inline uint64_t hash_cross(uint64_t a, uint64_t b) {
    uint64_t both[2] = {a < b ? a : b, a < b ? b : a};
    return hash_after(SEED_CROSS, (span){(const char *)both, sizeof both});
}
