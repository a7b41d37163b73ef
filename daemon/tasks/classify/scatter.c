#include "daemon/tasks/classify/scatter.h"

enum { AXES = 2, MOST_POINTS = 300, MOST_FIELDS = 8, NAME_BYTES = 64 };
enum { MISFIT_COST = 4, LEAST_CREDIT = -20, MOST_CREDIT = 300 };

typedef struct {
    float values[AXES];
    uint32_t class_index;
} scatter_point;

typedef struct {
    uint32_t index;
    uint32_t size;
    char text[NAME_BYTES];
} field_name;

/* Empty if it is not known. */
static span name_of(const scatter *s, uint32_t index) {
    const field_name *names = BUFFER_ITEMS(&s->names, field_name);
    for (size_t i = 0; i < BUFFER_COUNT(&s->names, field_name); i++)
        if (names[i].index == index)
            return (span){names[i].text, names[i].size};
    return span_of("");
}

static void note_name(scatter *s, const feature_maker *maker, span given) {
    scoped_buffer folded = {0};
    named_field field;
    if (given.size <= NAME_BYTES && features_name_field(maker, given, &folded, &field, &(fault){0})) {
        field_name name = {features_index(maker, field.hash), (uint32_t)given.size};
        memcpy(name.text, given.data, given.size);
        if (name_of(s, name.index).size == 0)
            buffer_append(&s->names, &name, sizeof name);
    }
}

/* The `x` of the first example, or of all if they come as columns. */
static const object *first_x(const batch *b) {
    if (b->form == FORM_PACKED)
        return object_get(object_get(b->request, "packed"), "x");
    return object_get(
        b->form == FORM_EXAMPLES ? object_get(b->request, "examples")->via.array.ptr : b->request, "x");
}

static bool has_both_names(const scatter *s) {
    return s->axis_count == AXES && name_of(s, s->indices[0]).size > 0 && name_of(s, s->indices[1]).size > 0;
}

void scatter_note_names(scatter *s, const batch *b) {
    if (b->request == NULL || b->count == 0 || b->rows[0].count > AXES || has_both_names(s))
        return;
    const object *x = first_x(b);
    if (x == NULL || x->type != MSGPACK_OBJECT_MAP)
        return;
    for (size_t i = 0; i < size_min(x->via.map.size, MOST_FIELDS); i++) {
        const object *key = &x->via.map.ptr[i].key;
        if (key->type == MSGPACK_OBJECT_STR && BUFFER_COUNT(&s->names, field_name) < MOST_FIELDS)
            note_name(s, &b->maker, object_span(key));
    }
}

/* False if the row has a third feature, and then it changes nothing. */
static bool place_row(scatter *s, const row *x, scatter_point *point) {
    uint32_t indices[AXES] = {s->indices[0], s->indices[1]};
    size_t axis_count = size_min(s->axis_count, AXES);
    for (size_t i = 0; i < x->count; i++) {
        size_t axis = 0;
        while (axis < axis_count && indices[axis] != row_index(x, i))
            axis++;
        if (axis == AXES)
            return false;
        axis_count = size_max(axis_count, axis + 1);
        indices[axis] = row_index(x, i);
        point->values[axis] = (float)row_value(x, i);
    }
    s->axis_count = axis_count;
    for (size_t axis = 0; axis < AXES; axis++) {
        s->indices[axis] = indices[axis];
        s->is_numeric[axis] |= point->values[axis] != 0 && point->values[axis] != 1;
    }
    return true;
}

static void note_misfit(scatter *s) {
    int credit = s->credit - MISFIT_COST;
    if (credit < 0 && s->axis_count > 0) {
        buffer_fini(&s->points);
        *s = (scatter){.names = s->names};
    }
    s->credit = credit > LEAST_CREDIT ? credit : LEAST_CREDIT;
}

static void keep_point(scatter *s, const scatter_point *point) {
    if (BUFFER_COUNT(&s->points, scatter_point) < MOST_POINTS) {
        buffer_append(&s->points, point, sizeof *point);
        return;
    }
    BUFFER_ITEMS(&s->points, scatter_point)[s->oldest_point] = *point;
    s->oldest_point = (s->oldest_point + 1) % MOST_POINTS;
}

/* Which row of a large batch is the kth to be taken. Multiples of the golden ratio spread evenly, whether the
 * rows are sorted by class or take turns. */
static size_t sampled_row(size_t k, size_t count) {
    uint32_t fraction = (uint32_t)(k * 0x9E3779B9U);
    return (size_t)((uint64_t)fraction * count >> 32);
}

void scatter_note_batch(scatter *s, const batch *b, const classes *all) {
    for (size_t k = 0; k < size_min(b->count, MOST_POINTS); k++) {
        size_t i = b->count > MOST_POINTS ? sampled_row(k, b->count) : k;
        scatter_point point = {0};
        if (b->rows[i].count > AXES || !place_row(s, &b->rows[i], &point)) {
            note_misfit(s);
            continue;
        }
        label y = batch_label(b, i);
        point.class_index = (uint32_t)classes_find(all, &y);
        keep_point(s, &point);
        s->credit += s->credit < MOST_CREDIT;
    }
    scatter_note_names(s, b);
}

static void pack_axis(const scatter *s, size_t axis, buffer *out) {
    fields map = fields_open(out);
    span name = name_of(s, s->indices[axis]);
    pack_uint(field(&map, "index"), s->indices[axis]);
    if (name.size > 0)
        pack_text(field(&map, "name"), name);
    pack_array(field(&map, "values"), BUFFER_COUNT(&s->points, scatter_point));
    for (size_t i = 0; i < BUFFER_COUNT(&s->points, scatter_point); i++)
        pack_float(out, BUFFER_ITEMS(&s->points, scatter_point)[i].values[axis]);
}

/* Named axes come in the order of their fields in the request, and others in that of their indices. */
static size_t first_axis(const scatter *s) {
    if (has_both_names(s))
        return name_of(s, s->indices[1]).data < name_of(s, s->indices[0]).data;
    return s->indices[1] < s->indices[0];
}

void scatter_report(const scatter *s, const classes *all, fields *out) {
    if (s->credit < 0 || !s->is_numeric[0] || !s->is_numeric[1])
        return;
    fields map = fields_open(field(out, "scatter"));
    pack_array(field(&map, "features"), AXES);
    pack_axis(s, first_axis(s), map.out);
    pack_axis(s, 1 - first_axis(s), map.out);
    pack_array(field(&map, "labels"), BUFFER_COUNT(&s->points, scatter_point));
    for (size_t i = 0; i < BUFFER_COUNT(&s->points, scatter_point); i++)
        label_pack(map.out, classes_label(all, BUFFER_ITEMS(&s->points, scatter_point)[i].class_index));
}

size_t scatter_bytes(const scatter *s) {
    return s->points.size + s->names.size;
}

void scatter_fini(scatter *s) {
    BUFFERS_DO(buffer_fini, &s->points, &s->names);
}
