/* Reads that try several daemons in turn. */
#include "clients/c/client.h"

enum { FIRST_TRY_MS = 1000 };

static percept_value *try_once(percept_client *reader, const request *r, percept_error *error) {
    SCOPED(request_fini) request copy = {.id = r->id};
    buffer_append(&copy.body, r->body.data, r->body.size);
    copy.body.failed |= r->body.failed;
    return request_call(reader, &copy, true, error);
}

/* A silent daemon may only be slow, so the next gets twice as long. */
static percept_value *try_each(percept_client *c, const request *r, percept_error *error) {
    percept_client *reader = c->reader;
    reader->timeout_ms = (int)size_min(FIRST_TRY_MS, (size_t)c->timeout_ms);
    for (int64_t start_ms = clock_ms();;) {
        percept_value *reply = try_once(reader, r, error);
        bool silent = reply == NULL && strcmp(error->code, "timeout") == 0;
        if (reply != NULL || (!silent && strcmp(error->code, "no_daemon") != 0))
            return reply;
        reader->rpc.place = (reader->rpc.place + 1) % c->to.count;
        reader->timeout_ms = (int)size_min((size_t)reader->timeout_ms << silent, (size_t)c->timeout_ms);
        if (clock_ms() - start_ms >= c->timeout_ms)
            return no_object(
                error_fail(error, "no_daemon", "no daemon answers at any of the %zu addresses", c->to.count));
    }
}

static bool prepare_reader(percept_client *c, percept_error *error) {
    if (c->reader == NULL && (c->reader = client_create(&c->to, c->timeout_ms)) == NULL)
        return error_memory(error);
    c->reader->rpc.fails_fast = true;
    c->reader->rpc.cancelled = c->rpc.cancelled;
    return true;
}

percept_value *request_read(percept_client *c, request *r, percept_error *error) {
    if (c->to.count == 1)
        return request_call(c, r, true, error);
    percept_error why;
    percept_value *reply = percept_flush(c, &why) && prepare_reader(c, &why) ? try_each(c, r, &why) : NULL;
    if (reply == NULL && error != NULL)
        *error = why;
    return reply;
}

bool client_read_from(percept_client *c, size_t place, percept_error *error) {
    if (c->to.count == 1)
        return true;
    if (!prepare_reader(c, error))
        return false;
    if (c->reader->rpc.place != place)
        link_close(&c->reader->rpc, 0);
    c->reader->rpc.place = place;
    return true;
}
