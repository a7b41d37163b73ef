#include "daemon/models/model.h"

#include "proto/wire/limits.h"

enum { BOOKKEEPING_BYTES = 1024 };

static bool add_column(model *m, size_t room, fault *f) {
    const learner *l = m->settings.learner;
    if (!buffer_reserve(&m->states, l->state_bytes) ||
        (!m->quality.binary && !quality_set_classes(&m->quality, model_columns(m) + 1)))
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
    m->heaviest_weight = 1;
    m->table.slots = s->learner->slots;
    bool binary = classes_are_binary(&s->classes);
    bool ok =
        quality_start(&m->quality, s->window, binary, s->learner->gives_probabilities) || fail_memory(f);
    while (ok && model_columns(m) < classes_columns(&s->classes))
        ok = add_column(m, ANY_ROOM, f);
    if (ok)
        return m;
    model_destroy(m);
    return NULL;
}

void model_destroy(model *m) {
    if (m == NULL)
        return;
    pending_fini(&m->pending);
    producers_fini(&m->producers);
    young_fini(&m->young);
    quality_fini(&m->quality);
    buffer_fini(&m->notes);
    buffer_fini(&m->states);
    table_fini(&m->table);
    settings_fini(&m->settings);
    free(m);
}

size_t model_bytes(const model *m) {
    return BOOKKEEPING_BYTES + sizeof *m + table_bytes(&m->table) + m->states.size + m->notes.size +
           m->settings.classes.labels.size + producers_bytes(&m->producers) + quality_bytes(&m->quality) +
           young_bytes(&m->young) + m->pending.bytes;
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
    bool ok = young_add_class(&m->young) ? add_column(m, room, f) : fail_memory(f);
    if (!ok)
        model_drop_classes(m, model_columns(m));
    return ok;
}

void model_drop_classes(model *m, size_t kept) {
    classes_truncate(&m->settings.classes, kept);
    table_drop_columns(&m->table, kept);
    quality_set_classes(&m->quality, kept);
    young_drop_classes(&m->young, kept);
    m->states.size = kept * m->settings.learner->state_bytes;
}

static void each_buffer(workspace *w, void (*act)(buffer *)) {
    buffer *all[] = {&w->targets, &w->scores,   &w->scratch,  &w->rows, &w->arrivals,
                     &w->served,  &w->outcomes, &w->key_name, &w->memo};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        act(all[i]);
}

void workspace_recycle(workspace *w) {
    placement_recycle(&w->placement);
    batch_recycle(&w->labelled);
    each_buffer(w, buffer_recycle);
}

void workspace_fini(workspace *w) {
    placement_fini(&w->placement);
    batch_fini(&w->labelled);
    each_buffer(w, buffer_fini);
}
