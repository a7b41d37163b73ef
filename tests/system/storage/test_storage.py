"""The state folder under a bad disk and under damage; exports and restore points."""

import os
import subprocess

import msgpack
import numpy as np
import pytest
import zmq
from harness import ALGORITHMS, PATIENCE_S, PERCEPT, UNDER_TSAN, dense, scattered, unpack, wait_for
from state_folder import edit, files


def test_a_failed_sync_acknowledges_nothing_and_names_the_cause(faulty):
    faulty.call("create", algorithm="average")
    faulty.call("learn", x=[1], y=1, producer="p", seq=1)
    (faulty.folder / "sync").touch()
    second = {"x": [0, 1], "y": -1, "producer": "p", "seq": 2}
    for _ in range(2):
        faulty.rpc.send(msgpack.packb({"op": "learn", **second}))
    assert "Input/output error" in faulty.fails()
    assert not faulty.rpc.poll(0)
    (faulty.folder / "sync").unlink()
    faulty.start().call("learn", **second)
    assert faulty.examples() == 2


def test_replies_wait_for_the_disk_and_predictions_do_not(faulty):
    faulty.call("learn", x=[1], y=1)
    (faulty.folder / "stall").touch()
    clients = [faulty.socket(zmq.DEALER) for _ in range(2)]
    for client in clients:
        client.send(msgpack.packb({"op": "learn", "x": [1], "y": 1, "producer": "p", "seq": 1}))
    wait_for(lambda: faulty.examples() == 2)
    for _ in range(200):
        faulty.call("predict", x=[1])
    assert not any(client.poll(0) for client in clients)
    (faulty.folder / "stall").unlink()
    assert sorted(unpack(client.recv())["learned"] for client in clients) == [0, 1]


def test_pushed_examples_reach_the_disk_unasked(daemon):
    daemon.socket(zmq.PUSH).send(msgpack.packb({"x": [1], "y": 1}))
    wait_for(lambda: edit(daemon, "SELECT examples FROM chains") == [(1,)])
    daemon.crash_and_restart()
    assert daemon.examples() == 1


@pytest.mark.parametrize("sql, words", [
    ("UPDATE records SET body = zeroblob(length(body)) WHERE model = 'spam' AND number = 2",
     'record 2 of model "spam" is damaged'),
    ("DELETE FROM records WHERE model = 'spam' AND number = 3", 'record 3 of model "spam" is missing'),
    ("UPDATE chains SET last = 2 WHERE model = 'spam'", 'model "spam" is damaged'),
    ("DELETE FROM chains WHERE model = 'spam'", 'of model "spam" is damaged'),
    ("PRAGMA user_version = 11", "newer than this daemon's 10"),
    ("PRAGMA application_id = 7", "not a perceptd database"),
])
def test_damage_and_newer_formats_are_refused_untouched(daemon, sql, words):
    daemon.call("create", model="spam", algorithm="average")
    for index in range(2):
        daemon.call("learn", model="spam", x={index: 1, 99: 0.5}, y=index)
    daemon.stop()
    edit(daemon, sql)
    before = files(daemon)
    assert words in daemon.refuses_to_start()
    assert files(daemon) == before


def test_damage_beside_a_crashs_log_is_refused_untouched(daemon):
    daemon.call("create", algorithm="average")
    daemon.call("learn", x={7: 0.15625, 99: 1}, y=1)
    daemon.stop()
    daemon.start().call("create", model="logged")
    daemon.kill()
    path = daemon.state / "state.db"
    path.write_bytes(path.read_bytes().replace(b"SQLite format 3", b"SQLite f0rmat 3"))
    log = daemon.state / "state.db-wal"
    assert log.stat().st_size > 0
    before = files(daemon)
    assert "state.db" in daemon.refuses_to_start()
    assert files(daemon) == before


def live_bytes(daemon):
    """Of the records that a start would load."""
    return daemon.query("SELECT sum(length(body)) FROM records JOIN chains USING (model) "
                        "WHERE tag = '' AND number BETWEEN first AND last")[0][0]


def test_disk_use_follows_the_model_and_not_the_stream(daemon):
    sizes = []
    for _ in range(2):
        for seed in range(400):
            daemon.call("learn", packed=scattered(seed, 20, 2000))
        sizes.append(live_bytes(daemon))
    model = len(daemon.bits())
    assert max(sizes) < 5 * model
    daemon.stop()
    points = [size for (size,) in daemon.query("SELECT sum(length(body)) FROM records JOIN chains USING (model) "
                                               "WHERE tag <> '' AND number BETWEEN first AND last GROUP BY tag")]
    assert len(points) <= 4 and max(points) < 3 * model
    assert daemon.disk() - sum(points) < 1 << 20


@pytest.mark.parametrize("flags", [[], ["--max-memory", "9M"]], ids=["with room", "with no room for a copy"])
def test_kills_that_cut_every_sweep_short_do_not_swell_the_folder(make_daemon, flags):
    """A sweep of this model takes several commits, and each life of the daemon has time for about one."""
    daemon, unbroken = make_daemon(*flags).start(), make_daemon("--in-memory").start()
    for each in (daemon, unbroken):
        each.call("create", algorithm="perceptron")
        each.call("learn", packed=dense(np.ones((1, 600_000)), [1]))
    model, sizes = len(unbroken.bits()), []
    for seed in range(14):
        batch = scattered(seed, 10_000, 600_000)
        unbroken.call("learn", packed=batch)
        daemon.call("learn", packed=batch)
        daemon.kill()
        sizes.append(live_bytes(daemon))
        daemon.start()
    assert max(sizes) < 4.5 * model, np.array(sizes) / model
    assert daemon.bits() == unbroken.bits()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_an_import_carries_on_with_the_same_bits(daemon, make_daemon, tmp_path, algorithm):
    daemon.call("create", algorithm=algorithm, **{"lambda": 0.2})
    daemon.call("learn", packed=scattered(1, 300, 5000))
    daemon.cli("export", tmp_path / "model")
    other = make_daemon().start()
    other.cli("import", tmp_path / "model", "--model", "copy")
    other.crash_and_restart()
    daemon.call("learn", packed=scattered(2, 300, 5000))
    other.call("learn", model="copy", packed=scattered(2, 300, 5000))
    assert other.bits("copy") == daemon.bits()


@pytest.mark.large
def test_a_model_larger_than_any_message_is_exported_and_imported(daemon, tmp_path):
    daemon.call("learn", packed=dense(np.random.default_rng(1).normal(size=(1, 3_500_000)), [1]))
    patience = ["--timeout", 4 * PATIENCE_S] if UNDER_TSAN else []  # there each step takes ten times as long
    daemon.cli("export", tmp_path / "a", *patience)
    assert (tmp_path / "a").stat().st_size > 64 << 20
    daemon.cli("import", tmp_path / "a", "--model", "copy", *patience)
    daemon.cli("export", tmp_path / "b", "--model", "copy", *patience)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_failed_export_leaves_the_old_file(daemon, tmp_path, write):
    path = write("model", "precious")
    daemon.call("learn", packed=scattered(1, 300, 5000))
    daemon.cli("export", path, "--model", "absent", status=1)
    limited = subprocess.run(["sh", "-c", 'trap "" XFSZ; ulimit -f 1; exec "$@"', "sh", PERCEPT, "export", path,
                              "--address", daemon.address], capture_output=True, text=True)
    assert limited.returncode == 1 and "File too large" in limited.stderr
    assert path.read_text() == "precious" and os.listdir(tmp_path) == ["model"]


def test_a_bad_import_changes_nothing(daemon, write):
    daemon.call("learn", x=[1], y=1)
    good = daemon.bits()
    for content, words in [(good[:-1], "cut short"), (b"", "not a perceptd export"),
                           (good[:8] + b"\x09" + good[9:], "format version 9")]:
        assert words in daemon.cli("import", write("bad", content), status=1).stderr
    assert daemon.bits() == good


def test_the_table_of_weights_is_exact(daemon):
    daemon.call("learn", packed=scattered(1, 50, 200))
    theta, bias = daemon.weights()
    rows = [line.split("\t") for line in daemon.cli("export", "-", "--weights").stdout.splitlines()]
    assert rows[0] == ["index", "weight"] and (rows[1][0], float(rows[1][1])) == ("bias", bias)
    assert {int(i): float(w) for i, w in rows[2:]} == {i: w for i, w in enumerate(theta) if w}


@pytest.mark.parametrize("flags", [[], ["--in-memory"]])
def test_a_rollback_replaces_the_model_whole_and_can_be_undone(make_daemon, flags):
    daemon = make_daemon(*flags).start()
    daemon.call("create", classes="open")
    daemon.call("learn", text="good", y="a")
    daemon.cli("save", "good")
    saved = daemon.bits()
    for seed in range(60):  # enough to fold the records that the point needs
        daemon.call("learn", packed=scattered(seed, 20, 2000))
    spoilt = daemon.bits()
    if not flags:
        daemon.crash_and_restart()
    daemon.cli("rollback", "good")
    assert daemon.bits() == saved and daemon.call("stats")["classes"] == ["a"]
    daemon.cli("rollback", "before-rollback")
    assert daemon.bits() == spoilt
    daemon.cli("save", "good", "--delete")
    assert "no restore point" in daemon.cli("rollback", "good", status=1).stderr


def test_a_damaged_restore_point_is_refused_and_the_model_stays(daemon):
    daemon.call("learn", x=[1], y=1)
    daemon.call("save", tag="old")
    for seed in range(60):
        daemon.call("learn", packed=scattered(seed, 20, 2000))
    before = daemon.bits()
    edit(daemon, "UPDATE records SET checksum = 1 WHERE number = (SELECT last FROM chains WHERE tag = 'old')")
    assert "is damaged" in daemon.refusal("rollback", tag="old")[1]
    assert daemon.bits() == before


def test_automatic_points_hold_the_model_from_before_a_bad_batch(faulty):
    faulty.call("learn", x=[1], y=1)
    for step in range(1, 30):
        good = faulty.bits()
        (faulty.folder / "clock").write_bytes(bytes(step * 600))
        faulty.call("learn", x={step: 1}, y=step % 2)
    points = faulty.call("stats")["restore_points"]
    assert 3 <= len(points) <= 6
    faulty.call("rollback", tag=max(points, key=lambda point: point["time"])["tag"])
    assert faulty.bits() == good


@pytest.mark.parametrize("restarts", [False, True])
def test_keys_expire_and_points_are_saved_after_the_clock_has_been_a_year_ahead(faulty, restarts):
    def set_clock(seconds_ahead):
        with open(faulty.folder / "clock", "a") as clock:
            clock.truncate(seconds_ahead)

    faulty.call("create", model="keyed", key_seconds=1.5)
    faulty.call("learn", x=[1], y=1)
    for day in range(365, 368):
        set_clock(day * 86400)
        faulty.call("learn", x=[1], y=1)
    faulty.call("predict", model="keyed", key="from the future", x=[1])
    set_clock(0)
    if restarts:
        faulty.crash_and_restart()
    wait_for(lambda: faulty.call("stats", model="keyed")["keys"]["expired"] == 1)
    faulty.call("predict", model="keyed", key="of today", x=[1])
    wait_for(lambda: faulty.call("stats", model="keyed")["keys"]["expired"] == 2)
    faulty.call("learn", x=[1], y=1)
    assert 4 in [point["examples"] for point in faulty.call("stats")["restore_points"]]
