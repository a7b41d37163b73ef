#include "daemon/engine/handlers.h"
#include "proto/wire/peek.h"

enum { MOST_FIELDS = 256, SMALL_BYTES = 4096 }; /* no operation takes nearly so many fields */

#define KEYS(...)                                                                                            \
    (const char *const[]) {                                                                                  \
        "op", "model", "id", __VA_ARGS__                                                                     \
    }

const operation operations[] = {
    {"learn", "Learn from labelled examples", op_learn, RIGHT_WRITE,
     NEEDS_MODEL | WRITES | PUSHABLE | RELAYABLE | CHANGES | COUNTS_REJECTED,
     KEYS(LABELLED_KEYS, "producer", "seq", NULL)},
    {"predict", "Predict, and remember the examples that have a key", op_predict, RIGHT_READ,
     NEEDS_MODEL | ONLY_READS, KEYS(UNLABELLED_KEYS, "key", "wait", "explain", "top", NULL)},
    {"label", "Give the labels of keyed predictions", op_label, RIGHT_WRITE,
     NEEDS_MODEL | WRITES | PUSHABLE | CHANGES | COUNTS_REJECTED | NOT_FOR_SHADOWS,
     KEYS("key", "y", "weight", "examples", NULL)},
    {"choose", "Choose one of some actions, and remember the choice for its reward", op_choose, RIGHT_READ,
     NEEDS_MODEL, KEYS(FEATURE_KEYS, OFFER_KEYS, "key", "wait", NULL)},
    {"reward", "Give the rewards of choices", op_reward, RIGHT_WRITE,
     NEEDS_MODEL | WRITES | PUSHABLE | CHANGES | COUNTS_REJECTED | NOT_FOR_SHADOWS,
     KEYS("key", "reward", "examples", NULL)},
    {"cancel", "Let keyed predictions or choices go unlearned", op_cancel, RIGHT_WRITE,
     NEEDS_MODEL | WRITES | PUSHABLE | CHANGES | COUNTS_REJECTED | NOT_FOR_SHADOWS,
     KEYS("key", "examples", NULL)},
    {"hello", "Get the daemon's version, algorithms and limits", op_hello, 0, NO_QUEUE | ONLY_READS,
     KEYS(NULL)},
    {"create", "Create a model, or set up one that has learned nothing", op_create, RIGHT_ADMIN,
     WRITES | PUSHABLE | RELAYABLE | CHANGES, NULL},
    {"annotate", "Change a model's notes, roles or words for no value", op_annotate, RIGHT_WRITE,
     NEEDS_MODEL | WRITES | RELAYABLE | CHANGES, KEYS("notes", "roles", "absent", NULL)},
    {"configure", "Change the settings of a live model", op_configure, RIGHT_ADMIN,
     NEEDS_MODEL | WRITES | RELAYABLE | CHANGES, KEYS(LIVE_SETTING_KEYS, ADJUSTABLE_SETTING_KEYS, NULL)},
    {"classes", "Rename, merge or remove classes", op_classes, RIGHT_ADMIN,
     NEEDS_MODEL | WRITES | RELAYABLE | CHANGES | NOT_FOR_SHADOWS, KEYS("rename", "remove", NULL)},
    {"promote", "Swap a shadow with the model that it shadows", op_promote, RIGHT_ADMIN,
     NEEDS_MODEL | WRITES | RELAYABLE | CHANGES, KEYS("undo", NULL)},
    {"features", "Get the strongest features, by name", op_features, RIGHT_READ, NEEDS_MODEL | ONLY_ANSWERS,
     KEYS("top", "class", NULL)},
    {"snapshot", "Get the weights that predict", op_snapshot, RIGHT_READ,
     NEEDS_MODEL | GOES_ALONE | ONLY_ANSWERS, KEYS("terms", "trees", NULL)},
    {"stats", "Get a model's settings, and how it is doing", op_stats, RIGHT_READ,
     NEEDS_MODEL | ONLY_READS | GOES_ALONE, KEYS(NULL)},
    {"history", "Get a model's learning curve and recent confusion", op_history, RIGHT_READ,
     NEEDS_MODEL | ONLY_READS | GOES_ALONE, KEYS(NULL)},
    {"list", "List the models", op_list, RIGHT_READ, NO_QUEUE | ONLY_READS | GOES_ALONE | LISTS_MODELS,
     KEYS(NULL)},
    {"drop", "Delete a model and its restore points", op_drop, RIGHT_ADMIN,
     NEEDS_MODEL | WRITES | PUSHABLE | RELAYABLE | GOES_ALONE | LISTS_MODELS | MAKES_ROOM, KEYS(NULL)},
    {"save", "Make or delete a restore point", op_save, RIGHT_ADMIN, NEEDS_MODEL | WRITES | MAKES_ROOM,
     KEYS("tag", "delete", "replace", NULL)},
    {"rollback", "Return a model to a restore point", op_rollback, RIGHT_ADMIN, NEEDS_MODEL | CHANGES,
     KEYS("tag", NULL)},
    {"export", "Get a model's whole training state, in chunks", NULL, RIGHT_ADMIN,
     GOES_ALONE | SENDS_CHUNKS | ONLY_ANSWERS, KEYS("transfer", "offset", "names", NULL), op_export},
    {"import", "Create or replace a model from an export, in chunks", NULL, RIGHT_ADMIN, 0,
     KEYS("transfer", "offset", "size", "data", NULL), op_import},
    {"backup", "Get a copy of all that the daemon has on disk, in chunks", NULL, RIGHT_ADMIN,
     NO_QUEUE | GOES_ALONE | SPANS_MODELS | SENDS_CHUNKS | ONLY_ANSWERS, KEYS("transfer", "offset", NULL),
     op_backup},
    {"relay", "Apply the messages of a stream, as percept-nats does", NULL, RIGHT_ADMIN,
     GOES_ALONE | SPANS_MODELS, KEYS("stream", "after", "messages", "pending", "adopt", NULL), op_relay},
};

const size_t operation_count = COUNT_OF(operations);

const operation *operation_find(span name) {
    for (size_t i = 0; i < operation_count; i++)
        if (span_is(name, operations[i].name))
            return &operations[i];
    return NULL;
}

/* What a message says of itself. A field that is not text is left as it starts, for dispatch() to refuse. */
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
