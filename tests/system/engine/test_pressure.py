"""Floods, and peers that do not read."""

import os
import signal
import threading
import time

import msgpack
import numpy as np
import pytest
import zmq
from harness import SANITIZED, dense, scattered, unpack, wait_for


class Flood(threading.Thread):
    """Sends one frame as fast as it is taken, and reads nothing."""

    def __init__(self, daemon, kind, fields):
        super().__init__(daemon=True)
        self.socket = daemon.socket(kind, sndhwm=8, rcvhwm=1, sndtimeo=20)
        self.frame = msgpack.packb(fields)
        self.sent, self.stopping = 0, False

    def run(self):
        while not self.stopping:
            try:
                self.socket.send(self.frame, copy=False)
                self.sent += 1
            except zmq.Again:
                pass

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stopping = True
        self.join()


@pytest.mark.large
def test_a_stop_under_a_flood_commits_all_that_was_received(make_daemon):
    daemon = make_daemon(tcp=True).start()
    rows = 20 if SANITIZED else 2000  # a stop has 3 seconds for what has been received, however slow the build
    with Flood(daemon, zmq.PUSH, {"packed": scattered(1, rows, 100_000)}) as flood:
        seen = wait_for(lambda: (count := daemon.examples()) > 100 * rows and count)
        daemon.process.send_signal(signal.SIGTERM)
        assert daemon.process.wait(5) == 0
    assert "lost" not in daemon.log()
    assert seen <= daemon.start().examples() <= flood.sent * rows


@pytest.mark.large
def test_a_stop_learns_the_pushes_that_were_still_queued(daemon):
    daemon.call("create", model="slow", classes=list(range(200 if SANITIZED else 2000)))
    push = daemon.socket(zmq.PUSH)
    push.send(msgpack.packb({"x": [1], "y": 1}))
    wait_for(lambda: daemon.examples() == 1)
    slow = msgpack.packb({"model": "slow", "packed": dense(np.ones((100, 1)), np.arange(100))})
    for _ in range(20):
        push.send(slow)
    wait_for(lambda: daemon.examples("slow") > 100)
    daemon.stop()
    assert daemon.start().examples("slow") == 2000


def under_pressure(daemon, sample, enough):
    """Samples the daemon while it has a flood, a client that never reads, and a stalled subscriber."""
    daemon.call("learn", packed=scattered(0, 20000, 100_000))
    daemon.subscribe("", rcvhwm=1)
    live = daemon.subscribe("version/")
    samples = []
    with Flood(daemon, zmq.PUSH, {"packed": scattered(1, 2000, 100_000)}), \
            Flood(daemon, zmq.DEALER, {"op": "predict", "packed": dense(np.ones((20000, 1)))}):
        while not enough(samples):
            version = daemon.call("learn", x=[1], y=1)["version"]
            while unpack(live.recv_multipart()[1])["version"] < version + 20:
                pass
            samples.append(sample())
    return np.array(samples)


def is_flat(memory):
    return min(memory[-10:]) < max(memory[-40:-20]) + (8 << 20)


@pytest.mark.large
def test_memory_stays_flat_and_others_are_served(daemon):
    """A passing backlog can lift what the allocator keeps by one step, so a rise gets one more window of 40."""
    daemon.call("create", algorithm="average")  # a small model, so that the memory is that of the queues
    dropped = []

    def enough(samples):
        if SANITIZED:
            return len(samples) == 1
        dropped.append(daemon.call("stats")["daemon"]["dropped_replies"])
        memory = [used for used, _ in samples]
        assert max(memory, default=0) < 160 << 20
        with_full_queues = sum(count > 0 for count in dropped)
        if with_full_queues == 81:
            assert is_flat(memory), memory
        return with_full_queues in (41, 81) and is_flat(memory)

    def sample():
        first, second = (daemon.call("predict", x=[1])["version"] for _ in range(2))
        return daemon.memory(), second - first

    _, pushes_ahead = under_pressure(daemon, sample, enough).T
    assert np.median(pushes_ahead) <= 16, "the socket holds 64, and a prediction must not wait for them all"


@pytest.mark.task("soak")
def test_soak(make_daemon):
    daemon = make_daemon("--publish-interval", 50, tcp=True).start()
    end = time.monotonic() + 600
    for name in ("logged", "unbroken"):
        daemon.call("create", model=name, algorithm="auto")
    seeds = []

    def sample():
        daemon.cli("learn", "-", stdin=b"1 1:1\n")
        seeds.append(len(seeds))
        daemon.call("learn", model="logged", packed=scattered(seeds[-1], 1000, 10_000))
        return daemon.memory(), len(os.listdir(f"/proc/{daemon.process.pid}/fd")), daemon.disk()

    samples = under_pressure(daemon, sample, lambda _: time.monotonic() > end)
    fifth = len(samples) // 5
    early, late = np.median(samples[fifth:2 * fifth], axis=0), np.median(samples[-fifth:], axis=0)
    print(f"\n{daemon.examples():,} examples; memory, descriptors and disk went from {early} to {late}")
    automatic_point = 3 * (len(daemon.bits()) + len(daemon.bits("logged")))
    assert (late <= early + [4 << 20, 0, automatic_point]).all()
    daemon.crash_and_restart()
    for seed in seeds:
        daemon.call("learn", model="unbroken", packed=scattered(seed, 1000, 10_000))
    assert daemon.bits("logged") == daemon.bits("unbroken")


@pytest.mark.memory
def test_ten_thousand_small_models_fit_in_a_gibibyte(make_daemon):
    daemon = make_daemon().start()
    client = daemon.socket(zmq.DEALER)
    for hundred in range(100):
        for number in range(100 * hundred, 100 * hundred + 100):
            x = {f"feature {k} of {number}": k + 1 for k in range(100)}
            client.send(msgpack.packb({"op": "create", "model": f"m{number}"}))
            client.send(msgpack.packb({"op": "learn", "model": f"m{number}", "x": x, "y": 1}))
        assert all(unpack(client.recv())["ok"] for _ in range(200))
    assert daemon.memory("VmHWM") < 1 << 30
    before = daemon.bits("m9999")
    daemon.kill()
    assert daemon.start().bits("m9999") == before and daemon.memory("VmHWM") < 1 << 30


def test_a_client_with_unread_replies_is_never_told_busy_of_a_request_that_took_effect(daemon):
    daemon.call("create", classes=list(range(1000)))
    hoarder = daemon.socket(zmq.DEALER, rcvhwm=1, rcvbuf=4096)
    requests = [[{"x": [1], "key": 200 * k + i} for i in range(200)] for k in range(30)] + [[{"x": [1]}] * 200]
    for examples in requests:
        hoarder.send(msgpack.packb({"op": "predict", "examples": examples, "id": "key" in examples[0]}))
    wait_for(lambda: daemon.call("stats")["daemon"]["dropped_replies"] > 0)
    replies = [unpack(hoarder.recv())]
    while replies[-1]["id"]:
        replies.append(unpack(hoarder.recv()))
    stats = daemon.call("stats")
    assert all(reply["ok"] for reply in replies[:-1]) and stats["keys"]["remembered"] == 6000
    assert len(replies) + stats["daemon"]["dropped_replies"] == len(requests)
