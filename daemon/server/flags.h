/* The daemon's command line. */
#pragma once

#include "daemon/server/options.h"

typedef enum { OPTIONS_RUN, OPTIONS_DONE, OPTIONS_WRONG } options_outcome;

/* Prints the help or the version if they are asked for. Call options_fini() whatever the outcome. */
options_outcome flags_parse(options *o, int argc, char **argv, fault *f);
