/* TLS handshakes that wait for their client.
 *
 * libmicrohttpd 0.9.75 counts a connection as ready for as long as its handshake lasts, so one slow client
 * would make the loop spin. Such a connection is therefore suspended after each run of the library, and
 * resumed when its socket is ready. */
#include "daemon/server/http/connections.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { WOKEN_AT_ONCE = 4 }; /* since each may have to make a signature */

typedef struct handshake {
    struct MHD_Connection *mhd;
    int fd;
    gnutls_session_t session;
    LIST_ENTRY(handshake) link;
} handshake;

static void wake(handshakes *all, handshake *h) {
    epoll_ctl(all->epoll_fd, EPOLL_CTL_DEL, h->fd, NULL);
    LIST_REMOVE(h, link);
    LIST_INSERT_HEAD(&all->running, h, link);
    MHD_resume_connection(h->mhd);
    *all->is_due = true;
}

static void on_ready(uv_poll_t *poll, int, int) {
    handshakes *all = poll->data;
    struct epoll_event ready[WOKEN_AT_ONCE];
    int count = epoll_wait(all->epoll_fd, ready, WOKEN_AT_ONCE, 0);
    for (int i = 0; i < count; i++)
        wake(all, ready[i].data.ptr);
}

bool handshakes_init(handshakes *all, uv_loop_t *loop, bool *is_due) {
    int fd = epoll_create1(EPOLL_CLOEXEC);
    if (fd < 0)
        return false;
    *all = (handshakes){.epoll_fd = fd, .poll.data = all, .is_due = is_due};
    uv_poll_init(loop, &all->poll, fd);
    uv_poll_start(&all->poll, UV_READABLE, on_ready);
    return true;
}

void handshakes_add(handshakes *all, struct MHD_Connection *mhd) {
    handshake *h = malloc(sizeof *h);
    if (h == NULL)
        return;
    h->mhd = mhd;
    h->fd = MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    h->session = MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session;
    LIST_INSERT_HEAD(&all->running, h, link);
}

/* The library closes no connection that is suspended. */
void handshakes_forget(handshakes *all, const struct MHD_Connection *mhd) {
    handshake *h = LIST_FIRST(&all->running);
    while (h != NULL && h->mhd != mhd)
        h = LIST_NEXT(h, link);
    if (h == NULL)
        return;
    LIST_REMOVE(h, link);
    free(h);
}

/* A session has no description until then. */
static bool is_complete(const handshake *h) {
    char *description = gnutls_session_get_desc(h->session);
    bool has_description = description != NULL;
    gnutls_free(description);
    return has_description;
}

void handshakes_park(handshakes *all) {
    handshake *next = LIST_FIRST(&all->running);
    LIST_INIT(&all->running);
    for (handshake *h; (h = next) != NULL;) {
        next = LIST_NEXT(h, link);
        bool is_sending = gnutls_record_get_direction(h->session) == 1;
        struct epoll_event wanted = {is_sending ? EPOLLOUT : EPOLLIN, {.ptr = h}};
        if (is_complete(h) || epoll_ctl(all->epoll_fd, EPOLL_CTL_ADD, h->fd, &wanted) != 0) {
            free(h);
            continue;
        }
        LIST_INSERT_HEAD(&all->parked, h, link);
        MHD_suspend_connection(h->mhd);
    }
}

void handshakes_stop(handshakes *all) {
    while (!LIST_EMPTY(&all->parked))
        wake(all, LIST_FIRST(&all->parked));
    if (all->is_due != NULL)
        close(all->epoll_fd);
}
