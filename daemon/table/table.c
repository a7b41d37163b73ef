/* A table's memory, and its choice of form. */
#include "daemon/table/table.h"

#include "proto/base/sort.h"

#include <math.h>

enum {
    FIRST_CAPACITY = 16,
    ALWAYS_DIRECT_BYTES = 16 << 10,
    NARROW_FEATURE_BYTES = 32,
    SMALL_TABLE_BYTES = 1 << 20,
    MOVE_WORK = 256, /* for a feature that changes its position, which may touch a fresh page */
};

static size_t bytes_for(size_t feature_bytes, size_t capacity, bool direct) {
    return capacity * (feature_bytes + (direct ? 0 : LOOKUP_BYTES_PER_ENTRY));
}

size_t table_bytes(const table *t) {
    return bytes_for(table_feature_bytes(t), t->capacity, t->direct) + t->usage.uses.bytes;
}

/* A lookup costs more than the arithmetic on a narrow feature, so narrow tables turn direct early. For wide
 * ones the gain is small and the empty space dear. */
static bool suits_direct(size_t feature_bytes, size_t features, size_t width) {
    return bytes_for(feature_bytes, width, true) <= ALWAYS_DIRECT_BYTES ||
           features >= width / (feature_bytes <= NARROW_FEATURE_BYTES ? 32 : 2);
}

size_t power_of_two_above(size_t count) {
    size_t power = FIRST_CAPACITY;
    while (power <= count)
        power *= 2;
    return power;
}

/* Sixteen steps to each power of two: few resizes, and little to spare. */
static size_t direct_capacity(size_t width) {
    size_t step = power_of_two_above(width) / 16;
    return (width + step - 1) / step * step + 1;
}

/* Once a narrow table's lookup has outgrown the cache, it is a quarter of the work of learning. */
static bool worth_speeding_up(size_t feature_bytes, size_t features, size_t width, size_t room) {
    enum { UNCACHED_FEATURES = 1 << 17, MOST_BYTES_PER_FEATURE = 1 << 10, SHARE_OF_ROOM = 8 };
    return feature_bytes <= NARROW_FEATURE_BYTES && features >= UNCACHED_FEATURES &&
           bytes_for(feature_bytes, direct_capacity(width), true) <=
               size_min(features * MOST_BYTES_PER_FEATURE, room / SHARE_OF_ROOM);
}

/* The most that the table could come to take. */
static size_t most_bytes_of(const table *t, resources r) {
    return table_bytes(t) + account_room(r.memory);
}

/* Takes what the table lacks to be of that size. */
static bool take_up_to(const table *t, size_t bytes, resources r, fault *f) {
    return resources_take(r, bytes - size_min(bytes, table_bytes(t)), f);
}

static size_t used_bytes(const table *t) {
    return table_used(t) * table_feature_bytes(t);
}

static size_t column_resizing_work(const table *t, size_t capacity) {
    return pages_copied_bytes(capacity * t->cell_bytes) / CELL_BYTES_PER_WORK;
}

static bool resize(table *t, size_t capacity, pace *p) {
    for (size_t c = 0; c < table_columns(t); c++) {
        if (!pages_resize(&BUFFER_ITEMS(&t->columns, pages)[c], capacity * t->cell_bytes))
            return false;
        pace_spend(p, column_resizing_work(t, capacity));
    }
    if (table_has_limit(t) && !pages_resize(&t->usage.uses, capacity * sizeof(float)))
        return false;
    if (!t->direct && !lookup_resize(&t->lookup, capacity, p))
        return false;
    t->capacity = capacity;
    return true;
}

static bool grow(table *t, size_t capacity, resources r, fault *f) {
    size_t work = table_columns(t) * column_resizing_work(t, capacity) + t->lookup.count * LOOKUP_WORK;
    if (!pace_allows(r.pace, work, f) ||
        !take_up_to(t, bytes_for(table_feature_bytes(t), capacity, t->direct), r, f))
        return false;
    return resize(t, capacity, r.pace) || fail_memory(f);
}

static inline bool is_all_zeros(const char *cell, size_t bytes) {
    for (; bytes >= sizeof(uint64_t); bytes -= sizeof(uint64_t), cell += sizeof(uint64_t))
        if (*(const u64le *)cell != 0)
            return false;
    while (bytes > 0 && cell[bytes - 1] == 0)
        bytes--;
    return bytes == 0;
}

bool table_is_blank(const table *t, size_t position) {
    if (table_has_limit(t) && table_uses(t)[position] > 0)
        return false;
    for (size_t c = 0; c < table_columns(t); c++)
        if (!is_all_zeros(table_cell(t, c, position), t->cell_bytes))
            return false;
    return true;
}

size_t table_count_features(const table *t, pace *p) {
    if (table_has_limit(t))
        return t->usage.features;
    size_t count = 0;
    TABLE_EACH (position, t, table_feature_work(t), p)
        count += !table_is_blank(t, position);
    return count;
}

void table_prefetch(const table *t, const uint32_t *indices, size_t count) {
    if (t->capacity == 0 || table_columns(t) == 0)
        return;
    for (size_t i = 0; !t->direct && i < count; i++)
        hash_table_prefetch(&t->lookup.positions, indices[i]);
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(table_cell(t, 0, table_position(t, indices[i])));
}

bool table_holds(const table *t, uint32_t index) {
    return t->capacity > 0 && !table_is_blank(t, table_position(t, index));
}

static void move_feature(const table *from, uint32_t position, table *to) {
    uint32_t index = table_index(from, position);
    size_t target = to->direct ? index : to->lookup.count;
    if (!to->direct)
        lookup_add(&to->lookup, lookup_find(&to->lookup, index), index);
    for (size_t c = 0; c < table_columns(from); c++)
        memcpy(table_cell(to, c, target), table_cell(from, c, position), to->cell_bytes);
    if (table_has_limit(to)) {
        table_uses(to)[target] = table_has_limit(from) ? table_uses(from)[position] : 1;
        to->usage.features += table_uses(to)[target] > 0;
    }
    to->counted++;
}

bool table_rebuild(table *t, size_t capacity, bool direct, size_t most_features, resources r, fault *f) {
    size_t old_bytes = table_bytes(t);
    size_t new_bytes = bytes_for(table_feature_bytes(t), capacity, direct);
    if (!pace_allows(r.pace, (old_bytes + new_bytes) / CELL_BYTES_PER_WORK, f) ||
        !take_up_to(t, new_bytes, r, f))
        return false;
    table other = {.cell_bytes = t->cell_bytes,
                   .width = t->width,
                   .direct = direct,
                   .usage = {most_features, .forgotten = t->usage.forgotten},
                   .learning = t->learning,
                   .watchers = t->watchers};
    for (size_t c = 0; c < table_columns(t); c++)
        buffer_append(&other.columns, &(pages){0}, sizeof(pages));
    if (other.columns.failed || !resize(&other, capacity, r.pace)) {
        table_fini(&other);
        return fail_memory(f);
    }
    for (uint32_t position = 0; position < table_used(t); position++) {
        bool moves = !table_is_blank(t, position);
        if (moves)
            move_feature(t, position, &other);
        pace_spend(r.pace, table_feature_work(t) + (moves ? MOVE_WORK : 0));
    }
    table_fini(t);
    *t = other;
    resources_give_back(r, old_bytes - size_min(old_bytes, new_bytes));
    table_mark_everything(t);
    return true;
}

static bool change_form(table *t, size_t capacity, resources r, fault *f) {
    return table_rebuild(t, capacity, !t->direct, 0, r, f);
}

/* Half the features that turn a table direct keep it so, lest it change back and forth. */
static bool counted_enough(const table *t, size_t feature_bytes, size_t width, size_t most_bytes) {
    return suits_direct(feature_bytes, 2 * t->counted, width) ||
           (t->learning && worth_speeding_up(feature_bytes, 2 * t->counted, width, most_bytes));
}

static bool may_stay_direct(const table *t, size_t feature_bytes, size_t width, size_t most_bytes) {
    return bytes_for(feature_bytes, direct_capacity(width), true) <= most_bytes &&
           counted_enough(t, feature_bytes, width, most_bytes);
}

/* Turns a direct table compact, unless it may stay so at a new size. It counts its features only if the last
 * count says no. */
static bool review_form(table *t, size_t feature_bytes, size_t width, resources r, fault *f) {
    size_t most_bytes = most_bytes_of(t, r);
    if (may_stay_direct(t, feature_bytes, width, most_bytes))
        return true;
    if (!pace_allows(r.pace, used_bytes(t) / CELL_BYTES_PER_WORK, f))
        return false;
    t->counted = table_count_features(t, r.pace);
    if (may_stay_direct(t, feature_bytes, width, most_bytes))
        return true;
    return change_form(t, power_of_two_above(t->counted), r, f);
}

bool table_widen(table *t, size_t width, resources r, fault *f) {
    if (width >= t->capacity) {
        if (!review_form(t, table_feature_bytes(t), width, r, f))
            return false;
        if (!t->direct)
            return true;
        if (!grow(t, direct_capacity(width), r, f))
            return false;
    }
    t->width = width;
    return true;
}

bool table_grow_compact(table *t, size_t width, resources r, fault *f) {
    size_t feature_bytes = table_feature_bytes(t);
    size_t capacity = power_of_two_above(t->capacity);
    size_t direct_bytes = bytes_for(feature_bytes, direct_capacity(width), true);
    bool is_better = direct_bytes <= bytes_for(feature_bytes, capacity, false) ||
                     suits_direct(feature_bytes, t->lookup.count + 1, width);
    if (is_better && !table_has_limit(t) && direct_bytes <= most_bytes_of(t, r))
        return change_form(t, direct_capacity(width), r, f) && table_widen(t, width, r, f);
    return grow(t, capacity, r, f);
}

bool table_speed_up(table *t, resources r, fault *f) {
    size_t seen = t->lookup.count;
    if (t->direct || !t->learning || table_has_limit(t) ||
        !worth_speeding_up(table_feature_bytes(t), seen, t->width, account_room(r.memory)))
        return true;
    if (!change_form(t, direct_capacity(t->width), r, f))
        return r.pace == NULL || !r.pace->declined; /* without the memory, a compact table works as well */
    t->counted = seen;                              /* blank ones too, or the next widening could undo this */
    return true;
}

void table_shrink_compact(table *t, size_t count, size_t capacity) {
    lookup_truncate(&t->lookup, count);
    capacity = size_max(capacity, FIRST_CAPACITY);
    if (capacity < t->capacity) {
        /* If this stops half way, some parts are merely larger than they need be. */
        t->capacity = capacity;
        resize(t, capacity, NULL);
    }
}

bool table_add_column(table *t, resources r, fault *f) {
    size_t feature_bytes = table_feature_bytes(t) + t->cell_bytes;
    if (t->direct && !review_form(t, feature_bytes, t->width, r, f))
        return false;
    if (!take_up_to(t, bytes_for(feature_bytes, t->capacity, t->direct), r, f))
        return false;
    pages added = {0};
    if (pages_resize(&added, t->capacity * t->cell_bytes) && buffer_append(&t->columns, &added, sizeof added))
        return true;
    pages_fini(&added);
    return fail_memory(f);
}

void table_drop_columns(table *t, size_t kept) {
    for (size_t c = kept; c < table_columns(t); c++)
        pages_fini(&BUFFER_ITEMS(&t->columns, pages)[c]);
    t->columns.size = size_min(t->columns.size, kept * sizeof(pages));
}

void table_pick_columns(table *t, const uint32_t *kept, size_t count, pages *room) {
    pages *columns = BUFFER_ITEMS(&t->columns, pages);
    for (size_t c = 0; c < count; c++) {
        room[c] = columns[kept[c]];
        columns[kept[c]] = (pages){0};
    }
    table_drop_columns(t, 0);
    buffer_append(&t->columns, room, count * sizeof *room);
    table_mark_everything(t);
}

void table_fini(table *t) {
    table_drop_columns(t, 0);
    buffer_fini(&t->columns);
    lookup_fini(&t->lookup);
    pages_fini(&t->usage.uses);
}

void table_list(const table *t, size_t start, size_t end, buffer *positions) {
    end = size_min(end, table_used(t));
    if (start >= end || !buffer_reserve(positions, (end - start) * sizeof(uint32_t)))
        return;
    uint32_t *out = (uint32_t *)(void *)(positions->data + positions->size);
    size_t count = 0;
    for (size_t position = start; position < end; position++) {
        out[count] = (uint32_t)position;
        count += !table_is_blank(t, position);
    }
    positions->size += count * sizeof *out;
}

void table_list_by_index(const table *t, buffer *positions) {
    if (t->direct) {
        table_list(t, 0, t->width, positions);
        return;
    }
    scoped_buffer keys = {0};
    for (uint32_t position = 0; position < t->lookup.count; position++)
        if (!table_is_blank(t, position))
            buffer_append(&keys, &(uint64_t){(uint64_t)table_index(t, position) << 32 | position}, 8);
    sort_keys(BUFFER_ITEMS(&keys, uint64_t), BUFFER_COUNT(&keys, uint64_t));
    for (size_t i = 0; i < BUFFER_COUNT(&keys, uint64_t); i++)
        buffer_append(positions, &(uint32_t){(uint32_t)BUFFER_ITEMS(&keys, uint64_t)[i]}, 4);
    positions->failed |= keys.failed;
}

void table_fit_watchers(const table *t) {
    bool small = used_bytes(t) <= SMALL_TABLE_BYTES;
    for (changes *c = t->watchers; c != NULL; c = c->next)
        changes_fit(c, table_used(t), small ? table_used(t) : SIZE_MAX);
}

void table_watch(table *t, changes *c) {
    c->next = t->watchers;
    t->watchers = c;
}

void table_unwatch(table *t, changes *c) {
    changes **link = &t->watchers;
    while (*link != c)
        link = &(*link)->next;
    *link = c->next;
}

void table_mark_everything(const table *t) {
    for (changes *c = t->watchers; c != NULL; c = c->next)
        c->everything = true;
}
