#include "daemon/migrations/records/formats.h"

#include "daemon/learn/forest/forest.h"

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

static bool is_named(const model *m, const char *algorithm) {
    return strcmp(m->settings.algorithm->name, algorithm) == 0;
}

static bool had_auto_columns(const model *m) {
    return m->estimator.predictor.objective == OBJECTIVE_CLASSES &&
           (is_named(m, "auto") || is_named(m, "forest"));
}

static bool set_states_aside(model *m, const object *record, size_t doubles, bool is_foreign, fault *f) {
    span stored;
    if (!read_bytes(object_get(record, "state"), "state", model_outputs(m) * doubles * sizeof(double),
                    &stored, f))
        return false;
    if (is_foreign && !doubles_are_finite(stored.data, stored.size))
        return refuse(f, "state holds a number that is not finite");
    if (former_parts_of(m) == NULL)
        return fail_memory(f);
    buffer_clear(&m->former->states);
    return buffer_append(&m->former->states, stored.data, stored.size) || fail_memory(f);
}

static bool read_predictor(model *m, const object *record, uint64_t format, bool is_foreign, resources r,
                           fault *f) {
    predictor *p = &m->estimator.predictor;
    const object *trees = object_get(record, "forest");
    size_t doubles = format == 1 && is_named(m, "logistic") ? LOGISTIC_DOUBLES : 0;
    if (had_auto_columns(m))
        doubles = format == 1 ? AUTO_1_DOUBLES : AUTO_2_DOUBLES;
    if (doubles == 0)
        return methods_of(p)->read(p, record, is_foreign, r, f);
    if (!set_states_aside(m, record, doubles, is_foreign, f))
        return false;
    m->former->states_format = format;
    return trees == NULL || forest_read(trees_of(p), trees, is_foreign, r, f);
}

bool former_read_state(model *m, const object *record, uint64_t format, bool is_foreign, resources r,
                       fault *f) {
    return read_predictor(m, record, format, is_foreign, r, f) &&
           (format > 1 || upgrade_quality(&m->estimator, object_get(record, "quality"), f));
}

table *former_table(model *m, resources r, fault *f) {
    if (m->former == NULL || m->former->states_format == 0 || !had_auto_columns(m))
        return model_table(m);
    table *cells = &m->former->auto_cells;
    cells->cell_bytes = AUTO_CELL_DOUBLES * sizeof(double);
    cells->usage.most_features = model_table(m)->usage.most_features;
    while (table_columns(cells) < model_outputs(m))
        if (!table_add_column(cells, r, f))
            return NULL;
    return cells;
}

static void finish_logistic(model *m) {
    const buffer *states = &m->former->states;
    for (size_t k = 0; k < BUFFER_COUNT(states, double) / LOGISTIC_DOUBLES; k++) {
        column c = column_of(&m->estimator.predictor, k);
        upgrade_logistic(&c, table_used(model_table(m)), BUFFER_ITEMS(states, double) + k * LOGISTIC_DOUBLES);
    }
    m->former->states_format = 0;
}

/* The states shrink in place, each from a copy. */
static void finish_auto_1(former_parts *former) {
    double *states = BUFFER_ITEMS(&former->states, double);
    size_t count =
        size_min(BUFFER_COUNT(&former->states, double) / AUTO_1_DOUBLES, table_columns(&former->auto_cells));
    for (size_t k = 0; k < count; k++) {
        column c = {table_cell(&former->auto_cells, k, 0), states + k * AUTO_2_DOUBLES};
        upgrade_auto_1(&c, table_used(&former->auto_cells), states + k * AUTO_1_DOUBLES);
    }
    former->states.size = count * AUTO_2_DOUBLES * sizeof(double);
    former->states_format = 2;
}

/* The old table's memory counts as given back first, so that a model which fitted still does. */
bool former_finish(model *m, uint64_t format, resources r, fault *f) {
    former_parts *former = m ? m->former : NULL;
    if (former != NULL && former->states_format == 1 && format > 1)
        had_auto_columns(m) ? finish_auto_1(former) : finish_logistic(m);
    if (former == NULL || former->states_format != 2 || format <= 2)
        return true;
    resources_give_back(r, table_bytes(&former->auto_cells));
    bool ok = upgrade_auto_2(&m->estimator.predictor, &former->auto_cells, &former->states, r, f);
    table_fini(&former->auto_cells);
    former->auto_cells = (table){0};
    former->states_format = 0;
    return ok;
}
