#pragma once

#include "daemon/models/records/export.h"
#include "daemon/models/serving/delta.h"

enum { FUZZ_ROOM = 4 << 20 };

typedef struct {
    budget budget;
    account account;
} fuzz_room;

static inline resources room_of(fuzz_room *room) {
    budget_init(&room->budget, FUZZ_ROOM);
    room->account = account_for_model(&room->budget);
    return (resources){.memory = &room->account};
}

/* {"x": [2], "actions": [1, 2], "action": 1, "reward": 1} */
#define DECISION                                                                                             \
    "\x84\xA1x\x91\x02\xA7"                                                                                  \
    "actions\x92\x01\x02\xA6"                                                                                \
    "action\x01\xA6reward\x01"

static inline void exercise_choosing(model *m, workspace *w, fields *out) {
    unpacker u = {0};
    object request;
    batch b = {0};
    fault f;
    target_form rewards = m->settings.task->form->targets;
    if (!unpack_map(&u, span_of(DECISION), MAX_ITEMS, &request, &f))
        abort();
    if (batch_read(&b, &request, (batch_options){&m->settings.features, .labelled = true, .targets = rewards},
                   &f))
        model_learn(m, &b, NULL, w, &f);
    if (batch_read(&b, &request, (batch_options){&m->settings.features, .targets = rewards}, &f))
        model_predict(m, &b, (prediction_extras){0}, w, out, &f);
    batch_fini(&b);
    unpacker_fini(&u);
}

/* Uses a model that a decoder has accepted, and destroys it. Its export must load again. */
static inline void exercise(model *m) {
    if (m == NULL)
        return;
    fault f;
    buffer file = {0};
    if (!export_write(m, (export_options){0}, NULL, &file, &f))
        abort();
    model *copy = export_read(buffer_span(&file), (resources){0}, &f);
    if (copy == NULL)
        abort();
    row x = {(uint32_t[]){1, 70000}, (float[]){1, -2}, 2};
    batch b = {.count = 1, .rows = &x, .nonzeros = 2, .width = 70001, .codes = (int32_t[]){1}};
    fuzz_room room;
    workspace w = {.resources = room_of(&room)};
    fields out = fields_open(&file);
    model_learn(m, &b, NULL, &w, &f);
    if (settings_have_offers(&m->settings))
        exercise_choosing(m, &w, &out);
    else
        model_predict(m, &b, (prediction_extras){0}, &w, &out, &f);
    model_snapshot(m, NULL, &out, &f);
    delta_write_whole(m, delta_terms(m), NULL, &out, &f);
    model_report(m, true, NULL, &out);
    workspace_fini(&w);
    buffer_fini(&file);
    model_destroy(copy);
    model_destroy(m);
}
