/* A model's keys with no engine, no disk and no clock, for the unit tests and the fuzzer. */
#pragma once

#include "daemon/models/feedback/feedback.h"

typedef struct {
    feedback_scratch scratch;
    feedback_call call;
} keyed;

static inline void keyed_init(keyed *k, model *m, workspace *w, bool is_stored) {
    *k = (keyed){.call = {feedback_create(is_stored), m, w, &k->scratch, .learns = true}};
}

static inline void keyed_fini(keyed *k) {
    feedback_destroy(k->call.feedback);
    feedback_scratch_fini(&k->scratch);
}

static inline const feedback_call *keyed_at(keyed *k, int64_t now_ms) {
    k->call.now_ms = now_ms;
    feedback_begin(&k->call);
    return &k->call;
}

static inline bool keyed_predict(const feedback_call *c, const batch *b, fields *reply, fault *f) {
    return model_predict(c->model, b, (prediction_extras){0}, c->workspace, reply, f) &&
           feedback_look_up(c, b, f) &&
           served_write_batch(c->model, b, c->workspace, &c->scratch->parts[0], f) &&
           feedback_make_room(c, 1, f) && feedback_remember(c, reply, f);
}
