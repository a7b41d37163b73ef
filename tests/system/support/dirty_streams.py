"""A stream of four normal columns under a linear rule, and the ways in which one may be dirty."""

import numpy as np
from harness import dense, raw
from late_labels import clumps_through_learn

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
    x, _, _ = clean(seed)
    incident = np.arange(ROWS) % every >= every - length
    x[:, 3] = np.where(incident, 500 + 50 * x[:, 3], 20 + 4 * x[:, 3])
    return x, np.where(incident, 1, -1)


def days_and_nights(length, seed=1):
    """The clean stream, but the last column is twenty times smaller by night."""
    x, _, _ = clean(seed)
    x[np.arange(ROWS) // length % 2 == 1, 3] /= 20
    return x, labels_by_rule(x, np.random.default_rng(seed + 1))


def error_when_served(daemon, algorithm, x, y, negatives_every=100):
    """Percent wrong over the last quarter, when the negatives come in clumps."""
    daemon.call("create", model="dirty", algorithm=algorithm)
    examples = [{"x": row, "y": label} for row, label in zip(x.tolist(), y.tolist())]
    said_yes = np.array(clumps_through_learn(daemon, "dirty", examples, negatives_every)) > 0.5
    daemon.call("drop", model="dirty")
    return 100 * np.mean((said_yes != (y > 0))[ROWS * 3 // 4:])


def final_error(daemon, algorithm, x, y, weights):
    """Percent wrong over the last quarter, each row predicted before it is learned."""
    daemon.call("create", model="dirty", algorithm=algorithm)
    for rows in (slice(ROWS * 3 // 4), slice(ROWS * 3 // 4, ROWS)):
        done = daemon.call("learn", model="dirty", packed=dense(x[rows], y[rows], weights=raw(weights[rows], "<f4")))
    daemon.call("drop", model="dirty")
    return 100 * done["mistakes"] / done["learned"]
