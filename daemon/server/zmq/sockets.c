/* The three listening sockets. */
#include "daemon/server/zmq/transport.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

/* High-water marks count messages for each peer, whatever their size, so those for input are low. ZeroMQ
 * hears of a peer's reading only every half mark, so the one for replies leaves twice the window that clients
 * may use. */
static const struct {
    int type;
    int receive_mark;
    int send_mark;
    int linger_ms;
} roles[SOCKET_ROLES] = {
    [SOCKET_RPC] = {ZMQ_ROUTER, 16, 4 * MAX_IN_FLIGHT, 500},
    [SOCKET_INGEST] = {ZMQ_PULL, 64, 1, 0},
    [SOCKET_PUBLISH] = {ZMQ_XPUB, 1000, 8, 100},
};

void socket_set(void *socket, int option, int value) {
    zmq_setsockopt(socket, option, &value, sizeof value);
}

static int socket_get(void *socket, int option) {
    int value = 0;
    size_t size = sizeof value;
    while (zmq_getsockopt(socket, option, &value, &size) != 0 && errno == EINTR) {
    }
    return value;
}

bool socket_readable(void *socket) {
    return (socket_get(socket, ZMQ_EVENTS) & ZMQ_POLLIN) != 0;
}

int socket_fd(void *socket) {
    return socket_get(socket, ZMQ_FD);
}

/* ZMQ_HEARTBEAT_* is never set: with a full receive queue it aborts the process. */
static void configure(void *socket, socket_role role, bool ipv6) {
    zmq_setsockopt(socket, ZMQ_MAXMSGSIZE, &(int64_t){MAX_FRAME_BYTES}, sizeof(int64_t));
    socket_set(socket, ZMQ_RCVHWM, roles[role].receive_mark);
    socket_set(socket, ZMQ_SNDHWM, roles[role].send_mark);
    socket_set(socket, ZMQ_LINGER, roles[role].linger_ms);
    socket_set(socket, ZMQ_IPV6, ipv6);
    socket_set(socket, ZMQ_BACKLOG, 1024);
    socket_set(socket, ZMQ_TCP_KEEPALIVE, 1);
    socket_set(socket, ZMQ_TCP_KEEPALIVE_IDLE, 60);
    if (role == SOCKET_RPC)
        socket_set(socket, ZMQ_ROUTER_MANDATORY, 1);
    if (role == SOCKET_PUBLISH)
        socket_set(socket, ZMQ_XPUB_VERBOSE, 1);
}

static const char *ipc_path(const sockets *s, int role) {
    return s->bound.endpoints[role] + strlen("ipc://");
}

/* An ipc bind deletes whatever is at its path, even a live daemon's socket. */
static bool claim_folder(sockets *s, fault *f) {
    if (!folder_lock(s->bound.place, 0750, "lock", &s->lock_fd, f))
        return fail_at(f, "cannot listen on %s: ", s->bound.text);
    for (int role = 0; role < SOCKET_ROLES; role++) {
        struct stat found;
        if (lstat(ipc_path(s, role), &found) == 0 && !S_ISSOCK(found.st_mode))
            return fail(f, FAULT_SYSTEM, "cannot listen on %s: %s is not a socket", s->bound.text,
                        ipc_path(s, role));
    }
    return true;
}

static bool bind_as(sockets *s, socket_role role, fault *f) {
    /* ZeroMQ closes the descriptor when it unbinds, so it gets a copy. */
    if (s->activated)
        socket_set(s->sockets[role], ZMQ_USE_FD, fcntl(SD_LISTEN_FDS_START + (int)role, F_DUPFD_CLOEXEC, 0));
    s->is_bound[role] = zmq_bind(s->sockets[role], s->bound.endpoints[role]) == 0;
    return s->is_bound[role] ||
           fail(f, FAULT_SYSTEM, "cannot listen on %s: %s", s->bound.endpoints[role], zmq_strerror(errno));
}

/* ZeroMQ asks the gate about each connection to a socket that has a domain. A list without keys admits nobody
 * that way, and leaves ipc to the permissions of its folder. */
static bool guard(const sockets *s, socket_role role) {
    void *socket = s->sockets[role];
    bool has_key = s->key->text[0] != '\0';
    if (s->allowed->path == NULL ||
        (!has_key && span_starts(span_of(s->bound.endpoints[role]), span_of("ipc://"))))
        return true;
    if (role == SOCKET_PUBLISH && s->allowed->has_limited_reader &&
        zmq_setsockopt(socket, ZMQ_XPUB_MANUAL, &(int){1}, sizeof(int)) != 0)
        return false;
    if (has_key && (zmq_setsockopt(socket, ZMQ_CURVE_SERVER, &(int){1}, sizeof(int)) != 0 ||
                    zmq_setsockopt(socket, ZMQ_CURVE_SECRETKEY, s->key->text, sizeof s->key->text) != 0))
        return false;
    return zmq_setsockopt(socket, ZMQ_ZAP_DOMAIN, socket_names[role], strlen(socket_names[role])) == 0;
}

static bool make_socket(sockets *s, socket_role role, fault *f) {
    void *socket = s->sockets[role] = zmq_socket(s->context, roles[role].type);
    if (socket == NULL)
        return fail(f, FAULT_SYSTEM, "cannot make a socket: %s", zmq_strerror(errno));
    configure(socket, role, s->bound.is_ipv6);
    return guard(s, role) || fail(f, FAULT_SYSTEM, "this ZeroMQ cannot use keys: %s", zmq_strerror(errno));
}

void sockets_init(sockets *s) {
    *s = (sockets){.context = zmq_ctx_new(), .lock_fd = -1};
}

bool sockets_open(sockets *s, const address *where, bool activated, const curve_key *key,
                  const allow_list *allowed, fault *f) {
    s->bound = *where;
    s->activated = activated;
    s->key = key;
    s->allowed = allowed;
    bool ok = !s->bound.is_ipc || claim_folder(s, f);
    for (socket_role role = 0; ok && role < SOCKET_ROLES; role++)
        ok = make_socket(s, role, f) && bind_as(s, role, f);
    return ok;
}

static void unbind(void *socket) {
    char endpoint[ADDRESS_BYTES];
    if (zmq_getsockopt(socket, ZMQ_LAST_ENDPOINT, endpoint, &(size_t){sizeof endpoint}) == 0)
        zmq_unbind(socket, endpoint);
}

void sockets_stop_ingest(sockets *s) {
    unbind(s->sockets[SOCKET_INGEST]);
}

/* The port is free only once ZeroMQ's own thread has closed it. */
bool sockets_renew_publishing(sockets *s, fault *f) {
    enum { TRIES = 2000, PAUSE_US = 500 };
    socket_set(s->sockets[SOCKET_PUBLISH], ZMQ_LINGER, 0);
    zmq_close(s->sockets[SOCKET_PUBLISH]);
    if (!make_socket(s, SOCKET_PUBLISH, f))
        return false;
    for (int i = 0; i < TRIES && !bind_as(s, SOCKET_PUBLISH, f); i++)
        usleep(PAUSE_US);
    return s->is_bound[SOCKET_PUBLISH];
}

void sockets_close(sockets *s) {
    for (int role = 0; role < SOCKET_ROLES; role++) {
        if (s->sockets[role] != NULL)
            zmq_close(s->sockets[role]);
        if (s->is_bound[role] && s->bound.is_ipc)
            unlink(ipc_path(s, role));
    }
}

void sockets_fini(sockets *s) {
    while (zmq_ctx_term(s->context) != 0 && errno == EINTR) {
    }
    if (s->lock_fd >= 0)
        close(s->lock_fd);
}
