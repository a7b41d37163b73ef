/* `eval` for a model that chooses: what it would have earned on logged decisions, beside what they did. */
#include "clients/cli/eval/eval.h"
#include "clients/cli/output/show.h"

typedef struct {
    policy_tally tally;
    policy_sums of_model;
} reward_sums;

static bool score_row(void *sums, const truth *actual, const percept_value *reply, size_t i, fault *) {
    reward_sums *all = sums;
    const percept_value *shares = percept_at(percept_get(reply, "probabilities"), i);
    policy_tally_add(&all->tally, &actual->decision);
    policy_sums_add(&all->of_model, &actual->decision, percept_number(percept_at(shares, actual->place)));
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

static json_t *figures_of(const stream *s, const reward_sums *all) {
    reward_estimate own = policy_estimate(&all->of_model);
    json_t *figures = json_pack("{sIsIsIso}", "examples", (json_int_t)all->of_model.count,
                                "without_probability", (json_int_t)((double)s->rows - all->of_model.count),
                                "skipped", (json_int_t)s->skipped, "model", estimate_json(&own));
    policy_verdict against_log = add_baseline(figures, "earned", &own, &all->tally.taken);
    policy_verdict against_uniform = add_baseline(figures, "uniform", &own, &all->tally.uniform);
    policy_verdict against_first = add_baseline(figures, "first_action", &own, &all->tally.first_action);
    scoped_buffer message = {0};
    policy_describe("the model", against_log, "the logged policy", &message);
    buffer_printf(&message, "; ");
    policies_describe("the model", against_uniform, against_first, &message);
    json_object_set_new(figures, "message", json_string(buffer_text(&message)));
    return figures;
}

static void print_figures(const stream *s, const json_t *figures) {
    buffer out = {0};
    add_estimates(&out, figures, "the logged policy", "decision");
    print_buffer(&out);
    double left_out = number_at(figures, "without_probability");
    if (left_out > 0)
        say("left out %s without a probability", counted(left_out, "decision").text);
    say_skipped(s->skipped, "");
}

bool eval_decisions(stream *s, fault *f) {
    reward_sums all = {0};
    if (!eval_run(s, score_row, &all, f))
        return false;
    if (all.of_model.count == 0)
        return refuse(f, "%s: no decision has its probability, and nothing can be estimated without them",
                      reader_name(&s->reader));
    json_auto_t *figures = figures_of(s, &all);
    if (s->command->json)
        print_json(figures);
    else
        print_figures(s, figures);
    return true;
}
