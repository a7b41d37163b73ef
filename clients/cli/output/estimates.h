/* The table of policies' mean rewards, for `stats` and `eval`. */
#pragma once

#include "clients/cli/output/show.h"

/* `policy` names the one that made the decisions, and `noun` is the word for one of those. */
void add_estimates(buffer *out, const json_t *all, const char *policy, const char *noun);
