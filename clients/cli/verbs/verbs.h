/* The verbs' handlers, which main.c lists. */
#pragma once

#include "clients/cli/command.h"

#include <stdio.h>

bool verb_learn(command *c, fault *f);
bool verb_predict(command *c, fault *f);
bool verb_label(command *c, fault *f);
bool verb_choose(command *c, fault *f);
bool verb_reward(command *c, fault *f);
bool verb_cancel(command *c, fault *f);
bool verb_eval(command *c, fault *f);
bool verb_create(command *c, fault *f);
bool verb_drop(command *c, fault *f);
bool verb_list(command *c, fault *f);
bool verb_stats(command *c, fault *f);
bool verb_configure(command *c, fault *f);
bool verb_classes(command *c, fault *f);
bool verb_features(command *c, fault *f);
bool verb_promote(command *c, fault *f);
bool verb_watch(command *c, fault *f);
bool verb_export(command *c, fault *f);
bool verb_backup(command *c, fault *f);
bool verb_import(command *c, fault *f);
bool verb_save(command *c, fault *f);
bool verb_rollback(command *c, fault *f);
bool verb_keygen(command *c, fault *f);
bool verb_token(command *c, fault *f);

typedef struct {
    bool (*write)(command *c, FILE *file, fault *f);
    bool is_binary;
    bool is_private; /* to its owner, from its first byte on. Any other keeps the mode of a file that it
                        replaces. */
} output_file;

/* "-" is standard output. */
bool output_file_write(command *c, output_file what, fault *f);
