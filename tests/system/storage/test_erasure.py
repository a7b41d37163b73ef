"""What is dropped is gone from the state folder's files, and so are names that are turned off."""

import contextlib
import random
import shutil
import sqlite3

import pytest
from harness import ROOT, wait_for


def holds(daemon, word):
    return any(word.encode() in path.read_bytes() for path in daemon.state.glob("state.db*"))


def teach(daemon, rng, model):
    """Small commits of two models share pages, and leave outdated records behind."""
    def row():
        return {"x": {"email": f"{model}-secret{rng.randrange(300)}"}}

    examples = [{**row(), "y": rng.random() < 0.5} for _ in range(rng.randrange(1, 60))]
    daemon.call("learn", model=model, examples=examples)
    daemon.call("predict", model=model, key=f"{model}-card{rng.randrange(1 << 40)}", **row())


@pytest.fixture(params=[1, 2])
def taught(daemon, request):
    rng = random.Random(request.param)
    for model in ("gone", "kept"):
        daemon.call("create", model=model)
    for turn in range(150):
        teach(daemon, rng, rng.choice(["gone", "kept"]))
        if turn == 100:
            daemon.call("save", model="gone", tag="old")
    assert holds(daemon, "gone-secret") and holds(daemon, "gone-card")
    return daemon


def assert_is_sound_after_more_work(daemon):
    for turn in range(30):
        teach(daemon, random.Random(turn), "kept")
    kept = daemon.bits("kept")
    daemon.crash_and_restart()
    assert daemon.bits("kept") == kept and holds(daemon, "kept-secret")
    assert daemon.query("PRAGMA integrity_check") == [("ok",)]


def test_a_dropped_model_is_gone_when_the_drop_is_answered(taught):
    taught.call("drop", model="gone")
    assert not holds(taught, "gone")
    assert_is_sound_after_more_work(taught)
    assert not holds(taught, "gone")


def test_names_that_are_turned_off_are_gone_from_restore_points_too(taught):
    examples = next(point["examples"] for point in taught.call("stats", model="gone")["restore_points"]
                    if point["tag"] == "old")
    taught.call("configure", model="gone", feature_names=False)
    assert not holds(taught, "gone-secret")
    assert taught.call("rollback", model="gone", tag="old")["examples"] == examples
    assert_is_sound_after_more_work(taught)
    assert not holds(taught, "gone-secret")


@pytest.mark.parametrize("crashes", [False, True])
def test_a_reader_of_the_database_only_delays_it(taught, crashes):
    with contextlib.closing(sqlite3.connect(f"file:{taught.state}/state.db?mode=ro", uri=True)) as db:
        db.execute("BEGIN")
        db.execute("SELECT count(*) FROM records").fetchall()
        taught.call("drop", model="gone")
        if crashes:
            taught.kill()
    if crashes:
        taught.start()
    wait_for(lambda: not holds(taught, "gone"))


@pytest.mark.parametrize("version", [1, 8], ids=["pages of 16 KiB", "pages of 4 KiB"])
def test_an_upgrade_erases_what_an_earlier_release_left(make_daemon, version):
    daemon = make_daemon()
    shutil.copytree(ROOT / f"tests/system/fixtures/{version}/state", daemon.state)
    with contextlib.closing(sqlite3.connect(daemon.state / "state.db")) as db:
        db.executescript("PRAGMA secure_delete = OFF; INSERT INTO records VALUES ('gone', 1, 0, 'gone-secret');"
                         "DELETE FROM records WHERE model = 'gone'")
    assert holds(daemon, "gone-secret")
    daemon.start()
    wait_for(lambda: not holds(daemon, "gone-secret"))
    daemon.call("create", model="kept")
    assert_is_sound_after_more_work(daemon)
