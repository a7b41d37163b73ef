/* Records of the earlier formats.
 *
 * Those of format 1 have no `format`. Their quality is laid out otherwise, and so are the numbers of logistic
 * and auto. Up to format 2, auto for classes had a column of eight float64 members for each output.
 *
 * Upgrading such numbers needs the whole model, so they are set aside until the first record of a later
 * format, or the end. A chain that goes on after an upgrade thus rebuilds exactly as the daemon had it. */
#pragma once

#include "daemon/learn/linear/columns.h"
#include "daemon/migrations/records/former.h"

/* Reads the predictor's part of the first record of a run, and for format 1 the quality. */
bool former_read_state(model *m, const object *record, uint64_t format, bool is_foreign, resources r,
                       fault *f);
/* Gives the table into which the cells of a record go. They are doubles, unless it is the model's own. */
table *former_table(model *m, resources r, fault *f);
/* Upgrades all that has been set aside from formats before this one. The model may be NULL. */
bool former_finish(model *m, uint64_t format, resources r, fault *f);

/* For the files of this folder. */
enum { AUTO_1_DOUBLES = 52, AUTO_2_DOUBLES = 50, AUTO_CELL_DOUBLES = 16 };
void upgrade_auto_1(column *c, size_t positions, const double *old_doubles);
bool upgrade_auto_2(predictor *p, const table *cells, const buffer *states, resources r, fault *f);
bool upgrade_quality(estimator *e, const object *stored, fault *f);
