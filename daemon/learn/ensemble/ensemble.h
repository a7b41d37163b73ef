/* `auto` for numbers and for rewards: eight linear members in float64, of which the best lately serves.
 * update.h has their equations. */
#pragma once

#include "daemon/learn/linear/columns.h"

extern const predictor_methods ensemble_methods;
extern const learner ensemble_for_numbers, ensemble_for_rewards;

enum { ENSEMBLE_MEMO_BYTES = 9 * sizeof(float) };

void ensemble_write_memo(const predictor *p, const row *positions, void *out);

/* The methods that stay as they are in a predictor that adds to this one. */
#define ENSEMBLE_CELL_METHODS                                                                                \
    COLUMN_METHODS, .memo_bytes = ENSEMBLE_MEMO_BYTES, .write_memo = ensemble_write_memo
