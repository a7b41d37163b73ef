#include "daemon/models/points.h"

#include <time.h>

automatic_tag points_automatic_tag(int64_t time_s) {
    automatic_tag tag = {0};
    struct tm utc = {0};
    gmtime_r(&(time_t){time_s}, &utc);
    strftime(tag.text, sizeof tag.text, AUTOMATIC_PREFIX "%Y%m%dT%H%M%SZ", &utc);
    return tag;
}

bool point_is_automatic(const point *p) {
    return span_starts(dict_key(p), span_of(AUTOMATIC_PREFIX));
}

static bool heads_recent_period(const dict *points, const point *p, int64_t period_s) {
    int64_t own = p->time_s / period_s;
    int64_t later = own;
    DICT_EACH (point, other, points) {
        int64_t period = other->time_s / period_s;
        if (!point_is_automatic(other))
            continue;
        if ((period == own && other->time_s < p->time_s) || (period > own && later != own && period != later))
            return false;
        later = period > own ? period : later;
    }
    return true;
}

point *points_find_spare(const dict *points) {
    DICT_EACH (point, p, points)
        if (point_is_automatic(p) && !heads_recent_period(points, p, POINT_PERIOD_S) &&
            !heads_recent_period(points, p, 3600) && !heads_recent_period(points, p, 86400))
            return p;
    return NULL;
}

size_t points_count_manual(const dict *points) {
    size_t count = 0;
    DICT_EACH (point, p, points)
        count += !point_is_automatic(p);
    return count;
}

void points_pack(const dict *points, buffer *out) {
    pack_array(out, dict_count(points));
    DICT_EACH (point, p, points) {
        fields map = fields_open(out);
        pack_text(field(&map, "tag"), dict_key(p));
        pack_int(field(&map, "time"), p->time_s);
        pack_uint(field(&map, "examples"), p->examples);
    }
}
