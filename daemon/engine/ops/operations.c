#include "daemon/engine/ops/operations.h"

#include "daemon/engine/ops/handlers.h"

#define FIELDS(...) .fields = ((const request_field[]){__VA_ARGS__, {NULL}})
#define KEYS(...) .more_keys = ((const char *const[]){__VA_ARGS__, NULL})

#define PACKED "packed", TYPE_OTHER, .shape = "packed"
#define WAIT "wait", TYPE_SWITCH, "False answers a keyed prediction or a choice before it is on disk"
#define TAG "tag", TYPE_NAME, "The name of the restore point", .is_required = true
#define LATE .is_checked_late = true
#define TRANSFER "transfer", TYPE_COUNT, "From the first chunk's reply", 1, UINT64_MAX, .needs = {"offset"}
#define OFFSET "offset", TYPE_COUNT, "The bytes before this chunk", 0, UINT64_MAX, .needs = {"transfer"}

const operation operations[] = {
    {"learn", "Learn from labelled examples", op_learn, RIGHT_WRITE,
     NEEDS_MODEL | WRITES | PUSHABLE | RELAYABLE | CHANGES | COUNTS_REJECTED | GIVES_NEXT_SEQ,
     KEYS(FEATURE_KEYS, "y", "weight", DECISION_KEYS),
     FIELDS({"examples", TYPE_EXAMPLES, .shape = "labelled example"}, {PACKED},
            {"producer", TYPE_TEXT, "Names the sender, so that a resend counts once", 1, MAX_NAME_BYTES,
             .needs = {"seq"}},
            {"seq", TYPE_COUNT, "The number of this message from that producer", 1, INT64_MAX,
             .needs = {"producer"}})},
    {"predict", "Predict, and remember the examples that have a key", op_predict, RIGHT_READ,
     NEEDS_MODEL | ONLY_READS, KEYS(FEATURE_KEYS, OFFER_KEYS, "key"),
     FIELDS({"examples", TYPE_EXAMPLES, .shape = "example"}, {PACKED}, {WAIT},
            {"explain", TYPE_SWITCH_OR_COUNT, "Adds the features that moved each score most: 10, or so many",
             1, MAX_EXPLAINED},
            {"top", TYPE_COUNT, "Adds so many of each example's classes, the best first", 1, MAX_CLASSES,
             .allows_nil = true})},
    {"label", "Give the labels of keyed predictions", op_label, RIGHT_WRITE,
     NEEDS_MODEL | WRITES | PUSHABLE | CHANGES | COUNTS_REJECTED | NOT_FOR_SHADOWS,
     KEYS("key", "y", "weight"), FIELDS({"examples", TYPE_EXAMPLES, .shape = "key with label"})},
    {"choose", "Choose one of some actions, and remember the choice for its reward", op_choose, RIGHT_READ,
     NEEDS_MODEL, KEYS(FEATURE_KEYS, OFFER_KEYS, "key"), FIELDS({WAIT})},
    {"reward", "Give the rewards of choices", op_reward, RIGHT_WRITE,
     NEEDS_MODEL | WRITES | PUSHABLE | CHANGES | COUNTS_REJECTED | NOT_FOR_SHADOWS, KEYS("key", "reward"),
     FIELDS({"examples", TYPE_EXAMPLES, .shape = "key with reward"})},
    {"cancel", "Let keyed predictions or choices go unlearned", op_cancel, RIGHT_WRITE,
     NEEDS_MODEL | WRITES | PUSHABLE | CHANGES | COUNTS_REJECTED | NOT_FOR_SHADOWS, KEYS("key"),
     FIELDS({"examples", TYPE_EXAMPLES, .shape = "key alone"})},
    {"hello", "Get the daemon's version, algorithms and limits", op_hello, 0, NO_QUEUE | ONLY_READS},
    {"create", "Create a model, or set up one that has learned nothing", op_create, RIGHT_ADMIN,
     WRITES | PUSHABLE | RELAYABLE | CHANGES | TAKES_SETTINGS},
    {"annotate", "Change a model's notes, roles or words for no value", op_annotate, RIGHT_WRITE,
     NEEDS_MODEL | WRITES | RELAYABLE | CHANGES,
     FIELDS({"notes", TYPE_MAP, "Anything to keep with the model. It replaces the last", .shape = "any map"},
            {"roles", TYPE_MAP, "Fields and their roles, which join the model's", .shape = "map"},
            {"absent", TYPE_LIST, "The words for no value", .shape = "names"})},
    {"configure", "Change the settings of a live model", op_configure, RIGHT_ADMIN,
     NEEDS_MODEL | WRITES | RELAYABLE | CHANGES, KEYS(LIVE_SETTING_KEYS, ADJUSTABLE_SETTING_KEYS)},
    {"classes", "Rename, merge or remove classes", op_classes, RIGHT_ADMIN,
     NEEDS_MODEL | WRITES | RELAYABLE | CHANGES | NOT_FOR_SHADOWS,
     FIELDS({"rename", TYPE_MAP,
             "Classes and their new names. A class that gets another's name is merged into it",
             .shape = "map to classes", .allows_nil = true},
            {"remove", TYPE_LIST, "Classes", .shape = "classes", .allows_nil = true})},
    {"promote", "Swap a shadow with the model that it shadows", op_promote, RIGHT_ADMIN,
     NEEDS_MODEL | WRITES | RELAYABLE | CHANGES,
     FIELDS(
         {"undo", TYPE_SWITCH, "True swaps back the model that a promotion displaced", .allows_nil = true})},
    {"features", "Get the strongest features, by name", op_features, RIGHT_READ, NEEDS_MODEL | ONLY_ANSWERS,
     FIELDS({"top", TYPE_COUNT, "How many, 20 by default", 1, MAX_LISTED_FEATURES, .allows_nil = true},
            {"class", TYPE_OTHER, .shape = "class"})},
    {"snapshot", "Get the weights that predict", op_snapshot, RIGHT_READ,
     NEEDS_MODEL | GOES_ALONE | ONLY_ANSWERS,
     FIELDS({"terms", TYPE_SWITCH, "True gives the fields of a whole delta"},
            {"trees", TYPE_SWITCH, "With terms, says that the reader can score a forest's trees"})},
    {"stats", "Get a model's settings, and how it is doing", op_stats, RIGHT_READ,
     NEEDS_MODEL | ONLY_READS | GOES_ALONE},
    {"history", "Get a model's learning curve and recent confusion", op_history, RIGHT_READ,
     NEEDS_MODEL | ONLY_READS | GOES_ALONE},
    {"list", "List the models", op_list, RIGHT_READ, NO_QUEUE | ONLY_READS | GOES_ALONE | LISTS_MODELS},
    {"drop", "Delete a model and its restore points", op_drop, RIGHT_ADMIN,
     NEEDS_MODEL | WRITES | PUSHABLE | RELAYABLE | GOES_ALONE | LISTS_MODELS | MAKES_ROOM},
    {"save", "Make or delete a restore point", op_save, RIGHT_ADMIN, NEEDS_MODEL | WRITES | MAKES_ROOM,
     FIELDS({TAG}, {"delete", TYPE_SWITCH, "True deletes the restore point"},
            {"replace", TYPE_SWITCH, "True overwrites a restore point that has this tag"})},
    {"rollback", "Return a model to a restore point", op_rollback, RIGHT_ADMIN, NEEDS_MODEL | CHANGES,
     FIELDS({TAG})},
    {"export", "Get a model's whole training state, in chunks", NULL, RIGHT_ADMIN,
     GOES_ALONE | SENDS_CHUNKS | ONLY_ANSWERS, .begin = op_export,
     FIELDS({TRANSFER, LATE}, {OFFSET, LATE},
            {"names", TYPE_SWITCH, "True adds the names of the strongest features", .allows_nil = true,
             .only_without = "transfer"})},
    {"import", "Create or replace a model from an export, in chunks", NULL, RIGHT_ADMIN, .begin = op_import,
     FIELDS({"data", TYPE_BYTES, "A chunk of the export", .is_required = true}, {TRANSFER, LATE},
            {OFFSET, LATE},
            {"size", TYPE_COUNT, "Of the whole export, with the first chunk", 0, NO_MEMORY_LIMIT,
             .is_required = true, .only_without = "transfer", LATE})},
    {"backup", "Get a copy of all that the daemon has on disk, in chunks", NULL, RIGHT_ADMIN,
     NO_QUEUE | GOES_ALONE | SPANS_MODELS | SENDS_CHUNKS | ONLY_ANSWERS, .begin = op_backup,
     FIELDS({TRANSFER, LATE}, {OFFSET, LATE})},
    {"relay", "Apply the messages of a stream, as percept-nats does", NULL, RIGHT_ADMIN,
     GOES_ALONE | SPANS_MODELS, .begin = op_relay,
     FIELDS({"stream", TYPE_NAME, "The stream's name", .is_required = true},
            {"messages", TYPE_LIST, "Each is seq, time, and in base64 the model's name and the msgpack body",
             .shape = "messages", .needs = {"after", "pending"}, LATE},
            {"after", TYPE_COUNT, "The seq that the messages follow", 0, INT64_MAX, LATE},
            {"pending", TYPE_COUNT, "How many messages are still to come", 0, UINT64_MAX, LATE},
            {"adopt", TYPE_SWITCH, "Lets the stream take over models that have learned", LATE})},
};

const size_t operation_count = COUNT_OF(operations);
_Static_assert(COUNT_OF(operations) <= MOST_OPERATIONS, "each has its counters");

const operation *operation_find(span name) {
    for (size_t i = 0; i < operation_count; i++)
        if (span_is(name, operations[i].name))
            return &operations[i];
    return NULL;
}
