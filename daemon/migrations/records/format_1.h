/* Records of format 1, which have no `format`. Their quality is laid out otherwise, and so are the numbers of
 * logistic and auto. Upgrading those needs the whole model, so their states are set aside until the first
 * record of a later format, or the end. A chain that goes on after an upgrade thus rebuilds exactly as the
 * daemon had it. */
#pragma once

#include "daemon/learn/linear/columns.h"
#include "daemon/migrations/records/former.h"

/* Reads what learning changes, beside the cells, from the first record of a run. */
bool format_1_read_state(model *m, const object *record, bool is_foreign, resources r, fault *f);
/* It does nothing unless states have been set aside. The model may be NULL. */
void format_1_finish(model *m);

/* For the files of this folder. */
enum { OLD_AUTO_DOUBLES = 52 };
void upgrade_auto(column *c, size_t positions, const double *old_doubles);
bool upgrade_quality(estimator *e, const object *stored, fault *f);
