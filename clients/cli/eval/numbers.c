/* `eval` for a model that predicts numbers. */
#include "clients/cli/eval/eval.h"
#include "clients/cli/output/notices.h"
#include "clients/cli/output/show.h"

/* Far above any real error, and low enough that sums of squares stay finite. */
#define LARGEST_ERROR 1e100

typedef struct {
    double target;
    double weight;
} outcome;

typedef struct {
    buffer outcomes; /* of the batch */
    double baseline; /* the mean of the targets that the model has learned */
    double squares;
    double absolutes;
    double baseline_squares;
    double covered;
    double widths;
    double weight;
    double weighted_squares;
} error_sums;

static bool take_row(stream *s, const example *e, const known_label *y, fault *f) {
    error_sums *sums = s->context;
    if (!buffer_append(&sums->outcomes, &(outcome){e->target, e->weight}, sizeof(outcome)))
        return fail_memory(f);
    return stream_add(s, e, y, f);
}

static void add_row(error_sums *sums, const percept_value *reply, size_t i) {
    outcome actual = BUFFER_ITEMS(&sums->outcomes, outcome)[i];
    double lower = percept_number(percept_at(percept_get(reply, "lower"), i));
    double upper = percept_number(percept_at(percept_get(reply, "upper"), i));
    double value = percept_number(percept_at(percept_get(reply, "values"), i));
    double error = fmin(fabs(actual.target - value), LARGEST_ERROR);
    double baseline_error = fmin(fabs(actual.target - sums->baseline), LARGEST_ERROR);
    sums->squares += error * error;
    sums->absolutes += error;
    sums->baseline_squares += baseline_error * baseline_error;
    sums->covered += actual.target >= lower && actual.target <= upper;
    sums->widths += upper - lower;
    sums->weight += actual.weight;
    sums->weighted_squares += actual.weight * error * error;
}

/* A large row goes in a batch of its own, so its outcome may be waiting behind those of this one. */
static bool send_batch(stream *s, bool idle, fault *f) {
    (void)idle;
    error_sums *sums = s->context;
    percept_error error;
    percept_value *reply = percept_predict(s->command->client, s->command->model, s->batch, NULL, &error);
    if (reply == NULL)
        return fault_from(f, &error);
    size_t count = percept_batch_count(s->batch);
    for (size_t i = 0; i < count; i++)
        add_row(sums, reply, i);
    buffer_drop_front(&sums->outcomes, count * sizeof(outcome));
    percept_free(reply);
    return true;
}

static json_t *figures_of(const stream *s, const error_sums *sums) {
    double rows = (double)s->rows;
    return json_pack("{sIsIsfsfsfsfsfsf}", "examples", (json_int_t)s->rows, "skipped", (json_int_t)s->skipped,
                     "rmse", sqrt(sums->squares / rows), "mae", sums->absolutes / rows, "baseline_rmse",
                     sqrt(sums->baseline_squares / rows), "coverage", sums->covered / rows, "mean_width",
                     sums->widths / rows, "weighted_rmse", sqrt(sums->weighted_squares / sums->weight));
}

static void print_figures(const stream *s, const error_sums *sums, const json_t *figures) {
    printf("RMSE %s on %s row%s; always answering the model's mean, %s, gets %s\n",
           amount(number_at(figures, "rmse")).text, grouped((double)s->rows).text, s->rows == 1 ? "" : "s",
           amount(sums->baseline).text, amount(number_at(figures, "baseline_rmse")).text);
    if (sums->weighted_squares != sums->squares)
        printf("weighted RMSE %s\n", amount(number_at(figures, "weighted_rmse")).text);
    printf("mean absolute error %s\n", amount(number_at(figures, "mae")).text);
    printf("%s lie within their intervals, which are meant to hold %g%% and are %s wide\n",
           percent(sums->covered, (double)s->rows).text, 100 * number_at(s->stats, "interval"),
           amount(number_at(figures, "mean_width")).text);
    say_skipped(s->skipped, "");
}

bool eval_numbers(stream *s, fault *f) {
    error_sums sums = {.baseline = number_at(s->stats, "target_mean")};
    s->take = take_row;
    s->send = send_batch;
    s->context = &sums;
    print_columns(&s->reader);
    bool ok = eval_run(s, f);
    json_t *figures = ok ? figures_of(s, &sums) : NULL;
    if (ok && s->command->json)
        print_json(figures);
    else if (ok)
        print_figures(s, &sums, figures);
    json_decref(figures);
    buffer_fini(&sums.outcomes);
    s->context = NULL;
    return ok;
}
