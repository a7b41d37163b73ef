/* Creating, setting up and destroying a client. */
#include "clients/c/client.h"

#include <stdio.h>

enum { DEFAULT_TIMEOUT_MS = 30000, PUSH_LINGER_MS = 5000 };

percept_client *client_create(const destination *to, int timeout_ms) {
    percept_client *c = calloc(1, sizeof *c);
    if (c == NULL)
        return NULL;
    c->to = *to;
    c->timeout_ms = timeout_ms;
    pthread_mutex_init(&c->pool.lock, NULL);
    c->rpc = (link_state){.to = &c->to, .role = SOCKET_RPC};
    c->ingest = (link_state){.to = &c->to, .role = SOCKET_INGEST};
    return c;
}

static bool parse_addresses(span list, destination *to, fault *f) {
    do {
        char text[ADDRESS_BYTES];
        span one = text_trim(span_take_until(&list, ','));
        snprintf(text, sizeof text, "%.*s", (int)one.size, one.data);
        if (to->count == MAX_ADDRESSES)
            return refuse(f, "there are more than the limit of %d addresses", MAX_ADDRESSES);
        if (!address_parse(text, &to->addresses[to->count++], f))
            return false;
    } while (list.size > 0);
    return true;
}

percept_client *percept_connect(const char *address, percept_error *error) {
    address = address ? address : getenv("PERCEPT_ADDRESS");
    destination to = {0};
    fault f;
    if (!parse_addresses(span_of(address && address[0] ? address : DEFAULT_ADDRESS), &to, &f))
        return no_object(error_from(error, &f));
    percept_client *c = client_create(&to, DEFAULT_TIMEOUT_MS);
    if (c == NULL)
        (void)error_memory(error);
    return c;
}

static void close_links(percept_client *c) {
    pipeline_abandon(c);
    link_close(&c->ingest, PUSH_LINGER_MS);
    link_close(&c->rpc, 0);
    buffer_pool_trim(&c->pool, 0);
}

static void disconnect_reader(percept_client *c) {
    if (c->reader != NULL)
        close_links(c->reader);
    free(c->reader);
    c->reader = NULL;
}

void percept_disconnect(percept_client *client) {
    if (client == NULL)
        return;
    disconnect_reader(client);
    close_links(client);
    dict_fini(&client->last_seqs);
    free(client);
}

bool percept_set_keys(percept_client *client, const char *key_path, const char *daemon_key_path,
                      percept_error *error) {
    curve_key secret_key = {0};
    curve_key daemon_key = {0};
    fault f;
    if ((key_path == NULL) != (daemon_key_path == NULL))
        return error_fail(error, "bad_request", "a key and the daemon's key must be given together");
    if (key_path != NULL &&
        !(key_read(key_path, true, &secret_key, &f) && key_read(daemon_key_path, false, &daemon_key, &f)))
        return error_from(error, &f);
    if (!percept_flush(client, error))
        return false;
    disconnect_reader(client);
    close_links(client);
    client->to.secret_key = secret_key;
    client->to.daemon_key = daemon_key;
    return true;
}

void percept_set_timeout(percept_client *client, int timeout_ms) {
    client->timeout_ms = timeout_ms;
}

percept_progress percept_acknowledged(const percept_client *client) {
    return client->progress;
}
