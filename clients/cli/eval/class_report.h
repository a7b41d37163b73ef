/* Prints what `eval` found, for a person or as JSON. */
#pragma once

#include "clients/cli/eval/confusion.h"
#include "clients/cli/eval/score_sums.h"
#include "clients/cli/input/labels.h"

typedef struct {
    labels *labels;
    size_t model_classes; /* the file's other labels have places after these */
    confusion confusion;
    score_sums score_sums;
    size_t skipped;
} class_report;

/* Finish the ranking first. */
void class_report_print_text(const class_report *r);
void class_report_print_json(const class_report *r);
