/* One address names a daemon's three sockets. */
#pragma once

#include "proto/base/fault.h"

#define DEFAULT_ADDRESS "tcp://127.0.0.1:7410"

typedef enum { SOCKET_RPC, SOCKET_INGEST, SOCKET_PUBLISH, SOCKET_ROLES } socket_role;

extern const char *const socket_names[SOCKET_ROLES];

enum { ADDRESS_BYTES = 300 };

typedef struct {
    char text[ADDRESS_BYTES];
    char endpoints[SOCKET_ROLES][ADDRESS_BYTES];
    char place[ADDRESS_BYTES]; /* the host, or the folder */
    bool is_ipc;
    bool is_ipv6;
} address;

bool address_parse(const char *text, address *a, fault *f);

/* Of a tcp address. */
static inline const char *address_host_and_port(const address *a) {
    return a->text + sizeof "tcp://" - 1;
}
