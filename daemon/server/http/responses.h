/* Responses with a body. Each may be given at any time after the request's headers. */
#pragma once

#include "daemon/server/http/json_bodies.h"
#include "daemon/server/http/listener.h"

/* Adds a header to the response that the connection has just been given. */
void response_add_header(connection *c, const char *name, const char *value);
/* Takes the body over. */
void respond_with(connection *c, unsigned status, const char *type, buffer *body);
/* For a body that `read` makes while it is sent. `release` gets the context in the end, whatever happens. */
void respond_streamed(connection *c, unsigned status, const char *type, MHD_ContentReaderCallback read,
                      MHD_ContentReaderFreeCallback release, void *context);
/* The engine's reply as JSON, under the status that fits it. It may take the reply's bytes over. */
void respond_reply(connection *c, reply *r);
/* The body is the wire's reply for that fault. */
void respond_error(connection *c, unsigned status, const fault *f);
/* For a body that is made while it is sent: copies what fits of the text from `sent` on, and says how much.
 */
size_t response_copy_piece(const buffer *text, size_t *sent, char *out, size_t room);
