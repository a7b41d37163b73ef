/* Undo points: the restore points that the daemon saves before it replaces a model, or cuts some of it away.
 *
 * The latest of each kind has a plain tag, such as "before-rollback". The one that it displaces is kept with
 * a number, as "before-rollback-1", unless another point or an export holds the same. */
#include "daemon/engine/durability/durability.h"

#include "daemon/engine/catalog/shadow_group.h"

/* A shadow that merely follows the call's model gets a new edition with every change to that, so then only
 * what it has learned counts. */
static bool is_only_copy(const call *c, const entry *e, const point *p) {
    bool (*is_same)(history_place, history_place) = e == c->entry ? place_equal : place_has_same_learning;
    if ((p->marks & POINT_AS_EXPORTED) || is_same(p->place, model_place(e->model)))
        return false;
    DICT_EACH (point, other, &e->ledger.points)
        if (other != p && !point_is_automatic(other) && is_same(p->place, other->place))
            return false;
    return true;
}

/* A stream's message is never refused for this, since every node must apply it. */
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

/* All get the same number, so that the shadows' points keep the same tag as the model's. */
static bool keep_displaced(call *c, const char *tag) {
    entry *saved[MAX_SHADOW_GROUP] = {c->entry};
    size_t count = c->entry->shadowed != NULL ? 1 : shadow_group_list(c->entry, saved);
    bool is_needed = false;
    uint64_t number = 1;
    for (size_t i = 0; i < count; i++) {
        const point *p = dict_find(&saved[i]->ledger.points, span_of(tag));
        is_needed |= p != NULL && is_only_copy(c, saved[i], p);
        number = size_max(number, points_last_number(&saved[i]->ledger.points, tag) + 1);
    }
    if (is_needed && !check_room(c))
        return false;
    for (size_t i = 0; is_needed && i < count; i++) {
        ledger *l = &saved[i]->ledger;
        const point *p = dict_find(&l->points, span_of(tag));
        if (p == NULL)
            continue;
        point kept = *p;
        kept.marks |= POINT_FORMER_UNDO;
        if (!ledger_save(l, &c->shared->journal, entry_name(saved[i]),
                         span_of(points_numbered_tag(tag, number).text), kept, c->fault))
            return false;
    }
    return true;
}

bool undo_save(call *c, const char *tag) {
    return call_needs_worker(c) && keep_displaced(c, tag) && saving_save(c, span_of(tag), time(NULL), 0);
}
