/* How a reward is read, and how a replica chooses. proto/scoring/policy/ has the rule. */
#pragma once

#include "proto/tasks/form.h"

extern const task_form form_choose;
