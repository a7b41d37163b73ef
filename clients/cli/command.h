/* One call of the command line. */
#pragma once

#include "clients/c/value.h"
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

/* `verbs` ends with one that has no name. Call command_fini() even if it fails. */
bool command_parse(command *c, const verb *verbs, int argc, char **argv, fault *f);
void command_print_help(const command *c, const verb *verbs);
void command_fini(command *c);

/* Sends a request about the command's model, and returns the reply's own fields. Releases `fields`. */
json_t *call_daemon(command *c, const char *op, json_t *fields, fault *f);
/* Its two steps. The second releases the reply, and passes NULL on. */
percept_value *call_daemon_raw(command *c, const char *op, json_t *fields, fault *f);
json_t *reply_to_json(percept_value *reply, fault *f);
/* Copies the library's error into the fault. Always returns false. */
bool fault_from(fault *f, const percept_error *error);

typedef void reply_printer(const command *c, const json_t *reply);
/* Prints the reply, as JSON if --json says so, and releases it. False if it is NULL. */
bool print_reply(const command *c, json_t *reply, reply_printer *print);

bool sink_open(command *c, fault *f);
/* Whether the daemon may be asked what the model is like. With --nats, only if its address was given. */
bool sink_has_daemon(const command *c);
/* Sends a request about the model. Releases `fields`. */
bool sink_send(command *c, const char *op, json_t *fields, fault *f);
/* With --nats, waits until the daemon has applied what was published. */
bool sink_await(command *c, fault *f);
bool sink_learn(command *c, const percept_batch *batch, fault *f);
bool sink_flush(command *c, fault *f);
percept_progress sink_progress(const command *c);

/* The whole of a verb that sends `op` with the command's settings as its fields, and prints the outcome. */
bool send_settings(command *c, const char *op, reply_printer *print, fault *f);
