#pragma once

#include "daemon/tasks/estimator.h"
#include "daemon/tasks/workspace.h"

/* Call it before every batch is learned. It refuses rows that would make a model of so many `outputs` grow
 * past the workspace's `most_model_bytes`. */
bool size_limit_check(estimator *e, row_set rows, size_t outputs, const workspace *w, fault *f);
bool size_limit_is_passed(const estimator *e, size_t limit_bytes);
