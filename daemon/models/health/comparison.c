/* A confidence sequence for the mean difference between two models' losses, after Choe and Ramdas, "Comparing
 * sequential forecasters" (2023). It assumes nothing of the examples, and holds at all times at once, so it
 * may be looked at as often as one likes.
 *
 * For differences d from −1 to 1 with expected values μ, and ψ(λ) = −ln(1 − λ) − λ,
 *
 *     exp(λ Σ (d − μ) − ψ(λ) Σ d²)
 *
 * is not expected to grow (Fan, Grama and Liu, 2015), and so it ever reaches 1 / α with a chance of at most α
 * (Ville). That bounds Σ (d − μ) by (ln(1 / α) + ψ(λ) Σ d²) / λ. The 5% are shared out among the two sides, a
 * series of λ, and a series of starting points. Weights are scaled by the heaviest.
 *
 * A number's squared error has no bound. So for errors a and b, d is (a² − b²) / (a² + b² + 8 s), where s is
 * the better model's mean squared error so far. That is nearly in proportion to a² − b², except for large
 * errors.
 *
 * A shadow starts from nothing, and its first examples say little of what it has become. So a period ends
 * whenever the count of examples doubles, and the comparison covers the present period and the one before. */
#include "daemon/models/health/comparison.h"

#define ALPHA 0.05
#define FIRST_PERIOD 1000.0
#define LARGEST_LAMBDA 0.8

enum { LAMBDAS = 24 };

#define USUAL_SQUARES 8.0

static double difference_of(const comparison *c, const judgement *own, const judgement *other) {
    if (c->measure != BY_SQUARED_ERROR)
        return (double)(c->measure == BY_BRIER ? own->brier - other->brier : own->error - other->error);
    double a = (double)own->error * (double)own->error;
    double b = (double)other->error * (double)other->error;
    double weight = c->previous.weight + c->current.weight;
    double least =
        fmin(c->previous.errors + c->current.errors, c->previous.other_errors + c->current.other_errors);
    return a != b ? (a - b) / (a + b + (weight > 0 ? USUAL_SQUARES * fabs(least) / weight : 0)) : 0;
}

void comparison_add(comparison *c, const judgement *own, const judgement *other, size_t count) {
    double period_end = ldexp(FIRST_PERIOD, (int)fmin(fmax(c->doublings, 0), 64));
    paired_sums *sums = &c->current;
    for (size_t i = 0; i < count; i++) {
        if (isnan(own[i].error) || isnan(other[i].error))
            continue;
        if (c->examples >= period_end) {
            c->previous = *sums;
            *sums = (paired_sums){0};
            c->doublings += 1;
            period_end *= 2;
        }
        double weight = (double)own[i].weight;
        double d = difference_of(c, &own[i], &other[i]);
        sums->examples += 1;
        sums->weight += weight;
        sums->heaviest = fmax(sums->heaviest, weight);
        sums->differences += weight * d;
        sums->squares += weight * d * weight * d;
        sums->errors += weight * (double)own[i].error * (double)own[i].error;
        sums->other_errors += weight * (double)other[i].error * (double)other[i].error;
        c->examples += 1;
    }
}

static paired_sums covered(const comparison *c) {
    const paired_sums *a = &c->previous;
    const paired_sums *b = &c->current;
    return (paired_sums){a->examples + b->examples,        a->weight + b->weight,
                         fmax(a->heaviest, b->heaviest),   a->differences + b->differences,
                         a->squares + b->squares,          a->errors + b->errors,
                         a->other_errors + b->other_errors};
}

/* The nth of a series gets this share of the whole, counting from 0. */
static double share_of(double n) {
    return 1 / ((n + 1) * (n + 2));
}

comparison_interval comparison_bounds(const comparison *c) {
    paired_sums sums = covered(c);
    if (!(sums.weight > 0 && sums.heaviest > 0))
        return (comparison_interval){(double)NAN, (double)NAN, (double)NAN};
    double alpha = ALPHA / 2 * share_of(fmax(c->doublings - 1, 0));
    double squares = sums.squares / (sums.heaviest * sums.heaviest);
    double bound = (double)INFINITY;
    for (int n = 0; n < LAMBDAS; n++) {
        double lambda = ldexp(LARGEST_LAMBDA, -n);
        bound = fmin(bound, (-log(alpha * share_of(n)) + (-log1p(-lambda) - lambda) * squares) / lambda);
    }
    double mean = sums.differences / sums.weight;
    double radius = bound * sums.heaviest / sums.weight;
    return (comparison_interval){mean, fmax(mean - radius, -1), fmin(mean + radius, 1)};
}

void comparison_report(const comparison *c, fields *out) {
    paired_sums sums = covered(c);
    comparison_interval found = comparison_bounds(c);
    const char *verdict = "undecided";
    if (found.upper < 0)
        verdict = "better";
    else if (found.lower > 0)
        verdict = "worse";
    pack_text(field(out, "verdict"), span_of(verdict));
    pack_uint(field(out, "examples"), (uint64_t)fmin(fmax(sums.examples, 0), 0x1p63));
    bool of_numbers = c->measure == BY_SQUARED_ERROR;
    const char *of_classes = c->measure == BY_BRIER ? "brier" : "error";
    pack_text(field(out, "measure"), span_of(of_numbers ? "squared_error" : of_classes));
    pack_figure(field(out, "difference"), found.difference);
    pack_figure(field(out, "lower"), found.lower);
    pack_figure(field(out, "upper"), found.upper);
    if (of_numbers) {
        pack_figure(field(out, "rmse"), sqrt(sums.errors / sums.weight));
        pack_figure(field(out, "shadowed_rmse"), sqrt(sums.other_errors / sums.weight));
    } else {
        pack_figure(field(out, "error"), sums.errors / sums.weight);
        pack_figure(field(out, "shadowed_error"), sums.other_errors / sums.weight);
    }
}
