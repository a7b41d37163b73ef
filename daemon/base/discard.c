#include "daemon/base/discard.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>

enum { LARGE_BYTES = 16 << 20 };

static void *free_aside(void *memory) {
    free(memory);
    return NULL;
}

void discard(void *memory) {
    pthread_t thread;
    if (malloc_usable_size(memory) >= LARGE_BYTES && pthread_create(&thread, NULL, free_aside, memory) == 0)
        pthread_detach(thread);
    else
        free(memory);
}
