/* What a request's method and path ask for. */
#pragma once

#include "daemon/engine/ops/operations.h"
#include "proto/curve/token.h"

#include <stddef.h>

/* Files that are built into the daemon by embed.sh. */
typedef struct {
    const char *path; /* a slash, and the file's name */
    const char *type;
    const unsigned char *data;
    size_t size;
} asset;

/* Each list ends with one that has no path. */
extern const asset page_assets[];
extern const asset openapi_assets[];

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

/* Appends it as JSON. A failure shows in `out`. */
void openapi_write(buffer *out);

/* The names by which clients may know this daemon, besides those of loopback. */
typedef struct {
    const char *host; /* as --http gives it */
    bool is_remote;   /* it listens beyond loopback */
} own_names;

/* Takes the headers Host and Origin. The first's data, or the second, is NULL if the request lacks it. */
bool check_not_foreign(const own_names *names, span host, const char *origin, fault *f);
/* From the header Authorization, which may be NULL. False if it has no bearer token. */
bool read_bearer(const char *authorization, token_digest *digest);
