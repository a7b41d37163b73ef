#include "proto/tasks/regress/values.h"

const setting setting_interval = {
    "interval", "for regress: the share of outcomes between lower and upper", SETTING_NUMBER, 0.9, 0.1,
    0.999};

void values_pack_limits(const score_bounds *bounds, double radius, fields *delta) {
    fields map = fields_open(field(delta, "limits"));
    pack_double(field(&map, "least"), bounds->least);
    pack_double(field(&map, "most"), bounds->most);
    pack_double(field(&map, "fallback"), bounds->fallback);
    pack_double(field(&map, "radius"), radius);
}

static void pack_shifted(const double *values, size_t count, double shift, buffer *out) {
    pack_array(out, count);
    for (size_t i = 0; i < count; i++)
        pack_double(out, values[i] + shift);
}

void values_pack(const double *values, size_t count, double radius, fields *reply) {
    pack_shifted(values, count, -0.0, field(reply, "values"));
    pack_shifted(values, count, -radius, field(reply, "lower"));
    pack_shifted(values, count, radius, field(reply, "upper"));
}

static bool read_target(const object *given, const char *name, label *target, fault *f) {
    *target = (label){0};
    if (given == NULL)
        return refuse(f, "%s is missing", name);
    if (!object_as_number(given, &target->amount))
        return refuse(f, "%s must be a number, since the model's task is regress, not %s", name,
                      object_kind(given));
    return isfinite(target->amount) || refuse(f, "%s must be a finite number, not %g", name, target->amount);
}

static bool read_radius(void *radius, const mirror *, const object *delta, fault *f) {
    return read_number(object_get(object_get(delta, "limits"), "radius"), "radius", 0, DBL_MAX, radius, f);
}

static bool answer(const mirror *m, const object *request, fields *reply, fault *f) {
    scored_request r = {0};
    bool ok = predict_from_mirror(m, request, &r, f);
    if (ok)
        values_pack(BUFFER_ITEMS(&r.scores, double), r.count, *(const double *)m->task_state, reply);
    buffer_fini(&r.scores);
    return ok;
}

const task_form form_regress = {
    .name = "regress",
    .activity = "predicts numbers",
    .targets = {read_target, .has_amounts = true},
    .state_bytes = sizeof(double),
    .read_delta = read_radius,
    .answer = answer,
};
