/* Borrowed bytes as pointer and length. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define SWAP(a, b)                                                                                           \
    do {                                                                                                     \
        __typeof__(a) swapped = (a);                                                                         \
        (a) = (b);                                                                                           \
        (b) = swapped;                                                                                       \
    } while (0)

typedef struct {
    const char *data;
    size_t size;
} span;

/* Little-endian numbers that are read in place, at any alignment. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "packed arrays are read in place");
typedef uint32_t __attribute__((aligned(1), may_alias)) u32le;
typedef uint64_t __attribute__((aligned(1), may_alias)) u64le;
typedef int32_t __attribute__((aligned(1), may_alias)) i32le;
typedef float __attribute__((aligned(1), may_alias)) f32le;
typedef double __attribute__((aligned(1), may_alias)) f64le;

static inline span span_of(const char *text) {
    return (span){text, strlen(text)};
}

static inline bool span_equal(span a, span b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool span_is(span a, const char *text) {
    return span_equal(a, span_of(text));
}

/* The list ends with NULL, and case matters. */
static inline bool is_among(const char *word, const char *const *words) {
    while (*words != NULL && strcmp(*words, word) != 0)
        words++;
    return *words != NULL;
}

static inline bool span_starts(span whole, span prefix) {
    return whole.size >= prefix.size && span_equal((span){whole.data, prefix.size}, prefix);
}

static inline span span_after(span whole, size_t skipped) {
    return (span){whole.data + skipped, whole.size - skipped};
}

static inline size_t size_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b) {
    return a > b ? a : b;
}

/* Takes off `rest` one piece that is preceded by its size in 32 bits. False if there is no whole one. */
static inline bool span_take_sized(span *rest, span *piece) {
    if (rest->size < sizeof(u32le) || *(const u32le *)rest->data > rest->size - sizeof(u32le))
        return false;
    *piece = (span){rest->data + sizeof(u32le), *(const u32le *)rest->data};
    *rest = span_after(*rest, sizeof(u32le) + piece->size);
    return true;
}

/* Takes off `rest` what comes before the first `separator`, or all of it, and then the separator. */
static inline span span_take_until(span *rest, char separator) {
    const char *found = rest->size > 0 ? memchr(rest->data, separator, rest->size) : NULL;
    span piece = {rest->data, found ? (size_t)(found - rest->data) : rest->size};
    *rest = span_after(*rest, piece.size + (found != NULL));
    return piece;
}

static inline bool span_has(span text, char c) {
    return text.size > 0 && memchr(text.data, c, text.size) != NULL;
}

/* How many leading bytes are from `least` to `most`. */
static inline size_t span_count_within(span text, char least, char most) {
    size_t count = 0;
    while (count < text.size && text.data[count] >= least && text.data[count] <= most)
        count++;
    return count;
}
