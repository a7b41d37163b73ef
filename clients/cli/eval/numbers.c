/* `eval` for a model that predicts numbers. */
#include "clients/cli/eval/eval.h"
#include "clients/cli/output/notices.h"
#include "clients/cli/output/show.h"

/* Far above any real error, and low enough that sums of squares stay finite. */
#define LARGEST_ERROR 1e100

typedef struct {
    double baseline; /* the mean of the targets that the model has learned */
    double squares;
    double absolutes;
    double baseline_squares;
    double covered;
    double widths;
    double weight;
    double weighted_squares;
} error_sums;

static bool score_row(void *context, const truth *actual, const percept_value *reply, size_t i, fault *) {
    error_sums *sums = context;
    double lower = percept_number(percept_at(percept_get(reply, "lower"), i));
    double upper = percept_number(percept_at(percept_get(reply, "upper"), i));
    double value = percept_number(percept_at(percept_get(reply, "values"), i));
    double error = fmin(fabs(actual->target - value), LARGEST_ERROR);
    double baseline_error = fmin(fabs(actual->target - sums->baseline), LARGEST_ERROR);
    sums->squares += error * error;
    sums->absolutes += error;
    sums->baseline_squares += baseline_error * baseline_error;
    sums->covered += actual->target >= lower && actual->target <= upper;
    sums->widths += upper - lower;
    sums->weight += actual->weight;
    sums->weighted_squares += actual->weight * error * error;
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
    printf("RMSE %s on %s; always answering the model's mean, %s, gets %s\n",
           amount(number_at(figures, "rmse")).text, counted((double)s->rows, "row").text,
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
    print_columns(&s->reader);
    if (!eval_run(s, score_row, &sums, f))
        return false;
    json_auto_t *figures = figures_of(s, &sums);
    if (s->command->json)
        print_json(figures);
    else
        print_figures(s, &sums, figures);
    return true;
}
