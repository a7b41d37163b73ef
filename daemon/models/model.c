#include "daemon/models/model.h"

#include "proto/wire/limits.h"

enum { BOOKKEEPING_BYTES = 1024 };

static bool add_column(model *m, size_t room, fault *f) {
    const learner *l = m->settings.learner;
    if (!buffer_reserve(&m->states, l->state_bytes))
        return fail_memory(f);
    if (!table_add_column(&m->table, room, f))
        return false;
    m->states.size += l->state_bytes;
    column c = model_column(m);
    model_select(m, model_columns(m) - 1, &c);
    memset(c.state, 0, l->state_bytes);
    if (l->start != NULL)
        l->start(&c);
    return true;
}

model *model_create(settings *s, fault *f) {
    model *m = calloc(1, sizeof *m);
    if (m == NULL) {
        settings_fini(s);
        (void)fail_memory(f);
        return NULL;
    }
    m->settings = *s;
    m->table.slots = s->learner->slots;
    size_t columns = classes_are_binary(&s->classes) ? 1 : classes_count(&s->classes);
    while (model_columns(m) < columns) {
        if (!add_column(m, ANY_ROOM, f)) {
            model_destroy(m);
            return NULL;
        }
    }
    return m;
}

void model_destroy(model *m) {
    if (m == NULL)
        return;
    producers_fini(&m->producers);
    buffer_fini(&m->notes);
    buffer_fini(&m->states);
    table_fini(&m->table);
    settings_fini(&m->settings);
    free(m);
}

size_t model_bytes(const model *m) {
    return BOOKKEEPING_BYTES + sizeof *m + table_bytes(&m->table) + m->states.size + m->notes.size +
           m->settings.classes.labels.size + producers_bytes(&m->producers);
}

bool model_set_notes(model *m, const object *notes, fault *f) {
    if (!read_type(notes, "notes", MSGPACK_OBJECT_MAP, f))
        return false;
    buffer packed = {0};
    pack_object(&packed, notes);
    bool ok = packed.failed
                  ? fail_memory(f)
                  : packed.size <= MAX_NOTES_BYTES ||
                        fail(f, FAULT_TOO_LARGE, "notes are over the limit of %d bytes", MAX_NOTES_BYTES);
    if (ok) {
        buffer_fini(&m->notes);
        m->notes = buffer_take(&packed);
        m->revision++;
    }
    buffer_fini(&packed);
    return ok;
}

bool model_add_class(model *m, const label *y, size_t room, fault *f) {
    if (!classes_add(&m->settings.classes, y, f))
        return false;
    m->revision++;
    if (add_column(m, room, f))
        return true;
    model_drop_classes(m, model_columns(m));
    return false;
}

void model_drop_classes(model *m, size_t kept) {
    classes_truncate(&m->settings.classes, kept);
    table_drop_columns(&m->table, kept);
    m->states.size = kept * m->settings.learner->state_bytes;
}

bool check_work(const batch *b, size_t columns, fault *f) {
    if (b->count * columns > MAX_SCORES)
        return fail(f, FAULT_TOO_LARGE,
                    "%zu examples of %zu classes are over the limit of %d scores a message", b->count,
                    columns, MAX_SCORES);
    return b->nonzeros * columns <= MAX_PRODUCTS ||
           fail(f, FAULT_TOO_LARGE, "%zu features of %zu classes are over the limit of %d products a message",
                b->nonzeros, columns, MAX_PRODUCTS);
}

void workspace_recycle(workspace *w) {
    placement_recycle(&w->placement);
    buffer_recycle(&w->targets);
    buffer_recycle(&w->scores);
}

void workspace_fini(workspace *w) {
    placement_fini(&w->placement);
    buffer_fini(&w->targets);
    buffer_fini(&w->scores);
}
