/* What a client decodes: snapshots and other messages from a daemon. */
#include "clients/c/value.h"
#include "proto/tasks/form.h"
#include "tests/fuzz/fuzz.h"

static void follow(const object *delta) {
    fault f;
    mirror *m = mirror_create(delta, &f);
    if (m == NULL)
        return;
    double *scores = calloc(m->shape.outputs + 1, sizeof *scores);
    mirror_apply(m, delta, &f);
    SCOPED(completed_rows_fini) completed_rows room = {0};
    mirror_score(m, &(row){(uint32_t[]){1, 70000}, NULL, 2}, &room, scores);
    free(scores);
    mirror_destroy(m);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    zmq_msg_t frame;
    zmq_msg_init_data(&frame, (void *)data, size, NULL, NULL);
    percept_value *message = value_from_frame(&frame, NULL);
    for (size_t i = 0; i < percept_count(message); i++)
        percept_integer(percept_at(message, i));
    free(percept_json(message));
    follow(value_object(message));
    percept_free(message);
    zmq_msg_close(&frame);
    return 0;
}
