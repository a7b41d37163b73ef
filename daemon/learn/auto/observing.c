#include "daemon/learn/auto/observing.h"

#include "daemon/learn/auto/delay.h"
#include "daemon/learn/auto/serving.h"

/* A feature that so many rows in a row have lacked is no longer in most of them. */
enum { LONGEST_ABSENCE = 32 };

/* The biases make up for the part of the weights that goes. */
static void shrink(float *weights, double *biases, size_t count, const observation *seen) {
    for (size_t k = 0; k < count; k++) {
        float kept = weights[k] * seen->kept;
        biases[k] += ((double)weights[k] - (double)kept) * (double)seen->old_centre;
        weights[k] = kept;
    }
}

/* A feature that is new to the period has yet to copy its old weights, and the old biases go with the copy.
 */
static void refit_weights(predictor *p, size_t position, bool is_new_to_period, const observation *seen) {
    auto_sums *s = &auto_state_of(p)->sums;
    if (p->is_binary) {
        two_class_cell *cell = table_cell(&p->table, 0, position);
        if (is_new_to_period)
            memcpy(cell->old_weights, cell->weights, sizeof cell->weights);
        shrink(cell->weights, s->biases, MOST_MEMBERS, seen);
        shrink(cell->old_weights, s->old_biases, MOST_MEMBERS, seen);
        return;
    }
    shared_cell *cell = table_cell(&p->table, 0, position);
    if (is_new_to_period)
        memcpy(cell->old_weights, steady_cells(p, (size_t)s->watched_block)[position].steady,
               sizeof cell->old_weights);
    shrink(cell->old_weights, s->old_biases, BLOCK_CLASSES, seen);
    for (size_t block = 0; block < blocks_for(p->outputs); block++) {
        for (size_t member = 0; member < MANY_CLASS_MEMBERS; member++)
            shrink(block_numbers(p, position, block, member), block_at(p, block)->biases[member],
                   BLOCK_CLASSES, seen);
        if (seen->starts_afresh)
            memset(steady_cells(p, block)[position].energies, 0, BLOCK_CLASSES * sizeof(float));
    }
}

/* False if the list is full. */
static bool list_as_patchy(patchy_features *patchy, uint32_t index) {
    uint32_t is_listed = 0;
    for (size_t i = 0; i < patchy->count; i++)
        is_listed |= patchy->indices[i] == index;
    if (is_listed || patchy->count == MOST_PATCHY)
        return is_listed;
    patchy->indices[patchy->count++] = index;
    return true;
}

static void write_served(const predictor *p, served_scores *served) {
    if (served == NULL || served->are_written)
        return;
    const training *t = served->example;
    auto_score(p, &(scoring){t->x, t->positions, 1, t->outputs, served->scores}, NULL);
    served->are_written = true;
}

float auto_observe(predictor *p, uint32_t position, float value, const occasion *now, served_scores *served) {
    auto_state *own = auto_state_of(p);
    moments *m = moments_at(p, position);
    if (m->scale == 0)
        return moments_start(m, value);
    if (now == NULL) {
        float tame = moments_tame(m, value);
        if (tame != value)
            write_served(p, served);
        return tame;
    }
    uint32_t absence = (now->short_number - m->last_seen) % SHORT_COUNTS;
    observation seen = moments_observe(m, value, absence, now);
    if (seen.kept != 1 || seen.value != value)
        write_served(p, served);
    if (seen.kept != 1 || seen.starts_afresh)
        refit_weights(p, position, absence > delay_period_age(&own->sums), &seen);
    if (m->centre != 0 && m->gap != 1 && !list_as_patchy(&own->patchy, table_index(&p->table, position)) &&
        m->gap > NARROW_GAP)
        moments_find_scale(m, false);
    return seen.value;
}

/* A feature that has been forgotten has no centre, and leaves the list too. */
size_t auto_find_absent_features(predictor *p, uint32_t *positions) {
    patchy_features *patchy = &auto_state_of(p)->patchy;
    uint32_t now = short_count(auto_state_of(p)->sums.t);
    const table *t = &p->table;
    shared_cell *cells = table_cell(t, 0, 0);
    uint32_t absent[MOST_PATCHY];
    size_t count = 0;
    size_t kept = 0;
    for (size_t n = 0, listed = patchy->count; n < listed; n++) {
        uint32_t index = patchy->indices[kept] = patchy->indices[n];
        uint32_t position = absent[count] = table_position(t, index);
        moments *m = &cells[position].moments;
        uint32_t absence = (now - m->last_seen) % SHORT_COUNTS;
        if (m->centre != 0 && absence > LONGEST_ABSENCE) {
            m->gap = LONGEST_ABSENCE;
            moments_find_scale(m, false);
            table_mark(t, &(row){&position, NULL, 1});
        }
        if (m->centre == 0)
            continue;
        kept++;
        count += absence > 0;
    }
    patchy->count = kept;
    for (size_t n = 0; n < count; n++)
        positions[n] = absent[n];
    return count;
}
