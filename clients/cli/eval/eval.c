#include "clients/cli/eval/eval.h"

typedef struct {
    buffer truths; /* of the batch, and then perhaps of a large row that will go alone */
    row_scorer *score;
    void *sums;
} evaluation;

static truth truth_of_decision(const batch *line) {
    const offer *o = batch_offer(line, 0);
    size_t place = batch_actions(line, 0)[o->taken].place;
    return (truth){place,
                   .decision = {batch_label(line, 0).amount, o->probability, o->action_count, place == 0}};
}

static bool take_row(stream *s, const example *e, const known_label *y, fault *f) {
    evaluation *all = s->context;
    bool is_decision = stream_has_decisions(s);
    truth actual = is_decision ? truth_of_decision(&s->reader.decision.batch)
                               : (truth){y ? y->place : 0, e->target, e->weight};
    if (is_decision && actual.decision.probability == 0)
        return true;
    if (!buffer_append(&all->truths, &actual, sizeof actual))
        return fail_memory(f);
    return is_decision ? stream_add_decision(s, false, f) : stream_add(s, e, NULL, f);
}

static bool send_batch(stream *s, bool, fault *f) {
    evaluation *all = s->context;
    percept_error error;
    scoped_value *reply = percept_predict(s->command->client, s->command->model, s->batch, NULL, &error);
    bool ok = reply != NULL || fault_from(f, &error);
    size_t count = percept_batch_count(s->batch);
    for (size_t i = 0; ok && i < count; i++)
        ok = all->score(all->sums, &BUFFER_ITEMS(&all->truths, truth)[i], reply, i, f);
    buffer_drop_front(&all->truths, count * sizeof(truth));
    return ok;
}

bool eval_run(stream *s, row_scorer *score, void *sums, fault *f) {
    evaluation all = {.score = score, .sums = sums};
    s->take = take_row;
    s->send = send_batch;
    s->context = &all;
    bool ok = stream_run(s, f) && (s->rows > 0 || refuse(f, "%s has no examples", reader_name(&s->reader)));
    s->context = NULL;
    buffer_fini(&all.truths);
    return ok;
}
