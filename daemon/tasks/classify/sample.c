#include "daemon/tasks/classify/sample.h"

#include "daemon/tasks/row_copy.h"

#include <stdlib.h>
#include <xxhash.h>

enum {
    LONGEST_ROW = 4096,
    /* A reservoir would come to hold only the distant past. This one reaches back about so many examples. */
    HORIZON = 64 * SAMPLE_ROWS,
};

/* A stored row is this, then the indices and the values. */
typedef struct __attribute__((packed, may_alias)) {
    uint32_t slot;
    uint32_t target;
    uint32_t count;
} stored_head;

static size_t bytes_for(const row *x) {
    return sizeof(sampled_row *) + sizeof(sampled_row) + row_copy_bytes(x->count);
}

static sampled_row *copy_row(const row *x, uint64_t example, size_t slot, uint32_t target) {
    sampled_row *copy = malloc(sizeof *copy + row_copy_bytes(x->count));
    if (copy == NULL)
        return NULL;
    *copy = (sampled_row){example, (uint32_t)slot, target};
    copy->x = row_copy(x, copy->room);
    return copy;
}

/* SAMPLE_ROWS or more means that the example does not join. */
static size_t slot_for(uint64_t example, size_t filled) {
    if (filled < SAMPLE_ROWS)
        return filled;
    return XXH3_64bits(&example, sizeof example) % size_min(example + 1, HORIZON);
}

bool sample_plan(sample *s, row_set rows, const uint32_t *targets, uint64_t first_example, buffer *arrivals,
                 size_t *growth_bytes, fault *f) {
    size_t slot_bytes[SAMPLE_ROWS] = {0};
    size_t filled = sample_count(s);
    size_t bytes = s->bytes;
    for (size_t slot = 0; slot < filled; slot++)
        slot_bytes[slot] = bytes_for(&sample_at(s, slot)->x);
    for (size_t i = 0; i < rows.count; i++) {
        size_t slot = slot_for(first_example + i, filled);
        if (slot >= SAMPLE_ROWS || rows.rows[i].count > LONGEST_ROW)
            continue;
        sampled_row *copy = copy_row(&rows.rows[i], first_example + i, slot, targets[i]);
        if (copy == NULL || !buffer_append(arrivals, &copy, sizeof(sampled_row *))) {
            free(copy);
            return fail_memory(f);
        }
        bytes = bytes - slot_bytes[slot] + bytes_for(&copy->x);
        slot_bytes[slot] = bytes_for(&copy->x);
        filled += slot == filled;
    }
    *growth_bytes = bytes - size_min(bytes, s->bytes);
    return buffer_reserve(&s->rows, (filled - sample_count(s)) * sizeof(sampled_row *)) || fail_memory(f);
}

void sample_admit(sample *s, sampled_row *arrival) {
    sampled_row **slot = &BUFFER_ITEMS(&s->rows, sampled_row *)[arrival->slot];
    if (arrival->slot == sample_count(s)) {
        s->rows.size += sizeof(sampled_row *);
    } else {
        s->bytes -= bytes_for(&(*slot)->x);
        free(*slot);
    }
    *slot = arrival;
    s->bytes += bytes_for(&arrival->x);
}

void sample_free_rows(buffer *rows) {
    for (size_t i = 0; i < BUFFER_COUNT(rows, sampled_row *); i++)
        free(BUFFER_ITEMS(rows, sampled_row *)[i]);
    buffer_clear(rows);
}

void sample_move_classes(sample *s, const uint32_t *destinations, size_t count) {
    sampled_row **rows = BUFFER_ITEMS(&s->rows, sampled_row *);
    size_t kept = 0;
    for (size_t slot = 0; slot < sample_count(s); slot++) {
        sampled_row *own = rows[slot];
        own->target = destinations[own->target];
        if (own->target < count) {
            own->slot = (uint32_t)kept;
            rows[kept++] = own;
        } else {
            s->bytes -= bytes_for(&own->x);
            free(own);
        }
    }
    s->rows.size = kept * sizeof(sampled_row *);
}

void sample_fini(sample *s) {
    sample_free_rows(&s->rows);
    buffer_fini(&s->rows);
}

void sample_write(const sample *s, uint64_t since, fields *record) {
    scoped_buffer rows = {0};
    for (size_t slot = 0; slot < sample_count(s); slot++) {
        const sampled_row *kept = sample_at(s, slot);
        if (kept->example < since)
            continue;
        stored_head head = {kept->slot, kept->target, (uint32_t)kept->x.count};
        buffer_append(&rows, &head, sizeof head);
        buffer_append(&rows, kept->room, row_copy_bytes(kept->x.count));
    }
    if (rows.size > 0)
        pack_bin(field(record, "sample"), buffer_span(&rows));
    record->out->failed |= rows.failed;
}

static bool apply_row(sample *s, span *rest, size_t classes, fault *f) {
    const stored_head *head = (const stored_head *)rest->data;
    if (rest->size < sizeof *head || rest->size - sizeof *head < row_copy_bytes(head->count))
        return refuse(f, "a sampled row is cut short");
    row x = row_in_copy(rest->data + sizeof *head, head->count);
    *rest = span_after(*rest, sizeof *head + row_copy_bytes(x.count));
    bool has_slot = head->slot <= sample_count(s) && head->slot < SAMPLE_ROWS;
    if (!has_slot || head->target >= classes || x.count > LONGEST_ROW || !row_is_sound(&x))
        return refuse(f, "a sampled row is damaged");
    sampled_row *copy = NULL;
    if (buffer_reserve(&s->rows, sizeof(sampled_row *)))
        copy = copy_row(&x, 0, head->slot, head->target);
    if (copy == NULL)
        return fail_memory(f);
    sample_admit(s, copy);
    return true;
}

bool sample_apply(sample *s, const object *record, size_t classes, fault *f) {
    const object *rows = object_get(record, "sample");
    if (rows == NULL)
        return true;
    if (!read_type(rows, "sample", MSGPACK_OBJECT_BIN, f))
        return false;
    for (span rest = object_span(rows); rest.size > 0;)
        if (!apply_row(s, &rest, classes, f))
            return false;
    return true;
}
