#include "daemon/table/changes.h"

enum { WORD_BITS = 64, PREFETCH_MARKS = 48, MOST_UNSIFTED = 1 << 14 };

void changes_fit(changes *c, size_t positions, size_t most_marks) {
    c->most_marks = most_marks;
    c->positions = positions;
    if (!buffer_grow_zeroed(&c->listed, (positions / WORD_BITS + 1) * sizeof(uint64_t)))
        c->everything = true;
}

/* The bits of a large table are not in the cache. In a long run of marks they can be fetched ahead. */
void changes_sift(changes *c) {
    uint64_t *listed = BUFFER_ITEMS(&c->listed, uint64_t);
    uint32_t *list = BUFFER_ITEMS(&c->list, uint32_t);
    size_t end = BUFFER_COUNT(&c->list, uint32_t);
    size_t count = c->sifted;
    for (size_t i = count; i < end; i++) {
        __builtin_prefetch(&listed[list[size_min(i + PREFETCH_MARKS, end - 1)] / WORD_BITS], 1);
        uint32_t position = list[count] = list[i];
        uint64_t word = listed[position / WORD_BITS];
        count += ~word >> position % WORD_BITS & 1;
        listed[position / WORD_BITS] = word | (uint64_t)1 << position % WORD_BITS;
    }
    c->sifted = count;
    c->list.size = count * sizeof *list;
}

void changes_mark(changes *c, const row *positions) {
    const row x = *positions;
    c->marks += x.count;
    if (!c->keeps_marking && (c->marks > c->most_marks || c->sifted > c->positions / 4 * 3))
        c->everything = true;
    if (c->everything)
        return;
    uint32_t *added = buffer_extend(&c->list, x.count * sizeof *added);
    c->everything = added == NULL;
    for (size_t i = 0; added != NULL && i < x.count; i++)
        added[i] = row_index(&x, i);
    if (changes_count(c) - c->sifted > MOST_UNSIFTED)
        changes_sift(c);
}

void changes_take(changes *c, buffer *positions) {
    changes_sift(c);
    if (positions != NULL)
        buffer_append(positions, c->list.data, c->list.size);
    for (size_t i = 0; i < changes_count(c); i++)
        BUFFER_ITEMS(&c->listed, uint64_t)[BUFFER_ITEMS(&c->list, uint32_t)[i] / WORD_BITS] = 0;
    buffer_recycle(&c->list);
    c->marks = c->sifted = 0;
    c->everything = false;
}

void changes_fini(changes *c) {
    BUFFERS_DO(buffer_fini, &c->list, &c->listed);
}
