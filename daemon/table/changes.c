#include "daemon/table/changes.h"

enum { WORD_BITS = 64 };

void changes_fit(changes *c, size_t positions, size_t most_marks) {
    c->most_marks = most_marks;
    c->positions = positions;
    if (!buffer_grow_zeroed(&c->listed, (positions / WORD_BITS + 1) * sizeof(uint64_t)))
        c->everything = true;
}

/* Sets the bits of up to 64 positions from `first` on, and returns a bit for each that was not yet set. Listing
 * them here would make each load wait for the one before, since the end of the list depends on it. */
static uint64_t set_bits(uint64_t *listed, const row *x, size_t first) {
    uint64_t fresh = 0;
    for (size_t n = size_min(x->count - first, WORD_BITS); n-- > 0;) {
        uint32_t position = row_index(x, first + n);
        uint64_t word = listed[position / WORD_BITS];
        fresh = fresh << 1 | (~word >> position % WORD_BITS & 1);
        listed[position / WORD_BITS] = word | (uint64_t)1 << position % WORD_BITS;
    }
    return fresh;
}

void changes_mark(changes *c, const row *positions) {
    const row x = *positions;
    c->marks += x.count;
    if (!c->keeps_marking && (c->marks > c->most_marks || changes_count(c) > c->positions / 4 * 3))
        c->everything = true;
    if (!c->everything && !buffer_reserve(&c->list, x.count * sizeof(uint32_t)))
        c->everything = true;
    if (c->everything)
        return;
    uint32_t *list = BUFFER_ITEMS(&c->list, uint32_t);
    size_t count = changes_count(c);
    for (size_t first = 0; first < x.count; first += WORD_BITS) {
        uint64_t fresh = set_bits(BUFFER_ITEMS(&c->listed, uint64_t), &x, first);
        for (; fresh != 0; fresh &= fresh - 1)
            list[count++] = row_index(&x, first + (size_t)__builtin_ctzll(fresh));
    }
    c->list.size = count * sizeof *list;
}

void changes_take(changes *c, buffer *positions) {
    if (positions != NULL)
        buffer_append(positions, c->list.data, c->list.size);
    for (size_t i = 0; i < changes_count(c); i++)
        BUFFER_ITEMS(&c->listed, uint64_t)[BUFFER_ITEMS(&c->list, uint32_t)[i] / WORD_BITS] = 0;
    buffer_recycle(&c->list);
    c->marks = 0;
    c->everything = false;
}

void changes_fini(changes *c) {
    buffer_fini(&c->list);
    buffer_fini(&c->listed);
}
