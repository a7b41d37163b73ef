#include "clients/c/spares.h"

#include <malloc.h>
#include <stdlib.h>

enum { LEAST_BYTES = 64 << 10, MOST_BYTES = 2 << 20 };

buffer spares_take(spares *s) {
    pthread_mutex_lock(&s->lock);
    void *data = s->count > 0 ? s->kept[--s->count] : NULL;
    pthread_mutex_unlock(&s->lock);
    return (buffer){.data = data, .capacity = malloc_usable_size(data)};
}

void spares_give(void *data, void *hint) {
    spares *s = hint;
    size_t size = malloc_usable_size(data);
    if (s != NULL && size >= LEAST_BYTES && size <= MOST_BYTES) {
        pthread_mutex_lock(&s->lock);
        if (s->count < MOST_SPARES) {
            s->kept[s->count++] = data;
            data = NULL;
        }
        pthread_mutex_unlock(&s->lock);
    }
    free(data);
}

void spares_trim(spares *s, size_t kept) {
    pthread_mutex_lock(&s->lock);
    while (s->count > kept)
        free(s->kept[--s->count]);
    pthread_mutex_unlock(&s->lock);
}
