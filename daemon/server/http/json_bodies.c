#include "daemon/server/http/json_bodies.h"

#include "daemon/server/json/json.h"

#include <microhttpd.h>

unsigned status_of_fault(fault_code code) {
    static const unsigned statuses[FAULT_CODES] = {
        [FAULT_BAD_REQUEST] = MHD_HTTP_BAD_REQUEST, [FAULT_UNKNOWN_MODEL] = MHD_HTTP_NOT_FOUND,
        [FAULT_MODEL_EXISTS] = MHD_HTTP_CONFLICT,   [FAULT_TOO_LARGE] = MHD_HTTP_CONTENT_TOO_LARGE,
        [FAULT_OUT_OF_ORDER] = MHD_HTTP_CONFLICT,   [FAULT_OUT_OF_MEMORY] = MHD_HTTP_INSUFFICIENT_STORAGE,
        [FAULT_NOT_FOUND] = MHD_HTTP_NOT_FOUND,     [FAULT_BUSY] = MHD_HTTP_SERVICE_UNAVAILABLE,
        [FAULT_FORBIDDEN] = MHD_HTTP_FORBIDDEN,     [FAULT_SYSTEM] = MHD_HTTP_INTERNAL_SERVER_ERROR,
    };
    return statuses[code];
}

/* The final newline is for a terminal. */
buffer reply_as_json(const reply *r) {
    buffer text = {.failed = r->body.failed};
    if (!text.failed)
        json_write(buffer_span(&r->body), &text);
    buffer_append(&text, "\n", 1);
    return text;
}

buffer error_as_json(const fault *f) {
    reply r = {0};
    reply_fail(&r, f);
    buffer text = reply_as_json(&r);
    buffer_fini(&r.body);
    return text;
}

void response_write_error(unsigned status, const fault *f, buffer *out) {
    scoped_buffer text = error_as_json(f);
    buffer_printf(out, "HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Type: " JSON_TYPE "\r\n", status,
                  MHD_get_reason_phrase_for(status));
    buffer_printf(out, "Content-Length: %zu\r\n\r\n", text.size);
    buffer_append(out, text.data, text.size);
}
