#include "daemon/migrations/migrations.h"

#include "proto/base/hash.h"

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
    return table_holds(model_table(m), (uint32_t)index);
}

/* The command line of that time listed a table's columns in the notes, and said nothing else about them. A
 * column there that has no role gets one. Notes are anyone's, so what does not fit is passed over. */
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
static bool gain_roles(model *m, fault *f) {
    if (m->former == NULL || !m->former->predates_roles)
        return true;
    m->former->predates_roles = false;
    m->edits++;
    if (origin_is_set(&m->origin))
        model_lift_limit_if_passed(m);
    if (m->notes.size == 0)
        return true;
    scoped_unpacker u = {0};
    object notes;
    return unpack_checked_map(&u, buffer_span(&m->notes), &notes, f) &&
           add_roles_from_notes(m, &m->settings.features.roles, &notes, f);
}

/* Up to format 7, a model whose maker named no algorithm could be an `average`. That now counts as chosen, or
 * else a `create` that names none would ask for another. */
static bool keep_algorithm(model *m, fault *f) {
    settings *s = &m->settings;
    if (strcmp(s->algorithm->name, setting_algorithm.default_text) == 0 ||
        settings_is_chosen(s, &setting_algorithm))
        return true;
    m->edits++;
    return settings_choose(s, &setting_algorithm, f);
}

bool migrate_settings(model *m, fault *f) {
    return gain_roles(m, f) && keep_algorithm(m, f);
}

bool migrate_settings_of_default(model *m, fault *f) {
    bool is_unused = model_examples(m) == 0 && !origin_is_set(&m->origin);
    return is_unused ? gain_roles(m, f) : migrate_settings(m, f);
}
