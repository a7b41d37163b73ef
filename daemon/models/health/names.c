/* Making names costs several times as much as making a row, so few rows are read again for them.
 *
 * Rows are looked at more seldom as the model ages, since by then its strong features are ones that come
 * often. A row is read again if it has a feature that lacks a name and deserves one. All do until the table
 * is first full. From then on the weaker half goes whenever it is full, and a feature must be stronger than
 * those were. */
#include "daemon/models/health/names.h"

#include "proto/base/sort.h"

enum {
    NAME_BYTES = 128,
    FIRST_ROWS = 4096, /* are all looked at. The gap then grows with the square of the rows. */
    SELECTIVE_GAP = 3, /* the least, once the table has been full */
    LONGEST_GAP = 512,
    REVIEW_ROWS = 1 << 20, /* weights shrink and features go, so even a table that is not full is reviewed */
};

/* An entry is this, and then the name. A feature that came as an index has an empty one. */
typedef struct __attribute__((packed, may_alias)) {
    uint32_t index;
    uint8_t size;
} entry_head;

static const entry_head *entry_at(const buffer *entries, size_t offset) {
    return (const entry_head *)(entries->data + offset);
}

static span name_in(const entry_head *head) {
    return (span){(const char *)(head + 1), head->size};
}

static bool has(const feature_names *n, uint32_t index) {
    return n->count > 0 && !bucket_is_free(hash_table_find(&n->offsets, index));
}

span names_find(const feature_names *n, uint32_t index) {
    return has(n, index) ? name_in(entry_at(&n->entries, hash_table_find(&n->offsets, index)->value))
                         : span_of("");
}

static void add(feature_names *n, uint32_t index, span name) {
    name = text_head(name, NAME_BYTES);
    if (n->count == MAX_FEATURE_NAMES || has(n, index))
        return;
    if (!hash_table_reserve(&n->offsets, n->count + 1) ||
        !buffer_reserve(&n->entries, sizeof(entry_head) + name.size))
        return;
    *hash_table_find(&n->offsets, index) = bucket_of(index, (uint32_t)n->entries.size);
    buffer_append(&n->entries, &(entry_head){index, (uint8_t)name.size}, sizeof(entry_head));
    buffer_append(&n->entries, name.data, name.size);
    n->count++;
}

static float strength_at(const weight_view *s, uint32_t index) {
    const table *t = &s->predictor->table;
    return t->capacity > 0 ? narrowed(strength_of(s, table_position(t, index)).strength) : 0;
}

static void empty(feature_names *n) {
    buffer_fini(&n->entries);
    hash_table_fini(&n->offsets);
    n->count = 0;
}

/* A key is a strength, whose bits rise with it, and then the entry's offset. */
static void keep_stronger_half(feature_names *n, const weight_view *s, pace *p) {
    scoped_buffer list = {0};
    uint64_t *keys = buffer_extend(&list, n->count * sizeof *keys);
    if (keys == NULL)
        return;
    size_t count = n->count;
    for (size_t i = 0, offset = 0; i < count; i++) {
        const entry_head *head = entry_at(&n->entries, offset);
        float strength = strength_at(s, head->index);
        keys[i] = (uint64_t) * (const u32le *)&strength << 32 | offset;
        offset += sizeof *head + head->size;
        pace_spend(p, LOOKUP_WORK * s->predictor->outputs);
    }
    sort_keys(keys, count);
    scoped_buffer before = buffer_take(&n->entries);
    empty(n);
    size_t first_kept = count - size_min(count, MAX_FEATURE_NAMES / 2);
    for (size_t i = first_kept; i < count; i++)
        add(n, entry_at(&before, (uint32_t)keys[i])->index, name_in(entry_at(&before, (uint32_t)keys[i])));
    n->least_strength =
        first_kept > 0 ? (double)strength_at(s, entry_at(&before, (uint32_t)keys[first_kept - 1])->index) : 0;
    n->is_selective = n->is_rewritten = true;
    n->reviewed_rows = n->rows;
}

static bool review_is_due(const feature_names *n) {
    return n->count == MAX_FEATURE_NAMES || (n->is_selective && n->rows - n->reviewed_rows > REVIEW_ROWS);
}

size_t names_work(const feature_names *n, const estimator *e) {
    return review_is_due(n) ? n->count * LOOKUP_WORK * (e->predictor.outputs + 4) : 0;
}

/* One batch on its way through the table. The weights are made ready only once they are needed. */
typedef struct {
    feature_names *names;
    const estimator *estimator;
    workspace *workspace;
    bool has_weights;
} naming;

static const weight_view *weights_for(naming *at) {
    if (!at->has_weights)
        at->has_weights = weight_view_begin(&at->workspace->weights, &at->estimator->predictor);
    return at->has_weights ? &at->workspace->weights : NULL;
}

static bool deserves_name(naming *at, uint32_t index) {
    if (has(at->names, index))
        return false;
    if (!at->names->is_selective)
        return true;
    return weights_for(at) != NULL && (double)strength_at(weights_for(at), index) > at->names->least_strength;
}

static bool row_deserves_names(naming *at, const row *x) {
    if (at->names->is_selective && x->indices != NULL) /* rows with names are made, so these are aligned */
        table_prefetch(&at->estimator->predictor.table, (const uint32_t *)(const void *)x->indices, x->count);
    for (size_t i = 0; i < x->count; i++)
        if (deserves_name(at, row_index(x, i)))
            return true;
    return false;
}

static bool pairing_deserves_names(naming *at, pairing both) {
    for (size_t k = 0; k < both.action.count; k++)
        for (size_t i = 0; i < both.context.count; i++)
            if (deserves_name(at, band_cross(both.context.indices[i], both.action.indices[k],
                                             at->estimator->predictor.bits)))
                return true;
    return row_deserves_names(at, &both.context) || row_deserves_names(at, &both.action);
}

static void name_row(naming *at, const batch *b, size_t row_number) {
    if (b->targets.has_offers ? !pairing_deserves_names(at, offer_pairing(b, row_number))
                              : !row_deserves_names(at, &b->rows[row_number]))
        return;
    fault ignored;
    feature_maker *m = &at->workspace->second_maker;
    features_begin(m, b->maker.settings, true, MAX_FEATURES);
    if (!batch_read_again(b, row_number, m, &ignored) || !features_end_row(m, &(size_t){0}, &ignored))
        return;
    const named_feature *named = BUFFER_ITEMS(&m->named_features, named_feature);
    for (size_t i = 0; i < BUFFER_COUNT(&m->named_features, named_feature); i++)
        if (deserves_name(at, named[i].index))
            add(at->names, named[i].index,
                (span){buffer_span(&m->names).data + named[i].name_start, named[i].name_size});
}

/* A thread that cannot afford a review leaves it to the next batch. The gap is uneven, since producers may
 * take turns. */
void names_note_batch(feature_names *n, const estimator *e, const batch *b, workspace *w) {
    pace *p = w->resources.pace;
    naming at = {n, e, w};
    size_t row_number = n->to_skip;
    while (row_number < b->count) {
        bool can_review = !pace_is_limited(p) || names_work(n, e) <= p->most_work;
        if (review_is_due(n) && can_review && weights_for(&at) != NULL)
            keep_stronger_half(n, weights_for(&at), p);
        if (n->count < MAX_FEATURE_NAMES && batch_example_has_names(b, row_number))
            name_row(&at, b, row_number);
        pace_spend(p, b->rows[row_number].count * WORK_PER_MADE_FEATURE);
        uint64_t offered = n->rows + row_number;
        size_t age = size_min(offered / FIRST_ROWS, LONGEST_GAP);
        size_t mean_gap = size_min((n->is_selective ? SELECTIVE_GAP : 1) + age * age, LONGEST_GAP);
        row_number += 1 + (offered * 0x9E3779B97F4A7C15U >> 32) % (2 * mean_gap - 1);
    }
    n->to_skip = row_number - b->count;
    n->rows += b->count;
}

size_t names_bytes(const feature_names *n) {
    return n->entries.size + n->offsets.buckets.size;
}

void names_fini(feature_names *n) {
    empty(n);
    *n = (feature_names){0};
}

void names_write(feature_names *n, bool all, fields *record) {
    all |= n->is_rewritten;
    span unwritten = span_after(buffer_span(&n->entries), all ? 0 : n->written_bytes);
    if (unwritten.size > 0)
        pack_bin(field(record, all ? "all_names" : "names"), unwritten);
    n->written_bytes = n->entries.size;
    n->is_rewritten = false;
}

void names_write_copy(const feature_names *n, fields *record) {
    pack_bin(field(record, "all_names"), buffer_span(&n->entries));
}

bool names_apply(feature_names *n, const object *record, fault *f) {
    const object *all = object_get(record, "all_names");
    const object *stored = all ? all : object_get(record, "names");
    if (stored == NULL)
        return true;
    if (!read_type(stored, "names", MSGPACK_OBJECT_BIN, f))
        return false;
    if (all != NULL)
        empty(n);
    for (span rest = object_span(stored); rest.size > 0;) {
        const entry_head *head = (const entry_head *)rest.data;
        if (rest.size < sizeof *head || rest.size - sizeof *head < head->size || head->index >= INDEX_LIMIT)
            return refuse(f, "a feature's name is damaged");
        add(n, head->index, name_in(head));
        rest = span_after(rest, sizeof *head + head->size);
    }
    n->written_bytes = n->entries.size;
    return true;
}
