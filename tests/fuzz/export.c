/* An export as it is, and with a checksum added so that the fuzzer gets past it. */
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/fuzz.h"

#include <xxhash.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fault f;
    buffer file = {0};
    exercise(export_read((span){(const char *)data, size}, room_of(&(fuzz_room){0}), &f));
    buffer_append(&file, data, size);
    buffer_append(&file, &(uint64_t){XXH3_64bits(data, size)}, sizeof(uint64_t));
    exercise(export_read(buffer_span(&file), room_of(&(fuzz_room){0}), &f));
    buffer_fini(&file);
    return 0;
}
