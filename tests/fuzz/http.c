/* What the daemon parses of an HTTP request. The input's first five lines are its method, path, Host, Origin
 * and Authorization, and the rest is its body. That goes through an engine, and the reply is written as JSON.
 */
#include "daemon/server/http/routes.h"
#include "daemon/server/json/json.h"
#include "proto/wire/guard.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/caller.h"

#include <jansson.h>

enum { METHOD, PATH, HOST, ORIGIN, AUTHORIZATION, HEAD_LINES };
enum { MEMORY_BYTES = 4 << 20, PIECE_BYTES = 7 };

static void require(bool holds) {
    if (!holds)
        abort();
}

/* Writing in pieces gives the same text, and another parser finds no fault in its syntax. */
static void check_as_json(span packed) {
    buffer whole = {0};
    buffer pieces = {0};
    json_writer w;
    json_write(packed, &whole);
    json_writer_init(&w, packed, &pieces);
    while (!json_writer_continue(&w, pieces.size + PIECE_BYTES)) {
    }
    require(span_equal(buffer_span(&whole), buffer_span(&pieces)));
    json_error_t error;
    json_t *parsed = json_loadb(whole.data, whole.size,
                                JSON_DECODE_ANY | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, &error);
    require(parsed != NULL || json_error_code(&error) == json_error_null_byte_in_key);
    json_decref(parsed);
    json_writer_fini(&w);
    buffer_fini(&pieces);
    buffer_fini(&whole);
}

static void carry_out(const target *t, span body) {
    buffer message = {0};
    fault f;
    if (!json_to_message(span_of(t->operation->name), t->model, body, &message, &f)) {
        require(text_is_valid(span_of(f.message)));
        buffer_fini(&message);
        return;
    }
    require(guard_message(buffer_span(&message), MAX_ITEMS, &f) || f.code == FAULT_TOO_LARGE);
    caller c;
    caller_init(&c, 1, MEMORY_BYTES, NULL);
    const exchange *done = caller_submit(&c, "http", ALL_RIGHTS, buffer_span(&message));
    caller_settle(&c);
    check_as_json(buffer_span(&done->reply));
    caller_fini(&c);
    buffer_fini(&message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    span rest = {(const char *)data, size};
    char *head[HEAD_LINES];
    for (size_t i = 0; i < HEAD_LINES; i++) {
        span line = span_take_until(&rest, '\n');
        head[i] = strndup(line.data, line.size);
    }
    fault f;
    for (int is_remote = 0; is_remote < 2; is_remote++)
        require(check_not_foreign(&(own_names){"own.example", is_remote},
                                  head[HOST] ? span_of(head[HOST]) : (span){0}, head[ORIGIN], &f) ||
                text_is_valid(span_of(f.message)));
    read_bearer(head[AUTHORIZATION], &(token_digest){0});
    target t = target_of(head[METHOD], head[PATH]);
    if (t.kind == TARGET_OPERATION && t.methods == NULL)
        carry_out(&t, rest);
    if (guard_message(rest, MAX_ITEMS, &f)) /* as any client's notes may be */
        check_as_json(rest);
    for (size_t i = 0; i < HEAD_LINES; i++)
        free(head[i]);
    return 0;
}
