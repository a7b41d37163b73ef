"""Labels that come later."""

import time

import msgpack
import numpy as np
import pytest
import zmq
from harness import ALGORITHMS, SANITIZED, dense, scattered, sparse, stream, wait_for


def counts(daemon):
    return {name: count for name, count in daemon.call("stats")["keys"].items() if count}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_late_labels_teach_what_direct_ones_do_across_crashes(daemon, algorithm):
    x, y = stream(1, 60, 10)
    for name in ("default", "direct"):
        daemon.call("create", model=name, algorithm=algorithm)
    assert daemon.call("predict", packed=sparse(x, keys=list(range(60))))["outcomes"] == ["remembered"] * 60
    for start in (0, 30):
        daemon.crash_and_restart()
        examples = [{"key": i, "y": int(y[i])} for i in range(start, start + 30)]
        assert daemon.call("label", examples=examples)["learned"] == 30
    daemon.crash_and_restart()
    daemon.call("learn", model="direct", packed=sparse(x, y))
    late, direct = daemon.snapshot(), daemon.snapshot("direct")
    assert all(late[key] == direct[key] for key in ("indices", "values", "formulas"))
    assert daemon.call("stats")["mistakes"] == sum(y > 0), "it is judged by what it served, which was all negative"


def test_unknown_and_repeated_keys_are_answered_and_counted(daemon):
    daemon.call("predict", key="a", text="first")
    reply = daemon.call("predict", examples=[{"key": key, "text": "second"} for key in "abb"])
    assert reply["outcomes"] == ["repeated", "remembered", "repeated"] and len(reply["labels"]) == 3
    reply = daemon.call("label", examples=[{"key": key, "y": 1} for key in "aza"])
    assert (reply["learned"], reply["outcomes"]) == (1, ["learned", "unknown", "repeated"])
    daemon.crash_and_restart()
    assert daemon.call("label", key="a", y=1)["outcomes"] == ["repeated"]
    assert counts(daemon) == {"waiting": 1, "remembered": 2, "labelled": 1, "repeated": 4, "unknown": 1}
    reasons = daemon.call("predict", text="first second", explain=True)["explanations"][0]
    assert [reason["feature"] for reason in reasons] == ["first"]


def test_a_refused_message_leaves_its_keys_waiting(daemon):
    daemon.call("create", algorithm="average")
    daemon.call("predict", examples=[{"key": key, "x": [1]} for key in "ab"])
    assert "examples[1]: y" in daemon.refusal("label", examples=[{"key": "a", "y": 1}, {"key": "b", "y": "no"}])[1]
    assert "key is missing" in daemon.refusal("label", y=1)[1]
    assert "examples[1]: key" in daemon.refusal("predict", examples=[{"x": [1]}, {"key": "c", "x": [1]}])[1]
    assert "examples[1]: key" in daemon.refusal("predict", examples=[{"key": "c", "x": [1]}, {"x": [1]}])[1]
    assert "key" in daemon.refusal("learn", key="a", x=[1], y=1)[1]
    assert counts(daemon) == {"waiting": 2, "remembered": 2}
    daemon.socket(zmq.PUSH).send(msgpack.packb({"op": "label", "key": "a", "y": 1, "weight": 2}))
    wait_for(lambda: daemon.examples() == 1)
    assert daemon.weights()[1] == 2


@pytest.mark.parametrize("settings, learned", [({"expired_label": "no"}, 1), ({}, 0)])
def test_a_key_expires_even_across_a_restart(daemon, settings, learned):
    daemon.call("create", algorithm="average", classes=["no", "click"], key_seconds=1.5, **settings)
    daemon.call("predict", key="ad", x={"ad": "shoes"})
    daemon.crash_and_restart()
    wait_for(lambda: "expired" in counts(daemon))
    assert daemon.call("label", key="ad", y="click")["outcomes"] == ["expired"]
    daemon.crash_and_restart()
    assert counts(daemon) == {"remembered": 1, "expired": 1, "late": 1} and daemon.examples() == learned
    assert daemon.call("predict", x={"ad": "shoes"})["scores"] == [-2 * learned]
    wait_for(lambda: daemon.call("label", key="ad", y="click")["outcomes"] == ["unknown"])


def test_the_oldest_keys_make_way_and_memory_and_disk_stay_bounded(daemon):
    daemon.call("create", key_bytes=100_000, expired_label=0)
    rows = {key: value for key, value in scattered(1, 100, 200).items() if key != "labels"}
    for start in range(0, 20_000, 100):
        daemon.call("predict", packed={**rows, "keys": list(range(start, start + 100))})
    daemon.crash_and_restart()
    now = counts(daemon)
    assert 200 < now["waiting"] < 400 and now["evicted"] == daemon.examples() == 20_000 - now["waiting"]
    assert daemon.call("stats")["memory_bytes"] < 150_000 and (daemon.state / "state.db").stat().st_size < 2 << 20
    oldest = 20_000 - now["waiting"]
    outcomes = daemon.call("label", examples=[{"key": key, "y": 1} for key in (0, oldest)])["outcomes"]
    assert outcomes == ["unknown", "learned"]
    code, message = daemon.refusal("predict", examples=[{"key": key, "x": [1]} for key in range(1000)])
    assert code == "too_large" and "key_bytes" in message


def test_keys_outlive_a_rollback_and_a_new_class_can_come_by_label(daemon):
    daemon.call("create", classes="open", algorithm="auto")
    daemon.call("predict", key="before any class", text="a")
    daemon.call("save", tag="empty")
    daemon.call("learn", examples=[{"text": name, "y": name} for name in "xyz"])
    daemon.call("predict", key="of three classes", text="z")
    daemon.call("rollback", tag="empty")
    daemon.crash_and_restart()
    examples = [{"key": key, "y": "new"} for key in ("before any class", "of three classes")]
    assert daemon.call("label", examples=examples)["learned"] == 2
    assert daemon.call("stats")["classes"] == ["new"]


def test_an_expired_label_must_be_a_class(daemon):
    assert "expired_label" in daemon.refusal("create", classes=["a", "b"], expired_label="c")[1]


def test_keys_outlive_new_settings_unless_those_change_the_features(daemon):
    daemon.call("predict", key="a", text="first")
    daemon.call("create", algorithm="logistic", key_seconds=600)
    assert counts(daemon)["waiting"] == 1
    daemon.call("create", bits=10)
    assert daemon.call("label", key="a", y=1)["outcomes"] == ["unknown"]


def test_a_label_is_learned_after_the_keys_that_expired_before_it(daemon):
    daemon.call("create", key_seconds=0.02, expired_label=0)
    for key in range(5):
        daemon.call("predict", key=key, x=[1])
        overdue = time.time() + 0.021
        wait_for(lambda: time.time() > overdue)
        daemon.call("label", key="other", y=1)
        assert daemon.examples() == key + 1


def test_a_few_labels_write_little_however_many_keys_wait(daemon):
    waiting = 20_000 if SANITIZED else 100_000
    daemon.call("create", algorithm="auto")
    daemon.call("learn", x=[1] * 20, y=1)
    for start in range(0, waiting, 10_000):
        daemon.call("predict", packed=dense(np.ones((10_000, 20)), keys=list(range(start, start + 10_000))))
    written = []
    for first in range(0, 20, 2):
        before = daemon.bytes_written()
        daemon.call("label", examples=[{"key": key, "y": key % 2} for key in (first, first + 1)])
        written.append(daemon.bytes_written() - before)
    assert np.median(written) < 200_000
    bits = daemon.bits()
    daemon.crash_and_restart()
    assert daemon.bits() == bits and counts(daemon)["waiting"] == waiting - 20


def test_an_adopted_model_learns_nothing_from_its_expiring_keys(daemon):
    daemon.call("create", key_seconds=1, expired_label=0)
    daemon.call("learn", x=[1], y=1)
    *_, adopted = daemon.pipeline([
        {"op": "predict", "key": "a", "x": [1]},
        {"op": "relay", "stream": "s", "after": 0, "pending": 0, "adopt": True, "messages": []},
        {"op": "export"},
    ])
    wait_for(lambda: "expired" in counts(daemon))
    assert daemon.bits() == adopted["data"] and daemon.examples() == 1


def test_a_prediction_that_does_not_wait_is_answered_beside_a_stalled_disk_and_stored_later(faulty):
    faulty.call("learn", x=[1], y=1)
    (faulty.folder / "stall").touch()
    waiting = faulty.socket(zmq.DEALER)
    waiting.send(msgpack.packb({"op": "predict", "key": "waits", "x": [1]}))
    wait_for(lambda: "waiting" in counts(faulty))
    assert faulty.call("predict", key="quick", x=[1], wait=False)["outcomes"] == ["remembered"]
    assert not waiting.poll(0)
    (faulty.folder / "stall").unlink()
    waiting.recv()
    wait_for(lambda: faulty.query("SELECT 1 FROM records WHERE instr(body, CAST('quick' AS BLOB))"))
    faulty.crash_and_restart()
    assert faulty.call("label", key="quick", y=1)["outcomes"] == ["learned"]
    assert "wait must be" in faulty.refusal("predict", key="k", x=[1], wait="no")[1]
    assert "wait must be" in faulty.refusal("predict", x=[1], wait="no")[1]
