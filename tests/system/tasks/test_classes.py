"""Named features, many classes and explanations, on the wire."""

import numpy as np
import percept
import pytest
from harness import ALGORITHMS, LINEAR, dense, stream


def test_two_named_classes_are_signs_by_another_name(daemon):
    x, y = stream(1, 200, 8)
    daemon.call("learn", packed=dense(x, y))
    daemon.call("create", model="named", classes=["ham", "spam"])
    daemon.call("learn", model="named", packed=dense(x, y > 0, classes=["ham", "spam"]))
    signs, named = (daemon.call("predict", model=name, packed=dense(x)) for name in ("default", "named"))
    assert named["scores"] == signs["scores"]
    assert named["labels"] == ["spam" if label == 1 else "ham" for label in signs["labels"]]


@pytest.mark.parametrize("algorithm", [name for name in LINEAR if name != "auto"])
@pytest.mark.parametrize("classes", [[0, 1, 2], "open"])
def test_each_class_is_one_binary_learner_against_the_rest(daemon, algorithm, classes):
    x, _ = stream(2, 300, 6)
    y = np.argmax(x[:, :3], axis=1)
    daemon.call("create", algorithm=algorithm, classes=classes)
    daemon.call("learn", packed=dense(x, y))
    reply = daemon.call("predict", packed=dense(x))
    scores = np.array(reply["scores"])
    assert reply["labels"] == [reply["classes"][k] for k in scores.argmax(axis=1)]
    for place, label in enumerate(reply["classes"]):
        first = np.argmax(y == label) if classes == "open" else 0
        daemon.call("create", model=f"m{label}", algorithm=algorithm)
        daemon.call("learn", model=f"m{label}", packed=dense(x[first:], y[first:] == label))
        assert daemon.call("predict", model=f"m{label}", packed=dense(x))["scores"] == list(scores[:, place])


@pytest.mark.parametrize("classes", [[0, 1, 2], "open"])
def test_the_probabilities_of_auto_are_a_softmax_of_its_scores(daemon, classes):
    x, _ = stream(2, 1000, 6, density=1)
    y = np.argmax(x[:, :3] + np.random.default_rng(3).gumbel(size=(len(x), 3)), axis=1)
    daemon.call("create", algorithm="auto", classes=classes)
    daemon.call("learn", packed=dense(x, y))
    reply = daemon.call("predict", packed=dense(x))
    scores = np.array(reply["scores"])
    assert reply["labels"] == [reply["classes"][k] for k in scores.argmax(axis=1)]
    assert np.mean(reply["labels"] == x[:, :3].argmax(axis=1)) > 0.8
    assert scores.max(axis=1).mean() == pytest.approx(-16, abs=0.5)
    odds = np.exp(scores)
    np.testing.assert_allclose(reply["probabilities"], odds / odds.sum(axis=1, keepdims=True), atol=1e-12)


def test_the_softmax_holds_at_every_door_for_scores_far_from_the_usual(daemon, write):
    x = np.exp(np.random.default_rng(0).normal(3, 1, (20000, 1))).astype("f4")
    y = np.digitize(x[:, 0], [10, 25, 60])
    daemon.call("create", classes=[0, 1, 2, 3], abstain_below=0.6)
    daemon.call("learn", packed=dense(x, y))
    x, y = x[-2000:], y[-2000:]
    reply = daemon.call("predict", packed=dense(x), top=1)
    scores = np.array(reply["scores"])
    assert (np.sort(scores)[:, -2] > 5).any(), "two sigmoids would be at 1"
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    softmax = odds / odds.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(reply["probabilities"], softmax, atol=1e-12)
    np.testing.assert_allclose([best["probability"] for (best,) in reply["top"]], softmax.max(axis=1))
    assert [label is None for label in reply["labels"]] == list(softmax.max(axis=1) < 0.6)
    assert daemon.call("snapshot")["softmax"]
    with percept.Replica(daemon.address) as replica:
        np.testing.assert_array_equal(replica.predict(x).probabilities, reply["probabilities"])

    loss = -np.log(softmax[np.arange(len(y)), y]).mean()
    rows = "".join(f"{label} 0:{float(value)!r}\n" for label, (value,) in zip(y, x))
    assert daemon.json("eval", write("tiers.svm", rows))["log_loss"] == pytest.approx(loss)
    before = daemon.call("stats")["lifetime"]["log_loss"]
    daemon.call("predict", packed={**dense(x), "keys": list(range(2000))})
    daemon.call("label", examples=[{"key": key, "y": int(label)} for key, label in enumerate(y)])
    assert daemon.call("stats")["lifetime"]["log_loss"] == pytest.approx((10 * before + loss) / 11)


@pytest.mark.large
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_class_that_comes_after_a_million_examples_is_predicted(daemon, algorithm):
    daemon.call("create", algorithm=algorithm, classes="open")
    half = np.arange(500_000) % 2
    for labels in (half, half, np.arange(300) % 3):
        daemon.call("learn", packed=dense(np.eye(3)[labels], labels))
    assert daemon.call("predict", packed=dense(np.eye(3)))["labels"] == [0, 1, 2]


def test_one_and_true_are_one_label_and_its_string_another(daemon):
    daemon.call("create", classes="open")
    assert daemon.call("predict", x=[1])["labels"] == [None]
    daemon.call("learn", examples=[{"x": [1], "y": y} for y in (1, 1.0, True, "1", -2**63)])
    assert "examples[1]" in daemon.refusal("learn", examples=[{"x": [], "y": "new"}, {"x": [], "y": ""}])[1]
    assert daemon.call("stats")["classes"] == [1, "1", -2**63]


def test_an_explanation_names_the_features_and_adds_up(daemon):
    daemon.call("create", algorithm="average", crosses=[["city", "size"]])
    example = {"x": {"Size": 3, "city": "Oslo", 7: 0.5}, "text": "Free money"}
    daemon.call("learn", examples=[{**example, "y": 1}, {"text": "money", "y": -1}])
    reply = daemon.call("predict", explain=True, **example)
    reasons = reply["explanations"][0]
    assert [r["feature"] for r in reasons[-2:]] == ["money", 7]
    assert {r["feature"] for r in reasons[:-2]} == {"size", "city=Oslo * size", "city=Oslo", "free"}
    total = sum(r["contribution"] for r in reasons) + daemon.call("snapshot")["bias"][0]
    assert total == pytest.approx(reply["scores"][0], abs=1e-12)
    assert daemon.call("predict", explain=2, **example)["explanations"][0] == reasons[:2]
