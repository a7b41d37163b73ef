/* Adding, renaming, merging and removing classes.
 *
 * Of the classes that merge, the one with the most examples is the heir, and the predictor adds to it what
 * the others know. A class with only a few examples, such as a slip of the pen, has no knowledge to add. */
#include "daemon/tasks/classify/classify.h"

enum { FEWEST_TO_ADD = 20, SHARE_TO_ADD = 10 };

/* The class joins the list last, since making room for its output can pause for predictions. */
bool classify_add_class(estimator *e, const label *y, resources r, fault *f) {
    classifier *c = classifier_of(e);
    predictor *p = &e->predictor;
    size_t count = p->outputs;
    size_t unused = e->unused_outputs;
    bool ok = resources_take(r, sizeof(label) + sizeof(backlog) + 2 * sizeof(class_counters), f);
    if (ok && !(buffer_grow_zeroed(&c->young.backlogs, (count + 1) * sizeof(backlog)) &&
                quality_set_classes(&c->quality, count + 1) &&
                buffer_grow_zeroed(&p->held, (count + 1) * sizeof(bool))))
        ok = fail_memory(f);
    ok = ok && predictor_set_outputs(p, count + 1, r, f) && classes_add(&e->settings->classes, y, f);
    if (!ok)
        classify_drop_classes(e, count);
    e->unused_outputs = unused + ok;
    return ok;
}

void classify_drop_classes(estimator *e, size_t kept) {
    classes_truncate(&e->settings->classes, kept);
    predictor_set_outputs(&e->predictor, kept, (resources){0}, NULL);
    quality_set_classes(&classifier_of(e)->quality, kept);
    buffer *backlogs = &classifier_of(e)->young.backlogs;
    backlogs->size = size_min(backlogs->size, kept * sizeof(backlog));
    classify_hold_back(e);
    e->unused_outputs = 0;
}

size_t classify_hold_back(estimator *e) {
    const classifier *c = classifier_of(e);
    buffer *held = &e->predictor.held;
    held->size = BUFFER_COUNT(&c->young.backlogs, backlog) * sizeof(bool);
    size_t first = SIZE_MAX;
    for (size_t k = BUFFER_COUNT(held, bool); k-- > 0;) {
        BUFFER_ITEMS(held, bool)[k] = young_is_held(&c->young, &c->quality, k);
        first = BUFFER_ITEMS(held, bool)[k] ? k : first;
    }
    return first;
}

static void find_heirs(const estimator *e, const class_moves *m, uint32_t *heirs, bool *is_added) {
    const quality *q = &classifier_of(e)->quality;
    memset(heirs, 0xFF, m->after * sizeof *heirs);
    for (uint32_t k = 0; k < m->before; k++) {
        if (m->destinations[k] == CLASS_REMOVED)
            continue;
        uint32_t *heir = &heirs[m->destinations[k]];
        if (*heir == CLASS_REMOVED || class_examples(q, k) > class_examples(q, *heir))
            *heir = k;
    }
    for (size_t k = 0; k < m->before; k++) {
        if (m->destinations[k] == CLASS_REMOVED || heirs[m->destinations[k]] == k)
            continue;
        size_t heir = heirs[m->destinations[k]];
        bool both_serve =
            !predictor_holds_back(&e->predictor, k) && !predictor_holds_back(&e->predictor, heir);
        is_added[k] =
            both_serve && class_examples(q, k) > fmin(FEWEST_TO_ADD, class_examples(q, heir) / SHARE_TO_ADD);
    }
}

/* Once the predictor has moved. It cannot fail, and does not pause. */
static void follow_predictor(estimator *e, const class_moves *m, class_counters *room) {
    classifier *c = classifier_of(e);
    predictor *p = &e->predictor;
    p->is_binary = m->turns_binary;
    p->outputs = p->is_binary ? 1 : m->after;
    buffer_pick(&c->young.backlogs, sizeof(backlog), m->heirs, m->after, room);
    sample_move_classes(&c->young.sample, m->destinations, m->after);
    quality_move_classes(&c->quality, m->destinations, m->after, p->is_binary, room);
    if (m->after == 0)
        c->young.examples_needed = 0;
    classify_hold_back(e);
    buffer_clear(&c->history.answers);
    c->history.oldest_answer = 0;
    e->features = (feature_count){0};
    e->drift = (drift){.beat_baseline = e->drift.beat_baseline};
    cutoff_start_afresh(&c->cutoff, &e->settings->live, p->is_binary);
}

static bool move_classes(estimator *e, class_moves m, pace *pace, fault *f) {
    predictor *p = &e->predictor;
    if (methods_of(p)->move_classes == NULL)
        return refuse(f, "the algorithm %s can rename classes, but not merge or remove them",
                      p->algorithm->name);
    uint32_t *heirs = calloc(m.before, sizeof *heirs);
    bool *is_added = calloc(m.before, sizeof *is_added);
    class_counters *room = calloc(m.before, sizeof *room);
    bool ok = (heirs != NULL && is_added != NULL && room != NULL) || fail_memory(f);
    if (ok)
        find_heirs(e, &m, heirs, is_added);
    m.heirs = heirs;
    m.is_added = is_added;
    ok = ok && methods_of(p)->move_classes(p, &m, pace, f);
    if (ok)
        follow_predictor(e, &m, room);
    free(room);
    free(is_added);
    free(heirs);
    return ok;
}

/* Classes that are only renamed keep their places. */
bool classify_edit_classes(estimator *e, class_edit *edit, pace *p, fault *f) {
    class_moves m = {classes_count(&e->settings->classes), classes_count(&edit->after),
                     BUFFER_ITEMS(&edit->destinations, uint32_t),
                     .turns_binary = classes_are_binary(&edit->after)};
    if (m.after != m.before && !move_classes(e, m, p, f))
        return false;
    scatter_fini(&classifier_of(e)->scatter);
    classifier_of(e)->scatter = (scatter){0};
    classes_fini(&e->settings->classes);
    e->settings->classes = edit->after;
    edit->after = (classes){0};
    return true;
}
