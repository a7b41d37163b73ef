#include "daemon/engine/durability/safe_points.h"

/* An alarm dates its trouble from a sample of the rows, and so up to about this many too late. An error that
 * rises only mildly can be dated later still. */
enum { DOUBTFUL_EXAMPLES = 320, SLOW_RISE_EXAMPLES = 1000 };

typedef struct {
    bool is_found;
    bool is_only_in_error; /* no field's alarm helps to date it */
    uint64_t since;        /* about how many examples had been learned by then */
} trouble;

bool alarm_is_from_learning(const entry *e, const model_alarm *a) {
    return a->kind != ALARM_KEYS && !a->is_of_predictions && model_examples(e->model) > a->since;
}

static trouble find_earliest(const entry *e, const buffer *alarms) {
    trouble earliest = {.is_only_in_error = true, .since = UINT64_MAX};
    for (size_t i = 0; i < BUFFER_COUNT(alarms, model_alarm); i++) {
        const model_alarm *a = &BUFFER_ITEMS(alarms, model_alarm)[i];
        if (alarm_is_from_learning(e, a))
            earliest = (trouble){true, earliest.is_only_in_error && a->field[0] == '\0',
                                 size_min(earliest.since, a->since)};
    }
    return earliest;
}

bool has_alarm_from_learning(const entry *e) {
    buffer alarms = {0};
    entry_list_alarms(e, &alarms);
    bool is_found = find_earliest(e, &alarms).is_found;
    buffer_fini(&alarms);
    return is_found;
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

const point *safe_point_latest(const entry *e) {
    return find_latest(e, (trouble){.since = UINT64_MAX}, 0);
}

static bool is_safer(const point *a, const point *b) {
    if (point_is_named(a) != point_is_named(b))
        return point_is_named(a);
    return a->place.examples != b->place.examples ? a->place.examples < b->place.examples : a->last > b->last;
}

/* A point within DOUBTFUL_EXAMPLES of the trouble may be from before it or after it. It is trusted if a
 * person or an operation saved it, or a load began there, since that event is likely to be what broke things.
 * One that came by the clock or by a count is the last resort. */
const point *safe_point_before(const entry *e, const buffer *alarms) {
    trouble t = find_earliest(e, alarms);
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
