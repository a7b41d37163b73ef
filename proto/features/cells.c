/* The features of a field that has a role, and those of a timestamp.
 *
 * One cell of a table reaches us in many types: 1234 from a producer, 1234.0 from a DataFrame whose column
 * has a gap, " 1234" from a CSV. The role says what was meant. A word that does not fit its role, such as
 * "more" among numbers, is a category, as it would be with no role. */
#include "proto/features/features.h"

#include "proto/base/c_locale.h"

#include <inttypes.h>
#include <msgpack.h>
#include <stdio.h>
#include <stdlib.h>

enum { SPELLING_BYTES = 32, DOUBLE_DIGITS = 15, LEAST_FLOAT_DIGITS = 6, MOST_FLOAT_DIGITS = 9 };

/* Below the first a number is too small to be a Unix time, and from the second on it counts milliseconds. */
static const double least_unix_seconds = 1e8;
static const double least_unix_milliseconds = 1e11;

static bool add_date_part(feature_maker *m, const named_field *date, const char *part, span value, fault *f) {
    size_t start = m->path.size;
    if (!features_extend_path(m, date->name, f) || !features_extend_path(m, span_of(part), f))
        return false;
    named_field field = features_field(m, features_path_since(m, start));
    bool ok = features_add_category(m, &field, value, f);
    m->path.size = start;
    return ok;
}

static span spell_two_digits(int number, char room[2]) {
    room[0] = (char)('0' + number / 10);
    room[1] = (char)('0' + number % 10);
    return number < 10 ? (span){room + 1, 1} : (span){room, 2};
}

/* A moment never comes again, but its hour, weekday and month do. */
static bool add_moment(feature_maker *m, const named_field *field, const moment *when, fault *f) {
    static const char *const weekdays[] = {"sun", "mon", "tue", "wed", "thu", "fri", "sat"};
    char room[2];
    if (m->lists_cells)
        return features_list_cell(m, field, (field_cell){.kind = CELL_DATE}, f);
    if (!add_date_part(m, field, "hour", spell_two_digits(when->time.tm_hour, room), f))
        return false;
    if (!when->has_day)
        return true;
    return add_date_part(m, field, "weekday", span_of(weekdays[when->time.tm_wday]), f) &&
           add_date_part(m, field, "month", spell_two_digits(when->time.tm_mon + 1, room), f);
}

static bool read_timestamp(const object *value, moment *when, fault *f) {
    msgpack_timestamp stamp;
    if (!msgpack_object_to_timestamp(value, &stamp))
        return refuse(f, "the only extension that is a feature is a timestamp");
    return date_from_unix((double)stamp.tv_sec, when) ||
           refuse(f, "the timestamp is not from the years 1000 to 9999");
}

bool features_read_timestamp(feature_maker *m, const named_field *field, const object *value, fault *f) {
    moment when;
    return read_timestamp(value, &when, f) && add_moment(m, field, &when, f);
}

/* A float32 gets the fewest digits that read back as it, so that 1.1 is not spelt 1.10000002. */
static span spell_float(const object *value, char room[SPELLING_BYTES]) {
    double number = value->via.f64;
    if (number == trunc(number) && fabs(number) < 0x1p63)
        return (span){room, (size_t)snprintf(room, SPELLING_BYTES, "%" PRId64, (int64_t)number)};
    locale_t before = uselocale(c_locale());
    int digits = value->type == MSGPACK_OBJECT_FLOAT32 ? LEAST_FLOAT_DIGITS : DOUBLE_DIGITS;
    do
        snprintf(room, SPELLING_BYTES, "%.*g", digits, number);
    while (digits++ < MOST_FLOAT_DIGITS && strtof(room, NULL) != (float)number);
    uselocale(before);
    return span_of(room);
}

/* A value of any type, as a file would hold it. */
static bool spell(const object *value, char room[SPELLING_BYTES], span *text, fault *f) {
    moment when;
    switch (value->type) {
    case MSGPACK_OBJECT_BOOLEAN:
        *text = span_of(value->via.boolean ? "true" : "false");
        return true;
    case MSGPACK_OBJECT_POSITIVE_INTEGER:
        *text = (span){room, (size_t)snprintf(room, SPELLING_BYTES, "%" PRIu64, value->via.u64)};
        return true;
    case MSGPACK_OBJECT_NEGATIVE_INTEGER:
        *text = (span){room, (size_t)snprintf(room, SPELLING_BYTES, "%" PRId64, value->via.i64)};
        return true;
    case MSGPACK_OBJECT_FLOAT32:
    case MSGPACK_OBJECT_FLOAT64:
        *text = isnan(value->via.f64) ? span_of("") : spell_float(value, room);
        return true;
    case MSGPACK_OBJECT_EXT:
        if (!read_timestamp(value, &when, f))
            return false;
        *text = date_spell(&when, room);
        return true;
    default:
        return read_text(value, "a value that is no number or boolean", text, f);
    }
}

/* The one spelling of a category that programs write in several: TRUE is 1, 12.0 is 12, and in a column of
 * codes 420 is 00420. */
static span respell_category(span cell, unsigned width, char room[MAX_PADDED_DIGITS]) {
    bool truth = false;
    if (truth_parse(cell, &truth))
        return span_of(truth ? "1" : "0");
    size_t sign = cell.data[0] == '-';
    size_t whole = sign + span_count_within(span_after(cell, sign), '0', '9');
    span fraction = span_after(cell, whole);
    bool has_only_zeros = fraction.size > 1 && fraction.data[0] == '.' &&
                          1 + span_count_within(span_after(fraction, 1), '0', '0') == fraction.size;
    if (whole == sign || (fraction.size > 0 && !has_only_zeros))
        return cell;
    if (sign > 0 || whole >= width)
        return (span){cell.data, whole};
    memset(room, '0', width - whole);
    memcpy(room + width - whole, cell.data, whole);
    return (span){room, width};
}

static bool add_quantity(feature_maker *m, const named_field *field, double value, fault *f) {
    if (isnan(value) || absent_has_number(&m->settings->absent, value))
        return true;
    return features_add_number(m, field, value, f);
}

static bool parse_quantity(const field_role *role, span cell, double *value) {
    return number_parse_amount(cell, role->has_decimal_comma ? ',' : '.', value) || number_parse(cell, value);
}

static bool parse_moment(const field_role *role, span cell, moment *when) {
    double number = 0;
    if (!number_parse(cell, &number))
        return date_parse(cell, role->order, when);
    if (number < least_unix_seconds)
        return false;
    return date_from_unix(number < least_unix_milliseconds ? number : number / 1000, when);
}

bool features_add_cell(feature_maker *m, const named_field *field, span cell, fault *f) {
    const field_role *role = &field->named->role;
    if (role->kind == FIELD_CATEGORY && cell.size > 0 && category_is_plain(m, role, cell))
        return features_add_category(m, field, cell, f);
    cell = text_trim(cell);
    if (role->kind == FIELD_IGNORED || role_finds_absent(role, &m->settings->absent, cell))
        return true;
    if (role->kind == FIELD_TEXT && m->lists_cells)
        return features_list_cell(m, field, (field_cell){.kind = CELL_TEXT}, f);
    if (role->kind == FIELD_TEXT)
        return features_hold_text(m, field->named->place, cell, f);
    double value = 0;
    if (role->kind == FIELD_NUMBER && parse_quantity(role, cell, &value))
        return add_quantity(m, field, value, f);
    moment when;
    if (role->kind == FIELD_DATE && parse_moment(role, cell, &when))
        return add_moment(m, field, &when, f);
    char room[MAX_PADDED_DIGITS];
    if (role->kind == FIELD_CATEGORY && !role->is_exact)
        cell = respell_category(cell, role->digits, room);
    return features_add_category(m, field, cell, f);
}

bool features_read_cell(feature_maker *m, const named_field *field, const object *value, fault *f) {
    double number = 0;
    if (field->named->role.kind == FIELD_NUMBER && object_as_number(value, &number))
        return add_quantity(m, field, number, f);
    char room[SPELLING_BYTES];
    span cell;
    return spell(value, room, &cell, f) && features_add_cell(m, field, cell, f);
}

size_t category_plain_size(const feature_maker *m, const field_role *role, span cells) {
    unsigned char is_odd = 0;
    for (size_t i = 0; i < cells.size; i++)
        is_odd |= (unsigned char)((cells.data[i] == '.') |
                                  ((cells.data[i] != '\0') & !is_visible_ascii(cells.data[i])));
    size_t longest_word = size_max(m->settings->absent.longest, strlen("false"));
    return is_odd ? SIZE_MAX : size_max(longest_word + 1, role->digits);
}
