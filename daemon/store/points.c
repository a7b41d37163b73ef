#include "daemon/store/points.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { NEWEST_KEPT = 2, MOST_DIGITS = 18 };

static const char *const undo_tags[] = {BEFORE_ROLLBACK, BEFORE_IMPORT,    BEFORE_PROMOTE,
                                        BEFORE_CLASSES,  BEFORE_CONFIGURE, NULL};

point_tag points_numbered_tag(const char *stem, uint64_t number) {
    point_tag tag;
    snprintf(tag.text, sizeof tag.text, "%.24s-%" PRIu64, stem, number);
    return tag;
}

/* 0 unless the tag is the stem, a hyphen and a number. */
static uint64_t number_after(span tag, const char *stem) {
    size_t length = strlen(stem);
    if (!span_starts(tag, span_of(stem)) || tag.data[length] != '-')
        return 0;
    span digits = span_after(tag, length + 1);
    bool is_number = digits.size <= MOST_DIGITS && strspn(digits.data, "0123456789") == digits.size;
    return is_number ? strtoull(digits.data, NULL, 10) : 0;
}

uint64_t points_last_number(const dict *points, const char *stem) {
    uint64_t last = 0;
    DICT_EACH (point, p, points)
        last = size_max(last, number_after(dict_key(p), stem));
    return last;
}

point_tag points_automatic_tag(const dict *points, int64_t time_s) {
    point_tag tag = {0};
    struct tm utc = {0};
    gmtime_r(&(time_t){time_s}, &utc);
    strftime(tag.text, sizeof tag.text, AUTOMATIC_PREFIX "%Y%m%dT%H%M%SZ", &utc);
    uint64_t last =
        size_max(points_last_number(points, tag.text), dict_find(points, span_of(tag.text)) != NULL);
    return last > 0 ? points_numbered_tag(tag.text, last + 1) : tag;
}

bool point_is_former_undo(const point *p) {
    return (p->marks & POINT_FORMER_UNDO) != 0;
}

bool point_is_named(const point *p) {
    return !point_is_automatic(p) && !is_among(dict_key(p).data, undo_tags) && !point_is_former_undo(p);
}

bool point_is_automatic(const point *p) {
    return span_starts(dict_key(p), span_of(AUTOMATIC_PREFIX));
}

/* An automatic point, with the time by which it is judged. */
typedef struct {
    point *point;
    int64_t time_s;
} dated_point;

static int by_order_saved(const void *left, const void *right) {
    const point *a = ((const dated_point *)left)->point;
    const point *b = ((const dated_point *)right)->point;
    if (a->last != b->last)
        return a->last < b->last ? -1 : 1;
    return (a->time_s > b->time_s) - (a->time_s < b->time_s);
}

/* Lists them in the order of their saving. A point from before the clock was set back counts as one period
 * older than the next, or it would pass for the newest until the clock had caught up. */
static void list_automatic(const dict *points, buffer *list) {
    DICT_EACH (point, p, points)
        if (point_is_automatic(p))
            buffer_append(list, &(dated_point){p, p->time_s}, sizeof(dated_point));
    dated_point *all = BUFFER_ITEMS(list, dated_point);
    size_t count = BUFFER_COUNT(list, dated_point);
    if (count < 2)
        return;
    qsort(all, count, sizeof *all, by_order_saved);
    for (size_t i = count - 1; i-- > 0;)
        if (all[i].time_s > all[i + 1].time_s)
            all[i].time_s = all[i + 1].time_s - POINT_PERIOD_S;
}

/* Whether point `i` is the first of its period, and no more than one later period has a point. */
static bool starts_recent_period(const dated_point *all, size_t count, size_t i, int64_t period_s) {
    if (i > 0 && all[i - 1].time_s / period_s == all[i].time_s / period_s)
        return false;
    size_t later_periods = 0;
    for (size_t next = i + 1; next < count; next++)
        later_periods += all[next].time_s / period_s != all[next - 1].time_s / period_s;
    return later_periods <= 1;
}

point *points_find_spare(const dict *points, const point *needed) {
    static const int64_t periods_s[] = {POINT_PERIOD_S, 3600, 86400};
    scoped_buffer list = {0};
    list_automatic(points, &list);
    const dated_point *all = BUFFER_ITEMS(&list, dated_point);
    size_t count = list.failed ? 0 : BUFFER_COUNT(&list, dated_point);
    point *spare = NULL;
    for (size_t i = 0; i < count && spare == NULL; i++) {
        bool is_kept = i + NEWEST_KEPT >= count || all[i].point == needed;
        for (size_t k = 0; k < COUNT_OF(periods_s); k++)
            is_kept |= starts_recent_period(all, count, i, periods_s[k]);
        if (!is_kept)
            spare = all[i].point;
    }
    return spare;
}

point *points_find_saved_with(const dict *points, const point *other) {
    point *p = dict_find(points, dict_key(other));
    return p != NULL && p->time_s == other->time_s ? p : NULL;
}

size_t points_count(const dict *points, bool (*counts)(const point *)) {
    size_t count = 0;
    DICT_EACH (point, p, points)
        count += counts(p);
    return count;
}

void points_pack(const dict *points, buffer *out) {
    pack_array(out, dict_count(points));
    DICT_EACH (point, p, points) {
        fields map = fields_open(out);
        pack_text(field(&map, "tag"), dict_key(p));
        pack_int(field(&map, "time"), p->time_s);
        pack_uint(field(&map, "examples"), p->place.examples);
    }
}
