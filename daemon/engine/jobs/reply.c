#include "daemon/engine/jobs/reply.h"
#include "daemon/engine/jobs/summary.h"

void reply_open(reply *r, const object *id) {
    buffer_clear(&r->body);
    r->is_error = false;
    r->fields = fields_open(&r->body);
    if (id != NULL)
        pack_object(field(&r->fields, "id"), id);
    r->opening = r->fields;
    r->opening_bytes = r->body.failed ? 0 : r->body.size;
    pack_bool(field(&r->fields, "ok"), true);
}

void reply_fail(reply *r, const fault *f) {
    buffer_clear(&r->body);
    r->is_error = true;
    r->code = f->code;
    r->body.size = r->opening_bytes;
    r->fields = r->opening_bytes > 0 ? r->opening : fields_open(&r->body);
    pack_bool(field(&r->fields, "ok"), false);
    fields error = fields_open(field(&r->fields, "error"));
    pack_text(field(&error, "code"), span_of(fault_name(f->code)));
    pack_text(field(&error, "message"), span_of(f->message));
}

void pack_model_mark(fields *map, span model, uint64_t epoch, uint64_t version) {
    pack_text(field(map, "model"), model);
    pack_uint(field(map, "epoch"), epoch);
    pack_uint(field(map, "version"), version);
}

void summary_pack_heartbeat(const summary *s, span model, fields *map) {
    pack_model_mark(map, model, s->epoch, s->version);
    pack_uint(field(map, "examples"), s->examples);
    pack_uint(field(map, "mistakes"), s->mistakes);
    for (size_t i = 0; s->recent.task != NULL && s->recent.task->figures[i].name != NULL; i++)
        if (!isnan(s->recent.values[i]))
            pack_double(field(map, s->recent.task->figures[i].name), s->recent.values[i]);
    pack_uint(field(map, "memory_bytes"), s->bytes);
}
