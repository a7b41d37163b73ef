#include "proto/base/date.h"

#include "proto/base/c_locale.h"
#include "proto/base/number.h"

enum { SHORTEST_TEXT = 4, LONGEST_TEXT = 63, YEAR_1000 = 1000 - 1900, YEAR_9999 = 9999 - 1900 };

/* For strptime(). A year of four digits must be tried before one of two, which would match its start. */
static const char *const day_formats[DATE_ORDERS][12] = {
    [DATE_NO_ORDER] = {"%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y",
                       "%b %d %Y", "%a, %d %b %Y", "%a %b %d %Y"},
    [DATE_DAY_FIRST] = {"%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"},
    [DATE_MONTH_FIRST] = {"%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"},
};
static const char *const time_formats[] = {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M", NULL};

/* Returns what follows the first of the formats that fits, or NULL. */
static const char *take_first_fit(const char *text, const char *const *formats, struct tm *time) {
    for (; *formats != NULL; formats++) {
        struct tm tried = *time;
        const char *rest = strptime_l(text, *formats, &tried, c_locale());
        if (rest != NULL && tried.tm_year >= YEAR_1000 && !is_digit(*rest)) {
            *time = tried;
            return rest;
        }
    }
    return NULL;
}

static const char *skip_zone_name(const char *rest) {
    rest += strspn(rest, " ");
    return rest + size_min(strspn(rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"), strlen("CEST"));
}

/* Whether nothing but a fraction of a second and a zone is left, as in ".25+01:00" or " +0000 UTC". */
static bool ends_a_time(const char *rest) {
    if (rest[0] == '.' || rest[0] == ',')
        rest += 1 + strspn(rest + 1, "0123456789");
    rest = skip_zone_name(rest);
    if (rest[0] == '+' || rest[0] == '-')
        rest = skip_zone_name(rest + 1 + strspn(rest + 1, "0123456789:"));
    return rest[0] == '\0';
}

/* A score such as 2:1, or a shift such as 9:00-17:00, is no time of day. */
static bool may_be_time_alone(span text) {
    span after_hour = text;
    span_take_until(&after_hour, ':');
    return after_hour.size >= 2 && is_digit(after_hour.data[1]) && !span_has(text, '-');
}

bool date_parse(span text, date_order order, moment *when) {
    if (text.size < SHORTEST_TEXT || text.size > LONGEST_TEXT || span_has(text, '\0'))
        return false;
    char copy[LONGEST_TEXT + 1] = {0};
    memcpy(copy, text.data, text.size);
    if (strpbrk(copy, "0123456789") == NULL || strpbrk(copy, "-/.: ") == NULL)
        return false; /* which spares most words the slow search for a month's name */
    *when = (moment){0};
    const char *rest = NULL;
    if (order != DATE_NO_ORDER)
        rest = take_first_fit(copy, day_formats[order], &when->time);
    if (rest == NULL)
        rest = take_first_fit(copy, day_formats[DATE_NO_ORDER], &when->time);
    when->has_day = rest != NULL;
    if (when->has_day && rest[0] == '\0')
        return true;
    if (!when->has_day && !may_be_time_alone(text))
        return false;
    rest = take_first_fit(when->has_day ? rest + strspn(rest, "T ,") : copy, time_formats, &when->time);
    return rest != NULL && ends_a_time(rest);
}

bool date_from_unix(double seconds, moment *when) {
    when->has_day = true;
    if (!(fabs(seconds) < 1e12) || gmtime_r(&(time_t){(time_t)floor(seconds)}, &when->time) == NULL)
        return false;
    return when->time.tm_year >= YEAR_1000 && when->time.tm_year <= YEAR_9999;
}

span date_spell(const moment *when, char room[DATE_TEXT_BYTES]) {
    size_t size = strftime(room, DATE_TEXT_BYTES, when->has_day ? "%F %T" : "%T", &when->time);
    return (span){room, size};
}
