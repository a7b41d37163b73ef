"""top, threshold, abstain_below and min_precision, in the daemon and in replicas."""

import numpy as np
import percept
import pytest
from breakages import named_table, orders, serve_and_label, unlabelled, with_labels
from harness import dense, scattered, wait_for

ORDERS = orders(5, 8000)
ASKED = unlabelled(ORDERS[:300])


def three_classes(seed, rows):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 3))
    return x, np.argmax(2 * x + rng.gumbel(size=x.shape), axis=1)


def precision_of(served, examples, positive=1):
    return np.mean([example["y"] == positive for label, example in zip(served, examples) if label == positive])


def test_top_ranks_the_classes_that_are_served(daemon):
    x, y = three_classes(1, 500)
    daemon.call("create", algorithm="auto", classes="open")
    daemon.call("learn", packed=dense(x, y))
    daemon.call("learn", x=[9], y="slip")
    reply = daemon.call("predict", packed=dense(x[:20]), top=9)
    for label, ranking, probabilities in zip(reply["labels"], reply["top"], reply["probabilities"]):
        wanted = sorted(zip(probabilities, reply["classes"]), key=lambda pair: -pair[0])[:3]
        assert [(ranked["probability"], ranked["label"]) for ranked in ranking] == wanted
        assert ranking[0]["label"] == label
    assert len(daemon.call("predict", x=[1], top=2)["top"][0]) == 2 and "top" not in daemon.call("predict", x=[1])
    daemon.call("create", model="plain", algorithm="average")
    daemon.call("learn", model="plain", x=[1], y=1)
    top = daemon.call("predict", model="plain", x=[1], top=2)["top"]
    assert top == [[{"label": 1, "score": 2}, {"label": -1, "score": -2}]]
    assert daemon.refusal("predict", x=[1], top=0)[0] == "bad_request"


def test_a_threshold_and_abstention_decide_the_labels_in_the_daemon_and_its_replicas(daemon):
    client = percept.Client(daemon.address)
    client.create(algorithm="auto")
    daemon.call("learn", examples=ORDERS[:2000])
    rows = [example["x"] for example in ASKED]
    with percept.Replica(client) as replica:
        for settings in ({"threshold": 0.1}, {"abstain_below": 0.8}, {"threshold": None}, {"min_precision": 0.95},
                         {"min_precision": None, "abstain_below": None}):
            client.configure(**settings)
            version = daemon.call("learn", examples=ORDERS[2000:2100])["version"]
            in_force, asked = client.configure(), client.predict(rows, top=2)
            wanted = [None if max(p, 1 - p) < (in_force["abstain_below"] or 0)
                      else 1 if p >= (in_force["threshold"] or 0.5)
                      else -1 for p in asked.probabilities]
            assert asked.labels == wanted and len(set(wanted)) == 2 + bool(in_force["abstain_below"])
            wait_for(lambda: replica.version == version)
            copied = replica.predict(rows, top=2)
            assert (copied.labels, copied.top) == (asked.labels, asked.top)


def test_stats_count_what_the_threshold_served(daemon):
    daemon.call("create", algorithm="auto", threshold=0.02)
    served = serve_and_label(daemon, ORDERS[:3000])
    stats = daemon.call("stats")
    assert stats["lifetime"]["precision"] == pytest.approx(precision_of(served, ORDERS)) and stats["threshold"] == 0.02
    assert stats["recent"]["recall"] > 0.97 and stats["alarms"] == []


@pytest.mark.parametrize("delay", [0, 1000])
def test_min_precision_holds_as_the_labels_get_noisier(daemon, delay):
    rng = np.random.default_rng(1)
    noisy = with_labels(ORDERS, [example["y"] * (rng.random() < 0.93) for example in ORDERS])
    daemon.call("create", algorithm="auto", min_precision=0.9)
    served = serve_and_label(daemon, ORDERS + noisy, delay, step=200)
    assert precision_of(served[4000:8000], ORDERS[4000:]) == pytest.approx(0.9, abs=0.03)
    assert precision_of(served[12_000:], noisy[4000:]) == pytest.approx(0.9, abs=0.03)


@pytest.mark.accuracy
def test_min_precision_holds_on_adult(daemon, data):
    examples = named_table(data, "adult")
    daemon.call("create", algorithm="auto", classes=["<=50K", ">50K"], min_precision=0.9)
    served, half = serve_and_label(daemon, examples, 500, step=250), len(examples) // 2
    assert precision_of(served[half:], examples[half:], ">50K") == pytest.approx(0.9, abs=0.03)
    assert served[half:].count(">50K") > 700


def test_a_precision_that_is_out_of_reach_flags_nothing_and_says_so(daemon):
    daemon.call("create", algorithm="auto", min_precision=0.99)
    capped = with_labels(ORDERS, [example["y"] * (k % 12 > 0) for k, example in enumerate(ORDERS)])
    daemon.call("learn", examples=capped)
    assert daemon.call("predict", examples=ASKED)["labels"].count(1) <= 3


def test_with_many_classes_min_precision_moves_abstain_below(daemon):
    x, y = three_classes(2, 12_000)
    daemon.call("create", algorithm="auto", classes=[0, 1, 2], min_precision=0.9)
    daemon.call("learn", packed=dense(x[:6000], y[:6000]))
    labels = daemon.call("predict", packed=dense(x[6000:]))["labels"]
    right = [label == actual for label, actual in zip(labels, y[6000:]) if label is not None]
    assert np.mean(right) == pytest.approx(0.9, abs=0.03)
    abstention = daemon.call("stats")["abstention"]
    assert abstention == pytest.approx({"share": 1 - len(right) / 6000, "error": 0.1}, abs=0.06)


def test_a_moving_threshold_has_the_same_bits_through_batching_crashes_and_export(daemon, make_daemon):
    other = make_daemon().start()
    for target, step in ((daemon, 900), (other, 300)):
        target.call("create", algorithm="auto")
        target.call("learn", packed=scattered(0, 1000, 100_000))  # so that it keeps a log
        for start in range(0, 2700, step):
            if start == 900:
                target.call("configure", min_precision=0.8)
            target.call("learn", examples=ORDERS[start:start + step])
            if target is other and start % 600 == 0:
                target.crash_and_restart()
    assert daemon.bits() == other.bits()
    other.call("import", model="copy", size=len(daemon.bits()), data=daemon.bits())
    assert other.call("stats", model="copy")["threshold"] == daemon.call("stats")["threshold"] != 0.8


def test_settings_that_cannot_apply_are_refused_and_change_nothing(daemon):
    daemon.call("create", algorithm="average")
    daemon.call("create", model="many", algorithm="auto", classes=[1, 2, 3])
    daemon.call("create", model="two", algorithm="auto", threshold=0.3)
    for model, settings, words in [
            ("default", {"threshold": 0.5}, "average gives none"), ("many", {"threshold": 0.5}, "two listed classes"),
            ("two", {"threshold": 1.5}, "threshold"), ("two", {"threshold": 0.5, "min_precision": 0.9}, "only one"),
            ("two", {"bits": 3}, "bits"), ("two", {"max_features": 5, "abstain_below": "high"}, "abstain_below")]:
        before = daemon.bits(model)
        code, message = daemon.refusal("configure", model=model, **settings)
        assert code == "bad_request" and words in message and daemon.bits(model) == before


def test_each_of_threshold_and_min_precision_takes_over_from_the_other(daemon):
    def configured(*flags):
        reply = daemon.json("configure", *flags)
        return reply["threshold"], reply["min_precision"]

    daemon.call("create", algorithm="auto")
    assert configured("--min-precision", 0.9) == (0.9, 0.9)
    assert configured("--threshold", 0.2) == (0.2, None)
    daemon.call("learn", examples=ORDERS[:2000])
    daemon.call("create", algorithm="auto")
    assert configured() == (0.2, None)
    assert 0.2 < configured("--min-precision", 0.95)[0] < 0.95
    assert configured("--min-precision", "none") == (None, None)
    assert daemon.call("create", threshold=0.4)["threshold"] == 0.4 and daemon.examples() == 2000


def test_fitting_a_named_model_anew_keeps_its_decisions_and_gives_it_names(daemon):
    daemon.call("create", model="m", algorithm="auto", min_precision=0.9, max_features=50)
    percept.Classifier(daemon.address, "m").fit([e["x"] for e in ORDERS[:500]], [e["y"] for e in ORDERS[:500]])
    stats = daemon.call("stats", model="m")
    assert (stats["min_precision"], stats["max_features"], stats["examples"]) == (0.9, 50, 500)
    assert daemon.call("features", model="m", top=1)["features"][0]["feature"] == "amount"
