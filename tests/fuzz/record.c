/* Stored records, one after another as the store would give them. */
#include "daemon/replication/cursors.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fault f;
    fuzz_room room;
    replay r = {.resources = room_of(&room), .foreign = true};
    exercise(replay_finish(&r, replay_run(&r, (span){(const char *)data, size}, &f), &f));
    cursors all = {0};
    cursors_read(&all, (span){(const char *)data, size}, &f);
    dict_fini(&all.by_model);
    return 0;
}
