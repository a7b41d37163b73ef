/* Scoring a model on a labelled file, without learning. Each task has a function, which reads an open stream
 * to its end and prints the figures. */
#pragma once

#include "clients/cli/request.h"
#include "clients/cli/stream.h"

bool eval_classes(stream *s, fault *f);
bool eval_numbers(stream *s, fault *f);
bool eval_decisions(stream *s, fault *f);

static inline bool eval_run(stream *s, fault *f) {
    return stream_run(s, f) && (s->rows > 0 || refuse(f, "%s has no examples", reader_name(&s->reader)));
}
