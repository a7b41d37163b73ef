/* Taking keys in. No key ever makes way for another before it is settled: a new one is refused instead. */
#include "daemon/models/feedback/key_record.h"

enum { ALARM_LINGERS_MS = 60000, WORK_PER_KEY = 128 };

static size_t found_count(const feedback_call *c) {
    return BUFFER_COUNT(&c->scratch->found, named_key);
}

/* A key that was cancelled may be used again. */
static bool is_known(const feedback *fb, uint64_t position) {
    return position != 0 && key_state_at(&fb->keys, position) != KEY_CANCELLED;
}

bool feedback_knows_first(const feedback_call *c) {
    return is_known(c->feedback, feedback_found(c)->position);
}

const prediction *feedback_recall_first(const feedback_call *c, fault *f) {
    static const prediction nothing;
    decoded_rows *rows = &c->scratch->lessons.rows;
    span parts;
    span own;
    if (!key_rows_get(&c->feedback->rows, feedback_found(c)->position, &c->source, &parts, f))
        return NULL;
    if (served_find(c->model, parts, &own) == SERVED_UNREADABLE)
        return &nothing;
    decoded_rows_recycle(rows);
    if (take_row(&own, true, rows))
        return decoded_rows_end(rows);
    decoded_rows_blame(rows, "the row of a key", f);
    return NULL;
}

/* The keys leave room to hold their labels, and a quarter of max-memory to learn them. */
static bool take_memory(const feedback_call *c, size_t count, size_t bytes) {
    if (c->memory == NULL)
        return true;
    account_set(c->memory, feedback_bytes(c->feedback));
    size_t limit = c->memory->budget->limit_bytes;
    return c->memory->bytes + bytes + key_table_label_room(&c->feedback->keys, count) <= limit - limit / 4 &&
           resources_take((resources){c->memory}, bytes, &(fault){0});
}

/* First the cache goes, and then the oldest of the settled keys, which only serve to answer resends. False if
 * there is neither. */
static bool give_way(feedback *fb) {
    size_t cached_bytes = fb->rows.bytes;
    key_rows_evict(&fb->rows, fb->rows_on_disk, cached_bytes / 2);
    if (fb->rows.bytes < cached_bytes)
        return true;
    size_t settled = fb->unsettled - fb->keys.first;
    key_table_forget(&fb->keys, fb->keys.first + size_min(settled, settled / 16 + KEYS_PER_CHUNK));
    feedback_tidy(fb);
    fb->changes += settled > 0;
    return settled > 0;
}

static bool note_refusal(const feedback_call *c, size_t count, const fault *f) {
    feedback *fb = c->feedback;
    fb->counts[KEYS_REFUSED] += count;
    fb->refused_here += count;
    fb->last_refusal_ms = c->now_ms;
    fb->refusal = *f;
    fb->changes++;
    return false;
}

bool feedback_make_room(const feedback_call *c, size_t models, fault *f) {
    feedback *fb = c->feedback;
    size_t count = 0;
    for (size_t i = 0; i < found_count(c); i++)
        count += !is_known(fb, feedback_found(c)[i].position);
    if (count == 0)
        return true;
    size_t row_bytes = models * c->scratch->parts[0].size + count * 2 * sizeof(uint32_t);
    while (key_table_count(&fb->keys) + count > MAX_KEYS ||
           !take_memory(c, count, key_table_growth(&fb->keys, count) + row_bytes)) {
        if (give_way(fb))
            continue;
        if (key_table_count(&fb->keys) + count > MAX_KEYS)
            fault_set(f, FAULT_TOO_LARGE, "the model has the limit of %d keys; lower key_seconds", MAX_KEYS);
        else
            fault_set(
                f, FAULT_OUT_OF_MEMORY,
                "the daemon's max-memory has no room for more keys beside the %zu that wait; raise it, or "
                "lower key_seconds",
                feedback_waiting(fb));
        return note_refusal(c, count, f);
    }
    return key_table_fit(&fb->keys, count, c->workspace->resources.pace, f);
}

bool feedback_add(feedback *fb, span name, key_hash hash, const span *parts, size_t count, int64_t time_ms) {
    return key_rows_add(&fb->rows, fb->keys.end, parts, count) &&
           key_table_add(&fb->keys, hash, time_ms, fb->log.next_record) &&
           key_log_add(&fb->log, name, time_ms);
}

void feedback_truncate(feedback *fb, uint64_t end, const key_log *log_then) {
    key_table_truncate(&fb->keys, end);
    key_rows_truncate(&fb->rows, end);
    key_log_undo(&fb->log, log_then);
}

/* A key may stand twice in one message, so each is looked for again. */
static bool add_new_keys(const feedback_call *c) {
    feedback *fb = c->feedback;
    feedback_scratch *s = c->scratch;
    span names = buffer_span(&s->names);
    span rests[COUNT_OF(s->parts)];
    for (size_t k = 0; k < COUNT_OF(rests); k++)
        rests[k] = buffer_span(&s->parts[k]);
    for (size_t i = 0; i < found_count(c); i++) {
        named_key *found = &feedback_found(c)[i];
        span name = key_log_take_name(&names);
        span parts[COUNT_OF(rests)];
        for (size_t k = 0; k < COUNT_OF(rests); k++)
            parts[k] = served_take_part(&rests[k]);
        bool is_repeated = is_known(fb, key_table_find(&fb->keys, found->hash));
        found->outcome = is_repeated ? KEYS_REPEATED : KEYS_REMEMBERED;
        if (!is_repeated && !feedback_add(fb, name, found->hash, parts, COUNT_OF(parts), c->now_ms))
            return false;
        pace_spend(c->workspace->resources.pace, WORK_PER_KEY + parts[0].size / 4);
    }
    return true;
}

bool feedback_remember(const feedback_call *c, fields *reply, fault *f) {
    feedback *fb = c->feedback;
    uint64_t end = fb->keys.end;
    key_log before = fb->log;
    if (!add_new_keys(c)) {
        feedback_truncate(fb, end, &before);
        return fail_memory(f);
    }
    if (fb->keys.end > end && c->now_ms - fb->last_refusal_ms > ALARM_LINGERS_MS)
        fb->last_refusal_ms = 0;
    feedback_report_outcomes(c, reply);
    feedback_trim_cache(c);
    return true;
}
