/* The bytes of a file or a pipe, gunzipped if need be. zlib's own gzread() would wait to fill its buffer, and
 * so hold back the lines of a slow pipe. */
#pragma once

#include "proto/base/buffer.h"
#include "proto/base/fault.h"

#include <zlib.h>

typedef enum {
    READ_OK,
    READ_BAD,  /* this row cannot be used, but the next may be */
    READ_IDLE, /* nothing more has arrived by the deadline */
    READ_END,
    READ_FAILED,
} read_status;

enum { NO_DEADLINE = -1, SOURCE_CHUNK_BYTES = 1 << 16 };

typedef struct {
    int fd;
    bool seekable;
    int64_t start; /* where in the file the input begins */
    enum { SOURCE_UNKNOWN, SOURCE_PLAIN, SOURCE_GZIP } kind;
    bool inside_member;
    z_stream gzip;
    unsigned char raw[SOURCE_CHUNK_BYTES];
} source;

/* "-" is standard input. Call source_close() even if it fails. */
bool source_open(source *s, const char *path, fault *f);
void source_close(source *s);
/* Only if seekable. */
void source_rewind(source *s);
/* Appends some bytes. The deadline is a time of clock_ms(). A signal makes it idle. */
read_status source_read(source *s, int64_t deadline_ms, buffer *out, fault *f);

static inline read_status read_as(read_status failure, bool ok) {
    return ok ? READ_OK : failure;
}
