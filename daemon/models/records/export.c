#include "daemon/models/records/export.h"

#include <xxhash.h>

#define MAGIC "PERCEPT\n"

enum {
    EXPORT_VERSION = 8,
    MAGIC_BYTES = sizeof MAGIC - 1,
    HEADER_BYTES = MAGIC_BYTES + 4,
    CHECKSUM_BYTES = 8
};

bool export_write(model *m, export_options options, pace *p, buffer *file, fault *f) {
    scoped_buffer positions = {0};
    table_list_by_index(model_table(m), &positions);
    buffer_append(file, MAGIC, MAGIC_BYTES);
    buffer_append(file, &(uint32_t){EXPORT_VERSION}, sizeof(uint32_t));
    records_write(
        m,
        (record_parts){.description = true, .hides_origin = options.hides_origin, .names = options.has_names},
        &positions, p, file);
    if (!file->failed)
        buffer_append(file, &(uint64_t){XXH3_64bits(file->data, file->size)}, CHECKSUM_BYTES);
    return !file->failed || fail_memory(f);
}

size_t export_bytes(const model *m) {
    const table *t = model_table(m);
    return table_used(t) * (table_feature_bytes(t) + (t->direct ? 8 : 24)) + model_sizes(m).stored_bytes +
           estimator_task_bytes(&m->estimator) + m->notes.size + m->names.entries.size;
}

static bool check_file(span file, fault *f) {
    if (file.size < HEADER_BYTES + CHECKSUM_BYTES || !span_starts(file, span_of(MAGIC)))
        return refuse(f, "the file is not a perceptd export");
    uint32_t version = *(const u32le *)(file.data + MAGIC_BYTES);
    if (version > EXPORT_VERSION)
        return refuse(f, "the export has format version %u, which is newer than this daemon's %d", version,
                      EXPORT_VERSION);
    size_t size = file.size - CHECKSUM_BYTES;
    return XXH3_64bits(file.data, size) == *(const u64le *)(file.data + size) ||
           refuse(f, "the export is damaged or cut short: its checksum is wrong");
}

model *export_read(span file, resources limits, fault *f) {
    if (!check_file(file, f))
        return NULL;
    replay r = {.resources = limits, .foreign = true};
    span run = {file.data + HEADER_BYTES, file.size - HEADER_BYTES - CHECKSUM_BYTES};
    model *m = replay_finish(&r, replay_run(&r, run, f), f);
    if (m == NULL)
        return NULL;
    uint64_t root = lineage_number(*(const u64le *)(file.data + file.size - CHECKSUM_BYTES));
    lineage_begin(&m->lineage, root, root);
    m->lineage.is_from_export = 1;
    return m;
}
