#include "daemon/table/changes.h"

/* A bit for each position of a large table would miss the cache at every mark. */
enum { MOST_RECENT = 1 << 16 };

static size_t slot_of(uint32_t position, size_t slots) {
    return (position ^ position / MOST_RECENT) & (slots - 1);
}

void changes_fit(changes *c, size_t positions, size_t most_marks) {
    size_t slots = 16;
    while (slots < size_min(positions, MOST_RECENT))
        slots *= 2;
    c->most_marks = most_marks;
    c->positions = positions;

    if (!buffer_grow_zeroed(&c->recent, slots * sizeof(uint32_t)))
        c->everything = true;
}

void changes_mark(changes *c, const row *positions) {
    const row x = *positions;
    c->marks += x.count;
    if (!c->keeps_marking && (c->marks > c->most_marks || changes_count(c) > c->positions))
        c->everything = true;
    if (!c->everything && !buffer_reserve(&c->list, x.count * sizeof(uint32_t)))
        c->everything = true;
    if (c->everything)
        return;
    uint32_t *recent = BUFFER_ITEMS(&c->recent, uint32_t);
    size_t slots = BUFFER_COUNT(&c->recent, uint32_t);
    uint32_t *list = BUFFER_ITEMS(&c->list, uint32_t);
    size_t count = changes_count(c);
    for (size_t i = 0; i < x.count; i++) {
        uint32_t position = list[count] = row_index(&x, i);
        count += recent[slot_of(position, slots)] != position + 1;
        recent[slot_of(position, slots)] = position + 1;
    }
    c->list.size = count * sizeof *list;
}

void changes_take(changes *c, buffer *positions) {
    size_t slots = BUFFER_COUNT(&c->recent, uint32_t);
    if (positions != NULL)
        buffer_append(positions, c->list.data, c->list.size);
    for (size_t i = 0; i < changes_count(c); i++)
        BUFFER_ITEMS(&c->recent, uint32_t)[slot_of(BUFFER_ITEMS(&c->list, uint32_t)[i], slots)] = 0;
    buffer_recycle(&c->list);
    c->marks = 0;
    c->everything = false;
}

void changes_fini(changes *c) {
    buffer_fini(&c->list);
    buffer_fini(&c->recent);
}
