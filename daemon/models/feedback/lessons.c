#include "daemon/models/feedback/lessons.h"

enum { WORK_PER_DECODED_BYTE = 2 };

static void each_buffer(lessons *all, void (*act)(buffer *)) {
    buffer *own[] = {&all->list, &all->parts, &all->judgements, &all->paired, &all->positions};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        act(own[i]);
}

void lessons_recycle(lessons *all) {
    each_buffer(all, buffer_recycle);
    decoded_rows_recycle(&all->rows);
    batch_recycle(&all->batch);
}

void lessons_fini(lessons *all) {
    each_buffer(all, buffer_fini);
    decoded_rows_fini(&all->rows);
    batch_fini(&all->batch);
}

static lesson *lesson_at(const lessons *all, size_t i) {
    return &BUFFER_ITEMS(&all->list, lesson)[i];
}

static bool decode(lessons *all, const model *m, pace *p, fault *f) {
    decoded_rows_recycle(&all->rows);
    for (size_t i = 0, start = 0; i < lessons_count(all); start = lesson_at(all, i++)->end) {
        lesson *l = lesson_at(all, i);
        span found = {0};
        span parts = {buffer_span(&all->parts).data + start, l->end - start};
        l->by = served_find(m, parts, &found);
        l->is_first = found.data == served_first(parts).data;
        if (l->by != SERVED_UNREADABLE && !take_row(&found, true, &all->rows))
            return decoded_rows_blame(&all->rows, "the row of a key", f);
        pace_spend(p, (l->end - start) * WORK_PER_DECODED_BYTE);
    }
    return true;
}

/* Scores that are not the model's own, or are of other classes than it has now, cannot judge it. A choice has
 * no scores, and its memo says how it was drawn. */
static void disown(prediction *p) {
    static const double no_score = NAN;
    if (p->score_count > 0)
        *p = (prediction){p->x, &no_score, 1};
}

static double weight_for(const model *m, const lesson *l, const prediction *served) {
    const estimator *e = &m->estimator;
    if (!l->corrects || e->task->correction_weight == NULL)
        return l->weight;
    return fmin(l->weight * e->task->correction_weight(e, served, &l->y), (double)FLT_MAX);
}

/* A replay takes each key's first part as it is. NULL unless that is what the model learns. */
static const uint64_t *list_positions(lessons *all) {
    buffer_clear(&all->positions);
    for (size_t i = 0; i < lessons_count(all); i++) {
        const lesson *l = lesson_at(all, i);
        if (l->by != SERVED_BY_ITSELF || !l->is_first ||
            !buffer_append(&all->positions, &l->position, sizeof l->position))
            return NULL;
    }
    return BUFFER_ITEMS(&all->positions, uint64_t);
}

static bool learn_readable(lessons *all, model *m, bool may_cite, workspace *w, fault *f) {
    batch_recycle(&all->batch);
    if (!decode(all, m, w->resources.pace, f))
        return false;
    prediction *served = decoded_rows_end(&all->rows);
    for (size_t i = 0; i < lessons_count(all); i++) {
        const lesson *l = lesson_at(all, i);
        if (l->by == SERVED_BY_ANOTHER)
            disown(&served[all->batch.count]);
        if (l->by != SERVED_UNREADABLE)
            batch_add(&all->batch, &served[all->batch.count].x, &l->y,
                      weight_for(m, l, &served[all->batch.count]));
    }
    w->key_positions = may_cite ? list_positions(all) : NULL;
    all->were_cited = w->key_positions != NULL;
    bool ok = batch_end(&all->batch) ? model_learn(m, &all->batch, served, w, f) : fail_memory(f);
    w->key_positions = NULL;
    return ok;
}

bool lessons_teach(lessons *all, model *m, workspace *w, fault *f) {
    size_t judged = w->lists_judgements ? lessons_count(all) : 0;
    judgement *each = buffer_renew(&all->judgements, judged * sizeof *each);
    if (each == NULL)
        return fail_memory(f);
    if (!learn_readable(all, m, all->are_at_hand, w, f))
        return false;
    for (size_t i = 0, learned = 0; i < judged; i++)
        each[i] = lesson_at(all, i)->by == SERVED_UNREADABLE
                      ? (judgement){1, NAN}
                      : BUFFER_ITEMS(&w->judgements, judgement)[learned++];
    return true;
}

bool lessons_teach_shadow(lessons *all, model *shadow, workspace *w, fault *f) {
    judgement *others = buffer_renew(&all->paired, lessons_count(all) * sizeof *others);
    if (others == NULL)
        return fail_memory(f);
    if (!learn_readable(all, shadow, false, w, f))
        return false;
    for (size_t i = 0, learned = 0; i < lessons_count(all); i++)
        if (lesson_at(all, i)->by != SERVED_UNREADABLE)
            others[learned++] = BUFFER_ITEMS(&all->judgements, judgement)[i];
    comparison_add(&shadow->trial.comparison, BUFFER_ITEMS(&w->judgements, judgement), others,
                   all->batch.count);
    return true;
}
