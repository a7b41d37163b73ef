#include "clients/nats/connection.h"

#include "proto/base/span.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_SERVERS = 32, PING_MS = 1000, PINGS_MISSED = 3 };

/* The library's own text starts with a place in its source. */
bool nats_fail(natsStatus status, const char *doing, fault *f) {
    natsStatus last = NATS_OK;
    const char *detail = nats_GetLastError(&last);
    const char *after = detail && last == status ? strstr(detail, "): ") : NULL;
    return fail(f, FAULT_SYSTEM, "cannot %s: %s", doing, after ? after + 3 : natsStatus_GetText(status));
}

static bool find_file(const char **path, const char *variable, fault *f) {
    const char *value = *path ? *path : getenv(variable);
    *path = value && value[0] ? value : NULL;
    return *path == NULL || access(*path, R_OK) == 0 ||
           fail(f, FAULT_SYSTEM, "%s: %s", *path, strerror(errno));
}

static bool set_security(natsOptions *options, nats_options o, fault *f) {
    if (!find_file(&o.creds, "NATS_CREDS", f) || !find_file(&o.tls_ca, "NATS_CA", f) ||
        !find_file(&o.tls_cert, "NATS_CERT", f) || !find_file(&o.tls_key, "NATS_KEY", f))
        return false;
    natsStatus status = o.creds ? natsOptions_SetUserCredentialsFromFiles(options, o.creds, NULL) : NATS_OK;
    if (status == NATS_OK && (o.tls_ca || o.tls_cert || strstr(o.servers, "tls://")))
        status = natsOptions_SetSecure(options, true);
    if (status == NATS_OK && o.tls_ca)
        status = natsOptions_LoadCATrustedCertificates(options, o.tls_ca);
    if (status == NATS_OK && o.tls_cert)
        status = natsOptions_LoadCertificatesChain(options, o.tls_cert, o.tls_key ? o.tls_key : o.tls_cert);
    return status == NATS_OK || nats_fail(status, "use the credentials or certificates", f);
}

static natsStatus set_servers(natsOptions *options, const char *list, int *count) {
    const char *urls[MOST_SERVERS];
    char *copy = strdup(list);
    char *rest = copy;
    for (char *url; copy != NULL && *count < MOST_SERVERS && (url = strtok_r(NULL, ", ", &rest)) != NULL;)
        urls[(*count)++] = url;
    natsStatus status = *count > 0 ? natsOptions_SetServers(options, urls, *count) : NATS_INVALID_ARG;
    free(copy);
    return status;
}

static void ignore_error(natsConnection *, natsSubscription *, natsStatus, void *) {
}

static natsStatus connect_with(nats_link *l, natsOptions *options, const char *servers) {
    natsOptions_SetName(options, "percept");
    natsOptions_SetMaxReconnect(options, -1);
    natsOptions_SetReconnectWait(options, NATS_RETRY_MS);
    natsOptions_SetPingInterval(options, PING_MS);
    natsOptions_SetMaxPingsOut(options, PINGS_MISSED);
    natsOptions_SetSendAsap(options, true);
    natsOptions_SetErrorHandler(options, ignore_error, NULL); /* the library's own would print */
    natsStatus status = set_servers(options, servers, &l->server_count);
    if (status == NATS_OK)
        status = natsConnection_Connect(&l->connection, options);
    jsOptions waiting;
    jsOptions_Init(&waiting);
    waiting.Wait = NATS_WAIT_MS;
    return status == NATS_OK ? natsConnection_JetStream(&l->jetstream, l->connection, &waiting) : status;
}

/* No message repeats the URLs, since they may hold a password. */
bool nats_link_open(nats_link *l, const nats_options *o, fault *f) {
    natsOptions *options = NULL;
    natsStatus status = natsOptions_Create(&options);
    bool ok = status == NATS_OK ? set_security(options, *o, f) : fail_memory(f);
    ok = ok && ((status = connect_with(l, options, o->servers)) == NATS_OK ||
                nats_fail(status, "connect to NATS", f));
    natsOptions_Destroy(options);
    return ok;
}

void nats_link_close(nats_link *l) {
    jsCtx_Destroy(l->jetstream);
    natsConnection_Destroy(l->connection);
    nats_CloseAndWait(NATS_WAIT_MS);
}
