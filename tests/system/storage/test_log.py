"""A commit may hold the rows that were learned. Learning them again after a crash gives the same model."""

import time

import msgpack
import numpy as np
import pytest
import zmq
from harness import ALGORITHMS, LONG, UNDER_TSAN, raw, scattered, wait_for
from late_worlds import set_clock
from producers import Producer
from state_folder import edit, files

POINT_PERIOD_S = 600
KILLS = 40 if LONG else 3


def logged(daemon, model="default"):
    """How many records the model's log has."""
    return daemon.query(f"SELECT count(*) FROM records WHERE model = '{model}+log'")[0][0]


def is_inside_a_checkpoint(daemon):
    return bool(daemon.query("SELECT 1 FROM chains WHERE tag = '+unfinished'"))


@pytest.fixture
def daemon(faulty):
    """Time ends none of its logs, however slow the machine: no restore point is due, and learning takes no time."""
    (faulty.folder / "clock").write_bytes(bytes(POINT_PERIOD_S - int(time.time()) % POINT_PERIOD_S))
    (faulty.folder / "stopwatch").touch()
    return faulty


def clicks(seed, rows, width=100_000, each=30):
    """A packed batch in which every value is 1."""
    return {key: value for key, value in scattered(seed, rows, width, each).items() if key != "values"}


def visit(rng):
    return {"x": {"price": float(rng.normal(30, 9)), **{f"c{k}": str(rng.zipf(1.1)) for k in range(20)}},
            "text": " ".join(f"w{word}" for word in rng.zipf(1.2, 8))}


def all_of(daemon, model="default"):
    """What a restart must keep, the parts that no export has included."""
    stats = daemon.call("stats", model=model)
    kept = {key: stats.get(key) for key in ("version", "keys", "producers", "notes", "classes", "held_classes")}
    return daemon.bits(model), kept


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_learner_replays_its_log_to_the_same_bits(daemon, algorithm):
    daemon.call("create", algorithm=algorithm)
    weights = raw(np.linspace(0.5, 3, 40), "<f4")
    daemon.call("learn", packed={**clicks(1, 40, each=200), "weights": weights}, producer="p", seq=1)
    daemon.call("learn", packed=scattered(2, 3, 5000))
    before = all_of(daemon)
    daemon.kill()
    assert logged(daemon) == 2
    assert all_of(daemon.start()) == before
    assert daemon.call("learn", x=[1], y=1, producer="p", seq=1)["duplicate"]


@pytest.mark.parametrize("classes", [[0, 1], "open"])
def test_late_labels_and_expired_keys_replay_as_they_were_served(daemon, classes):
    rng = np.random.default_rng(1)
    labels = [0, 1] if classes != "open" else [0, 1, "fraud", -7]
    daemon.call("create", algorithm="auto", classes=classes, key_seconds=50, expired_label=0)
    (daemon.folder / "stopped").touch()  # or keys could fall due while it restarts
    had_log, start_s = 0, (daemon.folder / "clock").stat().st_size
    for step in range(12):
        set_clock(daemon, start_s + 20 * step)
        daemon.call("predict", examples=[{**visit(rng), "key": 30 * step + k} for k in range(30)])
        late = [{"key": 30 * (step - 1) + k, "y": labels[k % min(step + 1, len(labels))], "weight": 1 + k % 3}
                for k in range(15)]
        daemon.call("label", examples=late)
        daemon.call("label", examples=[])  # the silence that those have made due is learned before it
        daemon.call("annotate", notes={"step": step})
        if step % 3 == 2:
            before = all_of(daemon)
            daemon.kill()
            had_log += logged(daemon) > 0
            assert all_of(daemon.start()) == before
    keys = daemon.call("stats")["keys"]
    assert had_log >= 2 and keys["labelled"] > 100 and keys["expired"] > 50


def test_a_clean_stop_leaves_no_rows_and_nor_does_a_start_after_a_crash(daemon):
    daemon.call("create", algorithm="auto")
    for end in (daemon.stop, daemon.crash_and_restart):
        daemon.call("learn", packed=clicks(1, 100))
        before = daemon.bits()
        assert logged(daemon) > 0
        end()
        wait_for(lambda: logged(daemon) == 0)
        if end == daemon.stop:
            daemon.start()
        assert daemon.bits() == before


def test_the_log_of_an_idle_model_ends_after_ten_minutes(daemon):
    daemon.call("create", algorithm="auto")
    daemon.call("learn", packed=clicks(1, 100))
    before = daemon.bits()
    (daemon.folder / "uptime").write_bytes(bytes(500))
    daemon.call("create", model="other")
    assert logged(daemon) == 1
    (daemon.folder / "uptime").write_bytes(bytes(601))
    daemon.call("hello")
    wait_for(lambda: logged(daemon) == 0)
    daemon.crash_and_restart()
    assert daemon.bits() == before


def test_the_oldest_log_ends_once_all_logs_together_took_four_seconds_to_learn(daemon):
    for name in ("older", "newer"):
        daemon.call("create", model=name, algorithm="auto")
        daemon.call("learn", model=name, packed=clicks(9, 500))
        daemon.call("save", model=name, tag="t")  # so that no point is due before the model has doubled
    (daemon.folder / "stopwatch").write_bytes(bytes(900))
    for seed, name in enumerate(["older", "newer", "newer", "newer"]):
        daemon.call("learn", model=name, packed=clicks(seed, 100))
    daemon.call("create", model="other")  # a commit, and so behind any checkpoint that was due
    assert (logged(daemon, "older"), logged(daemon, "newer")) == (1, 3)
    daemon.call("learn", model="newer", packed=clicks(4, 100))
    wait_for(lambda: logged(daemon, "older") == 0)
    daemon.call("drop", model="other")
    assert logged(daemon, "newer") == 4


@pytest.mark.large
@pytest.mark.parametrize("make, rows", [(clicks, 100), (scattered, 1000)])
def test_auto_writes_little_more_than_its_input_and_its_folder_follows_the_model(daemon, make, rows):
    daemon.call("create", algorithm="auto")
    sent = folder = 0
    for seed in range(300_000 // rows):
        frame = msgpack.packb({"op": "learn", "packed": make(seed, rows, 40_000, 40)})
        assert daemon.send_raw(frame)["ok"]
        sent, folder = sent + len(frame), max(folder, daemon.disk())
    model = daemon.call("stats")["memory_bytes"]
    assert sent > 8 * model and daemon.bytes_written() <= 3 * sent
    assert folder <= 3.5 * model + (4 << 20), "two checkpoints, the log between them, and SQLite's own log"


def keyed_rounds(first, count, size=100):
    """Each round predicts some rows, and labels those of two rounds before."""
    for number in range(first, first + count):
        rows = {key: value for key, value in clicks(number, size).items() if key != "labels"}
        yield {"op": "predict", "packed": {**rows, "keys": list(range(number * size, (number + 1) * size))}}
        late = range((number - 2) * size, (number - 1) * size)
        yield {"op": "label", "examples": [{"key": key, "y": key % 3 == 0} for key in late]}


def test_a_log_cites_the_rows_of_keys_which_stay_on_disk_for_as_long_as_it_does(daemon, make_daemon):
    unbroken = make_daemon("--in-memory").start()
    for first in range(0, 240, 60):
        for request in keyed_rounds(first, 60):
            daemon.call(**request)
            unbroken.call(**request)
        if first == 60:  # a checkpoint in the background, which the kill may cut short
            (daemon.folder / "uptime").write_bytes(bytes(601))
            daemon.call("hello")
        daemon.kill()
        if first == 0:
            (log_bytes,), = daemon.query("SELECT sum(length(body)) FROM records WHERE model = 'default+log'")
            assert log_bytes < 10 * 60 * 100
        assert daemon.start().bits() == unbroken.bits()
    daemon.pipeline([*keyed_rounds(240, 1), {"op": "save", "tag": "ends-the-log"}])
    assert daemon.query("SELECT min(number) FROM records WHERE model = 'default+rows'")[0][0] > 23_800


def test_restore_points_hold_no_rows_and_a_rollback_or_a_drop_takes_the_log_away(daemon):
    daemon.call("create", algorithm="auto")
    daemon.call("learn", packed=clicks(1, 100))
    saved = daemon.bits()
    daemon.call("save", tag="one")
    assert logged(daemon) == 0
    for request, fields in [("rollback", {"tag": "one"}), ("drop", {})]:
        daemon.call("learn", packed=clicks(2, 100))
        assert logged(daemon) == 1
        daemon.call(request, **fields)
        assert logged(daemon) == 0
        daemon.crash_and_restart()
        if request == "rollback":
            assert daemon.bits() == saved
    assert daemon.examples() == 0


def test_a_crash_that_keeps_a_batch_also_keeps_the_automatic_point_from_before_it(daemon):
    daemon.call("create", algorithm="auto")
    for seed in range(2 if UNDER_TSAN else 10):
        daemon.call("learn", packed=clicks(seed, 1000, 300_000))
    good = daemon.bits()
    with open(daemon.folder / "clock", "ab") as clock:
        clock.write(bytes(POINT_PERIOD_S))
    daemon.call("learn", packed=clicks(10, 100))
    daemon.crash_and_restart()
    (point,) = daemon.call("stats")["restore_points"]
    daemon.call("rollback", tag=point["tag"])
    assert daemon.bits() == good


@pytest.mark.parametrize("sql, words", [
    ("UPDATE records SET body = zeroblob(length(body)) WHERE model = 'spam+log' AND number = 2",
     'log record 2 of model "spam" is damaged'),
    ("DELETE FROM records WHERE model = 'spam+log' AND number = 1", 'log record 1 of model "spam" is missing'),
    ("DELETE FROM records WHERE model = 'spam+log' AND number = 3", 'log record 3 of model "spam" is missing'),
    ("DELETE FROM chains WHERE model = 'spam+log'", "is damaged"),
    ("DELETE FROM chains WHERE model = 'spam'", 'the model "spam" has only a log'),
])
def test_a_damaged_log_is_refused_untouched(daemon, sql, words):
    daemon.call("create", model="spam", algorithm="auto")
    for seed in range(3):
        daemon.call("learn", model="spam", packed=clicks(seed, 100, each=60))  # too large for an early restore point
    daemon.kill()
    edit(daemon, sql)
    before = files(daemon)
    assert words in daemon.refuses_to_start()
    assert files(daemon) == before


@pytest.mark.threads
def test_kills_inside_checkpoints_lose_nothing(daemon):
    """Each start finds a log, and so begins a checkpoint, beside which the producer goes on."""
    for name in ("default", "unbroken"):
        daemon.call("create", model=name, algorithm="auto")
    producer = Producer(daemon, "default", "p", lambda seq: {"packed": clicks(seq, 300)})
    producer.start()
    hits = 0
    while hits < KILLS:
        goal = producer.acknowledged + 10
        wait_for(lambda: is_inside_a_checkpoint(daemon) or producer.acknowledged >= goal)
        daemon.kill()
        hits += is_inside_a_checkpoint(daemon)
        daemon.start()
    producer.finish()
    for seq in range(1, producer.acknowledged + 1):
        daemon.call("learn", model="unbroken", **producer.message(seq))
    daemon.crash_and_restart()
    assert daemon.bits() == daemon.bits("unbroken")


def test_kills_during_a_replay_lose_nothing(daemon):
    daemon.call("create", algorithm="auto")
    for seed in range(10 if UNDER_TSAN else 30):
        daemon.call("learn", packed=clicks(seed, 1000))
    before = daemon.bits()
    daemon.kill()
    edit(daemon, "PRAGMA wal_checkpoint(TRUNCATE)")  # so that all that a start reads is the log
    log_bytes = daemon.query("SELECT sum(length(body)) FROM records WHERE model = 'default+log'")[0][0]
    assert log_bytes > 0.9 * daemon.disk()
    (daemon.folder / "reads").write_bytes(bytes(log_bytes * 9 // 10))  # so that no replay ends before its kill
    for kill in range(KILLS):
        daemon.spawn()
        goal = log_bytes * (1 + kill % 3) / 4
        wait_for(lambda: daemon.io_count("rchar") > goal)
        daemon.kill()
        assert "ready on" not in daemon.log()
    (daemon.folder / "reads").unlink()
    assert daemon.start().bits() == before


def assert_the_next_reply_ends_the_log(daemon):
    """Otherwise a daemon that is killed soon after each start would have ever more to replay.

    The model must be over 2 MiB, or the start itself ends the log, and the rows begin a new one."""
    daemon.start().call("learn", packed=clicks(0, 10))
    daemon.kill()
    assert logged(daemon) == 0


def test_no_rows_are_added_to_a_log_that_took_too_long_to_replay(daemon):
    daemon.call("create", algorithm="auto")
    for seed in range(5):
        daemon.call("learn", packed=clicks(seed, 200, each=60))
    daemon.kill()
    assert logged(daemon) == 5
    (daemon.folder / "stopwatch").write_bytes(bytes(900))
    assert_the_next_reply_ends_the_log(daemon)
    assert daemon.start().examples() == 1010


def test_no_rows_are_added_to_a_log_that_a_crash_left_full(daemon):
    """Four batches fill the log, and the kill has to come before the checkpoint that they bring is whole."""
    def crash_with_a_full_log():
        daemon.call("create", algorithm="auto")
        for seed in range(4):
            daemon.call("learn", packed=scattered(seed, 2500, 40_000, 88))
        daemon.kill()
        if logged(daemon) == 4:
            return True
        daemon.start().call("drop")
        return False

    wait_for(crash_with_a_full_log)
    assert_the_next_reply_ends_the_log(daemon)
    assert daemon.start().examples() == 10_010


@pytest.mark.parametrize("fault", ["sync", "full"])
def test_a_failure_in_the_background_loses_nothing(daemon, fault):
    daemon.call("create", algorithm="auto")
    daemon.call("learn", packed=clicks(0, 3000))
    before = daemon.bits()
    (daemon.folder / fault).touch()
    (daemon.folder / "uptime").write_bytes(bytes(601))
    daemon.socket(zmq.DEALER).send(msgpack.packb({"op": "hello"}))
    if fault == "sync":
        assert "Input/output error" in daemon.fails()
    else:
        wait_for(lambda: "the disk is full" in daemon.log())
        assert daemon.bits() == before
        daemon.kill()
    for name in (fault, "uptime"):
        (daemon.folder / name).unlink()
    assert daemon.start().bits() == before
