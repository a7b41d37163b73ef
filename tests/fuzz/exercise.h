#pragma once

#include "daemon/models/export.h"

enum { FUZZ_ROOM = 4 << 20 };

/* Uses a model that a decoder has accepted, and destroys it. Its export must load again. */
static inline void exercise(model *m) {
    if (m == NULL)
        return;
    fault f;
    buffer file = {0};
    if (!export_write(m, &file, &f))
        abort();
    model *copy = export_read(buffer_span(&file), ANY_ROOM, &f);
    if (copy == NULL)
        abort();
    row x = {(uint32_t[]){1, 70000}, (float[]){1, -2}, 2};
    batch b = {.count = 1, .rows = &x, .nonzeros = 2, .width = 70001, .codes = (int32_t[]){1}};
    workspace w = {0};
    fields out = fields_open(&file);
    model_learn(m, &b, FUZZ_ROOM, &w, &f);
    model_predict(m, &b, 0, &w, &out, &f);
    model_snapshot(m, &out, &f);
    model_expire(m, INT64_MAX, FUZZ_ROOM, &w, &(size_t){0}, &f);
    model_report(m, &out);
    workspace_fini(&w);
    buffer_fini(&file);
    model_destroy(copy);
    model_destroy(m);
}
