#include "daemon/engine/ops/operations.h"

#include "daemon/engine/ops/handlers.h"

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
