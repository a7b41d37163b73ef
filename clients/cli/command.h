/* One call of the command line. */
#pragma once

#include "clients/cli/input/reader.h"
#include "clients/cli/input/replies.h"

/* Groups of flags, and what a verb takes. */
enum {
    FOR_ALL = 1,
    FOR_SETTINGS = 2,
    FOR_FILES = 4,
    FOR_LEARN = 8,
    FOR_PREDICT = 16,
    FOR_WATCH = 32,
    FOR_EXPORT = 64,
    FOR_SAVE = 128,
    FOR_STREAM = 256,
    FOR_CREATE = 512,
    FOR_CONFIGURE = 1024,
    FOR_CLASSES = 2048,
    FOR_FEATURES = 4096,
    FOR_PROMOTE = 8192,
};

typedef struct command command;

typedef struct {
    const char *name;
    const char *operand; /* as the help names it, or NULL */
    unsigned groups;
    bool (*run)(command *c, fault *f);
    const char *help;
} verb;

struct command {
    const verb *verb;
    const char *operand;
    const char *address;
    const char *key;
    const char *key_flags[2]; /* --key names a secret key's file or a column, and may be given for both */
    const char *daemon_key;
    const char *model; /* NULL if none was named */
    uint64_t timeout_s;
    bool json;
    bool help;
    bool version;

    json_t *settings; /* for `create` or `configure`, or the fields of another verb's request */
    reader_options input;
    column_choice choices[MAX_COLUMN_CHOICES];

    const char *nats;
    uint64_t epochs;
    uint64_t seed;
    uint64_t count;
    uint64_t top;
    const char *wanted_class;
    const char *renamed; /* the class of a --rename that has yet to get its --to */
    bool skip_bad;
    bool shuffle;
    bool explain;
    bool probabilities;
    bool weights;
    bool deleting;
    bool replacing;
    bool undoing;
    bool with_names;

    percept_client *client;
    struct publisher *publisher;
    uint64_t published;
    uint64_t published_seq;
    size_t batch_bytes; /* at which a batch is sent */
};

static inline const char *command_model(const command *c) {
    return c->model ? c->model : "default";
}

/* A flag's value, or else the variable's unless that is empty. */
static inline const char *or_variable(const char *given, const char *name) {
    const char *value = given ? given : getenv(name);
    return value && value[0] ? value : NULL;
}
