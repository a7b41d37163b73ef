/* libpercept against a daemon of its own. PERCEPTD names the program. */
#include "tests/unit/support.h"

#include <percept/percept.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    char folder[32];
    pid_t daemon;
    percept_client *client;
    percept_batch *batch;
    percept_error error;
} fixture;

static int set_up(void **state) {
    fixture *x = *state = calloc(1, sizeof *x);
    char address[64];
    snprintf(x->folder, sizeof x->folder, "/tmp/perceptd-XXXXXX");
    snprintf(address, sizeof address, "ipc://%s", mkdtemp(x->folder));
    char *words[] = {PERCEPTD, "--in-memory", "--publish-interval", "10", "--listen", address, NULL};
    x->client = percept_connect(address, NULL);
    x->batch = percept_batch_create();
    return posix_spawn(&x->daemon, words[0], NULL, NULL, words, environ);
}

static int tear_down(void **state) {
    fixture *x = *state;
    percept_batch_destroy(x->batch);
    percept_disconnect(x->client);
    int status = 0;
    kill(x->daemon, SIGTERM);
    waitpid(x->daemon, &status, 0);
    char lock[64];
    snprintf(lock, sizeof lock, "%s/lock", x->folder);
    unlink(lock);
    rmdir(x->folder);
    free(x);
    return status;
}

static void one_example(percept_batch *batch, int64_t y) {
    percept_batch_clear(batch);
    percept_add_indexed(batch, NULL, (float[]){1, 2}, 2);
    percept_set_label(batch, y);
    percept_end_example(batch);
}

static int64_t examples_of(fixture *x) {
    percept_value *stats = percept_request(x->client, "stats", NULL, NULL, &x->error);
    assert_non_null(stats);
    int64_t examples = percept_integer(percept_get(stats, "examples"));
    percept_free(stats);
    return examples;
}

static void pushes_reach_a_subscriber(void **state) {
    fixture *x = *state;
    percept_subscription *subscription = percept_subscribe(x->client, "snapshot/default/", &x->error);
    one_example(x->batch, 1);
    for (int i = 0; i < 500; i++)
        assert_true(percept_push(x->client, NULL, x->batch, &x->error));
    for (int64_t examples = 0; examples < 500;) {
        percept_value *snapshot = percept_receive(subscription, 60000, &x->error);
        assert_non_null(snapshot);
        examples = percept_integer(percept_get(snapshot, "examples"));
        percept_free(snapshot);
    }
    percept_unsubscribe(subscription);
    subscription = percept_subscribe(x->client, "snapshot/absent/", &x->error);
    assert_null(percept_receive(subscription, 1, &x->error));
    assert_string_equal(x->error.code, "timeout");
    percept_unsubscribe(subscription);
}

static void a_refusal_stops_the_pipeline_at_that_batch_and_the_client_goes_on(void **state) {
    fixture *x = *state;
    bool ok = true;
    for (int i = 0; ok && i < 1000; i++) {
        one_example(x->batch, i == 600 ? 7 : 1);
        ok = percept_learn(x->client, NULL, x->batch, &x->error);
    }
    assert_false(ok && percept_flush(x->client, &x->error));
    assert_string_equal(x->error.code, "bad_request");
    assert_int_equal(percept_acknowledged(x->client).examples, 600);
    one_example(x->batch, -1);
    assert_true(percept_learn(x->client, NULL, x->batch, &x->error));
    assert_int_equal(examples_of(x), 601);
}

static void a_model_that_is_made_anew_learns_from_the_same_client(void **state) {
    fixture *x = *state;
    one_example(x->batch, 1);
    for (int round = 0; round < 3; round++) {
        percept_free(percept_request(x->client, "create", "m", NULL, NULL));
        assert_true(percept_learn(x->client, "m", x->batch, &x->error));
        assert_true(percept_learn(x->client, NULL, x->batch, &x->error));
        assert_int_equal(examples_of(x), 1);
        percept_free(percept_request(x->client, "drop", "m", NULL, NULL));
        percept_free(percept_request(x->client, "drop", NULL, NULL, NULL));
    }
    assert_int_equal(percept_acknowledged(x->client).examples, 6);
}

static double score_of(fixture *x, size_t example) {
    percept_value *reply = percept_predict(x->client, NULL, x->batch, NULL, &x->error);
    assert_non_null(reply);
    double score = percept_number(percept_at(percept_get(reply, "scores"), example));
    percept_free(reply);
    return score;
}

static void borrowed_columns_are_named_features(void **state) {
    fixture *x = *state;
    const percept_column columns[] = {{"size", (float[]){NAN, 3}}, {"city", NULL, "\0Oslo", 6}};
    percept_batch_borrow_columns(x->batch, columns, 2);
    for (int i = 0; i < 2; i++) {
        percept_add_text(x->batch, i ? "view" : "");
        percept_set_label(x->batch, i);
        percept_end_example(x->batch);
    }
    assert_true(percept_learn(x->client, NULL, x->batch, &x->error));
    double by_column = score_of(x, 1);
    percept_add_number(x->batch, "size", 3);
    assert_null(percept_predict(x->client, NULL, x->batch, NULL, &x->error));
    assert_non_null(strstr(x->error.message, "no other features"));
    percept_batch_clear(x->batch);
    percept_add_number(x->batch, "size", 3);
    percept_add_category(x->batch, "city", "Oslo");
    percept_add_text(x->batch, "view");
    percept_end_example(x->batch);
    assert_true(by_column > 0);
    assert_near(score_of(x, 0), by_column, 0);
}

static void borrowed_targets_teach_what_set_ones_do(void **state) {
    fixture *x = *state;
    float values[] = {1, 2, 4};
    double targets[] = {10.5, 21, 39.25};
    const char *models[] = {"set", "borrowed"};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        percept_add_indexed(x->batch, NULL, &values[i], 1);
        percept_set_target(x->batch, targets[i]);
        percept_end_example(x->batch);
    }
    double predicted[2];
    for (size_t k = 0; k < 2; k++) {
        percept_free(percept_request(x->client, "create", models[k], "{\"task\": \"regress\"}", NULL));
        assert_true(percept_learn(x->client, models[k], x->batch, NULL) && percept_flush(x->client, NULL));
        percept_value *reply = percept_request(x->client, "predict", models[k], "{\"x\": [3]}", NULL);
        predicted[k] = percept_number(percept_at(percept_get(reply, "values"), 0));
        percept_free(reply);
        percept_batch_clear(x->batch);
        percept_batch_borrow(x->batch, &(percept_rows){.count = 3, .columns = 1, .values = values});
        percept_batch_borrow_targets(x->batch, targets);
    }
    assert_true(predicted[0] > targets[0]);
    assert_near(predicted[1], predicted[0], 0);
}

/* Its scores can be worked out by hand. */
static void use_average(fixture *x) {
    percept_value *reply =
        percept_request(x->client, "create", NULL, "{\"algorithm\": \"average\"}", &x->error);
    assert_non_null(reply);
    percept_free(reply);
}

static void borrowed_rows_may_start_inside_their_arrays(void **state) {
    fixture *x = *state;
    use_average(x);
    percept_batch_borrow(x->batch, &(percept_rows){.count = 1,
                                                   .indptr = (uint32_t[]){2, 3},
                                                   .indices = (uint32_t[]){5, 6, 1},
                                                   .labels = (int32_t[]){1},
                                                   .weights = (float[]){3}});
    assert_true(percept_learn(x->client, NULL, x->batch, &x->error));
    percept_batch_borrow(x->batch, &(percept_rows){.count = 1, .columns = 2, .values = (float[]){9, 2}});
    percept_value *reply = percept_predict(x->client, NULL, x->batch, NULL, &x->error);
    assert_near(percept_number(percept_at(percept_get(reply, "scores"), 0)), 3 * 2 + 3, 0);
    percept_free(reply);
}

enum { VERSIONS = 400, WIDTH = 3000, READERS = 3 };

typedef struct {
    percept_replica *replica;
    _Atomic uint64_t last_version;
    double seen[READERS][VERSIONS + 1];
    atomic_int readers;
    atomic_int failures;
} watch;

static percept_batch *probe(void) {
    percept_batch *batch = percept_batch_create();
    percept_add_indexed(batch, NULL, NULL, WIDTH);
    percept_end_example(batch);
    return batch;
}

static void *read_until_the_last(void *context) {
    watch *w = context;
    double *seen = w->seen[w->readers++];
    percept_batch *batch = probe();
    for (percept_replica_state state = {0}; state.version < w->last_version; sched_yield()) {
        double score = 0;
        percept_value *reply = percept_replica_predict(w->replica, batch, NULL);
        bool ok = reply != NULL && percept_replica_score(w->replica, batch, &score, 1, &state, NULL);
        w->failures += !ok || (seen[state.version] != 0 && seen[state.version] != score) ||
                       percept_replica_age_ms(w->replica) < 0;
        seen[state.version] = score;
        percept_free(reply);
    }
    percept_batch_destroy(batch);
    return NULL;
}

/* Each example moves hundreds of weights, and widens the model. */
static void change_model(fixture *x, uint32_t version) {
    if (version % 100 == 0) {
        percept_free(percept_request(x->client, "rollback", NULL, "{\"tag\": \"start\"}", NULL));
        return;
    }
    percept_batch_clear(x->batch);
    for (uint32_t index = version % 7; index < 30 * (version % 100); index += 7)
        percept_add_indexed(x->batch, &index, &(float){(float)(index % 5) - 1.7F}, 1);
    percept_set_label(x->batch, version % 2);
    percept_end_example(x->batch);
    assert_true(percept_learn(x->client, NULL, x->batch, &x->error));
}

static void threads_never_see_half_an_update_of_a_replica(void **state) {
    fixture *x = *state;
    percept_free(percept_request(x->client, "save", NULL, "{\"tag\": \"start\"}", NULL));
    watch w = {percept_replica_create(x->client, NULL, &x->error), VERSIONS};
    assert_non_null(w.replica);
    pthread_t readers[READERS];
    for (int i = 0; i < READERS; i++)
        pthread_create(&readers[i], NULL, read_until_the_last, &w);
    double expected[VERSIONS + 1] = {0};
    percept_batch *batch = probe();
    for (uint32_t version = 1; version <= VERSIONS; version++) {
        change_model(x, version);
        percept_value *reply = percept_predict(x->client, NULL, batch, NULL, &x->error);
        assert_int_equal(percept_integer(percept_get(reply, "version")), version);
        expected[version] = percept_number(percept_at(percept_get(reply, "scores"), 0));
        percept_free(reply);
        while (version % 10 == 9 && percept_replica_status(w.replica).version < version)
            sched_yield();
    }
    /* The readers took their rows of `seen` in the order that they started, so all must end first. */
    for (int i = 0; i < READERS; i++)
        pthread_join(readers[i], NULL);
    size_t compared = 0;
    for (int i = 0; i < READERS; i++) {
        for (size_t version = 0; version <= VERSIONS; version++)
            if (w.seen[i][version] != 0 && ++compared)
                assert_near(w.seen[i][version], expected[version], 0);
    }
    assert_true(compared > 0 && w.failures == 0);
    percept_batch_destroy(batch);
    percept_replica_destroy(w.replica);
}

static void a_replica_reads_odd_rows_as_the_daemon_does(void **state) {
    fixture *x = *state;
    use_average(x);
    one_example(x->batch, 1);
    assert_true(percept_learn(x->client, NULL, x->batch, &x->error) && percept_flush(x->client, &x->error));
    assert_null(percept_replica_create(x->client, "absent", &x->error));
    assert_string_equal(x->error.code, "unknown_model");
    percept_replica *replica = percept_replica_create(x->client, NULL, &x->error);
    float values[] = {1, 9, 9, 1, 1};
    percept_batch_borrow(x->batch, &(percept_rows){2, 0, (uint32_t[]){0, 2, 5},
                                                   (uint32_t[]){1, 1 << 27, 1 << 27, 1, 0}, values});
    double scores[2];
    assert_true(percept_replica_score(replica, x->batch, scores, 2, NULL, &x->error));
    assert_true(scores[0] == 3 && scores[1] == 4);
    assert_false(percept_replica_score(replica, x->batch, scores, 1, NULL, &x->error));
    assert_string_equal(x->error.code, "too_large");
    values[1] = NAN;
    assert_false(percept_replica_score(replica, x->batch, scores, 2, NULL, &x->error));
    assert_string_equal(x->error.code, "bad_request");
    percept_replica_destroy(replica);
}

enum { DENSE_ROWS = 50, DENSE_WIDTH = 1500 };

/* Two values in three are zero. The rows that are scored reach past the indices that the model has. */
static void compare_dense_scores(fixture *x, const char *name) {
    static float values[DENSE_ROWS * DENSE_WIDTH];
    int32_t labels[DENSE_ROWS];
    uint64_t seed = 7;
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        values[i] = random_bits(&seed) % 3 == 0 ? (float)random_real(&seed) : 0;
        labels[i % DENSE_ROWS] = values[i] > 0;
    }
    percept_batch_borrow(x->batch, &(percept_rows){DENSE_ROWS, 1020, .values = values, .labels = labels});
    assert_true(percept_learn(x->client, name, x->batch, &x->error) && percept_flush(x->client, &x->error));
    percept_replica *replica = percept_replica_create(x->client, name, &x->error);
    percept_batch_borrow(x->batch, &(percept_rows){DENSE_ROWS, DENSE_WIDTH, .values = values});
    double scores[DENSE_ROWS];
    assert_true(percept_replica_score(replica, x->batch, scores, DENSE_ROWS, NULL, &x->error));
    percept_value *reply = percept_predict(x->client, name, x->batch, NULL, &x->error);
    for (size_t i = 0; i < DENSE_ROWS; i++)
        assert_near(scores[i], percept_number(percept_at(percept_get(reply, "scores"), i)), 0);
    percept_free(reply);
    percept_replica_destroy(replica);
}

static void a_replica_gives_the_bits_of_the_daemon_for_every_learner(void **state) {
    fixture *x = *state;
    for (const algorithm *const *l = algorithms; *l != NULL; l++) {
        char given[64];
        snprintf(given, sizeof given, "{\"algorithm\": \"%s\"}", (*l)->name);
        percept_free(percept_request(x->client, "create", (*l)->name, given, NULL));
        compare_dense_scores(x, (*l)->name);
    }
}

static percept_batch *two_actions(void) {
    percept_batch *actions = percept_batch_create();
    for (int k = 0; k < 2; k++) {
        percept_set_action_id(actions, k == 0 ? "plain" : "bold");
        percept_add_number(actions, "size", 10 + k);
        percept_end_example(actions);
    }
    return actions;
}

static bool is_bold(const percept_value *choice) {
    size_t size = 0;
    const char *id = percept_bytes(percept_get(choice, "action"), &size);
    return span_is((span){id, size}, "bold");
}

static void a_replica_s_logged_choices_teach_the_daemon_which_then_chooses_alike(void **state) {
    enum { ROUNDS = 60 };
    fixture *x = *state;
    percept_free(percept_request(x->client, "create", NULL, "{\"task\": \"choose\"}", NULL));
    percept_replica *replica = percept_replica_create(x->client, NULL, NULL);
    percept_batch *actions = two_actions();
    percept_batch *decisions = percept_batch_create();
    percept_add_category(x->batch, "device", "phone");
    percept_end_example(x->batch);
    for (int round = 0; round < ROUNDS; round++) {
        percept_value *choice = percept_replica_choose(replica, x->batch, actions, NULL);
        assert_true(percept_add_decision(decisions, x->batch, actions, choice, is_bold(choice), NULL));
        percept_free(choice);
    }
    assert_false(percept_add_json(decisions, "[", &x->error));
    assert_true(percept_add_json(decisions, "{\"actions\": [1], \"action\": 1, \"reward\": 0}", NULL));
    assert_true(percept_learn(x->client, NULL, decisions, NULL) && percept_flush(x->client, NULL));
    while (percept_replica_status(replica).examples < ROUNDS + 1)
        sched_yield();

    percept_batch_clear(x->batch);
    percept_add_category(x->batch, "device", "phone");
    percept_set_label_key(x->batch, "view-1");
    percept_end_example(x->batch);
    percept_value *both[] = {percept_choose(x->client, NULL, x->batch, actions, NULL, NULL),
                             percept_replica_choose(replica, x->batch, actions, NULL)};
    assert_true(is_bold(both[0]) == is_bold(both[1]));
    double probability = percept_number(percept_get(both[0], "probability"));
    assert_near(probability, percept_number(percept_get(both[1], "probability")), 0);
    assert_true(is_bold(both[0]) ? probability > 0.9 : probability < 0.1);
    percept_free(percept_reward(x->client, NULL, "view-1", 1, NULL));
    assert_int_equal(examples_of(x), ROUNDS + 2);
    assert_null(percept_reward(x->client, NULL, NULL, 1, &x->error));
    assert_string_equal(x->error.message, "the key is missing");
    assert_null(percept_choose(x->client, NULL, actions, actions, NULL, &x->error));
    assert_string_equal(x->error.message, "the context has 2 examples, and must have one");
    percept_free(both[0]);
    percept_free(both[1]);
    percept_batch_destroy(decisions);
    percept_batch_destroy(actions);
    percept_replica_destroy(replica);
}

#define WITH_DAEMON(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

RUN(WITH_DAEMON(pushes_reach_a_subscriber), WITH_DAEMON(threads_never_see_half_an_update_of_a_replica),
    WITH_DAEMON(a_replica_gives_the_bits_of_the_daemon_for_every_learner),
    WITH_DAEMON(a_replica_s_logged_choices_teach_the_daemon_which_then_chooses_alike),
    WITH_DAEMON(a_replica_reads_odd_rows_as_the_daemon_does),
    WITH_DAEMON(a_refusal_stops_the_pipeline_at_that_batch_and_the_client_goes_on),
    WITH_DAEMON(a_model_that_is_made_anew_learns_from_the_same_client),
    WITH_DAEMON(borrowed_columns_are_named_features), WITH_DAEMON(borrowed_targets_teach_what_set_ones_do),
    WITH_DAEMON(borrowed_rows_may_start_inside_their_arrays))
