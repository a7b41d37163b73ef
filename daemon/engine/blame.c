#include "daemon/engine/blame.h"

/* An alarm dates its trouble from a sample of the rows, and so up to about this many too late. An error that
 * rises only mildly can be dated later still. */
enum { DOUBTFUL_EXAMPLES = 320, SLOW_RISE_EXAMPLES = 1000 };

bool blame_is_of_learning(const entry *e, const model_alarm *a) {
    return a->kind != ALARM_KEYS && !a->is_of_predictions && model_examples(e->model) > a->since;
}

trouble blame_find_trouble(const entry *e) {
    trouble earliest = {.is_only_in_error = true, .since = UINT64_MAX};
    buffer alarms = {0};
    entry_list_alarms(e, &alarms);
    for (size_t i = 0; i < BUFFER_COUNT(&alarms, model_alarm); i++) {
        const model_alarm *a = &BUFFER_ITEMS(&alarms, model_alarm)[i];
        if (blame_is_of_learning(e, a))
            earliest = (trouble){true, earliest.is_only_in_error && a->field[0] == '\0',
                                 size_min(earliest.since, a->since)};
    }
    buffer_fini(&alarms);
    return earliest;
}

static bool is_candidate(const entry *e, const point *p, trouble t) {
    if (t.is_only_in_error && (p->marks & POINT_ERROR_RISING) &&
        t.since - p->place.examples < SLOW_RISE_EXAMPLES)
        return false;
    return p->place.examples <= t.since && !(p->marks & POINT_DURING_ALARM) &&
           lineage_descends_from(&e->model->lineage, model_examples(e->model), p->place);
}

/* Of two points at one count, a person would rather hear of the one that they named. */
static bool is_later(const point *a, const point *b) {
    if (a->place.examples != b->place.examples)
        return a->place.examples > b->place.examples;
    return point_is_named(a) != point_is_named(b) ? point_is_named(a) : a->last > b->last;
}

static const point *find_latest(const entry *e, trouble t, uint64_t least_gap) {
    const point *latest = NULL;
    DICT_EACH (point, p, &e->ledger.points)
        if (is_candidate(e, p, t) && t.since - p->place.examples >= least_gap &&
            (latest == NULL || is_later(p, latest)))
            latest = p;
    return latest;
}

const point *blame_find_latest_ancestor(const entry *e) {
    return find_latest(e, (trouble){.since = UINT64_MAX}, 0);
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
        if (!is_candidate(e, p, t) || t.since - p->place.examples >= DOUBTFUL_EXAMPLES)
            continue;
        const point **safest =
            point_is_automatic(p) && !(p->marks & POINT_BEFORE_LOAD) ? &by_chance : &trusted;
        if (*safest == NULL || is_safer(p, *safest))
            *safest = p;
    }
    if (trusted != NULL)
        return trusted;
    const point *sure = find_latest(e, t, DOUBTFUL_EXAMPLES);
    return sure != NULL ? sure : by_chance;
}
