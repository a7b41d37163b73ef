#include "daemon/models/origin.h"

void position_write(stream_position position, buffer *out) {
    pack_uint(out, position.seq);
    pack_uint(out, position.time_ns);
}

bool position_read(const object *two, stream_position *position, fault *f) {
    return read_uint(&two[0], "a position", 0, INT64_MAX, &position->seq, f) &&
           read_uint(&two[1], "a position's time", 0, INT64_MAX, &position->time_ns, f);
}

void origin_write(const origin *o, buffer *out) {
    pack_array(out, 6);
    pack_text(out, span_of(o->stream));
    pack_text(out, span_of(o->model));
    position_write(o->position, out);
    pack_uint(out, o->born);
    pack_uint(out, o->names_hash);
}

bool origin_read(origin *o, const object *stored, fault *f) {
    const object *parts = NULL;
    return read_tuple(stored, "origin", 6, &parts, f) &&
           read_name_into(&parts[0], "a stream's name", o->stream, f) &&
           read_name_into(&parts[1], "a model's name", o->model, f) &&
           position_read(&parts[2], &o->position, f) &&
           read_uint(&parts[4], "a position", 0, INT64_MAX, &o->born, f) &&
           read_uint(&parts[5], "a hash of names", 0, UINT64_MAX, &o->names_hash, f);
}
