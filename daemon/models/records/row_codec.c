#include "daemon/models/records/row_codec.h"

#include "daemon/tasks/row_copy.h"

enum { ONE_BITS = 0x3F800000, WIDEST_FIELD = 29, REPEATS_NUMBERS = 0x40, HAS_NUMBERS = 0x80 };

/* A text is its size, which is never 0, and its bytes. A number is a 0, and then its zigzag code. */
char *put_label(char *out, label y) {
    out = put_varint(out, y.text.size);
    return y.text.size > 0 ? put_bytes(out, y.text.data, y.text.size) : put_varint(out, zigzag(y.number));
}

bool take_label(span *rest, label *y) {
    uint64_t number = 0;
    if (!take_varint(rest, &number) || number > MAX_LABEL_BYTES)
        return false;
    if (number > 0)
        return take_bytes(rest, number, &y->text) && text_is_valid(y->text);
    bool ok = take_varint(rest, &number);
    y->number = unzigzag(number);
    return ok;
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
 * says that its value is not 1. Those values follow the fields. It overwrites up to 8 bytes past the end. */
static char *put_features(char *out, const row *given, unsigned flags) {
    const row x = *given;
    unsigned width = gap_bits(&x) + 1;
    out = put_varint(out, x.count);
    *out++ = (char)(width | flags);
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

size_t row_most_bytes(const row *x, const prediction *served) {
    size_t bytes = 4 * (size_t)LONGEST_VARINT + row_copy_bytes(x->count + row_number_count(x) + 4);
    return served ? bytes + served->score_count * sizeof(double) + served->memo.size : bytes;
}

char *put_row(char *out, const row *x, const row *before, const prediction *served) {
    unsigned flags = x->numbers == NULL                        ? 0
                     : before && before->numbers == x->numbers ? REPEATS_NUMBERS
                                                               : HAS_NUMBERS;
    out = put_features(out, x, flags);
    if (flags == HAS_NUMBERS)
        out = put_features(out, &(row){x->numbers + 1, NULL, row_number_count(x)}, 0);
    if (served == NULL)
        return out;
    out =
        put_bytes(put_varint(out, served->score_count), served->scores, served->score_count * sizeof(double));
    return put_bytes(put_varint(out, served->memo.size), served->memo.data, served->memo.size);
}

static void each_buffer(decoded_rows *d, void (*act)(buffer *)) {
    BUFFERS_DO(act, &d->predictions, &d->indices, &d->values, &d->scores, &d->numbers);
}

void decoded_rows_recycle(decoded_rows *d) {
    each_buffer(d, buffer_recycle);
}

void decoded_rows_fini(decoded_rows *d) {
    each_buffer(d, buffer_fini);
}

static uint64_t field_at(span fields, size_t bit, unsigned width) {
    uint64_t bits = 0;
    size_t left = fields.size - bit / 8;
    if (left >= sizeof bits)
        bits = *(const u64le *)(fields.data + bit / 8);
    else
        memcpy(&bits, fields.data + bit / 8, left);
    return bits >> bit % 8 & (((uint64_t)1 << width) - 1);
}

static bool take_features(span *rest, buffer *index_list, buffer *value_list, row *x, unsigned *flags) {
    uint64_t count = 0;
    span width;
    span fields;
    if (!take_varint(rest, &count) || count > INDEX_LIMIT || !take_bytes(rest, 1, &width))
        return false;
    unsigned bits = (uint8_t)width.data[0] % REPEATS_NUMBERS;
    *flags = (uint8_t)width.data[0] - bits;
    if (bits == 0 || bits > WIDEST_FIELD || !take_bytes(rest, (count * bits + 7) / 8, &fields))
        return false;
    fields.size += rest->size; /* so that the last fields too can be read eight bytes at a time */
    u32le *indices = buffer_extend(index_list, count * sizeof *indices);
    u32le *values = buffer_extend(value_list, count * sizeof *values);
    if (indices == NULL || values == NULL)
        return false;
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

static size_t doubles_for(const prediction *p) {
    return p->score_count + (p->memo.size + sizeof(double) - 1) / sizeof(double);
}

static bool take_scores(span *rest, decoded_rows *d, prediction *p) {
    uint64_t count = 0;
    span scores;
    if (!take_varint(rest, &count) || count > MAX_CLASSES ||
        !take_bytes(rest, count * sizeof(double), &scores) || !take_piece(rest, &p->memo))
        return false;
    p->score_count = count;
    char *room = buffer_extend(&d->scores, doubles_for(p) * sizeof(double));
    if (room != NULL)
        put_bytes(put_bytes(room, scores.data, scores.size), p->memo.data, p->memo.size);
    return room != NULL;
}

/* Each row gets a count in `numbers`, and then any indices. The list's values, which are all 1, are dropped.
 */
static bool take_numbers(span *rest, unsigned flags, decoded_rows *d) {
    if (flags == REPEATS_NUMBERS)
        return buffer_append(&d->numbers, &(uint32_t){SAME_NUMBERS}, sizeof(uint32_t));
    size_t start = d->numbers.size;
    size_t values_size = d->values.size;
    row list = {0};
    if (!buffer_extend(&d->numbers, sizeof(uint32_t)) ||
        (flags != 0 && !take_features(rest, &d->numbers, &d->values, &list, &flags)))
        return false;
    d->values.size = values_size;
    *(u32le *)(d->numbers.data + start) = (uint32_t)list.count;
    return true;
}

bool take_row(span *rest, bool has_prediction, decoded_rows *d) {
    prediction p = {0};
    unsigned flags = 0;
    return take_features(rest, &d->indices, &d->values, &p.x, &flags) && take_numbers(rest, flags, d) &&
           (!has_prediction || take_scores(rest, d, &p)) && buffer_append(&d->predictions, &p, sizeof p);
}

prediction *decoded_rows_end(decoded_rows *d) {
    prediction *all = BUFFER_ITEMS(&d->predictions, prediction);
    size_t features = 0;
    size_t doubles = 0;
    const uint32_t *numbers = BUFFER_ITEMS(&d->numbers, uint32_t);
    for (size_t i = 0; i < BUFFER_COUNT(&d->predictions, prediction); i++) {
        all[i].x.indices = BUFFER_ITEMS(&d->indices, u32le) + features;
        all[i].x.values = BUFFER_ITEMS(&d->values, f32le) + features;
        all[i].x.numbers = row_take_numbers(&numbers, i > 0 ? &all[i - 1].x : NULL);
        features += all[i].x.count;
        if (d->scores.data == NULL)
            continue;
        all[i].scores = BUFFER_ITEMS(&d->scores, double) + doubles;
        all[i].memo.data = (const char *)(all[i].scores + all[i].score_count);
        doubles += doubles_for(&all[i]);
    }
    return all;
}

bool decoded_rows_blame(const decoded_rows *d, const char *what, fault *f) {
    if (d->predictions.failed || d->indices.failed || d->values.failed || d->scores.failed ||
        d->numbers.failed)
        return fail_memory(f);
    return refuse(f, "%s is damaged", what);
}
