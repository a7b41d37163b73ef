/* The first step of a prediction, which is the same for every task. */
#pragma once

#include "daemon/tasks/task.h"

/* The most that each part of a reply takes as msgpack, beside any label or name in it. */
enum { NUMBER_BYTES = 9, ROW_BYTES = 12 };

/* Leaves each row's scores in the workspace, with the rows' positions. With `ranks`, the work that it
 * announces has room for sorting the scores. */
bool scoring_run(const estimator *e, const batch *b, bool ranks, workspace *w, fault *f);
