/* The operations that make, describe and remove models. */
#include "daemon/engine/call.h"

static void pack_limits(const server *s, buffer *out) {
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
        {"producers", MAX_PRODUCERS},
        {"memory_bytes", s->options->max_memory_bytes},
    };
    fields map = fields_open(out);
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        pack_uint(field(&map, limits[i].name), limits[i].value);
}

bool op_hello(call *c) {
    pack_uint(field(c->out, "protocol"), PROTOCOL_VERSION);
    pack_text(field(c->out, "version"), span_of(PERCEPT_VERSION));
    pack_bool(field(c->out, "durable"), c->server->journal.durable);
    size_t count = 0;
    while (learners[count] != NULL)
        count++;
    pack_array(field(c->out, "algorithms"), count);
    for (size_t i = 0; i < count; i++)
        pack_text(c->out->out, span_of(learners[i]->name));
    pack_limits(c->server, field(c->out, "limits"));
    return true;
}

bool op_create(call *c) {
    bool existed = c->entry != NULL;
    const entry *e = catalog_create(c->server, c->name, c->request, c->fault);
    if (e == NULL)
        return false;
    pack_text(field(c->out, "model"), c->name);
    pack_bool(field(c->out, "created"), !existed);
    settings_report(&e->model->settings, c->out);
    return true;
}

bool op_annotate(call *c) {
    if (!catalog_check_room(c->server, NULL, 1, c->fault) ||
        !model_set_notes(c->entry->model, call_get(c, "notes"), (resources){0}, c->fault))
        return false;
    catalog_note(c->server, c->entry);
    return true;
}

static void pack_daemon_stats(const server *s, buffer *out) {
    fields map = fields_open(out);
    pack_uint(field(&map, "models"), dict_count(&s->catalog.entries));
    pack_uint(field(&map, "memory_bytes"), s->catalog.used_bytes);
    pack_uint(field(&map, "dropped_replies"), s->replies.dropped);
}

bool op_stats(call *c) {
    const entry *e = c->entry;
    const model *m = e->model;
    pack_text(field(c->out, "model"), c->name);
    model_report(m, c->out);
    pack_uint(field(c->out, "rejected"), e->rejected);
    pack_uint(field(c->out, "epoch"), e->epoch);
    pack_uint(field(c->out, "version"), m->version);
    pack_uint(field(c->out, "memory_bytes"), e->counted_bytes);
    pack_uint(field(c->out, "producers"), dict_count(&m->producers.by_name));
    points_pack(&e->journal.points, field(c->out, "restore_points"));
    if (m->notes.size > 0)
        buffer_append(field(c->out, "notes"), m->notes.data, m->notes.size);
    replication_report(c->server, e, c->out);
    pack_daemon_stats(c->server, field(c->out, "daemon"));
    return true;
}

bool op_list(call *c) {
    const dict *entries = &c->server->catalog.entries;
    pack_array(field(c->out, "models"), dict_count(entries));
    dict_sort(&c->server->catalog.entries);
    DICT_EACH (entry, e, entries)
        pack_text(c->out->out, dict_key(e));
    return true;
}

/* A model of the node's own may be dropped out of a stream's way, and an import before its stream is
 * followed. */
bool op_drop(call *c) {
    bool guarded = c->sender.subject == NULL && origin_is_set(&c->entry->model->origin);
    if ((guarded && !replication_check_direct(c->server, c->name, NULL, c->fault)) ||
        !catalog_drop(c->server, c->entry, c->fault))
        return false;
    c->entry = NULL;
    return op_list(c);
}

static bool render_snapshot_reply(job *j, model *m) {
    fields *out = &j->reply->fields; /* the loop leaves a deferred reply's body alone */
    pack_model_mark(out, span_of(j->name), j->epoch, j->version);
    return model_snapshot(m, NULL, out, &j->input.fault);
}

static bool render_terms_reply(job *j, model *m) {
    pack_model_mark(&j->reply->fields, span_of(j->name), j->epoch, j->version);
    return delta_write_whole(m, j->terms | delta_terms(m), NULL, &j->reply->fields, &j->input.fault);
}

static void snapshot_done(job *j) {
    reply_resume(j, false);
}

bool op_snapshot(call *c) {
    const object *given = call_get(c, "terms");
    bool as_terms = false;
    if (given != NULL && !read_bool(given, "terms", &as_terms, c->fault))
        return false;
    job *j = call_defer(c, snapshot_done);
    if (j == NULL)
        return false;
    j->render = as_terms ? render_terms_reply : render_snapshot_reply;
    j->terms = c->entry->deltas.terms;
    job_render(j, c->entry);
    return true;
}
