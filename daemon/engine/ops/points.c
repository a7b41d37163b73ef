/* Restore points. */
#include "daemon/engine/catalog/shadow_group.h"
#include "daemon/engine/durability/durability.h"
#include "daemon/engine/lifecycle/lifecycle.h"
#include "daemon/engine/ops/handlers.h"

static point *find_point(const call *c, span tag) {
    point *p = dict_find(&c->entry->ledger.points, tag);
    if (p == NULL)
        fault_set(c->fault, FAULT_NOT_FOUND, "the model %s has no restore point %s; stats lists them",
                  QUOTE(entry_name(c->entry)), QUOTE(tag));
    return p;
}

/* Former undo points have a limit of their own. */
static bool counts_towards_limit(const point *p) {
    return !point_is_automatic(p) && !point_is_former_undo(p);
}

static bool has_shadow_with_point(const entry *e, span tag) {
    for (size_t i = 0; i < e->shadow_count; i++)
        if (dict_find(&e->shadows[i]->ledger.points, tag) != NULL)
            return true;
    return false;
}

static bool add_point(call *c, span tag, bool may_replace) {
    const dict *points = &c->entry->ledger.points;
    const point *present = dict_find(points, tag);
    if (span_starts(tag, span_of(AUTOMATIC_PREFIX)))
        return refuse(c->fault,
                      "a tag that starts with \"" AUTOMATIC_PREFIX "\" is for automatic restore points");
    if (present == NULL && points_count(points, counts_towards_limit) >= MAX_RESTORE_POINTS)
        return fail(c->fault, FAULT_TOO_LARGE, "the model has the limit of %d restore points; delete one",
                    MAX_RESTORE_POINTS);
    if (may_replace || (present == NULL && !has_shadow_with_point(c->entry, tag)))
        return call_check_disk(c) && saving_save(c, tag, time(NULL), 0);
    if (present == NULL || !place_equal(present->place, model_place(c->entry->model)))
        return fail(c->fault, FAULT_MODEL_EXISTS,
                    "%sthe model %s already has a restore point %s; choose another tag, or overwrite it with "
                    "replace (--replace)",
                    present == NULL ? "a shadow of " : "", QUOTE(entry_name(c->entry)), QUOTE(tag));
    pack_bool(field(c->out, "duplicate"), true);
    return true;
}

static bool delete_point(call *c, span tag) {
    point *p = find_point(c, tag);
    return p != NULL && saving_delete(c, p);
}

bool op_save(call *c) {
    span tag = request_span(c->request, "tag");
    bool deleting = request_switch(c->request, "delete", false);
    bool may_replace = request_switch(c->request, "replace", false);
    if (!(deleting ? delete_point(c, tag) : add_point(c, tag, may_replace)))
        return false;
    pack_uint(field(c->out, "examples"), model_examples(c->entry->model));
    points_pack(&c->entry->ledger.points, field(c->out, "restore_points"));
    return true;
}

static model *restore_temporary(call *c, const point *p) {
    call_allow_reads(c, true);
    model *m = saving_restore(c, p);
    call_allow_reads(c, false);
    return m;
}

typedef struct {
    const point *of_shadowed;
    restored_shadows restored;
} rollback;

static bool restore_shadow(call *c, void *context) {
    rollback *r = context;
    const point *p = points_find_saved_with(&c->entry->ledger.points, r->of_shadowed);
    model *m = p ? restore_temporary(c, p) : NULL;
    r->restored.models[shadow_index(c->entry)] = m;
    return p == NULL || m != NULL;
}

bool op_rollback(call *c) {
    const point *p = find_point(c, request_span(c->request, "tag"));
    if (p == NULL || !call_needs_worker(c) || !pace_announce(&c->pace, SIZE_MAX, c->fault))
        return false;
    model *m = restore_temporary(c, p);
    if (m == NULL)
        return false;
    rollback r = {p};
    for_each_shadow(c, restore_shadow, &r);
    bool ok = replace_model(c, m, &r.restored);
    for (size_t i = 0; i < MAX_SHADOWS; i++)
        model_destroy(r.restored.models[i]);
    return ok;
}
