/* Where the daemon listens: as it was asked to, or on the sockets that systemd hands it. */
#include "daemon/server/startup.h"

#include <netdb.h>
#include <stdio.h>
#include <sys/un.h>
#include <systemd/sd-daemon.h>

static bool is_local(const struct sockaddr_storage *a) {
    if (a->ss_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)a)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    return a->ss_family == AF_UNIX ||
           (a->ss_family == AF_INET6 && IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)a)->sin6_addr));
}

static bool check_exposure(const options *o, bool local, const char *where, fault *f) {
    return local || o->insecure || o->key.text[0] != '\0' ||
           refuse(f,
                  "%s is beyond loopback, where anyone could read and change the models; give --key and "
                  "--allow, or --insecure",
                  where);
}

static bool resolve(const address *a, struct sockaddr_storage *found) {
    char host[ADDRESS_BYTES];
    snprintf(host, sizeof host, "%.*s", (int)strlen(a->place) - 2 * a->is_ipv6, a->place + a->is_ipv6);
    struct addrinfo hints = {.ai_family = a->is_ipv6 ? AF_INET6 : AF_INET, .ai_flags = AI_PASSIVE};
    struct addrinfo *list = NULL;
    if (getaddrinfo(strcmp(host, "*") == 0 ? NULL : host, strrchr(a->text, ':') + 1, &hints, &list) != 0)
        return false;
    memcpy(found, list->ai_addr, list->ai_addrlen);
    freeaddrinfo(list);
    return true;
}

static void write_endpoint(const struct sockaddr_storage *a, char out[ADDRESS_BYTES]) {
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";
    getnameinfo((const struct sockaddr *)a, sizeof *a, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    if (a->ss_family == AF_UNIX)
        snprintf(out, ADDRESS_BYTES, "ipc://%s", ((const struct sockaddr_un *)a)->sun_path);
    else
        snprintf(out, ADDRESS_BYTES, a->ss_family == AF_INET6 ? "tcp://[%s]:%s" : "tcp://%s:%s", host, port);
}

static bool take_activated(const options *o, int count, address *a, fault *f) {
    *a = (address){0};
    for (int role = 0; role < SOCKET_ROLES; role++) {
        struct sockaddr_storage bound = {0};
        int fd = SD_LISTEN_FDS_START + role;
        if (count != SOCKET_ROLES || sd_is_socket(fd, AF_UNSPEC, SOCK_STREAM, 1) <= 0 ||
            getsockname(fd, (struct sockaddr *)&bound, &(socklen_t){sizeof bound}) != 0)
            return refuse(
                f, "socket activation must pass three listening streams: requests, ingest and publish");
        write_endpoint(&bound, a->endpoints[role]);
        a->is_ipv6 |= bound.ss_family == AF_INET6;
        if (!check_exposure(o, is_local(&bound), a->endpoints[role], f))
            return false;
    }
    snprintf(a->text, sizeof a->text, "%s, from systemd,", a->endpoints[SOCKET_RPC]);
    return true;
}

/* ZeroMQ binds to addresses and interfaces, but not to host names such as localhost. */
bool listen_find(const options *o, listeners *p, fault *f) {
    int count = sd_listen_fds(0);
    *p = (listeners){o->listen, count > 0};
    if (p->activated)
        return take_activated(o, count, &p->address, f);
    struct sockaddr_storage found = {0};
    if (o->listen.is_ipc || !resolve(&o->listen, &found))
        return check_exposure(o, o->listen.is_ipc || strcmp(o->listen.place, "lo") == 0, o->listen.text, f);
    char text[ADDRESS_BYTES];
    write_endpoint(&found, text);
    return check_exposure(o, is_local(&found), o->listen.text, f) && address_parse(text, &p->address, f);
}

bool listen_find_metrics(const options *o, struct sockaddr_storage *found, fault *f) {
    if (!resolve(&o->metrics, found))
        return refuse(f, "the host %s of --metrics is not known", o->metrics.place);
    return is_local(found) || o->insecure ||
           refuse(f, "--metrics takes no keys, so on %s, beyond loopback, it needs --insecure",
                  o->metrics.place);
}

bool listen_find_http(const options *o, http_address *found, fault *f) {
    *found = (http_address){0};
    if (!resolve(&o->http, &found->socket))
        return refuse(f, "the host %s of --http is not known", o->http.place);
    found->is_local = is_local(&found->socket);
    bool has_tokens = o->allow_path[0] != '\0';
    bool has_tls = o->tls_certificate_path[0] != '\0';
    if (found->is_local || o->insecure || (has_tokens && has_tls))
        return true;
    return refuse(
        f,
        "--http on %s is beyond loopback, where it needs both tokens (--allow) and TLS (--tls-cert and "
        "--tls-key), or --insecure",
        o->http.place);
}
