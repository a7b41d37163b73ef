#include "daemon/models/feedback/plan.h"

#include "daemon/models/feedback/key_record.h"

enum { ROWS_PER_CITED_PAGE = 16 }; /* on average. Reading a page takes as long as learning about so many. */

typedef struct {
    uint64_t position;
    key_state state;
} former_state;

plan plan_begin(const feedback_call *c, size_t lessons_allowed, fault *f) {
    feedback *fb = c->feedback;
    buffer_clear(&c->scratch->undo);
    lessons_recycle(&c->scratch->lessons);
    if (feedback_held(fb) == 0)
        classes_truncate(&fb->keys.label_texts, 0);
    plan p = {c,
              fb,
              settings_silence(&c->model->settings),
              .lessons_left = lessons_allowed,
              .steps_left = STEPS_AT_ONCE + lessons_allowed,
              .ok = true,
              .fault = f};
    p.saved = (savepoint){fb->unexpired, fb->frontier, fb->held,      fb->late,
                          fb->schedule,  fb->timing,   .log = fb->log};
    memcpy(p.saved.counts, fb->counts, sizeof fb->counts);
    return p;
}

static void restore_queue(fifo *queue, const fifo *saved) {
    queue->start = saved->start;
    queue->items.size = saved->items.size;
}

static void undo(const plan *p) {
    const savepoint *saved = &p->saved;
    feedback *fb = p->feedback;
    const buffer *changes = &p->call->scratch->undo;
    for (size_t i = BUFFER_COUNT(changes, former_state); i-- > 0;) {
        former_state former = BUFFER_ITEMS(changes, former_state)[i];
        key_table_set_state(&fb->keys, former.position, former.state);
    }
    fb->unexpired = saved->unexpired;
    fb->frontier = saved->frontier;
    restore_queue(&fb->held, &saved->held);
    restore_queue(&fb->late, &saved->late);
    fb->schedule = saved->schedule;
    fb->timing = saved->timing;
    memcpy(fb->counts, saved->counts, sizeof fb->counts);
    key_log_undo(&fb->log, &saved->log);
    lessons_recycle(&p->call->scratch->lessons);
}

void plan_set_state(plan *p, uint64_t position, key_state state) {
    feedback *fb = p->feedback;
    former_state former = {position, key_state_at(&fb->keys, position)};
    if (!p->ok)
        return;
    if (buffer_append(&p->call->scratch->undo, &former, sizeof former)) {
        key_table_set_state(&fb->keys, position, state);
        if (key_log_note_state(&fb->log, &fb->keys, position))
            return;
    }
    p->ok = fail_memory(p->fault);
}

/* A label may have been held since before a rollback took its class away. */
void plan_teach(plan *p, uint64_t position, const label *y, double weight, key_state afterwards) {
    bool can_learn =
        p->call->learns && !p->only_expires && task_check_target(&p->call->model->settings, y, &(fault){0});
    lesson l = {position, *y, weight, key_state_at(&p->feedback->keys, position) == KEY_LATE};
    if (!can_learn)
        p->feedback->counts[KEYS_UNLEARNED] += p->call->learns || afterwards == KEY_LABELLED;
    else if (!buffer_append(&p->call->scratch->lessons.list, &l, sizeof l))
        p->ok = fail_memory(p->fault);
    plan_set_state(p, position, afterwards);
}

void plan_hold(plan *p, uint64_t position, const label *y, double weight, key_state state) {
    feedback *fb = p->feedback;
    p->ok = p->ok && key_table_hold_label(&fb->keys, position, y, weight, p->fault);
    if (p->ok && !fifo_push(state == KEY_HELD ? &fb->held : &fb->late, &(uint32_t){(uint32_t)position},
                            sizeof(uint32_t)))
        p->ok = fail_memory(p->fault);
    plan_set_state(p, position, state);
}

static bool gather_rows(const feedback_call *c, fault *f) {
    feedback *fb = c->feedback;
    lessons *all = &c->scratch->lessons;
    size_t pages = 0;
    uint64_t page = 0;
    all->are_at_hand = fb->log.is_kept;
    for (size_t i = 0; i < lessons_count(all); i++) {
        lesson *l = &BUFFER_ITEMS(&all->list, lesson)[i];
        span parts;
        if (!key_rows_get(&fb->rows, l->position, &c->source, &parts, f))
            return false;
        if (!buffer_append(&all->parts, parts.data, parts.size))
            return fail_memory(f);
        l->end = all->parts.size;
        pages += fb->rows.last_page != page;
        page = fb->rows.last_page;
        all->are_at_hand &= l->position < fb->log.first_new;
        pace_spend(c->workspace->resources.pace, WORK_PER_LABEL);
    }
    all->are_at_hand &= pages * ROWS_PER_CITED_PAGE <= lessons_count(all);
    return true;
}

bool plan_carry_out(plan *p) {
    const feedback_call *c = p->call;
    lessons *all = &c->scratch->lessons;
    bool teaches = lessons_count(all) > 0;
    if (!p->ok ||
        (teaches && !(gather_rows(c, p->fault) && lessons_teach(all, c->model, c->workspace, p->fault)))) {
        undo(p);
        return false;
    }
    if (teaches && all->were_cited)
        key_log_note_citing(&p->feedback->log, p->feedback->unsettled);
    p->feedback->counts[KEYS_UNLEARNED] += lessons_count(all) - all->batch.count;
    p->feedback->changes += c->scratch->undo.size > 0 || p->feedback->frontier != p->saved.frontier;
    feedback_tidy(p->feedback);
    return true;
}
