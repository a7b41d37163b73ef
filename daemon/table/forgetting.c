/* Least frequently used, with aging.
 *
 * A feature is in use from the example that first gives it a number, and each example that has it then adds 1
 * to its uses. When an example takes the table over its limit, the eighth with the fewest uses goes, and the
 * uses of the others fade by an eighth. So an id that came once goes before a word that keeps coming, and of
 * two such ids the older goes first. All of this follows from the order of the examples alone. */
#include "daemon/table/table.h"

#define KEPT_USES 0.875F
#define LEAST_USES 1e-30F

enum {
    SHARE_FORGOTTEN = 8,
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS,
    KEY_BITS = 64,
    WORK_PER_POSITION = 16
};

void forgetting_note_row(table *t, const row *positions) {
    float *uses = table_uses(t);
    for (size_t i = 0; i < positions->count; i++) {
        uint32_t position = row_index(positions, i);
        if (table_is_blank(t, position))
            continue;
        t->usage.features += uses[position] == 0;
        uses[position] += 1;
    }
    table_mark(t, positions);
}

/* Orders features by their uses, since positive floats rise with their bits. The index, scrambled, breaks
 * ties, so no two keys are equal and no position plays a part. */
static uint64_t key_of(const table *t, uint32_t position) {
    uint32_t bits = 0;
    memcpy(&bits, &table_uses(t)[position], sizeof bits);
    return (uint64_t)bits << 32 | (uint32_t)(table_index(t, position) * 0x9E3779B9U);
}

/* The key that has `rank` smaller ones. It is found a digit at a time, which needs no memory. */
static uint64_t key_at_rank(const table *t, size_t rank, pace *p) {
    uint64_t key = 0;
    uint64_t known = 0; /* a mask of the digits that have been found */
    for (unsigned end = KEY_BITS; end > 0;) {
        unsigned shift = end > DIGIT_BITS ? end - DIGIT_BITS : 0;
        uint32_t counts[DIGITS] = {0};
        TABLE_EACH (position, t, 2, p)
            if (table_uses(t)[position] > 0 && (key_of(t, position) & known) == key)
                counts[(key_of(t, position) & ~known) >> shift]++;
        uint64_t digit = 0;
        for (; digit + 1 < DIGITS && rank >= counts[digit]; digit++)
            rank -= counts[digit];
        key |= digit << shift;
        known = UINT64_MAX << shift;
        end = shift;
    }
    return key;
}

static void forget(table *t, uint32_t position) {
    for (size_t c = 0; c < table_columns(t); c++)
        memset(table_cell(t, c, position), 0, t->cell_bytes);
    table_uses(t)[position] = 0;
    t->usage.features--;
    t->usage.forgotten++;
}

void forgetting_run(table *t, pace *p) {
    size_t kept = t->usage.most_features - t->usage.most_features / SHARE_FORGOTTEN;
    uint64_t least_kept = key_at_rank(t, t->usage.features - kept, p);
    float *uses = table_uses(t);
    TABLE_EACH (position, t, 2 + table_feature_work(t) / SHARE_FORGOTTEN, p) {
        if (uses[position] > 0 && key_of(t, position) < least_kept)
            forget(t, position);
        else if (uses[position] > LEAST_USES)
            uses[position] *= KEPT_USES;
    }
    table_mark_everything(t);
}

size_t forgetting_work(const table *t, size_t added) {
    size_t most = t->usage.most_features;
    if (!table_has_limit(t) || t->usage.features + added <= most)
        return 0;
    size_t rounds = 1 + added / (most / SHARE_FORGOTTEN + 1);
    return rounds * (table_used(t) + added) * (WORK_PER_POSITION + table_feature_work(t) / SHARE_FORGOTTEN);
}
