/* meson.build compiles this file for AVX-512, which gives lanes.h eight lanes. */
#include "daemon/learn/auto/update.h"

double auto_learn_with_avx512(const column *c, const row *x, double y, double weight) {
    const column copy = *c; /* which no store to a weight can change */
    return BY_SHAPE(x, learn_shaped, &copy, y, weight);
}
