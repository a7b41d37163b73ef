/* One call of the command line. */
#pragma once

#include "clients/cli/input/reader.h"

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

    json_t *settings; /* for `create` or `configure`, or the fields of `classes` */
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

/* Every verb, then one with no name. */
extern const verb verbs[];

/* Call command_fini() even if it fails. */
bool command_parse(command *c, int argc, char **argv, fault *f);
void command_fini(command *c);
void command_print_help(const command *c);

static inline const char *command_model(const command *c) {
    return c->model ? c->model : "default";
}

/* A flag's value, or else the variable's unless that is empty. */
static inline const char *or_variable(const char *given, const char *name) {
    const char *value = given ? given : getenv(name);
    return value && value[0] ? value : NULL;
}

/* Sends a request about the command's model, and returns the reply's own fields. Releases `fields`. */
json_t *ask(command *c, const char *op, json_t *fields, fault *f);
/* The same from a reply, or from the error if that is NULL. Releases the reply. */
json_t *reply_to_json(percept_value *reply, const percept_error *error, fault *f);
/* Is false. */
bool fault_from(fault *f, const percept_error *error);

/* Prints the reply as JSON or through `tell`, and releases it. */
bool report_reply(const command *c, json_t *reply, void (*tell)(const command *, const json_t *));
/* For --nats: publishes `op` with the command's settings as its fields. */
bool publish_request(command *c, const char *op, fault *f);

/* By a model's stats, or its settings. */
static inline const char *task_of(const json_t *stats) {
    const char *task = json_string_value(json_object_get(stats, "task"));
    return task ? task : "classify";
}

static inline bool predicts_numbers(const json_t *stats) {
    return strcmp(task_of(stats), "regress") == 0;
}

static inline bool chooses(const json_t *stats) {
    return strcmp(task_of(stats), "choose") == 0;
}

void print_stats(const command *c, const json_t *stats);
/* These add their lines of that. */
void add_decisions(buffer *out, const json_t *stats);
void add_fields(buffer *out, const json_t *stats);
void add_comparisons(buffer *out, const json_t *stats);

bool verb_learn(command *c, fault *f);
bool verb_predict(command *c, fault *f);
bool verb_label(command *c, fault *f);
bool verb_choose(command *c, fault *f);
bool verb_reward(command *c, fault *f);
bool verb_cancel(command *c, fault *f);
bool verb_eval(command *c, fault *f);
bool verb_create(command *c, fault *f);
bool verb_drop(command *c, fault *f);
bool verb_list(command *c, fault *f);
bool verb_stats(command *c, fault *f);
bool verb_configure(command *c, fault *f);
bool verb_classes(command *c, fault *f);
bool verb_features(command *c, fault *f);
bool verb_promote(command *c, fault *f);
bool verb_watch(command *c, fault *f);
bool verb_export(command *c, fault *f);
bool verb_backup(command *c, fault *f);
bool verb_import(command *c, fault *f);
bool verb_save(command *c, fault *f);
bool verb_rollback(command *c, fault *f);
bool verb_keygen(command *c, fault *f);
bool verb_token(command *c, fault *f);
