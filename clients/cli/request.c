#include "clients/cli/request.h"

#include "clients/cli/output/show.h"

bool fault_from(fault *f, const percept_error *error) {
    return fail(f, strcmp(error->code, "unknown_model") == 0 ? FAULT_UNKNOWN_MODEL : FAULT_SYSTEM, "%s",
                error->message);
}

json_t *reply_to_json(percept_value *reply, const percept_error *error, fault *f) {
    if (reply == NULL) {
        fault_from(f, error);
        return NULL;
    }
    char *text = percept_json(reply);
    json_t *json = text ? json_loads(text, JSON_ALLOW_NUL, NULL) : NULL;
    free(text);
    percept_free(reply);
    if (json == NULL)
        (void)fail_memory(f);
    json_object_del(json, "id");
    return json;
}

json_t *call_daemon(command *c, const char *op, json_t *fields, fault *f) {
    percept_error error;
    char *text = fields ? json_dumps(fields, 0) : NULL;
    json_t *reply = NULL;
    if (fields != NULL && text == NULL)
        (void)fail_memory(f);
    else
        reply = reply_to_json(percept_request(c->client, op, c->model, text, &error), &error, f);
    free(text);
    json_decref(fields);
    return reply;
}

bool print_reply(const command *c, json_t *reply, reply_printer *print) {
    if (reply != NULL && c->json)
        print_json(reply);
    else if (reply != NULL)
        print(c, reply);
    json_decref(reply);
    return reply != NULL;
}
