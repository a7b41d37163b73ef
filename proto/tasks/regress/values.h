/* From predicted numbers to the fields of a reply, for the daemon and for replicas. */
#pragma once

#include "proto/scoring/bounds.h"
#include "proto/tasks/form.h"

extern const task_form form_regress;
extern const setting setting_interval;

/* Adds `limits` to a delta. The radius is that of the interval around a value. */
void values_pack_limits(const score_bounds *bounds, double radius, fields *delta);
/* Adds `values`, `lower` and `upper` to a reply. */
void values_pack(const double *values, size_t count, double radius, fields *reply);
