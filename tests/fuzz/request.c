/* One map serves as a model's settings, and then as examples to learn, predict, explain, choose from and
 * label. */
#include "proto/wire/guard.h"
#include "proto/wire/peek.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/keyed.h"

static bool read_as_task(const model *m, batch *b, const object *request, batch_options options, fault *f) {
    options.targets = m->settings.task->form->targets;
    return batch_read(b, request, options, f);
}

static void use_examples(model *m, const object *request, fault *f) {
    batch b = {0};
    fuzz_room room;
    workspace w = {.resources = room_of(&room)};
    buffer out = {0};
    fields reply = fields_open(&out);
    keyed k;
    keyed_init(&k, m, &w, true);
    for (int round = 0; round < 2; round++)
        if (read_as_task(m, &b, request, (batch_options){&m->settings.features, .labelled = true}, f))
            model_learn_request(m, &b, &w, &(bool){false}, f);
    for (size_t explained = 0; explained < 2; explained++) {
        if (!read_as_task(m, &b, request, (batch_options){&m->settings.features, .named = explained}, f))
            continue;
        bool is_predicted = model_predict(m, &b, (prediction_extras){explained, 2}, &w, &reply, f);
        if (b.keys != NULL && b.targets.has_offers && b.count == 1)
            feedback_choose(keyed_at(&k, 1), &b, &reply, f);
        else if (b.keys != NULL && !b.targets.has_offers && is_predicted)
            keyed_predict(keyed_at(&k, 1), &b, &reply, f);
    }
    if (read_as_task(m, &b, request, (batch_options){.labelled = true, .by_key = true}, f))
        feedback_label(keyed_at(&k, 2), &b, &reply, f);
    feedback_advance(keyed_at(&k, 1000000000000), f);
    keyed_fini(&k);
    buffer_fini(&out);
    workspace_fini(&w);
    batch_fini(&b);
}

/* The engine decodes without the guard what peeking has passed. */
static void compare_checks(span message) {
    peek p = peek_map(message);
    if (peek_check_rest(&p) && !guard_message(message, MAX_ITEMS, &(fault){0}))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    compare_checks((span){(const char *)data, size});
    unpacker u = {0};
    object request;
    settings s;
    fault f = {0};
    if (unpack_map(&u, (span){(const char *)data, size}, MAX_ITEMS, &request, &f) &&
        settings_merge(&s, NULL, &request, &f)) {
        model *m = model_create(&s, &f);
        model_annotate(m, &request, true, (resources){0}, &(bool){0}, &f);
        use_examples(m, &request, &f);
        exercise(m);
    }
    if (!text_is_valid(span_of(f.message)))
        abort();
    unpacker_fini(&u);
    return 0;
}
