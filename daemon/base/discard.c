#include "daemon/base/discard.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { LARGE_BYTES = 16 << 20 };

static void *free_aside(void *memory) {
    free(memory);
    return NULL;
}

static void *unmap_aside(void *mapped) {
    munmap((void *)((span *)mapped)->data, ((span *)mapped)->size);
    free(mapped);
    return NULL;
}

static void release(void *(*how)(void *), void *what, size_t bytes) {
    pthread_t thread;
    if (bytes >= LARGE_BYTES && pthread_create(&thread, NULL, how, what) == 0)
        pthread_detach(thread);
    else
        how(what);
}

void discard(void *memory) {
    release(free_aside, memory, malloc_usable_size(memory));
}

void discard_mapping(span mapped) {
    if (mapped.data == NULL)
        return;
    span *copy = malloc(sizeof *copy);
    if (copy == NULL) {
        munmap((void *)mapped.data, mapped.size);
        return;
    }
    *copy = mapped;
    release(unmap_aside, copy, mapped.size);
}
