/* Zeroed, resizable memory for weights. Large blocks are mapped, so they grow without a copy, and use huge
 * pages. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    void *cells;
    size_t bytes;
} pages;

/* Keeps the contents that fit. On failure nothing changes. */
bool pages_resize(pages *p, size_t bytes);
/* How many bytes a resize to that size writes. A mapped block moves without that. */
size_t pages_copied_bytes(size_t bytes);
void pages_fini(pages *p);
