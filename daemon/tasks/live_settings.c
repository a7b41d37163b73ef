#include "daemon/tasks/live_settings.h"

#include "proto/examples/common_settings.h"

bool setting_is_live(const setting *s) {
    static const char *const names[] = {LIVE_SETTING_KEYS};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(s->name, names[i]) == 0)
            return true;
    return false;
}

static bool change_one(const setting *which, const object *given, double *value, fault *f) {
    if (object_get(given, which->name) == NULL)
        return true;
    return setting_read(which, object_get_filled(given, which->name) ? given : NULL, value, f);
}

static bool change_each(live_settings *s, const object *given, fault *f) {
    double max_features = (double)s->max_features;
    double keeps_names = !s->hides_names;
    if (!change_one(&setting_threshold, given, &s->decision.threshold, f) ||
        !change_one(&setting_abstain_below, given, &s->decision.abstain_below, f) ||
        !change_one(&setting_min_precision, given, &s->min_precision, f))
        return false;
    if (!change_one(&setting_max_features, given, &max_features, f) ||
        !change_one(&setting_feature_names, given, &keeps_names, f))
        return false;
    s->max_features = (uint64_t)max_features;
    s->hides_names = keeps_names == 0;
    return true;
}

/* Until there are examples to go by, the cutoff is the precision itself: if the probabilities can be trusted,
 * that is more than enough. */
bool live_settings_change(live_settings *s, const object *given, bool binary, fault *f) {
    const char *cutoff_name = binary ? setting_threshold.name : setting_abstain_below.name;
    live_settings before = *s;
    if (!change_each(s, given, f))
        return false;
    double *cutoff = live_settings_cutoff(s, binary);
    bool fixes_cutoff = object_get(given, cutoff_name) != NULL && *cutoff > 0;
    bool asks_precision = object_get(given, setting_min_precision.name) != NULL && s->min_precision > 0;
    if (fixes_cutoff && asks_precision)
        return refuse(f, "min_precision moves %s, so give only one of them", cutoff_name);
    if (fixes_cutoff)
        s->min_precision = 0;
    else if (s->min_precision != before.min_precision)
        *cutoff = s->min_precision;
    else if (s->min_precision > 0)
        *cutoff = *live_settings_cutoff(&before, binary);
    return true;
}

bool live_settings_restore(live_settings *s, const object *stored, fault *f) {
    *s = (live_settings){0};
    return change_each(s, stored, f);
}

void live_settings_pack(const live_settings *s, fields *map) {
    decision_pack(&s->decision, map);
    if (s->min_precision > 0)
        setting_pack(&setting_min_precision, s->min_precision, map);
    if (s->max_features > 0)
        setting_pack(&setting_max_features, (double)s->max_features, map);
    if (s->hides_names)
        setting_pack(&setting_feature_names, 0, map);
}

static void report_one(const setting *which, double value, fields *map) {
    if (value > 0)
        setting_pack(which, value, map);
    else
        pack_nil(field(map, which->name));
}

void live_settings_report(const live_settings *s, fields *map) {
    report_one(&setting_threshold, s->decision.threshold, map);
    report_one(&setting_abstain_below, s->decision.abstain_below, map);
    report_one(&setting_min_precision, s->min_precision, map);
    report_one(&setting_max_features, (double)s->max_features, map);
    setting_pack(&setting_feature_names, !s->hides_names, map);
}
