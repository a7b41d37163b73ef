#include "proto/scoring/mirror.h"

#include "proto/examples/common_settings.h"
#include "proto/features/features.h"
#include "proto/wire/limits.h"

#include <stdlib.h>

enum { TERM_NAMES = 64, SHORT_ROW = 512 };

/* One column's share of a delta's `formulas`. */
typedef struct {
    double bias;
    double divisor;
    term terms[];
} formula;

static size_t formula_bytes(size_t terms) {
    return sizeof(formula) + terms * sizeof(term);
}

static formula *formula_of(const mirror *m, size_t column) {
    return (formula *)(void *)(m->formulas.data + column * formula_bytes(m->terms));
}

/* A delta that has been checked. */
typedef struct {
    uint64_t epoch;
    uint64_t version;
    uint64_t examples;
    uint64_t term_names;
    decision decision;
    value_limits limits;
    policy policy;
    const object *trees;
    const object *biases;
    const void *factors;
    const void *formulas; /* NULL from a daemon that is too old to send them */
    const u32le *indices;
    const f64le *values;
    size_t count;
    size_t width;
} update;

static bool read_count(const object *delta, const char *key, uint64_t *value, fault *f) {
    return read_uint(object_get(delta, key), key, 0, UINT64_MAX, value, f);
}

static bool read_term_names(const object *list, uint64_t *names, fault *f) {
    bool ok = read_type(list, "terms", MSGPACK_OBJECT_ARRAY, f);
    for (uint32_t i = 0; ok && i < list->via.array.size; i++) {
        uint64_t name = 0;
        ok = read_uint(&list->via.array.ptr[i], "a term", 0, TERM_NAMES - 1, &name, f);
        *names |= (uint64_t)1 << name;
    }
    return ok;
}

static bool read_arrays(const object *delta, size_t stride, update *u, fault *f) {
    const void *indices = NULL;
    const void *values = NULL;
    size_t factor_count = 0;
    size_t value_count = 0;
    if (!read_elements(object_get(delta, "factors"), "factors", sizeof(double), &u->factors, &factor_count,
                       f) ||
        !read_elements(object_get(delta, "indices"), "indices", sizeof(uint32_t), &indices, &u->count, f) ||
        !read_elements(object_get(delta, "values"), "values", sizeof(double), &values, &value_count, f))
        return false;
    u->indices = indices;
    u->values = values;
    for (size_t i = 0; i < u->count; i++)
        u->width = size_max(u->width, (size_t)u->indices[i] + 1);
    return (u->width == 0 || check_index(u->width - 1, f)) &&
           ((factor_count == stride && value_count == u->count * stride) ||
            refuse(f, "the delta's arrays do not fit its terms"));
}

static bool read_formulas(const object *given, size_t columns, size_t terms, update *u, fault *f) {
    size_t count = 0;
    if (given == NULL)
        return true;
    if (!read_elements(given, "formulas", formula_bytes(terms), &u->formulas, &count, f))
        return false;
    return count == columns || refuse(f, "the delta's formulas do not fit its classes");
}

static bool read_update(const mirror *m, const object *delta, update *u, fault *f) {
    size_t columns = m->columns;
    *u = (update){.trees = object_get(delta, "trees"), .biases = object_get(delta, "bias")};
    if (!read_count(delta, "epoch", &u->epoch, f) || !read_count(delta, "version", &u->version, f) ||
        !read_count(delta, "examples", &u->examples, f))
        return false;
    if (!read_term_names(object_get(delta, "terms"), &u->term_names, f) ||
        !read_type(u->biases, "bias", MSGPACK_OBJECT_ARRAY, f))
        return false;
    if (!decision_read(&u->decision, delta, f))
        return false;
    if (classes_are_rewards(&m->classes) && !policy_read(&u->policy, delta, m->features.bits, f))
        return false;
    if (m->classes.kind == CLASSES_NUMBERS && !value_limits_read(&u->limits, delta, f))
        return false;
    if ((u->trees != NULL) != (m->trees != NULL))
        return refuse(f, "the delta is of another algorithm");
    if (u->biases->via.array.size != columns)
        return refuse(f, "the delta has other classes");
    size_t terms = (size_t)__builtin_popcountll(u->term_names);
    return read_arrays(delta, columns * terms, u, f) &&
           read_formulas(object_get(delta, "formulas"), columns, terms, u, f);
}

static void take_formulas(mirror *m, const update *u) {
    if (u->formulas != NULL && m->columns > 0) {
        memcpy(m->formulas.data, u->formulas, m->formulas.size);
        return;
    }
    const f64le *factors = u->factors;
    for (size_t k = 0; k < m->columns; k++) {
        formula *own = formula_of(m, k);
        object_as_number(&u->biases->via.array.ptr[k], &own->bias);
        own->divisor = 1;
        for (size_t j = 0; j < m->terms; j++)
            own->terms[j] = (term){.factor = *factors++};
    }
}

static bool take_update(mirror *m, const update *u, fault *f) {
    if (!copied_values_reserve(&m->copy, u->count, u->width))
        return fail_memory(f);
    if (m->trees != NULL && !copied_trees_prepare(m->trees, u->trees, f))
        return false;
    if (m->trees != NULL)
        copied_trees_take(m->trees, u->trees);
    size_t stride = m->copy.stride;
    take_formulas(m, u);
    for (size_t i = 0; i < u->count; i++)
        memcpy(copied_values_at(&m->copy, u->indices[i]), u->values + i * stride, stride * sizeof(double));
    m->epoch = u->epoch;
    m->version = u->version;
    m->examples = u->examples;
    m->decision = u->decision;
    m->limits = u->limits;
    m->policy = u->policy;
    return true;
}

static bool read_description(mirror *m, const object *whole, fault *f) {
    const object *list = object_get(whole, "classes");
    bool open = false;
    bool ok = feature_settings_read(&m->features, whole, f) &&
              read_bool(object_get(whole, "open"), "open", &open, f) &&
              read_bool(object_get(whole, "probabilities"), "probabilities", &m->gives_probabilities, f) &&
              read_type(list, "classes", MSGPACK_OBJECT_ARRAY, f);
    m->classes.kind = open ? CLASSES_OPEN : CLASSES_NAMED;
    for (uint32_t i = 0; ok && i < list->via.array.size; i++) {
        label y;
        ok = label_read(&list->via.array.ptr[i], "a class", &y, f) && classes_add(&m->classes, &y, f);
    }
    double which_task = 0;
    ok = ok && setting_read(&setting_task, whole, &which_task, f);
    if (which_task == TASK_REGRESS)
        m->classes.kind = CLASSES_NUMBERS;
    if (which_task == TASK_CHOOSE) {
        m->classes.kind = CLASSES_REWARDS;
        ok = ok && feature_settings_suit_bands(&m->features, f);
    }
    m->columns = classes_columns(&m->classes);
    return ok;
}

static bool add_trees(mirror *m, fault *f) {
    m->trees = calloc(1, sizeof *m->trees);
    if (m->trees == NULL)
        return fail_memory(f);
    m->trees->served.predicts_numbers = classes_are_numbers(&m->classes);
    return feature_settings_suit_trees(&m->features, f);
}

static bool fill(mirror *m, const object *whole, fault *f) {
    update u;
    if (!read_description(m, whole, f) || (object_get(whole, "trees") != NULL && !add_trees(m, f)))
        return false;
    if (!read_update(m, whole, &u, f))
        return false;
    m->term_names = u.term_names;
    m->terms = (size_t)__builtin_popcountll(u.term_names);
    /* Only the compact form can score a crossed row, whose indices do not rise. */
    bool is_compact = object_get(whole, "max_features") != NULL || classes_are_rewards(&m->classes);
    m->copy = (copied_values){m->columns * m->terms, is_compact};
    const object *given = object_get(whole, "lanes");
    bool in_lanes = true;
    if (given != NULL && !read_bool(given, "lanes", &in_lanes, f))
        return false;
    m->order = in_lanes ? SUM_IN_LANES : SUM_SERIAL;
    if (!buffer_grow_zeroed(&m->formulas, m->columns * formula_bytes(m->terms)))
        return fail_memory(f);
    return take_update(m, &u, f);
}

mirror *mirror_create(const object *whole, fault *f) {
    mirror *m = calloc(1, sizeof *m);
    if (m ? fill(m, whole, f) : fail_memory(f))
        return m;
    mirror_destroy(m);
    return NULL;
}

void mirror_destroy(mirror *m) {
    if (m == NULL)
        return;
    if (m->trees != NULL)
        copied_trees_fini(m->trees);
    free(m->trees);
    copied_values_fini(&m->copy);
    buffer_fini(&m->formulas);
    classes_fini(&m->classes);
    feature_settings_fini(&m->features);
    free(m);
}

bool mirror_has(const mirror *m, const object *message) {
    fault ignored;
    uint64_t epoch = 0;
    uint64_t version = 0;
    return read_count(message, "epoch", &epoch, &ignored) &&
           read_count(message, "version", &version, &ignored) && epoch == m->epoch && version <= m->version;
}

/* A delta holds present values, so it also fits any version between its two. */
bool mirror_apply(mirror *m, const object *delta, fault *f) {
    update u;
    uint64_t since = 0;
    return read_count(delta, "since", &since, f) && read_update(m, delta, &u, f) &&
           ((u.epoch == m->epoch && since <= m->version && u.term_names == m->term_names) ||
            refuse(f, "the delta does not continue from this version")) &&
           take_update(m, &u, f);
}

static scorer scorer_of(const mirror *m, size_t column) {
    const formula *own = formula_of(m, column);
    return (scorer){.values = m->copy.values + column * m->terms,
                    .stride = m->copy.stride,
                    .positions = m->copy.is_compact ? SIZE_MAX : m->copy.capacity,
                    .order = m->order,
                    .terms = own->terms,
                    .term_count = m->terms,
                    .bias = own->bias,
                    .divisor = own->divisor};
}

static void score_positions(const mirror *m, row x, double *scores) {
    for (size_t k = 0; k < m->columns; k++) {
        scorer s = scorer_of(m, k);
        scores[k] = scorer_score(&s, &x);
    }
}

static bool score_compact(const mirror *m, row x, double *scores) {
    uint32_t room[SHORT_ROW];
    uint32_t *positions = x.count <= SHORT_ROW ? room : malloc(x.count * sizeof *positions);
    if (positions == NULL)
        return false;
    copied_values_find(&m->copy, &x, positions);
    score_positions(m, (row){positions, x.values, x.count}, scores);
    if (positions != room)
        free(positions);
    return true;
}

bool mirror_score(const mirror *m, row x, double *scores) {
    if (!m->copy.is_compact)
        score_positions(m, x, scores);
    else if (!score_compact(m, x, scores))
        return false;
    const tree_ensemble *trees = m->trees ? &m->trees->served : NULL;
    if (classes_are_numbers(&m->classes))
        scores[0] = value_of(&m->limits, trees, &x, scores[0]);
    else if (trees != NULL)
        trees_score(trees, &x, scores, m->columns);
    return true;
}

static bool score_crossed(void *context, const row *crossed, double *score) {
    return score_compact(context, *crossed, score);
}

static double weight_of(void *context, uint32_t index) {
    const mirror *m = context;
    uint32_t position = 0;
    copied_values_find(&m->copy, &(row){&index, NULL, 1}, &position);
    scorer s = scorer_of(m, 0);
    return scorer_weight(&s, position);
}

bool mirror_appraise(const mirror *m, const batch *b, appraisal *out, fault *f) {
    action_scorer weights = {m->features.bits, score_crossed, weight_of, (void *)m};
    crossed_rows scratch = {0};
    bool ok = policy_check_work(&m->policy, b, &(size_t){0}, f) &&
              policy_appraise(&m->policy, b, 0, &weights, &scratch, out, f);
    crossed_rows_fini(&scratch);
    return ok;
}
