/* How the loop learns of a model's alarms.
 *
 * Any job may find that an alarm has begun or ended, even a plain prediction, and it then sets the entry's
 * flag. The loop then runs a job that lists them, and keeps the list for the log, subscribers and the
 * metrics. */
#include "daemon/engine/scheduling/background.h"

#include "daemon/base/log.h"
#include "daemon/engine/publishing/alarms.h"

/* Plain predictions are never recorded, so this job has any change that they made to the profile stored. */
static bool check_alarms(call *c) {
    entry *e = c->entry;
    if (e->model != NULL && profile_wants_record(e->model->profile))
        call_changed(c);
    e->alarms_changed = false;
    alarms_list(e, &c->job->output);
    e->may_have_alarms = c->job->output.size > 0;
    return true;
}

static void log_alarm(void *context, const model_alarm *a, bool is_active) {
    entry *e = context;
    e->alarms_raised += is_active;
    if (is_active)
        log_line(LOG_CAUTION, "alarm for the model %s: %s", entry_name(e).data, a->message);
    else if (e->summary.exists)
        log_line(LOG_NEWS, "the model %s: %s", entry_name(e).data, alarm_as_ended(a).message);
}

static void after_listing(job *j) {
    const alarm_checks *all = j->context;
    entry *e = j->entry;
    e->is_listing_alarms = false;
    if (!j->ok)
        return;
    alarms_tell(&e->alarms, buffer_span(&j->output), log_alarm, e);
    all->changed(all->context, e);
}

/* Without the memory for a job, the model's next job tries again. */
void alarm_checks_note(alarm_checks *all, entry *e) {
    if (e->alarms_changed && !e->is_listing_alarms && !all->scheduler->shared->abandons_requests)
        e->is_listing_alarms =
            scheduler_run_first(all->scheduler, e, check_alarms, after_listing, all) != NULL;
}
