#include "daemon/migrations/records/former.h"

static void destroy(former_parts *former) {
    BUFFERS_DO(buffer_fini, &former->keys, &former->counts, &former->held, &former->states);
    table_fini(&former->auto_cells);
    free(former);
}

former_parts *former_parts_of(model *m) {
    m->destroy_former = destroy;
    if (m->former == NULL)
        m->former = calloc(1, sizeof *m->former);
    return m->former;
}

static bool keep(const object *record, const char *key, bool replaces, buffer *kept, fault *f) {
    const object *bytes = object_get(record, key);
    if (bytes == NULL || !read_type(bytes, key, MSGPACK_OBJECT_BIN, f))
        return bytes == NULL;
    if (replaces)
        buffer_clear(kept);
    return buffer_append(kept, object_span(bytes).data, object_span(bytes).size) || fail_memory(f);
}

bool migrate_note_record(model *m, const object *record, fault *f) {
    static const char *const keys[] = {FORMER_RECORD_KEYS};
    const object *values = object_get(record, "settings");
    bool predates_roles = values != NULL && object_get(values, setting_roles.name) == NULL;
    bool is_old = predates_roles || m->former != NULL;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        is_old |= object_get(record, keys[i]) != NULL;
    if (!is_old)
        return true;

    former_parts *former = former_parts_of(m);
    const object *count = object_get(record, "held_count");
    if (former == NULL)
        return fail_memory(f);
    if (values != NULL)
        former->predates_roles = predates_roles;
    return (count == NULL || read_uint(count, "held_count", 0, INT64_MAX, &former->held_count, f)) &&
           keep(record, "all_keys", true, &former->keys, f) &&
           keep(record, "keys", false, &former->keys, f) &&
           keep(record, "key_counts", true, &former->counts, f) &&
           keep(record, "held", false, &former->held, f);
}
