#include "daemon/models/producers.h"

enum {
    BYTES_EACH = 160,
    /* Programs that take a new name for each run or request leave many names behind. Past so many, those that
     * have been idle for longer than any client goes on resending make way. */
    USUAL_PRODUCERS = 100000,
    CROWDED_IDLE_S = 600,
};

uint64_t producers_next_seq(const producers *p, span name) {
    const producer *who = dict_find(&p->by_name, name);
    return who ? who->next_seq : 1;
}

producer *producers_claim(producers *p, span name, fault *f) {
    producer *who = dict_find(&p->by_name, name);
    if (who != NULL)
        return who;
    if (dict_count(&p->by_name) >= MAX_PRODUCERS) {
        fault_set(f, FAULT_TOO_LARGE,
                  "the model has the limit of %d producers; keep a producer's name for more than one message",
                  MAX_PRODUCERS);
        return NULL;
    }
    who = dict_add(&p->by_name, name, sizeof *who);
    if (who == NULL)
        (void)fail_memory(f);
    else
        who->next_seq = 1;
    return who;
}

static void note_time(producers *p, int64_t seen_s) {
    if (p->earliest_s == 0 || seen_s < p->earliest_s)
        p->earliest_s = seen_s;
    if (seen_s > p->latest_s)
        p->latest_s = seen_s;
}

void producers_advance(producers *p, producer *who, uint64_t next_seq, int64_t now_s) {
    who->next_seq = next_seq;
    who->seen_s = now_s;
    note_time(p, now_s);
    if (!who->changed) {
        who->changed = true;
        who->next_changed = p->changed;
        p->changed = who;
    }
}

void producers_abandon(producers *p, producer *who) {
    if (who->next_seq == 1)
        dict_remove(&p->by_name, who);
}

static void forget_changes(producers *p) {
    for (; p->changed != NULL; p->changed = p->changed->next_changed)
        p->changed->changed = false;
}

static void forget(producers *p, producer *who) {
    forget_changes(p);
    dict_remove(&p->by_name, who);
    p->rewritten = true;
}

/* A name that has sent little is the least likely to come again. So those that have sent one message go
 * first, then those with up to three, and so on. The table is in the order of first messages. */
static void thin_out(producers *p, int64_t now_s) {
    size_t wanted = USUAL_PRODUCERS - USUAL_PRODUCERS / 10;
    for (uint64_t most_seq = 2; most_seq != 0 && dict_count(&p->by_name) > wanted; most_seq *= 2) {
        bool has_busier = false;
        DICT_EACH (producer, who, &p->by_name) {
            if (now_s - who->seen_s < CROWDED_IDLE_S || dict_count(&p->by_name) <= wanted)
                continue;
            if (who->next_seq <= most_seq)
                forget(p, who);
            else
                has_busier = true;
        }
        if (!has_busier)
            return;
    }
}

bool producers_are_crowded(const producers *p) {
    return dict_count(&p->by_name) > USUAL_PRODUCERS;
}

bool producers_expire(producers *p, int64_t now_s) {
    size_t count = dict_count(&p->by_name);
    bool was_in_future = p->latest_s > now_s;
    p->earliest_s = p->latest_s = 0;
    DICT_EACH (producer, who, &p->by_name) {
        if (who->seen_s > now_s)
            who->seen_s = now_s;
        if (now_s - who->seen_s <= PRODUCER_IDLE_S)
            note_time(p, who->seen_s);
        else
            forget(p, who);
    }
    if (producers_are_crowded(p))
        thin_out(p, now_s);
    p->rewritten |= was_in_future;
    return was_in_future || dict_count(&p->by_name) < count;
}

size_t producers_bytes(const producers *p) {
    return dict_count(&p->by_name) * BYTES_EACH;
}

void producers_fini(producers *p) {
    dict_fini(&p->by_name);
    *p = (producers){0};
}

static void pack_producer(const producer *who, buffer *out) {
    pack_array(out, 3);
    pack_text(out, dict_key(who));
    pack_uint(out, who->next_seq);
    pack_int(out, who->seen_s);
}

void producers_write(producers *p, bool all, fields *record) {
    if (all || p->rewritten) {
        pack_array(field(record, "all_producers"), dict_count(&p->by_name));
        DICT_EACH (producer, who, &p->by_name)
            pack_producer(who, record->out);
    } else if (p->changed != NULL) {
        size_t count = 0;
        for (const producer *who = p->changed; who != NULL; who = who->next_changed)
            count++;
        pack_array(field(record, "producers"), count);
        for (const producer *who = p->changed; who != NULL; who = who->next_changed)
            pack_producer(who, record->out);
    }
    forget_changes(p);
    p->rewritten = false;
}

static bool apply_producer(producers *p, const object *entry, fault *f) {
    const object *parts = NULL;
    span name;
    uint64_t next_seq = 0;
    uint64_t seen_s = 0;
    if (!read_tuple(entry, "a producer", 3, &parts, f) ||
        !read_text(&parts[0], "a producer's name", &name, f) ||
        !read_uint(&parts[1], "a producer's position", 1, UINT64_MAX, &next_seq, f) ||
        !read_uint(&parts[2], "a producer's time", 0, INT64_MAX, &seen_s, f))
        return false;
    producer *who = producers_claim(p, name, f);
    if (who == NULL)
        return false;
    *who = (producer){.next_seq = next_seq, .seen_s = (int64_t)seen_s};
    note_time(p, who->seen_s);
    return true;
}

bool producers_apply(producers *p, const object *record, fault *f) {
    const object *list = object_get(record, "all_producers");
    if (list != NULL)
        producers_fini(p);
    else if ((list = object_get(record, "producers")) == NULL)
        return true;
    bool ok = read_type(list, "producers", MSGPACK_OBJECT_ARRAY, f);
    for (uint32_t i = 0; ok && i < list->via.array.size; i++)
        ok = apply_producer(p, &list->via.array.ptr[i], f);
    return ok;
}
