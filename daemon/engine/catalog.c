#include "daemon/base/log.h"
#include "daemon/server/server.h"

uint64_t random_id(void) {
    uint64_t id = 0;
    uv_random(NULL, NULL, &id, sizeof id, 0, NULL);
    return id >> 11 | 1;
}

entry *catalog_find(server *s, span name, fault *f) {
    entry *e = dict_find(&s->catalog.entries, name);
    if (e == NULL)
        fault_set(f, FAULT_UNKNOWN_MODEL, "there is no model %s", QUOTE(name));
    return e;
}

size_t catalog_room(const server *s, const entry *e) {
    size_t others = s->catalog.used_bytes - (e ? e->counted_bytes : 0);
    return s->options->max_memory_bytes - size_min(others, s->options->max_memory_bytes);
}

workspace *catalog_workspace(server *s) {
    budget_init(&s->budget, catalog_room(s, NULL));
    s->account = account_for_model(&s->budget);
    s->workspace.resources.memory = &s->account;
    return &s->workspace;
}

bool catalog_check_room(const server *s, const entry *replaced, size_t bytes, fault *f) {
    return bytes <= catalog_room(s, replaced) ||
           fail(f, FAULT_OUT_OF_MEMORY, "the models would pass the daemon's max-memory of %zu bytes",
                s->options->max_memory_bytes);
}

static void recount(server *s, entry *e) {
    s->catalog.used_bytes -= e->counted_bytes;
    e->counted_bytes = e->model ? model_bytes(e->model) : 0;
    s->catalog.used_bytes += e->counted_bytes;
}

/* One line, however many classes a message brought. */
static void log_new_classes(entry *e) {
    enum { MOST_NAMED = 5 };
    size_t first = e->logged_classes;
    size_t count = model_columns(e->model) - first;
    if (count == 0)
        return;
    e->logged_classes += count;
    buffer names = {0};
    for (size_t k = 0; k < size_min(count, MOST_NAMED); k++)
        buffer_printf(&names, "%s%s", k > 0 ? ", " : "",
                      label_quote(classes_label(&e->model->settings.classes, first + k)).text);
    if (count > MOST_NAMED)
        buffer_printf(&names, " and %zu more", count - MOST_NAMED);
    log_line(LOG_NEWS, "the model %s has %s: %s", dict_key(e).data,
             count == 1 ? "a new class" : "new classes", buffer_text(&names));
    buffer_fini(&names);
}

void catalog_note(server *s, entry *e) {
    log_new_classes(e);
    recount(s, e);
    journal_note(&s->journal, e);
    deltas_note(s, e);
}

static void unseat(server *s, entry *e) {
    jobs_release(s, e->model);
    deltas_stop(s, e);
    change_log_detach(&e->journal.log);
    model_destroy(e->model);
    e->model = NULL;
    recount(s, e);
}

void catalog_seat(server *s, entry *e, model *m, bool stored) {
    e->model = m;
    e->epoch = random_id();
    e->logged_classes = model_columns(m);
    recount(s, e);
    journal_follow(&s->journal, e, stored);
    deltas_restart(s, e);
}

static entry *add_entry(server *s, span name, fault *f) {
    if (dict_count(&s->catalog.entries) >= MAX_MODELS) {
        fault_set(f, FAULT_TOO_LARGE, "the daemon has the limit of %d models", MAX_MODELS);
        return NULL;
    }
    entry *e = dict_add(&s->catalog.entries, name, sizeof *e);
    if (e == NULL)
        (void)fail_memory(f);
    else
        publisher_adopt(s, e);
    return e;
}

/* Positions belong to the name: a message that was acknowledged stays a duplicate after a rollback. So do
 * waiting keys, unless their rows were made under other feature settings. */
static void hand_history_over(model *from, model *to) {
    to->version = from->version + 1;
    to->producers = from->producers;
    from->producers = (producers){0};
    if (feature_settings_equal(&from->settings.features, &to->settings.features)) {
        to->pending = from->pending;
        from->pending = (pending){0};
    }
}

entry *catalog_install(server *s, span name, model *m, fault *f) {
    entry *e = dict_find(&s->catalog.entries, name);
    if (!catalog_check_room(s, e, model_bytes(m), f) || (e == NULL && (e = add_entry(s, name, f)) == NULL)) {
        model_destroy(m);
        return NULL;
    }
    producers_fini(&m->producers);
    pending_fini(&m->pending);
    m->version = 0;
    if (!span_is(name, m->origin.model))
        m->origin = (origin){0};
    if (e->model != NULL) {
        hand_history_over(e->model, m);
        unseat(s, e);
    }
    catalog_seat(s, e, m, false);
    return e;
}

/* Sets `kept` if the model stays as it is. */
static bool check_existing(const entry *e, const settings *wanted, bool *kept, fault *f) {
    const model *m = e->model;
    const char *differing = NULL;
    if (!settings_compare(&m->settings, wanted, &differing, f))
        return false;
    *kept = differing == NULL && (m->estimator.examples > 0 || settings_chosen_alike(&m->settings, wanted));
    return differing == NULL || m->estimator.examples == 0 ||
           fail(f, FAULT_MODEL_EXISTS,
                "the model %s has already learned with another %s; drop it, or choose another name",
                QUOTE(dict_key(e)), differing);
}

entry *catalog_create(server *s, span name, const object *given, fault *f) {
    entry *e = dict_find(&s->catalog.entries, name);
    settings wanted;
    if (!settings_merge(&wanted, e ? &e->model->settings : NULL, given, f))
        return NULL;
    bool kept = false;
    if (e != NULL && (!check_existing(e, &wanted, &kept, f) || kept)) {
        settings_fini(&wanted);
        return kept ? e : NULL;
    }
    model *m = model_create(&wanted, f);
    if (m != NULL && e != NULL && e->model->notes.size > 0)
        buffer_append(&m->notes, e->model->notes.data, e->model->notes.size);
    return m ? catalog_install(s, name, m, f) : NULL;
}

static void remove_entry(server *s, entry *e) {
    publisher_release(s, e);
    journal_release(&s->journal, e);
    unseat(s, e);
    dict_remove(&s->catalog.entries, e);
}

/* The default model is always there, so dropping it leaves a new one. */
static bool empty_default(server *s, entry *e, fault *f) {
    settings flagged;
    bool relayed = cursors_covering(&s->journal.cursors, dict_key(e)) != NULL;
    model *fresh = settings_merge(&flagged, NULL, relayed ? NULL : options_default_settings(s->options), f)
                       ? model_create(&flagged, f)
                       : NULL;
    if (fresh == NULL || !journal_drop(&s->journal, e, f)) {
        model_destroy(fresh);
        return false;
    }
    unseat(s, e);
    e->rejected = 0;
    catalog_seat(s, e, fresh, false);
    return true;
}

bool catalog_drop(server *s, entry *e, fault *f) {
    if (span_is(dict_key(e), DEFAULT_MODEL))
        return empty_default(s, e, f);
    if (!journal_drop(&s->journal, e, f))
        return false;
    remove_entry(s, e);
    return true;
}

void catalog_fini(server *s) {
    DICT_EACH (entry, e, &s->catalog.entries)
        remove_entry(s, e);
}
