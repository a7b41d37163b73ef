#include "daemon/models/records/record.h"

#include "daemon/tasks/sums.h"

#include <xxhash.h>

enum { RECORD_CELLS = 1 << 17, HEAD_BYTES = 8 << 10, LOG_HEAD_BYTES = 512, FIELDS_IN_EVERY_LOG_RECORD = 2 };

/* An export does not say which model it shadows, since that means nothing in another daemon. */
static void write_description(const model *m, record_parts parts, fields *record) {
    settings written = m->settings;
    if (!parts.history)
        written.shadows[0] = '\0';
    fields values = fields_open(field(record, "settings"));
    settings_pack(&written, &values);
    settings_pack_chosen(&m->settings, field(record, "chosen"));
    if (m->estimator.task->write_description != NULL)
        m->estimator.task->write_description(&m->estimator, record);
    if (origin_is_set(&m->origin) && !parts.hides_origin)
        origin_write(&m->origin, field(record, "origin"));
    if (parts.history)
        sums_write(&m->lineage, sizeof m->lineage, field(record, "lineage"));
    if (m->notes.size > 0)
        buffer_append(field(record, "notes"), m->notes.data, m->notes.size);
}

static void write_history(model *m, bool whole, fields *record) {
    pack_uint(field(record, "version"), m->version);
    producers_write(&m->producers, whole, record);
    pack_uint(field(record, "serial"), m->serial);
    names_write(&m->names, whole, record);
    if (settings_are_shadow(&m->settings))
        sums_write(&m->trial, sizeof m->trial, field(record, "trial"));
}

static void write_head(model *m, record_parts parts, fields *record) {
    const estimator *e = &m->estimator;
    pack_uint(field(record, "format"), RECORD_FORMAT);
    if (parts.description)
        write_description(m, parts, record);
    if (parts.history) {
        write_history(m, parts.whole, record);
        profile_write(m->profile, parts.whole ? WRITE_ALWAYS : WRITE_IF_CHANGED, record);
        if (e->task->list_alarms != NULL)
            sums_write(&e->drift, sizeof e->drift, field(record, "drift"));
    }
    if (parts.names)
        names_write_copy(&m->names, record);
    pack_uint(field(record, "examples"), e->examples);
    pack_uint(field(record, "mistakes"), e->mistakes);
    pack_double(field(record, "heaviest_weight"), e->heaviest_weight);
    usual_values_write(&e->usual, record);
    e->task->write_state(e, parts.sample_since, record);
    model_methods(m)->write(&e->predictor, e->examples > parts.sample_since, record);
}

/* Only the first record of a run has `parts`. */
static void write_record(model *m, const record_parts *parts, const uint32_t *positions, size_t count,
                         buffer *run) {
    size_t start = buffer_begin_sized(run);
    fields record = fields_open(run);
    if (parts != NULL)
        write_head(m, *parts, &record);
    table_write(model_table(m), positions, count, &record);
    buffer_end_sized(run, start);
}

void records_write(model *m, record_parts parts, const buffer *positions, pace *p, buffer *run) {
    size_t stride = size_max(table_feature_work(model_table(m)), 1);
    size_t count = BUFFER_COUNT(positions, uint32_t);
    size_t most = size_max(RECORD_CELLS / stride, 64);
    size_t uses_bytes = table_has_limit(model_table(m)) ? sizeof(float) : 0;
    run->failed |= positions->failed;
    /* All at once, since growing by steps would copy a large run several times. */
    buffer_reserve(run, count * (table_feature_bytes(model_table(m)) + sizeof(uint32_t) + uses_bytes) +
                            count / most * 64 + model_sizes(m).stored_bytes + HEAD_BYTES);
    write_record(m, &parts, BUFFER_ITEMS(positions, uint32_t), size_min(count, most), run);
    for (size_t done = most; done < count; done += most) {
        pace_spend(p, RECORD_CELLS);
        write_record(m, NULL, BUFFER_ITEMS(positions, uint32_t) + done, size_min(count - done, most), run);
    }
}

bool record_strip_names(span record, buffer *out, fault *f) {
    scoped_unpacker u = {0};
    object map;
    bool ok = unpack_map(&u, record, MAX_ITEMS, &map, f);
    bool has_names = ok && (object_get(&map, "names") != NULL || object_get(&map, "all_names") != NULL);
    if (has_names) /* a record has only one of the two */
        pack_map(out, map.via.map.size - 1);
    for (uint32_t i = 0; has_names && i < map.via.map.size; i++) {
        span key = object_span(&map.via.map.ptr[i].key);
        if (span_is(key, "names") || span_is(key, "all_names"))
            continue;
        pack_text(out, key);
        pack_object(out, &map.via.map.ptr[i].val);
    }
    return ok && (!out->failed || fail_memory(f));
}

uint64_t record_fingerprint(const model *m) {
    const estimator *e = &m->estimator;
    uint64_t counters[] = {e->examples, e->mistakes};
    uint64_t hash = XXH3_64bits(counters, sizeof counters);
    return model_methods(m)->fingerprint ? model_methods(m)->fingerprint(&e->predictor, hash) : hash;
}

bool record_write_log(model *m, span rows, bool with_description, buffer *run) {
    buffer_reserve(run, rows.size + LOG_HEAD_BYTES);
    size_t start = buffer_begin_sized(run);
    fields record = fields_open(run);
    if (rows.size > 0) {
        pack_uint(field(&record, "format"), RECORD_FORMAT);
        pack_bin(field(&record, "rows"), rows);
        pack_uint(field(&record, "fingerprint"), record_fingerprint(m));
    }
    if (with_description)
        write_description(m, (record_parts){.history = true}, &record);
    write_history(m, false, &record);
    profile_write(m->profile, WRITE_IF_DUE, &record);
    buffer_end_sized(run, start);
    return record.count > FIELDS_IN_EVERY_LOG_RECORD;
}
