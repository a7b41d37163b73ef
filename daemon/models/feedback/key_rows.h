/* What each key keeps for its label, by position: bytes that served.h makes and reads.
 *
 * They lie in pages, each of some keys in a row. On disk a page is one record, numbered by its last key.
 * Memory has the pages that are not yet on disk, and as a cache the newest of the others. */
#pragma once

#include "daemon/models/feedback/fifo.h"
#include "proto/base/fault.h"

typedef struct {
    uint64_t first;
    buffer bytes;  /* each key's, after their size as a varint */
    buffer starts; /* a uint32_t for each key */
} row_page;

/* Reads the stored page that has a position into `bytes`, and gives its number. */
typedef struct {
    bool (*read)(void *context, uint64_t position, buffer *bytes, uint64_t *last, fault *f);
    void *context;
} page_source;

/* A zeroed one is empty. */
typedef struct {
    fifo pages;
    size_t bytes;
    uint64_t last_page; /* the first position of the page that key_rows_get() last took from */
    row_page fetched;   /* the last that was read from the disk */
} key_rows;

void key_rows_fini(key_rows *r);
size_t key_rows_bytes(const key_rows *r);
/* The position must follow the last. False without memory. */
bool key_rows_add(key_rows *r, uint64_t position, const span *parts, size_t count);
/* Removes those from a position on. */
void key_rows_truncate(key_rows *r, uint64_t end);
/* Lets the oldest pages go that lie wholly before a position, until `most_bytes` are left. */
void key_rows_evict(key_rows *r, uint64_t before, size_t most_bytes);
/* The bytes last until the next call. */
bool key_rows_get(key_rows *r, uint64_t position, const page_source *source, span *bytes, fault *f);
/* Appends the page to store for the keys from a position on, which must be in memory up to `end`. Returns the
 * position after its last. */
uint64_t key_rows_copy_page(const key_rows *r, uint64_t position, uint64_t end, buffer *out);
