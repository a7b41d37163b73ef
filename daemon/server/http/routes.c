#include "daemon/server/http/routes.h"

static const resource_route resource_routes[] = {
    {"GET", "list", false},
    {"GET", "stats", true},
    {"PUT", "create", true},
    {"DELETE", "drop", true},
};

static const struct {
    const char *path;
    target_kind kind;
} fixed_routes[] = {
    {"/healthz", TARGET_HEALTH},
    {"/metrics", TARGET_METRICS},
    {EVENTS_PATH, TARGET_EVENTS},
    {"/openapi.json", TARGET_DESCRIPTION},
};

const resource_route *resource_route_of(const operation *op) {
    for (size_t i = 0; i < COUNT_OF(resource_routes); i++)
        if (strcmp(resource_routes[i].operation, op->name) == 0)
            return &resource_routes[i];
    return NULL;
}

static target resource_target(const char *method, span model) {
    target found = {TARGET_OPERATION, .model = model};
    for (size_t i = 0; i < COUNT_OF(resource_routes); i++) {
        const resource_route *r = &resource_routes[i];
        if (r->has_model == (model.size > 0) && strcmp(r->method, method) == 0)
            found.operation = operation_find(span_of(r->operation));
    }
    if (found.operation == NULL)
        found.methods = model.size > 0 ? "GET, HEAD, PUT, DELETE" : "GET, HEAD";
    return found;
}

/* `rest` is what follows the path of the models: nothing, /NAME or /NAME/OP, and then perhaps a slash. */
static target operation_target(const char *method, span rest) {
    span nothing = span_take_until(&rest, '/');
    span model = span_take_until(&rest, '/');
    span name = span_take_until(&rest, '/');
    if (nothing.size > 0 || rest.size > 0)
        return (target){TARGET_UNKNOWN};
    if (name.size == 0)
        return resource_target(method, model);
    const operation *op = operation_find(name);
    if (op == NULL || model.size == 0)
        return (target){TARGET_UNKNOWN};
    return (target){TARGET_OPERATION, strcmp(method, "POST") == 0 ? NULL : "POST", op, model};
}

static const asset *find_asset(const char *path) {
    const char *name = strcmp(path, "/") == 0 ? "/index.html" : path;
    for (const asset *a = page_assets; a->path != NULL; a++)
        if (strcmp(a->path, name) == 0)
            return a;
    return NULL;
}

target target_of(const char *method, const char *path) {
    if (strcmp(method, "HEAD") == 0)
        method = "GET";
    if (span_starts(span_of(path), span_of(MODELS_PATH)))
        return operation_target(method, span_of(path + strlen(MODELS_PATH)));
    const char *methods = strcmp(method, "GET") == 0 ? NULL : "GET, HEAD";
    for (size_t i = 0; i < COUNT_OF(fixed_routes); i++)
        if (strcmp(fixed_routes[i].path, path) == 0)
            return (target){fixed_routes[i].kind, methods};
    const asset *file = find_asset(path);
    return file ? (target){TARGET_ASSET, methods, .asset = file} : (target){TARGET_UNKNOWN};
}
