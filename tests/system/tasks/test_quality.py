"""`stats` reports what one would work out from predicting each example before learning it."""

from functools import partial

import numpy as np
import pytest
from harness import dense, libsvm, raw, stream, unpack


def predict_then_learn(daemon, x, y, weights):
    replies = []
    for row, label, weight in zip(x, y, weights):
        replies.append(daemon.call("predict", x=row.tolist()))
        daemon.call("learn", x=row.tolist(), y=int(label), weight=float(weight))
    return [np.array([reply[key][0] for reply in replies]) for key in ("labels", "probabilities")]


def both_ways(figures, weights):
    """The figures with each example counted once, and with each counted by its weight."""
    weighted = {f"weighted_{key}": value for key, value in figures(weights).items()}
    return {"examples": len(weights), **figures(np.ones(len(weights))), **weighted}


def binary_figures(true, said, p, w):
    share = np.average(true, weights=w)
    return {"error": np.average(true != said, weights=w), "baseline": min(share, 1 - share),
            "precision": np.average(true, weights=w * said), "recall": np.average(said, weights=w * true),
            "positive_share": share, "mean_probability": np.average(p, weights=w),
            "log_loss": np.average(-np.log(np.where(true, p, 1 - p)), weights=w),
            "baseline_log_loss": -share * np.log(share) - (1 - share) * np.log(1 - share)}


def class_figures(y, labels, probabilities, w):
    shares = np.bincount(y, w) / w.sum()
    return {"error": np.average(labels != y, weights=w), "baseline": 1 - shares.max(),
            "precision": np.mean([np.average(y == k, weights=w * (labels == k)) for k in range(3)]),
            "recall": np.mean([np.average(labels == k, weights=w * (y == k)) for k in range(3)]),
            "log_loss": np.average(-np.log(probabilities[np.arange(len(y)), y]), weights=w),
            "baseline_log_loss": -shares @ np.log(shares)}


@pytest.mark.parametrize("first_weighted", [0, 350, 450])
def test_binary_quality_for_life_and_lately(daemon, first_weighted):
    x, y = stream(1, 450, 5)
    weights = np.where((np.arange(450) >= first_weighted) & (y < 0), 2.5, 1)
    daemon.call("create", algorithm="auto", window=100)
    labels, probabilities = predict_then_learn(daemon, x, y, weights)
    daemon.crash_and_restart()
    for period, start in (("lifetime", 0), ("recent", 300)):
        true, said, p = y[start:] > 0, labels[start:] > 0, probabilities[start:]
        figures = daemon.call("stats")[period]
        bins = np.clip(np.floor((np.log(p / (1 - p)) + 10) * 256 / 20), 0, 255)
        assert figures.pop("auc") == pytest.approx((1 + np.sign(bins[true, None] - bins[~true]).mean()) / 2)
        assert figures == pytest.approx(both_ways(partial(binary_figures, true, said, p), weights[start:]))


def test_quality_over_many_classes(daemon):
    x, _ = stream(2, 400, 3, density=1)
    y = (x + np.random.default_rng(3).normal(size=x.shape)).argmax(axis=1)
    daemon.call("create", algorithm="logistic", classes=[0, 1, 2])
    weights = 1 + y / 2
    labels, probabilities = predict_then_learn(daemon, x, y, weights)
    figures = daemon.call("stats")["lifetime"]
    assert 0.7 < figures.pop("auc") < 0.95
    assert figures == pytest.approx(both_ways(partial(class_figures, y, labels, probabilities), weights))


def test_recent_error_shows_a_drift_that_the_lifetime_hides(daemon):
    daemon.call("create", algorithm="average")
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


def test_weighted_figures_favour_the_model_that_is_right_about_a_sampled_stream(daemon):
    rng = np.random.default_rng(6)
    x = rng.normal(size=(200_000, 3))
    y = rng.random(len(x)) < 1 / (1 + np.exp(3 - x @ [1, -0.5, 0]))
    kept = y | (rng.random(len(y)) < 0.1)
    weights = raw(np.where(y[kept], 1, 10), "<f4")
    for name, more in (("weighted", {"weights": weights}), ("unweighted", {})):
        daemon.call("create", model=name, algorithm="auto")
        daemon.call("learn", model=name, packed=dense(x[kept], y[kept], **more))
    figures = daemon.call("stats", model="weighted")["lifetime"]
    assert figures["weighted_positive_share"] == pytest.approx(y.mean(), abs=0.003)
    assert figures["weighted_mean_probability"] == pytest.approx(y.mean(), abs=0.005)
    assert figures["weighted_log_loss"] < figures["weighted_baseline_log_loss"] < figures["baseline_log_loss"]
    assert daemon.call("stats", model="weighted")["alarms"] == []
    assert "counted by weight" in daemon.cli("stats", "--model", "weighted").stdout
    assert "counted by weight" not in daemon.cli("stats", "--model", "unweighted").stdout


def counts_file(write):
    """Raw counts in the thousands, which are too large for ftrl's fixed steps."""
    rng = np.random.default_rng(7)
    x = np.ceil(rng.lognormal(6, 2, (3000, 5)))
    return write("counts.svm", libsvm(x, np.where(np.log(x[:, 0]) + rng.normal(size=len(x)) > 8, 1, -1)))


def test_a_model_that_is_worse_than_its_baseline_is_warned_of(daemon, write):
    told = daemon.cli("learn", counts_file(write), "--model", "m", "--algorithm", "ftrl").stderr
    [alarm] = daemon.call("stats", model="m")["alarms"]
    assert (alarm["kind"], alarm["field"]) == ("baseline", None) and "worse than its baseline" in alarm["message"]
    assert f"warning: {alarm['message']}" in told
    assert f"warning: {alarm['message']}" in daemon.cli("stats", "--model", "m").stdout
    assert "warning" not in daemon.cli("learn", counts_file(write), "--model", "a", "--algorithm", "auto").stderr


def test_the_warning_needs_more_than_chance_and_clears_by_itself(daemon):
    x, y = stream(8, 30_000, 10, density=1)
    daemon.call("create", algorithm="auto")
    for start in range(0, 10_000, 100):
        daemon.call("learn", packed=dense(x[start:start + 100], y[::-1][start:start + 100]))
        verdicts = [alarm["message"].partition(" than")[0] for alarm in daemon.call("stats")["alarms"]]
        assert verdicts == ["lately the model is no better"] * (start >= 900), "labels that are noise are not worse"
    daemon.call("create", model="m", algorithm="average")
    steps = (slice(0, 10_000), 1, []), (slice(0, 2000), -1, ["baseline", "error"]), (slice(None), -1, [])
    for rows, sign, alarms in steps:
        daemon.call("learn", model="m", packed=dense(x[rows], sign * y[rows]))
        assert [alarm["kind"] for alarm in daemon.call("stats", model="m")["alarms"]] == alarms


def test_log_loss_and_auc_are_published_and_watched(daemon):
    x, y = stream(9, 500, 5)
    daemon.call("create", algorithm="auto")
    daemon.call("learn", packed=dense(x, y, weights=raw(2 + y, "<f4")))
    recent = daemon.call("stats")["recent"]
    beat = unpack(daemon.subscribe("version/default/").recv_multipart()[1])
    assert all(beat[f"recent_{key}"] == recent[key] for key in ("log_loss", "weighted_log_loss", "auc"))
    line = daemon.cli("watch", "--count", 1).stdout
    figures = "log loss {log_loss:.4f}\tAUC {auc:.4f}\tweighted log loss {weighted_log_loss:.4f}\n"
    assert line.endswith(figures.format(**recent))
