/* The certificate and key with which HTTP is served. */
#pragma once

#include "proto/base/fault.h"
#include "proto/base/span.h"

#include <gnutls/gnutls.h>

#define TLS_PRIORITIES "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"

/* Both are PEM, with a terminator. */
typedef struct {
    gnutls_datum_t certificate;
    gnutls_datum_t key;
} tls_identity;

/* Refuses files that are not a certificate and its key. Call tls_fini() even if it fails. */
bool tls_read(tls_identity *zeroed, const char *certificate_path, const char *key_path, fault *f);
void tls_fini(tls_identity *tls);
/* Sends a few bytes on a session, if it can without waiting. */
void tls_send(void *session, span bytes);
