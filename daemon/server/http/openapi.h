/* The OpenAPI description of the HTTP interface. */
#pragma once

#include "proto/base/buffer.h"

/* Appends it as JSON. A failure shows in `out`. */
void openapi_write(buffer *out);
