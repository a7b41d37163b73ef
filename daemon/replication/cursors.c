#include "daemon/replication/cursors.h"

const cursor *cursors_covering(const cursors *all, span model) {
    const cursor *own = dict_find(&all->by_model, model);
    const cursor *shared = dict_find(&all->by_model, span_of(ALL_MODELS));
    return own == NULL || (shared != NULL && shared->now.position.seq > own->now.position.seq) ? shared : own;
}

void cursors_write(const cursors *all, buffer *run) {
    buffer_extend(run, sizeof(uint32_t));
    fields record = fields_open(run);
    pack_text(field(&record, "stream"), span_of(all->stream));
    size_t count = 0;
    DICT_EACH (cursor, c, &all->by_model)
        count += c->is_stored;
    pack_array(field(&record, "cursors"), count);
    DICT_EACH (cursor, c, &all->by_model) {
        if (!c->is_stored)
            continue;
        pack_array(run, 4);
        pack_text(run, dict_key(c));
        position_write(c->stored.position, run);
        pack_uint(run, c->stored.skipped);
    }
    if (!run->failed)
        *(u32le *)run->data = (uint32_t)(run->size - sizeof(uint32_t));
}

static bool read_cursor(cursors *all, const object *stored, fault *f) {
    const object *parts = NULL;
    span model;
    if (!read_tuple(stored, "a cursor", 4, &parts, f) ||
        !read_text(&parts[0], "a cursor's model", &model, f) ||
        !(span_is(model, ALL_MODELS) || check_name(model, "a cursor's model", f)))
        return false;
    cursor *c = dict_ensure(&all->by_model, model, sizeof *c);
    if (c == NULL)
        return fail_memory(f);
    if (!position_read(&parts[1], &c->stored.position, f) ||
        !read_uint(&parts[3], "a count", 0, UINT64_MAX, &c->stored.skipped, f))
        return false;
    c->now = c->stored;
    c->is_stored = true;
    return true;
}

bool cursors_read(cursors *all, span record, fault *f) {
    scoped_unpacker u = {0};
    object map;
    bool ok = unpack_map(&u, record, MAX_ITEMS, &map, f) &&
              read_name_into(object_get(&map, "stream"), "stream", all->stream, f);
    const object *list = ok ? object_get(&map, "cursors") : NULL;
    ok = ok && read_type(list, "cursors", MSGPACK_OBJECT_ARRAY, f);
    for (uint32_t i = 0; ok && i < list->via.array.size; i++)
        ok = read_cursor(all, &list->via.array.ptr[i], f);
    return ok;
}
