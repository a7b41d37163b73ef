"""Whatever is acknowledged counts exactly once, across any crash."""

import math

import msgpack
import pytest
import zmq
from harness import ALGORITHMS, LONG, PATIENCE_S, UNDER_TSAN, libsvm, scattered, stream, unpack, wait_for
from producers import Producer, run_with_kills

KILLS = 40 if UNDER_TSAN and not LONG else 200


def test_kills_under_several_producers_count_each_example_once(daemon):
    """The perceptron errs on each of these examples, so each leaves a weight of exactly 1 on its own feature."""
    daemon.call("create", algorithm="perceptron")
    daemon.call("create", model="large")
    daemon.call("learn", model="large", packed=scattered(0, 4000, 200_000))  # it folds over several commits

    def marked(number):
        return lambda seq: {"examples": [{"x": {6 * seq + 2 * number + y: 1}, "y": y} for y in (1, 0)]}

    producers = [Producer(daemon, "default", f"p{number}", marked(number)) for number in range(3)]
    bulk = Producer(daemon, "large", "bulk", lambda seq: {"packed": scattered(seq, 400, 200_000)})
    run_with_kills(daemon, producers + [bulk], KILLS, seed=1)
    assert daemon.examples() == 2 * sum(p.acknowledged for p in producers) > KILLS
    marks = {6 * seq + 2 * number + y: 2 * y - 1
             for number, p in enumerate(producers) for seq in range(1, p.acknowledged + 1) for y in (0, 1)}
    assert {i: w for i, w in enumerate(daemon.weights()[0]) if w} == marks
    daemon.call("create", model="unbroken")
    daemon.call("learn", model="unbroken", packed=scattered(0, 4000, 200_000))
    for seq in range(1, bulk.acknowledged + 1):
        daemon.call("learn", model="unbroken", **bulk.message(seq))
    assert daemon.bits("large") == daemon.bits("unbroken")
    for p in producers:
        assert daemon.ask("learn", producer=p.name, seq=10**9, x=[], y=1)["next_seq"] == p.acknowledged + 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_killed_run_has_the_bits_of_an_unbroken_one(daemon, algorithm):
    for name in ("default", "unbroken"):
        daemon.call("create", model=name, algorithm=algorithm, **{"lambda": 3})
    rows = 20 if UNDER_TSAN and algorithm == "forest" else 100
    producer = Producer(daemon, "default", "p", lambda seq: {"packed": scattered(seq, rows, 2000)})
    run_with_kills(daemon, [producer], 200 if LONG else 15, seed=2)
    for seq in range(1, producer.acknowledged + 1):
        daemon.call("learn", model="unbroken", **producer.message(seq))
    assert daemon.bits() == daemon.bits("unbroken")


def test_pegasos_resumes_with_its_count(daemon):
    daemon.call("create", algorithm="pegasos", **{"lambda": 1})
    daemon.call("learn", x={1: 1}, y=1)
    daemon.crash_and_restart()
    daemon.call("learn", x={2: 1}, y=-1)
    theta, bias = daemon.weights()
    step = 1 / math.sqrt(2)
    assert [theta[1], theta[2], bias] == pytest.approx([1 - step, -step, 1 - step], abs=1e-15)


def test_numbers_follow_the_contract(daemon):
    good = {"producer": "p", "x": [1], "y": 1}
    assert daemon.call("learn", seq=1, **good)["next_seq"] == 2
    skipped = daemon.ask("learn", seq=3, **good)
    assert (skipped["error"]["code"], skipped["next_seq"]) == ("out_of_order", 2)
    assert daemon.ask("learn", seq=2, **{**good, "y": 5})["next_seq"] == 2
    daemon.call("save", tag="one")
    assert "duplicate" not in daemon.call("learn", seq=2, **good)
    daemon.call("rollback", tag="one")
    daemon.crash_and_restart()
    assert daemon.call("learn", seq=2, **good)["duplicate"] and daemon.examples() == 1
    daemon.call("create", model="other")
    assert daemon.call("learn", model="other", seq=1, **good)["learned"] == 1


def test_a_load_rides_through_restarts(make_daemon, write):
    daemon = make_daemon(tcp=True).start()
    path = write("train.svm", libsvm(*stream(1, 3000, 20)))
    epochs = 90 if UNDER_TSAN else 300
    total = 3000 * epochs
    load = daemon.popen("learn", path, "--epochs", epochs, stdin=None)
    for goal in (1, total * 2 // 9, total * 4 // 9):
        wait_for(lambda: daemon.examples() >= goal)
        daemon.crash_and_restart()
    assert f"learned {total:,} examples" in load.communicate(timeout=PATIENCE_S)[1].decode()
    daemon.cli("learn", path, "--epochs", epochs, "--model", "unbroken")
    assert daemon.bits() == daemon.bits("unbroken")


def test_a_load_stops_when_a_restart_has_lost_its_examples(make_daemon):
    daemon = make_daemon("--in-memory").start()
    load = daemon.popen("learn", "-", stdin=-1)
    for count in (1, 2):  # the second is sent only once the first is acknowledged
        load.stdin.write(b"1 1:1\n")
        load.stdin.flush()
        wait_for(lambda: daemon.examples() == count)
    daemon.crash_and_restart()
    assert b"no longer has what it acknowledged" in load.communicate(b"1 1:1\n", PATIENCE_S)[1]
    assert load.returncode == 1


def test_clients_that_vanish(daemon):
    daemon.call("create", algorithm="perceptron")
    clients = [daemon.socket(zmq.DEALER) for _ in range(20)]
    for number, client in enumerate(clients):
        for k in range(10):
            examples = [{"x": {2 * (10 * number + k) + side: 1}, "y": side} for side in (1, 0)]
            client.send(msgpack.packb({"op": "learn", "examples": examples}))
    for client in clients[15:]:
        client.close()
    assert all(unpack(client.recv())["ok"] for client in clients[:15] for _ in range(10))
    daemon.crash_and_restart()
    theta = abs(daemon.weights(width=400)[0])
    assert (theta[:300] == 1).all() and daemon.examples() == theta.sum() == (theta != 0).sum()


def test_a_large_model_that_is_written_anew_is_whole_once_acknowledged(daemon):
    daemon.call("create", algorithm="pegasos", **{"lambda": 10})
    for seed in range(4):
        daemon.call("learn", packed=scattered(seed, 8000, 3_000_000))
        if seed == 2:
            daemon.call("save", tag="t")
            daemon.call("rollback", tag="t")
        before = daemon.bits()
        daemon.crash_and_restart()
        assert daemon.bits() == before
