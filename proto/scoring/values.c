#include "proto/scoring/values.h"

#include <float.h>

void value_limits_pack(const value_limits *limits, fields *delta) {
    fields map = fields_open(field(delta, "limits"));
    pack_double(field(&map, "least"), limits->least);
    pack_double(field(&map, "most"), limits->most);
    pack_double(field(&map, "fallback"), limits->fallback);
    pack_double(field(&map, "radius"), limits->radius);
}

bool value_limits_read(value_limits *limits, const object *delta, fault *f) {
    const object *map = object_get(delta, "limits");
    if (!read_number(object_get(map, "least"), "least", -DBL_MAX, DBL_MAX, &limits->least, f) ||
        !read_number(object_get(map, "most"), "most", -DBL_MAX, DBL_MAX, &limits->most, f))
        return false;
    return read_number(object_get(map, "fallback"), "fallback", -DBL_MAX, DBL_MAX, &limits->fallback, f) &&
           read_number(object_get(map, "radius"), "radius", 0, DBL_MAX, &limits->radius, f);
}

static void pack_shifted(const double *values, size_t count, double shift, buffer *out) {
    pack_array(out, count);
    for (size_t i = 0; i < count; i++)
        pack_double(out, values[i] + shift);
}

void values_pack(const value_limits *limits, const double *values, size_t count, fields *reply) {
    pack_shifted(values, count, -0.0, field(reply, "values"));
    pack_shifted(values, count, -limits->radius, field(reply, "lower"));
    pack_shifted(values, count, limits->radius, field(reply, "upper"));
}
