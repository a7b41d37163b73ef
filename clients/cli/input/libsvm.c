/* LIBSVM: a label, then index:value pairs. A query id and a comment are passed over. */
#include "clients/cli/input/formats.h"

/* Decimal digits, eight at a time. A loop over single ones would mispredict the end of most numbers. */
typedef struct {
    size_t count; /* 8 means that more may follow */
    uint64_t value;
} digit_run;

/* The digits that start eight readable bytes. */
static inline digit_run leading_digits(const char *at) {
    uint64_t digits = *(const u64le *)at ^ 0x3030303030303030U;
    uint64_t others = ((digits + 0x7676767676767676U) | digits) & 0x8080808080808080U;
    size_t count = others ? (size_t)__builtin_ctzll(others) / 8 : 8;
    /* The last digit moves to the top byte, and neighbours are joined: in twos, fours, and all. */
    digits = digits << (32 - 4 * count) << (32 - 4 * count);
    digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FFU;
    digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFFU;
    return (digit_run){count, (digits * 10000 + (digits >> 32)) & 0xFFFFFFFFU};
}

static bool refuse_word(span rest, fault *f) {
    span word = take_word(&rest);
    if (span_has(word, '|') || span_has(rest, '|'))
        return refuse(f, "this looks like Vowpal Wabbit's format; give --format vw");
    if (span_starts(word, span_of("{")))
        return refuse(f, "this looks like JSON Lines; give --format jsonl, or --task choose for decisions");
    if (!span_has(word, ':'))
        return refuse(f, "%s is not index:value; if the file is not LIBSVM, give --format", QUOTE(word));
    span value = word;
    span index = span_take_until(&value, ':');
    if (span_has(value, ':'))
        return refuse(
            f, "%s looks like libffm's field:index:value, which is not read; without the fields it is LIBSVM",
            QUOTE(word));
    bool whole = index.size > 0;
    for (size_t i = 0; i < index.size; i++)
        whole &= is_digit(index.data[i]);
    return whole ? refuse(f, "the value of %s is not a finite number", QUOTE(word))
                 : refuse(f, "the index of %s is not a whole number from 0", QUOTE(word));
}

/* Takes "index:value" off the start of `rest`. */
static inline bool take_pair(span *rest, uint64_t *index, double *value) {
    size_t size = 0;
    for (; size < rest->size && is_digit(rest->data[size]); size++)
        *index = size_min(*index * 10 + (uint64_t)(rest->data[size] - '0'), FEATURE_INDEX_LIMIT);
    if (size == 0 || size == rest->size || rest->data[size] != ':')
        return false;
    span after = span_after(*rest, size + 1);
    if (!number_take(&after, value) || (after.size > 0 && after.data[0] != ' ' && after.data[0] != '\t'))
        return false;
    *rest = after;
    return true;
}

enum { USUAL_PAIR_REACH = 32 };

/* Reads a pair such as " 47:-0.123456" as number_take() would. False for any other. */
static inline bool read_usual_pair(const char *start, const char *end, uint32_t *index, float *value) {
    static const double powers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
    digit_run number = leading_digits(start + 1);
    const char *at = start + 1 + number.count;
    bool negative = at[1] == '-';
    if (start[0] != ' ' || number.count == 0 || at[0] != ':' || !is_digit(at[1 + negative]))
        return false;
    at += 2 + negative;
    double digits = at[-1] - '0';
    size_t places = 0;
    if (at[0] == '.') {
        digit_run fraction = leading_digits(at + 1);
        digits = digits * powers[fraction.count] + (double)(int64_t)fraction.value;
        for (places = fraction.count; places + 1 < COUNT_OF(powers) && is_digit(at[1 + places]); places++)
            digits = digits * 10 + (at[1 + places] - '0');
        at += 1 + places;
    }
    *index = (uint32_t)number.value;
    *value = (float)(digits / powers[places]) * (float)(1 - 2 * negative);
    return at == end;
}

static void take_usual_pairs(example *e, span *rest) {
    enum { AT_ONCE = 256 };
    uint32_t indices[AT_ONCE];
    float values[AT_ONCE];
    span left = *rest;
    size_t count = 0;
    /* Finding its end apart from reading it lets the processor work on several pairs at once. */
    for (; count < AT_ONCE && left.size > USUAL_PAIR_REACH; count++) {
        const char *end = memchr(left.data + 1, ' ', USUAL_PAIR_REACH);
        if (!read_usual_pair(left.data, end, &indices[count], &values[count]))
            break;
        left = span_after(left, (size_t)(end - left.data));
    }
    buffer_append(&e->indices, indices, count * sizeof *indices);
    buffer_append(&e->values, values, count * sizeof *values);
    *rest = left;
}

static bool read_features(example *e, span rest, fault *f) {
    while (rest.size > 0) {
        if (rest.data[0] == ' ')
            take_usual_pairs(e, &rest);
        uint64_t index = 0;
        double value = 0;
        if (rest.data[0] == ' ' || rest.data[0] == '\t') {
            rest = span_after(rest, 1);
        } else if (take_pair(&rest, &index, &value)) {
            if (!example_add_indexed(e, index, value, f))
                return false;
        } else if (span_starts(rest, span_of("qid:"))) {
            take_word(&rest);
        } else {
            return refuse_word(rest, f);
        }
    }
    return true;
}

static read_status parse(reader *r, span line, fault *f) {
    if (r->labels_only && line.size > 0 && line.data[0] != '#' && is_visible_ascii(line.data[0]))
        line = take_word(&line); /* so that the rest is not searched for a comment */
    line = text_trim(span_take_until(&line, '#'));
    if (line.size == 0)
        return READ_IDLE;
    span rest = line;
    span first = take_word(&rest);
    if (span_has(first, ':') || span_has(first, '|'))
        rest = line;
    else if (!read_leading_label(r, first, f))
        return READ_BAD;
    return read_as(READ_BAD, r->labels_only || read_features(&r->example, rest, f));
}

const format format_libsvm = {"libsvm", (const char *const[]){"svm", "libsvm", NULL}, .parse = parse};
