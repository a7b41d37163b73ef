/* The export file: a model's whole training state. Equal states give equal bytes. See docs/formats.md. */
#pragma once

#include "daemon/models/record.h"

bool export_write(model *m, pace *p, buffer *file, fault *f);
/* Roughly the most memory that this takes. */
size_t export_bytes(const model *m);
model *export_read(span file, resources limits, fault *f);
