#include "daemon/server/http/http.h"

#include <microhttpd.h>

enum { MOST_CONNECTIONS = 32, IDLE_S = 10 };

static unsigned write_page(const http *h, const char *method, const char *url, buffer *page) {
    unsigned status = MHD_HTTP_OK;
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        status = MHD_HTTP_METHOD_NOT_ALLOWED;
    else if (strcmp(url, "/metrics") == 0)
        metrics_write(&h->sources, page);
    else if (strcmp(url, "/healthz") != 0)
        status = MHD_HTTP_NOT_FOUND;
    else if (h->is_stopping)
        status = MHD_HTTP_SERVICE_UNAVAILABLE;
    if (page->size == 0)
        buffer_printf(page, "%s\n", MHD_get_reason_phrase_for(status));
    return status;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *body,
                                  size_t *body_size, void **state) {
    (void)version, (void)body, (void)body_size, (void)state;
    buffer page = {0};
    unsigned status = write_page(context, method, url, &page);
    struct MHD_Response *response =
        page.failed ? NULL : MHD_create_response_from_buffer(page.size, page.data, MHD_RESPMEM_MUST_FREE);
    if (response == NULL) {
        buffer_fini(&page);
        return MHD_NO;
    }
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE,
                            "text/plain; version=0.0.4; charset=utf-8");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static unsigned count_connections(const http *h) {
    return MHD_get_daemon_info(h->daemon, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)->num_connections;
}

/* At its limit of connections the library stops listening, and starts again only in a run after some have
 * closed. Nothing would wake it for that one. */
static void run(const http *h) {
    unsigned before = 0;
    do {
        before = count_connections(h);
        MHD_run(h->daemon);
    } while (count_connections(h) < before);
}

static void on_timer(uv_timer_t *timer) {
    http *h = timer->data;
    MHD_UNSIGNED_LONG_LONG wait_ms = 0;
    run(h);
    if (MHD_get_timeout(h->daemon, &wait_ms) == MHD_YES)
        uv_timer_start(timer, on_timer, size_max(wait_ms, 1), 0);
}

static void on_readable(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    on_timer(&((http *)poll->data)->timer);
}

bool http_start(http *h, uv_loop_t *loop, const struct sockaddr_storage *where, metric_sources sources) {
    *h = (http){.sources = sources, .poll.data = h, .timer.data = h};
    h->daemon =
        MHD_start_daemon(MHD_USE_EPOLL | (where->ss_family == AF_INET6 ? MHD_USE_IPv6 : 0), 0, NULL, NULL,
                         on_request, h, MHD_OPTION_SOCK_ADDR, where, MHD_OPTION_CONNECTION_LIMIT,
                         MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_S, MHD_OPTION_END);
    if (h->daemon == NULL)
        return false;
    uv_timer_init(loop, &h->timer);
    uv_poll_init(loop, &h->poll, MHD_get_daemon_info(h->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_poll_start(&h->poll, UV_READABLE, on_readable);
    return true;
}

void http_stop(http *h) {
    if (h->daemon != NULL)
        MHD_stop_daemon(h->daemon);
}
