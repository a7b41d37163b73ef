"""`stats` reports what one would work out from predicting each example before learning it."""

import numpy as np
import pytest
from harness import dense, stream


def predict_then_learn(daemon, x, y):
    replies = []
    for row, label in zip(x, y):
        replies.append(daemon.call("predict", x=row.tolist()))
        daemon.call("learn", x=row.tolist(), y=int(label))
    return [np.array([reply[key][0] for reply in replies]) for key in ("labels", "probabilities")]


def test_binary_quality_for_life_and_lately(daemon):
    x, y = stream(1, 450, 5)
    daemon.call("create", algorithm="auto", window=100)
    labels, probabilities = predict_then_learn(daemon, x, y)
    daemon.crash_and_restart()
    for period, start in (("lifetime", 0), ("recent", 300)):
        true, said, p = y[start:] > 0, labels[start:] > 0, probabilities[start:]
        figures = daemon.call("stats")[period]
        assert figures.pop("auc") == pytest.approx((p[true, None] > p[~true]).mean(), abs=0.003)
        assert figures == pytest.approx({
            "examples": len(true), "error": (true != said).mean(), "baseline": min(true.mean(), 1 - true.mean()),
            "precision": true[said].mean(), "recall": said[true].mean(),
            "log_loss": -np.log(np.where(true, p, 1 - p)).mean()})


def test_quality_over_many_classes(daemon):
    x, _ = stream(2, 400, 3, density=1)
    y = (x + np.random.default_rng(3).normal(size=x.shape)).argmax(axis=1)
    daemon.call("create", algorithm="logistic", classes=[0, 1, 2])
    labels, probabilities = predict_then_learn(daemon, x, y)
    figures = daemon.call("stats")["lifetime"]
    assert 0.7 < figures.pop("auc") < 0.95
    assert figures == pytest.approx({
        "examples": 400, "error": (labels != y).mean(), "baseline": 1 - np.bincount(y).max() / 400,
        "precision": np.mean([(y[labels == k] == k).mean() for k in range(3)]),
        "recall": np.mean([(labels[y == k] == k).mean() for k in range(3)]),
        "log_loss": -np.log(probabilities[np.arange(400), y]).mean()})


def test_recent_error_shows_a_drift_that_the_lifetime_hides(daemon):
    x, y = stream(4, 102_000, 10, density=1)
    y[100_000:] *= -1
    daemon.call("learn", packed=dense(x, y))
    stats = daemon.call("stats")
    assert stats["lifetime"]["error"] < 0.2 and stats["recent"]["error"] > 0.7 and "auc" not in stats["recent"]
    rows = [line.split() for line in daemon.cli("stats").stdout.splitlines()]
    assert ["error", *(f"{stats[period]['error']:.2%}" for period in ("lifetime", "recent"))] in rows


def test_a_long_run_of_coin_tosses_has_the_log_loss_of_a_coin(daemon):
    daemon.call("create", algorithm="ftrl", window=5000)
    assert daemon.call("stats")["recent"]["log_loss"] is None
    daemon.call("learn", packed=dense(np.zeros((52_000, 1)), np.random.default_rng(5).choice([-1, 1], 52_000)))
    for period in ("lifetime", "recent"):
        assert daemon.call("stats")[period]["log_loss"] == pytest.approx(np.log(2), abs=0.001)
