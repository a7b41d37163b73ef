#include "daemon/table/pages.h"

#include "proto/base/span.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, MAPPED_FROM = 512 << 10, HUGE_PAGE = 2 << 20 };

static size_t round_up(size_t size, size_t unit) {
    return (size + unit - 1) / unit * unit;
}

static void *allocate(const pages *old, size_t bytes) {
    if (bytes < MAPPED_FROM) {
        void *memory = aligned_alloc(CACHE_LINE, bytes);
        return memory ? memset(memory, 0, bytes) : NULL;
    }
    void *memory = old->bytes >= MAPPED_FROM
                       ? mremap(old->cells, old->bytes, bytes, MREMAP_MAYMOVE)
                       : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    if (bytes >= HUGE_PAGE)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

bool pages_resize(pages *p, size_t bytes) {
    /* The kernel aligns a mapping for huge pages only when its length is a whole number of them. */
    bytes = round_up(bytes, bytes >= 8 * (size_t)HUGE_PAGE ? HUGE_PAGE : CACHE_LINE);
    if (bytes == p->bytes)
        return true;
    void *cells = allocate(p, bytes);
    if (cells == NULL)
        return false;
    if (p->bytes > 0 && size_min(p->bytes, bytes) < MAPPED_FROM) {
        memcpy(cells, p->cells, size_min(p->bytes, bytes));
        pages_fini(p);
    }
    *p = (pages){cells, bytes};
    return true;
}

size_t pages_copied_bytes(size_t bytes) {
    return size_min(bytes, MAPPED_FROM);
}

void pages_fini(pages *p) {
    if (p->bytes >= MAPPED_FROM)
        munmap(p->cells, p->bytes);
    else
        free(p->cells);
    *p = (pages){0};
}
