#include "daemon/models/pending.h"

#include "daemon/tasks/row_copy.h"

enum { BYTES_EACH = 160, LOG_SLACK_BYTES = 64 << 10, CLOCK_SLACK_MS = 1000 };

/* A stored change is this, then the name, the scores, the indices, the values and the memo. */
typedef struct __attribute__((packed, may_alias)) {
    int64_t time_ms;
    uint16_t state;
    uint16_t memo_size;
    uint32_t name_size;
    uint32_t score_count;
    uint32_t feature_count;
} change_head;

pending_key *pending_find(const pending *k, span name) {
    pending_key *e = dict_find(&k->waiting, name);
    return e ? e : dict_find(&k->settled, name);
}

static size_t payload_bytes(const prediction *p) {
    return p->score_count * sizeof(double) + row_copy_bytes(p->x.count) + p->memo.size;
}

size_t pending_bytes_for(span name, const prediction *p) {
    return BYTES_EACH + name.size + payload_bytes(p);
}

/* The prediction that lies in an entry's room, with the sizes of `like`. */
static prediction view_room(pending_key *e, const prediction *like) {
    const char *features = (const char *)(e->room + like->score_count);
    return (prediction){row_in_copy(features, like->x.count),
                        e->room,
                        like->score_count,
                        {features + row_copy_bytes(like->x.count), like->memo.size}};
}

static void write_change(span name, const pending_key *e, buffer *out) {
    const prediction *p = &e->kept;
    change_head head = {e->time_ms,          (uint16_t)e->state,       (uint16_t)p->memo.size,
                        (uint32_t)name.size, (uint32_t)p->score_count, (uint32_t)p->x.count};
    buffer_append(out, &head, sizeof head);
    buffer_append(out, name.data, name.size);
    buffer_append(out, e->room, payload_bytes(p));
}

/* Nothing takes the log of a daemon that has no disk, so it is given up once it outgrows the keys. */
static void log_change(pending *k, span name, const pending_key *e) {
    if (!k->log_is_lost)
        write_change(name, e, &k->log);
    k->log_is_lost |= k->log.failed || k->log.size > k->bytes + LOG_SLACK_BYTES;
    if (k->log_is_lost)
        buffer_fini(&k->log);
}

static dict *home(pending *k, key_state state) {
    return state == KEY_WAITING ? &k->waiting : &k->settled;
}

/* Leaves the entry's room for the caller to fill. */
static pending_key *add(pending *k, span name, key_state state, const prediction *like, int64_t time_ms) {
    pending_key *e = dict_add(home(k, state), name, sizeof *e + payload_bytes(like));
    if (e == NULL)
        return NULL;
    *e = (pending_key){state, false, time_ms, view_room(e, like)};
    k->bytes += pending_bytes_for(name, like);
    if (state == KEY_WAITING)
        k->waiting_bytes += pending_bytes_for(name, like);
    if (time_ms > k->latest_ms)
        k->latest_ms = time_ms;
    return e;
}

static void discard(pending *k, pending_key *e) {
    if (e == NULL)
        return;
    k->bytes -= pending_bytes_for(dict_key(e), &e->kept);
    if (e->state == KEY_WAITING)
        k->waiting_bytes -= pending_bytes_for(dict_key(e), &e->kept);
    dict_remove(home(k, e->state), e);
}

bool pending_remember(pending *k, span name, const prediction *p, int64_t now_ms) {
    pending_key *e = add(k, name, KEY_WAITING, p, now_ms);
    if (e == NULL)
        return false;
    for (size_t i = 0; i < p->score_count; i++)
        e->room[i] = p->scores[i];
    row_copy(&p->x, e->room + p->score_count);
    if (p->memo.size > 0)
        memcpy((char *)e->kept.memo.data, p->memo.data, p->memo.size);
    discard(k, dict_find(&k->settled, name));
    log_change(k, name, e);
    return true;
}

static void settle(pending *k, pending_key *e, key_state state, span memo, int64_t now_ms) {
    pending_key *settled =
        state == KEY_FORGOTTEN ? NULL : add(k, dict_key(e), state, &(prediction){.memo = memo}, now_ms);
    if (settled != NULL && memo.size > 0)
        memcpy(settled->room, memo.data, memo.size);
    log_change(k, dict_key(e), settled ? settled : &(pending_key){.state = KEY_FORGOTTEN});
    discard(k, e);
}

void pending_settle(pending *k, pending_key *e, key_state state, int64_t now_ms) {
    settle(k, e, state, (span){0}, now_ms);
}

void pending_settle_with_memo(pending *k, pending_key *e, key_state state, int64_t now_ms) {
    settle(k, e, state, e->kept.memo, now_ms);
}

static void move_to_present(const dict *entries, int64_t now_ms) {
    DICT_EACH (pending_key, e, entries)
        if (e->time_ms > now_ms)
            e->time_ms = now_ms;
}

/* Keys expire oldest first, so one with a time in the future would hold up all that came after it. Such keys
 * start their wait again. */
bool pending_follow_clock(pending *k, int64_t now_ms) {
    if (k->latest_ms - CLOCK_SLACK_MS <= now_ms)
        return false;
    move_to_present(&k->waiting, now_ms);
    move_to_present(&k->settled, now_ms);
    k->latest_ms = now_ms;
    k->log_is_lost = true;
    return true;
}

void pending_fini(pending *k) {
    dict_fini(&k->waiting);
    dict_fini(&k->settled);
    buffer_fini(&k->log);
    *k = (pending){0};
}

/* Of merged classes, the best score stands for both. The scores only get fewer, so the entry keeps its place.
 */
static void move_scores(pending *k, pending_key *e, const class_edit *edit, bool to_binary) {
    const uint32_t *destinations = BUFFER_ITEMS(&edit->destinations, uint32_t);
    prediction before = e->kept;
    size_t known = size_min(before.score_count, BUFFER_COUNT(&edit->destinations, uint32_t));
    double moved[MAX_CLASSES];
    size_t count = 0;
    for (size_t i = 0; i < known; i++)
        moved[i] = HELD_SCORE;
    for (size_t i = 0; i < known; i++) {
        if (destinations[i] >= known)
            continue;
        moved[destinations[i]] = fmax(moved[destinations[i]], before.scores[i]);
        count = size_max(count, destinations[i] + 1);
    }
    size_t first = to_binary && count > 0;
    prediction after = before;
    after.score_count = count - first;
    size_t saved_bytes = payload_bytes(&before) - payload_bytes(&after);
    memmove(e->room + after.score_count, e->room + before.score_count,
            row_copy_bytes(before.x.count) + before.memo.size);
    memcpy(e->room, moved + first, after.score_count * sizeof(double));
    e->kept = view_room(e, &after);
    k->bytes -= saved_bytes;
    k->waiting_bytes -= saved_bytes;
}

void pending_move_scores(pending *k, const class_edit *edit, bool to_binary) {
    DICT_EACH (pending_key, e, &k->waiting)
        if (prediction_has_scores(&e->kept))
            move_scores(k, e, edit, to_binary);
    k->log_is_lost = true;
}

void pending_void_scores(pending *k) {
    DICT_EACH (pending_key, e, &k->waiting)
        if (e->kept.score_count > 0)
            e->room[0] = NAN;
    k->log_is_lost = true;
}

static void swap_waiting(pending *a, pending *b) {
    pending first = *a;
    a->waiting = b->waiting;
    a->bytes += b->waiting_bytes - a->waiting_bytes;
    a->waiting_bytes = b->waiting_bytes;
    b->waiting = first.waiting;
    b->bytes += first.waiting_bytes - b->waiting_bytes;
    b->waiting_bytes = first.waiting_bytes;
    a->latest_ms = b->latest_ms = a->latest_ms > b->latest_ms ? a->latest_ms : b->latest_ms;
    a->log_is_lost = b->log_is_lost = true;
}

/* A table whose counts are all 0 is not stored, so they are made to cover the keys. */
static void count_waiting(pending *k) {
    k->counts[KEYS_REMEMBERED] = size_max(k->counts[KEYS_REMEMBERED], dict_count(&k->waiting));
}

bool pending_follow(pending *k, const pending *leader, const pending *source, bool borrows_rows, pace *p) {
    static const double no_score = NAN;
    pending built = {.log_is_lost = true};
    bool ok = true;
    DICT_EACH (pending_key, e, &leader->waiting) {
        const pending_key *own = dict_find(&source->waiting, dict_key(e));
        prediction borrowed = {e->kept.x, &no_score, 1};
        if (ok && (own != NULL || borrows_rows))
            ok = pending_remember(&built, dict_key(e), own ? &own->kept : &borrowed, e->time_ms);
        pace_spend(p, BYTES_EACH + e->kept.x.count);
    }
    if (ok) {
        swap_waiting(k, &built);
        count_waiting(k);
    }
    pending_fini(&built);
    return ok;
}

void pending_swap_past(pending *a, pending *b) {
    pending first = *a;
    *a = *b;
    *b = first;
    swap_waiting(a, b);
    count_waiting(a);
    count_waiting(b);
}

void pending_report(const pending *k, bool of_choices, buffer *out) {
    static const char *const names[KEY_COUNTS] = {"remembered", "labelled", "repeated",  "unknown",  "late",
                                                  "expired",    "evicted",  "cancelled", "unlearned"};
    fields map = fields_open(out);
    pack_uint(field(&map, "waiting"), dict_count(&k->waiting));
    for (size_t i = 0; i < (of_choices ? KEY_COUNTS : KEYS_CANCELLED); i++)
        pack_uint(field(&map, names[i]), k->counts[i]);
}

void pending_write(pending *k, bool all, fields *record) {
    if (memcmp(k->counts, (uint64_t[KEY_COUNTS]){0}, sizeof k->counts) == 0)
        return;
    all |= k->log_is_lost;
    if (all) {
        buffer_clear(&k->log);
        DICT_EACH (pending_key, e, &k->settled)
            write_change(dict_key(e), e, &k->log);
        DICT_EACH (pending_key, e, &k->waiting)
            write_change(dict_key(e), e, &k->log);
    }
    pack_bin(field(record, "key_counts"), (span){(const char *)k->counts, sizeof k->counts});
    pack_bin(field(record, all ? "all_keys" : "keys"), buffer_span(&k->log));
    record->out->failed |= k->log.failed;
    k->log_is_lost = false;
    buffer_recycle(&k->log);
}

static bool apply_change(pending *k, span *rest, fault *f) {
    const change_head *head = (const change_head *)rest->data;
    if (rest->size < sizeof *head || head->state > KEY_CANCELLED || head->time_ms < 0)
        return refuse(f, "a key is damaged");
    prediction sizes = {
        .x.count = head->feature_count, .score_count = head->score_count, .memo.size = head->memo_size};
    if (rest->size - sizeof *head < head->name_size + payload_bytes(&sizes))
        return refuse(f, "a key is damaged");
    span name = {rest->data + sizeof *head, head->name_size};
    *rest = span_after(*rest, sizeof *head + name.size + payload_bytes(&sizes));
    discard(k, pending_find(k, name));
    if (head->state == KEY_FORGOTTEN)
        return true;
    pending_key *e = add(k, name, head->state, &sizes, head->time_ms);
    if (e == NULL)
        return fail_memory(f);
    memcpy(e->room, name.data + name.size, payload_bytes(&sizes));
    return row_is_sound(&e->kept.x) || refuse(f, "the features of a key are damaged");
}

bool pending_apply(pending *k, const object *record, fault *f) {
    const object *counts = object_get(record, "key_counts");
    const object *all = object_get(record, "all_keys");
    const object *log = all ? all : object_get(record, "keys");
    if (counts == NULL)
        return true;
    if (!read_type(log, "keys", MSGPACK_OBJECT_BIN, f) ||
        !read_type(counts, "key_counts", MSGPACK_OBJECT_BIN, f))
        return false;
    if (all != NULL)
        pending_fini(k);
    memcpy(k->counts, object_span(counts).data, size_min(object_span(counts).size, sizeof k->counts));
    for (span rest = object_span(log); rest.size > 0;)
        if (!apply_change(k, &rest, f))
            return false;
    return true;
}
