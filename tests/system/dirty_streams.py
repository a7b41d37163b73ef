"""A stream of four normal columns under a linear rule, and the ways in which one may be dirty."""

import numpy as np
from harness import dense, raw

ROWS = 40_000
FIRST, SECOND, LATE = 0, 1, 5000


def clean(seed=1):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(ROWS, 4))
    y = np.where(x @ [1, -1, 0.5, 2] + 0.25 * rng.normal(size=ROWS) > 0, 1, -1)
    return x, y, np.ones(ROWS)


def wild_value(row, value, seed=1):
    x, y, weights = clean(seed)
    x[row, 3] = value
    return x, y, weights


def wild_weight(row, weight, seed=1):
    """The example has the wrong label too, or a learner might pass it over."""
    x, y, weights = clean(seed)
    y[row], weights[row] = -y[row], weight
    return x, y, weights


def new_unit(factor, offset=0, seed=1):
    x, y, weights = clean(seed)
    x[LATE:, 3] = factor * x[LATE:, 3] + offset
    return x, y, weights


def recurring_value(share, value, seed=1):
    x, y, weights = clean(seed)
    x[np.random.default_rng(seed + 1).random(ROWS) < share, 3] = value
    return x, y, weights


def final_error(daemon, algorithm, x, y, weights):
    """Percent wrong over the last quarter, each row predicted before it is learned."""
    daemon.call("create", model="dirty", algorithm=algorithm)
    for rows in (slice(ROWS * 3 // 4), slice(ROWS * 3 // 4, ROWS)):
        done = daemon.call("learn", model="dirty", packed=dense(x[rows], y[rows], weights=raw(weights[rows], "<f4")))
    daemon.call("drop", model="dirty")
    return 100 * done["mistakes"] / done["learned"]
