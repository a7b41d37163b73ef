"""A class that an open model meets late earns its predictions."""

import random

import numpy as np
import pytest
from harness import ALGORITHMS
from late_labels import question
from public_sets import ag_news_with_a_late_class, banking77

TEAMS = ["billing", "support", "sales", "returns"]


def tickets(seed, count, teams=TEAMS):
    """Each has two of its team's eight words, among words that all teams use."""
    rng = random.Random(seed)
    return [{"text": " ".join([*(f"{team}{n}" for n in rng.sample(range(8), 2)),
                               *(f"word{n}" for n in rng.sample(range(30), 5))]), "y": team}
            for team in rng.choices(teams, k=count)]


def accuracy(daemon, examples, model="default"):
    labels = daemon.call("predict", model=model, examples=[question(example) for example in examples])["labels"]
    return 100 * np.mean([label == example["y"] for label, example in zip(labels, examples)])


def with_new_team():
    """Twenty tickets for a new team, among sixty for the others."""
    others, new = tickets(3, 60), tickets(4, 20, ["legal"])
    return [ticket for i in range(20) for ticket in [*others[3 * i:3 * i + 3], new[i]]]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_mistyped_label_changes_no_prediction(daemon, algorithm):
    daemon.call("create", algorithm=algorithm, classes="open")
    daemon.call("learn", examples=tickets(1, 2000))
    questions = [question(ticket) for ticket in tickets(2, 200)]
    before = daemon.call("predict", examples=questions)
    daemon.call("learn", **questions[0], y="biling")
    after = daemon.call("predict", examples=questions)
    assert after["labels"] == before["labels"] and after["classes"][-1] == "biling"
    assert after["scores"] == [[*scores, -1e30] for scores in before["scores"]]
    assert daemon.call("stats")["held_classes"] == ["biling"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_real_new_class_is_predicted_after_20_examples_and_takes_no_others(daemon, algorithm):
    daemon.call("create", algorithm=algorithm, classes="open")
    daemon.call("learn", examples=tickets(1, 2000))
    before = accuracy(daemon, tickets(2, 500))
    daemon.call("learn", examples=with_new_team())
    assert accuracy(daemon, tickets(5, 200, ["legal"])) > 80
    assert accuracy(daemon, tickets(2, 500)) > before - 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("late_rows", [2, 5, 20])
def test_a_file_that_ends_with_a_new_class_keeps_its_old_ones(daemon, write, algorithm, late_rows):
    path = write("late.csv", "label,body\n" + "billing,invoice\nsupport,crash\n" * 500 + "legal,lawsuit\n" * late_rows)
    daemon.cli("learn", path, "--model", "m", "--text", "body", "--algorithm", algorithm, "--classes", "open")
    labels = daemon.call("predict", model="m", examples=[{"text": word} for word in ("invoice", "crash", "lawsuit")])
    assert labels["labels"][:2] == ["billing", "support"]
    assert late_rows < 20 or labels["labels"][2] == "legal"


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_batching_restarts_and_exports_change_no_bit(daemon, write, algorithm):
    examples = tickets(1, 600) + with_new_team()
    for name in ("whole", "default"):
        daemon.call("create", model=name, algorithm=algorithm, classes="open")
    daemon.call("learn", model="whole", examples=examples)
    cuts = [0, 1, 255, 300, 603, 604, 610, 630, 650, len(examples)]
    for start, end in zip(cuts, cuts[1:]):
        daemon.call("learn", examples=examples[start:end])
        if end in (300, 610):
            daemon.crash_and_restart()
        if end == 630:
            daemon.cli("import", write("model.percept", daemon.bits()))
    assert daemon.bits() == daemon.bits("whole")


@pytest.mark.parametrize("algorithm", ["auto", "logistic", "ftrl"])
def test_a_class_that_comes_in_a_long_run_goes_on_rehearsing(daemon, data, algorithm):
    """With no rehearsal after its first 64 examples, the old classes fall to between 25% and 55%."""
    old, new, test_old, test_new = ag_news_with_a_late_class(data)
    daemon.call("create", algorithm=algorithm, classes="open")
    daemon.call("learn", examples=old + new[:500])
    assert accuracy(daemon, test_new) > 95 and accuracy(daemon, test_old) > 60


def test_a_model_that_has_just_begun_predicts_a_class_after_one_example(daemon):
    daemon.call("create", algorithm="auto", classes="open")
    daemon.call("learn", examples=[{"text": team, "y": team} for team in TEAMS])
    assert daemon.call("stats")["held_classes"] == []
    assert daemon.call("predict", text="returns")["labels"] == ["returns"]


def test_a_new_class_is_logged_and_named(daemon, write):
    daemon.call("create", model="m", classes="open")
    daemon.call("learn", model="m", examples=tickets(1, 200))
    told = daemon.cli("learn", write("more.csv", "label,body\nbilling,invoice\nbiling,refund\n"), "--model", "m",
                      "--text", "body").stderr
    assert "a new class: biling\n" in told and "too few examples to be predicted yet: biling" in told
    assert 'the model m has a new class: "biling"' in daemon.log()
    assert "biling (too few examples" in daemon.cli("stats", "--model", "m").stdout
    daemon.crash_and_restart()
    daemon.call("learn", model="m", examples=tickets(1, 5))
    assert "new class" not in daemon.log()


@pytest.mark.accuracy
def test_auto_gets_banking77_right_as_often_as_vowpal_wabbit(make_daemon, data):
    train, test = banking77(data)
    daemon = make_daemon("--in-memory").start()
    daemon.call("create", algorithm="auto", classes="open")
    daemon.call("learn", examples=train)
    assert accuracy(daemon, test) >= 88.8
