/* Scores inside this process, from a live copy of the model that client.c taught. */
#include <percept/percept.h>

#include <stdio.h>

static bool judge(percept_replica *replica, percept_batch *batch, percept_error *error) {
    percept_add_text(batch, "A free prize for you");
    percept_end_example(batch);
    double score = 0;
    percept_replica_state state;
    if (!percept_replica_score(replica, batch, &score, 1, &state, error))
        return false;
    printf("%s, from version %llu, %lld ms old\n", score > 0 ? "spam" : "ham",
           (unsigned long long)state.version, (long long)percept_replica_age_ms(replica));
    return true;
}

int main(void) {
    percept_error error = {.message = "out of memory"};
    percept_client *client = percept_connect(NULL, &error);
    percept_replica *replica = client ? percept_replica_create(client, "mail", &error) : NULL;
    percept_disconnect(client);
    percept_batch *batch = percept_batch_create();
    bool ok = replica && batch && judge(replica, batch, &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    percept_batch_destroy(batch);
    percept_replica_destroy(replica);
    return ok ? 0 : 1;
}
