/* Learning a batch, which the model's log then holds. */
#include "daemon/models/records/change_log.h"

bool model_learn(model *m, const batch *b, const prediction *served, workspace *w, fault *f) {
    if (b->count == 0)
        return true;
    size_t outputs = model_outputs(m);
    uint64_t mistakes = m->estimator.mistakes;
    if (served == NULL && b->targets.has_offers &&
        (served = m->estimator.task->offers->describe_logged(b, w)) == NULL)
        return fail_memory(f);
    if (!m->estimator.task->learn(&m->estimator, b, served, w, f))
        return false;
    m->edits += model_outputs(m) != outputs;
    m->version++;
    if (!w->is_replaying) {
        m->learned_here.examples += b->count;
        m->learned_here.mistakes += m->estimator.mistakes - mistakes;
    }
    if (m->log != NULL)
        change_log_note_batch(m->log, b, (logged_extras){served, w->key_positions}, w->resources.pace);
    return true;
}
