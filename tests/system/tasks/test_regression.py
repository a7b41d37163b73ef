"""Predicting numbers: any scale, wild targets, intervals, late labels, and the product's promises."""

import math

import numpy as np
import percept
import pytest
from curved_streams import SMALL_FOREST, points, prices, rmse, with_targets
from harness import LONG, REGRESSORS, dense, raw, scattered, wait_for
from producers import Producer, run_with_kills
from public_sets import REGRESSION, regression_ratio

LINEAR_REGRESSORS = [name for name in REGRESSORS if name != "forest"]


def taught(daemon, model, x, y, **settings):
    daemon.call("create", model=model, task="regress", **settings)
    daemon.call("learn", model=model, packed=with_targets(x, y))
    return model


def recent(daemon, model="default"):
    return daemon.call("stats", model=model)["recent"]


@pytest.mark.parametrize("algorithm", REGRESSORS)
def test_the_scale_and_the_zero_of_the_targets_change_nothing(daemon, algorithm):
    x, y = prices(1, 3000, curve=0)
    errors = [rmse(daemon, x, y * scale + shift, taught(daemon, f"m{k}", x, y * scale + shift, algorithm=algorithm))
              / scale for k, (scale, shift) in enumerate([(1, 0), (2.0**-100, 0), (2.0**200, 0), (1, 1e9)])]
    assert errors[0] == errors[1] == errors[2] == pytest.approx(errors[3], rel=0.1)
    assert errors[0] < (5.3 if algorithm in ("auto", "forest") else 8), "the noise is 5, and the targets' spread 32"


@pytest.mark.accuracy
@pytest.mark.parametrize("algorithm", REGRESSORS)
def test_one_wild_target_does_no_lasting_harm_wherever_it_comes(daemon, algorithm):
    x, y = prices(2, 2500, curve=40 * (algorithm == "forest"))
    settings = SMALL_FOREST if algorithm == "forest" else {"algorithm": algorithm}
    clean = rmse(daemon, x[2000:], y[2000:], taught(daemon, "clean", x[:2000], y[:2000], **settings))
    radius = daemon.call("stats", model="clean")["radius"]
    for row, wild in ((0, 1e12), (1, -1e300), (5, 999_999), (1000, 1e12), (1999, 999_999)):
        dirty = np.where(np.arange(2000) == row, wild, y[:2000])
        model = taught(daemon, f"row{row}", x[:2000], dirty, **settings)
        stats = daemon.call("stats", model=model)
        assert rmse(daemon, x[2000:], y[2000:], model) < 1.1 * clean, row
        assert stats["radius"] < 1.2 * radius and abs(stats["target_mean"] - y.mean()) < 5 and stats["alarms"] == []


@pytest.mark.parametrize("algorithm", ["auto", "forest"])
def test_targets_that_really_move_far_are_soon_believed(daemon, algorithm):
    x, y = prices(3, 9000, curve=0)
    y[3000:] *= 1000
    taught(daemon, "default", x, y, algorithm=algorithm)
    assert recent(daemon)["rmse"] < 1000 * 6.5 and daemon.call("stats")["wild_targets"] < 12


def test_a_wild_feature_gives_no_wild_answer(daemon):
    x, y = prices(4, 1000, curve=0)
    values = daemon.call("predict", model=taught(daemon, "m", x, y), packed=dense(x[:9] * 1e30))["values"]
    assert values == pytest.approx([y.mean()] * 9, abs=0.1)
    assert daemon.call("predict", model="m", x=[15, 0, 0, 0])["values"][0] == pytest.approx(950, abs=15)


@pytest.mark.accuracy
@pytest.mark.parametrize("algorithm", ["auto", "forest"])
def test_rare_large_amounts_among_zeros_get_their_mean_and_an_interval_that_holds(daemon, algorithm):
    rng, x = np.random.default_rng(1), points(2, 30_000)
    y = (rng.random(len(x)) < 0.01 * np.exp(x[:, 0] / 2)) * rng.lognormal(7, 1, len(x))
    values = daemon.call("predict", model=taught(daemon, "m", x, y, algorithm=algorithm), packed=dense(x))["values"]
    lifetime = daemon.call("stats", model="m")["lifetime"]
    assert np.mean(values) == pytest.approx(y.mean(), rel=0.3) and lifetime["coverage"] == pytest.approx(0.9, abs=0.01)
    assert lifetime["rmse"] < 1.01 * lifetime["baseline_rmse"]


@pytest.mark.accuracy
def test_on_a_trend_a_forest_is_no_worse_than_auto(daemon):
    x, y = prices(13, 12_000, curve=0)
    y += np.arange(len(y)) / 20
    auto, forest = (daemon.call("stats", model=taught(daemon, name, x, y, algorithm=name))["lifetime"]["rmse"]
                    for name in ("auto", "forest"))
    assert forest < 1.02 * auto


@pytest.mark.accuracy
def test_wherever_learning_stops_the_intervals_hold_on_fresh_rows(daemon):
    x, y = prices(14, 25_000, curve=0)
    taught(daemon, "default", x[:4000], y[:4000])
    for start in range(4000, 20_000, 500):
        daemon.call("learn", packed=with_targets(x[start:start + 500], y[start:start + 500]))
        reply = daemon.call("predict", packed=dense(x[20_000:]))
        assert np.mean((reply["lower"] <= y[20_000:]) & (y[20_000:] <= reply["upper"])) == pytest.approx(0.9, abs=0.03)


def test_targets_that_are_mostly_zero_or_all_alike_are_learned(daemon):
    x = points(5, 6000)
    rare = np.where(x[:, 0] > 2, 1e4 * x[:, 0], 0)
    assert rmse(daemon, x, rare, taught(daemon, "rare", x, rare, algorithm="forest")) < 0.4 * rare.std()
    alike = daemon.call("predict", model=taught(daemon, "alike", x[:50], np.full(50, 7.5)), x=[1, 2])
    assert alike["values"] == alike["lower"] == alike["upper"] == [7.5]


@pytest.mark.parametrize("interval", [0.5, 0.9, 0.99])
def test_intervals_hold_their_share_while_the_noise_and_the_rule_change(daemon, interval):
    x, y = prices(6, 16_000, curve=0)
    y[4000:] += np.random.default_rng(1).standard_t(2, 12_000) * np.repeat([50, 1, 20], 4000)
    y[12_000:] = 1000 - y[12_000:]
    daemon.call("create", task="regress", interval=interval)
    for part in np.split(np.arange(len(y)), 4):
        misses = daemon.call("learn", packed=with_targets(x[part], y[part]))["mistakes"]
        assert 1 - misses / len(part) == pytest.approx(interval, abs=0.03 if interval < 0.99 else 0.007)


def test_late_labels_are_judged_by_what_was_served_and_its_intervals_hold(daemon):
    x, y = prices(7, 6000, curve=0)
    daemon.call("create", task="regress")
    served = []
    for start in range(0, 6500, 100):
        if start < 6000:
            reply = daemon.call("predict", packed=dense(x[start:start + 100], keys=list(range(start, start + 100))))
            served += zip(reply["values"], reply["lower"], reply["upper"])
        if start >= 500:
            daemon.call("label", examples=[{"key": key, "y": y[key]} for key in range(start - 500, start - 400)])
        if start == 3000:
            daemon.crash_and_restart()
    values, lower, upper = np.array(served).T
    covered, lifetime = (lower <= y) & (y <= upper), daemon.call("stats")["lifetime"]
    assert (lifetime["rmse"], lifetime["mae"], lifetime["coverage"]) == pytest.approx(
        (np.sqrt(np.mean((values - y) ** 2)), np.mean(abs(values - y)), covered.mean()))
    assert covered[2000:].mean() == pytest.approx(0.9, abs=0.02) and recent(daemon)["rmse"] < 5.3


def test_the_baseline_is_the_running_mean_and_noise_raises_its_alarm(daemon):
    x, y = points(8, 4000), np.random.default_rng(9).normal(3, 1, 4000)
    stats = daemon.call("stats", model=taught(daemon, "m", x, y))
    means = np.append(0, np.cumsum(y)[:-1] / np.arange(1, len(y)))
    assert stats["lifetime"]["baseline_rmse"] == pytest.approx(np.sqrt(np.mean((y - means) ** 2)))
    assert [alarm["kind"] for alarm in stats["alarms"]] == ["baseline"]


def test_errors_that_grow_raise_an_alarm_and_a_steady_stream_none(daemon):
    x, y = prices(9, 9000, curve=0)
    assert daemon.call("stats", model=taught(daemon, "m", x[:8000], y[:8000]))["alarms"] == []
    daemon.call("learn", model="m", packed=with_targets(x[8000:], y[8000:][::-1]))
    assert "error" in [alarm["kind"] for alarm in daemon.call("stats", model="m")["alarms"]]


def test_a_key_that_expires_learns_the_expired_number(daemon):
    daemon.call("create", task="regress", key_seconds=0.05, expired_label=2.5)
    daemon.call("predict", examples=[{"key": key, "x": [1]} for key in range(20)])
    wait_for(lambda: daemon.examples() == 20)
    assert daemon.call("predict", x=[1])["values"] == [2.5]


@pytest.mark.parametrize("algorithm", ["auto", "forest"])
def test_weights_move_the_answer_to_the_weighted_mean(daemon, algorithm):
    y = np.random.default_rng(1).integers(0, 2, 4000) * 10.0
    daemon.call("create", task="regress", algorithm=algorithm)
    daemon.call("learn", packed=with_targets(np.full((4000, 1), 2), y, weights=raw(np.where(y, 3, 1), "<f4")))
    assert daemon.call("predict", x=[2])["values"][0] == pytest.approx(7.5, abs=0.4)


@pytest.mark.parametrize("algorithm", REGRESSORS)
def test_every_form_of_a_target_gives_the_same_bits(daemon, algorithm):
    x, y = prices(10, 60)
    y = y.round()
    forms = {"targets": {"packed": with_targets(x, y)}, "labels": {"packed": dense(x, y)},
             "floats": {"examples": [{"x": row, "y": target} for row, target in zip(x.tolist(), y.tolist())]},
             "integers": {"examples": [{"x": row, "y": int(target)} for row, target in zip(x.tolist(), y)]}}
    for name, fields in forms.items():
        daemon.call("create", model=name, task="regress", algorithm=algorithm)
        daemon.call("learn", model=name, **fields)
    assert len({daemon.bits(name) for name in forms}) == 1


@pytest.mark.parametrize("y", [math.nan, math.inf, "12", None, [1]])
def test_a_target_that_is_no_finite_number_is_named_and_nothing_is_learned(daemon, y):
    daemon.call("create", task="regress")
    assert "examples[1]" in daemon.refusal("learn", examples=[{"x": [1], "y": 1.5}, {"x": [1], "y": y}])[1]
    if isinstance(y, float):
        assert "example 1" in daemon.refusal("learn", packed=with_targets(np.ones((2, 1)), [1, y]))[1]
    assert daemon.examples() == 0


@pytest.mark.parametrize("settings, words", [
    ({"task": "regress", "classes": "open"}, "classes"), ({"task": "regress", "interval": 1}, "interval"),
    ({"task": "regress", "threshold": 0.3}, "threshold"), ({"task": "regress", "algorithm": "ftrl"}, "ftrl"),
    ({"interval": 0.5}, "interval"), ({"algorithm": "pa", "epsilon": 1}, "epsilon"), ({"task": "rank"}, "task"),
    ({"task": "regress", "shadows": "default"}, "default"), ({"task": "regress", "expired_label": "no"}, "expired"),
])
def test_a_setting_of_the_other_task_is_named(daemon, settings, words):
    assert words in daemon.refusal("create", model="m", **settings)[1]


def test_what_only_classes_have_is_refused_and_a_fraction_points_a_classifier_to_the_task(daemon):
    daemon.call("create", model="m", task="regress")
    assert "numbers" in daemon.refusal("classes", model="m", remove=[1])[1]
    assert "numbers" in daemon.refusal("predict", model="m", x=[1], top=2)[1]
    assert "regress" in daemon.refusal("configure", model="m", min_precision=0.9)[1]
    assert "regress" in daemon.refusal("learn", x=[1], y=2.5)[1]


@pytest.mark.parametrize("algorithm", LINEAR_REGRESSORS)
def test_a_killed_run_has_the_bits_of_an_unbroken_one(daemon, algorithm):
    def message(seq):
        packed = scattered(seq, 100, 2000)
        return {"packed": {"targets": raw(np.frombuffer(packed.pop("labels"), "<i4") * seq / 3, "<f8"), **packed}}

    for name in ("default", "unbroken"):
        daemon.call("create", model=name, task="regress", algorithm=algorithm)
    producer = Producer(daemon, "default", "p", message)
    run_with_kills(daemon, [producer], 200 if LONG else 10, seed=2)
    for seq in range(1, producer.acknowledged + 1):
        daemon.call("learn", model="unbroken", **message(seq))
    assert daemon.bits() == daemon.bits("unbroken")


@pytest.mark.parametrize("algorithm", LINEAR_REGRESSORS)
def test_a_replica_the_weights_and_the_explanation_agree_with_the_daemon(daemon, algorithm):
    x, y = prices(11, 900, curve=0)
    daemon.call("create", task="regress", algorithm=algorithm)
    with percept.Replica(daemon.address) as replica:
        for part in np.split(np.arange(900), [1, 2, 10, 300]):
            version = daemon.call("learn", packed=with_targets(x[part], y[part]))["version"]
            wait_for(lambda: replica.version == version)
            own, served = replica.predict(x[:50]), daemon.call("predict", packed=dense(x[:50]), explain=True)
            assert all(getattr(own, field).tolist() == served[field] for field in ("values", "lower", "upper"))
    theta, bias = daemon.weights()
    np.testing.assert_allclose(x[:50] @ theta + bias, served["values"])
    assert sum(reason["contribution"] for reason in served["explanations"][0]) + bias == pytest.approx(own.values[0])


def test_a_shadow_is_compared_by_its_squared_error(daemon):
    daemon.call("create", model="live", task="regress")
    daemon.call("create", model="new", shadows="live", algorithm="forest")
    daemon.call("learn", model="live", packed=with_targets(*prices(12, 1900)))
    daemon.call("predict", model="live", key="k", x=[1, 2, 3, 4])
    daemon.call("label", model="live", key="k", y=612.5)
    found = daemon.call("stats", model="new")["comparison"]
    assert (found["missed"], daemon.examples("new")) == (0, 1901)
    assert found["verdict"] == "better" and found["rmse"] < found["shadowed_rmse"]
    daemon.call("promote", model="new")
    assert daemon.call("stats", model="live")["forest"]["serves"]


@pytest.mark.accuracy
@pytest.mark.parametrize("algorithm, goal", [("auto", 0.95), ("forest", 0.75)])
def test_it_beats_vowpal_wabbits_best_on_the_public_sets(daemon, data, algorithm, goal):
    wabbits = [0.777, 0.710, 0.622, 0.484, 0.857, 0.796, 0.503, 0.938]
    ratios, coverages = zip(*(regression_ratio(daemon, data, name, algorithm) for name in REGRESSION))
    assert np.exp(np.mean(np.log(np.array(ratios) / wabbits))) <= goal
    assert 0.88 <= min(coverages) <= max(coverages) <= 0.92
