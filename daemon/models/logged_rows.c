#include "daemon/models/logged_rows.h"

#include "daemon/tasks/row_copy.h"
#include "proto/base/text.h"

enum { HAS_WEIGHTS = 1, HAS_PREDICTIONS = 2 };
enum { LONGEST_VARINT = 10, ONE_BITS = 0x3F800000, WIDEST_FIELD = 29, WORK_PER_FEATURE = 2 };

typedef struct __attribute__((packed, may_alias)) {
    uint32_t count;
    uint32_t nonzeros;
    uint32_t served_doubles; /* the scores and memos of all predictions, each memo in whole doubles */
    uint8_t flags;
} batch_head;

size_t logged_rows_bytes(const batch *b, const prediction *served) {
    enum { INDEX_BYTES = 2, EXAMPLE_BYTES = 8 };
    const row *first = &b->rows[0];
    size_t valued = 0;
    for (size_t i = 0; i < first->count; i++)
        valued += row_value(first, i) != 1;
    size_t each = EXAMPLE_BYTES + (served ? served->score_count * sizeof(double) + served->memo.size : 0);
    return b->count * each + b->nonzeros * INDEX_BYTES +
           b->nonzeros * valued / size_max(first->count, 1) * sizeof(float);
}

/* Seven bits a byte, lowest first. The top bit says that another follows. */
static char *put_varint(char *out, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        *out++ = (char)(number | 0x80);
    *out++ = (char)number;
    return out;
}

static char *put_bytes(char *out, const void *bytes, size_t size) {
    if (size > 0)
        memcpy(out, bytes, size);
    return out + size;
}

/* A text is its size, which is never 0, and its bytes. A number is a 0, and then twice its size, less 1 if it
 * is negative. */
static char *put_label(char *out, label y) {
    out = put_varint(out, y.text.size);
    if (y.text.size > 0)
        return put_bytes(out, y.text.data, y.text.size);
    return put_varint(out, (uint64_t)y.number << 1 ^ (uint64_t)(y.number >> 63));
}

/* The bits that the widest gap between two indices takes. */
static unsigned gap_bits(const row *x) {
    if (x->indices == NULL || x->count == 0)
        return 0;
    uint32_t all = x->indices[0];
    for (size_t i = 1; i < x->count; i++)
        all |= x->indices[i] - x->indices[i - 1] - 1;
    return all ? 32 - (unsigned)__builtin_clz(all) : 0;
}

/* Each feature has a field of `width` bits: the number of indices that it skips, and below that a bit which
 * says that its value is not 1. Those values follow the fields. Up to 8 bytes past the end are overwritten.
 */
static char *put_features(char *out, const row *given) {
    const row x = *given;
    unsigned width = gap_bits(&x) + 1;
    out = put_varint(out, x.count);
    *out++ = (char)width;
    uint64_t waiting = 0;
    unsigned waiting_bits = 0;
    uint32_t next_index = 0;
    size_t valued = 0;
    for (size_t i = 0; i < x.count; i++) {
        uint32_t has_value = x.values != NULL && ((const u32le *)x.values)[i] != ONE_BITS;
        waiting |= (uint64_t)((row_index(&x, i) - next_index) << 1 | has_value) << waiting_bits;
        next_index = row_index(&x, i) + 1;
        valued += has_value;
        waiting_bits += width;
        *(u64le *)out = waiting;
        out += waiting_bits / 8;
        waiting >>= waiting_bits / 8 * 8;
        waiting_bits %= 8;
    }
    out += waiting_bits > 0;
    if (valued == x.count)
        return put_bytes(out, x.values, valued * sizeof(float));
    for (size_t i = 0; valued > 0 && i < x.count; i++) {
        uint32_t bits = *(u32le *)out = ((const u32le *)x.values)[i];
        out += bits != ONE_BITS ? sizeof bits : 0;
    }
    return out;
}

static char *put_prediction(char *out, const prediction *p) {
    out = put_bytes(put_varint(out, p->score_count), p->scores, p->score_count * sizeof(double));
    return put_bytes(put_varint(out, p->memo.size), p->memo.data, p->memo.size);
}

static size_t most_bytes(const row *x, const prediction *served) {
    size_t bytes = 6 * (size_t)LONGEST_VARINT + MAX_LABEL_BYTES + row_copy_bytes(x->count + 2);
    return served ? bytes + served->score_count * sizeof(double) + served->memo.size : bytes;
}

static size_t doubles_for(const prediction *p) {
    return p->score_count + (p->memo.size + sizeof(double) - 1) / sizeof(double);
}

static batch_head head_of(const batch *b, const prediction *served) {
    batch_head head = {(uint32_t)b->count, (uint32_t)b->nonzeros, 0, served ? HAS_PREDICTIONS : 0};
    for (size_t i = 0; i < b->count; i++) {
        head.flags |= batch_weight(b, i) != 1 ? HAS_WEIGHTS : 0;
        head.served_doubles += served ? (uint32_t)doubles_for(&served[i]) : 0;
    }
    return head;
}

void logged_rows_write(const batch *b, const prediction *served, pace *p, buffer *out) {
    batch_head head = head_of(b, served);
    buffer_append(out, &head, sizeof head);
    for (size_t i = 0; i < b->count; i++) {
        if (!buffer_reserve(out, most_bytes(&b->rows[i], served ? &served[i] : NULL)))
            return;
        char *end = put_label(out->data + out->size, batch_label(b, i));
        if (head.flags & HAS_WEIGHTS)
            end = put_bytes(end, &b->weights[i], sizeof(float));
        end = put_features(end, &b->rows[i]);
        if (served != NULL)
            end = put_prediction(end, &served[i]);
        out->size = (size_t)(end - out->data);
        pace_spend(p, (b->rows[i].count + 1) * WORK_PER_FEATURE);
    }
}

static bool take_varint(span *rest, uint64_t *number) {
    *number = 0;
    for (unsigned shift = 0; shift < 64 && rest->size > 0; shift += 7) {
        uint8_t byte = (uint8_t)rest->data[0];
        *rest = span_after(*rest, 1);
        *number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static bool take_bytes(span *rest, uint64_t size, span *bytes) {
    if (size > rest->size)
        return false;
    *bytes = (span){rest->data, size};
    *rest = span_after(*rest, size);
    return true;
}

static bool take_label(span *rest, label *y) {
    uint64_t number = 0;
    if (!take_varint(rest, &number) || number > MAX_LABEL_BYTES)
        return false;
    if (number > 0)
        return take_bytes(rest, number, &y->text) && text_is_valid(y->text);
    bool ok = take_varint(rest, &number);
    y->number = (int64_t)(number >> 1 ^ -(number & 1));
    return ok;
}

static uint64_t field_at(span fields, size_t bit, unsigned width) {
    uint64_t bits = 0;
    memcpy(&bits, fields.data + bit / 8, size_min(sizeof bits, fields.size - bit / 8));
    return bits >> bit % 8 & (((uint64_t)1 << width) - 1);
}

/* The buffers have room for all the features that the batch's head names, so no row moves. */
static bool take_features(span *rest, logged_batch *out, size_t most, row *x) {
    uint64_t count = 0;
    span width;
    span fields;
    if (!take_varint(rest, &count) || count > most || !take_bytes(rest, 1, &width))
        return false;
    unsigned bits = (uint8_t)width.data[0];
    if (bits == 0 || bits > WIDEST_FIELD || !take_bytes(rest, (count * bits + 7) / 8, &fields))
        return false;
    u32le *indices = buffer_extend(&out->indices, count * sizeof *indices);
    u32le *values = buffer_extend(&out->values, count * sizeof *values);
    uint32_t next_index = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t field = field_at(fields, i * bits, bits);
        span value = {(const char *)&(uint32_t){ONE_BITS}};
        if ((field & 1) && !take_bytes(rest, sizeof(float), &value))
            return false;
        indices[i] = next_index + (uint32_t)(field >> 1);
        values[i] = *(const u32le *)value.data;
        next_index = indices[i] + 1;
    }
    *x = (row){indices, (const f32le *)values, count};
    return row_is_sound(x);
}

/* The scores and the memo are copied, since they are read as aligned numbers. */
static bool take_prediction(span *rest, logged_batch *out, size_t most_doubles, const row *x) {
    uint64_t count = 0;
    uint64_t memo_size = 0;
    span scores;
    prediction p = {*x};
    if (!take_varint(rest, &count) || count > MAX_CLASSES ||
        !take_bytes(rest, count * sizeof(double), &scores))
        return false;
    if (!take_varint(rest, &memo_size) || !take_bytes(rest, memo_size, &p.memo))
        return false;
    p.score_count = count;
    if (doubles_for(&p) > most_doubles)
        return false;
    double *room = buffer_extend(&out->scores, doubles_for(&p) * sizeof *room);
    p.scores = memcpy(room, scores.data, scores.size);
    p.memo.data = memcpy(room + count, p.memo.data, p.memo.size);
    return buffer_append(&out->predictions, &p, sizeof p);
}

static bool take_example(span *rest, const batch_head *head, logged_batch *out) {
    label y = {0};
    span weight = {(const char *)&(uint32_t){ONE_BITS}};
    row x;
    if (!take_label(rest, &y) || ((head->flags & HAS_WEIGHTS) && !take_bytes(rest, sizeof(float), &weight)))
        return false;
    if (!check_weight((double)*(const f32le *)weight.data, &(fault){0}))
        return false;
    if (!take_features(rest, out, head->nonzeros - out->batch.nonzeros, &x))
        return false;
    batch_add(&out->batch, &x, &y, (double)*(const f32le *)weight.data);
    size_t doubles_left = head->served_doubles - BUFFER_COUNT(&out->scores, double);
    return !(head->flags & HAS_PREDICTIONS) || take_prediction(rest, out, doubles_left, &x);
}

static bool make_room(logged_batch *out, const batch_head *head) {
    batch_recycle(&out->batch);
    buffer *all[] = {&out->indices, &out->values, &out->scores, &out->predictions};
    const size_t bytes[] = {head->nonzeros * sizeof(uint32_t), head->nonzeros * sizeof(float),
                            head->served_doubles * sizeof(double), head->count * sizeof(prediction)};
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        buffer_clear(all[i]);
        ok &= buffer_reserve(all[i], bytes[i]);
    }
    return ok;
}

bool logged_rows_read(span *rest, logged_batch *out, fault *f) {
    span start;
    if (!take_bytes(rest, sizeof(batch_head), &start))
        return refuse(f, "a logged batch is cut short");
    const batch_head *head = (const batch_head *)start.data;
    if (head->count > rest->size || head->nonzeros / 8 > rest->size || head->served_doubles > rest->size)
        return refuse(f, "a logged batch is cut short");
    if (!make_room(out, head))
        return fail_memory(f);
    for (size_t i = 0; i < head->count; i++)
        if (!take_example(rest, head, out))
            return refuse(f, "a logged row is damaged");
    out->served = head->flags & HAS_PREDICTIONS ? BUFFER_ITEMS(&out->predictions, prediction) : NULL;
    return batch_end(&out->batch) || fail_memory(f);
}

void logged_batch_fini(logged_batch *b) {
    batch_fini(&b->batch);
    buffer_fini(&b->indices);
    buffer_fini(&b->values);
    buffer_fini(&b->scores);
    buffer_fini(&b->predictions);
}
