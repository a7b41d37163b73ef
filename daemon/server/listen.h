/* Where the daemon listens: as it was asked to, or on the sockets that systemd hands it. */
#pragma once

#include "daemon/server/options.h"

#include <sys/socket.h>

typedef struct {
    address address; /* with any host name resolved */
    bool activated;  /* the descriptors from 3 on are the sockets, in the order of their roles */
} listeners;

/* Refuses a place beyond loopback that has no keys, unless the options say that this is meant. */
bool listen_find(const options *o, listeners *p, fault *f);
bool listen_find_metrics(const options *o, struct sockaddr_storage *found, fault *f);

typedef struct {
    struct sockaddr_storage socket;
    bool is_local;
} http_address;

/* Beyond loopback, HTTP needs tokens and TLS, unless the options say otherwise. */
bool listen_find_http(const options *o, http_address *found, fault *f);
