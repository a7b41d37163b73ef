"""`features` tells what a model has learned, by name."""

import random

import numpy as np
import percept
import pytest
from breakages import orders, serve_and_label
from harness import ALGORITHMS, dense, stream


def names(daemon, model="default", **fields):
    return [found["feature"] for found in daemon.call("features", model=model, **fields)["features"]]


def mail(seed, count, rare_words=50):
    rng = random.Random(seed)
    return [{"text": f"{['meeting', 'winner'][y]} r{rng.randrange(rare_words)} r{rng.randrange(rare_words)}", "y": y}
            for y in rng.choices([0, 1], k=count)]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_weights_are_those_that_explain_a_prediction(daemon, algorithm):
    daemon.call("create", algorithm=algorithm)
    daemon.call("learn", examples=mail(1, 400))
    found = daemon.call("features", top=2)["features"]
    reasons = daemon.call("predict", text="winner meeting", explain=True)["explanations"][0]
    assert {each["feature"]: each["weight"] for each in found} == {each["feature"]: each["weight"] for each in reasons}
    assert [each["strength"] for each in found] == sorted((abs(each["weight"]) for each in found), reverse=True)
    assert names(daemon, top=1, **{"class": 1}) + names(daemon, top=1, **{"class": -1}) == ["winner", "meeting"]


def test_a_number_is_ranked_by_its_effect_whatever_its_unit(daemon):
    strengths = {}
    for model, unit in ("euros", 1), ("cents", 100):
        priced = [{**order, "x": {**order["x"], "amount": order["x"]["amount"] * unit}} for order in orders(1, 3000)]
        daemon.call("create", model=model, algorithm="auto", crosses=[["country", "coupon"]])
        serve_and_label(daemon, priced, 500, step=500, model=model)
        found = daemon.call("features", model=model, top=99)["features"]
        strengths[model] = {each["feature"]: each["strength"] for each in found}
    ranked = list(strengths["cents"])
    assert ranked[0] == "amount" and "country=dk * coupon=vip" in ranked
    assert [name for name in ranked if name in ("amount", "age", "refund")] == ["amount", "age", "refund"]
    assert strengths["cents"] == pytest.approx(strengths["euros"], abs=0.001)


def test_each_class_has_its_own_and_indices_stay_indices(daemon):
    daemon.call("create", algorithm="auto", classes="open")
    daemon.call("learn", examples=[{"text": f"{y} hello", "y": y.upper()} for y in "abc" * 40])
    client = percept.Client(daemon.address)
    assert [client.features(1, class_=y)[0]["feature"] for y in "ABC"] == ["a", "b", "c"]
    assert {(each["feature"], each["class"]) for each in client.features(3)} == {("a", "A"), ("b", "B"), ("c", "C")}
    assert daemon.refusal("features", **{"class": "D"})[0] == "not_found"
    daemon.call("create", model="plain", algorithm="average")
    daemon.call("learn", model="plain", packed=dense(*stream(1, 200, 30)))
    weights = daemon.weights("plain")[0]
    assert names(daemon, "plain", top=7) == np.argsort(-abs(weights))[:7].tolist()
    assert daemon.call("stats", model="plain")["features"] == 30


def test_the_table_is_bounded_and_a_strong_word_that_comes_late_gets_into_it(daemon):
    daemon.call("create", algorithm="auto", bits=24)
    daemon.call("learn", examples=mail(1, 20_000, 10**9))
    late = [{**example, "text": example["text"].replace("winner", "meeting jackpot")}
            for example in mail(2, 3000, 10**9)]
    daemon.call("learn", examples=late)
    daemon.crash_and_restart()
    assert {"jackpot", "meeting", "winner"} == set(names(daemon, top=3))
    assert 1000 < sum(isinstance(name, str) for name in names(daemon, top=10_000)) <= 8192


def test_names_can_be_turned_off_and_leave_the_daemon_only_when_asked_for(daemon, tmp_path):
    daemon.call("create", algorithm="auto")
    daemon.call("create", model="private", algorithm="auto", feature_names=False)
    daemon.call("learn", model="private", text="confidential", y=1)
    daemon.call("learn", examples=mail(1, 100))
    daemon.cli("export", tmp_path / "named", "--names")
    daemon.cli("import", tmp_path / "named", "--model", "copy")
    assert b"winner" not in daemon.bits() and names(daemon, "copy") == names(daemon)
    assert daemon.bits("copy") == daemon.bits()
    daemon.call("drop", model="copy")
    daemon.cli("configure", "--set", "feature_names=false")
    daemon.call("learn", examples=mail(2, 100))
    daemon.crash_and_restart()
    assert {type(name) for name in names(daemon) + names(daemon, "private")} == {int}
    stored = b"".join(body for body, in daemon.query("SELECT body FROM records WHERE model LIKE 'private%'"))
    assert stored and b"confidential" not in stored and "shown by index" in daemon.cli("features").stderr


def test_the_command_line_prints_a_table_in_which_names_stay_text(daemon):
    daemon.call("create", algorithm="perceptron")
    daemon.call("learn", x={"=cmd\t()": 2, "é" * 100: 1}, y=1)
    header, formula, long = daemon.cli("features").stdout.splitlines()
    assert header == "strength\tweight\tclass\tfeature" and long == "1\t1\t1\t" + "é" * 64
    assert formula.startswith("2\t2\t1\t") and formula.count("\t") == 3 and "\t=" not in formula


def test_a_rollback_brings_no_names_back(daemon):
    daemon.call("create", algorithm="auto")
    daemon.call("learn", examples=[{"x": {"secret": 1}, "y": 1}] * 50)
    daemon.call("save", tag="named")
    assert "secret" in str(daemon.call("features"))
    daemon.call("configure", feature_names=False)
    daemon.call("rollback", tag="named")
    daemon.crash_and_restart()
    assert daemon.call("stats")["feature_names"] is False and "secret" not in str(daemon.call("features"))
