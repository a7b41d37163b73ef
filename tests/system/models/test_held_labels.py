"""Labels whose delay depends on their class bias no model, and all others are learned at once."""

import random

import msgpack
import numpy as np
import pytest
import zmq
from harness import UNDER_TSAN, dense, raw, stream, wait_for
from late_worlds import (DAY, HOUR, MINUTE, Clicks, Payments, between, play, ratios, served_for_the_new_ad, set_clock,
                         warm_up, with_faults)

LEARNERS = ["auto", "forest", "logistic"]


@pytest.fixture
def timed(make_daemon):
    """A daemon with no disk, whose clock can be moved."""
    return with_faults(make_daemon("--in-memory")).start()


def keys(daemon):
    return daemon.call("stats")["keys"]


@pytest.mark.accuracy
@pytest.mark.parametrize("algorithm", LEARNERS)
def test_clicks_are_served_at_their_true_rate_from_going_live_across_kills_and_a_pause(faulty, algorithm):
    world = Clicks(0)
    faulty.call("create", algorithm=algorithm)
    warm_up(faulty, world, 30_000)
    faulty.call("configure", expired_label=0)
    steps, clicks = play(faulty, world, 190 * MINUTE, 5, pause=(110 * MINUTE, 170 * MINUTE),
                         kills=(MINUTE, 20 * MINUTE, 91 * MINUTE, 140 * MINUTE))
    assert ratios(steps, 10 * MINUTE) == pytest.approx([1] * 13, abs=0.15)
    assert served_for_the_new_ad(steps) >= 0.18
    stats = faulty.call("stats")
    counts, views = stats["keys"], 130 * MINUTE * 10
    assert (counts["remembered"], counts["labelled"], stats["alarms"]) == (views, clicks, [])
    unlearned = counts["waiting"] - counts["presumed"] + counts["held"]
    assert stats["examples"] == 30_000 + views - unlearned + counts["corrected"] and 50 < stats["presumed_after"] < 110


@pytest.mark.accuracy
@pytest.mark.parametrize("algorithm", LEARNERS)
def test_a_cold_model_is_never_over_twice_the_true_rate_after_five_minutes(timed, algorithm):
    timed.call("create", algorithm=algorithm, expired_label=0)
    steps, _ = play(timed, Clicks(1), 30 * MINUTE, 5)
    assert max(ratios(steps, MINUTE, start=5 * MINUTE)) < 2 and max(step.served.mean() for step in steps[:20]) <= 0.5


@pytest.mark.accuracy
def test_the_late_clicks_of_a_busy_site_do_not_pile_up_in_a_pause(timed):
    world = Clicks(2, per_second=100, delay=lambda rng, count: rng.lognormal(np.log(30), 1, count))
    timed.call("create", expired_label=0)
    warm_up(timed, world, 30_000)
    steps, _ = play(timed, world, 80 * MINUTE, 10, pause=(10 * MINUTE, 70 * MINUTE))
    assert ratios(steps, 2 * MINUTE, start=70 * MINUTE) == pytest.approx([1] * 5, abs=0.15)


@pytest.mark.accuracy
def test_a_warm_model_waits_for_the_clicks_that_it_is_used_to(timed):
    def two_waves(rng, count):
        return np.where(rng.random(count) < 0.5, rng.exponential(30, count), rng.uniform(600, 900, count))

    world = Clicks(3, delay=two_waves)
    timed.call("create", expired_label=0)
    warm_up(timed, world, 30_000)
    assert ratios(play(timed, world, HOUR, 10)[0], 20 * MINUTE) == pytest.approx([1] * 3, abs=0.15)


@pytest.mark.accuracy
@pytest.mark.parametrize("algorithm", LEARNERS)
@pytest.mark.parametrize("negatives", ["sent", "silent", "in a daily batch"])
def test_chargebacks_that_come_days_before_the_negatives_mislead_no_cold_model(timed, algorithm, negatives):
    silence = {"expired_label": 0} if negatives == "silent" else {}
    timed.call("create", algorithm=algorithm, key_seconds=30 * DAY, **silence)
    steps, _ = play(timed, Payments(1, confirms=not silence), 32 * DAY, 6 * HOUR,
                    labels_every=DAY if "daily" in negatives else None)
    assert max((step.served > 0.5).mean() for step in steps) < 0.02
    assert ratios(steps, 10 * DAY, start=12 * DAY) == pytest.approx([1, 1], abs=0.2)
    last = between(steps, 22 * DAY, 32 * DAY)
    assert last.served[last.marked].mean() > 3 * last.served[~last.marked].mean()


def play_rounds(daemon, targets, delays, size=50):
    """With no clock. A row's label is sent so many rounds after its own, or never. Returns each round's reply."""
    due, replies = {}, []
    for number, first in enumerate(range(0, len(targets), size)):
        rows = range(first, first + size)
        asked = [{"key": key, "x": {"day": f"d{number // 20}"}} for key in rows]
        replies.append(daemon.call("predict", examples=asked))
        for key in rows:
            due.setdefault(number + delays[key], []).append({"key": key, "y": targets[key]})
        daemon.call("label", examples=due.pop(number, []))
    return replies


@pytest.mark.parametrize("lost", [0, 0.3])
@pytest.mark.parametrize("slow_class", ["none", "click"])
def test_whichever_class_is_slow_and_though_labels_are_lost_a_new_category_is_learned_fairly(timed, slow_class, lost):
    rng, classes = np.random.default_rng(1), ["none", "click", "buy"]
    targets = rng.choice(classes, 10_000, p=[0.6, 0.3, 0.1]).tolist()
    delays = np.where(np.array(targets[2000:]) == slow_class, 10, rng.integers(0, 3, 8000))
    timed.call("create", classes=classes)
    timed.call("learn", examples=[{"x": {"day": f"b{i // 100}"}, "y": y} for i, y in enumerate(targets[:2000])])
    replies = play_rounds(timed, targets[2000:], np.where(rng.random(8000) < lost, -1, delays).tolist())
    served = np.array([reply["probabilities"][0] for reply in replies]).reshape(-1, 10, 3).mean(axis=1)
    assert abs(served - [0.6, 0.3, 0.1])[2:].max() < 0.07, "the first few labels are learned before anything shows"
    assert timed.examples() > 2000 + 6800 * (1 - lost)


def test_numbers_that_are_their_own_delays_are_learned_fairly(timed):
    days = np.random.default_rng(1).integers(0, 16, 8000).tolist()
    timed.call("create", task="regress")
    timed.call("learn", examples=[{"x": {"day": "before"}, "y": y} for y in days[:500]])
    values = [reply["values"][0] for reply in play_rounds(timed, days, days)]
    assert np.reshape(values[20:], (-1, 10)).mean(axis=1) == pytest.approx(7.5, abs=0.8)


def test_delays_show_though_all_keys_of_a_day_come_at_once(timed):
    world = Clicks(1)
    warm_up(timed, world, 5000)
    timed.call("configure", key_seconds=2 * DAY)
    for day in range(12):
        set_clock(timed, day * DAY)
        columns, truth, _ = world.rows(0, 1000)
        timed.call("predict", packed={"x": columns, "keys": [f"{day}-{k}" for k in range(1000)]})
        clicked = world.rng.random(1000) < truth
        for hour, y in ((3, 1), (23, 0)):
            assert timed.examples() - (5000 + 1000 * day) < 5, "the clicks wait for the misses"
            set_clock(timed, day * DAY + hour * HOUR)
            timed.call("label", examples=[{"key": f"{day}-{k}", "y": y}
                                          for k in world.rng.permutation(np.flatnonzero(clicked == y))])
    assert timed.examples() == 17_000


def test_numbers_of_one_batch_that_come_in_rising_order_are_learned_fairly(timed):
    minutes = np.random.default_rng(1).gamma(4, 5, 4000)
    timed.call("create", task="regress", key_seconds=DAY)
    timed.call("learn", examples=[{"x": [1], "y": y} for y in minutes[3000:].tolist()])
    timed.call("predict", packed=dense(np.ones((3000, 1)), keys=list(range(3000))))
    for part in np.array_split(np.argsort(minutes[:3000]), 100):
        set_clock(timed, MINUTE * minutes[part[-1]])
        timed.call("label", examples=[{"key": key, "y": minutes[key]} for key in part.tolist()])
        assert timed.call("predict", x=[1])["values"] == pytest.approx([20], rel=0.15)
    assert timed.examples() == 4000


def test_silence_is_not_believed_while_the_feed_of_labels_is_down(timed):
    world = Clicks(0)
    warm_up(timed, world, 20_000)
    timed.call("configure", expired_label=0)
    steps, _ = play(timed, world, 60 * MINUTE, 10, outage=(20 * MINUTE, 40 * MINUTE))
    assert ratios(steps, 10 * MINUTE) == pytest.approx([1] * 6, abs=0.25)


def test_a_common_and_quick_class_does_not_set_the_wait_for_a_rare_and_slow_one(timed):
    rng, classes, due = np.random.default_rng(1), ["none", "click", "buy"], {}

    def outcomes(count):
        return rng.choice(classes, count, p=[0.68, 0.3, 0.02]).tolist()

    timed.call("create", classes=classes, expired_label="none", key_seconds=2 * HOUR)
    timed.call("learn", examples=[{"x": [1], "y": y} for y in outcomes(10_000)])
    served = []
    for step in range(360):
        set_clock(timed, 10 * step)
        timed.call("label", examples=due.pop(step, []))
        asked = range(50 * step, 50 * step + 50)
        served.append(timed.call("predict", packed=dense(np.ones((50, 1)), keys=list(asked)))["probabilities"][0][2])
        for key, y in zip(asked, outcomes(50)):
            if y != "none":
                due.setdefault(step + (1 if y == "click" else rng.integers(90, 150)), []).append({"key": key, "y": y})
    assert np.reshape(served, (6, -1)).mean(axis=1) == pytest.approx(0.02, rel=0.25) and timed.examples() > 15_000


def test_a_new_expired_label_ends_the_keys_that_were_learned_as_the_old(timed):
    timed.call("create", expired_label=0)
    play(timed, Clicks(0), 10 * MINUTE, 10)
    assert keys(timed)["presumed"] > 1000
    timed.call("configure", expired_label=None)
    before = timed.examples()
    outcomes = timed.call("label", examples=[{"key": key, "y": 0} for key in range(1000)])["outcomes"]
    assert (set(outcomes), keys(timed)["presumed"], timed.examples()) == ({"expired", "repeated"}, 0, before)


@pytest.mark.parametrize("settings", [{}, {"expired_label": 0}, {"task": "regress"}, {"classes": "open"}])
def test_labels_whose_delay_is_random_are_learned_at_once_and_in_their_order(timed, settings):
    x, y = stream(1, 6000, 5)
    y = (y > 0) * 1
    order = np.argsort(np.arange(len(x)) + np.random.default_rng(1).exponential(300, len(x)))
    algorithm = "pa" if "task" in settings else "logistic"
    for model in ("default", "direct"):
        timed.call("create", model=model, algorithm=algorithm, **settings)
    asked, behind = 0, []
    for told in np.split(order, 120):
        if told.max() >= asked:
            timed.call("predict", packed=dense(x[asked:told.max() + 1], keys=list(range(asked, told.max() + 1))))
            asked = told.max() + 1
        timed.call("label", examples=[{"key": key, "y": int(y[key])} for key in told.tolist()])
        timed.call("learn", model="direct", packed=dense(x[told], y[told]))
        behind.append(timed.examples("direct") - timed.examples())
    if "expired_label" in settings:  # at first, it cannot tell keys that are slow from keys that are silent
        assert not any(behind[20:])
    else:
        assert not any(behind) and timed.snapshot()["values"] == timed.snapshot("direct")["values"]


def test_a_warm_model_learns_at_once_though_its_rare_class_has_yet_to_come(timed):
    timed.call("learn", examples=[{"x": [1], "y": key % 500 == 0} for key in range(1000)])
    timed.call("predict", packed=dense(np.ones((1000, 1)), keys=list(range(1000))))
    timed.call("label", examples=[{"key": key, "y": 0} for key in range(999, 500, -1)])
    assert timed.examples() == 1499


def hold_labels(daemon, labels):
    daemon.call("predict", packed=dense(np.ones((100, 1)), keys=list(range(100))))
    daemon.call("label", examples=[{"key": 50 + k, "y": y, "weight": 2} for k, y in enumerate(labels)])
    assert (keys(daemon)["held"], daemon.examples()) == (len(labels), 0)


def test_held_labels_are_learned_when_the_older_keys_expire_with_none(faulty):
    hold_labels(faulty, [1] * 5)
    assert "5 labels, until older keys have had theirs" in faulty.cli("stats").stdout
    faulty.crash_and_restart()
    set_clock(faulty, HOUR + 1)
    wait_for(lambda: faulty.examples() == 5)
    faulty.call("predict", packed=dense(np.ones((100, 1)), keys=list(range(100, 200))))
    assert faulty.call("label", key=150, y=1)["learned"] == 1 and faulty.examples() == 6, "nothing else is to come"


@pytest.mark.parametrize("edit, examples", [({"rename": {"spma": "spam"}}, 5), ({"remove": ["spma"]}, 0)])
def test_held_labels_follow_an_edit_of_the_classes(daemon, edit, examples):
    daemon.call("create", classes=["ham", "spam", "spma"])
    hold_labels(daemon, ["spma"] * 5)
    daemon.call("classes", **edit)
    daemon.crash_and_restart()
    daemon.call("cancel", examples=[{"key": key} for key in range(50)])
    assert (daemon.examples(), keys(daemon)["unlearned"], keys(daemon)["held"]) == (examples, 5 - examples, 0)


@pytest.mark.parametrize("seed", range(1 if UNDER_TSAN else 3))
def test_each_label_counts_once_through_kills_rollbacks_and_promotions(faulty, seed):
    """A target is 1 or 2, or 0 by silence, so the sum of all that is learned shows any loss or repeat."""
    rng = random.Random(seed)
    (faulty.folder / "stopped").touch()  # or a key could be learned between a save and its rollback, and so be undone
    faulty.call("create", task="regress", algorithm="pa", expired_label=0, key_seconds=600, key_bytes=1024)
    faulty.call("create", model="shadow", shadows="default")
    due, asked, labelled, cancelled = {}, 0, [], 0
    for time in range(0, 900, 3):
        set_clock(faulty, time)
        count = rng.randrange(30) if time < 800 else 0
        requests = [{"op": "predict", "packed": {"columns": 1, "values": raw([1] * count, "<f4"),
                                                 "keys": list(range(asked, asked + count))}}] * (count > 0)
        for key in range(asked, asked + count):
            if rng.random() < 0.3:
                due.setdefault(time + 3 * min(int(rng.expovariate(0.2)), 30), []).append(key)
        asked += count
        told = due.pop(time, [])
        requests.append({"op": "label", "examples": [{"key": key, "y": 1 + key % 2} for key in told]})
        if rng.random() < 0.04:
            with faulty.socket(zmq.DEALER) as client:
                for request in requests:
                    client.send(msgpack.packb(request))
                faulty.crash_and_restart()
        assert set(faulty.pipeline(requests)[-1]["outcomes"]) <= {"learned", "repeated"}
        labelled += told
        if rng.random() < 0.02:
            faulty.call("label", examples=[])  # what is due comes before it
            faulty.call("save", tag="now", replace=True)
            faulty.call("rollback", tag="now")
        if rng.random() < 0.02 and faulty.examples() > 0:
            faulty.call("promote", model="shadow", undo=faulty.call("stats", model="shadow")["comparison"]["displaced"])
    for key in range(asked, asked + 10):  # keys that teach nothing, and let the last late labels have their turns
        faulty.call("predict", key=key, x=[1])
        cancelled += faulty.call("cancel", key=key)["outcomes"] == ["cancelled"]
    set_clock(faulty, 1600)
    faulty.call("label", examples=[])  # what is due comes before it
    counts = keys(faulty)
    assert counts["waiting"] == 0
    assert (counts["labelled"], counts["held"], cancelled) == (len(labelled), 0, 10) and counts["corrected"] > 10
    for model in ("default", "shadow"):
        stats = faulty.call("stats", model=model)
        assert stats["examples"] == asked + counts["corrected"]
        assert stats["target_mean"] * stats["examples"] == pytest.approx(sum(1 + key % 2 for key in labelled))
