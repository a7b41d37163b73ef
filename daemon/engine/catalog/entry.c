#include "daemon/engine/catalog/entry.h"

#include "daemon/base/log.h"
#include "proto/base/clock.h"

#include <limits.h>
#include <sys/random.h>
#include <xxhash.h>

/* With an `epoch` of 0 the first delta is whole. NULL without memory. */
static delta_log *delta_log_create(model *m, uint64_t epoch) {
    delta_log *d = malloc(sizeof *d);
    if (d == NULL)
        return NULL;
    *d = (delta_log){
        .epoch = epoch, .version = m->version, .outputs = model_outputs(m), .terms = delta_terms(m)};
    /* A small table would soon count as changed all over, and a whole delta carries all that the predictor
     * has beside it. */
    d->changes.keeps_marking = model_methods(m)->forget_changes != NULL;
    delta_forget_changes(m);
    table_watch(model_table(m), &d->changes);
    return d;
}

/* Changes that are recorded together are often to the same features, which saves writing. These bound the
 * next record, and the wait for the commit that holds it. */
enum { BACKLOG_FEATURES = 1 << 17, BACKLOG_KEYS = 1 << 16, BACKLOG_BYTES = 16 << 20 };

uint64_t random_id(void) {
    uint64_t id = 0;
    while (getrandom(&id, sizeof id, 0) != sizeof id) {
    }
    return lineage_number(id);
}

uint64_t name_hash(span name) {
    return XXH3_64bits(name.data, name.size);
}

/* One line, however many classes a message brought. */
static void log_new_classes(entry *e) {
    enum { MOST_NAMED = 5 };
    const classes *all = &e->model->settings.classes;
    size_t first = e->logged_classes;
    size_t count = classes_count(all) - first;
    if (count == 0)
        return;
    e->logged_classes += count;
    scoped_buffer names = {0};
    for (size_t k = 0; k < size_min(count, MOST_NAMED); k++)
        buffer_printf(&names, "%s%s", k > 0 ? ", " : "", label_quote(classes_label(all, first + k)).text);
    if (count > MOST_NAMED)
        buffer_printf(&names, " and %zu more", count - MOST_NAMED);
    log_line(LOG_NEWS, "the model %s has %s: %s", entry_name(e).data,
             count == 1 ? "a new class" : "new classes", buffer_text(&names));
}

/* Finding the alarms takes as long as learning a few examples, so it is done only now and then. */
static void review_task_alarms(entry *e) {
    enum { REVIEW_EXAMPLES = 50 };
    const model *m = e->model;
    uint64_t review = model_examples(m) / REVIEW_EXAMPLES + m->edits + 1;
    if (review == e->alarm_review)
        return;
    e->alarm_review = review;
    model_alarm found[MOST_TASK_ALARMS];
    unsigned kinds = 0;
    for (size_t i = task_list_alarms(&m->estimator, found); i-- > 0;)
        kinds |= 1U << found[i].kind;
    if (kinds != e->task_alarms)
        e->alarms_changed = true;
    e->task_alarms = kinds;
}

void entry_settle_accounts(entry *e) {
    account_set(&e->memory, e->model ? model_bytes(e->model) : 0);
    account_set(&e->key_memory, feedback_bytes(e->feedback));
}

void entry_list_alarms(const entry *e, buffer *alarms) {
    if (e->model != NULL)
        model_list_alarms(e->model, alarms);
    feedback_list_alarms(e->feedback, alarms);
}

void entry_review_alarms(entry *e) {
    scoped_buffer found = {0};
    entry_list_alarms(e, &found);
    if (found.size > 0 || e->may_have_alarms)
        e->alarms_changed = true;
    e->alarm_review = 0;
    e->task_alarms = found.size > 0 ? UINT_MAX : 0; /* so that the next change looks again */
}

static void ensure_serial(model *m) {
    if (m->serial == 0)
        m->serial = (uint32_t)random_id();
}

void entry_changed(entry *e, const shared_state *shared) {
    ensure_serial(e->model);
    if (e->edition_edits != e->model->edits)
        e->model->lineage.edition = (double)random_id();
    e->edition_edits = e->model->edits;
    log_new_classes(e);
    review_task_alarms(e);
    entry_settle_accounts(e);
    e->unrecorded = shared->durable;
}

static void stop_logging_deltas(entry *e) {
    if (e->deltas == NULL)
        return;
    table_unwatch(model_table(e->model), &e->deltas->changes);
    changes_fini(&e->deltas->changes);
    free(e->deltas);
    e->deltas = NULL;
}

/* Without the memory for the log, heartbeats show subscribers that they are behind. */
void entry_apply_delta_mode(entry *e) {
    delta_mode mode = e->delta_mode;
    if (mode == DELTAS_OFF)
        stop_logging_deltas(e);
    else if (e->model != NULL && e->deltas == NULL)
        e->deltas = delta_log_create(e->model, mode == DELTAS_FROM_NOW ? e->epoch : 0);
}

void entry_attach_model(entry *e, const shared_state *shared, model *m, bool stored) {
    e->model = m;
    e->epoch = random_id();
    e->logged_classes = classes_count(&m->settings.classes);
    e->last_streamed = (stream_position){0};
    ensure_serial(m);
    if (m->lineage.root == 0) {
        uint64_t root = random_id();
        lineage_begin(&m->lineage, root, root);
    }
    e->edition_edits = m->edits;
    e->saved_examples = 0;
    e->saved_ns = stopwatch_ns();
    entry_settle_accounts(e);
    if (shared->durable)
        change_log_attach(&e->log, m);
    e->unrecorded = shared->durable && !stored;
    if (e->unrecorded)
        change_log_demand_whole_checkpoint(&e->log);
    if (e->delta_mode != DELTAS_OFF)
        e->deltas = delta_log_create(m, 0);
    entry_review_alarms(e);
}

model *entry_detach_model(entry *e) {
    model *m = e->model;
    stop_logging_deltas(e);
    change_log_detach(&e->log);
    e->unrecorded = e->is_overdue = false;
    e->replay_ns = 0;
    e->model = NULL;
    entry_review_alarms(e);
    return m;
}

bool entry_ensure_keys(entry *e, const shared_state *shared, fault *f) {
    if (e->feedback == NULL)
        e->feedback = feedback_create(shared->durable);
    return e->feedback != NULL || fail_memory(f);
}

void entry_drop_keys(entry *e) {
    feedback_destroy(e->feedback);
    e->feedback = NULL;
    e->rows_commit = e->submitted_rows = 0;
}

static bool is_backlogged(const entry *e) {
    const change_log *log = &e->log;
    if (!e->unrecorded)
        return false;
    if (e->feedback != NULL && e->feedback->keys.end - e->feedback->log.first_new > BACKLOG_KEYS)
        return true;
    if (!log->needs_checkpoint)
        return log->rows.size > BACKLOG_BYTES;
    if (log->changes.everything)
        return false;
    size_t features = changes_count(&log->changes);
    return features > BACKLOG_FEATURES ||
           features * table_feature_bytes(model_table(e->model)) > BACKLOG_BYTES;
}

summary entry_summarise(const entry *e, bool with_recent) {
    const model *m = e->model;
    if (m == NULL)
        return (summary){.next_expiry_ms = INT64_MAX};
    const origin *from = &m->origin;
    return (summary){
        .exists = true,
        .epoch = e->epoch,
        .version = m->version,
        .examples = m->estimator.examples,
        .mistakes = m->estimator.mistakes,
        .examples_here = m->learned_here.examples,
        .mistakes_here = m->learned_here.mistakes,
        .bytes = entry_bytes(e),
        .classes = classes_count(&m->settings.classes),
        .decision = m->settings.live.decision,
        .most_features = model_table(m)->usage.most_features,
        .features = model_table(m)->usage.features,
        .forgotten_here = model_table(m)->usage.forgotten,
        .is_shadow = e->shadowed != NULL,
        .comparison = e->shadowed ? comparison_bounds(&m->trial.comparison) : (comparison_interval){0},
        .has_recent = with_recent,
        .recent = with_recent ? m->estimator.task->recent(&m->estimator) : (recent_figures){0},
        .unrecorded = e->unrecorded,
        .sweeping = e->log.sweeping,
        .backlogged = is_backlogged(e),
        .has_log = e->ledger.has_log,
        .replay_ns = e->replay_ns,
        .last_checkpoint = e->ledger.last,
        .waiting_keys = feedback_waiting(e->feedback),
        .held_labels = feedback_held(e->feedback),
        .refused_keys_here = e->feedback ? e->feedback->refused_here : 0,
        .next_expiry_ms = feedback_next_due_ms(e->feedback, &m->settings),
        .earliest_producer_s = m->producers.earliest_s,
        .latest_producer_s = m->producers.latest_s,
        .has_many_producers = producers_are_crowded(&m->producers),
        .stream_hash = origin_is_set(from) ? name_hash(span_of(from->stream)) : 0,
        .position = from->position,
        .born = from->born,
        .names_hash = from->names_hash,
    };
}
