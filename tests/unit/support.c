#include "tests/unit/support.h"

#include <jansson.h>

// NOLINTNEXTLINE(misc-no-recursion)
static void pack_json(buffer *out, json_t *json) {
    if (json_is_object(json))
        pack_map(out, json_object_size(json));
    else if (json_is_array(json))
        pack_array(out, json_array_size(json));
    else if (json_is_string(json))
        pack_text(out, span_of(json_string_value(json)));
    else if (json_is_integer(json))
        pack_int(out, json_integer_value(json));
    else if (json_is_real(json))
        pack_double(out, json_real_value(json));
    else
        pack_bool(out, json_is_true(json));
    for (size_t i = 0; i < json_array_size(json); i++)
        pack_json(out, json_array_get(json, i));
    for (void *at = json_object_iter(json); at != NULL; at = json_object_iter_next(json, at)) {
        const char *key = json_object_iter_key(at);
        if (key[0] == '#')
            pack_int(out, strtoll(key + 1, NULL, 10));
        else
            pack_text(out, span_of(key));
        pack_json(out, json_object_iter_value(at));
    }
}

message *message_create(const char *json) {
    char *text = strdup(json);
    for (char *quote = text; (quote = strchr(quote, '\'')) != NULL;)
        *quote = '"';
    json_t *parsed = json_loads(text, 0, NULL);
    assert_non_null(parsed);
    message *m = calloc(1, sizeof *m);
    pack_json(&m->bytes, parsed);
    fault f;
    assert_true(unpack_map(&m->unpacker, buffer_span(&m->bytes), SIZE_MAX, &m->map, &f));
    json_decref(parsed);
    free(text);
    return m;
}

void message_destroy(message *m) {
    unpacker_fini(&m->unpacker);
    buffer_fini(&m->bytes);
    free(m);
}

model *model_from(const char *settings_json) {
    message *given = message_create(settings_json);
    settings s;
    fault f;
    assert_true(settings_merge(&s, NULL, &given->map, &f));
    message_destroy(given);
    return model_create(&s, &f);
}

bool try_learning(model *m, const char *request_json, size_t room, fault *f) {
    message *request = message_create(request_json);
    batch b = {0};
    budget limit;
    budget_init(&limit, room);
    account memory = account_for_model(&limit);
    workspace w = {.resources.memory = &memory};
    batch_options options = {&m->settings.features, .labelled = true,
                             .targets = m->settings.task->form->targets};
    bool ok = batch_read(&b, &request->map, options, f) && model_learn(m, &b, NULL, &w, f);
    workspace_fini(&w);
    batch_fini(&b);
    message_destroy(request);
    return ok;
}

void teach(model *m, const char *request_json) {
    fault f = {0};
    if (!try_learning(m, request_json, NO_MEMORY_LIMIT, &f))
        assert_string_equal(f.message, "");
}

void teach_noise(model *m, uint64_t *seed, size_t count, uint32_t width, int classes) {
    enum { FEATURES = 12 };
    workspace w = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t indices[FEATURES];
        float values[FEATURES];
        for (uint32_t j = 0; j < FEATURES; j++) {
            indices[j] = j * (width / FEATURES) + (uint32_t)(random_bits(seed) % (width / FEATURES));
            values[j] = (float)random_real(seed);
        }
        int32_t y = (int32_t)(random_bits(seed) % (uint64_t)classes);
        batch b = {.count = 1,
                   .rows = &(row){indices, values, FEATURES},
                   .nonzeros = FEATURES,
                   .width = indices[FEATURES - 1] + 1,
                   .codes = &y};
        assert_true(model_learn(m, &b, NULL, &w, &(fault){0}));
    }
    workspace_fini(&w);
}

void assert_same_state(model *a, model *b) {
    buffer x = {0};
    buffer y = {0};
    assert_true(export_write(a, (export_options){0}, NULL, &x, &(fault){0}) &&
                export_write(b, (export_options){0}, NULL, &y, &(fault){0}));
    assert_true(span_equal(buffer_span(&x), buffer_span(&y)));
    buffer_fini(&x);
    buffer_fini(&y);
}

void assert_near(double actual, double expected, double tolerance) {
    if (fabs(actual - expected) <= tolerance * fmax(1, fabs(expected)))
        return;
    print_error("%.17g is not %.17g\n", actual, expected);
    assert_true(false);
}

void assert_mentions(const fault *f, const char *words) {
    if (strstr(f->message, words) == NULL)
        assert_string_equal(f->message, words);
}

uint64_t random_bits(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 24) ^ (*seed >> 47);
}

double random_real(uint64_t *seed) {
    return (double)(random_bits(seed) % (1U << 30)) / (1U << 29) - 1;
}
