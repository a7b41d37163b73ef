"""The further learners follow their equations, and do what each is for."""

import statistics

import numpy as np
import plain_learners
import pytest
from harness import ALGORITHMS, DEFINING, dense, raw, sparse, stream
from public_sets import SETS, one_pass_error

CASES = [
    ("pa", {}), ("pa", {"c": 10}), ("arow", {}), ("arow", {"r": 0.3, "forget": 0.05}), ("logistic", {}),
    ("logistic", {"step": 0.5, "forget": 0.05}), ("ftrl", {}),
    ("ftrl", {"step": 0.5, "beta": 0.1, "l1": 2, "l2": 0.3, "forget": 0.01}),
    ("pegasos", {"lambda": 0.1, "schedule": "inverse"}), ("pegasos", {"lambda": 0.3, "project": True}),
    ("pegasos", {"lambda": 0.01, "schedule": "inverse", "project": True}),
]


def test_every_learner_has_a_plain_version():
    """Those of `auto` and `forest` are in test_plain_versions.py."""
    assert set(ALGORITHMS) == {*DEFINING, *(name for name, _ in CASES), "auto", "forest"}


@pytest.mark.accuracy
@pytest.mark.parametrize("algorithm, settings", CASES)
@pytest.mark.parametrize("weighted", [False, True])
def test_a_learner_matches_its_plain_version(daemon, algorithm, settings, weighted):
    x, y = stream(1, 400, 6)
    rng = np.random.default_rng(2)
    x[:, 0], x[:, 1], x[70, 2] = rng.normal(3, 1, len(y)), 0.5, 60
    if algorithm == "logistic":  # two columns change their unit
        x[150:, 3] *= 50
        x[100:, 4] /= 200
    weights = np.ones(len(y))
    if weighted:
        weights = rng.uniform(0.2, 3, len(y)).astype("f4")
        weights[90] = 100
    rows = np.column_stack([x, np.ones(len(y))])
    daemon.call("create", algorithm=algorithm, **settings)
    plain = getattr(plain_learners, algorithm)(zip(rows, y, weights.tolist()), np.zeros(7), **settings)
    for i, expected in enumerate(plain):
        daemon.call("learn", packed=dense(x[i:i + 1], y[i:i + 1], weights=raw(weights[i], "<f4")))
        np.testing.assert_allclose(np.append(*daemon.weights(width=6)), expected, rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(daemon.call("predict", packed=sparse(x))["scores"], rows @ expected, atol=1e-9)


def error_after(daemon, x, y, start, **settings):
    daemon.call("drop")
    daemon.call("create", **settings)
    daemon.call("learn", packed=dense(x[:start], y[:start]))
    return daemon.call("learn", packed=dense(x[start:], y[start:]))["mistakes"] / (len(y) - start)


@pytest.mark.parametrize("algorithm", ["logistic", "auto"])
def test_the_scale_of_a_feature_changes_no_score(daemon, algorithm):
    x, y = stream(3, 500, 8)
    scores = []
    for scaled in (x, x * 2.0 ** np.arange(-40, 40, 10)):
        error_after(daemon, scaled, y, 1, algorithm=algorithm)
        scores.append(daemon.call("predict", packed=dense(scaled))["scores"])
    assert scores[0] == scores[1]


def test_one_wild_value_does_not_silence_a_column_of_auto(daemon):
    x, y = stream(4, 4000, 2, density=1)
    clean = error_after(daemon, x, y, 2000, algorithm="auto")
    x[1000] = 1e9
    assert error_after(daemon, x, y, 2000, algorithm="auto") < clean + 0.01 < 0.35


def test_auto_is_not_troubled_by_columns_far_from_zero(daemon):
    x, y = stream(4, 4000, 8, density=1)
    centred = error_after(daemon, x, y, 2000, algorithm="auto")
    assert error_after(daemon, x + np.arange(8) * 100, y, 2000, algorithm="auto") < centred + 0.01 < 0.2


@pytest.mark.parametrize("algorithm", ["arow", "logistic", "ftrl", "auto"])
def test_a_learner_that_forgets_follows_a_reversal(daemon, algorithm):
    x, y = stream(5, 52_000, 10, density=1)
    y[50_000:] *= -1
    if algorithm == "auto":
        assert error_after(daemon, x, y, 51_000, algorithm=algorithm) < 0.17
    else:
        assert error_after(daemon, x, y, 51_000, algorithm=algorithm, forget=0.01) < 0.17
        assert error_after(daemon, x, y, 51_000, algorithm=algorithm) > 0.25


def test_ftrl_leaves_idle_features_out_of_the_model(daemon):
    x = (np.random.default_rng(6).random((3000, 300)) < [0.5] + [0.02] * 299).astype("f4")
    kept = []
    for l1 in (0, 10):
        error_after(daemon, x, x[:, 0], 1, algorithm="ftrl", l1=l1)
        theta = daemon.weights(width=300)[0]
        assert theta[0] > 2
        kept.append(np.count_nonzero(theta))
    assert kept[0] == 300 and kept[1] < 10


@pytest.mark.accuracy
@pytest.mark.parametrize("algorithm", ["logistic", "ftrl", "auto"])
def test_probabilities_are_near_the_true_ones(daemon, algorithm):
    rng = np.random.default_rng(7)
    x = rng.normal(size=(200_000, 4)).astype("f4")
    truth = plain_learners.sigmoid(x @ [1, -0.5, 0.3, 0] - 2)
    error_after(daemon, x, rng.random(len(x)) < truth, 1, algorithm=algorithm)
    reply = daemon.call("predict", packed=dense(x[:500]))
    np.testing.assert_allclose(reply["probabilities"], plain_learners.sigmoid(reply["scores"]), rtol=1e-14)
    assert abs(reply["probabilities"] - truth[:500]).mean() < 0.015


def test_the_probabilities_of_many_classes_add_up_and_the_standings_name_who_serves(daemon):
    daemon.call("create", algorithm="auto", classes="open")
    assert daemon.call("stats")["standings"] == []
    daemon.call("learn", examples=[{"text": name, "y": name} for name in "abc" * 20])
    reply = daemon.call("predict", text="b")
    assert sum(reply["probabilities"][0]) == pytest.approx(1) and reply["probabilities"][0][1] > 0.8
    standings = daemon.call("stats")["standings"]
    assert [(m["member"], m["serves"]) for m in standings] == [("annealed and margin", 3), ("steady", 0)]
    assert sum(m["share"] for m in standings) == pytest.approx(1)
    assert "serves" in daemon.cli("stats").stdout


@pytest.mark.parametrize("settings, words", [
    ({"algorithm": "pegasos", "lambda": 0, "project": True}, "lambda"),
    ({"algorithm": "pegasos", "schedule": "fast"}, "schedule"),
    ({"algorithm": "auto", "step": 1}, "not a setting of the algorithm auto"),
    ({"algorithm": "ftrl", "l1": -1}, "l1"),
    ({"algorithm": "auto", "label_delay": -1}, "label_delay"),
    ({"algorithm": "auto", "label_delay": 0.5}, "label_delay"),
    ({"algorithm": "arow", "label_delay": 10}, "not a setting of the algorithm arow"),
])
def test_a_wrong_setting_is_named(daemon, settings, words):
    assert words in daemon.refusal("create", **settings)[1]


@pytest.mark.parametrize("algorithm, settings", [
    *(case for case in CASES if case[1]), ("auto", {"label_delay": 0}), ("auto", {"label_delay": 5}),
])
def test_huge_values_leave_the_model_finite_under_other_settings(daemon, algorithm, settings):
    rng = np.random.default_rng(8)
    x = rng.choice([3e38, -3e38, 1e-45, 0], (5000, 9))
    daemon.call("create", algorithm=algorithm, **settings)
    daemon.call("learn", packed=dense(x, rng.choice([-1, 1], len(x)),
                                      weights=raw(rng.choice([3e38, 1e-45, 1], len(x)), "<f4")))
    assert np.isfinite(daemon.call("predict", packed=dense(x))["scores"]).all()


@pytest.mark.accuracy
def test_auto_beats_vowpal_wabbit_on_the_public_sets(daemon, data):
    """`elec` rewards repeating the last label, which is what `label_delay` 0 is for."""
    default = [15.62, 14.20, 15.11, 22.16, 20.80, 12.88, 8.85]
    best_of_four = np.array([15.51, 14.20, 15.11, 20.76, 13.30, 12.88, 8.85])
    errors = {name: one_pass_error(daemon, data, name, "auto") for name in SETS}
    assert errors["elec"] <= 20.80
    first_release = {"a9a": 15.46, "rcv1_small": 14.20, "ag_news": 14.63, "criteo": 20.36, "phishing": 11.84,
                     "digits": 7.85}
    assert all(errors[name] <= error + 0.3 for name, error in first_release.items()), errors

    errors["elec"] = one_pass_error(daemon, data, "elec", "auto", "--set", "label_delay=0")
    assert errors["elec"] < 9
    assert (list(errors.values()) <= best_of_four + 0.5).all()
    assert statistics.mean(errors.values()) <= 0.9 * statistics.mean(default)
