/* The table of verbs, and the program that runs one. */
#include "clients/cli/command.h"
#include "clients/cli/output/show.h"
#include "clients/cli/verbs/verbs.h"

#include <errno.h>

static const verb verbs[] = {
    {"learn", "FILE", FOR_FILES | FOR_SETTINGS | FOR_LEARN | FOR_STREAM, verb_learn,
     "stream a file, or - for standard input, into a model"},
    {"predict", "FILE", FOR_FILES | FOR_PREDICT, verb_predict, "print a label and a score for each row"},
    {"label", "FILE", FOR_FILES, verb_label, "give labels to predictions that were made with --key"},
    {"choose", "FILE", FOR_FILES, verb_choose,
     "print a key, an action and its probability for each line of JSON"},
    {"reward", "FILE", FOR_FILES, verb_reward, "give rewards to choices, by their keys"},
    {"cancel", "KEY", 0, verb_cancel, "let a keyed prediction or a choice go unlearned"},
    {"eval", "FILE", FOR_FILES, verb_eval, "score a labelled file, or logged decisions, without learning"},
    {"create", NULL, FOR_SETTINGS | FOR_CREATE | FOR_STREAM, verb_create,
     "create a model, or set up one that has learned nothing"},
    {"drop", NULL, FOR_STREAM, verb_drop, "delete a model and its restore points"},
    {"list", NULL, 0, verb_list, "print the names of the models"},
    {"stats", NULL, 0, verb_stats, "show a model's settings and how it is doing"},
    {"features", NULL, FOR_FEATURES, verb_features, "print the features that move a model's scores most"},
    {"configure", NULL, FOR_CONFIGURE | FOR_STREAM, verb_configure, "change the settings of a live model"},
    {"classes", NULL, FOR_CLASSES | FOR_STREAM, verb_classes,
     "print a model's classes, or rename, merge or remove some"},
    {"promote", NULL, FOR_PROMOTE | FOR_STREAM, verb_promote, "swap a shadow with the model that it shadows"},
    {"watch", NULL, FOR_WATCH, verb_watch, "follow the models as they learn"},
    {"export", "FILE", FOR_EXPORT, verb_export, "write a model's whole training state"},
    {"import", "FILE", 0, verb_import, "create or replace a model from an export"},
    {"backup", "FILE", 0, verb_backup, "write one consistent copy of all that the daemon has on disk"},
    {"save", "TAG", FOR_SAVE, verb_save, "make a restore point"},
    {"rollback", "TAG", 0, verb_rollback, "return a model to a restore point"},
    {"keygen", "FILE", 0, verb_keygen, "write a new secret key to FILE, and its public key to FILE.pub"},
    {"token", "FILE", 0, verb_token,
     "write a new token for HTTP to FILE, and print its digest for the allow list"},
    {0},
};

static bool run(command *c, fault *f) {
    if (c->help)
        command_print_help(c, verbs);
    else if (c->version)
        printf("percept %s\n", percept_version());
    else if (!c->verb->run(c, f))
        return false;
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           fail(f, FAULT_SYSTEM, "cannot write the output: %s", strerror(errno));
}

static bool make_client(command *c, fault *f) {
    percept_error error;
    if (c->help || c->version || c->verb->run == verb_keygen || c->verb->run == verb_token)
        return true;
    c->client = percept_connect(c->address, &error);
    if (c->client != NULL && c->timeout_s > 0)
        percept_set_timeout(c->client, (int)c->timeout_s * 1000);
    const char *key = or_variable(c->key, "PERCEPT_KEY");
    const char *daemon_key = or_variable(c->daemon_key, "PERCEPT_DAEMON_KEY");
    return (c->client != NULL && percept_set_keys(c->client, key, daemon_key, &error)) ||
           fault_from(f, &error);
}

int main(int argc, char **argv) {
    command c;
    fault f;
    int status = 0;
    if (!command_parse(&c, verbs, argc, argv, &f) || !make_client(&c, &f)) {
        say("%s (see percept%s%s --help)", f.message, c.verb ? " " : "", c.verb ? c.verb->name : "");
        status = 2;
    } else if (!run(&c, &f)) {
        fflush(stdout);
        say("%s", f.message);
        status = 1;
    }
    command_fini(&c);
    return status;
}
