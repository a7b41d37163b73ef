#include "daemon/server/http/responses.h"

#include "daemon/base/discard.h"
#include "daemon/server/json/writer.h"

/* A longer reply is written as JSON while it is being sent. */
enum { WHOLE_BYTES = 16 << 10, PIECE_BYTES = 16 << 10 };

typedef struct {
    buffer packed;
    json_writer writer;
    buffer text;
    size_t sent; /* of `text` */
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

/* libmicrohttpd 0.9.75 would end a chunked body even after HEAD, which clients take for the next response. */
void respond_streamed(connection *c, unsigned status, const char *type, MHD_ContentReaderCallback read,
                      MHD_ContentReaderFreeCallback release, void *context) {
    if (strcmp(c->method, MHD_HTTP_METHOD_HEAD) == 0) {
        release(context);
        respond_with(c, status, type, &(buffer){0});
        return;
    }
    struct MHD_Response *response =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, PIECE_BYTES, read, context, release);
    if (response == NULL)
        release(context);
    connection_respond(c, status, response);
    response_add_header(c, MHD_HTTP_HEADER_CONTENT_TYPE, type);
}

void respond_error(connection *c, unsigned status, const fault *f) {
    buffer text = error_as_json(f);
    respond_with(c, status, JSON_TYPE, &text);
}

size_t response_copy_piece(const buffer *text, size_t *sent, char *out, size_t room) {
    size_t size = size_min(text->size - *sent, room);
    memcpy(out, buffer_span(text).data + *sent, size);
    *sent += size;
    return size;
}

static ssize_t read_long_reply(void *context, uint64_t position, char *out, size_t room) {
    (void)position;
    long_reply *r = context;
    if (r->sent == r->text.size) {
        if (r->is_complete)
            return MHD_CONTENT_READER_END_OF_STREAM;
        r->text.size = r->sent = 0;
        r->is_complete = json_writer_continue(&r->writer, PIECE_BYTES);
        if (r->is_complete)
            buffer_append(&r->text, "\n", 1);
    }
    if (r->text.failed)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    return (ssize_t)response_copy_piece(&r->text, &r->sent, out, room);
}

static void free_long_reply(void *context) {
    long_reply *r = context;
    json_writer_fini(&r->writer);
    buffer_fini(&r->text);
    discard(r->packed.data);
    free(r);
}

static void respond_long(connection *c, unsigned status, buffer *packed) {
    long_reply *r = calloc(1, sizeof *r);
    if (r == NULL) {
        connection_respond(c, status, NULL);
        return;
    }
    r->packed = buffer_take(packed);
    json_writer_init(&r->writer, buffer_span(&r->packed), &r->text);
    respond_streamed(c, status, JSON_TYPE, read_long_reply, free_long_reply, r);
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
