/* The operations that make, describe and remove models. */
#include "daemon/engine/catalog/shadow_group.h"
#include "daemon/engine/lifecycle/lifecycle.h"
#include "daemon/engine/ops/handlers.h"
#include "daemon/engine/publishing/alarms.h"
#include "daemon/engine/publishing/rendering.h"

enum { WORK_PER_REPORTED_COLUMN = 1024, WORK_PER_ANNOTATED_BYTE = 32 };

static void pack_limits(const budget *memory, buffer *out) {
    const struct {
        const char *name;
        uint64_t value;
    } limits[] = {
        {"message_bytes", MAX_MESSAGE_BYTES},
        {"items", MAX_ITEMS},
        {"depth", MAX_DEPTH},
        {"examples", MAX_EXAMPLES},
        {"features", MAX_FEATURES},
        {"in_flight", MAX_IN_FLIGHT},
        {"index", INDEX_LIMIT},
        {"label_bytes", MAX_LABEL_BYTES},
        {"models", MAX_MODELS},
        {"classes", MAX_CLASSES},
        {"actions", MAX_ACTIONS},
        {"shadows", MAX_SHADOWS},
        {"producers", MAX_PRODUCERS},
        {"keys", MAX_KEYS},
        {"memory_bytes", memory->limit_bytes},
        {"reply_bytes", largest_reply_bytes(memory)},
    };
    fields map = fields_open(out);
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        pack_uint(field(&map, limits[i].name), limits[i].value);
}

bool op_hello(call *c) {
    pack_uint(field(c->out, "protocol"), PROTOCOL_VERSION);
    pack_text(field(c->out, "version"), span_of(PERCEPT_VERSION));
    pack_bool(field(c->out, "durable"), c->shared->durable);
    algorithms_pack_names(field(c->out, "algorithms"), OBJECTIVE_CLASSES);
    pack_limits(&c->shared->budget, field(c->out, "limits"));
    return true;
}

bool op_create(call *c) {
    bool existed = c->entry->model != NULL;
    if (!create_model(c, c->request))
        return false;
    pack_text(field(c->out, "model"), entry_name(c->entry));
    pack_bool(field(c->out, "created"), !existed);
    settings_report(&c->entry->model->settings, c->out);
    return true;
}

/* Other roles would change what a model that has learned predicts, at once and for everyone. */
static bool may_read_otherwise(const call *c) {
    entry *members[MAX_SHADOW_GROUP];
    bool has_learned = false;
    for (size_t i = shadow_group_list(c->entry, members); i-- > 0;)
        has_learned |= members[i]->model != NULL && model_examples(members[i]->model) > 0;
    return !has_learned || (c->job->grant->rights & RIGHT_ADMIN);
}

static bool annotate(call *c, const role_table *roles_before) {
    bool reads_otherwise = false;
    if (!model_annotate(c->entry->model, c->request, may_read_otherwise(c), call_workspace(c)->resources,
                        &reads_otherwise, c->fault))
        return false;
    if (reads_otherwise) /* a delta has no settings, so replicas must fetch the model again */
        c->entry->epoch = random_id();
    call_changed(c);
    shadows_follow_annotations(c, roles_before);
    return true;
}

bool op_annotate(call *c) {
    if (!pace_allows(&c->pace, c->job->message.size * WORK_PER_ANNOTATED_BYTE, c->fault))
        return false;
    SCOPED(roles_fini) role_table before = {0};
    return (c->entry->shadow_count == 0 ||
            roles_copy(&before, &c->entry->model->settings.features.roles, c->fault)) &&
           annotate(c, &before);
}

/* An import can be ahead of the cursor. */
static void report_stream(const origin *from, const stream_view *view, fields *out) {
    if (view->name == NULL && !origin_is_set(from))
        return;
    const char *stream = view->name ? view->name : from->stream;
    uint64_t own_seq = strcmp(from->stream, stream) == 0 ? from->position.seq : 0;
    fields map = fields_open(field(out, "stream"));
    pack_text(field(&map, "name"), span_of(stream));
    pack_uint(field(&map, "seq"), size_max(view->position.seq, own_seq));
    pack_uint(field(&map, "pending"), view->pending);
    pack_uint(field(&map, "skipped"), view->skipped);
}

static void report_daemon(const shared_state *shared, buffer *out) {
    fields map = fields_open(out);
    pack_uint(field(&map, "models"), shared->model_count);
    pack_uint(field(&map, "memory_bytes"), shared->budget.kept_bytes);
    pack_uint(field(&map, "dropped_replies"), shared->dropped_replies);
}

bool op_stats(call *c) {
    const entry *e = c->entry;
    const model *m = e->model;
    if (!pace_allows(&c->pace,
                     model_outputs(m) * WORK_PER_REPORTED_COLUMN + table_estimating_work(model_table(m)),
                     c->fault))
        return false;
    pack_text(field(c->out, "model"), entry_name(e));
    model_report(m, grant_shows_values(c->job->grant), &c->pace, c->out);
    feedback_report((e->shadowed ? e->shadowed : e)->feedback, m, c->out);
    alarms_report(e, c->out);
    shadows_report(e, c->job->grant, c->out);
    pack_uint(field(c->out, "rejected"), e->rejected);
    pack_uint(field(c->out, "epoch"), e->epoch);
    pack_uint(field(c->out, "version"), m->version);
    pack_uint(field(c->out, "memory_bytes"), entry_bytes(e));
    pack_uint(field(c->out, "producers"), dict_count(&m->producers.by_name));
    points_pack(&e->ledger.points, field(c->out, "restore_points"));
    if (m->notes.size > 0)
        buffer_append(field(c->out, "notes"), m->notes.data, m->notes.size);
    report_stream(&m->origin, &c->job->stream, c->out);
    if (!grant_is_limited(c->job->grant))
        report_daemon(c->shared, field(c->out, "daemon"));
    return true;
}

bool op_history(call *c) {
    const entry *e = c->entry;
    pack_model_mark(c->out, entry_name(e), e->epoch, e->model->version);
    e->model->estimator.task->report_history(&e->model->estimator, grant_shows_values(c->job->grant), c->out);
    return true;
}

/* The loop has the names, and adds them to the reply. */
bool op_list(call *) {
    return true;
}

/* A model that a stream feeds cannot be dropped directly, once the daemon follows that stream. */
bool op_drop(call *c) {
    bool guarded = c->job->source != FROM_STREAM && origin_is_set(&c->entry->model->origin);
    if (guarded && !call_check_not_fed(c, false))
        return false;
    return drop_model(c);
}

bool op_snapshot(call *c) {
    bool as_terms = request_switch(c->request, "terms", false);
    bool takes_nonlinear = request_switch(c->request, "trees", false);
    if (!model_methods(c->entry->model)->scorer->is_linear && !(as_terms && takes_nonlinear))
        return refuse(c->fault,
                      "the algorithm %s is not linear, so the model %s has no weights that predict; score it "
                      "with predict or with a replica of this release, or export it",
                      c->entry->model->settings.algorithm->name, QUOTE(entry_name(c->entry)));
    if (settings_have_offers(&c->entry->model->settings) && !as_terms)
        return refuse(c->fault,
                      "the model %s chooses, so its weights are those of crosses, which no plain reader "
                      "could use; choose with a replica, or export it",
                      QUOTE(entry_name(c->entry)));
    return snapshots_write(c, as_terms, c->out);
}
