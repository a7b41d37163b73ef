/* Reads records. An imported file reaches this code, so it trusts nothing. */
#include "daemon/models/records/record.h"

#include "daemon/migrations/records/formats.h"
#include "daemon/tasks/sums.h"

/* The keys that both kinds of record may have. */
#define SHARED_KEYS                                                                                          \
    "format", "settings", "chosen", "notes", "origin", "lineage", "version", "serial", "producers",          \
        "all_producers", "field_counts", "fields", "names", "all_names", "trial", FORMER_RECORD_KEYS
#define ADVICE "start the release that wrote it, and stop it cleanly"

/* A new limit on features begins a new chain of records, so that one cannot differ. */
static bool apply_live_settings(model *m, const object *values, fault *f) {
    live_settings live;
    if (!live_settings_restore(&live, values, f) || !settings_check_live(&m->settings, &live, f))
        return false;
    live.max_features = m->settings.live.max_features;
    m->settings.live = live;
    return true;
}

/* Only the live settings, and three others, can differ from the first record's. */
static bool apply_later_settings(model *m, const object *values, fault *f) {
    feature_settings *present = &m->settings.features;
    if (object_get(values, setting_roles.name) == NULL)
        return true;
    if (!apply_live_settings(m, values, f))
        return false;
    roles_fini(&present->roles);
    absent_fini(&present->absent);
    return roles_read(&present->roles, object_get(values, setting_roles.name), f) &&
           absent_read(&present->absent, object_get(values, setting_absent.name), f) &&
           setting_read(&setting_max_fed_bytes, values, &m->settings.max_fed_bytes, f);
}

static bool apply_description(replay *r, const object *record, fault *f) {
    if (r->model != NULL && !apply_later_settings(r->model, object_get(record, "settings"), f))
        return false;
    if (r->model == NULL) {
        settings s;
        if (!settings_restore(&s, object_get(record, "settings"), object_get(record, "chosen"), f))
            return false;
        r->model = model_create(&s, f);
        if (r->model == NULL || !resources_take(r->resources, model_bytes(r->model), f))
            return false;
    }
    estimator *e = &r->model->estimator;
    const object *notes = object_get(record, "notes");
    const object *from = object_get(record, "origin");
    if (from != NULL && !origin_read(&r->model->origin, from, f))
        return false;
    if (e->task->read_description != NULL && !e->task->read_description(e, record, r->resources, f))
        return false;
    const object *ancestry = r->foreign ? NULL : object_get(record, "lineage");
    if (ancestry != NULL && !sums_read(ancestry, "lineage", 0, &r->model->lineage, sizeof(lineage), f))
        return false;
    if (notes == NULL && object_get(record, "settings") != NULL) /* a description has all the notes */
        buffer_fini(&r->model->notes);
    return notes == NULL || model_set_notes(r->model, notes, r->resources, f);
}

/* A record that does not say is of the first format. */
static bool read_format(const object *record, uint64_t *format, fault *f) {
    const object *given = object_get(record, "format");
    *format = 1;
    return given == NULL || read_uint(given, "format", 2, RECORD_FORMAT, format, f);
}

/* The task and the predictor say which keys are theirs. */
static bool check_record_keys(const model *m, const object *record, const char *const *common, fault *f) {
    const char *const *const lists[] = {common, m->estimator.task->record_keys,
                                        model_methods(m)->record_keys};
    const char *keys[64];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (const char *const *key = lists[i]; *key != NULL && count + 1 < COUNT_OF(keys); key++)
            keys[count++] = *key;
    keys[count] = NULL;
    return check_keys(record, keys, f);
}

/* Only the first record of a run has the counters, and the format. */
static bool apply_state(replay *r, const object *record, uint64_t format, fault *f) {
    model *m = r->model;
    estimator *e = &m->estimator;
    const object *version = object_get(record, "version");
    if (object_get(record, "examples") == NULL)
        return true;
    if (version != NULL && !read_uint(version, "version", 0, INT64_MAX, &m->version, f))
        return false;
    if (!read_uint(object_get(record, "examples"), "examples", 0, INT64_MAX, &e->examples, f) ||
        !read_uint(object_get(record, "mistakes"), "mistakes", 0, e->examples, &e->mistakes, f))
        return false;
    if (format < RECORD_FORMAT ? !former_read_state(m, record, format, r->foreign, r->resources, f)
                               : !model_methods(m)->read(&e->predictor, record, r->foreign, r->resources, f))
        return false;
    if (format == 1)
        return true;

    const object *heaviest = object_get(record, "heaviest_weight");
    return usual_values_read(&e->usual, record, e->predictor.bits, f) &&
           read_number(heaviest, "heaviest_weight", 1, (double)FLT_MAX, &e->heaviest_weight, f) &&
           e->task->read_state(e, record, f) && drift_apply(&e->drift, record, f);
}

static bool apply_cells(replay *r, const object *record, fault *f) {
    table *t = former_table(r->model, r->resources, f);
    if (t == NULL || !table_read(t, record, r->resources, &r->workspace.placement, f))
        return false;
    span cells = object_span(object_get(record, "cells"));
    bool are_floats = t == model_table(r->model) && model_methods(r->model)->number_bytes == sizeof(float);
    return !r->foreign || (are_floats ? floats_are_finite : doubles_are_finite)(cells.data, cells.size) ||
           refuse(f, "cells holds a number that is not finite");
}

/* Of all this, an export can bring only names and held rewards. */
static bool apply_history(const replay *r, const object *record, fault *f) {
    model *m = r->model;
    const object *trial = object_get(record, "trial");
    if (!migrate_note_record(m, record, f) || !producers_apply(&m->producers, record, f))
        return false;
    if (!m->settings.live.hides_names && !names_apply(&m->names, record, f))
        return false;
    if (r->foreign)
        return true;
    const object *given_serial = object_get(record, "serial");
    uint64_t serial = m->serial;
    if (given_serial != NULL && !read_uint(given_serial, "serial", 0, UINT32_MAX, &serial, f))
        return false;
    m->serial = (uint32_t)serial;
    if (trial != NULL && !sums_read(trial, "trial", -LARGEST_SUM, &m->trial, sizeof m->trial, f))
        return false;
    return profile_apply(m->profile, record, f);
}

bool replay_record(replay *r, span record, fault *f) {
    static const char *const keys[] = {SHARED_KEYS, "examples", "mistakes", "heaviest_weight", "numbers",
                                       "drift",     "indices",  "uses",     "cells",           NULL};
    object map;
    uint64_t format = 0;
    return unpack_map(&r->unpacker, record, MAX_ITEMS, &map, f) && read_format(&map, &format, f) &&
           former_finish(r->model, format, r->resources, f) && apply_description(r, &map, f) &&
           check_record_keys(r->model, &map, keys, f) && apply_state(r, &map, format, f) &&
           apply_history(r, &map, f) && apply_cells(r, &map, f);
}

bool replay_run(replay *r, span run, fault *f) {
    for (span record; run.size > 0;) {
        if (!span_take_sized(&run, &record))
            return refuse(f, "a record is cut short");
        if (!replay_record(r, record, f))
            return false;
        pace_spend(r->resources.pace, record.size);
    }
    return true;
}

static bool learn_batches(replay *r, span rows, fault *f) {
    r->workspace.resources = r->resources;
    r->workspace.is_replaying = true;
    while (rows.size > 0) {
        if (!logged_rows_read(&rows, &r->logged, f) ||
            !model_learn(r->model, &r->logged.batch, r->logged.served, &r->workspace, f))
            return false;
    }
    return true;
}

/* The rows that an earlier format logged may have met other rules, and then give other bits. */
static bool learn_again(replay *r, const object *record, fault *f) {
    const object *rows = object_get(record, "rows");
    uint64_t format = 0;
    uint64_t fingerprint = 0;
    if (!read_type(rows, "rows", MSGPACK_OBJECT_BIN, f) || !read_format(record, &format, f) ||
        !read_uint(object_get(record, "fingerprint"), "fingerprint", 0, UINT64_MAX, &fingerprint, f) ||
        !learn_batches(r, object_span(rows), f))
        return false;
    return format < RECORD_FORMAT || record_fingerprint(r->model) == fingerprint ||
           refuse(f, "its rows give another model than they did at first; " ADVICE);
}

bool replay_log_record(replay *r, span record, fault *f) {
    static const char *const keys[] = {SHARED_KEYS, FORMER_LOG_KEYS, "rows", "fingerprint", NULL};
    model *m = r->model;
    object map;
    if (!unpack_map(&r->unpacker, record, MAX_ITEMS, &map, f) || !check_record_keys(m, &map, keys, f))
        return false;
    if (object_get(&map, "rows") != NULL && !learn_again(r, &map, f))
        return false;
    m->edits += object_get(&map, "settings") != NULL;
    if (!apply_description(r, &map, f) ||
        !read_uint(object_get(&map, "version"), "version", 0, INT64_MAX, &m->version, f))
        return false;
    return apply_history(r, &map, f);
}

model *replay_finish(replay *r, bool ok, fault *f) {
    model *m = r->model;
    ok = ok && former_finish(m, RECORD_FORMAT, r->resources, f);
    workspace_fini(&r->workspace);
    logged_batch_fini(&r->logged);
    unpacker_fini(&r->unpacker);
    r->model = NULL;
    if (ok && m == NULL)
        fault_set(f, FAULT_BAD_REQUEST, "there are no records");
    if (ok)
        return m;
    model_destroy(m);
    return NULL;
}
