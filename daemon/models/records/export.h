/* The export file: a model's whole training state. Equal states give equal bytes. See docs/formats.md. */
#pragma once

#include "daemon/models/records/record.h"

typedef struct {
    bool hides_origin;
    bool has_names; /* of features. Which are known depends on more than the state. */
} export_options;

bool export_write(model *m, export_options options, pace *p, buffer *file, fault *f);
/* Roughly the most memory that this takes. */
size_t export_bytes(const model *m);
model *export_read(span file, resources limits, fault *f);
