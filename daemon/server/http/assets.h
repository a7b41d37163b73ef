/* Files that are built into the daemon by embed.sh. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *path; /* a slash, and the file's name */
    const char *type;
    const unsigned char *data;
    size_t size;
} asset;

/* Each list ends with one that has no path. */
extern const asset page_assets[];
extern const asset openapi_assets[];
