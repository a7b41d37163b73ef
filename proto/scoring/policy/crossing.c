#include "proto/scoring/policy/crossing.h"

#include "proto/examples/offers.h"

#include <float.h>

typedef struct {
    uint32_t index;
    float value;
} side_feature;

static float within(double value, float radius) {
    value = value < (double)-radius ? (double)-radius : value;
    return (float)(value > (double)radius ? (double)radius : value);
}

/* Writes the row less the centres from `first` and below `end`, and returns how many features that leaves. */
static size_t centre_side(const row *x, const centres *c, size_t first, size_t end, side_feature *out) {
    size_t count = 0;
    for (size_t i = 0, k = first; i < x->count || k < end;) {
        uint32_t own = i < x->count ? x->indices[i] : UINT32_MAX;
        uint32_t centred = k < end ? c->indices[k] : UINT32_MAX;
        double value = own <= centred ? (double)x->values[i++] : 0;
        out[count] = (side_feature){own, (float)value};
        if (centred <= own) {
            out[count] = (side_feature){centred, within(value - (double)c->values[k], c->radii[k])};
            k++;
        }
        count += out[count].value != 0;
    }
    return count;
}

/* Returns how many it has written. A product that is too small for a float32 is left out. */
static size_t cross_with(const side_feature *context, size_t context_count, side_feature other, unsigned bits,
                         uint32_t *indices, float *values) {
    size_t count = 0;
    for (size_t i = 0; i < context_count; i++) {
        indices[count] = band_cross(context[i].index, other.index, bits);
        values[count] = within((double)context[i].value * (double)other.value, FLT_MAX);
        count += values[count] != 0;
    }
    return count;
}

bool crossed_rows_add(crossed_rows *out, const pairing *p, const centres *c, unsigned bits, bool is_accepted,
                      crossed_size *size, fault *f) {
    if (!buffer_reserve(&out->sides, (p->context.count + p->action.count + c->count) * sizeof(side_feature)))
        return fail_memory(f);
    size_t split = c->count;
    while (split > 0 && band_of(c->indices[split - 1], bits) != BAND_CONTEXT)
        split--;
    side_feature *sides = BUFFER_ITEMS(&out->sides, side_feature);
    size_t context_count = centre_side(&p->context, c, 0, split, sides);
    size_t action_count = centre_side(&p->action, c, split, c->count, sides + context_count);
    if (!is_accepted && !check_crossed_count(context_count, action_count, f))
        return false;
    size_t most_bytes = crossed_count(context_count, action_count) * sizeof(uint32_t);
    if (!buffer_reserve(&out->indices, most_bytes) || !buffer_reserve(&out->values, most_bytes))
        return fail_memory(f);

    uint32_t *indices = BUFFER_ITEMS(&out->indices, uint32_t) + crossed_rows_features(out);
    float *values = BUFFER_ITEMS(&out->values, float) + crossed_rows_features(out);
    size_t count = context_count + action_count;
    for (size_t i = 0; i < count; i++) {
        indices[i] = sides[i].index;
        values[i] = sides[i].value;
    }
    for (size_t k = 0; k < action_count; k++) {
        size->general_count = count; /* the id comes last */
        count +=
            cross_with(sides, context_count, sides[context_count + k], bits, indices + count, values + count);
    }
    size->count = count;
    out->indices.size += count * sizeof *indices;
    out->values.size += count * sizeof *values;
    return true;
}

void crossed_rows_add_index(crossed_rows *out, uint32_t index) {
    buffer_append(&out->indices, &index, sizeof index);
    buffer_append(&out->values, &(float){1}, sizeof(float));
}

void crossed_rows_recycle(crossed_rows *rows) {
    BUFFERS_DO(buffer_recycle, &rows->indices, &rows->values, &rows->sides);
}

void crossed_rows_fini(crossed_rows *rows) {
    BUFFERS_DO(buffer_fini, &rows->indices, &rows->values, &rows->sides);
}
