"""`auto`, the learners of numbers and `forest` give what their plain versions give."""

import numpy as np
import plain_auto
import pytest
from curved_streams import SMALL_FOREST, prices, ring, rings, with_targets
from harness import REGRESSORS, dense, raw, stream
from plain_forest import Forest
from plain_regression import Auto, Pa, Pegasos, Regression

pytestmark = pytest.mark.accuracy

PLAIN = {"auto": Auto, "pa": Pa, "pegasos": Pegasos}
# What SMALL_FOREST has room for: leaves in a tree, and rows of up to eight inputs in the window.
ROOM = {"most_leaves": 128, "capacity": 2665}
# How far rounding takes the weights of `auto` for classes from the plain ones, in thousands of rows.
FLOAT32_DRIFT = 2e-5


def with_bias(x):
    return np.column_stack([x, np.ones(len(x))])


def some_weights(count):
    return np.random.default_rng(2).uniform(0.2, 3, count).astype("f4").tolist()


def awkward_stream(rows, classes):
    """Columns of every kind that the moments tell apart, and labels whose meaning changes after three quarters."""
    rng = np.random.default_rng(classes)
    x = rng.normal(size=(rows, 10))
    x[:, 2:5] *= rng.random((rows, 3)) < [0.3, 0.8, 0.97]
    x[:, 5] = rng.random(rows) < 0.3
    y = np.argmax(x @ rng.normal(size=(10, classes)) + rng.gumbel(size=(rows, classes)) / 2, axis=1)
    y[rows * 3 // 4:] = (y[rows * 3 // 4:] + 1) % classes
    x[:, 0], x[:, 1] = x[:, 0] + 3, 0.5
    x[:, 3:5] += 2 * (x[:, 3:5] != 0)  # centred, with gaps
    x[rows // 2:rows // 2 + 50, 4] = 0  # and gone for long
    x[[10, 70, rows - 40], 6] = 200, -3000, 1e4  # wild
    x[rows // 4:, 7] *= 5000  # new units
    x[100:, 8] /= 2000
    x[:, 9] = np.exp(1.5 * x[:, 9])  # a long tail
    return x.astype("f4"), y


def follow_auto(daemon, rows, classes, weighted, **settings):
    """Compares the weights, each times its column's scale, and the shares. Returns all the shares that it saw."""
    x, y = awkward_stream(rows, classes)
    weights = some_weights(rows) if weighted else [1] * rows
    weights[90] = 100 if weighted else 1
    daemon.call("create", algorithm="auto", classes=list(range(classes)), **settings)
    plain, shares = plain_auto.auto(x.shape[1] + 1, classes, **settings), []
    for part in np.split(np.arange(rows), 100):
        daemon.call("learn", packed=dense(x[part], y[part], weights=raw(np.take(weights, part), "<f4")))
        for i, row in zip(part, with_bias(x[part])):
            plain.learn(row, y[i], weights[i])
        scales = np.array([*(feature.scale for feature in plain.features), 1])[:, None]
        theta = np.append(*daemon.weights(width=x.shape[1])).reshape(len(scales), -1)
        np.testing.assert_allclose(theta * scales, plain.weights() * scales, rtol=FLOAT32_DRIFT, atol=FLOAT32_DRIFT)
        shares.append([rival["share"] for rival in daemon.call("stats")["standings"]])
        np.testing.assert_allclose(shares[-1], plain.contest.shares, atol=FLOAT32_DRIFT)
    return np.array(shares)


@pytest.mark.parametrize("classes", [2, 3, 19])
@pytest.mark.parametrize("settings", [{}, {"label_delay": 0}, {"label_delay": 5}])
@pytest.mark.parametrize("weighted", [False, True])
def test_auto_matches_its_plain_version(daemon, classes, settings, weighted):
    follow_auto(daemon, 600, classes, weighted, **settings)


@pytest.mark.parametrize("classes", [2, 3, 19])
def test_auto_matches_its_plain_version_once_it_samples_rows(daemon, classes):
    steady = follow_auto(daemon, 10_000, classes, weighted=True)[:, 2 if classes == 2 else 1]
    assert steady.min() == 0 and steady.max() > 0.5, "the steady member must both rest and serve"


def test_every_regressor_has_a_plain_version(daemon):
    assert set(REGRESSORS) == {*PLAIN, "forest"}
    refused = daemon.refusal("create", task="regress", algorithm="arow")[1]
    assert all(name in refused for name in REGRESSORS)


@pytest.mark.parametrize("algorithm, settings", [
    ("auto", {}), ("auto", {"label_delay": 0}), ("pa", {}), ("pa", {"c": 5, "epsilon": 0.3}),
    ("pegasos", {"lambda": 0.01}), ("pegasos", {"lambda": 0.2, "epsilon": 0}),
])
def test_a_regressor_and_its_interval_match_their_plain_versions(daemon, algorithm, settings):
    x, _ = stream(1, 400, 6)
    y = 3e4 + 1000 * x.astype(float) @ [3, -2, 1, 0, 0, 1] + np.random.default_rng(3).normal(0, 300, len(x))
    x[:, 0], x[[10, 70], 2], y[[1, 200]] = x[:, 0] + 3, [6e4, 60], 1e9
    y[300:] += 5000 * (-1) ** np.arange(100)  # which the interval must notice
    rows, weights = with_bias(x), some_weights(len(y))
    daemon.call("create", task="regress", algorithm=algorithm, interval=0.8, **settings)
    plain = Regression(PLAIN[algorithm](7, **settings), 0.8)
    for i, row in enumerate(rows):
        plain.learn(row, y[i], weights[i])
        daemon.call("learn", packed=with_targets(x[i:i + 1], y[i], weights=raw(weights[i], "<f4")))
        if i >= 20 and i % 10 == 9:
            reply = daemon.call("predict", packed=dense(x[:20]))
            np.testing.assert_allclose(reply["values"], plain.predict(rows[:20]), rtol=1e-9)
            assert reply["upper"][0] - reply["values"][0] == pytest.approx(plain.radius, rel=1e-7)
    assert daemon.call("stats")["wild_targets"] == 1, "nothing yet spoke against the second target"


def assert_same_trees(daemon, plain):
    assert daemon.call("stats")["forest"] == {
        "serves": plain.mix.is_used, "trees": 16, "leaves": sum(plain.sizes), "inputs": 4, "rows": len(plain.window),
        "drifts": plain.drifts}


def follow_classes(daemon, x, y, weights, columns):
    """Teaches both forests, compares them every hundred rows, and returns the plain one."""
    daemon.call("create", classes=list(range(max(columns, 2))), **SMALL_FOREST)
    plain, rows = Forest(columns, **ROOM), with_bias(x)
    linear = plain_auto.auto(5, max(columns, 2))
    for i, row in enumerate(rows):
        scores = linear.learn(row, y[i], weights[i])
        plain.learn(x[i], int(y[i]), weights[i], scores, linear.judged if columns == 1 else scores)
        if i % 100 == 99:
            part = slice(i - 99, i + 1)
            daemon.call("learn", packed=dense(x[part], y[part], weights=raw(weights[part], "<f4")))
            assert_same_trees(daemon, plain)
            served = np.reshape(daemon.call("predict", packed=dense(x[:30]))["scores"], (30, columns))
            expected = [plain.predict(x[j], rows[j] @ linear.weights()) for j in range(30)]
            np.testing.assert_allclose(served, expected, rtol=1e-6, atol=1e-6)  # the linear part is float32
    return plain


def test_a_forest_of_three_classes_matches_its_plain_version(daemon):
    x, y = rings(1, 300)
    assert follow_classes(daemon, x, y, some_weights(len(y)), 3).mix.is_used


def test_a_forest_matches_its_plain_version_through_full_trees_and_a_drift(daemon):
    x, y = ring(2, 2900, noise=0.02)
    y[2000:] ^= 1
    assert follow_classes(daemon, x, y, [1] * len(y), 1).drifts == 1


def test_a_forest_of_numbers_matches_its_plain_version(daemon):
    x, y = prices(3, 500)
    rows, weights = with_bias(x), some_weights(len(y))
    daemon.call("create", task="regress", **SMALL_FOREST)
    daemon.call("learn", packed=with_targets(x, y, weights=raw(weights, "<f4")))
    linear, plain = Regression(Auto(5)), Forest(1, predicts_numbers=True, **ROOM)
    for i, row in enumerate(rows):
        score, believed = row @ linear.learner.theta, linear.targets.count
        units, value = (plain.centre, plain.unit), linear.predict(row)
        linear.learn(row, y[i], weights[i])
        plain.centre, plain.unit = linear.targets.centre, linear.targets.unit or 1
        if units != (plain.centre, plain.unit):
            value = linear.targets.value(score)
        if linear.targets.count > believed:
            plain.learn(x[i], y[i], weights[i], [value], [linear.targets.value(linear.learner.judged)])
    assert_same_trees(daemon, plain)
    assert plain.mix.is_used
    expected = [plain.predict(x[j], np.array([linear.predict(rows[j])]))[0] for j in range(100)]
    np.testing.assert_allclose(daemon.call("predict", packed=dense(x[:100]))["values"], expected, rtol=1e-7)
