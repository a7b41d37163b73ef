#include "proto/features/settings.h"

#include "proto/features/hash.h"

enum { DEFAULT_BITS = 20, MAX_BITS = 28, MAX_CROSS_NAME_BYTES = 1024 };

static bool read_cross_name(feature_settings *s, const object *o, uint64_t *hash, fault *f) {
    buffer scratch = {0};
    span name;
    bool ok =
        read_text(o, "a name in crosses", &name, f) &&
        (name.size <= MAX_CROSS_NAME_BYTES ||
         fail(f, FAULT_TOO_LARGE, "a name in crosses is over the limit of %d bytes", MAX_CROSS_NAME_BYTES)) &&
        fold_name(&name, &scratch, f);
    if (ok) {
        *hash = hash_name(name);
        pack_text(&s->cross_names, name);
    }
    buffer_fini(&scratch);
    return ok;
}

static bool read_crosses(feature_settings *s, const object *list, fault *f) {
    if (!read_type(list, "crosses", MSGPACK_OBJECT_ARRAY, f))
        return false;
    if (list->via.array.size > MAX_CROSSES)
        return fail(f, FAULT_TOO_LARGE, "crosses has more than the limit of %d pairs", MAX_CROSSES);
    pack_array(&s->cross_names, list->via.array.size);
    for (uint32_t i = 0; i < list->via.array.size; i++) {
        const object *names = &list->via.array.ptr[i];
        if (names->type != MSGPACK_OBJECT_ARRAY || names->via.array.size != 2)
            return refuse(f, "crosses[%u] must be a pair of names", i);
        cross c;
        pack_array(&s->cross_names, 2);
        if (!read_cross_name(s, &names->via.array.ptr[0], &c.left, f) ||
            !read_cross_name(s, &names->via.array.ptr[1], &c.right, f))
            return false;
        buffer_append(&s->crosses, &c, sizeof c);
    }
    return !(s->crosses.failed || s->cross_names.failed) || fail_memory(f);
}

static bool read_count(const object *map, const char *key, unsigned most, unsigned *value, fault *f) {
    const object *given = object_get(map, key);
    uint64_t number = *value;
    bool ok = given == NULL || read_uint(given, key, 1, most, &number, f);
    *value = (unsigned)number;
    return ok;
}

bool feature_settings_read(feature_settings *s, const object *map, fault *f) {
    *s = (feature_settings){.bits = DEFAULT_BITS, .ngrams = 1};
    const object *word_counts = object_get(map, "word_counts");
    const object *crosses = object_get(map, "crosses");
    unsigned tokeniser = TOKENISER_VERSION;
    return read_count(map, "bits", MAX_BITS, &s->bits, f) &&
           read_count(map, "ngrams", MAX_NGRAMS, &s->ngrams, f) &&
           read_count(map, "tokeniser", TOKENISER_VERSION, &tokeniser, f) &&
           (word_counts == NULL || read_bool(word_counts, "word_counts", &s->word_counts, f)) &&
           (crosses == NULL || read_crosses(s, crosses, f));
}

void feature_settings_pack(const feature_settings *s, fields *map) {
    pack_uint(field(map, "bits"), s->bits);
    pack_uint(field(map, "ngrams"), s->ngrams);
    pack_bool(field(map, "word_counts"), s->word_counts);
    if (s->cross_names.size > 0)
        buffer_append(field(map, "crosses"), s->cross_names.data, s->cross_names.size);
    else
        pack_array(field(map, "crosses"), 0);
    pack_uint(field(map, "tokeniser"), TOKENISER_VERSION);
}

bool feature_settings_equal(const feature_settings *a, const feature_settings *b) {
    return a->bits == b->bits && a->ngrams == b->ngrams && a->word_counts == b->word_counts &&
           span_equal(buffer_span(&a->crosses), buffer_span(&b->crosses));
}

void feature_settings_fini(feature_settings *s) {
    buffer_fini(&s->crosses);
    buffer_fini(&s->cross_names);
}
