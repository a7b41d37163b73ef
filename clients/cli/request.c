/* Requests whose replies are small enough to handle as JSON. */
#include "clients/cli/command.h"

#include "clients/cli/output/show.h"

bool fault_from(fault *f, const percept_error *error) {
    return fail(f, strcmp(error->code, "unknown_model") == 0 ? FAULT_UNKNOWN_MODEL : FAULT_SYSTEM, "%s",
                error->message);
}

json_t *reply_to_json(percept_value *reply, fault *f) {
    if (reply == NULL)
        return NULL;
    char *text = percept_json(reply);
    json_t *json = text ? json_loads(text, JSON_ALLOW_NUL, NULL) : NULL;
    free(text);
    percept_free(reply);
    if (json == NULL)
        (void)fail_memory(f);
    json_object_del(json, "id");
    return json;
}

percept_value *call_daemon_raw(command *c, const char *op, json_t *fields, fault *f) {
    percept_error error;
    char *text = fields ? json_dumps(fields, 0) : NULL;
    percept_value *reply = NULL;
    if (fields != NULL && text == NULL)
        (void)fail_memory(f);
    else if ((reply = percept_request(c->client, op, c->model, text, &error)) == NULL)
        fault_from(f, &error);
    free(text);
    json_decref(fields);
    return reply;
}

json_t *call_daemon(command *c, const char *op, json_t *fields, fault *f) {
    return reply_to_json(call_daemon_raw(c, op, fields, f), f);
}

bool print_reply(const command *c, json_t *reply, reply_printer *print) {
    if (reply != NULL && c->json)
        print_json(reply);
    else if (reply != NULL)
        print(c, reply);
    json_decref(reply);
    return reply != NULL;
}
