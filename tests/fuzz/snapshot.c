/* What a client decodes: snapshots and other messages from a daemon. */
#include "clients/c/value.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    zmq_msg_t frame;
    zmq_msg_init_data(&frame, (void *)data, size, NULL, NULL);
    percept_value *message = value_from_frame(&frame, NULL);
    for (size_t i = 0; i < percept_count(message); i++)
        percept_integer(percept_at(message, i));
    free(percept_json(message));
    percept_free(message);
    zmq_msg_close(&frame);
    return 0;
}
