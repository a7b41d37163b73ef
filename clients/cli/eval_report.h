/* Prints what `eval` found, for a person or as JSON. */
#pragma once

#include "clients/cli/confusion.h"
#include "clients/cli/labels.h"
#include "clients/cli/scoresheet.h"

typedef struct {
    const labels *labels;
    const confusion *confusion;
    const scoresheet *scoresheet; /* with its ranking finished */
    size_t skipped;
} eval_report;

void eval_report_print_text(const eval_report *r);
void eval_report_print_json(const eval_report *r);
