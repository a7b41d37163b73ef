#pragma once

#include "clients/cli/stream.h"

/* `eval` for a model that predicts numbers. The stream is open. */
bool eval_numbers(stream *s, fault *f);
