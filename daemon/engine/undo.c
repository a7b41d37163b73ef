#include "daemon/engine/undo.h"

#include "daemon/engine/family.h"
#include "daemon/engine/saving.h"

#include <time.h>

/* A shadow's edition follows every change to the other model, so only what it has learned counts. */
static bool holds_the_same(const entry *e, history_place a, history_place b) {
    return e->shadowed != NULL ? place_has_same_learning(a, b) : place_equal(a, b);
}

static bool is_only_copy(const entry *e, const point *p) {
    if ((p->marks & POINT_AS_EXPORTED) || holds_the_same(e, p->place, model_place(e->model)))
        return false;
    DICT_EACH (point, other, &e->ledger.points)
        if (other != p && !point_is_automatic(other) && holds_the_same(e, p->place, other->place))
            return false;
    return true;
}

/* Every node must do as a stream says, so that is never refused. */
static bool check_room(const call *c) {
    if (c->job->source == FROM_STREAM ||
        points_count(&c->entry->ledger.points, point_is_former_undo) < MAX_RESTORE_POINTS)
        return true;
    return fail(
        c->fault, FAULT_TOO_LARGE,
        "the model keeps the limit of %d earlier undo points, whose tags start with \"before-\" and end "
        "in a number; delete one",
        MAX_RESTORE_POINTS);
}

/* All get the same number, so that the shadows' points stay twins of the model's. */
static bool keep_displaced(call *c, const char *tag) {
    entry *saved[MAX_FAMILY] = {c->entry};
    size_t count = c->entry->shadowed != NULL ? 1 : family_list(c->entry, saved);
    bool is_needed = false;
    uint64_t number = 1;
    for (size_t i = 0; i < count; i++) {
        const point *p = dict_find(&saved[i]->ledger.points, span_of(tag));
        is_needed |= p != NULL && is_only_copy(saved[i], p);
        number = size_max(number, points_last_number(&saved[i]->ledger.points, tag) + 1);
    }
    if (is_needed && !check_room(c))
        return false;
    for (size_t i = 0; is_needed && i < count; i++) {
        ledger *l = &saved[i]->ledger;
        const point *p = dict_find(&l->points, span_of(tag));
        if (p != NULL && !ledger_save(l, &c->shared->journal, entry_name(saved[i]),
                                      span_of(points_numbered_tag(tag, number).text), *p, c->fault))
            return false;
    }
    return true;
}

bool undo_save(call *c, const char *tag) {
    return call_needs_worker(c) && keep_displaced(c, tag) && saving_save(c, span_of(tag), time(NULL));
}
