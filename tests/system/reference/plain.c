/* The three defining learners with no laziness at all, to compare the daemon with. In C, for millions of
 * examples. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const float *x;
    const int32_t *y;
    const float *weights;
    size_t rows;
    size_t width;
} examples;

/* Fills `out` with the weights and then the bias, and returns the served model's mistakes. */
__attribute__((visibility("default"))) size_t plain_learn(const char *algorithm, double lambda,
                                                          const examples *e, double *out);

static double score(const double *theta, const float *x, size_t width) {
    double sum = 0;
    for (size_t j = 0; j < width; j++)
        sum += theta[j] * x[j];
    return sum + theta[width];
}

size_t plain_learn(const char *algorithm, double lambda, const examples *e, double *out) {
    int pegasos = strcmp(algorithm, "pegasos") == 0;
    int average = strcmp(algorithm, "average") == 0;
    double *theta = calloc(e->width + 1, sizeof *theta);
    long double *sum = calloc(e->width + 1, sizeof *sum);
    size_t mistakes = 0;
    for (size_t t = 1; t <= e->rows; t++) {
        const float *x = e->x + (t - 1) * e->width;
        double y = e->y[t - 1];
        mistakes += (score(out, x, e->width) > 0) != (y > 0);
        double eta = pegasos ? 1 / sqrt((double)t) : 1;
        double step = y * score(theta, x, e->width) <= pegasos ? eta * y * e->weights[t - 1] : 0;
        for (size_t j = 0; j < e->width; j++)
            theta[j] = theta[j] * (pegasos ? 1 - eta * lambda : 1) + step * x[j];
        theta[e->width] += step;
        for (size_t j = 0; j <= e->width; j++) {
            sum[j] += theta[j];
            out[j] = average ? (double)sum[j] / (double)t : theta[j];
        }
    }
    free(sum);
    free(theta);
    return mistakes;
}
