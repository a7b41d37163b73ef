/* Turns a row's values into the standardised ones that members.h learns from, eight features at a time.
 *
 * A row has no zeros, but a centred feature that it lacks is far from its centre, and has much to teach. So
 * the model lists the centred features that some rows lack, and adds those to each row that does. */
#pragma once

#include "daemon/learn/auto/lanes.h"
#include "daemon/learn/auto/observing.h"

enum { THINNEST_SAMPLE = 256 };

/* The arrays lie in the scratch memory. They are filled up to whole lanes with copies of the last feature
 * that teach nothing. So lanes are written back from the last to the first, which leaves the real one. */
typedef struct {
    char *cells;  /* the first column's */
    size_t count; /* with the features that were added */
    size_t given; /* the row's own, which come first */
    uint32_t *positions;
    float *values; /* x, as it is learned */
    float *u;
    float *per_scale;       /* 1 / σ */
    lanes *facts;           /* for each eight features, the last four numbers of their moments */
    uint8_t *new_to_period; /* a bit for each of the row's own: see delay.h */
    served_scores *served;
    float *rest; /* MORE_FLOATS for each feature, and then what the caller has reserved beyond those */
} standardised;

enum { CENTRE, SCALE, ENERGY, LAST_SEEN, FACTS };
enum { MORE_FLOATS = 2 * LANES };
_Static_assert(SCRATCH_BYTES_PER_FEATURE >= (5 + FACTS + MORE_FLOATS) * sizeof(float), "they fit");

/* The cells of eight features. */
typedef struct {
    char *of[LANES];
} eight_cells;

INLINE eight_cells cells_from(const standardised *x, size_t first) {
    eight_cells cells;
    for (size_t j = 0; j < LANES; j++)
        cells.of[j] = x->cells + (size_t)x->positions[first + j] * CELL_BYTES;
    return cells;
}

/* Reads four floats at `offset` in each cell, as four vectors with a cell in each lane. */
INLINE void read_four(const eight_cells *cells, size_t offset, lanes out[HALF]) {
    for (size_t j = 0; j < HALF; j++)
        out[j] = joined(HALF_AT(cells->of[j], offset), HALF_AT(cells->of[j + HALF], offset));
    transpose(out);
}

/* Copies the row, into scratch memory with room for `more` features. */
INLINE standardised begin_row(const predictor *p, const training *t, const row *given, size_t more,
                              served_scores *served) {
    size_t count = given->count;
    size_t n = whole_lanes(count + more);
    uint32_t *positions = (uint32_t *)(void *)(t->scratch->data + -(uintptr_t)t->scratch->data % CELL_BYTES);
    float *floats = (float *)(void *)(positions + n);
    standardised x = {table_cell(&p->table, 0, 0),
                      count,
                      count,
                      positions,
                      floats,
                      floats + n,
                      floats + 2 * n,
                      (lanes *)(floats + 3 * n),
                      (uint8_t *)(floats + (3 + FACTS) * n),
                      served,
                      floats + (4 + FACTS) * n};
    size_t whole = count / LANES * LANES;
    for (size_t i = 0; i < whole; i += LANES) {
        if (given->indices != NULL)
            memcpy(&x.positions[i], &given->indices[i], sizeof(lanes));
        else
            INTEGERS_AT(x.positions, i) = LANE_NUMBERS + (int32_t)i;
        if (given->values != NULL)
            memcpy(&x.values[i], &given->values[i], sizeof(lanes));
        else
            LANES_AT(x.values, i) = all_lanes(1);
    }
    if (count > whole) {
        truths last;
        lanes values;
        for (size_t j = 0; j < LANES; j++) {
            last[j] = (int32_t)row_index(given, size_min(whole + j, count - 1));
            values[j] = (float)row_value(given, size_min(whole + j, count - 1));
        }
        INTEGERS_AT(x.positions, whole) = last;
        LANES_AT(x.values, whole) = only_where(LANE_NUMBERS < (int32_t)(count - whole), values);
    }
    return x;
}

INLINE void keep_standardised(const standardised *x, size_t first, const lanes facts[FACTS]) {
    truths is_real = LANE_NUMBERS < (int32_t)(x->count - first);
    lanes per_scale = 1 / magnitudes(facts[SCALE]);
    LANES_AT(x->u, first) = only_where(is_real, (LANES_AT(x->values, first) - facts[CENTRE]) * per_scale);
    LANES_AT(x->per_scale, first) = per_scale;
    for (size_t k = 0; k < FACTS; k++)
        x->facts[first / LANES * FACTS + k] = facts[k];
}

/* Standardises eight of the row's own features. Their `facts` then say that they were seen, though their
 * cells do not yet. Without an occasion, the row is not one of the stream's, and leaves the moments as they
 * are. */
INLINE void standardise_eight(predictor *p, const standardised *x, size_t first, const eight_cells *cells,
                              const occasion *now, uint32_t period_age) {
    lanes values = LANES_AT(x->values, first);
    lanes facts[FACTS];
    read_four(cells, offsetof(moments, centre), facts);
    unsigned real = true_lanes(values != 0);

    /* This is moments_need(). */
    unsigned odd = true_lanes(magnitudes(values - facts[CENTRE]) > LARGE_OUTLIER * facts[SCALE]);
    unsigned needy =
        real & true_lanes(values != -facts[SCALE]) & (now != NULL && now->is_sampled ? real : odd);
    if (__builtin_expect(needy != 0, 0)) {
        for (; needy != 0; needy &= needy - 1) {
            size_t i = first + (size_t)__builtin_ctz(needy);
            x->values[i] = auto_observe(p, x->positions[i], x->values[i], now, x->served);
        }
        read_four(cells, offsetof(moments, centre), facts);
    }
    if (now != NULL) {
        truths stamps = (truths){0} + (int32_t)now->short_number;
        truths absences = (truths)((words)stamps - (words)facts[LAST_SEEN]) & (SHORT_COUNTS - 1);
        x->new_to_period[first / LANES] = (uint8_t)(real & true_lanes(absences > (int32_t)period_age));
        facts[LAST_SEEN] = (lanes)stamps;
    }
    keep_standardised(x, first, facts);
}

/* Calls `copy` for the position of each of the row's features that is new to the period. Nothing foretells
 * which are, so it goes by their bits, many at a time. */
INLINE void each_new_to_period(const standardised *x, void (*copy)(void *, const void *, uint32_t),
                               const void *from) {
    for (size_t first = 0; first < x->given; first += 64) {
        uint64_t bits = 0;
        for (size_t i = 0; i < size_min(64, x->given - first); i += LANES)
            bits |= (uint64_t)x->new_to_period[(first + i) / LANES] << i;
        for (; bits != 0; bits &= bits - 1)
            copy(x->cells, from, x->positions[first + (size_t)__builtin_ctzll(bits)]);
    }
}

INLINE void note_seen(const standardised *x, const occasion *now) {
    uint32_t stamp = now->short_number;
    for (size_t i = 0; i < x->given; i++)
        ((shared_cell *)(void *)x->cells)[x->positions[i]].moments.last_seen = stamp;
}

/* Fetches one column's cells of some features of a row that is soon to come. */
INLINE void fetch_cells(const char *cells, const row *ahead, size_t from, size_t to) {
    for (size_t i = from; i < size_min(to, ahead->count); i++)
        __builtin_prefetch(cells + (size_t)ahead->indices[i] * CELL_BYTES, 1);
}

/* The row that comes so many later, or an empty one if it is not known or needs no fetching. */
INLINE row row_ahead(const training *t, size_t rows) {
    return t->rows_ahead >= rows && t->positions[rows].indices != NULL ? t->positions[rows] : (row){0};
}

/* Call it after note_seen(). It returns the first feature of the lanes that it has standardised anew. */
INLINE size_t add_absent_features(predictor *p, standardised *x) {
    size_t added = auto_find_absent_features(p, x->positions + x->given);
    if (added == 0)
        return x->given;
    x->count += added;
    for (size_t i = x->given; i < whole_lanes(x->count); i++) {
        x->positions[i] = x->positions[size_min(i, x->count - 1)];
        x->values[i] = 0;
    }
    size_t first = x->given / LANES * LANES;
    for (size_t i = first; i < x->count; i += LANES) {
        eight_cells cells = cells_from(x, i);
        lanes facts[FACTS];
        read_four(&cells, offsetof(moments, centre), facts);
        keep_standardised(x, i, facts);
    }
    return first;
}

/* Tells the table of all that learning has written. */
INLINE void note_written(predictor *p, const row *positions, const standardised *x) {
    predictor_note_row(p, positions, true);
    if (x->count > x->given)
        table_mark(&p->table, &(row){x->positions + x->given, NULL, x->count - x->given});
}
