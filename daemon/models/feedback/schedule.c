/* The one place that decides when a label or a reward is learned.
 *
 * While a label's delay does not depend on its class (timing.h), it is learned at once. Otherwise labels are
 * held, and learned in the order of their predictions, which is a fair sample again. A frontier moves through
 * the keys in that order, and learns each held label as it passes. It stops at a key that has none, until:
 *
 * - Its label comes, or it expires.
 * - Silence stands for a label, and the key is as old as nearly all labels are when they come (patience.h).
 *   It is then presumed silent, and learned as such. So new things are learned after minutes, though keys
 *   wait for hours.
 * - Silence stands for nothing, and the slowest kind of label has come for the keys after it. It is passed
 *   over, and any label that it still gets is learned at once.
 *
 * A label that belies a presumption is learned as one more example, with a weight that makes up for the
 * first, much as by Yang and others (2021). Such late labels are all surprises, and would come in a run
 * whenever traffic pauses. So they take turns with the other keys. */
#include "daemon/models/feedback/plan.h"

enum {
    LESSONS_AT_ONCE = 256,
    FEWEST_TO_HOLD = 20, /* waiting keys. The order of fewer could do no harm. */
    NEIGHBOURS = 4,
    SLOW_LABELS_A_STEP = 64,
    MOST_LATE_IN_A_RUN = 8,
    RETRY_MS = 1000,
};

static void teach_held(plan *p, uint64_t position) {
    double weight = 0;
    label y = key_table_held_label(&p->feedback->keys, position, &weight);
    plan_teach(p, position, &y, weight, KEY_LABELLED);
    p->lessons_left--;
}

static bool can_go_on(const plan *p) {
    return p->ok && p->lessons_left > 0 && p->steps_left > 0;
}

/* Takes the first off a queue, and learns it if it is still in that state. */
static void teach_first(plan *p, fifo *queue, key_state state) {
    const key_table *keys = &p->feedback->keys;
    uint64_t position = key_table_widen(keys, *FIFO_ITEMS(queue, uint32_t), keys->end);
    FIFO_POP(queue, uint32_t);
    p->steps_left--;
    if (position != 0 && key_state_at(keys, position) == state)
        teach_held(p, position);
}

static bool owes_held(const feedback *fb) {
    return FIFO_COUNT(&fb->held, uint32_t) > 0 && !timing_is_unfair(&fb->timing);
}

static bool owes_late(const feedback *fb) {
    return FIFO_COUNT(&fb->late, uint32_t) > 0 && fb->schedule.late_allowance >= 1;
}

static int64_t age_ms(const feedback_call *c, uint64_t position) {
    return c->now_ms - key_time_at(&c->feedback->keys, position);
}

static bool is_overdue(const feedback_call *c, uint64_t position) {
    return (double)age_ms(c, position) >= 1000 * c->model->settings.key_seconds;
}

static void expire(plan *p, uint64_t position) {
    p->feedback->counts[KEYS_EXPIRED]++;
    if (p->silence == NULL || key_state_at(&p->feedback->keys, position) == KEY_PRESUMED) {
        plan_set_state(p, position, KEY_EXPIRED);
        return;
    }
    plan_teach(p, position, p->silence, 1, KEY_EXPIRED);
    p->lessons_left--;
}

static bool is_passed_over(const feedback *fb, const label *silence) {
    return silence == NULL && (double)fb->frontier < fb->schedule.overtaken;
}

static double frontier_wait_ms(const feedback *fb) {
    return patience_wait_ms(&fb->patience, &fb->keys, fb->frontier);
}

/* For the key at the frontier, which has no label. Says whether the frontier may move on. */
static bool pass_silent_key(plan *p) {
    feedback *fb = p->feedback;
    bool presumes = p->by_clock && !p->only_expires && fb->patience.key_ms > 0;
    if (p->by_clock && is_overdue(p->call, fb->frontier)) {
        expire(p, fb->frontier);
        p->has_expired = true;
    } else if (presumes && (double)age_ms(p->call, fb->frontier) >= frontier_wait_ms(fb)) {
        plan_teach(p, fb->frontier, p->silence, 1, KEY_PRESUMED);
        p->lessons_left--;
    } else {
        return is_passed_over(fb, p->silence);
    }
    return true;
}

/* Each key that has its turn makes room for twice the usual share of late labels. Where more than that have
 * piled up, they are spread evenly over the keys ahead. */
static void allow_late_labels(feedback *fb) {
    size_t late = FIFO_COUNT(&fb->late, uint32_t);
    double even = (double)(late + 1) / (double)(fb->keys.end - fb->frontier);
    double allowance = fb->schedule.late_allowance + fmax(even, 2 * LATE_SHARE * fb->patience.surprise_rate);
    fb->schedule.late_allowance = fmin(allowance, MOST_LATE_IN_A_RUN);
}

/* When the last labels of a batch come, all the others get their turns. That says nothing of their delays. */
static bool is_draining(const feedback *fb) {
    return fb->keys.in_state[KEY_HELD] > 16 * fb->keys.in_state[KEY_WAITING];
}

static bool move_frontier(plan *p) {
    feedback *fb = p->feedback;
    if (fb->frontier == fb->keys.end || (p->only_expires && !is_overdue(p->call, fb->frontier)))
        return false;
    key_state state = key_state_at(&fb->keys, fb->frontier);
    if (state == KEY_WAITING && !pass_silent_key(p))
        return false;
    if (state == KEY_HELD) {
        if (p->silence == NULL && (p->has_expired || !is_draining(fb)))
            timing_note_turn(&fb->timing, p->has_expired);
        teach_held(p, fb->frontier);
    }
    if (state != KEY_LATE)
        allow_late_labels(fb);
    fb->frontier++;
    p->steps_left--;
    return true;
}

/* Plans all that is due, as far as the plan's limits allow. */
static void release(plan *p) {
    feedback *fb = p->feedback;
    while (can_go_on(p)) {
        if (!p->only_expires && owes_held(fb)) {
            teach_first(p, &fb->held, KEY_HELD);
        } else if (!p->only_expires && owes_late(fb)) {
            fb->schedule.late_allowance -= 1;
            teach_first(p, &fb->late, KEY_LATE);
        } else if (!move_frontier(p)) {
            return;
        }
    }
}

/* What a label or a `cancel` comes to. For a key that takes it, that is `taken`. */
static key_count outcome_for(const feedback_call *c, named_key *found, key_count taken) {
    if (found->position == 0)
        return KEYS_UNKNOWN;
    key_state state = key_state_at(&c->feedback->keys, found->position);
    bool can_take = state == KEY_WAITING || (state == KEY_PRESUMED && taken == KEYS_LABELLED);
    if (can_take && !is_overdue(c, found->position))
        return taken;
    if (state == KEY_CANCELLED) {
        found->position = 0;
        return KEYS_CANCELLED;
    }
    return key_state_is_open(state) || state == KEY_EXPIRED ? KEYS_LATE : KEYS_REPEATED;
}

static bool says_silence(const model *m, const label *y) {
    const classes *known = &m->settings.classes;
    const label *silence = settings_silence(&m->settings);
    if (silence == NULL || m->settings.task->form->targets.has_amounts)
        return silence != NULL && y->amount == silence->amount;
    size_t index = classes_find(known, y);
    return index < classes_count(known) ? index == classes_find(known, silence) : label_equal(y, silence);
}

static double silent_share_before(const key_table *keys, uint64_t position) {
    size_t count = size_min(NEIGHBOURS, position - keys->first);
    size_t silent = 0;
    for (size_t i = 1; i <= count; i++) {
        key_state state = key_state_at(keys, position - i);
        silent += key_state_is_open(state) || state == KEY_EXPIRED;
    }
    return (double)silent / (double)size_max(count, 1);
}

/* Keys that came in one batch are all as old, so the label of one has overtaken none of the others. */
static uint64_t first_of_like_age(const feedback_call *c, uint64_t position) {
    int64_t age = age_ms(c, position);
    return age < 1000 ? position : key_table_first_after(&c->feedback->keys, c->now_ms - age - age / 16);
}

static void note_arrival(plan *p, uint64_t position, const label *y) {
    feedback *fb = p->feedback;
    schedule *s = &fb->schedule;
    label_arrival arrival = {y, fb->keys.end - 1 - position, age_ms(p->call, position) / 1000,
                             p->silence ? silent_share_before(&fb->keys, position) : 0};
    fb->log.has_timing = true;
    if (!timing_note_label(&fb->timing, p->call->model, &arrival))
        return;
    s->earliest_slow = s->slow_labels > 0 ? fmin(s->earliest_slow, (double)position) : (double)position;
    s->slow_labels += 1;
    if (s->slow_labels >= SLOW_LABELS_A_STEP) {
        s->overtaken =
            fmax(s->overtaken, fmin(s->earliest_slow, (double)first_of_like_age(p->call, position)));
        s->slow_labels = 0;
    }
}

static bool must_wait(const feedback *fb, uint64_t position) {
    if (position <= fb->frontier)
        return false;
    return fb->keys.in_state[KEY_HELD] > 0 ||
           (timing_is_unfair(&fb->timing) && fb->keys.in_state[KEY_WAITING] >= FEWEST_TO_HOLD);
}

static void take_label_for(plan *p, uint64_t position, const label *y, double weight) {
    feedback *fb = p->feedback;
    note_arrival(p, position, y);
    if (key_state_at(&fb->keys, position) != KEY_PRESUMED) {
        if (must_wait(fb, position))
            plan_hold(p, position, y, weight, KEY_HELD);
        else
            plan_teach(p, position, y, weight, KEY_LABELLED);
    } else if (says_silence(p->call->model, y)) {
        plan_set_state(p, position, KEY_LABELLED);
    } else {
        fb->counts[KEYS_CORRECTED]++;
        plan_hold(p, position, y, weight, KEY_LATE);
    }
}

static double surprise_of(const model *m, const label *y) {
    return says_silence(m, y) ? 0 : timing_surprise_weight(m, y);
}

/* A `cancel` that comes after its key was presumed counts too, so that the wait grows to cover the next. */
static void note_answers(const feedback_call *c, const batch *b) {
    feedback *fb = c->feedback;
    for (size_t i = 0; fb->patience.key_ms > 0 && i < b->count; i++) {
        const named_key *found = &feedback_found(c)[i];
        bool is_too_late = !b->labelled && found->outcome == KEYS_LATE && !is_overdue(c, found->position);
        if (found->position != 0 &&
            (is_too_late || found->outcome == (b->labelled ? KEYS_LABELLED : KEYS_CANCELLED)))
            patience_note_answer(&fb->patience, age_ms(c, found->position),
                                 b->labelled ? surprise_of(c->model, &b->labels[i]) : 1, c->now_ms);
    }
}

/* A thread that cannot afford all that a message sets free declines it, so that none of that waits for the
 * clock. */
static bool take_answers(const feedback_call *c, const batch *b, size_t *taken, fault *f) {
    pace *own_pace = c->workspace->resources.pace;
    key_count wanted = b->labelled ? KEYS_LABELLED : KEYS_CANCELLED;
    if (!pace_allows(own_pace, b->count * WORK_PER_LABEL, f) || !feedback_look_up(c, b, f))
        return false;
    plan p = plan_begin(c, size_max(b->count, LESSONS_AT_ONCE), f);
    for (size_t i = 0; p.ok && i < b->count; i++) {
        named_key *found = &feedback_found(c)[i];
        found->outcome = outcome_for(c, found, wanted);
        if (found->outcome != wanted || found->position == 0)
            continue;
        if (b->labelled)
            take_label_for(&p, found->position, &b->labels[i], batch_weight(b, i));
        else
            plan_set_state(&p, found->position, KEY_CANCELLED);
        *taken += 1;
        release(&p);
        pace_spend(own_pace, WORK_PER_LABEL);
    }
    if (p.ok && !can_go_on(&p) && pace_is_limited(own_pace))
        p.ok = pace_decline(own_pace, f);
    if (!plan_carry_out(&p))
        return false;
    note_answers(c, b);
    return true;
}

bool feedback_label(const feedback_call *c, const batch *b, fields *reply, fault *f) {
    for (size_t i = 0; i < b->count; i++) {
        label y = batch_label(b, i);
        if (!task_check_target(&c->model->settings, &y, f))
            return batch_blame_label(b, i, f);
    }
    size_t taken = 0;
    if (!take_answers(c, b, &taken, f))
        return false;
    pack_uint(field(reply, "learned"), taken);
    pack_uint(field(reply, "version"), c->model->version);
    feedback_report_outcomes(c, reply);
    return true;
}

bool feedback_cancel(const feedback_call *c, const batch *b, fields *reply, fault *f) {
    if (!take_answers(c, b, &(size_t){0}, f))
        return false;
    feedback_report_outcomes(c, reply);
    return true;
}

static void expire_behind_frontier(plan *p) {
    feedback *fb = p->feedback;
    for (; can_go_on(p) && fb->unexpired < fb->frontier; fb->unexpired++, p->steps_left--) {
        if (!key_state_is_open(key_state_at(&fb->keys, fb->unexpired)))
            continue;
        if (!is_overdue(p->call, fb->unexpired))
            return;
        expire(p, fb->unexpired);
    }
}

static bool follow_the_clock(const feedback_call *c, bool only_expires, fault *f) {
    plan p = plan_begin(c, LESSONS_AT_ONCE, f);
    p.by_clock = true;
    p.only_expires = only_expires;
    expire_behind_frontier(&p);
    release(&p);
    return plan_carry_out(&p);
}

/* However a key was settled, it is remembered for key_seconds after that, and so for twice that after its
 * prediction. */
static void forget_old_keys(const feedback_call *c) {
    feedback *fb = c->feedback;
    int64_t kept_ms = 2 * (int64_t)ceil(1000 * c->model->settings.key_seconds);
    if (fb->keys.first == fb->unsettled || age_ms(c, fb->keys.first) < kept_ms)
        return;
    uint64_t first = size_min(key_table_first_after(&fb->keys, c->now_ms - kept_ms), fb->unsettled);
    key_table_forget(&fb->keys, size_min(first, fb->keys.first + STEPS_AT_ONCE));
    fb->changes++;
    feedback_tidy(fb);
}

bool feedback_advance(const feedback_call *c, fault *f) {
    feedback *fb = c->feedback;
    if (patience_next_review_ms(&fb->patience) <= c->now_ms) {
        patience_review(&fb->patience, &fb->keys, timing_usual_surprise_rate(c->model));
        fb->changes++;
        fb->log.has_patience = true;
    }
    bool ok = follow_the_clock(c, false, f);
    const pace *own_pace = c->workspace->resources.pace;
    if (!ok && (own_pace == NULL || !own_pace->declined)) {
        uint64_t frontier = fb->frontier;
        if (f->code != FAULT_OUT_OF_MEMORY)
            follow_the_clock(c, true, &(fault){0});
        fb->retry_ms = fb->frontier == frontier ? c->now_ms + RETRY_MS : 0;
    }
    forget_old_keys(c);
    return ok;
}

int64_t feedback_next_due_ms(const feedback *fb, const settings *s) {
    if (fb == NULL || key_table_count(&fb->keys) == 0)
        return INT64_MAX;
    const key_table *keys = &fb->keys;
    double key_ms = ceil(1000 * s->key_seconds);
    double due_ms = (double)patience_next_review_ms(&fb->patience);
    if (keys->first < fb->unsettled)
        due_ms = fmin(due_ms, (double)key_time_at(keys, keys->first) + 2 * key_ms);
    if (fb->unexpired < fb->frontier)
        due_ms = fmin(due_ms, (double)key_time_at(keys, fb->unexpired) + key_ms);
    if (fb->frontier < keys->end) {
        double wait_ms = fb->patience.key_ms > 0 ? fmin(frontier_wait_ms(fb), key_ms) : key_ms;
        bool stops =
            key_state_at(keys, fb->frontier) == KEY_WAITING && !is_passed_over(fb, settings_silence(s));
        due_ms = stops ? fmin(due_ms, (double)key_time_at(keys, fb->frontier) + wait_ms) : 0;
    }
    if (owes_held(fb) || owes_late(fb))
        due_ms = 0;
    return due_ms < 0x1p62 ? (int64_t)(fmax(due_ms, (double)fb->retry_ms) - fb->schedule.clock_offset_ms)
                           : INT64_MAX;
}

bool feedback_relabel(const feedback_call *c, const classes *before, const uint32_t *destinations, fault *f) {
    feedback *fb = c->feedback;
    plan p = plan_begin(c, 0, f);
    for (uint64_t position = fb->unsettled; p.ok && position < fb->keys.end; position++) {
        key_state state = key_state_at(&fb->keys, position);
        if (!key_state_has_label(state))
            continue;
        double weight = 0;
        label y = key_table_held_label(&fb->keys, position, &weight);
        size_t index = before ? classes_find(before, &y) : 0;
        if (before != NULL && index == classes_count(before))
            continue;
        if (before == NULL || destinations[index] == CLASS_REMOVED) {
            fb->counts[KEYS_UNLEARNED]++;
            state = KEY_LABELLED;
        } else {
            const label *renamed = classes_label(&c->model->settings.classes, destinations[index]);
            p.ok = key_table_hold_label(&fb->keys, position, renamed, weight, f);
        }
        plan_set_state(&p, position, state);
    }
    return plan_carry_out(&p);
}

bool feedback_expire_presumed(const feedback_call *c, fault *f) {
    feedback *fb = c->feedback;
    plan p = plan_begin(c, 0, f);
    for (uint64_t position = fb->unexpired; p.ok && position < fb->keys.end; position++)
        if (key_state_at(&fb->keys, position) == KEY_PRESUMED)
            expire(&p, position);
    return plan_carry_out(&p);
}
