/* The records of a model's keys, one after another; and the same bytes as what an earlier release stored. */
#include "daemon/migrations/migrations.h"
#include "daemon/migrations/records/former.h"
#include "daemon/models/feedback/key_record.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/keyed.h"

/* Every page has the rows of two keys, whose parts are the input. */
static bool read_page(void *context, uint64_t position, buffer *bytes, uint64_t *last, fault *f) {
    span parts = *(const span *)context;
    char size[LONGEST_VARINT];
    for (int i = 0; i < 2; i++) {
        buffer_append(bytes, size, (size_t)(put_varint(size, parts.size) - size));
        buffer_append(bytes, parts.data, parts.size);
    }
    *last = position + 1;
    return !bytes->failed || fail_memory(f);
}

static bool load(keyed *k, span input, fault *f) {
    unpacker u = {0};
    bool ok = true;
    for (span record; ok && span_take_sized(&input, &record);)
        ok = key_record_apply(k->call.feedback, record, &u, f);
    unpacker_fini(&u);
    key_record_end_loading(k->call.feedback, &k->call.model->settings, false);
    return ok;
}

static bool migrate(keyed *k, span input, fault *f) {
    model *m = k->call.model;
    buffer_append(&former_parts_of(m)->keys, input.data, input.size);
    return migrate_keys(k->call.feedback, &m, 1, f);
}

static void use_keys(span input, bool (*fill)(keyed *, span, fault *)) {
    settings s;
    fault f;
    fuzz_room room;
    workspace w = {.resources = room_of(&room)};
    model *m = settings_merge(&s, NULL, NULL, &f) ? model_create(&s, &f) : NULL;
    keyed k;
    keyed_init(&k, m, &w, true);
    k.call.source = (page_source){read_page, &input};
    if (m != NULL && fill(&k, input, &f))
        feedback_advance(keyed_at(&k, 4000000000000), &f);
    keyed_fini(&k);
    workspace_fini(&w);
    model_destroy(m);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    use_keys((span){(const char *)data, size}, load);
    use_keys((span){(const char *)data, size}, migrate);
    return 0;
}
