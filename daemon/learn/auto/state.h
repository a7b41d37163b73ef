/* All that auto keeps for classes. The structs of numbers are stored as they lie in memory, and
 * docs/formats.md describes them. */
#pragma once

#include "daemon/learn/moments.h"
#include "daemon/learn/predictor.h"

enum { LABEL_DELAY }; /* its one parameter */

/* Each cell of the table is one cache line. */
enum { CELL_BYTES = 64, BLOCK_CLASSES = 8, MOST_MEMBERS = 4 };

/* A model of two classes has one column, and these members. */
enum { ANNEALED, MARGIN, STEADY, RESTLESS };

typedef struct {
    moments moments;
    float weights[MOST_MEMBERS];
    float old_weights[MOST_MEMBERS]; /* see delay.h */
} two_class_cell;

/* A model of many classes has the first three. Its first column has what all classes share, and each block of
 * eight classes then has two more. Most rows only read the first of those. */
enum { MANY_CLASS_MEMBERS = STEADY + 1 };

typedef struct {
    moments moments;
    float old_weights[BLOCK_CLASSES]; /* of the steady member, in the block that is watched */
} shared_cell;

typedef struct {
    float annealed[BLOCK_CLASSES];
    float margin[BLOCK_CLASSES];
} settled_cell;

typedef struct {
    float steady[BLOCK_CLASSES];
    float energies[BLOCK_CLASSES];
} steady_cell;

/* What a block keeps beside its features. */
typedef struct {
    double biases[MANY_CLASS_MEMBERS][BLOCK_CLASSES];
    double bias_energies[BLOCK_CLASSES];
    double examples[BLOCK_CLASSES];
} class_block;

/* See contest.h. */
typedef struct {
    double examples;  /* these two fade as the losses and errors do */
    double mean_loss; /* of the rivals */
    double losses[MOST_MEMBERS];
    double errors[MOST_MEMBERS];
    double stretches[MOST_MEMBERS];
    double shares[MOST_MEMBERS];
} contest;

/* With many classes it has two rivals: the members that settle, together, and the steady one. */
enum { SETTLED_RIVAL, STEADY_RIVAL, MANY_CLASS_RIVALS };

typedef struct {
    double t;
    double nonzeros; /* with one for the bias of each example */
    double total_weight;
    contest contest;

    /* See delay.h. */
    double period_start;
    double period_end;
    double memos_from;
    double old_biases[BLOCK_CLASSES]; /* of each member, or of each class in the block that is watched */

    /* For two classes. */
    double positives;
    double bias_energy;
    double biases[MOST_MEMBERS];

    /* For many: see many_classes.h. */
    double watched_block;
    double mix[2];
    double curvature[3];
    double offset;
} auto_sums;

/* The features that are centred, and that some rows lack. See standardise.h. */
enum { MOST_PATCHY = 256 };
/* One with no wider a gap is centred even if it is not listed. */
#define NARROW_GAP 1.05F

typedef struct {
    size_t count;
    uint32_t indices[MOST_PATCHY];
} patchy_features;

/* See kernels.h. */
typedef struct {
    void (*learn_two_classes)(predictor *p, const training *t, double *served);
    void (*learn_many_classes)(predictor *p, const training *t, double *served);
    /* This is the predictor's method. */
    void (*teach_class)(predictor *p, const training *t, const row *positions, bool is_own, double weight);
    /* Writes each member's θ·x, without its bias: for two classes in the first four, or for the classes of
     * one block. They are in float64, and add up from left to right, as in a replica. */
    void (*multiply)(const predictor *p, const row *positions, size_t block, size_t members,
                     double *products);
} auto_kernels;

typedef struct {
    auto_sums sums;
    buffer blocks; /* of class_block */
    patchy_features patchy;
    const auto_kernels *kernels;
} auto_state;

/* What a keyed prediction of two classes notes for its label. */
typedef struct {
    float t;
    float scores[MOST_MEMBERS];
} auto_memo;

static inline auto_state *auto_state_of(const predictor *p) {
    return p->own;
}

static inline size_t blocks_for(size_t classes) {
    return (classes + BLOCK_CLASSES - 1) / BLOCK_CLASSES;
}

static inline size_t columns_for(size_t classes) {
    return classes > 0 ? 1 + 2 * blocks_for(classes) : 0;
}

static inline class_block *block_at(const predictor *p, size_t block) {
    return BUFFER_ITEMS(&auto_state_of(p)->blocks, class_block) + block;
}

/* Both kinds of model begin their first column's cells with these. */
static inline moments *moments_at(const predictor *p, size_t position) {
    return table_cell(&p->table, 0, position);
}

static inline settled_cell *settled_cells(const predictor *p, size_t block) {
    return table_cell(&p->table, 1 + 2 * block, 0);
}

static inline steady_cell *steady_cells(const predictor *p, size_t block) {
    return table_cell(&p->table, 2 + 2 * block, 0);
}

/* A member's weights for the classes of a block. With MANY_CLASS_MEMBERS for the member, their energies. */
static inline float *block_numbers(const predictor *p, size_t position, size_t block, size_t member) {
    return (float *)table_cell(&p->table, 1 + 2 * block + member / 2, position) + member % 2 * BLOCK_CLASSES;
}

static inline size_t auto_members(const predictor *p) {
    return p->is_binary ? MOST_MEMBERS : MANY_CLASS_MEMBERS;
}

/* What serves is the sum of the members' scores times these, and for many classes `offset`. */
static inline void auto_factors(const predictor *p, double factors[MOST_MEMBERS]) {
    const auto_sums *s = &auto_state_of(p)->sums;
    const contest *c = &s->contest;
    for (size_t k = 0; k < MOST_MEMBERS; k++)
        factors[k] = p->is_binary ? c->shares[k] * c->stretches[k] : 0;
    if (p->is_binary)
        return;
    factors[ANNEALED] = c->shares[SETTLED_RIVAL] * s->mix[ANNEALED];
    factors[MARGIN] = c->shares[SETTLED_RIVAL] * s->mix[MARGIN];
    factors[STEADY] = c->shares[STEADY_RIVAL] * c->stretches[STEADY_RIVAL];
}

enum { SCRATCH_BYTES_PER_FEATURE = 100, SCRATCH_BYTES_PER_BLOCK = 260 };

/* The scratch memory that the kernels need, for rows of up to so many features. */
static inline size_t auto_scratch_bytes(size_t longest, size_t outputs) {
    return 2 * (size_t)CELL_BYTES +
           (longest + MOST_PATCHY + 2 * (size_t)BLOCK_CLASSES) * SCRATCH_BYTES_PER_FEATURE +
           blocks_for(outputs) * SCRATCH_BYTES_PER_BLOCK;
}
