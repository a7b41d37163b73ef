#include "daemon/migrations/settings.h"

/* Up to format 7, a model whose maker named no algorithm could be an `average`. That now counts as chosen, or
 * else a `create` that names none would ask for another. */
static bool keep_algorithm(model *m, fault *f) {
    settings *s = &m->settings;
    if (strcmp(s->learner->name, setting_algorithm.default_text) == 0 ||
        settings_is_chosen(s, &setting_algorithm))
        return true;
    m->edits++;
    return settings_choose(s, &setting_algorithm, f);
}

bool migrate_settings(model *m, fault *f) {
    return model_gain_roles(m, f) && keep_algorithm(m, f);
}

bool migrate_settings_of_default(model *m, fault *f) {
    bool is_unused = model_examples(m) == 0 && !origin_is_set(&m->origin);
    return is_unused ? model_gain_roles(m, f) : migrate_settings(m, f);
}
