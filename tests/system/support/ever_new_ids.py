"""A stream in which each row has a few useful features, and an id that never comes again."""

import numpy as np
from harness import raw

EACH = 5


def batch_of_ids(number, rows, useful=1000):
    weights = np.random.default_rng(0).normal(size=useful)
    rng = np.random.default_rng(number + 1)
    own = rng.integers(0, useful // EACH, (rows, EACH)) + np.arange(EACH) * (useful // EACH)
    labels = rng.random(rows) < 1 / (1 + np.exp(-weights[own].sum(axis=1)))
    ids = useful + (number * rows + np.arange(rows)) * 1_000_003 % (2**28 - useful)
    return {"indptr": raw(np.arange(rows + 1) * (EACH + 1), "<u4"), "indices": raw(np.column_stack([own, ids]), "<u4"),
            "labels": raw(labels, "<i4")}
