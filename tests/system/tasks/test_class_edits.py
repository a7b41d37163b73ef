"""Classes are renamed, merged and removed on a live model."""

import random

import percept
import pytest
from breakages import unlabelled
from harness import ALGORITHMS, wait_for

TOPICS = ["billing", "refunds", "login", "shipping"]


def tickets(seed, count, topics=TOPICS):
    rng = random.Random(seed)
    return [{"text": " ".join([*(f"{y}{rng.randrange(8)}" for _ in range(3)), f"any{rng.randrange(20)}"]), "y": y}
            for y in rng.choices(topics, k=count)]


HELD_OUT = tickets(9, 200)


def answers(daemon, model="default"):
    return daemon.call("predict", model=model, examples=unlabelled(HELD_OUT))


def accuracy(daemon, new_names):
    wanted = [new_names.get(example["y"], example["y"]) for example in HELD_OUT]
    return sum(new_names.get(a, a) == b for a, b in zip(answers(daemon)["labels"], wanted)) / len(wanted)


def trained(daemon, algorithm="auto", classes="open", **settings):
    daemon.call("create", algorithm=algorithm, classes=classes, **settings)
    daemon.call("learn", examples=tickets(1, 1200))
    return daemon


def test_renaming_keeps_every_score_and_two_classes_can_swap(daemon):
    before = answers(trained(daemon, classes=TOPICS))
    new_names = {"billing": "refunds", "refunds": "billing", "login": 7}
    assert daemon.call("classes", rename=new_names)["classes"] == ["refunds", "billing", 7, "shipping"]
    daemon.crash_and_restart()
    after = answers(daemon)
    assert after["scores"] == before["scores"] and after["labels"] == [new_names.get(y, y) for y in before["labels"]]
    assert "not one of the model's classes" in daemon.refusal("learn", text="a", y="login")[1]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_merged_class_knows_what_both_did_and_goes_on_learning(daemon, algorithm):
    merged = {"refunds": "billing"}
    before = accuracy(trained(daemon, algorithm), merged)
    assert sorted(daemon.call("classes", rename=merged)["classes"]) == ["billing", "login", "shipping"]
    assert accuracy(daemon, merged) >= before - 0.03 > 0.9
    daemon.call("learn", examples=tickets(2, 100, ["billing", "login", "shipping"]))
    assert accuracy(daemon, merged) >= before - 0.03
    bits = daemon.bits()
    daemon.crash_and_restart()
    assert daemon.bits() == bits and daemon.call("stats")["lifetime"]["examples"] == 1300


@pytest.mark.parametrize("edit", [{"remove": ["biling"]}, {"rename": {"biling": "billing"}}])
def test_a_mistyped_class_goes_with_its_memory_and_leaves_the_other_scores(daemon, edit):
    trained(daemon).call("learn", examples=[{"text": "billing1", "y": "biling"}] * 2)
    before, memory = answers(daemon), daemon.call("stats")["memory_bytes"]
    assert daemon.call("classes", **edit)["undo"] == "before-classes"
    stats = daemon.call("stats")
    assert answers(daemon)["scores"] == [scores[:4] for scores in before["scores"]]
    assert stats["held_classes"] == [] and stats["memory_bytes"] < memory
    daemon.call("learn", examples=tickets(3, 300, [*TOPICS, "legal"]))
    daemon.call("rollback", tag="before-classes")
    assert answers(daemon)["scores"] == before["scores"]


def test_waiting_keys_are_judged_by_the_classes_as_they_now_are(daemon):
    trained(daemon, classes=TOPICS, expired_label="login")
    daemon.call("predict", examples=[{"key": y, "text": f"{y}1 {y}2 {y}3"} for y in TOPICS[1:]])
    daemon.call("classes", remove=["billing"], rename={"login": "account"})
    daemon.crash_and_restart()
    mistakes = daemon.call("stats")["mistakes"]
    labels = [{"key": "refunds", "y": "refunds"}, {"key": "login", "y": "account"},
              {"key": "shipping", "y": "shipping"}]
    assert daemon.call("label", examples=labels)["learned"] == 3
    assert (daemon.call("stats")["mistakes"], daemon.call("stats")["expired_label"]) == (mistakes, "account")


def test_a_list_that_comes_down_to_two_makes_a_binary_model_and_replicas_follow(daemon):
    trained(daemon, classes=TOPICS, min_precision=0.9).call("predict", key="k", text="shipping1 shipping2")
    new_names = {"billing": "money", "refunds": "money", "login": "other", "shipping": "other"}
    with percept.Replica(daemon.address) as replica:
        assert percept.Client(daemon.address).classes(rename=new_names) == ["money", "other"]
        wait_for(lambda: replica.epoch == daemon.call("stats")["epoch"])
        assert replica.predict([example["text"] for example in HELD_OUT]).labels == answers(daemon)["labels"]
    assert daemon.call("configure", min_precision=None)["abstain_below"] is None and accuracy(daemon, new_names) > 0.97
    mistakes = daemon.call("stats")["mistakes"]
    daemon.call("label", key="k", y="other")
    daemon.crash_and_restart()
    assert daemon.call("create", algorithm="auto")["classes"] == ["money", "other"]
    assert daemon.call("stats")["mistakes"] == mistakes and isinstance(answers(daemon)["scores"][0], float)


def test_signs_get_names_and_numbers_can_be_named_as_strings(daemon):
    daemon.call("learn", x=[1], y=1)
    assert daemon.cli("classes", "--rename", "-1", "--to", "a=b", "--rename", 1, "--to", 2).stdout == "a=b\n2\n"
    daemon.crash_and_restart()
    assert daemon.call("create")["classes"] == daemon.json("classes")["classes"] == ["a=b", 2]
    assert daemon.call("predict", x=[1])["labels"] == [2]


def test_an_open_model_can_lose_every_class_and_begin_again(daemon):
    trained(daemon).call("predict", key="k", text="login1")
    assert daemon.call("classes", remove=TOPICS)["classes"] == [] and set(answers(daemon)["labels"]) == {None}
    daemon.crash_and_restart()
    daemon.call("label", key="k", y="login")
    daemon.call("learn", examples=tickets(4, 1500))
    assert accuracy(daemon, {}) > 0.95


def test_mistakes_are_refused_and_change_nothing(daemon):
    before = trained(daemon, classes=TOPICS, expired_label="login").bits()
    for edit, wanted, words in [
            ({"remove": ["legal"]}, "not_found", 'no class "legal"'), ({"remove": "login"}, "bad_request", "remove"),
            ({"remove": ["billing"], "rename": {"billing": "a"}}, "bad_request", "twice"),
            ({"remove": TOPICS[:2], "rename": {"shipping": "login"}}, "bad_request", "must keep two"),
            ({"remove": ["login"]}, "bad_request", "expired_label"),
            ({"rename": {"login": ""}}, "bad_request", "empty")]:
        code, message = daemon.refusal("classes", **edit)
        assert code == wanted and words in message and daemon.bits() == before
    assert "needs a --to" in daemon.cli("classes", "--rename", "login", status=1).stderr
