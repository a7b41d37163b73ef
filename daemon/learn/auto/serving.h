/* auto as it predicts. Each member is one term of the linear model in proto/scoring/linear/linear.h, so a new
 * mix changes only the factors, and deltas stay sparse. */
#pragma once

#include "daemon/learn/auto/state.h"

/* These are the predictor's methods. */
bool auto_score(const predictor *p, const scoring *s, fault *f);
double auto_score_class(predictor *p, const training *t);
double auto_weight(const weight_view *v, size_t position, size_t output);
feature_facts auto_describe(const predictor *p, size_t position, size_t output);
bool auto_is_softmax(const predictor *p);
term_set auto_terms(const predictor *p);
bool auto_write_delta(const predictor *p, const delta_request *wanted, fields *delta, fault *f);
void auto_write_memo(const predictor *p, const row *positions, void *out);
void auto_report(const predictor *p, size_t outputs, double unit, fields *out);
