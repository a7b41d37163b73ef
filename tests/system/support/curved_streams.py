"""Made-up streams that no straight line fits."""

import numpy as np
from harness import dense, raw

SMALL_FOREST = {"algorithm": "forest", "forest_bytes": 1 << 19}


def points(seed, rows, width=4):
    return np.random.default_rng(seed).normal(size=(rows, width)).astype("f4")


def ring(seed, rows, width=4, noise=0.05):
    """Half of the rows lie inside a circle in the first two columns. A share `noise` has the wrong label."""
    x = points(seed, rows, width)
    is_wrong = np.random.default_rng(seed + 1).random(rows) < noise
    return x, ((x[:, 0] ** 2 + x[:, 1] ** 2 < 1.386) != is_wrong).astype(int)


def rings(seed, rows, width=4):
    """Three classes, one inside the other."""
    x = points(seed, rows, width)
    return x, np.digitize(x[:, 0] ** 2 + x[:, 1] ** 2, [0.8, 2.2])


def prices(seed, rows, width=4, curve=40):
    """About 500, with noise of 5. With a `curve` of 0 they are linear in the columns."""
    x = points(seed, rows, width)
    noise = np.random.default_rng(seed + 1).normal(0, 5, rows)
    return x, 500 + 30 * x[:, 0].astype(float) - 10 * x[:, 1] + curve * abs(x[:, 2]) + noise


def with_targets(x, y, **more):
    return dense(x, targets=raw(y, "<f8"), **more)


def error_of_learning(daemon, x, y, model="default"):
    """The share of these rows that were predicted wrongly just before each was learned."""
    return daemon.call("learn", model=model, packed=with_targets(x, y))["mistakes"] / len(y)


def rmse(daemon, x, y, model="default"):
    return np.sqrt(np.mean((daemon.call("predict", model=model, packed=dense(x))["values"] - y) ** 2))
