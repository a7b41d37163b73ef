#include "daemon/models/records/logged_rows.h"

enum { HAS_WEIGHTS = 1, HAS_PREDICTIONS = 2, HAS_POSITIONS = 4, WORK_PER_FEATURE = 2 };

typedef struct __attribute__((packed, may_alias)) {
    uint32_t count;
    uint32_t nonzeros;
    uint32_t unused;
    uint8_t flags;
} batch_head;

size_t logged_rows_bytes(const batch *b, logged_extras extras) {
    enum { INDEX_BYTES = 2, EXAMPLE_BYTES = 8 };
    const prediction *served = extras.served;
    if (extras.positions != NULL)
        return b->count * EXAMPLE_BYTES;
    const row *first = &b->rows[0];
    size_t valued = 0;
    for (size_t i = 0; i < first->count; i++)
        valued += row_value(first, i) != 1;
    size_t each = EXAMPLE_BYTES + (served ? served->score_count * sizeof(double) + served->memo.size : 0);
    return b->count * each + b->nonzeros * INDEX_BYTES +
           b->nonzeros * valued / size_max(first->count, 1) * sizeof(float);
}

static batch_head head_of(const batch *b, logged_extras extras) {
    batch_head head = {(uint32_t)b->count, (uint32_t)b->nonzeros};
    head.flags = (extras.served ? HAS_PREDICTIONS : 0) | (extras.positions ? HAS_POSITIONS : 0);
    for (size_t i = 0; i < b->count; i++)
        head.flags |= batch_weight(b, i) != 1 ? HAS_WEIGHTS : 0;
    return head;
}

void logged_rows_write(const batch *b, logged_extras extras, pace *p, buffer *out) {
    batch_head head = head_of(b, extras);
    buffer_append(out, &head, sizeof head);
    for (size_t i = 0; i < b->count; i++) {
        const prediction *own = extras.served ? &extras.served[i] : NULL;
        if (!buffer_reserve(out, MOST_LABEL_BYTES + sizeof(float) + row_most_bytes(&b->rows[i], own)))
            return;
        char *end = put_label(out->data + out->size, batch_label(b, i));
        if (head.flags & HAS_WEIGHTS)
            end = put_bytes(end, &b->weights[i], sizeof(float));
        if (extras.positions != NULL)
            end = put_varint(end,
                             zigzag((int64_t)(extras.positions[i] - (i > 0 ? extras.positions[i - 1] : 0))));
        else
            end = put_row(end, &b->rows[i], i > 0 ? &b->rows[i - 1] : NULL, own);
        out->size = (size_t)(end - out->data);
        pace_spend(p, (b->rows[i].count + 1) * WORK_PER_FEATURE);
    }
}

typedef struct {
    label y;
    double weight;
} logged_target;

static bool take_target(span *rest, const batch_head *head, logged_target *target) {
    span weight;
    if (!take_label(rest, &target->y))
        return false;
    if (!(head->flags & HAS_WEIGHTS))
        return true;
    if (!take_bytes(rest, sizeof(float), &weight))
        return false;
    target->weight = (double)*(const f32le *)weight.data;
    return check_weight(target->weight, &(fault){0});
}

static bool take_example(span *rest, const batch_head *head, uint64_t *position, logged_batch *out,
                         fault *f) {
    logged_target target = {.weight = 1};
    uint64_t step = 0;
    span of_key;
    if (!take_target(rest, head, &target))
        return refuse(f, "a logged row is damaged");
    if (!buffer_append(&out->targets, &target, sizeof target))
        return fail_memory(f);
    if (head->flags & HAS_POSITIONS) {
        if (out->keys.find == NULL || !take_varint(rest, &step))
            return refuse(f, "a logged row is damaged");
        *position += (uint64_t)unzigzag(step);
        if (!out->keys.find(out->keys.context, *position, &of_key, f))
            return false;
        rest = &of_key;
    }
    return take_row(rest, head->flags & HAS_PREDICTIONS, &out->rows) ||
           decoded_rows_blame(&out->rows, "a logged row", f);
}

bool logged_rows_read(span *rest, logged_batch *out, fault *f) {
    span start;
    if (!take_bytes(rest, sizeof(batch_head), &start))
        return refuse(f, "a logged batch is cut short");
    const batch_head *head = (const batch_head *)start.data;
    batch_recycle(&out->batch);
    decoded_rows_recycle(&out->rows);
    buffer_recycle(&out->targets);
    uint64_t position = 0;
    for (size_t i = 0; i < head->count; i++)
        if (!take_example(rest, head, &position, out, f))
            return false;
    const prediction *rows = decoded_rows_end(&out->rows);
    const logged_target *targets = BUFFER_ITEMS(&out->targets, logged_target);
    for (size_t i = 0; i < head->count; i++)
        batch_add(&out->batch, &rows[i].x, &targets[i].y, targets[i].weight);
    if (out->batch.nonzeros != head->nonzeros)
        return refuse(f, "a logged batch is damaged");
    out->served = head->flags & HAS_PREDICTIONS ? rows : NULL;
    return batch_end(&out->batch) || fail_memory(f);
}

void logged_batch_fini(logged_batch *b) {
    batch_fini(&b->batch);
    decoded_rows_fini(&b->rows);
    buffer_fini(&b->targets);
}
