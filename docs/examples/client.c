#include <percept/percept.h>

#include <stdio.h>

static bool teach(percept_client *client, percept_batch *batch, percept_error *error) {
    const char *mail[][2] = {{"spam", "Win a free prize"}, {"ham", "Lunch at noon?"}};
    for (int i = 0; i < 2; i++) {
        percept_set_label_text(batch, mail[i][0]);
        percept_add_text(batch, mail[i][1]);
        percept_end_example(batch);
    }
    percept_value *created =
        percept_request(client, "create", "mail", "{\"classes\": [\"ham\", \"spam\"]}", error);
    percept_free(created);
    return created && percept_learn(client, "mail", batch, error) && percept_flush(client, error);
}

static bool ask(percept_client *client, percept_batch *batch, percept_error *error) {
    percept_batch_clear(batch);
    percept_add_text(batch, "A free prize for you");
    percept_end_example(batch);
    percept_value *reply = percept_predict(client, "mail", batch, NULL, error);
    size_t size = 0;
    const char *label = percept_bytes(percept_at(percept_get(reply, "labels"), 0), &size);
    printf("%.*s\n", (int)size, label);
    percept_free(reply);
    return reply != NULL;
}

int main(void) {
    percept_error error = {.message = "out of memory"};
    percept_client *client = percept_connect(NULL, &error);
    percept_batch *batch = percept_batch_create();
    bool ok = client && batch && teach(client, batch, &error) && ask(client, batch, &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    percept_batch_destroy(batch);
    percept_disconnect(client);
    return ok ? 0 : 1;
}
