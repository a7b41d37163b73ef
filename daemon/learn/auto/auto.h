/* What `forest` takes from auto, whose columns are its linear part. */
#pragma once

#include "daemon/learn/auto/delay.h"
#include "daemon/learn/linear/columns.h"

#define LABEL_DELAY_PARAMETER                                                                                \
    { "label_delay", "examples by which labels may trail predictions", SETTING_COUNT, 1024, 0, 1e9 }

extern const learner auto_for_classes, auto_for_numbers, auto_for_rewards;

void auto_write_memo(const predictor *p, const row *positions, void *out);
/* Adds `standings`. */
void auto_report(const predictor *p, size_t outputs, double unit, fields *out);
