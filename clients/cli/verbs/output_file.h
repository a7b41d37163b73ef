/* Writing the file that a command names, so that it appears whole or not at all. */
#pragma once

#include "clients/cli/command.h"

#include <stdio.h>

typedef struct {
    bool (*write)(command *c, FILE *file, fault *f);
    bool is_binary;
    bool is_private; /* to its owner, from its first byte on. Any other keeps the mode of a file that it
                        replaces. */
} output_file;

/* "-" is standard output. */
bool output_file_write(command *c, output_file what, fault *f);
