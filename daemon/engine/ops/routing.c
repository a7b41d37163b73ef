/* Which operation and which model a message is for, found without decoding it. */
#include "daemon/engine/ops/operations.h"

#include "proto/wire/peek.h"

enum { MOST_FIELDS = 256, SMALL_BYTES = 4096 }; /* no operation takes nearly so many fields */

/* The fields that route a message. One that is not text keeps its default, for dispatch() to refuse. */
typedef struct {
    span op;
    span model;
    span shadowed;
    bool has_op;
    bool has_model;
    bool has_batch;
    bool has_keys;
} heading;

static void take_field(heading *h, span key, span value) {
    bool may_predict = !h->has_op || span_is(h->op, "predict");
    if (span_is(key, "op") && !h->has_op) {
        h->has_op = true;
        peek_text(value, &h->op);
    } else if (span_is(key, "model") && !h->has_model) {
        h->has_model = true;
        peek_text(value, &h->model);
    } else if (span_is(key, "shadows")) {
        peek_text(value, &h->shadowed);
    } else if (span_is(key, "key")) {
        h->has_keys = true;
    } else if (span_is(key, "examples") && may_predict) {
        h->has_batch = true;
        h->has_keys |= peek_has(peek_first(value), "key");
    } else if (span_is(key, "packed") && may_predict) {
        h->has_batch = true;
        h->has_keys |= peek_has(value, "keys");
    }
}

static bool says_enough(const heading *h) {
    if (!h->has_op || !h->has_model || span_is(h->op, "create"))
        return false;
    return h->has_batch || !span_is(h->op, "predict");
}

static span shadowed_in(const heading *h) {
    return span_is(h->op, "create") ? h->shadowed : span_of("");
}

route route_streamed(span message) {
    heading h = {.op = span_of("learn")};
    peek p = peek_map(message);
    span key;
    span value;
    for (size_t i = 0; i < MOST_FIELDS && !says_enough(&h) && peek_next(&p, &key, &value); i++) {
        if (span_is(key, "examples") || span_is(key, "packed"))
            return (route){0};
        take_field(&h, key, value);
    }
    if (span_is(h.op, "learn") || !check_name(h.model, "model", &(fault){0}))
        h.model = span_of("");
    return (route){.model = h.model, .shadowed = shadowed_in(&h)};
}

route route_message(span message, const grant *g, bool pushed) {
    heading h = {.op = span_of(pushed ? "learn" : ""), .model = span_of(DEFAULT_MODEL)};
    peek p = peek_map(message);
    span key;
    span value;
    for (size_t i = 0; i < MOST_FIELDS && !says_enough(&h) && peek_next(&p, &key, &value); i++)
        take_field(&h, key, value);

    fault ignored;
    const operation *op = operation_find(h.op);
    if (op != NULL &&
        (!grant_check_rights(g, op->rights, op->name, &ignored) || (pushed && !(op->traits & PUSHABLE))))
        op = NULL;
    if (!check_name(h.model, "model", &ignored))
        return (route){NULL, span_of(""), true};
    /* A message touches no queue and no counter of a model that its sender may not use. */
    if (!grant_covers(g, h.model))
        h.model = span_of("");
    if (!grant_covers(g, h.shadowed))
        h.shadowed = span_of("");
    if (op == NULL) /* a refused push is counted in its model */
        return (route){NULL, pushed ? h.model : span_of(""), true};
    bool is_checked = message.size <= SMALL_BYTES && peek_check_rest(&p);
    return (route){op, op->traits & NO_QUEUE ? span_of("") : h.model,
                   (op->traits & ONLY_READS) && !h.has_keys, shadowed_in(&h), is_checked};
}
