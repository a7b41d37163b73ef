#include "daemon/server/http/responses.h"

#include "daemon/base/discard.h"
#include "daemon/server/json/json.h"

/* A longer reply is written as JSON while it is being sent. */
enum { WHOLE_BYTES = 16 << 10, PIECE_BYTES = 16 << 10 };

typedef struct {
    streamed_body body;
    buffer packed;
    json_writer writer;
    bool is_complete;
} long_reply;

void response_add_header(connection *c, const char *name, const char *value) {
    if (c->response != NULL)
        MHD_add_response_header(c->response, name, value);
}

void respond_with(connection *c, unsigned status, const char *type, buffer *body) {
    struct MHD_Response *response = NULL;
    if (!body->failed)
        response = MHD_create_response_from_buffer(body->size, body->data, MHD_RESPMEM_MUST_FREE);
    if (response == NULL)
        buffer_fini(body);
    *body = (buffer){0};
    connection_respond(c, status, response);
    response_add_header(c, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    if (status == MHD_HTTP_SERVICE_UNAVAILABLE)
        response_add_header(c, MHD_HTTP_HEADER_RETRY_AFTER, "1");
}

static ssize_t read_streamed(void *context, uint64_t, char *out, size_t room) {
    streamed_body *body = context;
    if (body->sent == body->text.size) {
        body->text.size = body->sent = 0;
        if (!body->write_more(body))
            return MHD_CONTENT_READER_END_OF_STREAM;
    }
    if (body->text.failed)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t size = size_min(body->text.size - body->sent, room);
    memcpy(out, buffer_span(&body->text).data + body->sent, size);
    body->sent += size;
    return (ssize_t)size;
}

static void free_streamed(void *context) {
    streamed_body *body = context;
    if (body->fini != NULL)
        body->fini(body);
    buffer_fini(&body->text);
    free(body);
}

/* libmicrohttpd 0.9.75 would end a chunked body even after HEAD, which clients take for the next response. */
void respond_streamed(connection *c, unsigned status, const char *type, streamed_body *body) {
    if (strcmp(c->method, MHD_HTTP_METHOD_HEAD) == 0) {
        free_streamed(body);
        respond_with(c, status, type, &(buffer){0});
        return;
    }
    struct MHD_Response *response =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, PIECE_BYTES, read_streamed, body, free_streamed);
    if (response == NULL)
        free_streamed(body);
    connection_respond(c, status, response);
    response_add_header(c, MHD_HTTP_HEADER_CONTENT_TYPE, type);
}

void respond_error(connection *c, unsigned status, const fault *f) {
    buffer text = error_as_json(f);
    respond_with(c, status, JSON_TYPE, &text);
}

static bool write_more_json(streamed_body *body) {
    long_reply *r = (long_reply *)body;
    if (r->is_complete)
        return false;
    r->is_complete = json_writer_continue(&r->writer, PIECE_BYTES);
    if (r->is_complete)
        buffer_append(&body->text, "\n", 1);
    return true;
}

static void end_long_reply(streamed_body *body) {
    long_reply *r = (long_reply *)body;
    json_writer_fini(&r->writer);
    discard(r->packed.data);
}

static void respond_long(connection *c, unsigned status, buffer *packed) {
    long_reply *r = calloc(1, sizeof *r);
    if (r == NULL) {
        connection_respond(c, status, NULL);
        return;
    }
    *r = (long_reply){{write_more_json, end_long_reply}, buffer_take(packed)};
    json_writer_init(&r->writer, buffer_span(&r->packed), &r->body.text);
    respond_streamed(c, status, JSON_TYPE, &r->body);
}

void respond_reply(connection *c, reply *r) {
    unsigned status = r->is_error ? status_of_fault(r->code) : MHD_HTTP_OK;
    fault f;
    if (!r->has_changed_model && !connection_check_room(c, r->body.size, &f)) {
        respond_error(c, status_of_fault(f.code), &f);
        return;
    }
    connection_hold(c, r->body.size);
    if (r->body.size <= WHOLE_BYTES || r->body.failed) {
        buffer text = reply_as_json(r);
        respond_with(c, status, JSON_TYPE, &text);
    } else {
        respond_long(c, status, &r->body);
    }
}
