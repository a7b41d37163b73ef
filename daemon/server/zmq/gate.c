/* Admits connections by their keys. It answers ZeroMQ's ZAP requests, without which CURVE admits any key. */
#include "daemon/server/zmq/transport.h"

#include "daemon/base/log.h"

#include <inttypes.h>
#include <stdio.h>

enum { HANDSHAKES_A_TURN = 64, KEY_BYTES = 32 };

/* The frames of a request, by ZeroMQ's RFC 27. */
enum { ZAP_VERSION, ZAP_ID, ZAP_DOMAIN, ZAP_ADDRESS, ZAP_IDENTITY, ZAP_MECHANISM, ZAP_KEY, ZAP_FRAMES };

typedef struct {
    char text[64];
    size_t size;
} part;

bool gate_open(gate *g, void *context, allow_list *allowed, fault *f) {
    g->allowed = allowed;
    g->socket = zmq_socket(context, ZMQ_REP);
    if (g->socket == NULL || zmq_bind(g->socket, "inproc://zeromq.zap.01") != 0)
        return fail(f, FAULT_SYSTEM, "cannot check keys: %s", zmq_strerror(errno));
    socket_set(g->socket, ZMQ_LINGER, 0);
    return true;
}

void gate_close(gate *g) {
    if (g->socket != NULL)
        zmq_close(g->socket);
}

static bool receive_request(void *socket, part parts[ZAP_FRAMES]) {
    zmq_msg_t frame;
    zmq_msg_init(&frame);
    size_t count = 0;
    for (bool more = true; more && zmq_msg_recv(&frame, socket, ZMQ_DONTWAIT) >= 0; count++) {
        more = zmq_msg_more(&frame);
        if (count >= ZAP_FRAMES)
            continue;
        parts[count].size = size_min(zmq_msg_size(&frame), sizeof parts->text - 1);
        memcpy(parts[count].text, zmq_msg_data(&frame), parts[count].size);
    }
    zmq_msg_close(&frame);
    return count > 0;
}

static unsigned rights_that_admit(const char *domain) {
    if (strcmp(domain, socket_names[SOCKET_RPC]) == 0)
        return ALL_RIGHTS;
    return strcmp(domain, socket_names[SOCKET_INGEST]) == 0 ? RIGHT_WRITE : RIGHT_READ;
}

static void note_refusal(gate *g, const part *parts, const curve_key *key) {
    if (!allow_list_note_refusal(g->allowed))
        return;
    if (g->allowed->takes_only_tokens) {
        log_line(LOG_CAUTION,
                 "refused a client from %s on the %s socket: the allow list has only tokens, so ZeroMQ is "
                 "closed over tcp",
                 parts[ZAP_ADDRESS].text, parts[ZAP_DOMAIN].text);
        return;
    }
    log_line(LOG_CAUTION, "refused the key %s from %s on the %s socket (%" PRIu64 " refused in all)",
             key->text, parts[ZAP_ADDRESS].text, parts[ZAP_DOMAIN].text, g->allowed->refused);
}

/* The key and a number become the connection's user id, which ZeroMQ attaches to each of its messages. */
static void answer(gate *g, const part *parts) {
    curve_key key = {0};
    if (strcmp(parts[ZAP_MECHANISM].text, "CURVE") == 0 && parts[ZAP_KEY].size == KEY_BYTES)
        zmq_z85_encode(key.text, (const uint8_t *)parts[ZAP_KEY].text, KEY_BYTES);
    bool admitted =
        allow_list_grant(g->allowed, span_of(key.text))->rights & rights_that_admit(parts[ZAP_DOMAIN].text);
    char user[KEY_CHARACTERS + 24] = "";
    if (admitted)
        snprintf(user, sizeof user, "%s%" PRIu64, key.text, ++g->admitted);
    else
        note_refusal(g, parts, &key);
    const span frames[] = {span_of("1.0"),
                           {parts[ZAP_ID].text, parts[ZAP_ID].size},
                           span_of(admitted ? "200" : "400"),
                           span_of(""),
                           span_of(user),
                           span_of("")};
    for (size_t i = 0; i < COUNT_OF(frames); i++)
        zmq_send(g->socket, frames[i].data, frames[i].size,
                 ZMQ_DONTWAIT | (i + 1 < COUNT_OF(frames) ? ZMQ_SNDMORE : 0));
}

bool gate_turn(gate *g) {
    if (g->socket == NULL)
        return false;
    for (int i = 0; i < HANDSHAKES_A_TURN && socket_readable(g->socket); i++) {
        part parts[ZAP_FRAMES] = {0};
        if (receive_request(g->socket, parts))
            answer(g, parts);
    }
    return socket_readable(g->socket);
}

const char *gate_connection_of(const zmq_msg_t *frame) {
    return zmq_msg_gets(frame, "User-Id");
}

/* Without keys only ipc lets anyone in, and there the permissions of the folder decide. */
const grant *gate_grant(const gate *g, const zmq_msg_t *frame) {
    if (g->socket == NULL || g->allowed->takes_only_tokens)
        return &grant_of_everything;
    const char *user = gate_connection_of(frame);
    return allow_list_grant(g->allowed, user ? (span){user, strnlen(user, KEY_CHARACTERS)} : span_of(""));
}
