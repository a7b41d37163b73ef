/* One checkpoint record, and then log records. */
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fault f;
    fuzz_room room;
    replay r = {.resources = room_of(&room), .foreign = true};
    span rest = {(const char *)data, size};
    span record;
    bool ok = span_take_sized(&rest, &record) && replay_record(&r, record, &f);
    r = (replay){.model = replay_finish(&r, ok, &f), .resources = r.resources};
    for (ok = r.model != NULL; ok && span_take_sized(&rest, &record);)
        ok = replay_log_record(&r, record, &f);
    model_destroy(replay_finish(&r, ok, &f));
    return 0;
}
