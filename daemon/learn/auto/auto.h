/* The parts of auto's descriptors, most of which `forest` has too. */
#pragma once

#include "daemon/learn/auto/delay.h"

/* For each feature of a row: what update.h shares out. */
enum { SCRATCH_DOUBLES = 9 };

void auto_write_memo(const column *c, const row *x, void *out);
serving auto_serve(const column *c);
feature_facts auto_describe(const double *slots);

void auto_start(column *c);
double auto_learn(column *c, const row *x, double y, double weight);
void auto_shift(column *c, double *slots, double amount);
standing auto_rank(const column *c, size_t member);

void auto_start_unstretched(column *c);
double auto_learn_number(column *c, const row *x, double y, double weight);
standing auto_rank_regressor(const column *c, size_t member);

double auto_learn_reward(column *c, const row *x, double y, double weight);
standing auto_rank_chooser(const column *c, size_t member);

#define LABEL_DELAY_PARAMETER                                                                                \
    { "label_delay", "examples by which labels may trail predictions", SETTING_COUNT, 1024, 0, 1e9 }

#define AUTO_FIELDS                                                                                          \
    .slots = SLOTS, .terms = MEMBERS, .scratch = SCRATCH_DOUBLES, .members = MEMBERS,                        \
    .state_bytes = sizeof(state), .memo_bytes = sizeof(memo), .limits_weights = true, .fetches_ahead = true, \
    .serve = auto_serve, .describe = auto_describe, .write_memo = auto_write_memo

#define AUTO_CLASSIFIER_FIELDS                                                                               \
    AUTO_FIELDS, .gives_probabilities = true, .start = auto_start, .learn = auto_learn, .shift = auto_shift, \
                 .rank = auto_rank

#define AUTO_REGRESSOR_FIELDS                                                                                \
    AUTO_FIELDS, .start = auto_start_unstretched, .learn = auto_learn_number, .rank = auto_rank_regressor
