/* The daemon without its sockets: it takes requests, and keeps the models and their state folder.
 *
 * One thread, the loop, makes every call here, and gets every callback but `wake`. It submits requests, and
 * calls engine_turn() after that, when it is woken, and when the last turn asked for it. docs/architecture.md
 * follows an example through the parts. */
#pragma once

#include "daemon/engine/ops/operations.h"
#include "daemon/engine/publishing/observer.h"

typedef struct engine engine;

typedef struct {
    const char *state_folder; /* NULL: keep nothing */
    size_t max_memory_bytes;
    size_t threads;
    const object
        *default_settings; /* of the model "default" after a drop. May be NULL, as may the next two. */
    follower *follower;
    observer *observer;
    void (*wake)(void *context); /* called from any thread */
    void *context;
} engine_options;

/* Opens the state folder. Declare the default model before the first request. */
engine *engine_create(const engine_options *options, fault *f);
/* Gives up what has not begun, waits for what has, and may lose what is not yet committed. */
void engine_destroy(engine *e);
/* Creates a model at the start, or gives these settings to one that has learned nothing. A model that keeps
 * other settings is logged, and one that a stream feeds is skipped. The settings must outlive the engine. */
bool engine_declare(engine *e, span model, const object *settings, fault *f);

/* The answer may come before this returns. */
void engine_submit(engine *e, request *r);
/* Whether there is room for another request. If not, the caller should leave it unread where it can. */
bool engine_accepts(const engine *e, bool pushed);
/* Counts a pushed message that never got here, and now and then logs why. */
void engine_reject(engine *e, const fault *f);
/* Returns the milliseconds until it should be called again. */
int64_t engine_turn(engine *e);

/* For a clean stop: lets nothing more expire, and commits without delay. */
void engine_wind_down(engine *e);
/* Requests that have not begun are neither carried out nor answered, and every log gets its checkpoint. */
void engine_abandon_requests(engine *e);
/* Whether every request is answered, and every change is on disk. */
bool engine_is_settled(const engine *e);
/* Why a commit has failed, other than for want of room, after which nothing more is acknowledged; or NULL. */
const fault *engine_failure(const engine *e);

/* The models, in the order of their names. An index or a summary holds until the next submitting or turn. */
size_t engine_model_count(const engine *e);
size_t engine_search_models(const engine *e, span name);
span engine_model_name(const engine *e, size_t index);
const summary *engine_model_summary(const engine *e, size_t index);
/* NULL if there is no such model. */
const summary *engine_find_summary(const engine *e, span model);

/* The name of the model that this one shadows, or empty. */
span engine_find_shadowed(const engine *e, span model);
/* Whether the grant allows its holder to see the model. */
bool engine_is_visible(const engine *e, span model, const grant *g);

/* An array of model_alarm, which is empty if there is no such model. */
span engine_find_alarms(const engine *e, span model);
/* How many alarms the model has raised since the daemon started. */
uint64_t engine_model_alarms_raised(const engine *e, size_t index);

/* Starts or stops keeping what the model's deltas need. */
void engine_follow(engine *e, span model, delta_mode mode);
/* The observer gets the result, unless this is false for want of memory. */
bool engine_render(engine *e, span model, rendering kind);

/* What the engine counts about itself. */
typedef struct {
    const operation_counters *operations;

    const uint64_t *refusals; /* for each fault_code */
    const histogram *commits;
    uint64_t dropped_replies;
    uint64_t abandoned_pushes;
    uint64_t examples; /* learned by all the models */
    size_t model_bytes;
    size_t temporary_bytes;
    size_t max_memory_bytes;
    bool is_disk_full;
} engine_counters;

engine_counters engine_count(const engine *e);
/* For a reply that its caller could not deliver. */
void engine_count_dropped_reply(engine *e);
/* For a request that its caller refused before it got here. */
void engine_count_refusal(engine *e, fault_code code);

/* For a follower, which runs jobs of its own. See loop_parts.h. */
const struct loop_parts *engine_parts(const engine *e);
