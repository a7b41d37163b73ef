/* Renaming, merging and removing classes.
 *
 * Of the classes that merge, the one with the most examples keeps its column. That has learned to say no to
 * the others, so their knowledge is added to it. Each of K columns scores its own class at about +m and the
 * rest at about −m. So the K scores add up to (2 − K) m, and
 *
 *     score of A or B = score of A + score of B − (sum of all K scores) / (K − 2)
 *
 * is +m for either class and −m for the rest. That is linear, so it can be applied weight by weight. A class
 * with only a few examples, such as a slip of the pen, has no knowledge to add. */
#include "daemon/tasks/classify/classify.h"
#include "daemon/tasks/strengths.h"

#include <stdlib.h>

enum { FEWEST_TO_ADD = 20, SHARE_TO_ADD = 10 };

typedef struct {
    const uint32_t *destinations;
    size_t before; /* these two count classes */
    size_t after;
    uint32_t *heirs; /* for each class afterwards, the one whose column it keeps */
    bool *is_added;  /* for each class before, whether its column is added to its heir's */
    double *weights; /* room for one a class before */
    strengths served;
} merger;

static void choose_heirs(const estimator *e, merger *m) {
    const quality *q = &classifier_of(e)->quality;
    memset(m->heirs, 0xFF, m->after * sizeof *m->heirs);
    for (uint32_t k = 0; k < m->before; k++) {
        if (m->destinations[k] == CLASS_REMOVED)
            continue;
        uint32_t *heir = &m->heirs[m->destinations[k]];
        if (*heir == CLASS_REMOVED || class_examples(q, k) > class_examples(q, *heir))
            *heir = k;
    }
}

/* Says whether there is any. */
static bool choose_added(const estimator *e, merger *m) {
    const quality *q = &classifier_of(e)->quality;
    bool any = false;
    for (size_t k = 0; k < m->before; k++) {
        if (m->destinations[k] == CLASS_REMOVED || m->heirs[m->destinations[k]] == k)
            continue;
        size_t heir = m->heirs[m->destinations[k]];
        double needed = fmin(FEWEST_TO_ADD, class_examples(q, heir) / SHARE_TO_ADD);
        bool both_serve = !classify_holds_back(e, k) && !classify_holds_back(e, heir);
        m->is_added[k] = both_serve && class_examples(q, k) > needed;
        any |= m->is_added[k];
    }
    return any;
}

/* Applies the equation to `weights`, which are those of one feature, or with SIZE_MAX the biases. */
static void shift_heirs(estimator *e, const merger *m, size_t serving_count, size_t position) {
    double sum = 0;
    for (size_t k = 0; k < m->before; k++)
        sum += m->weights[k];
    column c = estimator_column(e);
    for (size_t k = 0; k < m->before; k++) {
        double amount = m->weights[k] - sum / (double)(serving_count - 2);
        if (!m->is_added[k] || amount == 0)
            continue;
        estimator_select(e, m->heirs[m->destinations[k]], &c);
        learner_shift(e->learner, &c, position == SIZE_MAX ? NULL : c.cells + position * e->learner->slots,
                      amount);
    }
}

static void add_knowledge(estimator *e, merger *m, pace *p) {
    size_t serving_count = 0;
    for (size_t k = 0; k < m->before; k++) {
        bool serves = !classify_holds_back(e, k);
        m->weights[k] = serves ? scorer_bias(strengths_scorer(&m->served, k)) : 0;
        serving_count += serves;
    }
    if (serving_count <= 2)
        return;
    shift_heirs(e, m, serving_count, SIZE_MAX);
    for (size_t position = 0; position < table_used(&e->table); position++) {
        for (size_t k = 0; k < m->before; k++)
            m->weights[k] = scorer_weight(strengths_scorer(&m->served, k), position);
        shift_heirs(e, m, serving_count, position);
        pace_spend(p, table_feature_work(&e->table));
    }
}

/* Rearranges a buffer that has `size` bytes for each class. */
static void pick_items(buffer *b, size_t size, const uint32_t *kept, size_t count, char *room) {
    if (b->size == 0)
        return;
    for (size_t k = 0; k < count; k++)
        memcpy(room + k * size, b->data + kept[k] * size, size);
    b->size = count * size;
    memcpy(b->data, room, b->size);
}

/* Two classes share one column, which is that of the second against the rest. */
static void move_classes(estimator *e, const merger *m, bool binary, void *room) {
    classifier *c = classifier_of(e);
    bool turns_binary = binary && !c->quality.binary;
    size_t columns = binary ? 1 : m->after;
    const uint32_t *kept = turns_binary ? &m->heirs[1] : m->heirs;
    table_pick_columns(&e->table, kept, columns, room);
    pick_items(&e->states, e->learner->state_bytes, kept, columns, room);
    pick_items(&c->young.backlogs, sizeof(backlog), m->heirs, m->after, room);
    sample_move_classes(&c->young.sample, m->destinations, m->after);
    quality_move_classes(&c->quality, m->destinations, m->after, binary, room);
    e->features = (feature_count){0};
    if (m->after == m->before)
        return;
    if (e->forest != NULL)
        forest_move_classes(e->forest, m->destinations, m->before, m->after);
    if (m->after == 0)
        c->young.examples_needed = 0;
    buffer_clear(&c->history.answers);
    c->history.oldest_answer = 0;
    c->drift = (drift){.beat_baseline = c->drift.beat_baseline};
    cutoff_start_afresh(&c->cutoff, e->live, binary);
}

bool classify_edit_classes(estimator *e, class_edit *edit, pace *p, fault *f) {
    merger m = {BUFFER_ITEMS(&edit->destinations, uint32_t), classes_count(e->classes),
                classes_count(&edit->after)};
    size_t largest_item = size_max(e->learner->state_bytes, sizeof(class_counters));
    m.heirs = calloc(m.before + 1, sizeof *m.heirs);
    m.is_added = calloc(m.before + 1, sizeof *m.is_added);
    m.weights = calloc(m.before + 1, largest_item); /* which then serves as room to rearrange things in */
    bool ok = m.heirs != NULL && m.is_added != NULL && m.weights != NULL && strengths_begin(&m.served, e);
    if (ok) {
        choose_heirs(e, &m);
        if (choose_added(e, &m))
            add_knowledge(e, &m, p);
        move_classes(e, &m, classes_are_binary(&edit->after), m.weights);
        classes_fini(e->classes);
        *e->classes = edit->after;
        edit->after = (classes){0};
    }
    strengths_fini(&m.served);
    free(m.weights);
    free(m.is_added);
    free(m.heirs);
    return ok || fail_memory(f);
}
