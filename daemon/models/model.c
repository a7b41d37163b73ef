#include "daemon/models/model.h"

enum { BOOKKEEPING_BYTES = 1024 };

model *model_create(settings *s, fault *f) {
    model *m = calloc(1, sizeof *m);
    if (m == NULL) {
        settings_fini(s);
        return no_object(fail_memory(f));
    }
    m->settings = *s;
    m->profile = profile_create();
    if (estimator_init(&m->estimator, &m->settings, f) && (m->profile != NULL || fail_memory(f)))
        return m;
    model_destroy(m);
    return NULL;
}

void model_drop_former(model *m) {
    if (m->former != NULL)
        m->destroy_former(m->former);
    m->former = NULL;
}

void model_destroy(model *m) {
    if (m == NULL)
        return;
    names_fini(&m->names);
    profile_destroy(m->profile);
    model_drop_former(m);
    producers_fini(&m->producers);
    buffer_fini(&m->notes);
    estimator_fini(&m->estimator);
    settings_fini(&m->settings);
    free(m);
}

size_t model_bytes(const model *m) {
    return BOOKKEEPING_BYTES + sizeof *m + estimator_bytes(&m->estimator) + m->notes.size +
           roles_bytes(&m->settings.features.roles) + producers_bytes(&m->producers) + m->profile->bytes +
           names_bytes(&m->names);
}

bool model_set_max_fed_bytes(model *m, double bytes) {
    bool differs = m->settings.max_fed_bytes != bytes;
    m->settings.max_fed_bytes = bytes;
    m->edits += differs;
    return differs;
}

void model_lift_limit_if_passed(model *m) {
    double limit = m->settings.max_fed_bytes;
    if (limit == setting_max_fed_bytes.default_value && size_limit_is_passed(&m->estimator, (size_t)limit))
        model_set_max_fed_bytes(m, setting_max_fed_bytes.most);
}

void model_report(const model *m, bool with_values, pace *p, fields *out) {
    size_t features = table_estimate_features(model_table(m), p);
    const estimator *e = &m->estimator;
    settings served = m->settings;
    served.classes = classes_head(&m->settings.classes, estimator_served_outputs(e));
    settings_report(&served, out);
    settings_pack_chosen(&m->settings, field(out, "chosen"));
    pack_uint(field(out, "examples"), e->examples);
    pack_uint(field(out, "mistakes"), e->mistakes);
    pack_uint(field(out, "features"), features);
    profile_report(m->profile, with_values, field(out, "fields"));
    e->task->report(e, out);
}
