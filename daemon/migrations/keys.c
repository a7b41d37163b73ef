/* Up to format 7 of the state folder, each model kept its keys in its own records, and one that chooses also
 * the rewards that it held back. docs/formats.md has their layout. */
#include "daemon/migrations/migrations.h"

#include "daemon/models/feedback/key_record.h"
#include "daemon/tasks/choose/choose.h"
#include "daemon/tasks/row_copy.h"

#include <inttypes.h>
#include <stdio.h>

enum { WAS_WAITING, WAS_LABELLED, WAS_EXPIRED, WAS_FORGOTTEN, WAS_CANCELLED };

/* A change to a key was this, then its name as msgpack, the scores, the indices, the values and the memo. */
typedef struct __attribute__((packed, may_alias)) {
    int64_t time_ms;
    uint16_t state;
    uint16_t memo_size;
    uint32_t name_size;
    uint32_t score_count;
    uint32_t feature_count;
} change_head;

typedef struct {
    const change_head *head;
    prediction served;
} former_key;

static bool take_change(span *rest, span *name, former_key *k) {
    span head;
    span scores;
    span features;
    if (!take_bytes(rest, sizeof *k->head, &head))
        return false;
    k->head = (const change_head *)head.data;
    if (k->head->state > WAS_CANCELLED || k->head->time_ms < 0 ||
        !take_bytes(rest, k->head->name_size, name) ||
        !take_bytes(rest, k->head->score_count * sizeof(double), &scores) ||
        !take_bytes(rest, row_copy_bytes(k->head->feature_count), &features) ||
        !take_bytes(rest, k->head->memo_size, &k->served.memo))
        return false;
    k->served.x = row_in_copy(features.data, k->head->feature_count);
    k->served.scores = (const void *)scores.data; /* they are only copied, as bytes */
    k->served.score_count = k->head->score_count;
    return row_is_sound(&k->served.x);
}

static const former_parts *former_of(const model *m) {
    static const former_parts nothing;
    return m->former ? m->former : &nothing;
}

/* Leaves each key's last change under its name, in the order of those changes. */
static bool read_keys(const model *m, dict *keys, fault *f) {
    for (span rest = buffer_span(&former_of(m)->keys); rest.size > 0;) {
        span name;
        former_key k;
        if (!take_change(&rest, &name, &k))
            return refuse(f, "a key is damaged");
        former_key *kept = dict_find(keys, name);
        if (kept != NULL)
            dict_remove(keys, kept);
        if (k.head->state == WAS_FORGOTTEN)
            continue;
        if ((kept = dict_add(keys, name, sizeof *kept)) == NULL)
            return fail_memory(f);
        *kept = k;
    }
    return true;
}

/* Times never fall from one key to the next. */
static bool add_key(feedback *fb, const label *given, const buffer *parts, int64_t time_ms, fault *f) {
    char room[MOST_LABEL_BYTES];
    span name = {room, (size_t)(put_label(room, label_as_key(given)) - room)};
    span all = buffer_span(parts);
    fb->schedule.latest_ms = fmax(fb->schedule.latest_ms, (double)time_ms);
    fb->changes++;
    return key_table_fit(&fb->keys, 1, NULL, f) &&
           ((!parts->failed &&
             feedback_add(fb, name, key_hash_of(name), &all, 1, (int64_t)fb->schedule.latest_ms)) ||
            fail_memory(f));
}

static bool set_last_state(feedback *fb, key_state state, fault *f) {
    key_table_set_state(&fb->keys, fb->keys.end - 1, state);
    return key_log_note_state(&fb->log, &fb->keys, fb->keys.end - 1) || fail_memory(f);
}

typedef struct {
    model *const *family;
    size_t count;
    dict keys[MAX_SHADOWS + 1];
    buffer parts;
    buffer wrapped_name;
    unpacker unpacker;
} migration;

static bool read_name_of(migration *all, const former_key *k, label *name, fault *f) {
    object map;
    buffer_clear(&all->wrapped_name);
    fields wrapper = fields_open(&all->wrapped_name);
    buffer_append(field(&wrapper, "key"), dict_key(k).data, dict_key(k).size);
    if (all->wrapped_name.failed)
        return fail_memory(f);
    return unpack_map(&all->unpacker, buffer_span(&all->wrapped_name), MAX_ITEMS, &map, f) &&
           label_read(object_get(&map, "key"), "key", name, f);
}

static bool move_key(feedback *fb, migration *all, const former_key *k, int64_t time_ms, fault *f) {
    static const key_state states[] = {
        [WAS_LABELLED] = KEY_LABELLED, [WAS_EXPIRED] = KEY_EXPIRED, [WAS_CANCELLED] = KEY_CANCELLED};
    buffer_clear(&all->parts);
    for (size_t i = 0; i < all->count; i++) {
        const former_key *own = dict_find(&all->keys[i], dict_key(k));
        if (own != NULL && own->head->state == k->head->state)
            served_write(all->family[i], &own->served, &all->parts);
    }
    label name;
    return read_name_of(all, k, &name, f) && add_key(fb, &name, &all->parts, time_ms, f) &&
           (k->head->state == WAS_WAITING || set_last_state(fb, states[k->head->state], f));
}

/* A settled key had the time of its settling. Those go first, and may not be later than any that waits. */
static bool move_keys(feedback *fb, migration *all, fault *f) {
    int64_t first_waiting_ms = INT64_MAX;
    DICT_EACH (former_key, k, &all->keys[0])
        if (k->head->state == WAS_WAITING && k->head->time_ms < first_waiting_ms)
            first_waiting_ms = k->head->time_ms;
    DICT_EACH (former_key, k, &all->keys[0]) {
        int64_t time_ms = k->head->time_ms < first_waiting_ms ? k->head->time_ms : first_waiting_ms;
        if (k->head->state != WAS_WAITING && !move_key(fb, all, k, time_ms, f))
            return false;
    }
    fb->unexpired = fb->frontier = fb->keys.end;
    DICT_EACH (former_key, k, &all->keys[0])
        if (k->head->state == WAS_WAITING && !move_key(fb, all, k, k->head->time_ms, f))
            return false;
    return true;
}

bool migrate_keys(feedback *fb, model *const *family, size_t count, fault *f) {
    migration all = {family, count};
    span counts = buffer_span(&former_of(family[0])->counts);
    memcpy(fb->counts, counts.data, size_min(counts.size, KEYS_CORRECTED * sizeof *fb->counts));
    fb->changes++;
    bool ok = true;
    for (size_t i = 0; i < count; i++)
        ok = ok && read_keys(family[i], &all.keys[i], f);
    ok = ok && move_keys(fb, &all, f);
    for (size_t i = 0; i < count; i++)
        dict_fini(&all.keys[i]);
    BUFFERS_DO(buffer_fini, &all.parts, &all.wrapped_name);
    unpacker_fini(&all.unpacker);
    return ok;
}

/* A copy of its row followed it. */
typedef struct __attribute__((packed, may_alias)) {
    double reward;
    double turn;
    uint64_t arrival;
    uint64_t feature_count;
    float memo[10];
} held_reward;

static const held_reward *take_held(span *rest, row *x) {
    span head;
    span features;
    if (!take_bytes(rest, sizeof(held_reward), &head))
        return NULL;
    const held_reward *r = (const held_reward *)head.data;
    if (r->feature_count > rest->size || !take_bytes(rest, row_copy_bytes(r->feature_count), &features))
        return NULL;
    *x = row_in_copy(features.data, r->feature_count);
    return r;
}

/* Each record had the rewards that were new, and said how many of the last were still held. */
static span still_held(const model *m) {
    span rest = buffer_span(&former_of(m)->held);
    size_t count = 0;
    for (span all = rest; take_held(&all, &(row){0}) != NULL;)
        count++;
    for (; count > former_of(m)->held_count; count--)
        take_held(&rest, &(row){0});
    return rest;
}

static bool is_sound(const model *m, const held_reward *r, const row *x) {
    for (size_t i = 0; i < COUNT_OF(r->memo); i++)
        if (!isfinite(r->memo[i]))
            return false;
    return isfinite(r->reward) && settings_have_offers(&m->settings) && x->count > 0 && row_is_sound(x) &&
           band_of(x->indices[x->count - 1], m->settings.features.bits) == BAND_ID;
}

bool migrate_check_held_rewards(const model *m, fault *f) {
    for (span rest = still_held(m); rest.size > 0;) {
        row x;
        const held_reward *r = take_held(&rest, &x);
        if (r == NULL || !is_sound(m, r, &x))
            return refuse(f, "a held reward is damaged");
    }
    return true;
}

/* As after a rollback to a point from before the upgrade, or a second import. */
static bool is_held_already(const feedback *fb, span text) {
    char room[MOST_LABEL_BYTES];
    span name = {room, (size_t)(put_label(room, (label){text}) - room)};
    uint64_t position = key_table_find(&fb->keys, key_hash_of(name));
    return position != 0 && key_state_at(&fb->keys, position) == KEY_LATE;
}

static bool add_held(feedback *fb, const model *m, const held_reward *r, const row *x, int64_t now_ms,
                     fault *f) {
    char memo[sizeof(choice_memo) + sizeof r->memo] = {0};
    memcpy(memo + sizeof(choice_memo), (const char *)r + offsetof(held_reward, memo), sizeof r->memo);
    scoped_buffer parts = {0};
    served_write(m, &(prediction){*x, .memo = {memo, sizeof memo}}, &parts);
    char name[48];
    uint64_t position = fb->keys.end;
    snprintf(name, sizeof name, "held reward %" PRIx64, key_hash_of((span){(const char *)r, sizeof *r}).low);
    if (is_held_already(fb, span_of(name)))
        return true;
    key_log before = fb->log;
    bool ok = add_key(fb, &(label){span_of(name)}, &parts, now_ms, f) &&
              key_table_hold_label(&fb->keys, position, &(label){.amount = r->reward}, 1, f) &&
              (fifo_push(&fb->late, &(uint32_t){(uint32_t)position}, sizeof(uint32_t)) || fail_memory(f)) &&
              set_last_state(fb, KEY_LATE, f);
    if (!ok)
        feedback_truncate(fb, position, &before);
    return ok;
}

bool migrate_held_rewards(feedback *fb, const model *m, int64_t now_ms, fault *f) {
    span rest = still_held(m);
    fb->schedule.late_allowance = 0; /* they must wait for other keys to take turns with */
    row x;
    for (const held_reward *r; (r = take_held(&rest, &x)) != NULL;)
        if (!add_held(fb, m, r, &x, now_ms, f))
            return false;
    return true;
}
