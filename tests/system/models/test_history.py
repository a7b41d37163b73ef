"""The operation `history`: learning curves, confusion, and the examples of a model of two features."""

from collections import Counter

import numpy as np
import pytest
from harness import dense, raw, stream

FIGURES = ("error", "baseline", "log_loss", "baseline_log_loss")


def test_the_curve_is_the_recent_figures_at_even_distances_and_stays_bounded(daemon):
    x, y = stream(1, 1000, 5)
    for model in ("whole", "stepped"):
        daemon.call("create", model=model, algorithm="auto", window=100)
    assert daemon.call("history", model="whole")["curve"] == []
    daemon.call("learn", model="whole", packed=dense(x, y))
    seen = []
    for start in range(0, 1000, 20):
        daemon.call("learn", model="stepped", packed=dense(x[start:start + 20], y[start:start + 20]))
        stats = daemon.call("stats", model="stepped")
        seen.append({"examples": stats["examples"], **{name: stats["recent"][name] for name in FIGURES}})
    assert daemon.call("history", model="whole")["curve"] == seen
    for _ in range(60):
        daemon.call("learn", model="whole", packed=dense(x, y))
    assert [point["examples"] for point in daemon.call("history", model="whole")["curve"]] == [
        *range(640, 61_000, 640), 61_000]


def test_after_a_restart_the_curve_goes_on_from_the_stored_figures(daemon):
    daemon.call("create", algorithm="average")
    daemon.call("learn", packed=dense(*stream(1, 500, 5)))
    last = daemon.call("history")["curve"][-1]
    daemon.stop()
    assert daemon.start().call("history")["curve"] == [last] and set(last) == {"examples", "error", "baseline"}
    daemon.call("learn", x=[1], y=1)
    assert daemon.call("history")["curve"][-1]["examples"] == 501


def test_confusion_counts_what_was_served_for_the_last_thousand_labels(daemon):
    rng = np.random.default_rng(1)
    daemon.call("create", algorithm="auto", classes="open")
    pairs = []
    for start in range(0, 1300, 100):
        y = [["a", "b", 3][k] for k in rng.integers(0, 3, 100)]
        served = daemon.call("predict", examples=[{"text": f"w{label if rng.random() < 0.6 else ''}", "key": start + k}
                                                  for k, label in enumerate(y)])["labels"]
        daemon.call("label", examples=[{"key": start + k, "y": label} for k, label in enumerate(y)])
        pairs += zip(y, served)
        cells = daemon.call("history")["confusion"]
        assert {(cell["actual"], cell["predicted"]): cell["count"] for cell in cells} == Counter(pairs[-1000:])
    assert ("a", None) in pairs


@pytest.mark.parametrize("door", ["examples", "columns", "keys"])
def test_a_model_of_two_numbers_keeps_its_latest_examples_with_their_names(daemon, door):
    rows = [{"Width": k + 0.5, "height": -k} for k in range(400)]
    for start in range(0, 400, 100):
        part, y = rows[start:start + 100], [k % 2 for k in range(100)]
        if door == "examples":
            daemon.call("learn", examples=[{"x": x, "y": label} for x, label in zip(part, y)])
        elif door == "columns":
            columns = {name: raw([x[name] for x in part], "<f4") for name in rows[0]}
            daemon.call("learn", packed={"x": columns, "labels": raw(y, "<i4")})
        else:
            daemon.call("predict", examples=[{"x": x, "key": start + k} for k, x in enumerate(part)])
            daemon.call("label", examples=[{"key": start + k, "y": label} for k, label in enumerate(y)])
    scatter = daemon.call("history")["scatter"]
    across, up = scatter["features"]
    assert (across["name"], up["name"]) == ("Width", "height")
    assert sorted(zip(across["values"], up["values"], scatter["labels"])) == [
        (k + 0.5, -k, 1 if k % 2 else -1) for k in range(100, 400)]
    by_index = daemon.call("predict", indices=[across["index"], up["index"]], values=[3, 4])
    assert by_index == daemon.call("predict", x={"width": 3, "height": 4})
    daemon.call("learn", examples=[{"x": {"width": 2, "height": 2, "depth": 2}, "y": 1}] * 100)
    assert "scatter" not in daemon.call("history")


def test_dirty_rows_are_passed_over_and_classes_that_take_turns_are_both_kept(daemon):
    dirty = [{"x": {"a": "oops", "b": 1.5}, "y": 1}, {"text": "a b c", "y": 1}]
    clean = [{"x": {"a": k + 2, "b": -2}, "y": k % 2} for k in range(1200)]
    for examples in (dirty[:1], clean[:100], dirty, clean, dirty):
        daemon.call("learn", examples=examples)
    scatter = daemon.call("history")["scatter"]
    across, up = scatter["features"]
    assert (across["name"], up["name"], up["values"]) == ("a", "b", [-2] * 300)
    assert 130 < scatter["labels"].count(1) < 170 and 130 < sum(a < 602 for a in across["values"]) < 170


def test_two_words_or_one_number_make_no_scatter(daemon):
    for model, example in (("words", {"text": "free prize"}), ("one", {"x": [2]})):
        daemon.call("create", model=model)
        daemon.call("learn", model=model, y=1, **example)
        assert "scatter" not in daemon.call("history", model=model)
