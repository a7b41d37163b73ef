/* Finds the restore point that an alarm should name: one from before the model began to learn bad data. All
 * of this is for the thread that has the entry. */
#include "daemon/engine/durability/durability.h"

/* An alarm estimates its onset from a sample of the rows, and may be this many examples late. For an error
 * that rises slowly it may be later still. */
enum { UNCERTAIN_EXAMPLES = 320, SLOW_RISE_EXAMPLES = 1000 };

typedef struct {
    bool is_found;
    bool is_only_in_error; /* no field's alarm helps to date it */
    uint64_t since;        /* about how many examples had been learned by then */
} onset;

bool alarm_is_from_learning(const entry *e, const model_alarm *a) {
    return a->kind != ALARM_KEYS && !a->is_of_predictions && model_examples(e->model) > a->since;
}

static onset find_earliest(const entry *e, const buffer *alarms) {
    onset earliest = {.is_only_in_error = true, .since = UINT64_MAX};
    BUFFER_EACH (const model_alarm, a, alarms)
        if (alarm_is_from_learning(e, a))
            earliest = (onset){true, earliest.is_only_in_error && a->field[0] == '\0',
                               size_min(earliest.since, a->since)};
    return earliest;
}

bool has_alarm_from_learning(const entry *e) {
    scoped_buffer alarms = {0};
    entry_list_alarms(e, &alarms);
    return find_earliest(e, &alarms).is_found;
}

static bool is_candidate(const entry *e, const point *p, onset t) {
    if (t.is_only_in_error && (p->marks & POINT_ERROR_RISING) &&
        t.since - p->place.examples < SLOW_RISE_EXAMPLES)
        return false;
    return p->place.examples <= t.since && !(p->marks & POINT_DURING_ALARM) &&
           lineage_descends_from(&e->model->lineage, model_examples(e->model), p->place);
}

/* Of two points at the same count of examples, one that a user named is preferred. */
static bool is_later(const point *a, const point *b) {
    if (a->place.examples != b->place.examples)
        return a->place.examples > b->place.examples;
    return point_is_named(a) != point_is_named(b) ? point_is_named(a) : a->last > b->last;
}

static const point *find_latest(const entry *e, onset t, uint64_t least_gap) {
    const point *latest = NULL;
    DICT_EACH (point, p, &e->ledger.points)
        if (is_candidate(e, p, t) && t.since - p->place.examples >= least_gap &&
            (latest == NULL || is_later(p, latest)))
            latest = p;
    return latest;
}

const point *safe_point_latest(const entry *e) {
    return find_latest(e, (onset){.since = UINT64_MAX}, 0);
}

static bool is_safer(const point *a, const point *b) {
    if (point_is_named(a) != point_is_named(b))
        return point_is_named(a);
    return a->place.examples != b->place.examples ? a->place.examples < b->place.examples : a->last > b->last;
}

/* A point within UNCERTAIN_EXAMPLES of the onset may lie on either side of it. It is trusted if a user or an
 * operation saved it, or a bulk load began there, since that event is the likely cause. A periodic point is
 * the last resort. */
const point *safe_point_before(const entry *e, const buffer *alarms) {
    onset t = find_earliest(e, alarms);
    const point *trusted = NULL;
    const point *periodic = NULL;
    if (!t.is_found)
        return NULL;
    DICT_EACH (point, p, &e->ledger.points) {
        if (!is_candidate(e, p, t) || t.since - p->place.examples >= UNCERTAIN_EXAMPLES)
            continue;
        const point **safest =
            point_is_automatic(p) && !(p->marks & POINT_BEFORE_LOAD) ? &periodic : &trusted;
        if (*safest == NULL || is_safer(p, *safest))
            *safest = p;
    }
    if (trusted != NULL)
        return trusted;
    const point *sure = find_latest(e, t, UNCERTAIN_EXAMPLES);
    return sure != NULL ? sure : periodic;
}
