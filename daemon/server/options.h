/* How the daemon was asked to run. */
#pragma once

#include "proto/wire/address.h"
#include "proto/wire/pack.h"

#include <limits.h>

typedef struct {
    address listen;
    const char *state_folder; /* NULL: keep nothing */
    uint64_t publish_interval_ms;
    uint64_t delta_interval_ms;
    size_t max_memory_bytes;
    object default_settings; /* a map of those that were given for the default model */

    bool in_memory;
    char folder_text[PATH_MAX];
    char algorithm[32];
    double lambda;
    bool has_lambda;
    buffer packed_settings;
    unpacker unpacker;
} options;

typedef enum { OPTIONS_RUN, OPTIONS_DONE, OPTIONS_WRONG } options_outcome;

/* Prints the help or the version if they are asked for. Call options_fini() whatever the outcome. */
options_outcome options_parse(options *o, int argc, char **argv, fault *f);
void options_fini(options *o);
