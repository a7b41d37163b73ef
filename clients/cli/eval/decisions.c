/* `eval` for a model that chooses: what it would have earned on logged decisions, beside what they did. */
#include "clients/cli/eval/eval.h"
#include "clients/cli/output/estimates.h"
#include "proto/scoring/policy/off_policy.h"

typedef struct {
    rewarded_decision decision;
    size_t place; /* of the action that was taken */
} logged_outcome;

typedef struct {
    buffer outcomes; /* of the batch */
    policy_tally tally;
    policy_sums of_model;
} evaluation;

static bool take_line(stream *s, const example *e, const known_label *y, fault *f) {
    (void)e, (void)y;
    evaluation *all = s->context;
    const batch *read = &s->reader.decision.batch;
    const offer *o = batch_offer(read, 0);
    size_t place = batch_actions(read, 0)[o->taken].place;
    logged_outcome own = {{batch_label(read, 0).amount, o->probability, o->action_count, place == 0}, place};
    if (o->probability == 0)
        return true;
    if (!buffer_append(&all->outcomes, &own, sizeof own))
        return fail_memory(f);
    return stream_add_decision(s, false, f);
}

/* A large line goes in a batch of its own, so its outcome may be waiting behind those of this one. */
static bool send_batch(stream *s, bool idle, fault *f) {
    (void)idle;
    evaluation *all = s->context;
    percept_error error;
    percept_value *reply = percept_predict(s->command->client, s->command->model, s->batch, NULL, &error);
    if (reply == NULL)
        return fault_from(f, &error);
    size_t count = percept_batch_count(s->batch);
    for (size_t i = 0; i < count; i++) {
        const logged_outcome *own = &BUFFER_ITEMS(&all->outcomes, logged_outcome)[i];
        const percept_value *shares = percept_at(percept_get(reply, "probabilities"), i);
        policy_tally_add(&all->tally, &own->decision);
        policy_sums_add(&all->of_model, &own->decision, percept_number(percept_at(shares, own->place)));
    }
    buffer_drop_front(&all->outcomes, count * sizeof(logged_outcome));
    percept_free(reply);
    return true;
}

static json_t *estimate_json(const reward_estimate *e) {
    return json_pack("{sososo}", "mean", figure_json(e->mean), "lower", figure_json(e->lower), "upper",
                     figure_json(e->upper));
}

static policy_verdict add_baseline(json_t *figures, const char *key, const reward_estimate *own,
                                   const policy_sums *sums) {
    reward_estimate baseline = policy_estimate(sums);
    policy_verdict verdict = policies_compare(own, &baseline);
    json_t *entry = estimate_json(&baseline);
    json_object_set_new(entry, "verdict", json_string(policy_verdict_name(verdict)));
    json_object_set_new(figures, key, entry);
    return verdict;
}

static json_t *figures_of(const stream *s, const evaluation *all) {
    reward_estimate own = policy_estimate(&all->of_model);
    json_t *figures = json_pack("{sIsIsIso}", "examples", (json_int_t)all->of_model.count,
                                "without_probability", (json_int_t)((double)s->rows - all->of_model.count),
                                "skipped", (json_int_t)s->skipped, "model", estimate_json(&own));
    policy_verdict against_log = add_baseline(figures, "earned", &own, &all->tally.taken);
    policy_verdict against_uniform = add_baseline(figures, "uniform", &own, &all->tally.uniform);
    policy_verdict against_first = add_baseline(figures, "first_action", &own, &all->tally.first_action);
    buffer message = {0};
    policy_describe("the model", against_log, "the logged policy", &message);
    buffer_printf(&message, "; ");
    policies_describe("the model", against_uniform, against_first, &message);
    json_object_set_new(figures, "message", json_string(buffer_text(&message)));
    buffer_fini(&message);
    return figures;
}

static void print_figures(const stream *s, const json_t *figures) {
    buffer out = {0};
    add_estimates(&out, figures, "the logged policy", "decision");
    print_buffer(&out);
    buffer_fini(&out);
    fflush(stdout);
    double left_out = number_at(figures, "without_probability");
    if (left_out > 0)
        say("left out %s decision%s without a probability", grouped(left_out).text, left_out == 1 ? "" : "s");
    say_skipped(s->skipped, "");
}

static bool check_some_count(const stream *s, const evaluation *all, fault *f) {
    return all->of_model.count > 0 ||
           refuse(f, "%s: no decision has its probability, and nothing can be estimated without them",
                  reader_name(&s->reader));
}

bool eval_decisions(stream *s, fault *f) {
    evaluation all = {0};
    s->take = take_line;
    s->send = send_batch;
    s->context = &all;
    bool ok = eval_run(s, f) && check_some_count(s, &all, f);
    json_t *figures = ok ? figures_of(s, &all) : NULL;
    if (ok && s->command->json)
        print_json(figures);
    else if (ok)
        print_figures(s, figures);
    json_decref(figures);
    buffer_fini(&all.outcomes);
    s->context = NULL;
    return ok;
}
