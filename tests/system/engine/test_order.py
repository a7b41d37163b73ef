"""Pipelined requests do what the same requests do one at a time, with any number of threads."""

import contextlib
import hashlib
import random
import sqlite3
import tempfile
import threading

import msgpack
import numpy as np
import pytest
import zmq
from harness import SANITIZED, Daemon, dense, scattered, unpack

REQUESTS = 700
KILLS = 8
IN_FLIGHT = 100
MODELS = {f"m{number}": settings for number, settings in enumerate(2 * [
    {"algorithm": "auto"},
    {"algorithm": "auto", "classes": list(range(12))},
    {"algorithm": "logistic", "classes": "open"},
    {"algorithm": "pegasos", "lambda": 10},
    {"algorithm": "average", "expired_label": 0, "key_bytes": 1024},
    {"algorithm": "ftrl"},
])}
# These say something of other models or of this process, so a restart in the middle changes them.
ABOUT_THE_DAEMON = {"models", "daemon", "rejected", "memory_bytes"}


@pytest.mark.threads
@pytest.mark.parametrize("replacing", ["rollback", "import"])
def test_a_learn_that_is_pipelined_after_a_replacement_comes_after_it(daemon, replacing):
    daemon.call("learn", packed=scattered(1, 1000, 50_000))
    daemon.call("save", tag="first")
    first = daemon.bits()
    daemon.call("learn", x=[1], y=1)
    fields = {"tag": "first"} if replacing == "rollback" else {"size": len(first), "data": first}
    learn = {"op": "learn", "x": [0, 1], "y": -1, "producer": "p", "seq": 1}
    replaced, learned = daemon.pipeline([{"op": replacing, **fields}, learn])
    assert (replaced["examples"], learned["version"]) == (1000, replaced["version"] + 1)
    daemon.crash_and_restart()
    assert daemon.call(**learn)["duplicate"] and daemon.examples() == 1001


def draw_batch(rng, name):
    """Most are small enough for the loop, some go to a worker, and a few take several turns there."""
    rows = rng.choice([1, 1, 5, 5, 250, 700])
    classes = range(2) if "classes" not in MODELS[name] else range(12)
    labels = [rng.choice(classes) for _ in range(rows)]
    if rng.random() < 0.3:
        return {**scattered(rng.randrange(2**30), min(rows, 100), 2**20), "labels": np.int32(labels[:100]).tobytes()}
    return dense(np.random.default_rng(rng.randrange(2**30)).normal(size=(rows, 64)), labels)


def draw_request(rng, name, stats, exports):
    def some_keys():
        return rng.sample(range(40), 8)

    if not stats["ok"] and rng.random() < 0.8:
        return {"op": "create", **MODELS[name]}
    data = rng.choice(exports[name]) if exports[name] else b""
    kinds = [
        (8, lambda: {"op": "learn", "packed": draw_batch(rng, name)}),
        (3, lambda: {"op": "learn", "text": f"w{rng.randrange(9)}", "y": 1, "producer": "p", "seq": rng.randint(1, 3)}),
        (3, lambda: {"op": "predict", "x": [rng.random() for _ in range(9)]}),
        (3, lambda: {"op": "predict", "examples": [{"key": key, "x": [1, key]} for key in some_keys()]}),
        (3, lambda: {"op": "label", "examples": [{"key": key, "y": key % 2} for key in some_keys()]}),
        (2, lambda: {"op": "save", "tag": rng.choice("ab")}),
        (2, lambda: {"op": "rollback", "tag": rng.choice(["a", "b", "before-rollback", "before-import"])}),
        (1, lambda: {"op": "import", "size": len(data), "data": data}),
        (1, lambda: {"op": rng.choice(["stats", "snapshot", "export", "list"])}),
        (0.5, lambda: {"op": "drop"}),
    ]
    return rng.choices([make for _, make in kinds], [weight for weight, _ in kinds])[0]()


def comparable(reply, left_out=()):
    """Without what depends on chance or the time of day."""
    kept = {key: value for key, value in reply.items() if key not in {"epoch", "transfer", *left_out}}
    if "restore_points" in kept:
        kept["restore_points"] = {point["tag"]: point["examples"] for point in kept["restore_points"]
                                  if not point["tag"].startswith("auto-")}
    if "alarms" in kept:  # the restore point that one names may be an automatic one
        kept["alarms"] = [alarm["message"].partition("; the last restore point")[0] for alarm in kept["alarms"]]
    return kept


def state_of(daemon, name):
    stats = daemon.ask("stats", model=name)
    bits = daemon.bits(name) if stats["ok"] else b""
    positions = daemon.ask("learn", model=name, producer="p", seq=99, examples=[]).get("next_seq")
    return comparable(stats, ABOUT_THE_DAEMON), hashlib.sha256(bits).digest(), positions


class Script:
    """Seeded requests, with the answer to each and the state of its model after it, from sending them singly."""

    def __init__(self, daemon, witness):
        rng, exports = random.Random(14), {name: [] for name in MODELS}
        self.empty = {name: state_of(witness, name) for name in MODELS}
        self.requests, self.answers, self.states = [], [], []
        for _ in range(REQUESTS):
            name = rng.choice(list(MODELS))
            request = {"model": name, **draw_request(rng, name, witness.ask("stats", model=name), exports)}
            self.requests.append(request)
            self.answers.append(daemon.ask(**request))
            witness.ask(**request)  # a daemon of its own, since asking for the state counts as a refusal
            self.states.append(state_of(witness, name))
            if request["op"] == "save" and self.answers[-1]["ok"]:
                exports[name].append(witness.bits(name))

    def steps_of(self, name):
        return [step for step, request in enumerate(self.requests) if request["model"] == name]

    def unapplied(self, daemon, name, to_do, sent):
        """What a restarted daemon lacks. It must have all that it answered, and then a prefix of the rest."""
        steps = self.steps_of(name)
        first = next((index for index, step in enumerate(steps) if step in to_do), len(steps))
        found = state_of(daemon, name)
        for index in range(first, first + len(sent & set(steps)) + 1):
            if found == (self.states[steps[index - 1]] if index else self.empty[name]):
                return steps[index:]
        raise AssertionError(f"{name} is in no state that it passed through after step {first}")


@pytest.fixture(scope="module")
def script():
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        with Daemon(one, "--threads", 1).start() as daemon, Daemon(other, "--in-memory").start() as witness:
            made = Script(daemon, witness)
    succeeded = {request["op"] for request, answer in zip(made.requests, made.answers) if answer["ok"]}
    assert succeeded >= {"learn", "label", "save", "rollback", "import", "drop", "export", "snapshot"}
    return made


class Bystander(threading.Thread):
    """Reads every model and all that is published, which must change nothing."""

    def __init__(self, daemon):
        super().__init__()
        self.asker, self.subscriber, self.running = daemon.socket(zmq.DEALER), daemon.subscribe(""), True
        self.answers = 0

    def run(self):
        rng = random.Random(1)
        while self.running:
            fields = rng.choice([{"op": "predict", "x": [1, 2], "explain": True}, {"op": "stats"}])
            self.asker.send(msgpack.packb({"model": rng.choice(list(MODELS)), **fields}))
            if self.asker.poll(100):
                self.answers += unpack(self.asker.recv())["ok"]
            while self.subscriber.poll(0):
                self.subscriber.recv_multipart()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.running = False
        self.join()


def send_steps(daemon, script, steps, answers_wanted, left_out):
    """Pipelines the steps until enough are answered, and returns those that were sent and not answered."""
    with daemon.socket(zmq.DEALER) as client:
        sent = 0
        for answered, step in enumerate(steps[:answers_wanted]):
            for later in steps[sent:answered + IN_FLIGHT]:
                client.send(msgpack.packb(script.requests[later]))
                sent += 1
            answer = comparable(unpack(client.recv()), left_out)
            assert answer == comparable(script.answers[step], left_out), (step, script.requests[step]["op"])
    return set(steps[answers_wanted:sent])


@pytest.mark.parametrize("kills, threads", [
    pytest.param(kills, threads, marks=pytest.mark.threads if (kills, threads) == (KILLS, 2) else ())
    for kills in (0, KILLS) for threads in (1, 2, 8)])
def test_a_pipelined_mix_gives_the_answers_and_exports_of_one_request_at_a_time(make_daemon, script, threads, kills):
    daemon = make_daemon("--threads", threads, "--publish-interval", 20).start()
    rng, to_do = random.Random(threads), list(range(REQUESTS))
    left_out = ABOUT_THE_DAEMON if kills else ()
    with Bystander(daemon) as bystander:
        for _ in range(kills):
            count = rng.randint(10, 50)
            unanswered = send_steps(daemon, script, to_do, count, left_out)
            daemon.crash_and_restart()
            left = set(to_do[count:])
            to_do = sorted(step for name in MODELS for step in script.unapplied(daemon, name, left, unanswered))
        assert len(to_do) > 0
        send_steps(daemon, script, to_do, len(to_do), left_out)
    assert bystander.answers > 0
    daemon.crash_and_restart()
    for name in MODELS:
        assert state_of(daemon, name) == script.states[script.steps_of(name)[-1]]


def stream_messages(names):
    """Large and small messages over several models, with drops and bad ones among them."""
    rng = random.Random(5)
    bodies = [(name, {"op": "create", **MODELS[name]}) for name in names]
    for _ in range(60):
        name = rng.choice(names)
        kinds = [{"op": "create", **MODELS[name]}, {"packed": draw_batch(rng, name)}, {"op": "drop"}, {"x": "bad"}]
        bodies.append((name, rng.choices(kinds, [1, 9, 1, 1])[0]))
        if bodies[-1][1] == {"op": "drop"}:
            bodies += [(name, kinds[1]), (name, kinds[0])]
    return [[seq, seq, name.encode(), msgpack.packb(body)] for seq, (name, body) in enumerate(bodies, 1)]


@pytest.mark.parametrize("each_by_itself", [False, True])
def test_a_stream_and_its_cursors_are_stored_together_whatever_crashes(make_daemon, each_by_itself):
    names = list(MODELS)[:4]
    messages, rng = stream_messages(names), random.Random(6)
    followers = [{"op": "relay", "stream": "s", "model": name} for name in names]
    if not each_by_itself:
        followers = [{"op": "relay", "stream": "s"}]

    def next_relay(daemon, follower, count):
        seq = daemon.call(**follower)["seq"]
        own = [message for message in messages[seq:] if follower.get("model") in (None, message[2].decode())]
        return {**follower, "after": seq, "pending": 0, "messages": own[:count]}

    unbroken, killed = make_daemon("--threads", 1).start(), make_daemon("--threads", 2).start()
    for _ in range(KILLS):
        relays = [next_relay(killed, follower, 4 // len(followers)) for follower in followers]
        assert all(reply["ok"] for reply in killed.pipeline(relays))
        for relay in [next_relay(killed, follower, 8) for follower in followers]:
            killed.socket(zmq.DEALER).send(msgpack.packb(relay))
        for _ in range(rng.randrange(20)):  # picks the moment; nothing depends on it
            killed.call("list")
            killed.socket(zmq.DEALER).send(msgpack.packb({"op": "save", "model": rng.choice(names), "tag": "t"}))
        killed.crash_and_restart()
    for daemon in (unbroken, killed):
        for follower in followers:
            daemon.call(**next_relay(daemon, follower, len(messages)))
    assert killed.call("list") == unbroken.call("list") and len(killed.call("list")["models"]) > 2
    for name in unbroken.call("list")["models"]:
        assert killed.bits(name) == unbroken.bits(name)
        assert killed.call("stats", model=name).get("stream") == unbroken.call("stats", model=name).get("stream")


@pytest.mark.large
def test_a_rollback_and_its_undo_point_are_stored_together(daemon):
    """The model is large, so that commits for the other one go by while it is being replaced."""
    daemon.call("create", model="large")
    daemon.call("learn", model="large", packed=dense(np.ones((1, 2**19 if SANITIZED else 2**21)), [1]))
    daemon.call("save", model="large", tag="first")
    daemon.call("learn", model="large", x=[1], y=-1)
    daemon.socket(zmq.DEALER).send(msgpack.packb({"op": "rollback", "model": "large", "tag": "first"}))
    stored = {}
    with contextlib.closing(sqlite3.connect(daemon.state / "state.db")) as db:
        while "before-rollback" not in stored:
            daemon.call("learn", x=[1], y=1)
            stored = dict(db.execute("SELECT tag, examples FROM chains WHERE model = 'large'").fetchall())
    assert (stored["before-rollback"], stored[""]) == (2, 1)
