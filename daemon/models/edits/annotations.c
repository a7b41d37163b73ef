/* What `annotate` changes on a live model: its notes, the roles of its fields, and its words for no value. */
#include "daemon/models/model.h"

#include "proto/base/hash.h"

enum { WORK_PER_ROLE_BYTE = 4 };

static bool text_is(const object *o, const char *wanted) {
    return o != NULL && o->type == MSGPACK_OBJECT_STR && span_is(object_span(o), wanted);
}

/* The role that gives the features which the command line made of such a column before models had roles. A
 * column that it left out gets none, since producers may have taught the model with it. */
static bool role_in_notes(const object *word, field_role *role) {
    if (text_is(word, "category"))
        *role = (field_role){FIELD_CATEGORY, .is_exact = true};
    else if (text_is(word, "number"))
        *role = (field_role){FIELD_NUMBER};
    else if (text_is(word, "text"))
        *role = (field_role){FIELD_TEXT};
    else
        return false;
    return true;
}

/* Producers may have taught the model with the same name as a number, which a role would take from it. */
static bool knows_as_number(const model *m, span folded_name) {
    uint64_t index = hash_name(folded_name) & ((1U << m->settings.features.bits) - 1);
    return table_holds(&m->estimator.table, (uint32_t)index);
}

/* An earlier command line lists a table's columns in the notes, and says nothing else about them. A column
 * there that has no role gets one. Notes are anyone's, so what does not fit is passed over. */
static bool add_roles_from_notes(const model *m, role_table *roles, const object *notes, fault *f) {
    const object *list = object_get(notes, "columns");
    if (list == NULL || list->type != MSGPACK_OBJECT_ARRAY)
        return true;
    for (uint32_t i = 0; i < list->via.array.size; i++) {
        const object *item = &list->via.array.ptr[i];
        field_role role;
        span name;
        if (!role_in_notes(object_get(item, "role"), &role) ||
            !read_text(object_get(item, "name"), "", &name, f))
            continue;
        if (role.kind != FIELD_NUMBER && knows_as_number(m, name))
            continue;
        if (!roles_put(roles, name, role, false, f) && f->code == FAULT_OUT_OF_MEMORY)
            return false;
    }
    return true;
}

/* The edit has the result stored with the model's next change, so this happens once. */
bool model_gain_roles(model *m, fault *f) {
    if (!m->predates_roles)
        return true;
    m->predates_roles = false;
    m->edits++;
    if (origin_is_set(&m->origin))
        model_excuse_its_size(m);
    if (m->notes.size == 0)
        return true;
    unpacker u = {0};
    object notes;
    bool ok = unpack_checked_map(&u, buffer_span(&m->notes), &notes, f) &&
              add_roles_from_notes(m, &m->settings.features.roles, &notes, f);
    unpacker_fini(&u);
    return ok;
}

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
    buffer packed = {0};
    bool ok = pack_notes(notes, &packed, f) && resources_take(r, growth(m->notes.size, packed.size), f);
    if (ok)
        replace_notes(m, &packed);
    buffer_fini(&packed);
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
    if (!roles_copy(&wanted->roles, present, f) || !roles_read(&wanted->roles, roles, f))
        return false;
    if (roles == NULL && !add_roles_from_notes(m, &wanted->roles, notes, f))
        return false;
    if (!check_kinds_stay(m, &wanted->roles, f) || !absent_read(&wanted->absent, absent, f))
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
