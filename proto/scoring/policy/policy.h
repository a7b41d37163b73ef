/* How a model chooses among actions. The daemon and replicas share it, so they make the same choices.
 *
 * The model expects a reward of each action. By inverse-gap weighting (Foster and Rakhlin, 2020), each of K
 * actions but the best is then drawn with the probability
 *
 *     p = 1 / (K (1 + s gap / σ))
 *
 * and the best takes the rest. The gap is how much less it is expected to earn, and σ is the standard
 * deviation of the rewards. The sharpness s is 30 √(t / K) after t rewards, so exploration fades. Two things
 * are added:
 *
 * - An action that has had only n rewards, and fewer than the best, has a sharpness of 5 (n + 1) at most. So
 * a newcomer is tried as if the model were new. Newcomers together gain a tenth of the choices at most.
 * - No action has less than 0.01 / K. So the model notices a change, and other policies can be estimated. The
 * caller's first action has 0.005 if it can, since an estimate of that one rests on it alone. */
#pragma once

#include "proto/examples/batch.h"
#include "proto/scoring/policy/crossing.h"

typedef struct {
    uint64_t seed;
    double trials; /* t */
    /* A score is the log-odds of the expected reward's place between these two. */
    double least;
    double most;
    double spread; /* σ, as a share of that range */
    centres centres;
} policy;

/* Adds `policy` to a delta, and takes it from one. */
void policy_pack(const policy *p, fields *delta);
bool policy_read(policy *p, const object *delta, unsigned bits, fault *f);

/* The weights of the daemon's model, or of a replica. */
typedef struct {
    unsigned bits;
    bool (*score)(const void *context, const row *crossed, double *score); /* false without memory */
    double (*weight)(const void *context, uint32_t index);
    const void *context;
} action_scorer;

typedef struct {
    double score;
    double tries;
    double probability;
} appraisal;

/* Refuses offers that have too many crosses in all. Otherwise it sets about how many they have. */
bool policy_check_work(const policy *p, const batch *b, size_t *features, fault *f);
/* Fills an appraisal for each action of offer `i`. */
bool policy_appraise(const policy *p, const batch *b, size_t i, const action_scorer *scorer,
                     crossed_rows *scratch, appraisal *out, fault *f);
double policy_expected_reward(const policy *p, const appraisal *a);

/* Draws the action of the batch's one offer, by its key, and notes it there. It fills `ranking` with the
 * numbers of all its actions: that one, and then the others from the best down. */
void policy_draw(const policy *p, batch *b, const appraisal *appraisals, uint16_t *ranking);
/* Adds `action`, `probability`, `ranking` and `key` to a reply. */
void choice_pack(const batch *b, const uint16_t *ranking, fields *reply);

enum { MADE_KEY_BYTES = 33 };

/* A random key. It starts with a letter, so that no table takes it for a number. */
bool choice_make_key(char room[MADE_KEY_BYTES + 1], fault *f);
/* Gives a batch of one offer such a key, unless it has one. The text lies in `room`. */
bool choice_ensure_key(batch *b, char room[MADE_KEY_BYTES + 1], fault *f);
