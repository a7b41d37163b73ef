/* What a request's method and path ask for. */
#pragma once

#include "daemon/engine/ops/operations.h"
#include "daemon/server/http/assets.h"

#define MODELS_PATH "/v1/models"
#define EVENTS_PATH "/v1/events"

typedef enum {
    TARGET_UNKNOWN,
    TARGET_OPERATION,
    TARGET_EVENTS,
    TARGET_METRICS,
    TARGET_HEALTH,
    TARGET_DESCRIPTION,
    TARGET_ASSET,
} target_kind;

typedef struct {
    target_kind kind;
    const char *methods; /* that the path takes, if the request's is not among them; otherwise NULL */
    const operation *operation;
    span model; /* in the path, and not yet checked. Empty for the list of models. */
    const asset *asset;
} target;

target target_of(const char *method, const char *path);

/* An operation that has a method of its own, and no name in its path. */
typedef struct {
    const char *method;
    const char *operation;
    bool has_model;
} resource_route;

/* NULL for one that is posted to its name. */
const resource_route *resource_route_of(const operation *op);
