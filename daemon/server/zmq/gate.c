#include "daemon/base/log.h"
#include "daemon/server/server.h"

#include <inttypes.h>

enum { HANDSHAKES_A_TURN = 64, REFUSAL_LOG_MS = 5000, KEY_BYTES = 32 };

/* The frames of a request, by ZeroMQ's RFC 27. */
enum { ZAP_VERSION, ZAP_ID, ZAP_DOMAIN, ZAP_ADDRESS, ZAP_IDENTITY, ZAP_MECHANISM, ZAP_KEY, ZAP_FRAMES };

typedef struct {
    char text[64];
    size_t size;
} part;

bool gate_open(server *s, fault *f) {
    gate *g = &s->gate;
    if (s->options->key.text[0] == '\0')
        return true;
    g->socket = zmq_socket(s->sockets.context, ZMQ_REP);
    if (g->socket == NULL || zmq_bind(g->socket, "inproc://zeromq.zap.01") != 0)
        return fail(f, FAULT_SYSTEM, "cannot check keys: %s", zmq_strerror(errno));
    socket_set(g->socket, ZMQ_LINGER, 0);
    loop_wake_on(s, &g->poll, g->socket);
    return access_read(s->options->allow_path, &g->allowed, f);
}

void gate_close(gate *g) {
    if (g->socket != NULL)
        zmq_close(g->socket);
    dict_fini(&g->allowed);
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

static void note_refusal(server *s, const part *parts, const curve_key *key) {
    s->gate.refused++;
    if (uv_now(&s->loop) < s->gate.next_log_ms)
        return;
    s->gate.next_log_ms = uv_now(&s->loop) + REFUSAL_LOG_MS;
    log_line(LOG_CAUTION, "refused the key %s from %s on the %s socket (%" PRIu64 " refused in all)",
             key->text, parts[ZAP_ADDRESS].text, parts[ZAP_DOMAIN].text, s->gate.refused);
}

/* The key becomes the connection's user id, which ZeroMQ attaches to each of its messages. */
static void answer(server *s, const part *parts) {
    curve_key key = {0};
    if (strcmp(parts[ZAP_MECHANISM].text, "CURVE") == 0 && parts[ZAP_KEY].size == KEY_BYTES)
        zmq_z85_encode(key.text, (const uint8_t *)parts[ZAP_KEY].text, KEY_BYTES);
    bool admitted =
        access_rights(&s->gate.allowed, span_of(key.text)) & rights_that_admit(parts[ZAP_DOMAIN].text);
    if (!admitted)
        note_refusal(s, parts, &key);
    const span frames[] = {
        span_of("1.0"), {parts[ZAP_ID].text, parts[ZAP_ID].size}, span_of(admitted ? "200" : "400"),
        span_of(""),    span_of(admitted ? key.text : ""),        span_of("")};
    for (size_t i = 0; i < COUNT_OF(frames); i++)
        zmq_send(s->gate.socket, frames[i].data, frames[i].size,
                 ZMQ_DONTWAIT | (i + 1 < COUNT_OF(frames) ? ZMQ_SNDMORE : 0));
}

bool gate_turn(server *s) {
    if (s->gate.socket == NULL)
        return false;
    for (int i = 0; i < HANDSHAKES_A_TURN && socket_readable(s->gate.socket); i++) {
        part parts[ZAP_FRAMES] = {0};
        if (receive_request(s->gate.socket, parts))
            answer(s, parts);
    }
    return socket_readable(s->gate.socket);
}

static bool any_reader_is_gone(const dict *before, const dict *now) {
    DICT_EACH (unsigned, rights, before)
        if (*rights & RIGHT_READ & ~access_rights(now, dict_key(rights)))
            return true;
    return false;
}

/* A subscriber sends nothing that could be checked, and ZeroMQ cannot drop just one. So all are dropped, and
 * those that are still allowed come back by themselves. */
void gate_reload(server *s) {
    dict now = {0};
    fault f;
    if (s->gate.socket == NULL || !access_read(s->options->allow_path, &now, &f)) {
        log_line(LOG_FAILURE, "nothing was reloaded: %s",
                 s->gate.socket ? f.message : "the daemon has no list of keys");
        return;
    }
    if (any_reader_is_gone(&s->gate.allowed, &now) && !sockets_drop_subscribers(&s->sockets, &f))
        log_line(LOG_FAILURE, "%s", f.message);
    dict_fini(&s->gate.allowed);
    s->gate.allowed = now;
    log_line(LOG_NEWS, "reloaded %s: %zu allowed", s->options->allow_path, dict_count(&now));
}

unsigned gate_rights(const gate *g, const zmq_msg_t *frame) {
    if (g->socket == NULL)
        return ALL_RIGHTS;
    const char *key = zmq_msg_gets(frame, "User-Id");
    return key ? access_rights(&g->allowed, span_of(key)) : 0;
}
