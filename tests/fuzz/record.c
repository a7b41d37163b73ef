/* Stored records, one after another as the store would give them. */
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fault f;
    replay r = {.room = FUZZ_ROOM, .foreign = true};
    exercise(replay_finish(&r, replay_run(&r, (span){(const char *)data, size}, &f), &f));
    return 0;
}
