#include "proto/base/number.h"

#include "proto/base/c_locale.h"
#include "proto/base/text.h"

#include <stdlib.h>
#include <strings.h>

enum { LONGEST_NUMBER = 400, EXACT_DIGITS = 15, EXACT_POWER = 22 };

static const char *take_digits(const char *at, const char *end, uint64_t *value) {
    for (; at < end && is_digit(*at); at++)
        *value = *value * 10 + (uint64_t)(*at - '0');
    return at;
}

static const char *skip_sign(const char *at, const char *end) {
    return at < end && (*at == '-' || *at == '+') ? at + 1 : at;
}

/* An exponent too long to hold is given as one that is out of the exact range. */
static const char *take_exponent(const char *at, const char *end, int64_t *exponent) {
    if (at == end || (*at != 'e' && *at != 'E'))
        return at;
    uint64_t size = 0;
    const char *digits = skip_sign(at + 1, end);
    const char *after = take_digits(digits, end, &size);
    if (after == digits)
        return at;
    *exponent += after - digits > 4 ? INT32_MAX : at[1] == '-' ? -(int64_t)size : (int64_t)size;
    return after;
}

static bool parse_slowly(span text, double *value) {
    char copy[LONGEST_NUMBER + 1];
    if (text.size > LONGEST_NUMBER)
        return false;
    memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    *value = strtod_l(copy, NULL, c_locale());
    return true;
}

/* With few digits and a small exponent, both parts are exact doubles, so one multiplication or division
 * rounds correctly (Clinger, 1990). That is several times faster than strtod. */
bool number_take(span *text, double *value) {
    static const double powers[EXACT_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    const char *end = text->data + text->size;
    const char *first = skip_sign(text->data, end);
    uint64_t digits = 0;
    const char *at = take_digits(first, end, &digits);
    int64_t count = at - first;
    int64_t exponent = 0;
    if (at < end && *at == '.') {
        const char *fraction = at + 1;
        at = take_digits(fraction, end, &digits);
        exponent = fraction - at;
        count -= exponent;
    }
    if (count == 0)
        return false;
    span taken = {text->data, (size_t)(take_exponent(at, end, &exponent) - text->data)};
    *text = span_after(*text, taken.size);
    if (count > EXACT_DIGITS || exponent < -EXACT_POWER || exponent > EXACT_POWER)
        return parse_slowly(taken, value);
    double size = exponent < 0 ? (double)(int64_t)digits / powers[-exponent]
                               : (double)(int64_t)digits * powers[exponent];
    *value = copysign(size, taken.data[0] == '-' ? -1 : 1);
    return true;
}

bool is_one_of(span text, const char *const *words) {
    for (; *words != NULL; words++)
        if (strlen(*words) == text.size && strncasecmp_l(*words, text.data, text.size, c_locale()) == 0)
            return true;
    return false;
}

bool truth_parse(span text, bool *truth) {
    if (!is_one_of(text, (const char *const[]){"true", "false", NULL}))
        return false;
    *truth = text.size == strlen("true");
    return true;
}

/* The bytes of a separator of thousands at the start of `text`, if exactly three digits follow it. */
static size_t separator_size(span text, char point) {
    const char *const separators[] = {point == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2019"};
    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        size_t size = strlen(separators[i]);
        if (span_starts(text, span_of(separators[i])) &&
            take_digits(text.data + size, text.data + text.size, &(uint64_t){0}) == text.data + size + 3)
            return size;
    }
    return 0;
}

/* Rewrites the cell as number_parse() takes it, and returns the size, or 0. */
static size_t rewrite_plainly(span text, char point, char plain[LONGEST_NUMBER]) {
    static const char minus[] = "\u2212";
    bool typographic = span_starts(text, span_of(minus));
    size_t sign =
        typographic ? strlen(minus) : (size_t)(skip_sign(text.data, text.data + text.size) - text.data);
    plain[0] = typographic || (sign > 0 && text.data[0] == '-') ? '-' : '+';
    size_t size = 1;
    for (text = span_after(text, sign); text.size > 0 && is_digit(text.data[0]); text = span_after(text, 1))
        plain[size++] = text.data[0];
    bool may_group = size >= 2 && size <= 4 && plain[1] != '0';
    for (size_t gap; may_group && (gap = separator_size(text, point)) > 0; text = span_after(text, gap + 3)) {
        memcpy(plain + size, text.data + gap, 3);
        size += 3;
    }
    for (size_t i = 0; i < text.size; i++)
        plain[size++] = (char)(text.data[i] == point ? '.' : text.data[i] == '.' ? ',' : text.data[i]);
    return size;
}

bool number_parse_cell(span text, char point, double *value) {
    if (point == '.' && number_parse(text, value))
        return true;
    bool truth = false;
    if (truth_parse(text, &truth)) {
        *value = truth;
        return true;
    }
    char plain[LONGEST_NUMBER];
    return text.size < sizeof plain &&
           number_parse((span){plain, rewrite_plainly(text, point, plain)}, value);
}

static bool take_currency(span *text) {
    static const char *const signs[] = {"$", "€", "£", "¥", "₹", "₽"};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        span sign = span_of(signs[i]);
        bool leads = span_starts(*text, sign);
        if (leads ||
            (text->size > sign.size && span_equal(span_after(*text, text->size - sign.size), sign))) {
            *text = text_trim((span){text->data + (leads ? sign.size : 0), text->size - sign.size});
            return true;
        }
    }
    return false;
}

bool number_parse_amount(span text, char point, double *value) {
    if (number_parse_cell(text, point, value))
        return true;
    bool negative = text.size > 0 && text.data[0] == '-';
    bool is_percent = text.size > 0 && text.data[text.size - 1] == '%';
    span digits = is_percent ? text_trim((span){text.data, text.size - 1}) : span_after(text, negative);
    if (!(is_percent || take_currency(&digits)) || !number_parse_cell(digits, point, value))
        return false;
    *value = is_percent ? *value / 100 : negative ? -*value : *value;
    return true;
}
