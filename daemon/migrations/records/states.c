#include "daemon/migrations/records/format_1.h"

/* A feature of logistic is its weight, its scale and a sum of squares. The scale was a double, and is now a
 * float in the upper half of that slot. The state is two numbers and then the bias, as a feature. */
enum { SCALE = 1, LOGISTIC_SLOTS = 3, BIAS = 2, LOGISTIC_DOUBLES = BIAS + LOGISTIC_SLOTS };

static void set_scale(double *slots, float scale) {
    if (scale != 0) /* a page that was never written stays unmapped */
        memcpy(&slots[SCALE], (float[]){0, scale}, sizeof(double));
}

static void upgrade_logistic(column *c, size_t positions, const double *old_state) {
    memcpy(c->state, old_state, LOGISTIC_DOUBLES * sizeof(double));
    set_scale((double *)c->state + BIAS, 1);
    for (double *slots = c->cells; slots < c->cells + positions * LOGISTIC_SLOTS; slots += LOGISTIC_SLOTS)
        set_scale(slots, narrowed(slots[SCALE]));
}

typedef struct {
    const char *algorithm;
    size_t state_doubles;
    void (*upgrade)(column *c, size_t positions, const double *old_state);
} changed_layout;

static const changed_layout *layout_of(const model *m) {
    static const changed_layout all[] = {{"logistic", LOGISTIC_DOUBLES, upgrade_logistic},
                                         {"auto", OLD_AUTO_DOUBLES, upgrade_auto}};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (strcmp(m->settings.algorithm->name, all[i].algorithm) == 0)
            return &all[i];
    return NULL;
}

static bool set_states_aside(model *m, const object *record, bool is_foreign, fault *f) {
    size_t bytes = model_outputs(m) * layout_of(m)->state_doubles * sizeof(double);
    span stored;
    if (!read_bytes(object_get(record, "state"), "state", bytes, &stored, f))
        return false;
    if (is_foreign && !doubles_are_finite(stored.data, stored.size))
        return refuse(f, "state holds a number that is not finite");
    if (former_parts_of(m) == NULL)
        return fail_memory(f);
    buffer_clear(&m->former->states);
    return buffer_append(&m->former->states, stored.data, stored.size) || fail_memory(f);
}

bool format_1_read_state(model *m, const object *record, bool is_foreign, resources r, fault *f) {
    predictor *p = &m->estimator.predictor;
    return (layout_of(m) ? set_states_aside(m, record, is_foreign, f)
                         : methods_of(p)->read(p, record, is_foreign, r, f)) &&
           upgrade_quality(&m->estimator, object_get(record, "quality"), f);
}

void format_1_finish(model *m) {
    if (m == NULL || m->former == NULL || m->former->states.size == 0)
        return;
    const changed_layout *layout = layout_of(m);
    buffer *states = &m->former->states;
    for (size_t k = 0; k < BUFFER_COUNT(states, double) / layout->state_doubles; k++) {
        column c = column_of(&m->estimator.predictor, k);
        layout->upgrade(&c, table_used(model_table(m)),
                        BUFFER_ITEMS(states, double) + k * layout->state_doubles);
    }
    buffer_fini(states);
}
