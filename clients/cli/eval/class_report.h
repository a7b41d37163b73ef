/* Prints what `eval` found, for a person or as JSON. */
#pragma once

#include "clients/cli/eval/confusion.h"
#include "clients/cli/eval/score_sums.h"
#include "clients/cli/input/labels.h"

typedef struct {
    const labels *labels;
    const confusion *confusion;
    const score_sums *score_sums; /* with its ranking finished */
    size_t skipped;
} class_report;

void class_report_print_text(const class_report *r);
void class_report_print_json(const class_report *r);
