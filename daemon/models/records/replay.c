/* Reads records. An imported file reaches this code, so it trusts nothing. */
#include "daemon/models/records/record.h"

#include "daemon/tasks/sums.h"
#include "proto/wire/limits.h"

#include <inttypes.h>

#define HEALTH_KEYS "field_counts", "fields", "names", "all_names", "trial", "lineage"
#define TASK_KEYS                                                                                            \
    "quality", "examples_needed", "backlogs", "sample", "cutoff", "drift", "targets", "interval",            \
        "reward_scale", "centring"
#define FORMER_KEYS "keys", "all_keys", "key_counts", "timing", "held", "held_count"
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
    m->predates_roles = false;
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
        r->model->predates_roles = object_get(object_get(record, "settings"), setting_roles.name) == NULL;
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

static bool read_numbers(const replay *r, const object *record, const char *key, size_t expected,
                         const f64le **numbers, fault *f) {
    const void *data = NULL;
    size_t count = 0;
    if (!read_elements(object_get(record, key), key, sizeof(double), &data, &count, f))
        return false;
    if (count != expected)
        return refuse(f, "%s has %zu numbers where %zu belong", key, count, expected);
    *numbers = data;
    bool finite = true;
    for (size_t i = 0; r->foreign && i < count; i++)
        finite &= fabs((*numbers)[i]) < INFINITY;
    return finite || refuse(f, "%s holds a number that is not finite", key);
}

/* The states of a learner that needs an upgrade are set aside until its last record of format 1. */
static bool apply_states(replay *r, const object *record, uint64_t format, fault *f) {
    const learner *l = r->model->settings.learner;
    buffer *states = &r->model->estimator.states;
    if (format == 1 && l->upgrade != NULL) {
        states = &r->old_states;
        if (!buffer_grow_zeroed(states, model_columns(r->model) * l->format_1_state_bytes))
            return fail_memory(f);
    }
    const f64le *stored = NULL;
    if (!read_numbers(r, record, "state", states->size / sizeof(double), &stored, f))
        return false;
    if (states->size > 0)
        memcpy(states->data, stored, states->size);
    return true;
}

/* An upgrade needs the whole model, so it comes at the first record of a later format, or at the end. A chain
 * that goes on after an upgrade thus rebuilds exactly as the daemon had it. */
static void upgrade_columns(replay *r) {
    if (r->old_states.size == 0)
        return;
    const learner *l = r->model->settings.learner;
    column c = estimator_column(&r->model->estimator);
    for (size_t k = 0; k < r->old_states.size / l->format_1_state_bytes; k++) {
        estimator_select(&r->model->estimator, k, &c);
        l->upgrade(&c, BUFFER_ITEMS(&r->old_states, double) + k * l->format_1_state_bytes / sizeof(double));
    }
    buffer_clear(&r->old_states);
}

/* Format 1 did not name itself. */
static bool read_format(replay *r, const object *record, uint64_t *format, fault *f) {
    const object *given = object_get(record, "format");
    *format = 1;
    if (given == NULL)
        return true;
    upgrade_columns(r);
    return read_uint(given, "format", 2, RECORD_FORMAT, format, f);
}

/* Only the first record of a run has the counters, and the format. */
static bool apply_counters(replay *r, const object *record, uint64_t format, fault *f) {
    model *m = r->model;
    const object *version = object_get(record, "version");
    if (object_get(record, "examples") == NULL)
        return true;
    if (version != NULL && !read_uint(version, "version", 0, INT64_MAX, &m->version, f))
        return false;
    if (!read_uint(object_get(record, "examples"), "examples", 0, INT64_MAX, &m->estimator.examples, f) ||
        !read_uint(object_get(record, "mistakes"), "mistakes", 0, m->estimator.examples,
                   &m->estimator.mistakes, f) ||
        !apply_states(r, record, format, f))
        return false;
    estimator *e = &m->estimator;
    const object *heaviest = object_get(record, "heaviest_weight");
    if (format > 1 && !read_number(heaviest, "heaviest_weight", 1, (double)FLT_MAX, &e->heaviest_weight, f))
        return false;
    const object *trees = object_get(record, "forest");
    if (trees != NULL && e->forest == NULL)
        return refuse(f, "the algorithm %s has no forest", e->learner->name);
    if (trees != NULL && !forest_read(e->forest, trees, r->foreign, r->resources, f))
        return false;
    return e->task->read_state(e, record, format, f);
}

static bool apply_cells(replay *r, const object *record, fault *f) {
    const f64le *cells = NULL;
    return table_read(&r->model->estimator.table, record, r->resources, &r->workspace.placement, f) &&
           read_numbers(r, record, "cells", object_get(record, "cells")->via.bin.size / sizeof(double),
                        &cells, f);
}

static bool keep_former(const object *record, const char *key, bool replaces, buffer *kept, fault *f) {
    const object *bytes = object_get(record, key);
    if (bytes == NULL || !read_type(bytes, key, MSGPACK_OBJECT_BIN, f))
        return bytes == NULL;
    if (replaces)
        buffer_clear(kept);
    return buffer_append(kept, object_span(bytes).data, object_span(bytes).size) || fail_memory(f);
}

static bool keep_former_feedback(former_feedback *former, const object *record, fault *f) {
    const object *count = object_get(record, "held_count");
    if (count != NULL && !read_uint(count, "held_count", 0, INT64_MAX, &former->held_count, f))
        return false;
    return keep_former(record, "all_keys", true, &former->keys, f) &&
           keep_former(record, "keys", false, &former->keys, f) &&
           keep_former(record, "key_counts", true, &former->counts, f) &&
           keep_former(record, "held", false, &former->held, f);
}

/* Of all this, an export can bring only names and held rewards. */
static bool apply_history(const replay *r, const object *record, fault *f) {
    model *m = r->model;
    const object *trial = object_get(record, "trial");
    if (!keep_former_feedback(&m->former, record, f) || !producers_apply(&m->producers, record, f))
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
    static const char *const keys[] = {
        "settings", "chosen",    "classes",   "notes",  "version",         "examples",
        "mistakes", "state",     "indices",   "cells",  "producers",       "all_producers",
        "serial",   FORMER_KEYS, "origin",    "format", "heaviest_weight", "forest",
        "uses",     TASK_KEYS,   HEALTH_KEYS, NULL};
    object map;
    uint64_t format = 0;
    if (!unpack_map(&r->unpacker, record, MAX_ITEMS, &map, f) || !check_keys(&map, keys, f))
        return false;
    if (!read_format(r, &map, &format, f) || !apply_description(r, &map, f) ||
        !apply_counters(r, &map, format, f))
        return false;
    return apply_history(r, &map, f) && apply_cells(r, &map, f);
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
        if (!logged_rows_read(&rows, &r->logged, f))
            return false;
        if (!model_learn(r->model, &r->logged.batch, r->logged.served, &r->workspace, f))
            return false;
    }
    return true;
}

static bool learn_again(replay *r, const object *record, fault *f) {
    estimator *e = &r->model->estimator;
    const object *rows = object_get(record, "rows");
    uint64_t revision = 0;
    uint64_t fingerprint = 0;
    if (!read_type(rows, "rows", MSGPACK_OBJECT_BIN, f) ||
        !read_uint(object_get(record, "revision"), "revision", 0, UINT32_MAX, &revision, f) ||
        !read_uint(object_get(record, "fingerprint"), "fingerprint", 0, UINT64_MAX, &fingerprint, f))
        return false;
    if (revision > e->learner->revision)
        return refuse(f, "it needs revision %" PRIu64 " of %s, which is newer than this daemon's %u; " ADVICE,
                      revision, e->learner->name, e->learner->revision);
    /* Rows that an earlier rule learned are learned once more by today's, and so give other bits. */
    bool ok = learn_batches(r, object_span(rows), f);
    if (ok && revision == e->learner->revision && record_fingerprint(r->model) != fingerprint)
        return refuse(f, "its rows give another model than they did at first; " ADVICE);
    return ok;
}

bool replay_log_record(replay *r, span record, fault *f) {
    static const char *const keys[] = {"revision", "rows",      "fingerprint",   "settings",  "chosen",
                                       "classes",  "notes",     "origin",        "version",   "producers",
                                       "serial",   FORMER_KEYS, "all_producers", HEALTH_KEYS, NULL};
    model *m = r->model;
    object map;
    if (!unpack_map(&r->unpacker, record, MAX_ITEMS, &map, f) || !check_keys(&map, keys, f))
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
    if (ok)
        upgrade_columns(r);
    buffer_fini(&r->old_states);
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
