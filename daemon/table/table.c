/* A table's memory, and its choice of form. */
#include "daemon/table/table.h"

#include "proto/base/sort.h"

enum {
    FIRST_CAPACITY = 16,
    ALWAYS_DIRECT_BYTES = 16 << 10,
    NARROW_STRIDE = 4,
    SMALL_TABLE_CELLS = 1 << 17,
};

static size_t bytes_for(size_t stride, size_t capacity, bool direct) {
    return capacity * (stride * sizeof(double) + (direct ? 0 : LOOKUP_BYTES_PER_ENTRY));
}

size_t table_bytes(const table *t) {
    return bytes_for(table_stride(t), t->capacity, t->direct);
}

/* A lookup costs more than the arithmetic on a narrow feature, so narrow tables turn direct early. For wide
 * ones the gain is small and the empty space dear. */
static bool suits_direct(size_t stride, size_t features, size_t width) {
    return bytes_for(stride, width, true) <= ALWAYS_DIRECT_BYTES ||
           features >= width / (stride <= NARROW_STRIDE ? 32 : 2);
}

static size_t power_of_two_above(size_t count) {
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
static bool worth_speeding_up(size_t stride, size_t features, size_t width, size_t room) {
    enum { UNCACHED_FEATURES = 1 << 17, MOST_BYTES_PER_FEATURE = 1 << 10, SHARE_OF_ROOM = 8 };
    return stride <= NARROW_STRIDE && features >= UNCACHED_FEATURES &&
           bytes_for(stride, direct_capacity(width), true) <=
               size_min(features * MOST_BYTES_PER_FEATURE, room / SHARE_OF_ROOM);
}

static bool check_fits(size_t bytes, size_t most_bytes, fault *f) {
    return bytes <= most_bytes ||
           fail(f, FAULT_OUT_OF_MEMORY, "the model needs %zu bytes more than the daemon's max-memory leaves",
                bytes - most_bytes);
}

static bool resize(table *t, size_t capacity) {
    for (size_t c = 0; c < table_columns(t); c++)
        if (!pages_resize(&BUFFER_ITEMS(&t->columns, pages)[c], capacity * t->slots * sizeof(double)))
            return false;
    if (!t->direct && !lookup_resize(&t->lookup, capacity))
        return false;
    t->capacity = capacity;
    return true;
}

static bool is_blank(const table *t, size_t position) {
    uint64_t bits = 0;
    for (size_t c = 0; c < table_columns(t); c++)
        for (size_t slot = 0; slot < t->slots; slot++)
            bits |= ((const u64le *)table_cells(t, c))[position * t->slots + slot];
    return bits == 0;
}

static size_t count_features(const table *t) {
    size_t count = 0;
    for (size_t position = 0; position < table_used(t); position++)
        count += !is_blank(t, position);
    return count;
}

static void move_feature(const table *from, uint32_t position, table *to) {
    uint32_t index = table_index(from, position);
    size_t target = to->direct ? index : to->lookup.count;
    if (!to->direct)
        lookup_add(&to->lookup, lookup_find(&to->lookup, index), index);
    for (size_t c = 0; c < table_columns(from); c++)
        memcpy(table_cells(to, c) + target * to->slots, table_cells(from, c) + position * to->slots,
               to->slots * sizeof(double));
    to->counted++;
}

static bool change_form(table *t, size_t capacity, size_t most_bytes, fault *f) {
    if (!check_fits(bytes_for(table_stride(t), capacity, !t->direct), most_bytes, f))
        return false;
    table other = {.slots = t->slots,
                   .width = t->width,
                   .direct = !t->direct,
                   .learning = t->learning,
                   .watchers = t->watchers};
    for (size_t c = 0; c < table_columns(t); c++)
        buffer_append(&other.columns, &(pages){0}, sizeof(pages));
    if (other.columns.failed || !resize(&other, capacity)) {
        table_fini(&other);
        return fail_memory(f);
    }
    for (uint32_t position = 0; position < table_used(t); position++)
        if (!is_blank(t, position))
            move_feature(t, position, &other);
    table_fini(t);
    *t = other;
    table_mark_everything(t);
    return true;
}

/* Half the features that turn a table direct keep it so, lest it change back and forth. */
static bool counted_enough(const table *t, size_t stride, size_t width, size_t most_bytes) {
    return suits_direct(stride, 2 * t->counted, width) ||
           (t->learning && worth_speeding_up(stride, 2 * t->counted, width, most_bytes));
}

/* Whether a direct table may stay so at a new size. It counts its features only if the last count says no. */
static bool stays_direct(table *t, size_t stride, size_t width, size_t most_bytes) {
    bool fits = bytes_for(stride, direct_capacity(width), true) <= most_bytes;
    if (fits && counted_enough(t, stride, width, most_bytes))
        return true;
    t->counted = count_features(t);
    return fits && counted_enough(t, stride, width, most_bytes);
}

bool table_widen(table *t, size_t width, size_t most_bytes, fault *f) {
    if (width >= t->capacity) {
        if (!stays_direct(t, table_stride(t), width, most_bytes))
            return change_form(t, power_of_two_above(t->counted), most_bytes, f);
        if (!resize(t, direct_capacity(width)))
            return fail_memory(f);
    }
    t->width = width;
    return true;
}

bool table_grow_compact(table *t, size_t width, size_t most_bytes, fault *f) {
    size_t stride = table_stride(t);
    size_t capacity = power_of_two_above(t->capacity);
    size_t compact_bytes = bytes_for(stride, capacity, false);
    size_t direct_bytes = bytes_for(stride, direct_capacity(width), true);
    if (direct_bytes <= most_bytes &&
        (direct_bytes <= compact_bytes || suits_direct(stride, t->lookup.count + 1, width)))
        return change_form(t, direct_capacity(width), most_bytes, f) && table_widen(t, width, most_bytes, f);
    return check_fits(compact_bytes, most_bytes, f) && (resize(t, capacity) || fail_memory(f));
}

void table_speed_up(table *t, size_t room) {
    size_t seen = t->lookup.count;
    fault ignored; /* a compact table works as well */
    if (t->direct || !worth_speeding_up(table_stride(t), seen, t->width, room) ||
        !change_form(t, direct_capacity(t->width), room, &ignored))
        return;
    t->counted = seen; /* blank ones too, or the next widening could undo this */
    table_fit_watchers(t);
}

void table_shrink_compact(table *t, size_t count, size_t capacity) {
    lookup_truncate(&t->lookup, count);
    capacity = size_max(capacity, FIRST_CAPACITY);
    if (capacity < t->capacity) {
        /* If this stops half way, some parts are merely larger than they need be. */
        t->capacity = capacity;
        resize(t, capacity);
    }
}

bool table_add_column(table *t, size_t room, fault *f) {
    size_t most_bytes = table_bytes(t) + room;
    size_t stride = table_stride(t) + t->slots;
    if (t->direct && !stays_direct(t, stride, t->width, most_bytes) &&
        !change_form(t, power_of_two_above(t->counted), most_bytes, f))
        return false;
    if (!check_fits(bytes_for(stride, t->capacity, t->direct), most_bytes, f))
        return false;
    pages added = {0};
    if (pages_resize(&added, t->capacity * t->slots * sizeof(double)) &&
        buffer_append(&t->columns, &added, sizeof added))
        return true;
    pages_fini(&added);
    return fail_memory(f);
}

void table_drop_columns(table *t, size_t kept) {
    for (size_t c = kept; c < table_columns(t); c++)
        pages_fini(&BUFFER_ITEMS(&t->columns, pages)[c]);
    t->columns.size = size_min(t->columns.size, kept * sizeof(pages));
}

void table_fini(table *t) {
    table_drop_columns(t, 0);
    buffer_fini(&t->columns);
    lookup_fini(&t->lookup);
}

void table_list(const table *t, size_t start, size_t end, buffer *positions) {
    end = size_min(end, table_used(t));
    if (start >= end || !buffer_reserve(positions, (end - start) * sizeof(uint32_t)))
        return;
    uint32_t *out = (uint32_t *)(void *)(positions->data + positions->size);
    size_t count = 0;
    for (size_t position = start; position < end; position++) {
        out[count] = (uint32_t)position;
        count += !is_blank(t, position);
    }
    positions->size += count * sizeof *out;
}

void table_list_by_index(const table *t, buffer *positions) {
    if (t->direct) {
        table_list(t, 0, t->width, positions);
        return;
    }
    buffer keys = {0};
    for (uint32_t position = 0; position < t->lookup.count; position++)
        if (!is_blank(t, position))
            buffer_append(&keys, &(uint64_t){(uint64_t)table_index(t, position) << 32 | position}, 8);
    sort_keys(BUFFER_ITEMS(&keys, uint64_t), BUFFER_COUNT(&keys, uint64_t));
    for (size_t i = 0; i < BUFFER_COUNT(&keys, uint64_t); i++)
        buffer_append(positions, &(uint32_t){(uint32_t)BUFFER_ITEMS(&keys, uint64_t)[i]}, 4);
    positions->failed |= keys.failed;
    buffer_fini(&keys);
}

void table_fit_watchers(const table *t) {
    bool small = table_used(t) * table_stride(t) <= SMALL_TABLE_CELLS;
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
