#include "clients/cli/input/example.h"

#include "proto/wire/limits.h"

#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>

/* In `parts`, one of these bytes comes before each part's terminated strings. A number follows its name. */
enum { PART_NUMBER = 'n', PART_CATEGORY = 'c', PART_TEXT = 't' };

enum { MAX_EXAMPLE_BYTES = 15 << 20 };

void example_clear(example *e) {
    e->label = e->key = (file_label){.text = {"", 0}};
    e->weight = 1;
    buffer_clear(&e->indices);
    buffer_clear(&e->values);
    buffer_clear(&e->parts);
    buffer_clear(&e->cells);
    e->category_bytes = 0;
}

void example_fini(example *e) {
    BUFFERS_DO(buffer_fini, &e->indices, &e->values, &e->parts, &e->cells);
}

bool refuse_feature(uint64_t index, double value, fault *f) {
    if (index >= FEATURE_INDEX_LIMIT)
        return refuse(f, "a feature's index is not below the limit of %d (2^28)", FEATURE_INDEX_LIMIT);
    return refuse(f, "the value %g is not a finite float32", value);
}

static void add_string(example *e, span text) {
    buffer_append(&e->parts, text.data, text.size);
    buffer_append(&e->parts, "", 1);
}

static void add_part(example *e, char kind, span first) {
    buffer_append(&e->parts, &kind, 1);
    add_string(e, first);
}

bool example_add_number(example *e, span name, double value, fault *f) {
    if (!fits_float(value))
        return refuse_feature(0, value, f);
    add_part(e, PART_NUMBER, name);
    buffer_append(&e->parts, &value, sizeof value);
    return true;
}

void example_add_category(example *e, span name, span category) {
    add_part(e, PART_CATEGORY, name);
    add_string(e, category);
}

void example_add_text(example *e, span text) {
    add_part(e, PART_TEXT, text);
}

bool example_check(const example *e, fault *f) {
    if (e->indices.failed || e->values.failed || e->parts.failed || e->cells.failed)
        return fail_memory(f);
    return example_bytes(e) <= MAX_EXAMPLE_BYTES ||
           refuse(f, "the row's features are over the limit of %d MiB", MAX_EXAMPLE_BYTES >> 20);
}

static const char *take_string(const char **at) {
    const char *string = *at;
    *at += strlen(string) + 1;
    return string;
}

static void put_key(const file_label *key, percept_batch *batch) {
    char text[MAX_LABEL_BYTES + 1] = {0};
    if (key->is_number)
        percept_set_label_key_integer(batch, key->number);
    else
        percept_set_label_key(batch, memcpy(text, key->text.data, key->text.size));
}

void example_put(const example *e, percept_batch *batch) {
    if (e->key.text.size > 0)
        put_key(&e->key, batch);
    if (e->indices.size > 0)
        percept_add_indexed(batch, BUFFER_ITEMS(&e->indices, uint32_t), BUFFER_ITEMS(&e->values, float),
                            BUFFER_COUNT(&e->indices, uint32_t));
    percept_set_weight(batch, e->weight);
    for (const char *at = e->parts.data; e->parts.size > 0 && at < e->parts.data + e->parts.size;) {
        char kind = *at++;
        const char *first = take_string(&at);
        if (kind == PART_TEXT) {
            percept_add_text(batch, first);
        } else if (kind == PART_CATEGORY) {
            percept_add_category(batch, first, take_string(&at));
        } else {
            percept_add_number(batch, first, *(const f64le *)at);
            at += sizeof(double);
        }
    }
}

/* The cells follow it, and then the indices, the values, the parts and the cells' categories. */
typedef struct {
    double target;
    double weight;
    uint32_t cell_bytes;
    uint32_t feature_bytes;
    uint32_t part_bytes;
} stored_head;

void example_store(const example *e, buffer *store) {
    stored_head head = {e->target, e->weight, (uint32_t)e->cells.size, (uint32_t)e->indices.size,
                        (uint32_t)e->parts.size};
    buffer_append(store, &head, sizeof head);
    buffer_append(store, e->cells.data, e->cells.size);
    buffer_append(store, e->indices.data, e->indices.size);
    buffer_append(store, e->values.data, e->values.size);
    buffer_append(store, e->parts.data, e->parts.size);
    BUFFER_EACH (const table_cell, x, &e->cells)
        if (x->category != NULL)
            buffer_append(store, x->category, x->size);
    buffer_extend(store, -store->size % alignof(stored_head));
}

example example_view(char *stored) {
    const stored_head *head = (const stored_head *)(void *)stored;
    char *indices = stored + sizeof *head + head->cell_bytes;
    char *values = indices + head->feature_bytes;
    example e = {.target = head->target,
                 .weight = head->weight,
                 .cells = {stored + sizeof *head, head->cell_bytes},
                 .indices = {indices, head->feature_bytes},
                 .values = {values, head->feature_bytes},
                 .parts = {values + head->feature_bytes, head->part_bytes}};
    BUFFER_EACH (table_cell, x, &e.cells) {
        if (x->category == NULL)
            continue;
        x->category = e.parts.data + e.parts.size + e.category_bytes;
        e.category_bytes += x->size;
    }
    return e;
}

/* Past 2^53 a double no longer tells neighbouring integers apart. */
static bool parse_long_integer(span cell, file_label *y) {
    char digits[MAX_LABEL_BYTES + 1] = {0};
    char *end = NULL;
    errno = 0;
    y->number = strtoll(memcpy(digits, cell.data, cell.size), &end, 10);
    return *end == '\0' && errno == 0;
}

bool label_parse(span cell, char decimal_mark, file_label *y, fault *f) {
    *y = (file_label){.text = cell};
    if (cell.size == 1 && is_digit(cell.data[0])) {
        *y = (file_label){true, cell.data[0] - '0', cell};
        return true;
    }
    if (cell.size > MAX_LABEL_BYTES)
        return refuse(f, "the label %s is over the limit of %d bytes", QUOTE(cell), MAX_LABEL_BYTES);
    double value = 0;
    if (cell.size == 0 || !is_digit(cell.data[cell.size - 1]) ||
        !(number_parse_cell(cell, decimal_mark, &value) || number_parse(cell, &value)))
        return true;
    if (value != trunc(value))
        return refuse(f, "the label %s is not a whole number, so it names no class; " AMOUNTS_HINT,
                      QUOTE(cell));
    y->number = fabs(value) < 0x1p53 ? (int64_t)value : 0;
    y->is_number = fabs(value) < 0x1p53 || parse_long_integer(cell, y);
    return true;
}

bool target_parse(span cell, char decimal_mark, example *e, fault *f) {
    e->label = (file_label){.text = cell};
    if (number_parse_amount(cell, decimal_mark, &e->target) && isfinite(e->target))
        return true;
    double other = 0;
    if (number_parse_amount(cell, decimal_mark == '.' ? ',' : '.', &other) && isfinite(other))
        return refuse(f, "the target %s is not a number with the decimal mark \"%c\"; see --decimal",
                      QUOTE(cell), decimal_mark);
    return refuse(f, "the target %s is not a finite number", QUOTE(cell));
}
