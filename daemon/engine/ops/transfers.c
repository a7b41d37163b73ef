/* Export and import. */
#include "daemon/base/discard.h"
#include "daemon/engine/call.h"
#include "daemon/models/export.h"

static void end_transfer(transfer *t) {
    discard(t->file.data);
    *t = (transfer){0};
}

void transfers_expire(transfers *t, uint64_t cutoff_ms) {
    for (size_t i = 0; i < MAX_TRANSFERS; i++)
        if (t->all[i].used_ms < cutoff_ms)
            end_transfer(&t->all[i]);
}

static transfer *begin_transfer(server *s, bool importing, size_t size, fault *f) {
    for (size_t i = 0; i < MAX_TRANSFERS; i++) {
        transfer *t = &s->transfers.all[i];
        if (t->id != 0)
            continue;
        *t = (transfer){.id = random_id(), .importing = importing, .size = size, .used_ms = uv_now(&s->loop)};
        return t;
    }
    fault_set(f, FAULT_BUSY, "the limit of %d large exports and imports are under way", MAX_TRANSFERS);
    return NULL;
}

static transfer *find_transfer(call *c, bool importing, uint64_t *offset) {
    uint64_t id = 0;
    if (!read_uint(call_get(c, "transfer"), "transfer", 1, UINT64_MAX, &id, c->fault))
        return NULL;
    for (size_t i = 0; i < MAX_TRANSFERS; i++) {
        transfer *t = &c->server->transfers.all[i];
        if (t->id != id || t->importing != importing)
            continue;
        t->used_ms = uv_now(&c->server->loop);
        return read_uint(call_get(c, "offset"), "offset", 0, t->file.size, offset, c->fault) ? t : NULL;
    }
    fault_set(c->fault, FAULT_NOT_FOUND, "the transfer has ended or expired, or the daemon has restarted");
    return NULL;
}

static void send_chunk(transfer *t, size_t offset, fields *out) {
    size_t size = size_min(t->size - offset, TRANSFER_CHUNK_BYTES);
    pack_uint(field(out, "size"), t->size);
    pack_bin(field(out, "data"), (span){t->file.data + offset, size});
    if (offset + size < t->size)
        pack_uint(field(out, "transfer"), t->id);
    else
        end_transfer(t);
}

static bool render_export(job *j, model *m) {
    return export_write(m, NULL, &j->output, &j->input.fault);
}

static void export_rendered(job *j) {
    transfer whole = {.size = j->output.size};
    transfer *t = &whole;
    if (j->input.ok && whole.size > TRANSFER_CHUNK_BYTES) {
        t = begin_transfer(j->server, false, whole.size, &j->input.fault);
        j->input.ok = t != NULL;
    }
    if (j->input.ok) {
        t->file = buffer_take(&j->output);
        send_chunk(t, 0, &j->reply->fields);
    }
    reply_resume(j, false);
}

bool op_export(call *c) {
    if (call_get(c, "transfer") != NULL || call_get(c, "offset") != NULL) {
        uint64_t offset = 0;
        transfer *t = find_transfer(c, false, &offset);
        if (t != NULL)
            send_chunk(t, offset, c->out);
        return t != NULL;
    }
    job *j = catalog_find(c->server, c->name, c->fault) ? call_defer(c, export_rendered) : NULL;
    if (j == NULL)
        return false;
    j->render = render_export;
    j->before_copy = replication_stamp;
    job_render(j, c->entry);
    return true;
}

static void import_built(job *j) {
    replace_model(j, "before-import");
}

/* A file spends 4 bytes on each feature's index, so it is never twice the size of its model. */
static transfer *begin_import(call *c) {
    uint64_t size = 0;
    return read_uint(call_get(c, "size"), "size", 0, NO_MEMORY_LIMIT, &size, c->fault) &&
                   catalog_check_room(c->server, c->entry, size / 2, c->fault)
               ? begin_transfer(c->server, true, size, c->fault)
               : NULL;
}

static bool take_chunk(call *c, transfer *t, size_t offset, span data) {
    if (data.size > t->size - offset)
        return refuse(c->fault, "data runs past the size of %zu bytes", t->size);
    t->file.size = offset;
    if (!buffer_append(&t->file, data.data, data.size))
        return fail_memory(c->fault);
    if (t->file.size < t->size) {
        pack_uint(field(c->out, "transfer"), t->id);
        return true;
    }
    job *j = call_defer(c, import_built);
    if (j == NULL)
        return false;
    j->input.run = buffer_take(&t->file);
    j->build = export_read;
    j->room = catalog_room(c->server, c->entry);
    end_transfer(t);
    job_build(j);
    return true;
}

bool op_import(call *c) {
    const object *data = call_get(c, "data");
    if (!read_type(data, "data", MSGPACK_OBJECT_BIN, c->fault))
        return false;
    uint64_t offset = 0;
    bool continues = call_get(c, "transfer") != NULL || call_get(c, "offset") != NULL;
    transfer *t = continues ? find_transfer(c, true, &offset) : begin_import(c);
    if (t == NULL)
        return false;
    bool ok = take_chunk(c, t, offset, object_span(data));
    if (!ok)
        end_transfer(t);
    return ok;
}
