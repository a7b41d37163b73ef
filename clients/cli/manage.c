/* The verbs that are one request each. */
#include "clients/cli/outlet.h"
#include "clients/cli/show.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

bool report_reply(const command *c, json_t *reply, void (*tell)(const command *, const json_t *)) {
    if (reply != NULL && c->json)
        print_json(reply);
    else if (reply != NULL)
        tell(c, reply);
    json_decref(reply);
    return reply != NULL;
}

/* A shadow's messages go to the subject of the model that it shadows, so that they keep their order among its
 * examples on nodes that follow only some models. */
static bool open_subject(command *c, fault *f) {
    json_t *stats = NULL;
    if (json_object_get(c->settings, "shadows") == NULL && outlet_has_daemon(c))
        stats = ask(c, "stats", NULL, &(fault){0});
    const char *shadowed = text_at(stats ? stats : c->settings, "shadows");
    const char *own = c->model;
    if (shadowed[0] != '\0') {
        json_object_set_new(c->settings, "model", json_string(command_model(c)));
        c->model = shadowed;
    }
    bool ok = outlet_open(c, f);
    c->model = own;
    json_decref(stats);
    return ok;
}

bool publish_request(command *c, const char *op, fault *f) {
    if (!open_subject(c, f) || !outlet_tell(c, op, json_incref(c->settings), f))
        return false;
    json_t *summary = json_pack("{sssI}", "model", command_model(c), "seq", (json_int_t)c->published_seq);
    if (c->json)
        print_json(summary);
    else
        say("published %s for %s, as message %s of the stream", op, command_model(c),
            grouped((double)c->published_seq).text);
    json_decref(summary);
    return true;
}

static void tell_created(const command *c, const json_t *reply) {
    const char *shadowed = text_at(reply, "shadows");
    say("%s the model %s, with the algorithm %s%s%s",
        json_is_true(json_object_get(reply, "created")) ? "created" : "set up", command_model(c),
        text_at(reply, "algorithm"), shadowed[0] ? ", as a shadow of " : "", shadowed);
}

bool verb_create(command *c, fault *f) {
    if (c->nats != NULL)
        return publish_request(c, "create", f);
    return report_reply(c, ask(c, "create", json_incref(c->settings), f), tell_created);
}

static void tell_dropped(const command *c, const json_t *reply) {
    (void)reply;
    say("%s the model %s", strcmp(command_model(c), "default") == 0 ? "emptied" : "dropped",
        command_model(c));
}

bool verb_drop(command *c, fault *f) {
    if (c->nats != NULL)
        return publish_request(c, "drop", f);
    return report_reply(c, ask(c, "drop", NULL, f), tell_dropped);
}

static void print_names(const command *c, const json_t *reply) {
    (void)c;
    const json_t *names = json_object_get(reply, "models");
    for (size_t i = 0; i < json_array_size(names); i++)
        puts(json_string_value(json_array_get(names, i)));
}

bool verb_list(command *c, fault *f) {
    return report_reply(c, ask(c, "list", NULL, f), print_names);
}

bool verb_stats(command *c, fault *f) {
    return report_reply(c, ask(c, "stats", NULL, f), print_stats);
}

static json_t *ask_about_tag(command *c, const char *op, fault *f) {
    json_t *fields = json_pack("{ss}", "tag", c->operand);
    if (fields == NULL) {
        (void)refuse(f, "the tag is not UTF-8");
        return NULL;
    }
    if (c->deleting)
        json_object_set_new(fields, "delete", json_true());
    if (c->replacing)
        json_object_set_new(fields, "replace", json_true());
    return ask(c, op, fields, f);
}

static void tell_saved(const command *c, const json_t *reply) {
    if (c->deleting)
        say("deleted the restore point %s of %s", c->operand, command_model(c));
    else
        say("saved %s as %s, at %s examples", command_model(c), c->operand,
            grouped(number_at(reply, "examples")).text);
}

bool verb_save(command *c, fault *f) {
    return report_reply(c, ask_about_tag(c, "save", f), tell_saved);
}

static void tell_replaced(const command *c, const json_t *reply) {
    const char *undo = text_at(reply, "undo");
    say("%s now has the %s examples of %s%s%s", command_model(c), grouped(number_at(reply, "examples")).text,
        c->operand, undo[0] ? "; to undo this, roll back to " : "", undo);
    const json_t *warnings = json_object_get(reply, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        say("warning: %s", json_string_value(json_array_get(warnings, i)));
}

bool verb_rollback(command *c, fault *f) {
    return report_reply(c, ask_about_tag(c, "rollback", f), tell_replaced);
}

bool verb_import(command *c, fault *f) {
    int fd = strcmp(c->operand, "-") == 0 ? dup(STDIN_FILENO) : open(c->operand, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(f, FAULT_SYSTEM, "%s: %s", c->operand, strerror(errno));
    percept_error error;
    json_t *reply = reply_to_json(percept_import(c->client, c->model, fd, &error), &error, f);
    close(fd);
    return report_reply(c, reply, tell_replaced) || fail_at(f, "%s: ", c->operand);
}
