#include "daemon/models/feedback/key_record.h"

#include "daemon/tasks/sums.h"

enum {
    STATE_BITS = 3,
    /* Deleting writes pages too, so it waits until there are so many keys to delete, or for so long. */
    KEYS_TO_TRIM = 1 << 14,
    TRIM_PERIOD_MS = 5000,
};

bool key_log_add(key_log *log, span name, int64_t time_ms) {
    if (!log->is_kept)
        return true;
    if (!buffer_reserve(&log->keys, LONGEST_VARINT + name.size))
        return false;
    char *end = put_varint(log->keys.data + log->keys.size, (uint64_t)(time_ms - log->last_time_ms));
    log->keys.size = (size_t)(put_bytes(end, name.data, name.size) - log->keys.data);
    log->last_time_ms = time_ms;
    return true;
}

bool key_log_note_state(key_log *log, const key_table *keys, uint64_t position) {
    if (!log->is_kept)
        return true;
    if (!buffer_reserve(&log->states, LONGEST_VARINT + MOST_LABEL_BYTES + sizeof(float)))
        return false;
    key_state state = key_state_at(keys, position);
    uint64_t step = zigzag((int64_t)(position - log->last_position));
    char *end = put_varint(log->states.data + log->states.size, step << STATE_BITS | state);
    if (key_state_has_label(state)) {
        double weight = 0;
        end = put_label(end, key_table_held_label(keys, position, &weight));
        end = put_bytes(end, &(float){(float)weight}, sizeof(float));
    }
    log->states.size = (size_t)(end - log->states.data);
    log->last_position = position;
    return true;
}

void key_log_undo(key_log *log, const key_log *copy) {
    log->keys.size = copy->keys.size;
    log->states.size = copy->states.size;
    log->keys.failed = log->states.failed = false;
    log->last_time_ms = copy->last_time_ms;
    log->last_position = copy->last_position;
}

span key_log_take_name(span *rest) {
    span all = *rest;
    uint64_t size = 0;
    bool ok = take_varint(rest, &size) &&
              (size > 0 ? take_bytes(rest, size, &(span){0}) : take_varint(rest, &size));
    return (span){all.data, ok ? all.size - rest->size : 0};
}

void key_log_note_citing(key_log *log, uint64_t position) {
    if (log->first_cited == 0)
        log->first_cited = position;
}

static uint64_t first_stored_row(const feedback *fb, bool ends_log) {
    uint64_t cited = fb->log.first_cited_before > 0 ? fb->log.first_cited_before : fb->log.first_cited;
    return cited > 0 && !ends_log ? size_min(cited, feedback_first_row(fb)) : feedback_first_row(fb);
}

bool key_record_is_due(const feedback *fb, bool ends_log) {
    bool frees_rows = first_stored_row(fb, ends_log) > first_stored_row(fb, false);
    return fb->log.is_kept && (fb->changes != fb->log.changes || frees_rows);
}

static bool is_time_to_trim(const feedback *fb, uint64_t first_row) {
    const key_log *log = &fb->log;
    uint64_t gone = fb->keys.first - log->trimmed_first + first_row - size_min(log->trimmed_rows, first_row);
    bool is_stale = fb->schedule.latest_ms - log->trimmed_ms >= TRIM_PERIOD_MS;
    return gone >= KEYS_TO_TRIM || (gone > 0 && (is_stale || key_table_count(&fb->keys) == 0));
}

/* A record that deletes others repeats what only they may have had. */
key_commit key_record_write(const feedback *fb, bool ends_log, buffer *out) {
    const key_log *log = &fb->log;
    const key_table *keys = &fb->keys;
    key_commit commit = {log->next_record, .first_new_row = size_max(log->first_new, feedback_first_row(fb))};
    uint64_t first_row = first_stored_row(fb, ends_log);
    bool trims = first_row > first_stored_row(fb, false) || is_time_to_trim(fb, first_row);
    if (trims) {
        commit.first_record =
            key_table_count(keys) > 0 ? key_table_chunk(keys, keys->first)->record : commit.number;
        commit.first_row = first_row;
    }
    fields record = fields_open(out);
    pack_uint(field(&record, "position"), log->first_new);
    pack_bin(field(&record, "keys"), buffer_span(&log->keys));
    pack_bin(field(&record, "states"), buffer_span(&log->states));
    pack_uint(field(&record, "first"), keys->first);
    pack_uint(field(&record, "frontier"), fb->frontier);
    pack_bin(field(&record, "counts"), (span){(const char *)fb->counts, sizeof fb->counts});
    sums_write(&fb->schedule, sizeof fb->schedule, field(&record, "schedule"));
    if (trims || log->has_timing)
        sums_write(&fb->timing, sizeof fb->timing, field(&record, "timing"));
    if (trims || log->has_patience)
        sums_write(&fb->patience, sizeof fb->patience, field(&record, "patience"));
    return commit;
}

/* The buffers are freed, since thousands of idle models should not each keep two. */
void key_record_note_written(feedback *fb, const key_commit *written) {
    key_log *log = &fb->log;
    BUFFERS_DO(buffer_fini, &log->keys, &log->states);
    log->changes = fb->changes;
    log->has_timing = log->has_patience = false;
    log->first_new = fb->keys.end;
    log->last_time_ms = 0;
    log->last_position = 0;
    log->next_record++;
    if (written->first_record == 0)
        return;
    log->trimmed_first = fb->keys.first;
    log->trimmed_rows = written->first_row;
    log->trimmed_ms = fb->schedule.latest_ms;
}

static bool apply_keys(feedback *fb, span rest, fault *f) {
    key_table *keys = &fb->keys;
    uint64_t time_ms = 0;
    for (uint64_t step; rest.size > 0;) {
        span name = take_varint(&rest, &step) ? key_log_take_name(&rest) : (span){0};
        if (name.size == 0)
            return refuse(f, "a key is damaged");
        time_ms += step;
        if (key_table_count(keys) >= BUFFER_COUNT(&keys->heads, uint32_t) && !key_table_fit(keys, 1, NULL, f))
            return false;
        if (!key_table_add(keys, key_hash_of(name), (int64_t)time_ms, fb->log.next_record))
            return fail_memory(f);
    }
    return true;
}

static bool apply_state(feedback *fb, span *rest, uint64_t *position, fault *f) {
    key_table *keys = &fb->keys;
    uint64_t code = 0;
    label y = {0};
    span weight = {0};
    if (!take_varint(rest, &code))
        return refuse(f, "the state of a key is damaged");
    key_state state = (key_state)(code & ((1 << STATE_BITS) - 1));
    *position += (uint64_t)unzigzag(code >> STATE_BITS);
    if (state >= KEY_STATES || *position >= keys->end ||
        (key_state_has_label(state) && !(take_label(rest, &y) && take_bytes(rest, sizeof(float), &weight))))
        return refuse(f, "the state of a key is damaged");
    if (*position < keys->first)
        return true;
    if (key_state_has_label(state)) {
        if (keys->in_state[KEY_HELD] + keys->in_state[KEY_LATE] == 0)
            classes_truncate(&keys->label_texts, 0);
        if (!key_table_hold_label(keys, *position, &y, (double)*(const f32le *)weight.data, f))
            return false;
        fifo *queue = state == KEY_HELD ? &fb->held : &fb->late;
        if (state != key_state_at(keys, *position) &&
            !fifo_push(queue, &(uint32_t){(uint32_t)*position}, sizeof(uint32_t)))
            return fail_memory(f);
    }
    key_table_set_state(keys, *position, state);
    return true;
}

static bool apply_changes(feedback *fb, const object *record, fault *f) {
    const object *keys = object_get(record, "keys");
    const object *states = object_get(record, "states");
    uint64_t position = 0;
    if (!read_uint(object_get(record, "position"), "position", FIRST_POSITION, INT64_MAX / 2, &position, f) ||
        !read_type(keys, "keys", MSGPACK_OBJECT_BIN, f) ||
        !read_type(states, "states", MSGPACK_OBJECT_BIN, f))
        return false;
    if (fb->keys.end == FIRST_POSITION)
        fb->keys.first = fb->keys.end = fb->unsettled = fb->unexpired = position;
    if (position != fb->keys.end)
        return refuse(f, "its keys do not follow those of the record before");
    bool ok = apply_keys(fb, object_span(keys), f);
    position = 0;
    for (span rest = object_span(states); ok && rest.size > 0;)
        ok = apply_state(fb, &rest, &position, f);
    return ok;
}

/* The oldest records may tell of keys from before the first that they have. */
static bool apply_cursors(feedback *fb, const object *record, fault *f) {
    key_table *keys = &fb->keys;
    uint64_t first = 0;
    uint64_t frontier = 0;
    if (!read_uint(object_get(record, "first"), "first", 0, keys->end, &first, f) ||
        !read_uint(object_get(record, "frontier"), "frontier", first, keys->end, &frontier, f))
        return false;
    key_table_forget(keys, first);
    fb->frontier = size_max(frontier, keys->first);
    fb->unsettled = size_min(size_max(fb->unsettled, keys->first), fb->frontier);
    fb->unexpired = size_min(size_max(fb->unexpired, keys->first), fb->frontier);
    feedback_tidy(fb);
    return true;
}

static bool apply_if_there(const object *record, const char *name, void *sums, size_t bytes, fault *f) {
    return object_get(record, name) == NULL || sums_read_field(record, name, -LARGEST_SUM, sums, bytes, f);
}

/* Times become integers again. */
static bool check_times(const feedback *fb, fault *f) {
    const double times_ms[] = {fb->schedule.latest_ms, fb->schedule.clock_offset_ms, fb->patience.key_ms,
                               fb->patience.first_label_ms, fb->patience.last_label_ms};
    for (size_t i = 0; i < COUNT_OF(times_ms); i++)
        if (times_ms[i] < 0 || times_ms[i] > 0x1p53)
            return refuse(f, "a time of its keys is damaged");
    return true;
}

bool key_record_apply(feedback *fb, span record, unpacker *u, fault *f) {
    static const char *const names[] = {"position", "keys",     "states", "first",    "frontier",
                                        "counts",   "schedule", "timing", "patience", NULL};
    object map;
    if (!unpack_map(u, record, MAX_ITEMS, &map, f) || !check_keys(&map, names, f) ||
        !apply_changes(fb, &map, f) || !apply_cursors(fb, &map, f))
        return false;
    const object *counts = object_get(&map, "counts");
    if (!read_type(counts, "counts", MSGPACK_OBJECT_BIN, f))
        return false;
    memcpy(fb->counts, object_span(counts).data, size_min(object_span(counts).size, sizeof fb->counts));
    fb->log.next_record++;
    return sums_read_field(&map, "schedule", 0, &fb->schedule, sizeof fb->schedule, f) &&
           apply_if_there(&map, "timing", &fb->timing, sizeof fb->timing, f) &&
           apply_if_there(&map, "patience", &fb->patience, sizeof fb->patience, f) && check_times(fb, f);
}

void key_record_end_loading(feedback *fb, const settings *s, bool has_log) {
    fb->log.first_cited = has_log ? FIRST_POSITION : 0;
    fb->keeps_answers = settings_have_offers(s);
    fb->log.first_new = fb->rows_on_disk = fb->keys.end;
}
