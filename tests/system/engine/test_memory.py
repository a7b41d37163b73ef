"""max-memory covers the work in flight as well as the models."""

from pathlib import Path

import msgpack
import numpy as np
import pytest
import zmq
from harness import SANITIZED, raw, unpack, wait_for

MIB = 2**20
# The program, SQLite's cache, and what the allocator keeps for reuse.
OVERHEAD = 48 * MIB


def grow_to_32_mib(daemon, model):
    for step, start in enumerate(range(0, 4 * MIB - 1, MIB // 4)):
        indices = np.arange(start, min(start + MIB // 4, 4 * MIB - 1))
        daemon.call("learn", model=model, packed={"indptr": raw([0, len(indices)], "<u4"),
                                                  "indices": raw(indices, "<u4"), "labels": raw([(-1) ** step], "<i4")})
    assert daemon.call("stats", model=model)["memory_bytes"] // MIB == 32


def with_model_of_32_mib(make_daemon):
    daemon = make_daemon("--max-memory", "64M", "--algorithm", "perceptron").start()
    grow_to_32_mib(daemon, "default")
    return daemon


def peak_during(daemon, action):
    Path(f"/proc/{daemon.process.pid}/clear_refs").write_text("5")
    action()
    return 0 if SANITIZED else daemon.memory("VmHWM")


@pytest.mark.large
def test_pipelined_rollbacks_take_the_memory_of_one(make_daemon):
    daemon = with_model_of_32_mib(make_daemon)
    daemon.call("save", tag="t")
    daemon.crash_and_restart()

    def roll_back():
        replies = daemon.pipeline([{"op": "rollback", "tag": "t"}] * (2 if SANITIZED else 24))
        assert all(reply["ok"] for reply in replies)

    records = 48 * MIB  # of the new model, on their way to the disk
    assert peak_during(daemon, roll_back) < 32 * MIB + 16 * MIB + records + OVERHEAD


@pytest.mark.memory
def test_rollbacks_of_several_models_take_turns_when_memory_is_short(make_daemon):
    daemon = make_daemon("--max-memory", "66M", "--threads", 8).start()
    names = [f"m{number}" for number in range(8)]
    for name in names:
        daemon.call("create", model=name, algorithm="perceptron")
        daemon.call("learn", model=name, packed={"columns": MIB - 1, "values": raw(np.ones(MIB - 1), "<f4"),
                                                 "labels": raw([1], "<i4")})
        daemon.call("save", model=name, tag="t")
    daemon.crash_and_restart()

    def roll_back():
        assert all(reply["ok"] for reply in daemon.pipeline([{"op": "rollback", "model": name, "tag": "t"}
                                                             for name in names * 2]))

    assert peak_during(daemon, roll_back) < 66 * MIB + 24 * MIB + OVERHEAD


@pytest.mark.memory
def test_snapshots_for_many_clients_are_made_one_at_a_time(make_daemon):
    """A reply that ZeroMQ holds is outside max-memory, and how many it holds depends on how fast they are read. So
    none is read until all are made, and what the daemon takes beyond those replies is the work in flight."""
    daemon = make_daemon("--max-memory", "160M", "--threads", 4, "--in-memory").start()
    names = ["a", "b", "c", "d"]
    for name in names:
        daemon.call("create", model=name, algorithm="perceptron")
        grow_to_32_mib(daemon, name)
    clients = [daemon.socket(zmq.DEALER, rcvhwm=1, rcvbuf=4096) for _ in range(8)]

    def ask_all():
        for number, (client, name) in enumerate(zip(clients, names * 2)):
            # The first two replies fill the client's queue. The last request waits for the snapshot.
            for request in [{"op": "list"}, {"op": "list"}, {"op": "snapshot", "model": name},
                            {"op": "create", "model": f"done{number}"}]:
                client.send(msgpack.packb(request))
        wait_for(lambda: sum(name.startswith("done") for name in daemon.call("list")["models"]) == len(clients))

    before = daemon.memory()
    peak = peak_during(daemon, ask_all)
    for client in clients:
        assert all(unpack(client.recv())["ok"] for _ in range(4))
    reply = scratch = 48 * MIB  # 12 bytes a weight
    assert 0 < peak - before - len(clients) * reply < scratch + 8 * MIB


def test_a_second_large_transfer_waits_for_room_and_learning_does_not(make_daemon):
    daemon = with_model_of_32_mib(make_daemon)
    first = daemon.call("export")
    assert daemon.refusal("export")[0] == daemon.refusal("import", size=20 * MIB, data=b"P")[0] == "busy"
    daemon.call("create", model="other")
    daemon.call("learn", model="other", packed={"columns": 10**5, "values": raw(np.ones(10**5), "<f4"),
                                                "labels": raw([1], "<i4")})
    daemon.call("export", transfer=first["transfer"], offset=first["size"] - 1)
    assert len(daemon.bits()) == first["size"]
