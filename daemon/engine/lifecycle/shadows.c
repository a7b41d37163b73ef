/* What a model's shadows do once it has taken a request. Each of these does nothing for a model that has
 * none. */
#include "daemon/engine/lifecycle/lifecycle.h"

#include "daemon/models/edits/shadowing.h"

/* The loop could not join the two queues, or the other name has no model. */
static bool refuse_to_shadow(const call *c, span name) {
    const model *m = c->entry->model;
    if (span_equal(name, entry_name(c->entry)))
        return refuse(c->fault, "a model cannot shadow itself");
    if (c->entry->shadow_count > 0)
        return refuse(c->fault, "the model %s has shadows of its own", QUOTE(entry_name(c->entry)));
    if (m != NULL && (model_examples(m) > 0 || c->entry->shadowed != NULL))
        return fail(c->fault, FAULT_MODEL_EXISTS,
                    "the model %s exists, and is no shadow of %s; drop it, or choose another name",
                    QUOTE(entry_name(c->entry)), QUOTE(name));
    if (c->job->is_joining_busy)
        return fail(c->fault, FAULT_BUSY, "other requests for %s are under way", QUOTE(entry_name(c->entry)));
    return fail(c->fault, FAULT_UNKNOWN_MODEL, "there is no model %s to shadow", QUOTE(name));
}

/* Every node must have the same shadows, so a stream's model gets them from the stream, and no other model
 * does. */
static bool check_new_shadow(const call *c, const object *given) {
    span name;
    const entry *shadowed = c->job->shadowed;
    if (!read_name(object_get(given, setting_shadows.name), setting_shadows.name, &name, c->fault))
        return false;
    if (shadowed == NULL || shadowed->model == NULL || c->entry->shadow_count > 0)
        return refuse_to_shadow(c, name);
    bool is_fed = origin_is_set(&shadowed->model->origin);
    if (c->job->source == FROM_STREAM && !is_fed)
        return refuse_to_shadow(c, name);
    if (c->job->source != FROM_STREAM && is_fed)
        return fail(c->fault, FAULT_FORBIDDEN,
                    "only the stream %s can give the model %s a shadow; publish to percept.%s",
                    shadowed->model->origin.stream, QUOTE(name), entry_name(shadowed).data);
    if (shadowed->shadow_count == MAX_SHADOWS)
        return fail(c->fault, FAULT_TOO_LARGE, "the model %s has the limit of %d shadows; drop one",
                    QUOTE(name), MAX_SHADOWS);
    return true;
}

bool shadows_refuse_key_settings(const call *c) {
    return refuse(c->fault,
                  "a shadow has the key_seconds, key_bytes and expired_label of the model that it shadows");
}

/* A shadow uses its primary's keys, so it cannot have other settings for them. */
static bool check_given(const call *c, const object *given, const settings *wanted,
                        const settings *shadowed) {
    bool differs =
        object_get(given, setting_key_seconds.name) != NULL && wanted->key_seconds != shadowed->key_seconds;
    differs |= object_get(given, setting_key_bytes.name) != NULL && wanted->key_bytes != shadowed->key_bytes;
    differs |= object_get(given, setting_expired_label.name) != NULL &&
               !classes_same_setting(&wanted->silence, &shadowed->silence);
    if (differs)
        return shadows_refuse_key_settings(c);
    return shadowing_check(wanted, shadowed, c->fault);
}

bool shadows_merge_settings(call *c, const object *given, settings *wanted) {
    const entry *shadowed = c->entry->shadowed;
    if (shadowed == NULL) {
        shadowed = c->job->shadowed;
        if (!check_new_shadow(c, given) ||
            !settings_for_shadow(wanted, &shadowed->model->settings, given, c->fault))
            return false;
    } else if (!settings_merge(wanted, &c->entry->model->settings, given, c->fault)) {
        return false;
    }
    bool ok = span_is(entry_name(shadowed), wanted->shadows) || refuse_to_shadow(c, span_of(wanted->shadows));
    if (ok && shadowed->model != NULL)
        ok = check_given(c, given, wanted, &shadowed->model->settings);
    if (!ok)
        settings_fini(wanted);
    return ok;
}

bool shadows_check_import(const call *c, const model *imported) {
    const char *name = NULL;
    if (c->entry->shadowed == NULL)
        return true;
    if (!settings_find_overruled(&c->entry->model->settings, &imported->settings, &name, c->fault))
        return false;
    return name == NULL || fail(c->fault, FAULT_MODEL_EXISTS,
                                "the export has another %s than the shadow %s was given; to start the shadow "
                                "warm with its own "
                                "settings, have it learn a file of history",
                                name, QUOTE(entry_name(c->entry)));
}

bool shadows_check_is_primary(const call *c, const char *what) {
    const entry *shadowed = c->entry->shadowed;
    if (shadowed == NULL)
        return true;
    return fail(c->fault, FAULT_FORBIDDEN, "the model %s is a shadow; send %s to %s, and it will follow",
                QUOTE(entry_name(c->entry)), what, QUOTE(entry_name(shadowed)));
}

static bool learn_too(call *c, void *other_judgements) {
    model *m = c->entry->model;
    const batch *b = &c->scratch->batch;
    workspace *w = call_workspace(c);
    if (!call_read_batch(c, (batch_options){&m->settings.features, .labelled = true}) ||
        !model_learn_request(m, b, w, &(bool){false}, c->fault))
        return false;
    comparison_add(&m->trial.comparison, BUFFER_ITEMS(&w->judgements, judgement), other_judgements, b->count);
    return true;
}

void shadows_learn(call *c) {
    if (c->entry->shadow_count == 0)
        return;
    scoped_buffer judgements = buffer_take(&c->scratch->workspace.judgements);
    for_each_shadow(c, learn_too, judgements.data);
}

static bool serve_too(call *c, void *) {
    model *m = c->entry->model;
    const batch *b = &c->scratch->batch;
    workspace *w = call_workspace(c);
    buffer *parts = &c->scratch->feedback.parts[1 + shadow_index(c->entry)];
    if (!call_read_batch(c, model_question_options(m, false)) ||
        !model_predict(m, b, (prediction_extras){0}, w, c->out, c->fault) ||
        !served_write_batch(m, b, w, parts, c->fault)) {
        buffer_clear(parts);
        return false;
    }
    model_note_prediction(m, b, w);
    return true;
}

void shadows_serve(call *c) {
    for_each_shadow(c, serve_too, NULL);
}

static bool follow_annotations(call *c, void *before) {
    bool reads_otherwise = false;
    bool ok = shadowing_follow_annotations(c->entry->model, c->entry->shadowed->model, before,
                                           &reads_otherwise, c->fault);
    if (reads_otherwise)
        c->entry->epoch = random_id();
    return ok;
}

void shadows_follow_annotations(call *c, const role_table *before) {
    for_each_shadow(c, follow_annotations, (void *)before);
}

static void report_trial(const entry *shadow, buffer *out) {
    const shadow_trial *trial = &shadow->model->trial;
    fields map = fields_open(out);
    pack_text(field(&map, "shadow"), entry_name(shadow));
    pack_text(field(&map, "shadowed"), entry_name(shadow->shadowed));
    comparison_report(&trial->comparison, &map);
    pack_uint(field(&map, "missed"), (uint64_t)fmin(fmax(trial->missed, 0), 0x1p63));
    pack_bool(field(&map, "displaced"), trial->standing == SHADOW_DISPLACED);
}

void shadows_report(const entry *e, const grant *g, fields *out) {
    const entry *shown[MAX_SHADOWS];
    size_t count = 0;
    for (size_t i = 0; i < e->shadow_count; i++)
        if (grant_covers(g, entry_name(e->shadows[i])))
            shown[count++] = e->shadows[i];
    if (e->shadowed != NULL)
        report_trial(e, field(out, "comparison"));
    if (count > 0)
        pack_array(field(out, "shadowed_by"), count);
    for (size_t i = 0; i < count; i++)
        report_trial(shown[i], out->out);
}
