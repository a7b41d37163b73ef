#include "daemon/engine/blame.h"

/* An alarm dates its trouble from a sample of the rows, and so up to about this many too late. */
enum { DOUBTFUL_EXAMPLES = 320 };

bool blame_is_of_learning(const entry *e, const model_alarm *a) {
    return a->kind != ALARM_KEYS && !a->is_of_predictions && model_examples(e->model) > a->since;
}

trouble blame_find_trouble(const entry *e) {
    trouble earliest = {.since = UINT64_MAX};
    buffer alarms = {0};
    entry_list_alarms(e, &alarms);
    for (size_t i = 0; i < BUFFER_COUNT(&alarms, model_alarm); i++) {
        const model_alarm *a = &BUFFER_ITEMS(&alarms, model_alarm)[i];
        if (blame_is_of_learning(e, a))
            earliest = (trouble){true, size_min(earliest.since, a->since)};
    }
    buffer_fini(&alarms);
    return earliest;
}

static bool is_candidate(const entry *e, const point *p, uint64_t most_examples) {
    return p->place.examples <= most_examples && !(p->marks & POINT_DURING_ALARM) &&
           lineage_descends_from(&e->model->lineage, model_examples(e->model), p->place);
}

/* Of two points at one count, a person would rather hear of the one that they named. */
static bool is_later(const point *a, const point *b) {
    if (a->place.examples != b->place.examples)
        return a->place.examples > b->place.examples;
    return point_is_named(a) != point_is_named(b) ? point_is_named(a) : a->last > b->last;
}

const point *blame_find_latest_ancestor(const entry *e, uint64_t most_examples) {
    const point *latest = NULL;
    DICT_EACH (point, p, &e->ledger.points)
        if (is_candidate(e, p, most_examples) && (latest == NULL || is_later(p, latest)))
            latest = p;
    return latest;
}

static bool is_safer(const point *a, const point *b) {
    if (point_is_named(a) != point_is_named(b))
        return point_is_named(a);
    return a->place.examples != b->place.examples ? a->place.examples < b->place.examples : a->last > b->last;
}

/* A point that lies within the doubt is trusted if something happened there: a person saved it, an operation
 * did, or a load began. It is then likely to be from just before the change that broke things. One that came
 * by the clock or by a count may as well be from just after, so it is the last resort. */
const point *blame_find_sound_point(const entry *e, trouble t) {
    const point *trusted = NULL;
    const point *by_chance = NULL;
    if (!t.is_found)
        return NULL;
    DICT_EACH (point, p, &e->ledger.points) {
        if (!is_candidate(e, p, t.since) || t.since - p->place.examples >= DOUBTFUL_EXAMPLES)
            continue;
        const point **safest =
            point_is_automatic(p) && !(p->marks & POINT_BEFORE_LOAD) ? &by_chance : &trusted;
        if (*safest == NULL || is_safer(p, *safest))
            *safest = p;
    }
    if (trusted != NULL)
        return trusted;
    const point *sure =
        t.since >= DOUBTFUL_EXAMPLES ? blame_find_latest_ancestor(e, t.since - DOUBTFUL_EXAMPLES) : NULL;
    return sure != NULL ? sure : by_chance;
}
