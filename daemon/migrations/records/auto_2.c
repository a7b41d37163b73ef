/* Turns the columns that auto had for classes up to format 2 into today's model. Every member starts from the
 * weights that served, so the scores stay the same to float32's precision. The moments and the energies carry
 * over, so learning goes on at the pace that it had. */
#include "daemon/learn/auto/auto.h"
#include "daemon/migrations/records/formats.h"

enum { OLD_MEMBERS = 8, OLD_STEADY = 3 };

typedef struct {
    double weights[OLD_MEMBERS];
    float old_weights[OLD_MEMBERS];
    double mean;
    double variance;
    uint32_t last_seen;
    float energy;
    uint16_t count;
    int16_t outliers;
    float gap;
} old_feature;

typedef struct {
    double t;
    double positives;
    double nonzeros;
    double bias_energy;
    double biases[OLD_MEMBERS];
    double total_weight;
    double contest_examples;
    double mean_loss;
    double stretches[OLD_MEMBERS];
    double losses[OLD_MEMBERS];
    double errors[OLD_MEMBERS];
    double delay[3 + OLD_MEMBERS];
} old_state;

_Static_assert(sizeof(old_feature) == AUTO_CELL_DOUBLES * sizeof(double) &&
                   sizeof(old_state) == AUTO_2_DOUBLES * sizeof(double),
               "they are stored as so many doubles");

/* The member that served in one column. */
typedef struct {
    size_t member;
    double stretch;
} old_leader;

static old_leader leader_of(const old_state *old) {
    size_t member = 0;
    for (size_t k = 1; k < OLD_MEMBERS; k++)
        member = old->losses[k] < old->losses[member] ? k : member;
    return (old_leader){member, old->stretches[member]};
}

/* The members that settle take over the old leader's record, and the others that of the old member with their
 * long steps. With no record, those would serve before they had earned it. */
static void inherit_standings(contest *c, const old_state *old, size_t leader) {
    c->examples = at_least(old->contest_examples, 0);
    c->mean_loss = at_least(old->losses[leader], 0);
    for (size_t k = 0; k < MOST_MEMBERS; k++) {
        size_t parent = k == ANNEALED || k == MARGIN ? leader : OLD_STEADY;
        c->losses[k] = old->losses[parent];
        c->errors[k] = old->errors[parent];
    }
}

/* The oldest column has seen all the examples. */
static void upgrade_sums(predictor *p, const old_state *all, size_t count, old_leader *leaders) {
    const old_state *oldest = all;
    for (size_t k = 0; k < count; k++) {
        oldest = all[k].t > oldest->t ? &all[k] : oldest;
        leaders[k] = leader_of(&all[k]);
        auto_set_weight(p, BIAS_POSITION, k, leaders[k].stretch * all[k].biases[leaders[k].member],
                        all[k].bias_energy);
        if (!p->is_binary)
            block_at(p, k / BLOCK_CLASSES)->examples[k % BLOCK_CLASSES] = all[k].positives;
    }
    auto_sums *s = &auto_state_of(p)->sums;
    s->t = oldest->t;
    s->nonzeros = oldest->nonzeros;
    s->total_weight = oldest->total_weight;
    s->positives = p->is_binary ? oldest->positives : 0;
    auto_start_contest(p);
    if (p->is_binary)
        inherit_standings(&s->contest, oldest, leaders[0].member);
}

/* A feature that some rows lack is centred once its next value has put it on the list of such. */
static moments upgraded_moments(const old_feature *old) {
    moments m = {.energy = old->count,
                 .mean = narrowed(old->mean),
                 .deviation = narrowed(sqrt(fabs(old->variance))),
                 .gap = old->gap,
                 .last_seen = old->last_seen % SHORT_COUNTS,
                 .count = (uint16_t)size_min(old->count, old->variance > 0 ? MOST_COUNTED_VALUES : 1)};
    moments_find_scale(&m, m.gap <= NARROW_GAP);
    return m;
}

/* Each column had moments of its own, and those of the one that had most of the feature's values go on. */
static bool upgrade_feature(predictor *p, const table *cells, uint32_t old_position,
                            const old_leader *leaders, size_t position) {
    const old_feature *fullest = table_cell(cells, 0, old_position);
    for (size_t k = 0; k < p->outputs; k++) {
        const old_feature *old = table_cell(cells, k, old_position);
        fullest = old->count > fullest->count ? old : fullest;
    }
    if (fullest->count > 0)
        *moments_at(p, position) = upgraded_moments(fullest);
    for (size_t k = 0; k < p->outputs; k++) {
        const old_feature *old = table_cell(cells, k, old_position);
        auto_set_weight(p, position, k, leaders[k].stretch * old->weights[leaders[k].member],
                        fabs((double)old->energy));
    }
    if (table_has_limit(cells)) {
        table_uses(&p->table)[position] = table_uses(cells)[old_position];
        p->table.usage.features += table_uses(cells)[old_position] > 0;
    }
    return floats_are_finite(moments_at(p, position), sizeof(moments));
}

static bool upgrade_features(predictor *p, const table *cells, const old_leader *leaders, resources r,
                             fault *f) {
    scoped_buffer positions = {0};
    scoped_buffer indices = {0};
    SCOPED(placement_fini) placement placed = {0};
    table_list(cells, 0, SIZE_MAX, &positions);
    BUFFER_EACH (uint32_t, position, &positions)
        buffer_append(&indices, &(uint32_t){table_index(cells, *position)}, sizeof(uint32_t));
    if (positions.failed || indices.failed)
        return fail_memory(f);
    row all = {BUFFER_ITEMS(&indices, uint32_t), NULL, BUFFER_COUNT(&indices, uint32_t)};
    if (all.count > 0 && !table_place(&p->table, (row_set){&all, 1, all.count, cells->width}, r, &placed, f))
        return false;
    for (size_t i = 0; i < all.count; i++) {
        if (!upgrade_feature(p, cells, BUFFER_ITEMS(&positions, uint32_t)[i], leaders,
                             placed.rows->indices[i]))
            return refuse(f, "cells holds a number that is not finite");
        pace_spend(r.pace, table_feature_work(cells));
    }
    return true;
}

bool upgrade_auto_2(predictor *p, const table *cells, const buffer *states, resources r, fault *f) {
    if (p->outputs == 0)
        return true;
    if (BUFFER_COUNT(states, old_state) != p->outputs || table_columns(cells) != p->outputs ||
        p->table.capacity > 0)
        return refuse(f, "the records of an earlier format do not fit together");
    old_leader *leaders = calloc(p->outputs, sizeof *leaders);
    if (leaders == NULL)
        return fail_memory(f);
    upgrade_sums(p, BUFFER_ITEMS(states, old_state), p->outputs, leaders);
    bool ok = upgrade_features(p, cells, leaders, r, f);
    free(leaders);
    return ok;
}
