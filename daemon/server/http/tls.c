/* The certificate and key with which HTTP is served. */
#include "daemon/server/http/connections.h"

#include <errno.h>

static bool read_file(const char *path, gnutls_datum_t *contents, fault *f) {
    return gnutls_load_file(path, contents) == 0 || fail(f, FAULT_SYSTEM, "%s: %s", path, strerror(errno));
}

/* libmicrohttpd does the same when it starts, but does not say what was wrong. */
static int try_out(const tls_identity *tls) {
    gnutls_certificate_credentials_t credentials = NULL;
    int status = gnutls_certificate_allocate_credentials(&credentials);
    if (status < 0)
        return status;
    status =
        gnutls_certificate_set_x509_key_mem(credentials, &tls->certificate, &tls->key, GNUTLS_X509_FMT_PEM);
    gnutls_certificate_free_credentials(credentials);
    return status;
}

bool tls_read(tls_identity *zeroed, const char *certificate_path, const char *key_path, fault *f) {
    if (!read_file(certificate_path, &zeroed->certificate, f) || !read_file(key_path, &zeroed->key, f))
        return false;
    int status = try_out(zeroed);
    return status >= 0 || refuse(f, "%s and %s are not a certificate and its key, in PEM: %s",
                                 certificate_path, key_path, gnutls_strerror(status));
}

void tls_fini(tls_identity *tls) {
    gnutls_free(tls->certificate.data);
    gnutls_free(tls->key.data);
}

void tls_send(void *session, span bytes) {
    gnutls_record_send(session, bytes.data, bytes.size);
}
