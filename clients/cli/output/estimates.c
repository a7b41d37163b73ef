#include "clients/cli/output/estimates.h"

static void add_estimate(buffer *out, const char *title, const json_t *estimate) {
    buffer_printf(out, "%-26s %12s  ", title, amount(figure_at(estimate, "mean")).text);
    if (isnan(figure_at(estimate, "lower")))
        buffer_printf(out, "too thin to tell\n");
    else
        buffer_printf(out, "%s to %s\n", amount(number_at(estimate, "lower")).text,
                      amount(number_at(estimate, "upper")).text);
}

void add_estimates(buffer *out, const json_t *all, const char *policy, const char *noun) {
    buffer_printf(out, "on %-23s %12s  %s\n", counted(number_at(all, "examples"), noun).text, "mean reward",
                  "95% interval");
    if (json_object_get(all, "model") != NULL)
        add_estimate(out, "the model", json_object_get(all, "model"));
    add_estimate(out, policy, json_object_get(all, "earned"));
    add_estimate(out, "choosing uniformly", json_object_get(all, "uniform"));
    add_estimate(out, "always the first action", json_object_get(all, "first_action"));
    buffer_printf(out, "%s\n", text_at(all, "message"));
}
