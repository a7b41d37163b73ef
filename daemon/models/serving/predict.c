#include "daemon/models/model.h"
#include "proto/scoring/linear/explain.h"

/* Some seconds, as for the other limits on a message. */
#define MOST_EXPLAINING_WORK ((size_t)1 << 32)

/* The most that each part of a reply takes as msgpack, beside any label or name in it. */
enum { NUMBER_BYTES = 9, ROW_BYTES = 12, RANK_BYTES = 32, REASON_BYTES = 68, OUTCOME_BYTES = 11 };

typedef struct {
    const estimator *estimator;
    forest_question question; /* of which a linear model needs only the column */
} explained_score;

static double weight_of(void *context, uint32_t feature_index) {
    const explained_score *s = context;
    return estimator_weight(s->estimator, s->question.column, feature_index);
}

static double contribution_of(void *context, uint32_t feature_index, double value) {
    const explained_score *s = context;
    return forest_contribution(s->estimator->forest, &s->question, feature_index, value,
                               weight_of(context, feature_index));
}

static void ask_forest(explained_score *s, const row *x, const row *positions) {
    serving served;
    scorer linear = estimator_scorer(s->estimator, s->question.column, &served);
    s->question.linear = estimator_score(s->estimator, &linear, positions);
    tree_inputs_read(&estimator_trees(s->estimator)->inputs, x, s->question.values);
}

static size_t explaining_work(const estimator *e, size_t features) {
    enum { WORK_PER_FEATURE = 256 };
    return e->forest ? forest_explaining_work(e->forest, features) : features * WORK_PER_FEATURE;
}

static size_t named_features_of(const batch *b, size_t example) {
    const size_t *ends = BUFFER_ITEMS(&b->maker.named_ends, size_t);
    return ends[example] - (example > 0 ? ends[example - 1] : 0);
}

static size_t longest_label_bytes(const classes *all) {
    size_t longest = NUMBER_BYTES;
    for (size_t k = 0; k < classes_count(all); k++)
        longest = size_max(longest, classes_label(all, k)->text.size);
    return longest;
}

size_t model_reply_bytes(const model *m, const batch *b, prediction_extras extras) {
    const classes *all = &m->settings.classes;
    size_t bytes = b->keys != NULL ? b->count * OUTCOME_BYTES : 0;
    if (b->has_offers) {
        bytes += b->count * ROW_BYTES + BUFFER_COUNT(&b->action_list, action) * 2 * NUMBER_BYTES;
    } else if (classes_are_numbers(all)) {
        bytes += b->count * 3 * NUMBER_BYTES;
    } else {
        size_t label_bytes = b->count > 1 ? longest_label_bytes(all) : MAX_LABEL_BYTES;
        size_t numbers = model_columns(m) * (m->settings.learner->gives_probabilities ? 2 : 1);
        size_t ranks = size_min(extras.top, classes_count(all));
        bytes += b->count *
                 (ROW_BYTES + label_bytes + numbers * NUMBER_BYTES + ranks * (RANK_BYTES + label_bytes));
    }
    if (extras.explained == 0 || b->has_offers)
        return bytes;
    for (size_t i = 0; i < b->count; i++)
        bytes += ROW_BYTES + size_min(named_features_of(b, i), extras.explained) * REASON_BYTES;
    return bytes + b->maker.names.size;
}

static bool check_explaining_work(const estimator *e, const batch *b, pace *p, fault *f) {
    size_t work = 0;
    for (size_t i = 0; i < b->count; i++)
        work += explaining_work(e, named_features_of(b, i));
    if (work > MOST_EXPLAINING_WORK)
        return fail(
            f, FAULT_TOO_LARGE,
            "explaining %zu examples is over the limit of work for a message; send about %zu at a time",
            b->count, size_max(b->count / (work / MOST_EXPLAINING_WORK + 1), 1));
    return pace_allows(p, work, f);
}

static bool pack_explanations(const estimator *e, const batch *b, size_t most, workspace *w, buffer *out,
                              fault *f) {
    size_t columns = estimator_served_columns(e);
    explained_score chosen = {e, {.columns = columns}};
    weight_source source = {weight_of, &chosen, e->forest ? contribution_of : NULL};
    pack_array(out, b->count);
    for (size_t i = 0; i < b->count; i++) {
        if (columns == 0) {
            pack_array(out, 0);
            continue;
        }
        chosen.question.column =
            e->task->explained_column(BUFFER_ITEMS(&w->scores, double) + i * columns, columns);
        if (e->forest != NULL)
            ask_forest(&chosen, &b->rows[i], &w->placement.rows[i]);
        if (!explain_example(&b->maker, i, source, most, out))
            return fail_memory(f);
        pace_spend(w->resources.pace, explaining_work(e, b->rows[i].count));
        if (!pace_check_wanted(w->resources.pace, f))
            return false;
    }
    return true;
}

bool model_predict(const model *m, const batch *b, prediction_extras extras, workspace *w, fields *reply,
                   fault *f) {
    const estimator *e = &m->estimator;
    if (extras.explained > 0 && e->task->explained_column == NULL)
        return refuse(f,
                      "a model that chooses explains no single answer; features lists what it has learned");
    if (extras.explained > 0 && !check_explaining_work(e, b, w->resources.pace, f))
        return false;
    if (!e->task->predict(e, b, extras.top, w, reply, f))
        return false;
    pack_uint(field(reply, "version"), m->version);
    if (extras.explained > 0 &&
        !pack_explanations(e, b, extras.explained, w, field(reply, "explanations"), f))
        return false;
    return !reply->out->failed || fail_memory(f);
}
