/* Takes each job from its submitting to its answer. job_flow.c says how. */
#pragma once

#include "daemon/engine/state.h"

void job_flow_init(engine *e);
/* False without memory, and the request is then still to be answered. */
bool job_flow_submit(engine *e, request *r);
/* Finishes the jobs that have run, and starts those that waited for them. It stops after a short while, and
 * says whether it got through. */
bool job_flow_advance(engine *e);
/* Waits until no job is left. Commits go on meanwhile, since a job may be waiting for the store. */
void job_flow_drain(engine *e);
