#include "daemon/engine/lifecycle/creating.h"

#include "daemon/engine/lifecycle/configuring.h"
#include "daemon/engine/lifecycle/install.h"
#include "daemon/engine/lifecycle/shadows.h"
#include "proto/examples/common_settings.h"

/* Sets `kept` if the model stays as it is. */
static bool check_existing(const call *c, const settings *wanted, bool *kept) {
    static const char *const adjustable[] = {ADJUSTABLE_SETTING_KEYS, NULL};
    const model *m = c->entry->model;
    const char *differing = NULL;
    if (!settings_compare(&m->settings, wanted, &differing, c->fault))
        return false;
    bool has_learned = model_examples(m) > 0;
    *kept = differing == NULL && (has_learned || settings_chosen_alike(&m->settings, wanted));
    if (differing == NULL || !has_learned)
        return true;
    return fail(c->fault, FAULT_MODEL_EXISTS, "the model %s has already learned with another %s; %s",
                QUOTE(entry_name(c->entry)), differing,
                is_among(differing, adjustable) ? "change that with configure"
                                                : "drop it, or choose another name");
}

static bool merge_settings(call *c, const object *given, settings *wanted) {
    const model *present = c->entry->model;
    if (c->entry->shadowed != NULL || object_get_filled(given, setting_shadows.name) != NULL)
        return shadows_merge_settings(c, given, wanted);
    return settings_merge(wanted, present ? &present->settings : NULL, given, c->fault);
}

bool create_model(call *c, const object *given) {
    const model *present = c->entry->model;
    settings wanted;
    if (!shadow_group_needs_worker(c) || !merge_settings(c, given, &wanted))
        return false;
    bool kept = false;
    if (present != NULL && (!check_existing(c, &wanted, &kept) || kept || !install_allows_destroying(c))) {
        kept = kept && configuring_apply_live(c, given);
        if (kept && model_set_max_fed_bytes(c->entry->model, wanted.max_fed_bytes))
            call_changed(c);
        settings_fini(&wanted);
        return kept;
    }
    model *m = model_create(&wanted, c->fault);
    if (m == NULL)
        return false;
    if (present != NULL && present->notes.size > 0)
        buffer_append(&m->notes, present->notes.data, present->notes.size);
    if (install_check_shadows(c, m) && install_take_memory(c, m))
        return install_model(c, m);
    model_destroy(m);
    return false;
}
