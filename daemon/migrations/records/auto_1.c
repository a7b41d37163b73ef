/* Turns an auto column of format 1, which had twelve members, into one of format 2, which is
 * laid out as the ensemble's are. Each member takes over from the
 * old one most like it, and the old leader always has an heir, which leads in its turn. So the column
 * predicts as it did, to the bit. */
#include "daemon/learn/ensemble/delay.h"
#include "daemon/migrations/records/formats.h"

/* Four adaptive, three annealed, one with dropout and four steady, each kind from short steps to long. */
enum { OLD_MEMBERS = 12, OLD_CONTEST_EXAMPLES = 2000 };

typedef struct {
    double weights[OLD_MEMBERS];
    double count;
    double mean;
    double spread; /* the sum of squared distances from the mean */
    double energy;
} old_feature;

typedef struct {
    double t;
    double nonzeros;
    double bias_energy;
    double biases[OLD_MEMBERS];
    double total_weight;
    double stretches[OLD_MEMBERS];
    double losses[OLD_MEMBERS]; /* these two are means, not sums */
    double errors[OLD_MEMBERS];
} old_state;

_Static_assert(sizeof(old_feature) == sizeof(feature), "features are upgraded in place");
_Static_assert(sizeof(old_state) == AUTO_1_DOUBLES * sizeof(double), "it is stored as so many doubles");

enum { ADAPTIVE_SLOW, ADAPTIVE_FAST, STEADY_SLOW, STEADY_FAST, ANNEALED, DROPOUT };

static const size_t usual_parents[MEMBERS] = {0, 2, 9, 11, 5, 7, 6, 6};
static const size_t heirs[OLD_MEMBERS] = {ADAPTIVE_SLOW, ADAPTIVE_SLOW, ADAPTIVE_FAST, ADAPTIVE_FAST,
                                          ANNEALED,      ANNEALED,      ANNEALED,      DROPOUT,
                                          STEADY_SLOW,   STEADY_SLOW,   STEADY_FAST,   STEADY_FAST};

static size_t old_leader(const old_state *old) {
    size_t leader = 0;
    for (size_t k = 1; k < OLD_MEMBERS; k++)
        leader = old->losses[k] < old->losses[leader] ? k : leader;
    return leader;
}

static void upgrade_state(state *s, const old_state *old, const size_t *parents) {
    double examples = clamp(old->t, 0, OLD_CONTEST_EXAMPLES);
    *s = (state){.t = old->t,
                 .positives = old->t / 2, /* not known, so the labels to come decide which is the rarer */
                 .nonzeros = old->nonzeros,
                 .bias_energy = old->bias_energy,
                 .contest = {.total_weight = old->total_weight, .examples = examples}};
    for (size_t k = 0; k < MEMBERS; k++) {
        s->biases[k] = old->biases[parents[k]];
        s->contest.stretches[k] = old->stretches[parents[k]];
        s->contest.losses[k] = examples * clamp(old->losses[parents[k]], 0, 1);
        s->contest.errors[k] = examples * clamp(old->errors[parents[k]], 0, 1);
    }
}

static feature upgraded_feature(const state *s, const old_feature *old, const size_t *parents) {
    feature f = {.moments = {.mean = old->mean,
                             .variance = old->spread / old->count,
                             .last_seen = short_count(s),
                             .energy = narrowed(old->energy),
                             .count = (uint16_t)clamp(old->count, 1, UINT16_MAX),
                             .gap = narrowed(s->t / old->count)}};
    for (size_t k = 0; k < MEMBERS; k++)
        f.weights[k] = old->weights[parents[k]];
    return f;
}

void upgrade_auto_1(column *c, size_t positions, const double *old_doubles) {
    old_state old;
    memcpy(&old, old_doubles, sizeof old);
    size_t leader = old_leader(&old);
    size_t parents[MEMBERS];
    memcpy(parents, usual_parents, sizeof parents);
    parents[heirs[leader]] = leader;

    state *s = c->state;
    upgrade_state(s, &old, parents);
    for (size_t k = 0; k < MEMBERS; k++)
        if (k != heirs[leader])
            s->contest.losses[k] += 1e-9; /* so that no tie takes the lead from the heir */
    for (size_t position = 0; position < positions; position++) {
        old_feature before;
        memcpy(&before, c->cells + position * SLOTS, sizeof before);
        if (before.count >= 1) /* a page that was never written stays unmapped */
            ((feature *)c->cells)[position] = upgraded_feature(s, &before, parents);
    }
}
