/* Several messages to one engine. Each follows a byte that picks its sender and rights, and its size in 16
 * bits. */
#include "tests/fuzz/fuzz.h"
#include "tests/unit/caller.h"

enum { HEAD_BYTES = 3, MEMORY_BYTES = 4 << 20 };

static void check_answers(const caller *c) {
    const exchange *const *all = BUFFER_ITEMS(&c->exchanges, const exchange *);
    for (size_t i = 0; i < BUFFER_COUNT(&c->exchanges, exchange *); i++) {
        if (all[i]->request.pushed)
            continue;
        if (object_get(&all[i]->fields, "ok") == NULL)
            abort();
        for (size_t earlier = 0; earlier < i; earlier++)
            if (span_equal(all[earlier]->request.sender, all[i]->request.sender) &&
                all[earlier]->answer_number > all[i]->answer_number)
                abort();
    }
    if (engine_count(c->engine).model_bytes > MEMORY_BYTES + (64 << 10))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const senders[] = {"a", "b", "c", NULL};
    caller c;
    caller_init(&c, 2, MEMORY_BYTES, NULL);
    while (size >= HEAD_BYTES) {
        size_t length = size_min((size_t)data[1] | (size_t)data[2] << 8, size - HEAD_BYTES);
        unsigned rights = ALL_RIGHTS & ~(unsigned)(data[0] >> 2);
        caller_submit(&c, senders[data[0] & 3], rights, (span){(const char *)data + HEAD_BYTES, length});
        data += HEAD_BYTES + length;
        size -= HEAD_BYTES + length;
    }
    caller_settle(&c);
    check_answers(&c);
    caller_fini(&c);
    return 0;
}
