#include "daemon/learn/changes.h"

enum { BLOCK_POSITIONS = 4096, BLOCK_WORDS = BLOCK_POSITIONS / 64 };

void changes_fit(changes *c, size_t positions, size_t most_marks) {
    c->most_marks = most_marks;
    if (!buffer_grow_zeroed(&c->bits, (positions / 64 + 1) * sizeof(uint64_t)) ||
        !buffer_grow_zeroed(&c->blocks, positions / BLOCK_POSITIONS + 1))
        c->everything = true;
}

void changes_mark(changes *c, const row *positions) {
    c->marks += positions->count;
    c->everything |= c->marks > c->most_marks;
    if (c->everything)
        return;
    uint64_t *bits = BUFFER_ITEMS(&c->bits, uint64_t);
    char *blocks = c->blocks.data;
    const row x = *positions;
    size_t added = 0;
    for (size_t i = 0; i < x.count; i++) {
        uint32_t position = row_index(&x, i);
        uint64_t bit = (uint64_t)1 << position % 64;
        added += (bits[position / 64] & bit) == 0;
        bits[position / 64] |= bit;
        blocks[position / BLOCK_POSITIONS] = 1;
    }
    c->count += added;
}

static uint32_t *take_block(changes *c, size_t block, uint32_t *out) {
    uint64_t *bits = BUFFER_ITEMS(&c->bits, uint64_t);
    size_t end = size_min((block + 1) * BLOCK_WORDS, BUFFER_COUNT(&c->bits, uint64_t));
    for (size_t word = block * BLOCK_WORDS; word < end; word++) {
        for (uint64_t left = bits[word]; out != NULL && left != 0; left &= left - 1)
            *out++ = (uint32_t)(word * 64) + (uint32_t)__builtin_ctzll(left);
        bits[word] = 0;
    }
    c->blocks.data[block] = 0;
    return out;
}

void changes_take(changes *c, buffer *positions) {
    uint32_t *out = positions ? buffer_extend(positions, c->count * sizeof *out) : NULL;
    for (size_t block = 0; c->count > 0 && block < c->blocks.size; block++)
        if (c->blocks.data[block])
            out = take_block(c, block, out);
    c->count = 0;
    c->marks = 0;
    c->everything = false;
}

void changes_fini(changes *c) {
    buffer_fini(&c->bits);
    buffer_fini(&c->blocks);
}
