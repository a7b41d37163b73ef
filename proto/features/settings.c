#include "proto/features/settings.h"

#include "proto/base/hash.h"

enum { MAX_CROSS_NAME_BYTES = 1024 };

const setting setting_bits = {"bits", "names and words are hashed into 2^N weights", SETTING_COUNT, 20, 1,
                              28};
const setting setting_ngrams = {"ngrams",  "runs of up to N words are features too", SETTING_COUNT, 1, 1,
                                MAX_NGRAMS};
const setting setting_word_counts = {"word_counts", "a word's value is how often it comes, not 1",
                                     SETTING_SWITCH};
const setting setting_crosses = {"crosses", "pairs of named fields whose products are features too",
                                 SETTING_PAIRS, .default_text = "none"};

/* It is stored and reported, but nobody can choose it. */
static const setting tokeniser_version = {"tokeniser",       NULL, SETTING_COUNT,
                                          TOKENISER_VERSION, 1,    TOKENISER_VERSION};

static bool read_cross_name(feature_settings *s, const object *o, crossed_field *field, fault *f) {
    scoped_buffer scratch = {0};
    span name;
    bool ok =
        read_text(o, "a name in crosses", &name, f) &&
        (name.size <= MAX_CROSS_NAME_BYTES ||
         fail(f, FAULT_TOO_LARGE, "a name in crosses is over the limit of %d bytes", MAX_CROSS_NAME_BYTES)) &&
        fold_name(&name, &scratch, f);
    if (ok) {
        pack_text(&s->cross_names, name);
        *field = (crossed_field){hash_name(name), s->cross_names.size - name.size, name.size};
    }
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

bool feature_settings_read(feature_settings *s, const object *map, fault *f) {
    double bits = 0;
    double ngrams = 0;
    double word_counts = 0;
    *s = (feature_settings){0};
    if (!setting_read(&setting_bits, map, &bits, f) || !setting_read(&setting_ngrams, map, &ngrams, f))
        return false;
    if (!setting_read(&tokeniser_version, map, &(double){0}, f) ||
        !setting_read(&setting_word_counts, map, &word_counts, f))
        return false;
    *s = (feature_settings){(unsigned)bits, (unsigned)ngrams, word_counts != 0};
    if (!roles_read(&s->roles, object_get(map, setting_roles.name), f) ||
        !absent_read(&s->absent, object_get(map, setting_absent.name), f))
        return false;
    const object *crosses = object_get(map, setting_crosses.name);
    return crosses == NULL || read_crosses(s, crosses, f);
}

void feature_settings_pack_crosses(const feature_settings *s, fields *map) {
    if (s->cross_names.size > 0)
        buffer_append(field(map, setting_crosses.name), s->cross_names.data, s->cross_names.size);
    else
        pack_array(field(map, setting_crosses.name), 0);
}

void feature_settings_pack(const feature_settings *s, fields *map) {
    setting_pack(&setting_bits, s->bits, map);
    setting_pack(&setting_ngrams, s->ngrams, map);
    setting_pack(&setting_word_counts, s->word_counts, map);
    feature_settings_pack_crosses(s, map);
    roles_pack(&s->roles, field(map, setting_roles.name));
    absent_pack(&s->absent, field(map, setting_absent.name));
    setting_pack(&tokeniser_version, TOKENISER_VERSION, map);
}

bool feature_settings_equal(const feature_settings *a, const feature_settings *b) {
    return a->bits == b->bits && a->ngrams == b->ngrams && a->word_counts == b->word_counts &&
           span_equal(buffer_span(&a->crosses), buffer_span(&b->crosses));
}

void feature_settings_fini(feature_settings *s) {
    BUFFERS_DO(buffer_fini, &s->crosses, &s->cross_names);
    roles_fini(&s->roles);
    absent_fini(&s->absent);
}
