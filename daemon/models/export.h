/* The export file: a model's whole training state. Equal states give equal bytes. See docs/formats.md. */
#pragma once

#include "daemon/models/record.h"

bool export_write(model *m, buffer *file, fault *f);
/* `room` is for the whole model. */
model *export_read(span file, size_t room, fault *f);
