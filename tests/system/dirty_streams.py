"""A stream of four normal columns under a linear rule, and the ways in which one may be dirty."""

import numpy as np
from harness import dense, raw

ROWS = 40_000
FIRST, SECOND, LATE = 0, 1, 5000


def labels_by_rule(x, rng):
    return np.where(x @ [1, -1, 0.5, 2] + 0.25 * rng.normal(size=ROWS) > 0, 1, -1)


def clean(seed=1):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(ROWS, 4))
    return x, labels_by_rule(x, rng), np.ones(ROWS)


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


def bursts(length, every, seed=1):
    """Not dirt, though it looks like it: the last column is high in each incident, and those are the positives."""
    x, _, weights = clean(seed)
    incident = np.arange(ROWS) % every >= every - length
    x[:, 3] = np.where(incident, 500 + 50 * x[:, 3], 20 + 4 * x[:, 3])
    return x, np.where(incident, 1, -1), weights


def days_and_nights(length, seed=1):
    """The clean stream, but the last column is twenty times smaller by night."""
    x, _, weights = clean(seed)
    x[np.arange(ROWS) // length % 2 == 1, 3] /= 20
    return x, labels_by_rule(x, np.random.default_rng(seed + 1)), weights


def error_when_served(daemon, algorithm, x, y, weights, negatives_every=100):
    """Percent wrong over the last quarter. Rows are predicted 100 at a time, and negatives wait for their turn."""
    daemon.call("create", model="dirty", algorithm=algorithm)
    scores, waiting = [], []
    for rows in np.arange(ROWS).reshape(-1, 100):
        scores += daemon.call("predict", model="dirty", packed=dense(x[rows]))["scores"]
        known, waiting = list(rows[y[rows] > 0]), waiting + list(rows[y[rows] < 0])
        if len(scores) % negatives_every == 0:
            known, waiting = sorted(known + waiting), []
        if known:
            daemon.call("learn", model="dirty", packed=dense(x[known], y[known], weights=raw(weights[known], "<f4")))
    daemon.call("drop", model="dirty")
    return 100 * np.mean(((np.array(scores) > 0) != (y > 0))[ROWS * 3 // 4:])


def final_error(daemon, algorithm, x, y, weights):
    """Percent wrong over the last quarter, each row predicted before it is learned."""
    daemon.call("create", model="dirty", algorithm=algorithm)
    for rows in (slice(ROWS * 3 // 4), slice(ROWS * 3 // 4, ROWS)):
        done = daemon.call("learn", model="dirty", packed=dense(x[rows], y[rows], weights=raw(weights[rows], "<f4")))
    daemon.call("drop", model="dirty")
    return 100 * done["mistakes"] / done["learned"]
