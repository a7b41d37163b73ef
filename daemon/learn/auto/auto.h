/* What `forest`, whose linear part is auto, and the migrations take from it. */
#pragma once

#include "daemon/learn/auto/state.h"

#define LABEL_DELAY_PARAMETER                                                                                \
    { "label_delay", "examples by which labels may trail predictions", SETTING_COUNT, 1024, 0, 1e9 }

/* Its methods for classes. A predictor that adds to them begins its own struct with an auto_state. */
extern const predictor_methods auto_methods;

/* Starts the contest, and for many classes the mix, afresh. What then serves is what auto_set_weight() gave.
 */
void auto_start_contest(predictor *p);
/* Gives all members a served weight, of a feature or of BIAS_POSITION, and the energy that goes with it. */
void auto_set_weight(predictor *p, size_t position, size_t output, double weight, double energy);

/* The methods that stay as they are in such a predictor. */
#define AUTO_CELL_METHODS                                                                                    \
    .number_bytes = sizeof(float), .set_outputs = auto_set_outputs, .feature_bytes = auto_feature_bytes,     \
    .teach_class = auto_teach_class, .score_class = auto_score_class, .memo_bytes = sizeof(auto_memo),       \
    .write_memo = auto_write_memo, .terms = auto_terms, .weight = auto_weight, .describe = auto_describe

bool auto_set_outputs(predictor *p, size_t count, resources r, fault *f);
size_t auto_feature_bytes(const predictor *p, size_t outputs);
void auto_teach_class(predictor *p, const training *t, const row *positions, bool is_own, double weight);
bool auto_score(const predictor *p, const scoring *s, fault *f);
double auto_score_class(predictor *p, const training *t);
double auto_weight(const weight_view *v, size_t position, size_t output);
feature_facts auto_describe(const predictor *p, size_t position, size_t output);
term_set auto_terms(const predictor *p);
bool auto_write_delta(const predictor *p, const delta_request *wanted, fields *delta, fault *f);
void auto_write_memo(const predictor *p, const row *positions, void *out);
void auto_report(const predictor *p, size_t outputs, double unit, fields *out);
bool auto_move_classes(predictor *p, const class_moves *moves, pace *pace, fault *f);
