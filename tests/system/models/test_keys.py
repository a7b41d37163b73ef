"""Labels that come later."""

import time
import uuid

import msgpack
import numpy as np
import percept
import pytest
import zmq
from harness import ALGORITHMS, UNDER_TSAN, dense, free_ports, sparse, stream, wait_for
from late_worlds import set_clock, with_faults
from state_folder import edit
from web_client import fetch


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


def test_keys_beyond_key_bytes_wait_on_disk_and_none_is_learned_early(daemon):
    x, y = stream(1, 20_000, 20)
    daemon.call("create", key_bytes=100_000, key_seconds=30 * 86400, expired_label=0)
    daemon.call("create", model="cached", key_seconds=30 * 86400, expired_label=0)
    for model in ("default", "cached"):
        for start in range(0, len(x), 100):
            daemon.call("predict", model=model, packed=sparse(x[start:start + 100], keys=[*range(start, start + 100)]))
    assert counts(daemon) == {"waiting": 20_000, "remembered": 20_000} and daemon.examples() == 0
    small, large = (daemon.call("stats", model=model)["memory_bytes"] for model in ("default", "cached"))
    assert small < 800_000 and large > 2_000_000
    labels = [{"key": key, "y": int(y[key])} for key in np.random.default_rng(1).permutation(len(x)).tolist()]
    daemon.call("label", model="cached", examples=labels)
    for part in (labels[:7000], labels[7000:]):
        assert set(daemon.call("label", examples=part)["outcomes"]) == {"learned"}
        daemon.crash_and_restart()
    assert daemon.served("default", packed=sparse(x[:9])) == daemon.served("cached", packed=sparse(x[:9]))
    assert daemon.examples() == 20_000


def test_keys_that_have_gone_leave_the_disk_and_the_memory(daemon):
    daemon.call("create", key_seconds=0.2, expired_label=0)
    for start in range(0, 5000, 100):
        daemon.call("predict", packed=dense(np.ones((100, 5)), keys=list(range(start, start + 100))))
    wait_for(lambda: daemon.call("label", key=4999, y=1)["outcomes"] == ["unknown"])
    daemon.call("save", tag="ends-the-log")
    assert daemon.query("SELECT model FROM records WHERE model LIKE '%+%'") == [("default+keys",)]
    assert daemon.call("stats")["memory_bytes"] < 50_000
    daemon.crash_and_restart()
    assert daemon.examples() == counts(daemon)["remembered"] == 5000
    daemon.call("predict", key=1, x=[1])
    daemon.call("drop")
    assert not daemon.query("SELECT 1 FROM records WHERE model LIKE '%+%'")


def test_keys_leave_room_to_hold_their_labels(make_daemon):
    faulty = with_faults(make_daemon("--max-memory", "4M")).start()
    faulty.call("create", expired_label=0)
    taken = 0
    while faulty.ask("predict", packed=dense(np.ones((1000, 1)), keys=list(range(taken, taken + 1000))))["ok"]:
        taken += 1000
    faulty.call("label", examples=[{"key": key, "y": 1} for key in range(5, taken, 10)])
    stats = faulty.call("stats")
    assert stats["keys"]["held"] == taken // 10 and stats["memory_bytes"] < 3 << 20
    set_clock(faulty, 4000)
    wait_for(lambda: faulty.examples() == taken)


@pytest.mark.parametrize("flags", [[], ["--in-memory"]])
def test_without_room_a_keyed_prediction_is_refused_with_an_alarm_and_no_key_is_lost(make_daemon, flags):
    port = free_ports(1)
    daemon = with_faults(make_daemon("--max-memory", "2M", "--metrics", f"127.0.0.1:{port}", *flags)).start()
    daemon.call("create", expired_label=0)

    def remember(first):
        return daemon.ask("predict", packed=dense(np.ones((500, 3)), keys=list(range(first, first + 500))))

    taken = 0
    while (reply := remember(taken))["ok"]:
        taken += 500
    assert taken > (10_000 if flags else 30_000) and daemon.examples() == 0
    assert reply["error"]["code"] == "out_of_memory" and f"the {taken} that wait" in reply["error"]["message"]
    assert counts(daemon) == {"waiting": taken, "remembered": taken, "refused": 500}
    assert [(alarm["kind"], alarm["restore_point"]) for alarm in daemon.call("stats")["alarms"]] == [("keys", None)]
    wait_for(lambda: 'perceptd_model_alarm{model="default",kind="keys"' in fetch(port))
    assert 'perceptd_model_refused_keys_total{model="default"} 500' in fetch(port)
    assert set(remember(0)["outcomes"]) == {"repeated"} and daemon.call("predict", x=[1])["labels"]
    for first in range(0, taken, 500):
        assert daemon.call("label", examples=[{"key": first + k, "y": k % 2} for k in range(500)])["learned"] == 500
    set_clock(daemon, 61)
    assert remember(taken)["ok"], "keys that have had their labels make way"
    assert "keys" not in [alarm["kind"] for alarm in daemon.call("stats")["alarms"]]


# For each task: its settings, how it is asked, and how it is answered.
TASKS = {
    "classify": ({"expired_label": 0}, ("predict", {"x": [1]}), ("label", {"y": 1})),
    "regress": ({"task": "regress", "expired_label": 0}, ("predict", {"x": [1]}), ("label", {"y": 2.5})),
    "choose": ({"task": "choose"}, ("choose", {"actions": ["a", "b"]}), ("reward", {"reward": 1})),
}


@pytest.mark.parametrize("task", TASKS)
def test_every_task_treats_resends_spellings_and_cancels_alike(faulty, task):
    settings, (asking, question), (answering, answer) = TASKS[task]
    faulty.call("create", **settings)

    def ask(key):
        reply = faulty.call(asking, key=key, **question)
        return reply.get("outcome") or reply["outcomes"][0]

    def tell(key):
        return faulty.call(answering, key=key, **answer)["outcomes"][0]

    assert [ask(81), ask("81"), tell("081"), tell("81"), tell(81)] == [
        "remembered", "repeated", "unknown", "learned", "repeated"]
    assert [ask("hidden"), ask("silent"), faulty.call("cancel", key="hidden")["outcomes"], tell("hidden")] == [
        "remembered", "remembered", ["cancelled"], "cancelled"]
    faulty.crash_and_restart()
    assert [ask(81), tell(81)] == ["repeated", "repeated"]
    set_clock(faulty, 3601)
    wait_for(lambda: "expired" in counts(faulty))
    assert [ask("silent"), tell("silent"), ask("hidden")] == ["repeated", "expired", "remembered"]
    assert (faulty.examples(), counts(faulty)["waiting"]) == (2, 1)


def test_python_takes_a_uuid_as_a_key(daemon):
    keys = [uuid.uuid4() for _ in range(3)]
    with percept.Client(daemon.address) as client:
        client.predict([1.0], key=keys[0])
        client.predict(np.ones((2, 1)), key=keys[1:])
        assert client.label(str(keys[0]), 1) == "learned" and client.label(keys[1:2], [1]) == ["learned"]
        assert client.cancel(keys[2]) == "cancelled"


def test_a_damaged_row_refuses_its_label_and_a_damaged_key_the_start(daemon):
    daemon.call("predict", key="a", x=[1])
    daemon.stop()
    edit(daemon, "UPDATE records SET body = zeroblob(length(body)) WHERE model = 'default+rows'")
    code, message = daemon.start().refusal("label", key="a", y=1)
    assert code == "system" and 'row record 1 of model "default" is damaged' in message
    daemon.stop()
    edit(daemon, "DELETE FROM records WHERE model = 'default+keys' AND number = 1")
    assert 'key record 1 of model "default" is missing' in daemon.refuses_to_start()


def test_a_backup_has_the_keys(daemon, make_daemon):
    daemon.call("predict", key="a", x=[1])
    restored = make_daemon()
    restored.state.mkdir()
    daemon.cli("backup", restored.state / "state.db")
    assert restored.start().call("label", key="a", y=1)["outcomes"] == ["learned"]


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


@pytest.mark.large
def test_a_few_labels_write_little_however_many_keys_wait(daemon):
    waiting = 20_000 if UNDER_TSAN else 100_000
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
