/* Changing the settings of a model that has learned. */
#include "daemon/models/records/change_log.h"

static bool are_equal(const live_settings *a, const live_settings *b) {
    if (a->decision.threshold != b->decision.threshold ||
        a->decision.abstain_below != b->decision.abstain_below)
        return false;
    return a->min_precision == b->min_precision && a->max_features == b->max_features &&
           a->hides_names == b->hides_names;
}

/* Logged rows are learned again under the settings of the checkpoint before them, so a change needs a new
 * one. */
static void note_change(model *m, bool is_whole) {
    m->edits++;
    m->version++;
    if (m->log != NULL && is_whole)
        change_log_demand_whole_checkpoint(m->log);
    else if (m->log != NULL)
        change_log_demand_checkpoint(m->log);
}

static bool change_limit(model *m, uint64_t max_features, resources r, fault *f) {
    if (table_used(model_table(m)) > 0 && pace_is_limited(r.pace))
        return pace_decline(r.pace, f);
    if (!estimator_limit_features(&m->estimator, max_features, r, f))
        return false;
    m->settings.live.max_features = max_features;
    note_change(m, true);
    return true;
}

/* The predictor borrows the parameters, so they stay where they are. */
static void take_parameters(model *m, const settings *wanted) {
    if (wanted->algorithm != m->settings.algorithm || wanted->parameters.size == 0)
        return;
    memcpy(m->settings.parameters.data, wanted->parameters.data, wanted->parameters.size);
    predictor_follow(&m->estimator.predictor);
}

/* Only the first record of a chain gives a model these settings, so a new chain begins. */
bool model_adjust(model *m, settings *wanted) {
    settings *present = &m->settings;
    bool reads_otherwise = !feature_settings_equal(&present->features, &wanted->features);
    present->key_seconds = wanted->key_seconds;
    present->key_bytes = wanted->key_bytes;
    present->features.ngrams = wanted->features.ngrams;
    SWAP(present->features.crosses, wanted->features.crosses);
    SWAP(present->features.cross_names, wanted->features.cross_names);
    SWAP(present->silence, wanted->silence);
    SWAP(present->chosen, wanted->chosen);
    take_parameters(m, wanted);
    present->window = wanted->window;
    if (m->estimator.task->follow_window != NULL)
        m->estimator.task->follow_window(&m->estimator);
    note_change(m, true);
    return reads_otherwise;
}

void model_fit_live(const model *m, live_settings *live) {
    if (m->settings.algorithm->gives_probabilities)
        return;
    live->decision = (decision){0};
    live->min_precision = 0;
}

/* The cutoff that min_precision has found suits only the model that it was found for. */
live_settings model_adopt_decisions(const model *m, const settings *from, bool *are_lifted) {
    bool is_binary = classes_are_binary(&m->settings.classes);
    live_settings own = m->settings.live;
    live_settings wanted = own;
    wanted.decision = from->live.decision;
    wanted.min_precision = from->live.min_precision;
    if (wanted.min_precision > 0) {
        *live_settings_cutoff(&wanted, classes_are_binary(&from->classes)) = 0;
        *live_settings_cutoff(&wanted, is_binary) = own.min_precision == wanted.min_precision
                                                        ? *live_settings_cutoff(&own, is_binary)
                                                        : wanted.min_precision;
    }
    *are_lifted = !settings_check_live(&m->settings, &wanted, &(fault){0});
    if (*are_lifted)
        wanted.decision.threshold = 0;
    if (!settings_check_live(&m->settings, &wanted, &(fault){0}))
        wanted = (live_settings){.max_features = own.max_features, .hides_names = own.hides_names};
    return wanted;
}

bool model_configure(model *m, live_settings wanted, resources r, bool *changed, fault *f) {
    live_settings *present = &m->settings.live;
    if (!settings_check_live(&m->settings, &wanted, f))
        return false;
    if (wanted.max_features != present->max_features) {
        if (!change_limit(m, wanted.max_features, r, f))
            return false;
        *changed = true;
    }
    if (are_equal(&wanted, present))
        return true;
    if (m->estimator.task->configure != NULL && !m->estimator.task->configure(&m->estimator, &wanted, f))
        return false;
    bool erases_names = wanted.hides_names && !present->hides_names;
    if (erases_names)
        names_fini(&m->names);
    *present = wanted;
    note_change(m, erases_names);
    *changed = true;
    return true;
}
