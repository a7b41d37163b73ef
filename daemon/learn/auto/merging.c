/* Each member merges as ../linear/merging.c describes. The classes then close up in place, a feature at a
 * time, which nobody can read meanwhile. */
#include "daemon/learn/auto/merging.h"

#include <stdlib.h>

/* A margin member stops pulling at a score of 2, where a logistic one would go on. */
#define MARGIN_STRETCH 2.0

void auto_start_contest(predictor *p) {
    auto_sums *s = &auto_state_of(p)->sums;
    s->contest = (contest){.stretches = {1, 1, 1, 1}, .shares = {[SETTLED_RIVAL] = 1}};
    if (p->is_binary)
        s->contest = (contest){.stretches = {1, MARGIN_STRETCH, 1, 1}, .shares = {0.25, 0.25, 0.25, 0.25}};
    s->mix[ANNEALED] = 0.5;
    s->mix[MARGIN] = 0.5 * MARGIN_STRETCH;
    memset(s->curvature, 0, sizeof s->curvature);
    s->offset = s->watched_block = 0;
    s->period_end = s->t;
}

/* A feature's numbers for one class: a weight for each member, and then the energy. */
typedef struct {
    double numbers[MANY_CLASS_MEMBERS + 1];
    double examples; /* for the bias alone */
} class_numbers;

enum { ENERGY = MANY_CLASS_MEMBERS };

static class_numbers get_class(const predictor *p, size_t position, size_t output) {
    const class_block *block = block_at(p, output / BLOCK_CLASSES);
    size_t j = output % BLOCK_CLASSES;
    class_numbers own = {.examples = block->examples[j]};
    for (size_t k = 0; k <= ENERGY; k++) {
        if (position != BIAS_POSITION)
            own.numbers[k] = (double)block_numbers(p, position, output / BLOCK_CLASSES, k)[j];
        else
            own.numbers[k] = k == ENERGY ? block->bias_energies[j] : block->biases[k][j];
    }
    return own;
}

static void put_class(const predictor *p, size_t position, size_t output, const class_numbers *own) {
    class_block *block = block_at(p, output / BLOCK_CLASSES);
    size_t j = output % BLOCK_CLASSES;
    for (size_t k = 0; k <= ENERGY; k++) {
        if (position != BIAS_POSITION)
            block_numbers(p, position, output / BLOCK_CLASSES, k)[j] = narrowed(own->numbers[k]);
        else
            *(k == ENERGY ? &block->bias_energies[j] : &block->biases[k][j]) = own->numbers[k];
    }
    if (position == BIAS_POSITION)
        block->examples[j] = own->examples;
}

static void set_two_class_weight(const predictor *p, size_t position, double weight, double energy) {
    auto_sums *s = &auto_state_of(p)->sums;
    const double weights[MOST_MEMBERS] = {weight, weight / MARGIN_STRETCH, weight, weight};
    if (position == BIAS_POSITION) {
        memcpy(s->biases, weights, sizeof weights);
        s->bias_energy = energy;
        return;
    }
    two_class_cell *cell = table_cell(&p->table, 0, position);
    for (size_t k = 0; k < MOST_MEMBERS; k++)
        cell->weights[k] = cell->old_weights[k] = narrowed(weights[k]);
    cell->moments.energy = narrowed(energy);
}

void auto_set_weight(predictor *p, size_t position, size_t output, double weight, double energy) {
    if (p->is_binary) {
        set_two_class_weight(p, position, weight, energy);
        return;
    }
    class_numbers own = {{weight, weight / MARGIN_STRETCH, weight, energy},
                         get_class(p, position, output).examples};
    put_class(p, position, output, &own);
}

typedef struct {
    const class_moves *moves;
    size_t serving_count;
    double factors[MOST_MEMBERS];
    class_numbers *before; /* room for those of each class */
    class_numbers *after;
} merger;

static void find_merged(const predictor *p, const merger *m, size_t position) {
    const class_moves *moves = m->moves;
    double sums[MANY_CLASS_MEMBERS] = {0};
    for (size_t output = 0; output < moves->before; output++) {
        m->before[output] = get_class(p, position, output);
        for (size_t k = 0; k < MANY_CLASS_MEMBERS && !predictor_holds_back(p, output); k++)
            sums[k] += m->before[output].numbers[k];
    }
    for (size_t output = 0; output < moves->before; output++)
        m->after[output] = output < moves->after ? m->before[moves->heirs[output]] : (class_numbers){0};
    for (size_t output = 0; m->serving_count > 2 && output < moves->before; output++) {
        if (!moves->is_added[output])
            continue;
        class_numbers *heir = &m->after[moves->destinations[output]];
        heir->examples += m->before[output].examples;
        for (size_t k = 0; k < MANY_CLASS_MEMBERS; k++)
            heir->numbers[k] += m->before[output].numbers[k] - sums[k] / (double)(m->serving_count - 2);
    }
}

/* The one score of two classes is the second's less the first's. */
static void move_feature(const predictor *p, const merger *m, size_t position) {
    find_merged(p, m, position);
    if (!m->moves->turns_binary) {
        for (size_t output = 0; output < m->moves->before; output++)
            put_class(p, position, output, &m->after[output]);
        return;
    }
    double weight = 0;
    for (size_t k = 0; k < MANY_CLASS_MEMBERS; k++)
        weight += m->factors[k] * (m->after[1].numbers[k] - m->after[0].numbers[k]);
    set_two_class_weight(p, position, weight, m->after[1].numbers[ENERGY]);
}

/* It runs before the task tells the predictor its new outputs, and whether it is binary. */
static void fit_the_rest(predictor *p, const merger *m) {
    auto_state *own = auto_state_of(p);
    bool turns_binary = m->moves->turns_binary;
    table_drop_columns(&p->table, turns_binary ? 1 : columns_for(m->moves->after));
    table_mark_everything(&p->table);
    own->blocks.size = turns_binary ? 0 : blocks_for(m->moves->after) * sizeof(class_block);
    own->sums.watched_block = 0;
    own->sums.period_end = own->sums.t;
    if (!turns_binary)
        return;
    own->sums.positives = fmin(m->after[1].examples, own->sums.t);
    p->is_binary = true;
    auto_start_contest(p);
}

bool auto_move_classes(predictor *p, const class_moves *moves, pace *pace, fault *f) {
    class_numbers *room = calloc(2 * moves->before, sizeof *room);
    if (room == NULL)
        return fail_memory(f);
    merger m = {moves, .before = room, .after = room + moves->before};
    auto_factors(p, m.factors);
    for (size_t output = 0; output < moves->before; output++)
        m.serving_count += !predictor_holds_back(p, output);
    TABLE_EACH (position, &p->table, 4 * table_feature_work(&p->table), pace)
        if (!table_is_blank(&p->table, position)) /* a page that was never written stays unmapped */
            move_feature(p, &m, position);
    move_feature(p, &m, BIAS_POSITION);
    fit_the_rest(p, &m);
    free(room);
    return true;
}
