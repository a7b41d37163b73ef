/* libpercept: the C client of perceptd. docs/c.md in its source has examples.
 *
 * A function that can fail returns false or NULL and fills the caller's percept_error, which may be NULL.
 * Nothing prints, exits or waits without a time-out. Strings are UTF-8 and arguments are borrowed. One thread
 * at a time may use a handle, unless it says otherwise. A NULL model means "default". */
#ifndef PERCEPT_PERCEPT_H
#define PERCEPT_PERCEPT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct percept_error {
    /* One of the protocol's codes, or "no_daemon", "timeout", "interrupted" (the connection broke during a
     * request that is not safe to repeat) or "system". */
    char code[32];
    char message[768];
} percept_error;

const char *percept_version(void);

/* Replies and published messages: trees of values. Every function takes NULL, as a value that is absent. */

typedef struct percept_value percept_value;

typedef enum percept_type {
    PERCEPT_NIL,
    PERCEPT_BOOLEAN,
    PERCEPT_INTEGER,
    PERCEPT_FLOAT,
    PERCEPT_TEXT,
    PERCEPT_BYTES,
    PERCEPT_ARRAY,
    PERCEPT_MAP
} percept_type;

percept_type percept_type_of(const percept_value *value);
const percept_value *percept_get(const percept_value *map, const char *key);
/* The entries of an array or a map. */
size_t percept_count(const percept_value *value);
const percept_value *percept_at(const percept_value *value, size_t place);
const percept_value *percept_key_at(const percept_value *map, size_t place);
/* Both take booleans, integers and floats, and give 0 for anything else. */
double percept_number(const percept_value *value);
int64_t percept_integer(const percept_value *value);
/* The bytes of a text or a byte string. They are not terminated, and may be unaligned. */
const char *percept_bytes(const percept_value *value, size_t *size);
/* One line of JSON, to free() afterwards, or NULL without memory. Byte strings are written as null. */
char *percept_json(const percept_value *value);
/* Frees a whole reply or message. */
void percept_free(percept_value *root);

/* Batches of examples. Add an example's features, label and weight in any order, and then end it. A lack of
 * memory is reported when the batch is sent. */

typedef struct percept_batch percept_batch;

percept_batch *percept_batch_create(void);
void percept_batch_destroy(percept_batch *batch);
void percept_batch_clear(percept_batch *batch);
size_t percept_batch_count(const percept_batch *batch);
/* About the size of its message. A quarter of a MiB is enough for full speed, and 16 MiB is the limit. */
size_t percept_batch_bytes(const percept_batch *batch);

/* With NULL indices they are 0, 1, 2...; with NULL values all are 1. */
void percept_add_indexed(percept_batch *batch, const uint32_t *indices, const float *values, size_t count);
void percept_add_number(percept_batch *batch, const char *name, double value);
/* Several categories under one name are a list of tags. */
void percept_add_category(percept_batch *batch, const char *name, const char *category);
void percept_add_text(percept_batch *batch, const char *text);
void percept_set_label(percept_batch *batch, int64_t label);
void percept_set_label_text(percept_batch *batch, const char *label);
/* In place of a label, for a model whose task is regress. */
void percept_set_target(percept_batch *batch, double target);
void percept_set_weight(percept_batch *batch, double weight);
/* For a prediction whose label will come later. Give a key to every example of the batch, or to none. */
void percept_set_label_key(percept_batch *batch, const char *key);
/* The key 7 is not the key "7", except in a model that chooses. */
void percept_set_label_key_integer(percept_batch *batch, int64_t key);
/* For a batch of actions to choose from, in which each example is an action. */
void percept_set_action_id(percept_batch *actions, const char *id);
void percept_end_example(percept_batch *batch);

/* These two add a whole example, and a batch that has one can have no other kind. The first is for a model
 * whose task is choose: `choice` is the reply that the context and the actions got. The second takes an
 * example as the protocol has it, such as a logged decision, as a JSON object. */
bool percept_add_decision(percept_batch *decisions, const percept_batch *context,
                          const percept_batch *actions, const percept_value *choice, double reward,
                          percept_error *error);
bool percept_add_json(percept_batch *examples, const char *example_json, percept_error *error);

/* Examples that are already in arrays: sparse rows (CSR), or with `columns` above 0 a dense matrix. */
typedef struct percept_rows {
    size_t count;
    size_t columns;
    const uint32_t *indptr; /* count + 1 places in `indices` and `values`; the first need not be 0 */
    const uint32_t *indices;
    const float *values;   /* sparse: NULL means all 1 */
    const int32_t *labels; /* NULL for predictions */
    const float *weights;  /* NULL means all 1 */
} percept_rows;

/* Makes the batch stand for these rows, with no copy, until it is cleared. Add nothing to it meanwhile. */
void percept_batch_borrow(percept_batch *batch, const percept_rows *rows);
/* Call it next for a model whose task is regress: one target for each row, in place of `labels`. */
void percept_batch_borrow_targets(percept_batch *batch, const double *targets);

/* One column of a table, with a cell for each example. It has either numbers or categories. */
typedef struct percept_column {
    const char *name;
    const float *numbers;   /* NaN is absent. NULL for a column of categories. */
    const char *categories; /* end to end, each with its terminator. An empty one is absent. */
    size_t categories_size; /* in bytes, with the terminators */
} percept_column;

/* The fast way for named features: gives the batch's examples these columns, with no copy, until it is
 * cleared. Add and end the examples as usual, with their labels, weights, keys and text, but with no other
 * features. */
void percept_batch_borrow_columns(percept_batch *batch, const percept_column *columns, size_t count);

/* Clients. */

typedef struct percept_client percept_client;

/* A NULL address means $PERCEPT_ADDRESS, or else tcp://127.0.0.1:7410. The daemon is first reached on first
 * use, which fails with "no_daemon" if it is not there within three seconds.
 *
 * Of several addresses, with commas between, reads and subscriptions use any that answers, and writes the
 * first. */
percept_client *percept_connect(const char *address, percept_error *error);
/* Call percept_flush() first: what is not yet acknowledged is abandoned. */
void percept_disconnect(percept_client *client);
/* For a daemon that asks for keys: the files of this client's secret key, and of the daemon's public one. */
bool percept_set_keys(percept_client *client, const char *key_path, const char *daemon_key_path,
                      percept_error *error);
/* How long a daemon that was reached may stay silent or away. The default is 30,000. */
void percept_set_timeout(percept_client *client, int timeout_ms);

/* Sends the batch without waiting for its acknowledgement, unless many are outstanding. The batch may be
 * reused at once. Batches are resent if the daemon restarts, and each counts once.
 *
 * A refusal is reported by a later call on the client. The batches before the refused one are learned, and it
 * and those after it for the same model are not: percept_acknowledged() tells how far it got. */
bool percept_learn(percept_client *client, const char *model, const percept_batch *batch,
                   percept_error *error);
/* Waits until every batch is learned and on the daemon's disk. */
bool percept_flush(percept_client *client, percept_error *error);

typedef struct percept_progress {
    uint64_t examples;
    uint64_t judged; /* fewer than `examples` if a restart swallowed an acknowledgement with its count of
                        mistakes */
    uint64_t mistakes;
} percept_progress;

/* The totals of this client's acknowledged batches. */
percept_progress percept_acknowledged(const percept_client *client);

/* Fire and forget: at most once, and a refusal shows only in the daemon's stats and log. */
bool percept_push(percept_client *client, const char *model, const percept_batch *batch,
                  percept_error *error);

/* The reply has "labels" and "scores", or for numbers "values", "lower" and "upper". `options_json` is NULL
 * or more fields, such as {"explain": true}. */
percept_value *percept_predict(percept_client *client, const char *model, const percept_batch *batch,
                               const char *options_json, percept_error *error);

/* For a model whose task is choose. `context` has one example, whose key is made if it has none. The reply
 * has "action", "probability", "ranking" and "key". `options_json` is NULL or more fields, such as {"wait":
 * false}. */
percept_value *percept_choose(percept_client *client, const char *model, const percept_batch *context,
                              const percept_batch *actions, const char *options_json, percept_error *error);
/* The reply's "outcomes" has one word, which is "learned" if the choice was waiting. */
percept_value *percept_reward(percept_client *client, const char *model, const char *key, double reward,
                              percept_error *error);

/* Any other operation, such as "create", "stats", "label" or "cancel". `fields_json` is NULL or a JSON
 * object. */
percept_value *percept_request(percept_client *client, const char *op, const char *model,
                               const char *fields_json, percept_error *error);

/* A request as msgpack, to be free()d, for sending some other way, such as through a NATS stream. It holds
 * the labelled `batch` and `fields_json`, of which either may be NULL. */
char *percept_encode(const char *op, const percept_batch *batch, const char *fields_json, size_t *size,
                     percept_error *error);

/* Write a model's whole training state to a descriptor, and replace or create a model from a regular file's.
 */
bool percept_export(percept_client *client, const char *model, int fd, percept_error *error);
percept_value *percept_import(percept_client *client, const char *model, int fd, percept_error *error);

/* Subscriptions. One may outlive its client, and it reconnects by itself. */

typedef struct percept_subscription percept_subscription;

/* `topic` is a prefix, such as "snapshot/default/" or "version/". */
percept_subscription *percept_subscribe(percept_client *client, const char *topic, percept_error *error);
void percept_unsubscribe(percept_subscription *subscription);
/* The next message. Fails with "timeout" if none comes in time. */
percept_value *percept_receive(percept_subscription *subscription, int timeout_ms, percept_error *error);

/* Replicas: a copy of a model inside this process, which a thread of its own keeps up to date. It goes on
 * scoring while the daemon is away. Any number of threads may use one at once, and each call sees one
 * version. It may outlive its client, but not a fork(). */
typedef struct percept_replica percept_replica;

/* Returns once the model has been copied. */
percept_replica *percept_replica_create(percept_client *client, const char *model, percept_error *error);
void percept_replica_destroy(percept_replica *replica);

typedef struct percept_replica_state {
    uint64_t epoch;
    uint64_t version;
    uint64_t examples;
    size_t columns; /* scores for each example: one a class, or 1 for two classes or for numbers */
} percept_replica_state;

percept_replica_state percept_replica_status(percept_replica *replica);
/* How long ago the daemon last showed this copy to be current. It does so at least every second. */
int64_t percept_replica_age_ms(percept_replica *replica);

/* The fast way. Writes the scores of each example in turn, or its predicted number, and fails with
 * "too_large" if they are more than `room`. Unless it is NULL, `state` is set to the one that scored. */
bool percept_replica_score(percept_replica *replica, const percept_batch *examples, double *scores,
                           size_t room, percept_replica_state *state, percept_error *error);
/* The reply that percept_predict() would get, with labels and probabilities. Neither this nor
 * percept_replica_score() takes a model that chooses. */
percept_value *percept_replica_predict(percept_replica *replica, const percept_batch *examples,
                                       percept_error *error);
/* The reply that percept_choose() would get for a new key. Nothing is remembered, so the model learns from
 * the choice only if you log it, with percept_add_decision(). */
percept_value *percept_replica_choose(percept_replica *replica, const percept_batch *context,
                                      const percept_batch *actions, percept_error *error);
/* For other languages: either of those from a msgpack map of the request's fields to a msgpack reply, which
 * is to be free()d. */
char *percept_replica_answer(percept_replica *replica, const char *request, size_t size, size_t *reply_size,
                             percept_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
