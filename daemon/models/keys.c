#include "daemon/models/keys.h"

#include "proto/features/features.h"

enum { BYTES_EACH = 160, LOG_SLACK_BYTES = 64 << 10 };

/* A stored change is this, then the name, the scores, the indices and the values. */
typedef struct __attribute__((packed, may_alias)) {
    int64_t time_ms;
    uint32_t state;
    uint32_t name_size;
    uint32_t score_count;
    uint32_t feature_count;
} change_head;

key_entry *keys_find(const keys *k, span name) {
    key_entry *e = dict_find(&k->waiting, name);
    return e ? e : dict_find(&k->settled, name);
}

static size_t payload_bytes(size_t score_count, size_t feature_count) {
    return score_count * sizeof(double) + feature_count * (sizeof(uint32_t) + sizeof(float));
}

size_t keys_bytes_for(span name, const prediction *p) {
    return BYTES_EACH + name.size + payload_bytes(p->score_count, p->x.count);
}

static prediction view_payload(const char *payload, size_t score_count, size_t feature_count) {
    const u32le *indices = (const u32le *)(payload + score_count * sizeof(double));
    return (prediction){{indices, (const f32le *)(indices + feature_count), feature_count},
                        (const f64le *)payload,
                        score_count};
}

static void write_change(span name, const key_entry *e, buffer *out) {
    const prediction *p = &e->kept;
    change_head head = {e->time_ms, e->state, (uint32_t)name.size, (uint32_t)p->score_count,
                        (uint32_t)p->x.count};
    buffer_append(out, &head, sizeof head);
    buffer_append(out, name.data, name.size);
    buffer_append(out, p->scores, payload_bytes(p->score_count, p->x.count));
}

/* Nothing takes the log of a daemon that has no disk, so it is given up once it outgrows the keys. */
static void log_change(keys *k, span name, const key_entry *e) {
    if (!k->log_is_lost)
        write_change(name, e, &k->log);
    k->log_is_lost |= k->log.failed || k->log.size > k->bytes + LOG_SLACK_BYTES;
    if (k->log_is_lost)
        buffer_fini(&k->log);
}

static dict *home(keys *k, key_state state) {
    return state == KEY_WAITING ? &k->waiting : &k->settled;
}

static key_entry *add(keys *k, span name, key_state state, const prediction *p, int64_t time_ms) {
    key_entry *e = dict_add(home(k, state), name, sizeof *e + payload_bytes(p->score_count, p->x.count));
    if (e == NULL)
        return NULL;
    *e = (key_entry){state, false, time_ms, view_payload((char *)e->room, p->score_count, p->x.count)};
    for (size_t i = 0; i < p->score_count; i++)
        e->room[i] = p->scores[i];
    for (size_t i = 0; i < p->x.count; i++) {
        ((u32le *)e->kept.x.indices)[i] = row_index(&p->x, i);
        ((f32le *)e->kept.x.values)[i] = (float)row_value(&p->x, i);
    }
    k->bytes += keys_bytes_for(name, p);
    return e;
}

static void discard(keys *k, key_entry *e) {
    if (e == NULL)
        return;
    k->bytes -= keys_bytes_for(dict_key(e), &e->kept);
    dict_remove(home(k, e->state), e);
}

bool keys_remember(keys *k, span name, const prediction *p, int64_t now_ms) {
    const key_entry *e = add(k, name, KEY_WAITING, p, now_ms);
    if (e == NULL)
        return false;
    discard(k, dict_find(&k->settled, name));
    log_change(k, name, e);
    return true;
}

void keys_settle(keys *k, key_entry *e, key_state state, int64_t now_ms) {
    const key_entry *settled =
        state == KEY_FORGOTTEN ? NULL : add(k, dict_key(e), state, &(prediction){0}, now_ms);
    log_change(k, dict_key(e), settled ? settled : &(key_entry){.state = KEY_FORGOTTEN});
    discard(k, e);
}

void keys_fini(keys *k) {
    dict_fini(&k->waiting);
    dict_fini(&k->settled);
    buffer_fini(&k->log);
    *k = (keys){0};
}

void keys_report(const keys *k, buffer *out) {
    static const char *const names[KEY_COUNTS] = {"remembered", "labelled", "repeated", "unknown",
                                                  "late",       "expired",  "evicted"};
    fields map = fields_open(out);
    pack_uint(field(&map, "waiting"), dict_count(&k->waiting));
    for (size_t i = 0; i < KEY_COUNTS; i++)
        pack_uint(field(&map, names[i]), k->counts[i]);
}

void keys_write(keys *k, bool all, fields *record) {
    if (memcmp(k->counts, (uint64_t[KEY_COUNTS]){0}, sizeof k->counts) == 0)
        return;
    all |= k->log_is_lost;
    if (all) {
        buffer_clear(&k->log);
        DICT_EACH (key_entry, e, &k->settled)
            write_change(dict_key(e), e, &k->log);
        DICT_EACH (key_entry, e, &k->waiting)
            write_change(dict_key(e), e, &k->log);
    }
    pack_bin(field(record, "key_counts"), (span){(const char *)k->counts, sizeof k->counts});
    pack_bin(field(record, all ? "all_keys" : "keys"), buffer_span(&k->log));
    record->out->failed |= k->log.failed;
    k->log_is_lost = false;
    buffer_recycle(&k->log);
}

static bool apply_change(keys *k, span *rest, fault *f) {
    const change_head *head = (const change_head *)rest->data;
    if (rest->size < sizeof *head || head->state > KEY_FORGOTTEN || head->time_ms < 0 ||
        rest->size - sizeof *head < head->name_size + payload_bytes(head->score_count, head->feature_count))
        return refuse(f, "a key is damaged");
    span name = {rest->data + sizeof *head, head->name_size};
    prediction p = view_payload(name.data + name.size, head->score_count, head->feature_count);
    *rest = span_after(*rest, sizeof *head + name.size + payload_bytes(p.score_count, p.x.count));
    for (size_t i = 0; i < p.x.count; i++)
        if (!check_index(p.x.indices[i], f) || (i > 0 && p.x.indices[i] <= p.x.indices[i - 1]))
            return refuse(f, "the features of a key are damaged");
    discard(k, keys_find(k, name));
    return head->state == KEY_FORGOTTEN || add(k, name, head->state, &p, head->time_ms) != NULL ||
           fail_memory(f);
}

bool keys_apply(keys *k, const object *record, fault *f) {
    const object *counts = object_get(record, "key_counts");
    const object *all = object_get(record, "all_keys");
    const object *log = all ? all : object_get(record, "keys");
    if (counts == NULL)
        return true;
    if (!read_type(log, "keys", MSGPACK_OBJECT_BIN, f) ||
        !read_type(counts, "key_counts", MSGPACK_OBJECT_BIN, f))
        return false;
    if (all != NULL)
        keys_fini(k);
    memcpy(k->counts, object_span(counts).data, size_min(object_span(counts).size, sizeof k->counts));
    for (span rest = object_span(log); rest.size > 0;)
        if (!apply_change(k, &rest, f))
            return false;
    return true;
}
