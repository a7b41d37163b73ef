#include "proto/wire/address.h"

#include "proto/base/text.h"

#include <stdio.h>
#include <stdlib.h>

enum { SCHEME_BYTES = sizeof "tcp://" - 1, MAX_SOCKET_PATH = 107, MAX_PORT = 65535 - (SOCKET_ROLES - 1) };

const char *const socket_names[SOCKET_ROLES] = {"rpc", "ingest", "publish"};

static bool parse_ipc(const char *folder, address *a, fault *f) {

    const size_t longest = MAX_SOCKET_PATH - strlen("/publish");
    if (folder[0] == '\0' || strlen(folder) > longest)
        return refuse(f, "the folder of an ipc address must be 1 to %zu bytes long: %s", longest, a->text);
    a->is_ipc = true;
    snprintf(a->place, sizeof a->place, "%s", folder);
    for (int role = 0; role < SOCKET_ROLES; role++)
        snprintf(a->endpoints[role], ADDRESS_BYTES, "ipc://%s/%s", folder, socket_names[role]);
    return true;
}

static bool parse_tcp(const char *host, address *a, fault *f) {
    const char *colon = strrchr(host, ':');
    char *end = NULL;
    long port = colon ? strtol(colon + 1, &end, 10) : 0;
    if (port < 1 || port > MAX_PORT || *end != '\0' || colon == host)
        return refuse(f, "the address %s needs a host and a port from 1 to %d, as in " DEFAULT_ADDRESS,
                      QUOTE(span_of(a->text)), MAX_PORT);
    int host_size = (int)(colon - host);
    a->is_ipv6 = host[0] == '[';
    snprintf(a->place, sizeof a->place, "%.*s", host_size, host);
    for (int role = 0; role < SOCKET_ROLES; role++)
        snprintf(a->endpoints[role], ADDRESS_BYTES, "tcp://%.*s:%ld", host_size, host, port + role);
    return true;
}

bool address_parse(const char *text, address *a, fault *f) {
    *a = (address){0};
    bool fits = strlen(text) < ADDRESS_BYTES - 8;
    snprintf(a->text, sizeof a->text, "%s", text);
    if (fits && strncmp(text, "ipc://", SCHEME_BYTES) == 0)
        return parse_ipc(text + SCHEME_BYTES, a, f);
    if (fits && strncmp(text, "tcp://", SCHEME_BYTES) == 0)
        return parse_tcp(text + SCHEME_BYTES, a, f);
    return refuse(f, "the address %s must be tcp://HOST:PORT or ipc://FOLDER", QUOTE(span_of(text)));
}
