/* A connection to NATS that reconnects by itself. */
#pragma once

#include "proto/base/fault.h"

#include <nats/nats.h>

#define SUBJECT_PREFIX "percept."

enum { NATS_WAIT_MS = 1500, NATS_RETRY_MS = 100 };

/* A file that is NULL is taken from NATS_CREDS, NATS_CA, NATS_CERT or NATS_KEY. */
typedef struct {
    const char *servers; /* URLs, with commas between */
    const char *creds;
    const char *tls_ca;
    const char *tls_cert;
    const char *tls_key;
} nats_options;

typedef struct {
    natsConnection *connection;
    jsCtx *jetstream;
    int server_count; /* as given */
} nats_link;

/* Call nats_link_close() even if it fails. */
bool nats_link_open(nats_link *l, const nats_options *o, fault *f);
void nats_link_close(nats_link *l);
/* Fills the fault from a status of libnats. Always returns false. */
bool nats_fail(natsStatus status, const char *doing, fault *f);
