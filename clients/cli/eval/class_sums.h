/* What `eval` adds up for a model of classes, and prints. */
#pragma once

#include "clients/cli/eval/ranking.h"
#include "clients/cli/input/labels.h"

#include <percept/percept.h>

/* In place of a predicted class, for a row whose label came back nil. */
#define ABSTAINED SIZE_MAX

/* A zeroed one is empty. */
typedef struct {
    dict pairs; /* a true and a predicted class, to their count */
    double rows;
    double right;
    double abstained;
} confusion;

/* False without memory. */
bool confusion_add(confusion *c, size_t actual, size_t predicted);

double confusion_count(const confusion *c, size_t actual, size_t predicted);
/* The rows that were abstained on are among the actual ones. */
class_counts confusion_of_class(const confusion *c, size_t place);

/* Of a binary model's two classes, the one that its score is for. */
enum { POSITIVE_PLACE = 1 };

/* A zeroed one is empty. */
typedef struct {
    double ranked;   /* the rows whose class had a score */
    double examples; /* those of them that had a probability */
    double loss;
    double weight;
    double weighted_loss;
    uint64_t (*bins)[2]; /* of the scores given to wrong classes, and to true ones */
    buffer scores;       /* of the row at hand */
    ranking ranking;     /* empty unless the model is binary */
} score_sums;

/* Adds row `i` of a prediction's reply, whose true class has the place `actual`. False without memory. */
bool score_sums_add(score_sums *s, const percept_value *reply, size_t i, size_t actual, double weight);
void score_sums_fini(score_sums *s);

/* These are NaN if there is nothing to divide by. */
double score_sums_log_loss(const score_sums *s, bool weighted);
double score_sums_auc(const score_sums *s);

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
