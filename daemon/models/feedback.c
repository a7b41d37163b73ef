#include "daemon/models/feedback.h"

#include "daemon/tasks/row_copy.h"

enum { EXPIRED_AT_ONCE = 256, WORK_PER_KEY = 256 };

typedef struct {
    pending_key *entry;
    key_count kind;
} outcome;

static span name_of(const model *m, const label *given, workspace *w) {
    label key = settings_choose_actions(&m->settings) ? choice_key(given) : *given;
    buffer_clear(&w->key_name);
    label_pack(&w->key_name, &key);
    return buffer_span(&w->key_name);
}

static outcome *begin_outcomes(workspace *w, size_t count) {
    buffer_clear(&w->outcomes);
    return buffer_reserve(&w->key_name, 2 * (size_t)MAX_LABEL_BYTES)
               ? buffer_extend(&w->outcomes, count * sizeof(outcome))
               : NULL;
}

static void report_outcomes(pending *k, const outcome *outcomes, size_t count, fields *reply) {
    static const char *const words[] = {
        [KEYS_REMEMBERED] = "remembered", [KEYS_LABELLED] = "learned", [KEYS_REPEATED] = "repeated",
        [KEYS_UNKNOWN] = "unknown",       [KEYS_LATE] = "expired",     [KEYS_CANCELLED] = "cancelled"};
    pack_array(field(reply, "outcomes"), count);
    for (size_t i = 0; i < count; i++) {
        /* A key is cancelled once, and whatever comes for it afterwards is a repeat. */
        bool was_cancelled = outcomes[i].kind == KEYS_CANCELLED && outcomes[i].entry == NULL;
        k->counts[was_cancelled ? KEYS_REPEATED : outcomes[i].kind]++;
        pack_text(reply->out, span_of(words[outcomes[i].kind]));
    }
}

/* All predictions share the workspace's one memo, so call write_memo() before keeping each. */
static prediction prediction_at(const model *m, const batch *b, const workspace *w, size_t i) {
    return (prediction){b->rows[i], BUFFER_ITEMS(&w->scores, double) + i * model_columns(m), model_columns(m),
                        buffer_span(&w->memo)};
}

static void write_memo(const model *m, workspace *w, size_t i) {
    if (w->memo.size > 0)
        m->estimator.task->write_memo(&m->estimator, &w->placement.rows[i], w->memo.data);
}

static size_t bytes_for(const model *m, const batch *b, workspace *w) {
    size_t bytes = 0;
    for (size_t i = 0; i < b->count; i++) {
        prediction p = prediction_at(m, b, w, i);
        bytes += pending_bytes_for(name_of(m, &b->keys[i], w), &p);
    }
    return bytes;
}

static bool take_room(const model *m, size_t bytes, workspace *w, fault *f) {
    if (settings_are_shadow(&m->settings)) /* its keys go when those of the other model do */
        return resources_take(w->resources, bytes, f);
    if (bytes > m->settings.key_bytes)
        return fail(f, FAULT_TOO_LARGE, "the keys of this message take %zu bytes, over the model's key_bytes",
                    bytes);
    size_t after = size_min(m->pending.bytes + bytes, m->settings.key_bytes);
    if (!resources_take(w->resources, after - size_min(after, m->pending.bytes), f))
        return fail(f, FAULT_OUT_OF_MEMORY, "the keys would pass the daemon's max-memory");
    return true;
}

bool feedback_remember(model *m, const batch *b, int64_t now_ms, workspace *w, fields *reply, fault *f) {
    outcome *outcomes = begin_outcomes(w, b->count);
    buffer_clear(&w->memo);
    if (outcomes == NULL || !buffer_grow_zeroed(&w->memo, m->estimator.task->memo_bytes(&m->estimator)))
        return fail_memory(f);
    if (!pace_allows(w->resources.pace, b->count * WORK_PER_KEY, f) ||
        !take_room(m, bytes_for(m, b, w), w, f))
        return false;
    if (!settings_are_shadow(&m->settings))
        pending_follow_clock(&m->pending, now_ms);
    for (size_t i = 0; i < b->count; i++) {
        span name = name_of(m, &b->keys[i], w);
        prediction p = prediction_at(m, b, w, i);
        write_memo(m, w, i);
        pace_spend(w->resources.pace, WORK_PER_KEY + p.x.count + p.score_count);
        outcomes[i] = (outcome){NULL, dict_find(&m->pending.waiting, name) ? KEYS_REPEATED : KEYS_REMEMBERED};
        if (outcomes[i].kind == KEYS_REPEATED || pending_remember(&m->pending, name, &p, now_ms))
            continue;
        while (i-- > 0)
            if (outcomes[i].kind == KEYS_REMEMBERED)
                pending_settle(&m->pending, pending_find(&m->pending, name_of(m, &b->keys[i], w)),
                               KEY_FORGOTTEN, now_ms);
        return fail_memory(f);
    }
    report_outcomes(&m->pending, outcomes, b->count, reply);
    return true;
}

bool feedback_find(const model *m, const label *key, workspace *w, const pending_key **found, fault *f) {
    *found = pending_find(&m->pending, name_of(m, key, w));
    return !w->key_name.failed || fail_memory(f);
}

bool feedback_remember_one(model *m, const label *key, const prediction *p, int64_t now_ms, workspace *w,
                           fault *f) {
    span name = name_of(m, key, w);
    if (!take_room(m, pending_bytes_for(name, p), w, f))
        return false;
    pending_follow_clock(&m->pending, now_ms);
    return (!w->key_name.failed && pending_remember(&m->pending, name, p, now_ms)) || fail_memory(f);
}

static void begin_labelled(workspace *w) {
    batch_recycle(&w->labelled);
    buffer_clear(&w->served);
    buffer_clear(&w->judgements);
    buffer_clear(&w->settled);
}

static void settle(model *m, pending_key *e, key_state state, int64_t now_ms, workspace *w) {
    if (w->lists_judgements) {
        buffer_append(&w->settled, &(uint32_t){(uint32_t)dict_key(e).size}, sizeof(uint32_t));
        buffer_append(&w->settled, dict_key(e).data, dict_key(e).size);
    }
    (settings_choose_actions(&m->settings) ? pending_settle_with_memo : pending_settle)(&m->pending, e, state,
                                                                                        now_ms);
}

static void add_labelled(workspace *w, const pending_key *e, const label *y, double weight) {
    batch_add(&w->labelled, &e->kept.x, y, weight);
    buffer_append(&w->served, &e->kept, sizeof e->kept);
}

static bool learn_labelled(model *m, workspace *w, fault *f) {
    if (!batch_end(&w->labelled) || w->served.failed)
        return fail_memory(f);
    return model_learn(m, &w->labelled, BUFFER_ITEMS(&w->served, prediction), w, f);
}

static bool is_overdue(const model *m, const pending_key *e, int64_t now_ms) {
    return (double)(now_ms - e->time_ms) >= 1000 * m->settings.key_seconds;
}

static outcome claim(model *m, span name, int64_t now_ms) {
    pending_key *e = pending_find(&m->pending, name);
    if (e == NULL)
        return (outcome){NULL, KEYS_UNKNOWN};
    if (e->state == KEY_CANCELLED)
        return (outcome){NULL, KEYS_CANCELLED};
    if (e->claimed || e->state == KEY_LABELLED)
        return (outcome){NULL, KEYS_REPEATED};
    if (e->state == KEY_EXPIRED || is_overdue(m, e, now_ms))
        return (outcome){NULL, KEYS_LATE};
    e->claimed = true;
    return (outcome){e, KEYS_LABELLED};
}

bool feedback_label(model *m, const batch *b, int64_t now_ms, workspace *w, fields *reply, fault *f) {
    outcome *outcomes = begin_outcomes(w, b->count);
    if (outcomes == NULL)
        return fail_memory(f);
    if (m->estimator.task->check_targets != NULL && !m->estimator.task->check_targets(&m->estimator, b, f))
        return false;
    begin_labelled(w);
    for (size_t i = 0; i < b->count; i++) {
        outcomes[i] = claim(m, name_of(m, &b->keys[i], w), now_ms);
        if (outcomes[i].entry != NULL)
            add_labelled(w, outcomes[i].entry, &b->labels[i], batch_weight(b, i));
        pace_spend(w->resources.pace, WORK_PER_KEY);
    }
    bool ok = learn_labelled(m, w, f);
    for (size_t i = 0; i < b->count; i++) {
        if (outcomes[i].entry != NULL)
            outcomes[i].entry->claimed = false;
        if (outcomes[i].entry != NULL && ok)
            settle(m, outcomes[i].entry, KEY_LABELLED, now_ms, w);
        pace_spend(w->resources.pace, WORK_PER_KEY);
    }
    if (ok) {
        pack_uint(field(reply, "learned"), w->labelled.count);
        pack_uint(field(reply, "version"), m->version);
        report_outcomes(&m->pending, outcomes, b->count, reply);
    }
    return ok;
}

bool feedback_cancel(model *m, const batch *b, int64_t now_ms, workspace *w, fields *reply, fault *f) {
    outcome *outcomes = begin_outcomes(w, b->count);
    if (outcomes == NULL)
        return fail_memory(f);
    if (!pace_allows(w->resources.pace, b->count * WORK_PER_KEY, f))
        return false;
    for (size_t i = 0; i < b->count; i++) {
        outcomes[i] = claim(m, name_of(m, &b->keys[i], w), now_ms);
        if (outcomes[i].entry != NULL) {
            outcomes[i].kind = KEYS_CANCELLED;
            pending_settle(&m->pending, outcomes[i].entry, KEY_CANCELLED, now_ms);
        }
        pace_spend(w->resources.pace, WORK_PER_KEY);
    }
    report_outcomes(&m->pending, outcomes, b->count, reply);
    return true;
}

/* A settled key only serves to answer a second label, so it makes way first. */
static size_t forget_settled(model *m, int64_t now_ms) {
    size_t count = 0;
    DICT_EACH (pending_key, e, &m->pending.settled) {
        if (m->pending.bytes <= m->settings.key_bytes &&
            (count >= EXPIRED_AT_ONCE || !is_overdue(m, e, now_ms)))
            break;
        pending_settle(&m->pending, e, KEY_FORGOTTEN, now_ms);
        count++;
    }
    return count;
}

/* How many of the oldest waiting keys must go. */
static size_t gather_expiring(const model *m, int64_t now_ms, bool learns, workspace *w) {
    size_t count = 0;
    size_t bytes = m->pending.bytes;
    begin_labelled(w);
    DICT_EACH (pending_key, e, &m->pending.waiting) {
        if (count == EXPIRED_AT_ONCE || (bytes <= m->settings.key_bytes && !is_overdue(m, e, now_ms)))
            break;
        if (learns && m->settings.expired_label.labels.size > 0)
            add_labelled(w, e, classes_label(&m->settings.expired_label, 0), 1);
        bytes -= pending_bytes_for(dict_key(e), &e->kept);
        count++;
    }
    return count;
}

bool feedback_expire(model *m, int64_t now_ms, bool learns, workspace *w, size_t *changed, fault *f) {
    *changed = pending_follow_clock(&m->pending, now_ms);
    *changed += forget_settled(m, now_ms);
    size_t count = gather_expiring(m, now_ms, learns, w);
    bool ok = learn_labelled(m, w, f);
    if (!ok)
        buffer_clear(&w->judgements);
    if (!ok && w->resources.pace != NULL && w->resources.pace->declined)
        return false;
    for (size_t i = 0; i < count; i++) {
        pending_key *e = dict_first(&m->pending.waiting);
        m->pending.counts[is_overdue(m, e, now_ms) ? KEYS_EXPIRED : KEYS_EVICTED]++;
        settle(m, e, KEY_EXPIRED, now_ms, w);
    }
    m->pending.counts[KEYS_UNLEARNED] += ok ? 0 : count;
    *changed += count;
    return ok;
}

static int64_t first_expiry_ms(const model *m, const dict *entries) {
    const pending_key *oldest = dict_first(entries);
    if (oldest == NULL)
        return INT64_MAX;
    return (int64_t)fmin((double)oldest->time_ms + ceil(1000 * m->settings.key_seconds), 0x1p62);
}

int64_t feedback_next_expiry_ms(const model *m) {
    if (settings_are_shadow(&m->settings))
        return INT64_MAX;
    int64_t waiting_ms = first_expiry_ms(m, &m->pending.waiting);
    int64_t settled_ms = first_expiry_ms(m, &m->pending.settled);
    return waiting_ms < settled_ms ? waiting_ms : settled_ms;
}

bool feedback_may_evict(const model *m, const batch *b) {
    if (m->settings.expired_label.labels.size == 0)
        return false;
    prediction blank = {.score_count = model_columns(m),
                        .memo.size = m->estimator.task->memo_bytes(&m->estimator)};
    size_t each = pending_bytes_for((span){.size = 2 * (size_t)MAX_LABEL_BYTES}, &blank);
    each += BUFFER_COUNT(&b->action_list, action) * sizeof(uint16_t); /* a choice keeps its ranking */
    return m->pending.waiting_bytes + b->count * each + row_copy_bytes(b->nonzeros) > m->settings.key_bytes;
}

void feedback_take_settled(workspace *w, settled_keys *out) {
    *out = (settled_keys){buffer_take(&w->settled), buffer_take(&w->labelled.label_list),
                          buffer_take(&w->labelled.weight_list), buffer_take(&w->judgements)};
}

void settled_keys_fini(settled_keys *keys) {
    buffer_fini(&keys->names);
    buffer_fini(&keys->labels);
    buffer_fini(&keys->weights);
    buffer_fini(&keys->judgements);
}

bool feedback_follow(model *shadow, const settled_keys *keys, workspace *w, fault *f) {
    size_t learned = BUFFER_COUNT(&keys->judgements, judgement);
    buffer others = {0};
    span rest = buffer_span(&keys->names);
    span name;
    begin_labelled(w);
    for (size_t i = 0; i < learned && span_take_sized(&rest, &name); i++) {
        const pending_key *e = dict_find(&shadow->pending.waiting, name);
        if (e == NULL)
            continue;
        add_labelled(w, e, &BUFFER_ITEMS(&keys->labels, label)[i],
                     (double)BUFFER_ITEMS(&keys->weights, float)[i]);
        buffer_append(&others, &BUFFER_ITEMS(&keys->judgements, judgement)[i], sizeof(judgement));
    }
    bool ok = keys->names.failed || others.failed ? fail_memory(f) : learn_labelled(shadow, w, f);
    if (ok) {
        shadow->pending.counts[KEYS_LABELLED] += w->labelled.count;
        comparison_add(&shadow->trial.comparison, BUFFER_ITEMS(&w->judgements, judgement),
                       BUFFER_ITEMS(&others, judgement), w->labelled.count);
    }
    for (rest = buffer_span(&keys->names); span_take_sized(&rest, &name);) {
        pending_key *e = dict_find(&shadow->pending.waiting, name);
        if (e != NULL)
            pending_settle(&shadow->pending, e, KEY_FORGOTTEN, 0);
    }
    buffer_fini(&others);
    return ok;
}
