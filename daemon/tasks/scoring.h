#pragma once

#include "daemon/tasks/estimator.h"
#include "daemon/tasks/workspace.h"

/* Leaves each row's linear scores in the workspace, with the rows' positions. The work that it announces has
 * room for any trees, and with `ranks` for sorting the scores. */
bool scoring_run_linear(const estimator *e, const batch *b, bool ranks, workspace *w, fault *f);

enum { WORK_OF_TREES = 1024 };
