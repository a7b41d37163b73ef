/* The operations that look into a live model and adjust it. */
#include "daemon/base/log.h"
#include "daemon/engine/durability/durability.h"
#include "daemon/engine/lifecycle/lifecycle.h"
#include "daemon/engine/ops/handlers.h"

enum { WORK_PER_LISTED_FEATURE = 256 };

bool op_configure(call *c) {
    if (!configuring_apply(c, c->request))
        return false;
    live_settings_report(&c->entry->model->settings.live, c->out);
    settings_report_adjustable(&c->entry->model->settings, c->out);
    pack_uint(field(c->out, "version"), c->entry->model->version);
    return true;
}

bool op_features(call *c) {
    const model *m = c->entry->model;
    const object *given_class = object_get_filled(c->request, "class");
    uint64_t most = request_count(c->request, "top", DEFAULT_FEATURES);
    label wanted;
    if (given_class != NULL && !label_read(given_class, "class", &wanted, c->fault))
        return false;
    size_t work = table_listing_work(model_table(m)) + most * WORK_PER_LISTED_FEATURE;
    if (model_methods(m)->explaining_work != NULL)
        work += model_methods(m)->explaining_work(&m->estimator.predictor, table_used(model_table(m)));
    if (!pace_announce(&c->pace, work, c->fault))
        return false;
    call_allow_reads(c, true);
    feature_query query = {most, given_class ? &wanted : NULL, grant_shows_values(c->job->grant)};
    bool ok = model_report_features(m, query, &c->pace, c->out, c->fault);
    call_allow_reads(c, false);
    return ok;
}

/* The new epoch makes replicas fetch the model again. */
static bool edit_classes(call *c, class_edit *edit) {
    entry *e = c->entry;
    if (!model_edit_classes(e->model, edit, &c->pace, c->fault))
        return false;
    e->epoch = random_id();
    e->logged_classes = classes_count(&e->model->settings.classes);
    call_changed(c);
    return true;
}

/* A shadow with open classes may not have seen every class. */
static bool edit_shadows_classes(call *c, void *) {
    SCOPED(class_edit_fini) class_edit edit = {0};
    return model_plan_classes(c->entry->model, c->request, true, &edit, c->fault) &&
           (class_edit_is_empty(&edit, &c->entry->model->settings.classes) || edit_classes(c, &edit));
}

/* Labels that wait to be learned have the old names, so the classes are copied before the edit. */
static bool edit_classes_and_labels(call *c, class_edit *edit) {
    if (feedback_held(c->entry->feedback) == 0)
        return edit_classes(c, edit);
    const classes *present = &c->entry->model->settings.classes;
    SCOPED(classes_fini) classes before = {.kind = present->kind};
    feedback_call work;
    bool ok = true;
    for (size_t k = 0; ok && before.kind != CLASSES_SIGNS && k < classes_count(present); k++)
        ok = classes_add(&before, classes_label(present, k), c->fault);
    ok = ok && edit_classes(c, edit) && keys_begin(c, &work);
    if (ok) {
        if (!feedback_relabel(&work, &before, BUFFER_ITEMS(&edit->destinations, uint32_t), c->fault))
            call_reject(c);
        keys_end(c, &work);
    }
    return ok;
}

static bool save_and_edit(call *c, class_edit *edit) {
    bool undoable = model_examples(c->entry->model) > 0;
    if (!call_needs_worker(c) || (undoable && !undo_save(c, BEFORE_CLASSES)))
        return false;
    if (!edit_classes_and_labels(c, edit))
        return false;
    for_each_shadow(c, edit_shadows_classes, NULL);
    if (undoable)
        pack_text(field(c->out, "undo"), span_of(BEFORE_CLASSES));
    log_line(LOG_NEWS, "changed the classes of the model %s", entry_name(c->entry).data);
    return true;
}

bool op_classes(call *c) {
    const model *m = c->entry->model;
    SCOPED(class_edit_fini) class_edit edit = {0};
    if (!model_plan_classes(m, c->request, false, &edit, c->fault) ||
        (!class_edit_is_empty(&edit, &m->settings.classes) && !save_and_edit(c, &edit)))
        return false;
    pack_model_mark(c->out, entry_name(c->entry), c->entry->epoch, m->version);
    classes_pack(&m->settings.classes, field(c->out, "classes"));
    return true;
}
