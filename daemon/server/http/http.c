#include "daemon/server/http/http.h"

#include "daemon/base/log.h"
#include "daemon/server/http/responses.h"
#include "proto/base/clock.h"

#include <inttypes.h>
#include <netdb.h>

/* The page can run only its own scripts and reach only this daemon, and no other page can frame it. */
#define PAGE_POLICY "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

static void respond_status(connection *c, unsigned status) {
    buffer text = {0};
    buffer_printf(&text, "%s\n", MHD_get_reason_phrase_for(status));
    respond_with(c, status, METRICS_TYPE, &text);
}

static void respond_health(const http *h, connection *c) {
    respond_status(c, h->is_stopping ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_OK);
}

static void respond_description(connection *c) {
    buffer text = {0};
    openapi_write(&text);
    respond_with(c, MHD_HTTP_OK, JSON_TYPE, &text);
}

static void respond_asset(connection *c, const asset *file) {
    connection_respond(
        c, MHD_HTTP_OK,
        MHD_create_response_from_buffer(file->size, (void *)file->data, MHD_RESPMEM_PERSISTENT));
    response_add_header(c, MHD_HTTP_HEADER_CONTENT_TYPE, file->type);
    response_add_header(c, MHD_HTTP_HEADER_CACHE_CONTROL, "no-cache");
    response_add_header(c, "Content-Security-Policy", PAGE_POLICY);
    response_add_header(c, "X-Content-Type-Options", "nosniff");
}

/* Responds with the fault. It returns false, so that a check can end with it. */
static bool turn_away(const http *h, connection *c, unsigned status, const fault *f) {
    engine_count_refusal(h->engine, f->code);
    respond_error(c, status, f);
    return false;
}

static void note_stranger(const http *h, const connection *c) {
    if (!allow_list_note_refusal(h->allowed))
        return;
    char host[NI_MAXHOST] = "";
    const struct sockaddr *peer =
        MHD_get_connection_info(c->mhd, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
    size_t size = peer->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
    getnameinfo(peer, (socklen_t)size, host, sizeof host, NULL, 0, NI_NUMERICHOST);
    log_line(LOG_CAUTION, "refused a token from %s (%" PRIu64 " refused in all)", host, h->allowed->refused);
}

static bool read_token(const connection *c, token_digest *token) {
    return read_bearer(connection_header(c, MHD_HTTP_HEADER_AUTHORIZATION), token);
}

static bool admit_by_token(const http *h, connection *c) {
    token_digest token;
    bool has_token = read_token(c, &token);
    c->grant = *allow_list_grant(h->allowed, span_of(has_token ? token.text : ""));
    if (c->grant.rights != 0)
        return true;
    fault f = {FAULT_FORBIDDEN, "this daemon needs a token, in the header \"Authorization: Bearer TOKEN\""};
    if (has_token) {
        note_stranger(h, c);
        fault_set(&f, FAULT_FORBIDDEN, "the token is not in the daemon's allow list");
    }
    turn_away(h, c, MHD_HTTP_UNAUTHORIZED, &f);
    response_add_header(c, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    return false;
}

/* The page, the description and the health check tell nothing of the models, and so need no token. */
static bool admit(const http *h, connection *c, const target *t) {
    fault f;
    if (h->allowed->path == NULL) {
        c->grant = (grant){ALL_RIGHTS};
        const char *origin = connection_header(c, MHD_HTTP_HEADER_ORIGIN);
        const char *header = connection_header(c, MHD_HTTP_HEADER_HOST);
        span host = c->authority.size > 0 || header == NULL ? c->authority : span_of(header);
        return check_not_foreign(&h->names, host, origin, &f) || turn_away(h, c, MHD_HTTP_FORBIDDEN, &f);
    }
    if (t->kind != TARGET_OPERATION && t->kind != TARGET_EVENTS && t->kind != TARGET_METRICS)
        return true;
    if (!admit_by_token(h, c))
        return false;
    unsigned needed = t->operation ? t->operation->rights : RIGHT_READ;
    return grant_check_rights(&c->grant, needed, t->operation ? t->operation->name : "this", &f) ||
           turn_away(h, c, MHD_HTTP_FORBIDDEN, &f);
}

static bool check_route(const http *h, connection *c, const target *t) {
    fault f;
    if (t->kind == TARGET_UNKNOWN) {
        fault_set(&f, FAULT_NOT_FOUND, "there is no path %s; /openapi.json lists them",
                  QUOTE(span_of(c->path)));
        return turn_away(h, c, MHD_HTTP_NOT_FOUND, &f);
    }
    if (t->methods == NULL)
        return true;
    fault_set(&f, FAULT_BAD_REQUEST, "%s takes %s, and not %s", QUOTE(span_of(c->path)), t->methods,
              QUOTE(span_of(c->method)));
    turn_away(h, c, MHD_HTTP_METHOD_NOT_ALLOWED, &f);
    response_add_header(c, MHD_HTTP_HEADER_ALLOW, t->methods);
    return false;
}

/* The content type is passed over, since curl -d calls any body a form. */
static bool check_form(const http *h, connection *c) {
    static const fault has_query = {FAULT_BAD_REQUEST,
                                    "fields go in a JSON body, and not in the URL's query"};
    static const fault is_encoded = {FAULT_BAD_REQUEST,
                                     "the body must be plain JSON, with no Content-Encoding"};
    const char *encoding = connection_header(c, MHD_HTTP_HEADER_CONTENT_ENCODING);
    if (MHD_get_connection_values(c->mhd, MHD_GET_ARGUMENT_KIND, NULL, NULL) > 0)
        return turn_away(h, c, MHD_HTTP_BAD_REQUEST, &has_query);
    if (encoding != NULL && strcasecmp(encoding, "identity") != 0)
        return turn_away(h, c, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, &is_encoded);
    return true;
}

static bool check_length(connection *c) {
    fault f;
    bool ok = connection_check_length(c, &f);
    if (!ok)
        respond_error(c, status_of_fault(f.code), &f);
    return ok;
}

static void on_api_headers(void *context, connection *c) {
    target t = target_of(c->method, c->path);
    if (check_length(c) && check_route(context, c, &t) && admit(context, c, &t) && t.kind == TARGET_OPERATION)
        check_form(context, c);
}

static void on_api_request(void *context, connection *c) {
    http *h = context;
    target t = target_of(c->method, c->path);
    token_digest token = {0};
    switch (t.kind) {
    case TARGET_OPERATION:
        exchange_begin(&h->exchanges, c, &t);
        break;
    case TARGET_EVENTS:
        read_token(c, &token);
        events_open_stream(&h->events, c, &token);
        break;
    case TARGET_METRICS:
        metrics_respond(&h->sources, c);
        break;
    case TARGET_DESCRIPTION:
        respond_description(c);
        break;
    case TARGET_ASSET:
        respond_asset(c, t.asset);
        break;
    default:
        respond_health(h, c);
    }
}

/* With an allow list, whoever brings no token gets only the figures of the whole daemon. */
static void on_monitoring_headers(void *context, connection *c) {
    const http *h = context;
    if (!check_length(c))
        return;
    if (strcmp(c->method, MHD_HTTP_METHOD_GET) != 0 && strcmp(c->method, MHD_HTTP_METHOD_HEAD) != 0)
        respond_status(c, MHD_HTTP_METHOD_NOT_ALLOWED);
    else if (h->allowed->path == NULL)
        c->grant = (grant){ALL_RIGHTS};
    else if (connection_header(c, MHD_HTTP_HEADER_AUTHORIZATION) != NULL)
        admit(h, c, &(target){target_of(c->method, c->path).kind});
}

static void on_monitoring_request(void *context, connection *c) {
    target_kind kind = target_of(c->method, c->path).kind;
    if (kind == TARGET_METRICS)
        metrics_respond(&((const http *)context)->sources, c);
    else if (kind == TARGET_HEALTH)
        respond_health(context, c);
    else
        respond_status(c, MHD_HTTP_NOT_FOUND);
}

void http_init(http *h, uv_loop_t *loop, allow_list *allowed, uint64_t event_interval_ms) {
    *h = (http){.loop = loop, .allowed = allowed, .exchanges.loop = loop};
    events_init(&h->events, loop, allowed, event_interval_ms);
}

void http_attach(http *h, engine *e, const cursors *followed) {
    h->engine = h->exchanges.engine = h->events.engine = e;
    h->sources = (metric_sources){e, followed, &h->allowed->refused, clock_ms()};
}

bool http_serve(http *h, const struct sockaddr_storage *where, own_names names, const tls_identity *tls) {
    h->names = names;
    return listener_start(&h->api, h->loop, where, tls, (handlers){on_api_headers, on_api_request, h});
}

bool http_serve_metrics(http *h, const struct sockaddr_storage *where) {
    return listener_start(&h->monitoring, h->loop, where, NULL,
                          (handlers){on_monitoring_headers, on_monitoring_request, h});
}

void http_turn(http *h) {
    listener_turn(&h->api);
    listener_turn(&h->monitoring);
}

bool http_is_due(const http *h) {
    return h->api.is_due || h->monitoring.is_due;
}

void http_refuse_more(http *h) {
    h->is_stopping = true;
    h->exchanges.engine = NULL;
    events_stop(&h->events);
}

bool http_is_settled(const http *h) {
    return h->api.unanswered == 0;
}

void http_wind_down(http *h) {
    http_refuse_more(h);
    linger_no_more(&h->api.lingering);
    linger_no_more(&h->monitoring.lingering);
}

void http_fini(http *h) {
    listener_stop(&h->api);
    listener_stop(&h->monitoring);
    dict_fini(&h->events.changed);
}
