"""An undo never misleads: alarms name sound points, and nothing that a user could want back goes unasked."""

import random

import msgpack
import pytest
import zmq
from breakages import alarms_of, breakages, orders, unlabelled
from harness import LONG, UNDER_TSAN, dense, stream, unpack, wait_for

CLEAN = orders(1, 12_000)
BROKEN = {name: examples for name, (examples, _) in breakages(orders(2, 1500), "amount").items()}
IN_CENTS = BROKEN["grows 100 times"]


def learn(daemon, examples, step=500, model="default"):
    daemon.pipeline([{"op": "learn", "model": model, "examples": examples[start:start + step]}
                     for start in range(0, len(examples), step)])


def points(daemon, with_automatic=False):
    return {point["tag"]: point["examples"] for point in daemon.call("stats")["restore_points"]
            if with_automatic or not point["tag"].startswith("auto-")}


def named_points(daemon):
    alarms = alarms_of(daemon).values()
    assert alarms
    return {alarm["restore_point"] for alarm in alarms}


@pytest.fixture
def unsaved(make_daemon):
    """It saves no automatic points, so an alarm can name only those of the test."""
    daemon = make_daemon("--in-memory").start()
    learn(daemon, CLEAN[:3000])
    daemon.call("save", tag="good")
    return daemon


def test_a_point_of_an_abandoned_history_is_never_named(unsaved):
    learn(unsaved, IN_CENTS[:8])  # too few for an alarm, so only its ancestry tells against the point
    unsaved.call("save", tag="evidence")
    unsaved.call("rollback", tag="good")
    learn(unsaved, CLEAN[3000:8000] + IN_CENTS)
    assert named_points(unsaved) == {"good"}


def test_a_point_from_during_an_alarm_is_not_named_by_the_next(unsaved):
    learn(unsaved, IN_CENTS)
    unsaved.call("save", tag="evidence")
    learn(unsaved, CLEAN[3000:9000])
    assert alarms_of(unsaved) == {}
    learn(unsaved, IN_CENTS)
    assert named_points(unsaved) == {"good"}


def test_a_point_between_two_samples_is_not_named_if_the_batch_before_it_was_bad(unsaved):
    for clean in range(3000, 4000, 100):
        learn(unsaved, CLEAN[3000:clean + 1000])
        learn(unsaved, IN_CENTS[:30])
        unsaved.call("save", tag="evidence", replace=True)
        learn(unsaved, IN_CENTS[30:])
        assert named_points(unsaved) == {"good"}
        unsaved.call("rollback", tag="good")


def test_points_follow_the_model_through_a_promotion_and_its_undoing(unsaved):
    unsaved.call("create", model="other", shadows="default", algorithm="logistic")
    learn(unsaved, CLEAN[3000:7000])
    unsaved.call("promote", model="other")
    unsaved.call("save", tag="promoted")
    unsaved.call("promote", model="other", undo=True)
    unsaved.call("save", tag="before-promote", delete=True)
    unsaved.call("save", tag="before-promote-1", delete=True)
    learn(unsaved, CLEAN[7000:9000] + IN_CENTS)
    assert named_points(unsaved) == {"good"}
    unsaved.call("promote", model="other")
    assert named_points(unsaved) == {"promoted"}


def test_an_alarm_that_only_predictions_raised_offers_no_rollback(unsaved):
    learn(unsaved, CLEAN[3000:4000])
    unsaved.call("predict", examples=unlabelled(IN_CENTS))
    assert named_points(unsaved) == {None}


@pytest.mark.parametrize("step", [100, 4000])
def test_a_model_that_is_loaded_and_broken_at_once_has_a_point(daemon, step):
    learn(daemon, CLEAN[:4000], step)
    learn(daemon, IN_CENTS, step)
    (tag,) = named_points(daemon)
    assert 1000 <= points(daemon, with_automatic=True)[tag] <= 4000


@pytest.mark.parametrize("name", BROKEN)
def test_an_automatic_point_from_just_after_the_trouble_began_is_not_named(daemon, name):
    for clean in (1960, 2000, 2040):  # the model has doubled at 2,048
        daemon.call("drop")
        learn(daemon, CLEAN[:clean] + BROKEN[name], step=64)
        assert [points(daemon, with_automatic=True)[tag] <= clean for tag in named_points(daemon)] == [True]


def test_the_point_before_a_load_is_named(daemon):
    learn(daemon, CLEAN[:5000])
    daemon.call("learn", examples=IN_CENTS, producer="the next load", seq=1)
    assert [points(daemon, with_automatic=True)[tag] for tag in named_points(daemon)] == [5000]


def test_the_point_that_an_alarm_names_is_not_thinned_out(faulty):
    learn(faulty, CLEAN[:4000])
    learn(faulty, IN_CENTS)
    (tag,) = named_points(faulty)
    for day in range(1, 6):
        (faulty.folder / "clock").write_bytes(bytes(day * 86400))
        learn(faulty, IN_CENTS[:100])
    assert named_points(faulty) == {tag} and tag in points(faulty, with_automatic=True)


def test_save_replaces_a_point_only_when_asked_to(daemon):
    daemon.call("learn", x=[1], y=1)
    daemon.call("save", tag="a")
    daemon.crash_and_restart()
    assert daemon.call("save", tag="a")["duplicate"]
    daemon.call("annotate", notes={"by": "a test"})
    assert daemon.refusal("save", tag="a")[0] == "model_exists"
    daemon.call("learn", x=[1], y=1)
    assert "already has a restore point" in daemon.cli("save", "a", status=1).stderr and points(daemon) == {"a": 1}
    daemon.cli("save", "a", "--replace")
    assert points(daemon) == {"a": 2}


def test_a_shadows_own_points_are_kept_as_any_others(daemon):
    def features():
        return daemon.call("stats", model="s")["features"]

    daemon.call("create", model="s", shadows="default")
    daemon.call("learn", packed=dense(*stream(1, 20, 2000)))
    daemon.call("save", model="s", tag="mine")
    assert "a shadow of" in daemon.refusal("save", tag="mine")[1]
    daemon.call("save", model="s", tag="mine", delete=True)
    for limit in (500, 50):
        daemon.call("configure", model="s", max_features=limit)
    assert features() <= 50
    daemon.call("rollback", model="s", tag="before-configure-1")
    assert features() == 2000


def test_a_tag_that_looks_like_an_undo_points_counts_as_any_other(make_daemon):
    daemon = make_daemon("--in-memory").start()
    replies = [daemon.ask("save", tag=f"before-import-{number}") for number in range(1, 66)]
    assert [reply["ok"] for reply in replies] == [True] * 64 + [False]


@pytest.mark.parametrize("op", ["rollback", "import"])
def test_a_second_replacement_keeps_the_first_undo_point_and_a_resent_one_adds_none(daemon, op):
    daemon.call("learn", x=[1], y=1)
    daemon.call("save", tag="start")
    file, undo = daemon.bits(), f"before-{op}"
    request = {"tag": "start"} if op == "rollback" else {"size": len(file), "data": file}
    replaced = []
    for count in (2, 3):
        daemon.call("learn", examples=[{"x": [count], "y": -1}] * count)
        replaced.append(daemon.bits())
        for _ in range(2):
            assert daemon.call(op, **request)["undo"] == undo
            daemon.crash_and_restart()
    assert points(daemon) == {"start": 1, f"{undo}-1": 3, undo: 4}
    for tag, bits in ((undo, replaced[1]), (f"{undo}-1", replaced[0])):
        daemon.call("rollback", tag=tag)
        assert daemon.bits() == bits


def test_undo_points_do_not_pile_up_without_learning_and_are_limited_with_it(make_daemon):
    daemon = make_daemon("--in-memory").start()
    daemon.call("learn", x=[1], y=1)
    daemon.call("save", tag="start")
    daemon.call("learn", x=[2], y=1)
    daemon.call("rollback", tag="start")
    for _ in range(10):
        daemon.call("rollback", tag="before-rollback")
    assert len(points(daemon)) == 3
    while (reply := daemon.call("learn", x=[3], y=1) and daemon.ask("rollback", tag="start"))["ok"]:
        pass
    assert "limit of 64 earlier undo points" in reply["error"]["message"] and daemon.examples() == 2
    daemon.call("save", tag="before-rollback-1", delete=True)
    daemon.call("rollback", tag="start")


def test_a_rollback_to_before_a_promotion_says_so_and_keeps_the_promoted_model(daemon):
    x, y = stream(1, 60, 4)
    daemon.call("learn", packed=dense(x[:20], y[:20]))
    daemon.call("save", tag="early")
    assert "warnings" not in daemon.call("rollback", tag="early")
    daemon.call("create", model="other", shadows="default", algorithm="logistic")
    daemon.call("learn", packed=dense(x[20:], y[20:]))
    daemon.call("promote", model="other")
    promoted = daemon.bits()
    assert "as after a promotion or an import; it is kept as before-rollback" in daemon.cli("rollback", "early").stderr
    daemon.call("rollback", tag="early")
    daemon.call("rollback", tag="before-rollback")
    assert daemon.bits() == promoted


def decisions(daemon, model="default"):
    stats = daemon.call("stats", model=model)
    return {name: stats[name] for name in ("threshold", "abstain_below", "min_precision") if stats.get(name)}


@pytest.mark.parametrize("chosen", [{"min_precision": 0.9}, {"threshold": 0.3, "abstain_below": 0.6}, {}])
def test_decisions_stay_with_the_name(daemon, chosen):
    def check():
        for _ in range(2):
            found = decisions(daemon)
            if "min_precision" in chosen:
                assert found.pop("threshold") > 0
            assert found == chosen
            daemon.crash_and_restart()

    daemon.call("create", model="other", shadows="default", algorithm="logistic")
    learn(daemon, CLEAN[:500])
    daemon.call("configure", threshold=0.8)
    daemon.call("save", tag="strict")
    file = daemon.bits()
    daemon.call("configure", **{"threshold": None, **chosen})
    daemon.call("rollback", tag="strict")
    check()
    daemon.call("configure", model="other", threshold=0.7, abstain_below=None, min_precision=None)
    for undo in (False, True):
        daemon.call("promote", model="other", undo=undo)
        check()
        assert decisions(daemon, "other") == {"threshold": 0.7}
    daemon.call("import", size=len(file), data=file)
    chosen = chosen or {"threshold": 0.8}
    check()


def test_a_decision_that_cannot_stay_is_reported(daemon):
    daemon.call("create", model="plain", algorithm="perceptron")
    file = daemon.bits("plain")
    daemon.call("configure", min_precision=0.9)
    (warning,) = daemon.call("import", size=len(file), data=file)["warnings"]
    assert "has been lifted" in warning and decisions(daemon) == {}


def test_a_drop_does_not_acknowledge_what_the_shadow_has_yet_to_store(faulty):
    """A stalled commit keeps the models from being recorded until the slow read has begun."""
    x, y = stream(1, 4000, 20)
    faulty.call("create", model="m")
    faulty.call("create", model="s", shadows="m", algorithm="forest")
    faulty.call("learn", model="m", packed=dense(x[:3000], y[:3000]))
    (faulty.folder / "stall").touch()
    faulty.socket(zmq.DEALER).send(msgpack.packb({"op": "learn", "x": [1], "y": 1}))
    wait_for(faulty.examples)
    client = faulty.socket(zmq.DEALER)
    for request in ({"op": "learn", "model": "m", "packed": dense(x[:40], y[:40])}, {"op": "drop", "model": "m"},
                    {"op": "predict", "model": "s", "packed": dense(x), "explain": 1}):
        client.send(msgpack.packb(request))
    wait_for(lambda: "m" not in faulty.call("list")["models"])
    (faulty.folder / "stall").unlink()
    assert unpack(client.recv())["learned"] == 40
    faulty.crash_and_restart()
    assert faulty.examples("s") == 3040


def test_a_refused_promotion_changes_nothing(daemon):
    daemon.call("create", model="other", shadows="default", algorithm="logistic")
    daemon.call("learn", x=[1], y=1)
    for _ in range(65):
        daemon.call("learn", x=[1], y=1)
        daemon.call("promote", model="other", undo=daemon.call("stats", model="other")["comparison"]["displaced"])
    daemon.call("learn", x=[1], y=1)
    daemon.call("configure", key_seconds=77, threshold=0.3)
    daemon.call("configure", model="other", threshold=0.6)
    before = daemon.bits("other"), daemon.bits()
    assert daemon.refusal("promote", model="other", undo=True)[0] == "too_large"
    assert (daemon.bits("other"), daemon.bits()) == before


def test_notes_that_a_rollback_cleared_stay_away(daemon):
    daemon.call("learn", x=[1], y=1)
    daemon.call("save", tag="bare")
    daemon.call("create", model="other", shadows="default")
    daemon.call("learn", packed=dense(*stream(1, 50, 2000)))
    daemon.call("annotate", notes={"by": "a test"})
    daemon.call("rollback", tag="bare")
    for _ in range(2):
        assert ["notes" in daemon.call("stats", model=model) for model in ("default", "other")] == [False, False]
        daemon.crash_and_restart()


class Mix:
    """Random operations. Each bad row has a feature that no clean one has, so a model's weights give it away."""

    POISON = 7

    def __init__(self, daemon, seed):
        self.daemon, self.rng, self.seq, self.checked = daemon, random.Random(seed), 0, 0
        self.is_promoted = False
        daemon.call("create", model="other", shadows="default", algorithm="logistic")
        self.learn_clean()

    def send(self, op, **fields):
        """It may be sent twice, with a kill before the first reply or after it."""
        request = msgpack.packb({"op": op, **fields})
        fate = self.rng.choice(["once", "once", "twice", "killed", "cut short"])
        if fate == "cut short":
            self.daemon.rpc.send(request)
        elif fate != "once":
            self.daemon.send_raw(request)
        if fate in ("killed", "cut short"):
            self.daemon.crash_and_restart()
        reply = self.daemon.send_raw(request)
        assert reply["ok"], reply

    def learn(self, examples):
        self.seq += 1
        self.send("learn", examples=examples, producer="p", seq=self.seq)

    def learn_clean(self):
        self.learn(self.rng.sample(CLEAN, self.rng.choice([1500, 3000])))

    def learn_bad(self):
        examples = BROKEN[self.rng.choice(["grows 100 times", "is renamed", "labels are swapped"])]
        cuts = [0, self.rng.choice([100, 500]), 1000, 1500]
        for start, end in zip(cuts, cuts[1:]):
            self.learn([{**example, "x": {**example["x"], self.POISON: 1}} for example in examples[start:end]])
            if self.rng.random() < 0.3:
                self.save()

    def save(self):
        self.send("save", tag=f"point-{self.rng.randrange(1 << 30)}")

    def promote(self):
        self.send("promote", model="other", undo=self.is_promoted)
        self.is_promoted = not self.is_promoted

    def is_poisoned(self):
        return bool(self.daemon.weights(width=1 << 24)[0][self.POISON])

    def recover(self):
        """As a user would: to the point that an alarm names, or else to the first."""
        named = {alarm["restore_point"] for alarm in alarms_of(self.daemon).values()} - {None}
        assert len(named) <= 1
        self.send("rollback", tag=min(named, default="first"))
        assert not self.is_poisoned(), named
        self.checked += len(named)
        self.is_promoted = self.daemon.call("stats", model="other")["comparison"]["displaced"]

    def run(self, rounds):
        self.send("save", tag="first")
        for _ in range(rounds):
            for step in self.rng.choices([self.learn_clean, self.save, self.promote], k=3):
                step()
            self.learn_bad()
            for step in self.rng.choices([self.save, self.promote, lambda: None], k=2):
                step()
            assert self.is_poisoned()
            self.recover()


@pytest.mark.parametrize("seed", range(12 if LONG else 1 if UNDER_TSAN else 3))
def test_through_a_mix_with_resends_and_kills_every_named_point_is_free_of_bad_rows(daemon, seed):
    mix = Mix(daemon, seed)
    mix.run(6)
    assert mix.checked >= 3
