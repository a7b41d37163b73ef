/* The profile as records hold it. */
#include "daemon/models/health/profile.h"

#include "daemon/tasks/sums.h"

enum { DUE_SAMPLES = 128 };

bool profile_wants_record(profile *p) {
    pthread_mutex_lock(&p->lock);
    bool wants = p->alarms_are_unwritten;
    pthread_mutex_unlock(&p->lock);
    return wants;
}

/* A young profile changes fast, so it is due whenever it has grown by a share. */
static bool is_to_be_written(const profile *p, profile_writing when) {
    if (profile_field_count(p) == 0)
        return false;
    if (when == WRITE_ALWAYS || p->alarms_are_unwritten)
        return true;
    double due = when == WRITE_IF_DUE ? fmin(p->counts.sampled[ROWS_TO_LEARN] / 8, DUE_SAMPLES) : 0;
    return (double)p->unwritten > due;
}

void profile_write(profile *p, profile_writing when, fields *record) {
    pthread_mutex_lock(&p->lock);
    if (is_to_be_written(p, when)) {
        sums_write(&p->counts, sizeof p->counts, field(record, "field_counts"));
        pack_array(field(record, "fields"), profile_field_count(p));
        for (size_t i = 0; i < profile_field_count(p); i++) {
            pack_array(record->out, 3);
            pack_text(record->out, span_of(profile_field_at(p, i)->name));
            pack_uint(record->out, profile_field_at(p, i)->hash);
            sums_write(&profile_field_at(p, i)->state, sizeof(field_state), record->out);
        }
        p->unwritten = 0;
        p->alarms_are_unwritten = false;
    }
    pthread_mutex_unlock(&p->lock);
}

static bool apply_field(profile *p, const object *stored, fault *f) {
    const object *parts = NULL;
    span name;
    uint64_t hash = 0;
    if (!read_tuple(stored, "a field", 3, &parts, f) || !read_text(&parts[0], "a field's name", &name, f) ||
        !read_uint(&parts[1], "a field's hash", 0, UINT64_MAX, &hash, f))
        return false;
    profiled_field *added = profile_add_field(p, hash, name);
    if (added == NULL)
        return fail_memory(f);
    return sums_read(&parts[2], "a field", -LARGEST_SUM, &added->state, sizeof added->state, f);
}

bool profile_apply(profile *p, const object *record, fault *f) {
    const object *counts = object_get(record, "field_counts");
    const object *list = object_get(record, "fields");
    if (counts == NULL)
        return true;
    if (!sums_read(counts, "field_counts", 0, &p->counts, sizeof p->counts, f) ||
        !read_type(list, "fields", MSGPACK_OBJECT_ARRAY, f))
        return false;
    if (list->via.array.size > MAX_PROFILED_FIELDS)
        return refuse(f, "there are more than %d fields", MAX_PROFILED_FIELDS);
    buffer_clear(&p->fields);
    for (uint32_t i = 0; i < list->via.array.size; i++)
        if (!apply_field(p, &list->via.array.ptr[i], f))
            return false;
    return true;
}
