/* Prepares a model for a file: its settings, its classes, and its notes on the file's columns. */
#pragma once

#include "clients/cli/stream.h"

/* Works out the settings, and changes nothing in the daemon. */
bool setup_plan(stream *s, fault *f);
/* Creates the model, or checks that it agrees with the flags. */
bool setup_create(stream *s, fault *f);
/* Gives the model the columns' roles, if they have changed. */
bool setup_annotate(stream *s, fault *f);
