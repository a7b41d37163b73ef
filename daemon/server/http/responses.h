/* Responses with a body. Each may be given at any time after the request's headers. */
#pragma once

#include "daemon/server/http/json_bodies.h"
#include "daemon/server/http/listener.h"

/* Adds a header to the response that the connection has just been given. */
void response_add_header(connection *c, const char *name, const char *value);
/* Takes the body over. */
void respond_with(connection *c, unsigned status, const char *type, buffer *body);
/* The engine's reply as JSON, under the status that fits it. It may take the reply's bytes over. */
void respond_reply(connection *c, reply *r);
/* The body is the wire's reply for that fault. */
void respond_error(connection *c, unsigned status, const fault *f);

/* A body that is made while it is sent. It is the first member of whatever makes it. */
typedef struct streamed_body {
    /* Appends to `text`, once all of that has been sent. False at the body's end. */
    bool (*write_more)(struct streamed_body *);
    void (*fini)(struct streamed_body *); /* optional */
    buffer text;
    size_t sent; /* of `text` */
} streamed_body;

/* Takes the body over, which is from malloc(). */
void respond_streamed(connection *c, unsigned status, const char *type, streamed_body *body);
