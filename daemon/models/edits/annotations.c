/* What `annotate` changes on a live model: its notes, the roles of its fields, and its words for no value. */
#include "daemon/models/model.h"

#include "proto/base/hash.h"

enum { WORK_PER_ROLE_BYTE = 4 };

/* What a request would leave the model with. */
typedef struct {
    buffer notes;
    role_table roles;
    absent_words absent;
} annotations;

static bool pack_notes(const object *notes, buffer *packed, fault *f) {
    if (!read_type(notes, "notes", MSGPACK_OBJECT_MAP, f))
        return false;
    pack_object(packed, notes);
    if (packed->failed)
        return fail_memory(f);
    return packed->size <= MAX_NOTES_BYTES ||
           fail(f, FAULT_TOO_LARGE, "notes are over the limit of %d bytes", MAX_NOTES_BYTES);
}

static size_t growth(size_t before, size_t after) {
    return after - size_min(after, before);
}

static void replace_notes(model *m, buffer *packed) {
    buffer_fini(&m->notes);
    m->notes = buffer_take(packed);
    m->edits++;
}

bool model_set_notes(model *m, const object *notes, resources r, fault *f) {
    scoped_buffer packed = {0};
    bool ok = pack_notes(notes, &packed, f) && resources_take(r, growth(m->notes.size, packed.size), f);
    if (ok)
        replace_notes(m, &packed);
    return ok;
}

/* A field may be left out or taken in at any time, but what was learned from it as one kind is of no use to
 * another. */
static bool check_kinds_stay(const model *m, const role_table *wanted, fault *f) {
    if (model_examples(m) == 0)
        return true;
    DICT_EACH (named_role, present, &m->settings.features.roles.by_name) {
        field_kind before = present->role.kind;
        field_kind after = roles_find(wanted, present->hash)->role.kind;
        if (before != after && before != FIELD_IGNORED && after != FIELD_IGNORED)
            return fail(f, FAULT_MODEL_EXISTS, "roles: the model has already learned from %s as %s",
                        QUOTE(dict_key(present)), role_spell(present->role).text);
    }
    return true;
}

static bool read_annotations(const model *m, const object *request, annotations *wanted, resources r,
                             fault *f) {
    const role_table *present = &m->settings.features.roles;
    const object *notes = object_get(request, "notes");
    const object *roles = object_get(request, setting_roles.name);
    const object *absent = object_get(request, setting_absent.name);
    if (!pace_allows(r.pace, roles_bytes(present) * WORK_PER_ROLE_BYTE, f))
        return false;
    if ((notes != NULL || (roles == NULL && absent == NULL)) && !pack_notes(notes, &wanted->notes, f))
        return false;
    if (!roles_copy(&wanted->roles, present, f) || !roles_read(&wanted->roles, roles, f) ||
        !check_kinds_stay(m, &wanted->roles, f) || !absent_read(&wanted->absent, absent, f))
        return false;
    return resources_take(r,
                          growth(m->notes.size, wanted->notes.size) +
                              growth(roles_bytes(present), roles_bytes(&wanted->roles)),
                          f);
}

static uint64_t hash_of_reading(const role_table *roles, const absent_words *absent) {
    uint64_t hash = 0;
    DICT_EACH (named_role, entry, &roles->by_name)
        hash = hash_after(hash + entry->hash, span_of(role_spell(entry->role).text));
    DICT_EACH (char, word, &absent->words)
        hash = hash_after(hash, dict_key(word));
    return hash + absent->is_given;
}

bool model_annotate(model *m, const object *request, bool may_read_otherwise, resources r,
                    bool *reads_otherwise, fault *f) {
    feature_settings *s = &m->settings.features;
    bool gives_absent = object_get(request, setting_absent.name) != NULL;
    annotations wanted = {0};
    bool ok = read_annotations(m, request, &wanted, r, f);
    *reads_otherwise = ok && hash_of_reading(&wanted.roles, gives_absent ? &wanted.absent : &s->absent) !=
                                 hash_of_reading(&s->roles, &s->absent);
    if (*reads_otherwise && !may_read_otherwise)
        ok = fail(f, FAULT_FORBIDDEN,
                  "the model has learned, so new roles or words for no value need the right \"admin\", which "
                  "this key lacks");
    if (ok) {
        roles_fini(&s->roles);
        s->roles = wanted.roles;
        wanted.roles = (role_table){0};
        m->edits++;
    }
    if (ok && wanted.notes.size > 0)
        replace_notes(m, &wanted.notes);
    if (ok && gives_absent) {
        absent_fini(&s->absent);
        s->absent = wanted.absent;
        wanted.absent = (absent_words){0};
    }
    absent_fini(&wanted.absent);
    roles_fini(&wanted.roles);
    buffer_fini(&wanted.notes);
    return ok;
}
