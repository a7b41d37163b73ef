/* The packed form's named columns. A name is folded and hashed once, and each cell then makes the features
 * that it would in an example's `x` or `text`. */
#include "proto/examples/batch.h"

#include "proto/base/byte_search.h"
#include "proto/base/hash.h"

enum { WORK_PER_CELL = 8, WORK_PER_COLUMN = 128, BOOKMARK_ROWS = 8 };

typedef enum { OF_NUMBERS, OF_STRINGS, OF_VALUES } column_kind;

typedef struct {
    named_field field; /* all zeros for the text */
    span given_name;
    column_kind kind;
    bool is_plain;     /* its cells can be taken by take_plain_cells() */
    size_t plain_size; /* of strings: from this size on, they need not even be looked at */
    size_t count;
    const char *cells; /* of strings: the next one */
    const char *start;
    const char *end;
    const object *values;
} packed_column;

static size_t count_nuls(span strings) {
    uint32_t count = 0;
    for (size_t i = 0; i < strings.size; i++)
        count += strings.data[i] == '\0';
    return count;
}

static bool read_column(const object *given, packed_column *c, fault *f) {
    if (given->type == MSGPACK_OBJECT_ARRAY) {
        c->kind = OF_VALUES;
        c->values = given->via.array.ptr;
        c->count = given->via.array.size;
        return true;
    }
    if (given->type == MSGPACK_OBJECT_BIN) {
        c->kind = OF_NUMBERS;
        c->cells = object_span(given).data;
        return read_elements(given, "the column", sizeof(float), &(const void *){0}, &c->count, f);
    }
    if (given->type != MSGPACK_OBJECT_STR)
        return refuse(f, "a column must be bin, a string or a list, not %s", object_kind(given));
    span strings;
    if (!read_text(given, "the column", &strings, f))
        return false;
    if (strings.size > 0 && strings.data[strings.size - 1] != '\0')
        return refuse(f, "each cell of a column that is one string must end in a NUL");
    c->kind = OF_STRINGS;
    c->cells = c->start = strings.data;
    c->end = strings.data + strings.size;
    c->count = count_nuls(strings);
    return true;
}

static bool blame_column(const packed_column *c, fault *f) {
    return c->given_name.data ? fail_at(f, "x[%s]: ", QUOTE(c->given_name)) : fail_at(f, "text: ");
}

/* The names are kept end to end. They may move while more are added, so point_at_names() comes last. */
static bool name_column(batch *b, const object *name, packed_column *c, fault *f) {
    if (name->type != MSGPACK_OBJECT_STR)
        return refuse(f, "a key of x must be a name, not %s", object_kind(name));
    c->given_name = object_span(name);
    if (!features_name_field(&b->maker, c->given_name, &b->maker.folded, &c->field, f))
        return blame_column(c, f);
    return buffer_append(&b->column_names, c->field.name.data, c->field.name.size) || fail_memory(f);
}

static void point_at_names(const batch *b, packed_column *all, size_t count) {
    for (size_t k = 0, start = 0; k < count; start += all[k++].field.name.size)
        all[k].field.name.data = buffer_span(&b->column_names).data + start;
}

static bool is_plain(const feature_maker *m, const packed_column *c) {
    if (c->kind == OF_VALUES || c->field.is_crossed)
        return false;
    if (c->field.named == NULL)
        return true;
    if (c->kind == OF_STRINGS)
        return c->field.named->role.kind == FIELD_CATEGORY;
    return c->field.named->role.kind == FIELD_NUMBER && m->settings->absent.numbers.size == 0;
}

/* `c` has its name already, unless it is the text. */
static bool add_column(batch *b, packed_column c, const object *given, fault *f) {
    if (!read_column(given, &c, f))
        return blame_column(&c, f);
    c.is_plain = is_plain(&b->maker, &c);
    if (c.is_plain && c.kind == OF_STRINGS && c.field.named != NULL)
        c.plain_size =
            category_plain_size(&b->maker, &c.field.named->role, (span){c.start, (size_t)(c.end - c.start)});
    size_t count = b->column_list.size > 0 ? BUFFER_ITEMS(&b->column_list, packed_column)->count : c.count;
    if (c.count != count) {
        fault_set(f, FAULT_BAD_REQUEST, "it has %zu cell%s, and the first column %zu", c.count,
                  c.count == 1 ? "" : "s", count);
        return blame_column(&c, f);
    }
    pace_spend(b->pace, WORK_PER_COLUMN + c.count);
    return buffer_append(&b->column_list, &c, sizeof c) || fail_memory(f);
}

/* Most cells are so short that calling strlen() would cost more than hashing them. */
static inline span take_string(packed_column *c) {
    const char *at = c->cells;
    uint64_t nuls = c->end - at >= BYTES_AT_ONCE ? bytes_matching(at, '\0') : 0;
    span cell = {at, nuls ? (size_t)__builtin_ctzll(nuls) : strlen(at)};
    c->cells = at + cell.size + 1;
    return cell;
}

static bool read_cell(feature_maker *m, packed_column *c, size_t i, fault *f) {
    if (c->kind == OF_NUMBERS) {
        object value = {.type = MSGPACK_OBJECT_FLOAT32, .via.f64 = (double)((const f32le *)c->cells)[i]};
        return isnan(value.via.f64) || features_read_field(m, &c->field, &value, f);
    }
    if (c->kind == OF_VALUES)
        return features_read_field(m, &c->field, &c->values[i], f);
    span cell = take_string(c);
    if (c->field.named != NULL)
        return features_add_cell(m, &c->field, cell, f);
    return cell.size == 0 || features_add_category(m, &c->field, cell, f);
}

static bool read_text_cell(feature_maker *m, packed_column *c, size_t i, fault *f) {
    if (c->kind == OF_STRINGS)
        return features_add_text(m, take_string(c), f);
    return c->values[i].type == MSGPACK_OBJECT_NIL || features_read_text(m, &c->values[i], f);
}

/* What read_cell() does, for the leading cells that need no more thought. Says how many it took. */
static size_t take_plain_cells(feature_maker *m, packed_column *all, size_t count, size_t i) {
    if (m->named || m->added + count > m->most_added ||
        !buffer_reserve(&m->entries, count * sizeof(uint64_t)) ||
        !buffer_reserve(&m->number_keys, count * sizeof(uint64_t)))
        return 0;
    uint64_t *keys = BUFFER_END(&m->number_keys, uint64_t);
    size_t numbers = 0;
    uint64_t *out = BUFFER_ITEMS(&m->entries, uint64_t) + BUFFER_COUNT(&m->entries, uint64_t);
    const uint32_t index_mask = features_index(m, UINT64_MAX);
    size_t added = 0;
    packed_column *c = all;
    for (; c < all + count && c->is_plain; c++) {
        if (c->kind == OF_STRINGS) {
            span category = take_string(c);
            if (category.size < c->plain_size && category.size > 0 &&
                !category_is_plain(m, &c->field.named->role, category)) {
                c->cells = category.data;
                break;
            }
            out[added] = features_entry((uint32_t)hash_after(c->field.hash, category) & index_mask, 1);
            added += category.size > 0;
            continue;
        }
        float value = ((const f32le *)c->cells)[i];
        if (isinf(value))
            break;
        out[added] = features_entry((uint32_t)c->field.hash & index_mask, value);
        added += fabsf(value) > 0; /* which NaN is not */
        keys[numbers] = features_entry((uint32_t)c->field.hash & index_mask, 0);
        numbers += (size_t)!isnan(value);
    }
    m->number_keys.size += numbers * sizeof *keys;
    m->entries.size += added * sizeof *out;
    m->added += added;
    return (size_t)(c - all);
}

/* `text` may be NULL. */
static bool make_row(feature_maker *m, packed_column *all, size_t count, packed_column *text, size_t i,
                     row *x, fault *f) {
    for (size_t k = 0; (k += take_plain_cells(m, all + k, count - k, i)) < count; k++)
        if (!read_cell(m, &all[k], i, f))
            return blame_column(&all[k], f);
    if (text != NULL && !read_text_cell(m, text, i, f))
        return false;
    return features_end_row(m, &x->count, f);
}

/* Notes how far each column has been read, so that columns_read_again() need not count strings from the
 * start. */
static bool add_bookmarks(batch *b) {
    const packed_column *all = BUFFER_ITEMS(&b->column_list, packed_column);
    size_t count = BUFFER_COUNT(&b->column_list, packed_column);
    uint32_t *offsets = buffer_extend(&b->bookmarks, count * sizeof *offsets);
    for (size_t k = 0; offsets != NULL && k < count; k++)
        offsets[k] = all[k].kind == OF_STRINGS ? (uint32_t)(all[k].cells - all[k].start) : 0;
    return offsets != NULL;
}

static bool make_rows(batch *b, size_t named_count, bool has_text, fault *f) {
    packed_column *all = BUFFER_ITEMS(&b->column_list, packed_column);
    point_at_names(b, all, named_count);
    row *rows = batch_begin(b, all[0].count, f);
    if (rows == NULL)
        return false;
    for (size_t i = 0; i < b->count; i++) {
        if (i % BOOKMARK_ROWS == 0 && !add_bookmarks(b))
            return fail_memory(f);
        if (!make_row(&b->maker, all, named_count, has_text ? &all[named_count] : NULL, i, &rows[i], f))
            return fail_at(f, "example %zu: ", i);
        pace_spend(b->pace, (rows[i].count + 1) * WORK_PER_MADE_FEATURE + named_count * WORK_PER_CELL);
    }
    batch_adopt_made_rows(b);
    return true;
}

bool columns_read(batch *b, const object *x, const object *text, fault *f) {
    if (x != NULL && !read_type(x, "x", MSGPACK_OBJECT_MAP, f))
        return false;
    size_t named_count = x ? x->via.map.size : 0;
    if (named_count == 0 && text == NULL)
        return refuse(f, "x has no columns");
    for (size_t k = 0; k < named_count; k++) {
        const msgpack_object_kv *given = &x->via.map.ptr[k];
        packed_column c = {0};
        if (!name_column(b, &given->key, &c, f) || !add_column(b, c, &given->val, f))
            return false;
    }
    if (text != NULL && text->type == MSGPACK_OBJECT_BIN)
        return refuse(f, "text must be a string or a list, not bin");
    if (text != NULL && !add_column(b, (packed_column){0}, text, f))
        return false;
    return make_rows(b, named_count, text != NULL, f);
}

bool columns_read_again(const batch *b, size_t i, feature_maker *m, fault *f) {
    packed_column *all = BUFFER_ITEMS(&b->column_list, packed_column);
    size_t count = BUFFER_COUNT(&b->column_list, packed_column);
    const uint32_t *offsets = BUFFER_ITEMS(&b->bookmarks, uint32_t) + i / BOOKMARK_ROWS * count;
    /* The cells are far apart, and have left the cache. */
    for (size_t k = 0; k < count; k++) {
        if (all[k].kind == OF_STRINGS)
            all[k].cells = all[k].start + offsets[k];
        if (all[k].kind != OF_VALUES)
            __builtin_prefetch(all[k].cells + (all[k].kind == OF_NUMBERS ? i * sizeof(float) : 0));
    }
    for (packed_column *c = all; c < all + count; c++) {
        for (size_t skipped = 0; c->kind == OF_STRINGS && skipped < i % BOOKMARK_ROWS; skipped++)
            take_string(c);
        if (!(c->given_name.data ? read_cell(m, c, i, f) : read_text_cell(m, c, i, f)))
            return false;
    }
    return true;
}
