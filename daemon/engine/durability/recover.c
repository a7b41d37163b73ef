#include "daemon/engine/durability/durability.h"

#include "daemon/engine/catalog/shadow_group.h"
#include "daemon/migrations/migrations.h"
#include "proto/base/clock.h"

typedef struct {
    catalog *catalog;
    shared_state *shared;
    follower *follower;
    entry *entry; /* whose records are being read, or NULL for the follower's */
    uint64_t follower_record;
    replay replay;
    bool is_in_log; /* the entry has its model, and the records to come are its log's */
    bool is_in_keys;
    store *store;
} recovery;

/* There is no model before the first chain, or after a log. */
static bool attach_model(recovery *r, bool ok, fault *f) {
    bool has_model = r->replay.model != NULL;
    model *m = replay_finish(&r->replay, ok && has_model, f);
    r->replay = (replay){0};
    if (m == NULL)
        return ok &&
               (!has_model || fail_at(f, "the model %s cannot be loaded: ", QUOTE(entry_name(r->entry))));
    r->entry->ledger.base_bytes = r->entry->ledger.bytes;
    migrate_lineage(&m->lineage, name_hash(entry_name(r->entry)), NULL);
    entry_attach_model(r->entry, r->shared, m, true);
    r->shared->model_count++;
    return true;
}

/* Completes the entry that is being read. Returns false if that fails, or if `ok` is false. */
static bool finish_entry(recovery *r, bool ok, fault *f) {
    entry *e = r->entry;
    if (r->is_in_log)
        r->replay.model = NULL; /* it is the entry's */
    ok = attach_model(r, ok, f);
    if (e != NULL && e->model != NULL) {
        bool is_default = e == r->shared->default_entry;
        ok = ok && (is_default ? migrate_settings_of_default : migrate_settings)(e->model, f);
        e->logged_classes = classes_count(&e->model->settings.classes);
        e->edition_edits = e->model->edits;
        e->may_store_names |= !e->model->settings.live.hides_names;
        e->is_overdue = recording_is_overdue(e);
        entry_review_alarms(e);
        if (e->feedback != NULL)
            key_record_end_loading(e->feedback, &e->model->settings, e->ledger.has_log);
        entry_settle_accounts(e);
        summary now = entry_summarise(e, false);
        catalog_update(r->catalog, e, &now);
    }
    if (e != NULL)
        catalog_release(r->catalog, e);
    r->entry = NULL;
    r->is_in_log = r->is_in_keys = false;
    return ok;
}

static bool read_page(void *context, uint64_t position, buffer *bytes, uint64_t *last, fault *f) {
    const recovery *r = context;
    *last = position;
    return store_find(r->store, entry_name(r->entry).data, SERIES_ROWS, last, bytes, f);
}

static bool find_key_row(void *context, uint64_t position, span *bytes, fault *f) {
    const recovery *r = context;
    span parts;
    if (!key_rows_get(&r->entry->feedback->rows, position, &(page_source){read_page, context}, &parts, f))
        return false;
    *bytes = served_first(parts);
    return true;
}

/* Before its log the model is attached, so that what the replay changes is marked for the next checkpoint. */
static bool take_series(void *context, store *s, series_kind which, const chain *c, fault *f) {
    recovery *r = context;
    if (r->entry == NULL || r->is_in_log || !span_is(entry_name(r->entry), c->model))
        return fail(f, FAULT_SYSTEM, "the state folder is damaged: the model %s has only %s",
                    QUOTE(span_of(c->model)), which == SERIES_LOG ? "a log" : "keys");
    r->is_in_keys = which == SERIES_KEYS;
    if (r->is_in_keys) {
        if (!entry_ensure_keys(r->entry, r->shared, f))
            return false;
        r->entry->feedback->log.next_record = c->first;
        return true;
    }
    if (!attach_model(r, true, f))
        return false;
    r->replay.model = r->entry->model;
    r->store = s;
    if (r->entry->feedback != NULL)
        r->replay.logged.keys = (key_row_finder){find_key_row, r};
    r->is_in_log = true;
    r->entry->ledger.log_last = c->last;
    r->entry->ledger.has_log = true;
    return true;
}

static bool take_log_record(recovery *r, span record, fault *f) {
    uint64_t began_ns = stopwatch_ns();
    change_log_demand_checkpoint(&r->entry->log);
    if (!replay_log_record(&r->replay, record, f))
        return false;
    change_log_end_replay(&r->entry->log, record.size);
    r->entry->replay_ns += stopwatch_ns() - began_ns;
    return true;
}

static bool take_point(recovery *r, const chain *c, fault *f) {
    if (r->entry == NULL || !span_is(entry_name(r->entry), c->model))
        return fail(f, FAULT_SYSTEM, "the state folder is damaged: the model %s has only restore points",
                    QUOTE(span_of(c->model)));
    point *p = dict_ensure(&r->entry->ledger.points, span_of(c->tag), sizeof *p);
    if (p == NULL)
        return fail_memory(f);
    *p = (point){c->first, c->last, c->time_s, c->place, c->marks};
    r->entry->may_store_names |= point_may_keep_names(p);
    if (point_is_automatic(p))
        r->entry->point_period = c->time_s / POINT_PERIOD_S;
    return true;
}

static bool take_chain(void *context, const chain *c, fault *f) {
    recovery *r = context;
    if (c->tag[0] != '\0')
        return check_name(span_of(c->tag), "a stored tag", f) && take_point(r, c, f);
    if (!finish_entry(r, true, f))
        return false;
    if (strcmp(c->model, FOLLOWER_RECORDS) == 0) {
        r->follower_record = c->last;
        return r->follower != NULL || fail(f, FAULT_SYSTEM, "the state folder follows a stream");
    }
    if (!check_name(span_of(c->model), "a stored model's name", f))
        return false;
    r->entry = catalog_acquire(r->catalog, span_of(c->model));
    if (r->entry == NULL)
        return fail_memory(f);
    if (c->first > c->last || r->entry->model != NULL)
        return fail(f, FAULT_SYSTEM, "the list of records of model %s is damaged", QUOTE(span_of(c->model)));
    r->entry->ledger.first = c->first;
    r->entry->ledger.last = c->last;
    return true;
}

static bool take_record(void *context, span record, fault *f) {
    recovery *r = context;
    if (r->entry == NULL)
        return r->follower->load(r->follower, r->follower_record, record, f);
    if (r->is_in_keys)
        return key_record_apply(r->entry->feedback, record, &r->replay.unpacker, f);
    if (r->is_in_log)
        return take_log_record(r, record, f);
    r->entry->ledger.bytes += record.size;
    return replay_record(&r->replay, record, f);
}

static bool rejoin(catalog *models, entry *e, fault *f) {
    span name = span_of(e->model->settings.shadows);
    const entry *known = dict_find(&models->entries, name);
    if (known != NULL && (known->shadow_count == MAX_SHADOWS ||
                          (known->model && settings_are_shadow(&known->model->settings))))
        return fail(f, FAULT_SYSTEM, "the state folder is damaged: the model %s cannot be a shadow of %s",
                    QUOTE(entry_name(e)), QUOTE(name));
    entry *shadowed = catalog_rejoin(models, e, name);
    if (shadowed == NULL)
        return fail_memory(f);
    shadow_link(e, shadowed);
    summary now = entry_summarise(e, false);
    catalog_update(models, e, &now);
    return true;
}

static bool rejoin_shadows(catalog *models, fault *f) {
    for (size_t i = 0; i < catalog_count(models); i++) {
        entry *e = catalog_at(models, i);
        if (settings_are_shadow(&e->model->settings) && !rejoin(models, e, f))
            return false;
    }
    return true;
}

/* The keys' first record shares a commit with a whole checkpoint of each model, which no longer has them.
 * Until then the folder is as it was. */
static bool migrate_group(catalog *models, shared_state *shared, entry *e, fault *f) {
    entry *members[MAX_SHADOW_GROUP];
    model *group[MAX_SHADOW_GROUP];
    size_t count = shadow_group_list(e, members);
    for (size_t i = 0; i < count; i++)
        group[i] = members[i]->model;
    if (!migrate_check_held_rewards(e->model, f) || !entry_ensure_keys(e, shared, f) ||
        !migrate_keys(e->feedback, group, count, f) || !migrate_held_rewards(e->feedback, e->model, 0, f))
        return fail_at(f, "the keys of model %s cannot be loaded: ", QUOTE(entry_name(e)));
    e->feedback->keeps_answers = settings_have_offers(&e->model->settings);
    for (size_t i = 0; i < count; i++) {
        change_log_demand_whole_checkpoint(&members[i]->log);
        entry_changed(members[i], shared);
        summary now = entry_summarise(members[i], false);
        catalog_update(models, members[i], &now);
    }
    return true;
}

static bool migrate_groups(catalog *models, shared_state *shared, fault *f) {
    for (size_t i = 0; i < catalog_count(models); i++) {
        entry *e = catalog_at(models, i);
        bool has_its_own = e->shadowed == NULL && e->feedback == NULL && has_former_feedback(e->model);
        if (has_its_own && !migrate_group(models, shared, e, f))
            return false;
    }
    for (size_t i = 0; i < catalog_count(models); i++)
        model_drop_former(catalog_at(models, i)->model);
    return true;
}

store *recover(const char *folder, catalog *models, shared_state *shared, follower *stream, fault *f) {
    recovery r = {models, shared, stream};
    store *opened = store_open(folder, &store_upgrade_from_earlier,
                               &(store_reader){&r, take_chain, take_record, take_series}, f);
    if (finish_entry(&r, opened != NULL, f) && rejoin_shadows(models, f) && migrate_groups(models, shared, f))
        return opened;
    store_close(opened);
    return NULL;
}
