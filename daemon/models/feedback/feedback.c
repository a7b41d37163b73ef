/* What the files of this folder share, and the reports. */
#include "daemon/models/feedback/feedback.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { CLOCK_SLACK_MS = 1000, WORK_PER_NAME = 128, CACHE_SHARE = 8 };

feedback *feedback_create(bool is_stored) {
    feedback *fb = calloc(1, sizeof *fb);
    if (fb == NULL)
        return NULL;
    key_table_init(&fb->keys, FIRST_POSITION);
    fb->unsettled = fb->unexpired = fb->frontier = FIRST_POSITION;
    fb->log = (key_log){.is_kept = is_stored, .first_new = FIRST_POSITION, .next_record = 1};
    return fb;
}

void feedback_destroy(feedback *fb) {
    if (fb == NULL)
        return;
    BUFFERS_DO(buffer_fini, &fb->log.states, &fb->log.keys);
    fifo_fini(&fb->late);
    fifo_fini(&fb->held);
    key_rows_fini(&fb->rows);
    key_table_fini(&fb->keys);
    free(fb);
}

size_t feedback_bytes(const feedback *fb) {
    if (fb == NULL)
        return 0;
    return sizeof *fb + key_table_bytes(&fb->keys) + key_rows_bytes(&fb->rows) + fb->held.items.size +
           fb->late.items.size;
}

static void each_buffer(feedback_scratch *s, void (*act)(buffer *)) {
    act(&s->names);
    act(&s->found);
    act(&s->undo);
    for (size_t i = 0; i < COUNT_OF(s->parts); i++)
        act(&s->parts[i]);
}

void feedback_scratch_recycle(feedback_scratch *s) {
    lessons_recycle(&s->lessons);
    each_buffer(s, buffer_recycle);
}

void feedback_scratch_fini(feedback_scratch *s) {
    lessons_fini(&s->lessons);
    each_buffer(s, buffer_fini);
}

/* Keys expire oldest first, so one with a time in the future would hold up all that came after it. When the
 * wall clock is set back, the keys' time therefore goes on from where it was. */
static int64_t follow_clock(feedback *fb, int64_t wall_ms) {
    schedule *s = &fb->schedule;
    double behind_ms = s->latest_ms - ((double)wall_ms + s->clock_offset_ms);
    if (behind_ms > CLOCK_SLACK_MS) {
        s->clock_offset_ms += behind_ms;
        fb->changes++;
    }
    s->latest_ms = fmax(s->latest_ms, (double)wall_ms + s->clock_offset_ms);
    return (int64_t)s->latest_ms;
}

void feedback_begin(feedback_call *c) {
    feedback *fb = c->feedback;
    const settings *s = &c->model->settings;
    c->now_ms = follow_clock(fb, c->now_ms);
    buffer_clear(&c->scratch->lessons.list);
    fb->keeps_answers = settings_have_offers(s);
    double key_ms = settings_silence(s) != NULL && c->learns ? 1000 * s->key_seconds : 0;
    if (key_ms != fb->patience.key_ms) {
        patience_start(&fb->patience, key_ms, &fb->keys, c->now_ms);
        fb->frontier = fb->unexpired; /* the keys that it has passed over may now have something to teach */
        fb->changes++;
        fb->log.has_patience = true;
    }
    feedback_trim_cache(c);
}

void feedback_trim_cache(const feedback_call *c) {
    size_t share = c->memory ? c->memory->budget->limit_bytes / CACHE_SHARE : SIZE_MAX;
    key_rows_evict(&c->feedback->rows, c->feedback->rows_on_disk,
                   size_min(c->model->settings.key_bytes, share));
}

bool feedback_look_up(const feedback_call *c, const batch *b, fault *f) {
    feedback_scratch *s = c->scratch;
    if (!pace_allows(c->workspace->resources.pace, b->count * WORK_PER_NAME, f))
        return false;
    each_buffer(s, buffer_clear);
    named_key *found = buffer_extend(&s->found, b->count * sizeof *found);
    if (found == NULL)
        return fail_memory(f);
    for (size_t i = 0; i < b->count; i++) {
        if (!buffer_reserve(&s->names, MOST_LABEL_BYTES))
            return fail_memory(f);
        char *name = s->names.data + s->names.size;
        span own = {name, (size_t)(put_label(name, label_as_key(&b->keys[i])) - name)};
        s->names.size += own.size;
        found[i].hash = key_hash_of(own);
        key_table_expect(&c->feedback->keys, found[i].hash);
    }
    for (size_t i = 0; i < b->count; i++) {
        found[i].position = key_table_find(&c->feedback->keys, found[i].hash);
        pace_spend(c->workspace->resources.pace, WORK_PER_NAME);
    }
    return true;
}

void feedback_report_outcomes(const feedback_call *c, fields *reply) {
    static const char *const words[] = {
        [KEYS_REMEMBERED] = "remembered", [KEYS_LABELLED] = "learned", [KEYS_REPEATED] = "repeated",
        [KEYS_UNKNOWN] = "unknown",       [KEYS_LATE] = "expired",     [KEYS_CANCELLED] = "cancelled"};
    size_t count = BUFFER_COUNT(&c->scratch->found, named_key);
    const named_key *found = feedback_found(c);
    if (reply != NULL)
        pack_array(field(reply, "outcomes"), count);
    for (size_t i = 0; i < count; i++) {
        /* A key is cancelled once, and whatever comes for it afterwards is a repeat. */
        bool was_cancelled = found[i].outcome == KEYS_CANCELLED && found[i].position == 0;
        c->feedback->counts[was_cancelled ? KEYS_REPEATED : found[i].outcome]++;
        if (reply != NULL)
            pack_text(reply->out, span_of(words[found[i].outcome]));
    }
    c->feedback->changes++;
}

/* A label that was learned in its turn is still in the queue, until it comes to the front. */
static void drop_stale(const key_table *keys, fifo *queue, key_state wanted) {
    while (FIFO_COUNT(queue, uint32_t) > 0) {
        uint64_t position = key_table_widen(keys, *FIFO_ITEMS(queue, uint32_t), keys->end);
        if (position != 0 && key_state_at(keys, position) == wanted)
            break;
        FIFO_POP(queue, uint32_t);
    }
    fifo_tidy(queue);
}

void feedback_tidy(feedback *fb) {
    key_table *keys = &fb->keys;
    uint64_t before = fb->unsettled;
    while (fb->unexpired < fb->frontier && !key_state_is_open(key_state_at(keys, fb->unexpired)))
        fb->unexpired++;
    while (fb->unsettled < fb->unexpired && key_state_is_settled(key_state_at(keys, fb->unsettled)))
        fb->unsettled++;
    key_table_drop_labels(keys, before, fb->unsettled);
    key_rows_evict(&fb->rows, feedback_first_row(fb), 0);
    drop_stale(keys, &fb->held, KEY_HELD);
    drop_stale(keys, &fb->late, KEY_LATE);
}

void feedback_forget_all(feedback *fb) {
    fb->counts[KEYS_UNLEARNED] += fb->keys.in_state[KEY_WAITING] + feedback_held(fb);
    key_table_forget(&fb->keys, fb->keys.end);
    fb->unsettled = fb->unexpired = fb->frontier = fb->keys.end;
    fb->timing = (timing){0};
    fb->patience = (patience){0};
    fb->changes++;
    fb->log.has_timing = fb->log.has_patience = true;
    feedback_tidy(fb);
}

/* A shadow has a part in every key since it was created, so only the oldest keys need a look. */
bool feedback_count_unreadable(const feedback_call *c, const model *shadow, size_t *count, fault *f) {
    feedback *fb = c->feedback;
    *count = 0;
    for (uint64_t position = fb->unsettled; position < fb->keys.end; position++) {
        span parts;
        if (key_state_is_settled(key_state_at(&fb->keys, position)))
            continue;
        if (!key_rows_get(&fb->rows, position, &c->source, &parts, f))
            return false;
        if (served_find(shadow, parts, &(span){0}) != SERVED_UNREADABLE)
            break;
        *count += 1;
        pace_spend(c->workspace->resources.pace, WORK_PER_NAME);
    }
    return true;
}

static void report_keys(const feedback *fb, buffer *out) {
    static const char *const names[KEY_COUNTS] = {"remembered", "labelled",  "repeated", "unknown",
                                                  "late",       "expired",   "evicted",  "cancelled",
                                                  "unlearned",  "corrected", "refused"};
    fields map = fields_open(out);
    pack_uint(field(&map, "waiting"), feedback_waiting(fb));
    pack_uint(field(&map, "presumed"), fb->keys.in_state[KEY_PRESUMED]);
    pack_uint(field(&map, "held"), feedback_held(fb));
    for (size_t i = 0; i < KEY_COUNTS; i++)
        pack_uint(field(&map, names[i]), fb->counts[i]);
}

void feedback_report(const feedback *fb, const model *m, fields *stats) {
    static const feedback none;
    fb = fb ? fb : &none;
    report_keys(fb, field(stats, "keys"));
    if (fb->patience.wait_ms < fb->patience.key_ms)
        pack_double(field(stats, "presumed_after"), fb->patience.wait_ms / 1000);
    if (!settings_have_offers(&m->settings))
        return;
    pack_uint(field(stats, "held_rewards"), feedback_held(fb));
    m->estimator.task->offers->report_estimates(
        &m->estimator, fb->keys.in_state[KEY_WAITING] + feedback_held(fb), fb->counts[KEYS_UNLEARNED], stats);
}

void feedback_list_alarms(const feedback *fb, buffer *alarms) {
    if (fb == NULL || fb->last_refusal_ms == 0)
        return;
    model_alarm alarm = {ALARM_KEYS};
    snprintf(alarm.message, sizeof alarm.message, "keyed predictions are refused, %" PRIu64 " so far: %.400s",
             fb->refused_here, fb->refusal.message);
    buffer_append(alarms, &alarm, sizeof alarm);
}
