/* The verbs that are one request each. */
#include "clients/cli/command.h"
#include "clients/cli/output/show.h"
#include "clients/cli/verbs/verbs.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static void print_created(const command *c, const json_t *reply) {
    const char *shadowed = text_at(reply, "shadows");
    say("%s the model %s, with the algorithm %s%s%s",
        json_is_true(json_object_get(reply, "created")) ? "created" : "set up", command_model(c),
        text_at(reply, "algorithm"), shadowed[0] ? ", as a shadow of " : "", shadowed);
}

bool verb_create(command *c, fault *f) {
    return send_settings(c, "create", print_created, f);
}

static void print_dropped(const command *c, const json_t *) {
    say("%s the model %s", strcmp(command_model(c), "default") == 0 ? "emptied" : "dropped",
        command_model(c));
}

bool verb_drop(command *c, fault *f) {
    return send_settings(c, "drop", print_dropped, f);
}

static void print_names(const command *, const json_t *reply) {
    const json_t *names = json_object_get(reply, "models");
    for (size_t i = 0; i < json_array_size(names); i++)
        puts(json_string_value(json_array_get(names, i)));
}

bool verb_list(command *c, fault *f) {
    return print_reply(c, call_daemon(c, "list", NULL, f), print_names);
}

static void print_stats_reply(const command *, const json_t *reply) {
    print_stats(reply);
}

bool verb_stats(command *c, fault *f) {
    return print_reply(c, call_daemon(c, "stats", NULL, f), print_stats_reply);
}

static bool send_tag(command *c, const char *op, reply_printer *print, fault *f) {
    if (json_object_set_new(c->settings, "tag", json_string(c->operand)) != 0)
        return refuse(f, "the tag is not UTF-8");
    if (c->deleting)
        json_object_set_new(c->settings, "delete", json_true());
    if (c->replacing)
        json_object_set_new(c->settings, "replace", json_true());
    return send_settings(c, op, print, f);
}

static void print_saved(const command *c, const json_t *reply) {
    if (c->deleting)
        say("deleted the restore point %s of %s", c->operand, command_model(c));
    else
        say("saved %s as %s, at %s examples", command_model(c), c->operand,
            grouped(number_at(reply, "examples")).text);
}

bool verb_save(command *c, fault *f) {
    return send_tag(c, "save", print_saved, f);
}

static void print_replaced(const command *c, const json_t *reply) {
    const char *undo = text_at(reply, "undo");
    say("%s now has the %s examples of %s%s%s", command_model(c), grouped(number_at(reply, "examples")).text,
        c->operand, undo[0] ? "; to undo this, roll back to " : "", undo);
    const json_t *warnings = json_object_get(reply, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        say("warning: %s", json_string_value(json_array_get(warnings, i)));
}

bool verb_rollback(command *c, fault *f) {
    return send_tag(c, "rollback", print_replaced, f);
}

bool verb_import(command *c, fault *f) {
    int fd = strcmp(c->operand, "-") == 0 ? dup(STDIN_FILENO) : open(c->operand, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(f, FAULT_SYSTEM, "%s: %s", c->operand, strerror(errno));
    percept_error error;
    percept_value *reply = percept_import(c->client, c->model, fd, &error);
    close(fd);
    bool ok = reply ? print_reply(c, reply_to_json(reply, f), print_replaced) : fault_from(f, &error);
    return ok || fail_at(f, "%s: ", c->operand);
}
