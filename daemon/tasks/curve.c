#include "daemon/tasks/curve.h"

#include <math.h>

enum { MOST_POINTS = 100 };

void curve_add(curve *c, curve_point now) {
    c->since_point = 0;
    buffer_append(&c->points, &now, sizeof now);
    if (BUFFER_COUNT(&c->points, curve_point) < MOST_POINTS)
        return;
    curve_point *points = BUFFER_ITEMS(&c->points, curve_point);
    for (size_t i = 0; i < MOST_POINTS / 2; i++)
        points[i] = points[2 * i + 1];
    c->points.size /= 2;
    c->thinnings++;
}

void curve_pack(const curve *c, curve_point now, const char *const *names, size_t count, buffer *out) {
    size_t kept = BUFFER_COUNT(&c->points, curve_point);
    size_t points = kept + (kept > 0 ? c->since_point > 0 : now.examples > 0);
    pack_array(out, points);
    for (size_t i = 0; i < points; i++) {
        const curve_point *point = i < kept ? &BUFFER_ITEMS(&c->points, curve_point)[i] : &now;
        fields map = fields_open(out);
        pack_uint(field(&map, "examples"), (uint64_t)fmin(point->examples, 0x1p63));
        for (size_t j = 0; j < count; j++)
            pack_figure(field(&map, names[j]), point->figures[j]);
    }
}
