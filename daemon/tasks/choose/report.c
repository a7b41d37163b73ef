/* What a model's choices have earned, and whether that is more than simple policies would have. */
#include "daemon/tasks/choose/choose.h"

/* Choices whose rewards are not among the examples, and may differ from those that are. */
typedef struct {
    size_t waiting;
    uint64_t unlearned; /* whose default could not be learned, for want of memory */
    double default_reward;
} uncounted_choices;

static double mean_of(reward_sum sum) {
    return sum.examples > 0 ? sum.rewards / sum.examples : (double)NAN;
}

static reward_sum recent_sum(const reward_quality *q) {
    return (reward_sum){q->periods[LAST_WINDOW].examples + q->periods[THIS_WINDOW].examples,
                        q->periods[LAST_WINDOW].rewards + q->periods[THIS_WINDOW].rewards};
}

/* The model's own choices, or if it has only been told of others', those. */
static const policy_tally *main_tally(const reward_quality *q) {
    return q->of_choices.taken.count > 0 ? &q->of_choices : &q->of_logged;
}

/* A line has no interval, so an estimate is left out while that spans over half the rewards' range. */
static curve_point present_point(const reward_quality *q) {
    const policy_sums *sums = &main_tally(q)->uniform;
    reward_estimate uniform = policy_estimate(sums);
    bool is_telling = uniform.upper - uniform.lower < (sums->most - sums->least) / 2;
    return (curve_point){q->periods[LIFETIME].examples,
                         {mean_of(recent_sum(q)), is_telling ? uniform.mean : (double)NAN}};
}

static void add_reward(reward_sum *sum, double reward) {
    sum->examples += 1;
    sum->rewards += reward;
}

void choose_count(estimator *e, const choice_memo *memo, double reward) {
    chooser *c = chooser_of(e);
    reward_quality *q = &c->quality;
    add_reward(&q->periods[LIFETIME], reward);
    add_reward(&q->periods[THIS_WINDOW], reward);
    if (q->periods[THIS_WINDOW].examples >= (double)e->settings->window) {
        q->periods[LAST_WINDOW] = q->periods[THIS_WINDOW];
        q->periods[THIS_WINDOW] = (reward_sum){0};
    }
    bool is_logged = isnan(memo->origin);
    q->logged_decisions += is_logged;
    if (memo->probability > 0)
        policy_tally_add(
            is_logged ? &q->of_logged : &q->of_choices,
            &(rewarded_decision){reward, memo->probability, memo->action_count, memo->is_first != 0});
    if (curve_count(&c->curve))
        curve_add(&c->curve, present_point(q));
}

static void pack_count(fields *map, const char *key, double count) {
    pack_uint(field(map, key), (uint64_t)clamp(count, 0, 0x1p63));
}

static void pack_sum(reward_sum sum, buffer *out) {
    fields map = fields_open(out);
    pack_count(&map, "examples", sum.examples);
    pack_figure(field(&map, "mean_reward"), mean_of(sum));
}

void choose_report(const estimator *e, fields *out) {
    const chooser *c = chooser_of(e);
    pack_sum(c->quality.periods[LIFETIME], field(out, "lifetime"));
    pack_sum(recent_sum(&c->quality), field(out, "recent"));
    predictor_report(&e->predictor, 1, c->policy.most - c->policy.least, out);
}

static fields pack_estimate(const reward_estimate *estimate, buffer *out) {
    fields map = fields_open(out);
    pack_figure(field(&map, "mean"), estimate->mean);
    pack_figure(field(&map, "lower"), estimate->lower);
    pack_figure(field(&map, "upper"), estimate->upper);
    return map;
}

static double count_of(uncounted_choices others) {
    return (double)others.waiting + (double)others.unlearned;
}

static reward_estimate estimate_with(const policy_sums *sums, uncounted_choices others) {
    reward_estimate estimate = policy_estimate(sums);
    if (count_of(others) > 0)
        estimate_allow_for(&estimate, count_of(others) / (count_of(others) + sums->count),
                           others.default_reward);
    return estimate;
}

static policy_verdict pack_rival(const reward_estimate *earned, reward_estimate rival, buffer *out) {
    policy_verdict verdict = policies_compare(earned, &rival);
    fields map = pack_estimate(&rival, out);
    pack_text(field(&map, "verdict"), span_of(policy_verdict_name(verdict)));
    return verdict;
}

static void pack_tally(const policy_tally *tally, const char *subject, uncounted_choices others,
                       buffer *out) {
    fields map = fields_open(out);
    pack_count(&map, "examples", tally->taken.count);
    reward_estimate earned = estimate_with(&tally->taken, others);
    pack_estimate(&earned, field(&map, "earned"));
    policy_verdict against_uniform =
        pack_rival(&earned, estimate_with(&tally->uniform, others), field(&map, "uniform"));
    policy_verdict against_first =
        pack_rival(&earned, estimate_with(&tally->first_action, others), field(&map, "first_action"));
    scoped_buffer message = {0};
    policies_describe(subject, against_uniform, against_first, &message);
    if (others.unlearned > 0)
        buffer_printf(&message, "; some choices could not be learned, and are not counted");
    if ((double)others.waiting > tally->taken.count)
        buffer_printf(&message, "; most choices still wait for their rewards");
    pack_text(field(&map, "message"), buffer_span(&message));
    out->failed |= message.failed;
}

void choose_report_estimates(const estimator *e, size_t waiting, uint64_t unlearned, fields *out) {
    uncounted_choices others = {waiting, unlearned, settings_silence(e->settings)->amount};
    const reward_quality *q = &chooser_of(e)->quality;
    fields map = fields_open(field(out, "estimates"));
    if (q->logged_decisions == 0 || q->of_choices.taken.count + count_of(others) > 0)
        pack_tally(&q->of_choices, "the model", others, field(&map, "choices"));
    if (q->logged_decisions > 0)
        pack_tally(&q->of_logged, "the logged policy", (uncounted_choices){0}, field(&map, "logged"));
}

void choose_report_history(const estimator *e, bool, fields *out) {
    static const char *const names[] = {"mean_reward", "uniform_reward"};
    const chooser *c = chooser_of(e);
    curve_pack(&c->curve, present_point(&c->quality), names, COUNT_OF(names), field(out, "curve"));
}

recent_figures choose_recent(const estimator *e) {
    return (recent_figures){e->task, {mean_of(recent_sum(&chooser_of(e)->quality))}};
}
