#include "daemon/table/changes.h"

enum { WORD_BITS = 64 };

void changes_fit(changes *c, size_t positions, size_t most_marks) {
    c->most_marks = most_marks;
    if (!buffer_grow_zeroed(&c->listed, (positions / WORD_BITS + 1) * sizeof(uint64_t)))
        c->everything = true;
}

void changes_mark(changes *c, const row *positions) {
    const row x = *positions;
    c->marks += x.count;
    if (!c->keeps_marking && c->marks > c->most_marks)
        c->everything = true;
    if (!c->everything && !buffer_reserve(&c->list, x.count * sizeof(uint32_t)))
        c->everything = true;
    if (c->everything)
        return;
    uint64_t *listed = BUFFER_ITEMS(&c->listed, uint64_t);
    uint32_t *list = BUFFER_ITEMS(&c->list, uint32_t);
    size_t count = changes_count(c);
    for (size_t i = 0; i < x.count; i++) {
        uint32_t position = list[count] = row_index(&x, i);
        uint64_t word = listed[position / WORD_BITS];
        uint64_t bit = (uint64_t)1 << position % WORD_BITS;
        count += (word & bit) == 0;
        listed[position / WORD_BITS] = word | bit;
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
