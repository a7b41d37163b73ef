#include "daemon/models/model.h"
#include "daemon/tasks/driving.h"

/* Some seconds, as for the other limits on a message. */
#define MOST_EXPLAINING_WORK ((size_t)1 << 32)

enum { REASON_BYTES = 94, OUTCOME_BYTES = 11, WORK_PER_WEIGHT = 256 };

size_t model_reply_bytes(const model *m, const batch *b, prediction_extras extras) {
    size_t bytes = m->estimator.task->reply_bytes(&m->estimator, b, extras.top);
    bytes += b->keys != NULL ? b->count * OUTCOME_BYTES : 0;
    if (extras.explained == 0 || b->targets.has_offers)
        return bytes;
    for (size_t i = 0; i < b->count; i++)
        bytes += ROW_BYTES + size_min(explained_features(&b->maker, i), extras.explained) * REASON_BYTES;
    return bytes + b->maker.names.size;
}

static size_t explaining_work(const predictor *p, size_t features) {
    return methods_of(p)->explaining_work ? methods_of(p)->explaining_work(p, features)
                                          : features * WORK_PER_WEIGHT;
}

static bool check_explaining(const estimator *e, const batch *b, pace *pace, fault *f) {
    const predictor *p = &e->predictor;
    if (b->targets.has_offers)
        return refuse(f, "a model that %s explains no single answer; features lists what it has learned",
                      e->task->form->activity);
    if (methods_of(p)->explain == NULL && methods_of(p)->weight == NULL)
        return refuse(f, "the algorithm %s cannot explain its answers", p->algorithm->name);
    size_t work = 0;
    size_t numbers = estimator_usual(e).count;
    for (size_t i = 0; i < b->count; i++) {
        size_t gaps = numbers - size_min(numbers, row_number_count(&b->rows[i]));
        work += explaining_work(p, explained_features(&b->maker, i) + gaps);
    }
    if (work > MOST_EXPLAINING_WORK)
        return fail(
            f, FAULT_TOO_LARGE,
            "explaining %zu examples is over the limit of work for a message; send about %zu at a time",
            b->count, size_max(b->count / (work / MOST_EXPLAINING_WORK + 1), 1));
    return pace_allows(pace, work, f);
}

static double weight_of(const void *context, uint32_t index, double) {
    const explained_score *s = context;
    return weight_of_index(s->weights, index, s->output);
}

static double usual_of(const void *context, uint32_t index) {
    const explained_score *s = context;
    const predictor *p = s->weights->predictor;
    if (methods_of(p)->describe == NULL || p->table.capacity == 0)
        return 0;
    return methods_of(p)->describe(p, table_position(&p->table, index), s->output).usual;
}

static bool explain_by_weights(const explained_score *s, explanation wanted) {
    return explain_example(wanted, (weight_source){weight_of, usual_of, s});
}

/* It is the highest score that is explained. */
static bool pack_explanations(const model *m, const batch *b, size_t most, workspace *w, buffer *out,
                              fault *f) {
    const predictor *p = &m->estimator.predictor;
    size_t outputs = estimator_served_outputs(&m->estimator);
    scoped_buffer gaps = {0};
    model_name_gaps(m, &gaps);
    pack_array(out, b->count);
    if (gaps.failed || !weight_view_begin(&w->weights, p))
        return fail_memory(f);
    for (size_t i = 0; i < b->count; i++) {
        if (outputs == 0) {
            pack_array(out, 0);
            continue;
        }
        size_t picked = class_picked(BUFFER_ITEMS(&w->scores, double) + i * outputs, outputs, false);
        explained_score s = {&w->weights, &w->scored_rows[i], &w->placement.rows[i], picked, outputs};
        if (!(methods_of(p)->explain ? methods_of(p)->explain : explain_by_weights)(
                &s, (explanation){&b->maker, i, most, out, &gaps, s.x}))
            return fail_memory(f);
        pace_spend(w->resources.pace, explaining_work(p, s.x->count));
        if (!pace_check_wanted(w->resources.pace, f))
            return false;
    }
    return true;
}

bool model_predict(const model *m, const batch *b, prediction_extras extras, workspace *w, fields *reply,
                   fault *f) {
    const estimator *e = &m->estimator;
    if (extras.explained > 0 && !check_explaining(e, b, w->resources.pace, f))
        return false;
    if (!e->task->predict(e, b, extras.top, w, reply, f))
        return false;
    pack_uint(field(reply, "version"), m->version);
    if (extras.explained > 0 &&
        !pack_explanations(m, b, extras.explained, w, field(reply, "explanations"), f))
        return false;
    return !reply->out->failed || fail_memory(f);
}
