#include "daemon/engine/configuring.h"

#include "daemon/engine/family.h"
#include "daemon/engine/recording.h"

#include <time.h>

static bool read_wanted(const call *c, const object *given, live_settings *wanted) {
    const settings *present = &c->entry->model->settings;
    *wanted = present->live;
    return live_settings_change(wanted, given, classes_are_binary(&present->classes), c->fault);
}

static bool configure_shadow(call *c, void *given) {
    model *m = c->entry->model;
    live_settings wanted;
    if (!read_wanted(c, given, &wanted))
        return false;
    model_fit_live(m, &wanted);
    return model_configure(m, wanted, call_workspace(c)->resources, &(bool){false}, c->fault);
}

bool configuring_apply(call *c, const object *given) {
    model *m = c->entry->model;
    live_settings wanted;
    if (!family_needs_worker(c) || !read_wanted(c, given, &wanted) ||
        !settings_check_live(&m->settings, &wanted, c->fault))
        return false;
    bool forgets = wanted.max_features != m->settings.live.max_features && model_would_forget(m, &wanted);
    if (forgets && (!call_needs_worker(c) || !recording_save(c, span_of(BEFORE_CONFIGURE), time(NULL))))
        return false;
    bool changed = false;
    bool ok = model_configure(m, wanted, call_workspace(c)->resources, &changed, c->fault);
    if (changed)
        call_changed(c);
    if (!ok)
        return false;
    family_each_shadow(c, configure_shadow, (void *)given);
    if (forgets)
        pack_text(field(c->out, "undo"), span_of(BEFORE_CONFIGURE));
    return true;
}

/* Names that were turned off stay off. A shadow that is replaced alone keeps all that it had followed. A
 * model of a stream must stay as the other nodes have it. */
bool configuring_hand_over(call *c, model *successor, bool is_shadows_own) {
    const model *present = c->entry->model;
    if (present == NULL || origin_is_set(&successor->origin))
        return true;
    live_settings wanted = is_shadows_own ? present->settings.live : successor->settings.live;
    wanted.hides_names = present->settings.live.hides_names || successor->settings.live.hides_names;
    model_fit_live(successor, &wanted);
    return model_configure(successor, wanted, call_loan(c), &(bool){false}, c->fault);
}
