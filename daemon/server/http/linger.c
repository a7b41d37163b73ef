/* Closing a socket while its client still sends would reset the connection, and the client would see a broken
 * pipe in place of the refusal that says why. So what it sends is read and dropped for a little while. */
#include "daemon/server/http/connections.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_LINGERING = 64, LINGER_MS = 5000, READ_BYTES = 64 << 10 };

typedef struct lingerer {
    uv_poll_t poll; /* first, so that libuv's calls can find the rest */
    int fd;
    uint64_t deadline_ms;
    LIST_ENTRY(lingerer) link;
} lingerer;

/* Says whether the client may send more. */
static bool drop_input(int fd) {
    char dropped[READ_BYTES];
    ssize_t size = recv(fd, dropped, sizeof dropped, MSG_DONTWAIT);
    return size > 0 || (size < 0 && errno == EAGAIN);
}

static void free_lingerer(uv_handle_t *handle) {
    free(handle);
}

static void end(lingerer *one) {
    lingering *all = one->poll.data;
    all->count--;
    LIST_REMOVE(one, link);
    uv_close((uv_handle_t *)&one->poll, free_lingerer);
    close(one->fd);
}

static void on_readable(uv_poll_t *poll, int status, int) {
    lingerer *one = (lingerer *)poll;
    if (status != 0 || !drop_input(one->fd))
        end(one);
}

void linger_on(lingering *all, int fd) {
    if (all->loop == NULL || all->count == MOST_LINGERING || !drop_input(fd))
        return;
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        return;
    lingerer *one = calloc(1, sizeof *one);
    if (one == NULL || uv_poll_init(all->loop, &one->poll, copy) != 0) {
        free(one);
        close(copy);
        return;
    }
    one->poll.data = all;
    one->fd = copy;
    one->deadline_ms = uv_now(all->loop) + LINGER_MS;
    LIST_INSERT_HEAD(&all->sockets, one, link);
    all->count++;
    uv_poll_start(&one->poll, UV_READABLE, on_readable);
}

void linger_expire(lingering *all) {
    for (lingerer *one = LIST_FIRST(&all->sockets), *next; one != NULL; one = next) {
        next = LIST_NEXT(one, link);
        if (one->deadline_ms <= uv_now(all->loop))
            end(one);
    }
}

void linger_no_more(lingering *all) {
    while (!LIST_EMPTY(&all->sockets))
        end(LIST_FIRST(&all->sockets));
    all->loop = NULL;
}
