/* The operations that begin on the loop. In an export, import or backup, it hands out and gathers the chunks,
 * and the model's queue writes or reads the file. */
#include "daemon/base/discard.h"
#include "daemon/engine/durability/durability.h"
#include "daemon/engine/lifecycle/lifecycle.h"
#include "daemon/engine/ops/handlers.h"
#include "daemon/engine/ops/loop_parts.h"
#include "daemon/models/records/export.h"

static bool continues_transfer(const call *c) {
    return call_get(c, "transfer") != NULL || call_get(c, "offset") != NULL;
}

static transfer *find_transfer(const call *c, transfers *all, bool importing, uint64_t *offset) {
    uint64_t id = 0;
    if (!read_uint(call_get(c, "transfer"), "transfer", 1, UINT64_MAX, &id, c->fault))
        return NULL;
    transfer *t = transfers_find(all, c->job->grant, id, importing, c->fault);
    if (t == NULL || !read_uint(call_get(c, "offset"), "offset", 0, transfer_bytes(t).size, offset, c->fault))
        return NULL;
    return t;
}

static void pack_chunk(span file, size_t offset, fields *out) {
    pack_uint(field(out, "size"), file.size);
    pack_bin(field(out, "data"),
             (span){file.data + offset, size_min(file.size - offset, TRANSFER_CHUNK_BYTES)});
}

static void send_chunk(transfer *t, size_t offset, fields *out) {
    pack_chunk(transfer_bytes(t), offset, out);
    if (offset + TRANSFER_CHUNK_BYTES < transfer_bytes(t).size)
        pack_uint(field(out, "transfer"), t->id);
    else
        transfer_end(t);
}

/* An export says how far along its stream the model is. The view is from when the job joined the queue, and a
 * message that was then in the queue has been applied since. */
static void stamp_origin(entry *e, const stream_view *view) {
    origin *o = &e->model->origin;
    if (view->name == NULL || strcmp(o->stream, view->name) != 0)
        return;
    stream_position reached = e->last_streamed.seq > view->position.seq ? e->last_streamed : view->position;
    if (reached.seq < o->position.seq)
        return;
    o->position = reached;
    o->names_hash = view->covers_all ? view->other_names_hash + name_hash(entry_name(e)) : 0;
    e->model->edits++;
}

static bool write_export(call *c) {
    model *m = c->entry->model;
    if (!call_check_grant(c) || !call_check_model(c) ||
        !pace_announce(&c->pace, table_listing_work(model_table(m)) + model_sizes(m).stored_bytes / 4,
                       c->fault) ||
        !resources_take(call_resources(c), export_bytes(m), c->fault))
        return call_refuse(c);
    /* An export holds one model of a shadow group. With a stream position in it, a new node would skip the
     * messages that made the others. */
    export_options options = {.hides_origin = entry_is_in_shadow_group(c->entry),
                              .has_names = c->job->wants_names};
    if (!options.hides_origin)
        stamp_origin(c->entry, &c->job->stream);
    call_allow_reads(c, true);
    bool ok = export_write(m, options, &c->pace, &c->job->output, c->fault);
    call_allow_reads(c, false);
    return ok || call_refuse(c);
}

/* NULL if it has turned the job's reply into a refusal. */
static transfer *begin_sending(job *j, size_t size) {
    transfer *t = transfers_begin(j->context, entry_name(j->entry), false, size, &j->fault);
    if (t == NULL) {
        j->refused = true;
        reply_fail(&j->reply, &j->fault);
    }
    return t;
}

static void send_first_chunk(job *j) {
    if (!j->ok)
        return;
    if (j->output.size <= TRANSFER_CHUNK_BYTES) {
        pack_chunk(buffer_span(&j->output), 0, &j->reply.fields);
        return;
    }
    transfer *t = begin_sending(j, j->output.size);
    if (t == NULL)
        return;
    t->file = buffer_take(&j->output);
    send_chunk(t, 0, &j->reply.fields);
}

static bool send_next_chunk(call *c, transfers *all) {
    uint64_t offset = 0;
    transfer *t = find_transfer(c, all, false, &offset);
    if (t != NULL)
        send_chunk(t, offset, c->out);
    return t != NULL;
}

/* It runs in the queue of no model, so backups take turns, and no model waits for one. */
static bool write_backup(call *c) {
    if (!call_needs_worker(c))
        return false;
    call_allow_reads(c, true);
    bool ok = backup_map(c->shared->state_folder, &c->pace, &c->job->input, c->fault);
    call_allow_reads(c, false);
    return ok || call_refuse(c);
}

static void send_start_of_backup(job *j) {
    transfer *t = j->ok ? begin_sending(j, 0) : NULL;
    if (t == NULL) {
        discard_mapping(j->input);
        return;
    }
    t->backup = j->input;
    send_chunk(t, 0, &j->reply.fields);
}

bool op_backup(call *c, const loop_parts *parts) {
    if (continues_transfer(c))
        return send_next_chunk(c, parts->transfers);
    if (!c->shared->durable)
        return refuse(c->fault,
                      "the daemon keeps nothing on disk, so it has nothing to back up; export its models");
    c->job->run = write_backup;
    c->job->finish = send_start_of_backup;
    c->job->context = parts->transfers;
    return true;
}

bool op_export(call *c, const loop_parts *parts) {
    if (continues_transfer(c))
        return send_next_chunk(c, parts->transfers);
    c->job->wants_names = request_switch(c->request, "names", false);
    c->job->run = write_export;
    c->job->finish = send_first_chunk;
    c->job->context = parts->transfers;
    c->job->wants_names_hash = true;
    return true;
}

/* A model's place in a stream decides where the daemon begins to follow that for all its models. */
static bool check_origin(const call *c, const model *m) {
    return !grant_is_limited(c->job->grant) || !span_is(entry_name(c->entry), m->origin.model) ||
           grant_refuse(c->job->grant, "the stream that this export comes from", c->fault);
}

static bool read_import(call *c) {
    span file = c->job->input;
    if (!call_needs_worker(c) || !call_check_grant(c) || !call_check_disk(c) ||
        !call_check_not_fed(c, false) || !pace_announce(&c->pace, file.size, c->fault) ||
        !recording_make_room(c, file.size))
        return call_refuse(c);
    resources temporary = call_resources(c);
    temporary.memory->most_bytes = budget_room(&c->shared->budget) + c->entry->memory.bytes;
    call_allow_reads(c, true);
    model *m = export_read(file, temporary, c->fault);
    call_allow_reads(c, false);
    if (m != NULL && !(check_origin(c, m) && shadows_check_import(c, m))) {
        model_destroy(m);
        m = NULL;
    }
    return (m != NULL && replace_model(c, m, NULL)) || call_refuse(c);
}

static void end_import(job *j) {
    transfer_end(j->context);
}

static bool check_fit(const call *c, span data, size_t offset, size_t size) {
    return data.size <= size - offset || refuse(c->fault, "data runs past the size of %zu bytes", size);
}

static bool take_chunk(call *c, transfer *t, size_t offset, span data) {
    if (!check_fit(c, data, offset, t->size))
        return false;
    t->file.size = offset;
    if (!buffer_reserve(&t->file, t->size - offset) || !buffer_append(&t->file, data.data, data.size))
        return fail_memory(c->fault);
    if (t->file.size < t->size) {
        pack_uint(field(c->out, "transfer"), t->id);
        return true;
    }
    t->is_whole = true;
    c->job->run = read_import;
    c->job->input = buffer_span(&t->file);
    c->job->finish = end_import;
    c->job->context = t;
    return true;
}

/* A file spends 4 bytes on each feature's index, so it is never twice the size of its model. */
static bool check_import_size(const call *c, size_t size) {
    const budget *b = &c->shared->budget;
    return size / 2 <= budget_room(b) + c->entry->summary.bytes ||
           fail(c->fault, FAULT_OUT_OF_MEMORY, "the models would pass the daemon's max-memory of %zu bytes",
                b->limit_bytes);
}

bool op_import(call *c, const loop_parts *parts) {
    if (!continues_transfer(c) && !request_check_values(c->job->operation, c->request, true, c->fault))
        return false;
    span data = request_span(c->request, "data");
    uint64_t offset = 0;
    uint64_t size = continues_transfer(c) ? 0 : request_count(c->request, "size", 0);
    transfer *t = NULL;
    if (continues_transfer(c)) {
        t = find_transfer(c, parts->transfers, true, &offset);
    } else if (size == data.size) { /* a single chunk is read in place */
        c->job->run = read_import;
        c->job->input = data;
        return true;
    } else if (check_import_size(c, size)) {
        t = transfers_begin(parts->transfers, entry_name(c->entry), true, size, c->fault);
    }
    if (t == NULL)
        return false;
    bool ok = take_chunk(c, t, offset, data);
    if (!ok)
        transfer_end(t);
    return ok;
}

bool op_relay(call *c, const loop_parts *parts) {
    if (parts->follower == NULL)
        return refuse(c->fault, "this engine follows no stream");
    return call_check_disk(c) && parts->follower->relay(parts->follower, c);
}
