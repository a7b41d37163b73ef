"""One request that takes long stalls nobody else. No test here reads a clock: the small replies come first."""

import contextlib
import signal
import socket
import threading

import msgpack
import numpy as np
import pytest
import zmq
from harness import SANITIZED, UNDER_TSAN, dense, raw, scattered, unpack, wait_for

CLASSES = 512
WIDE = {"algorithm": "ftrl", "classes": list(range(CLASSES))}  # a learner that is slow with many classes
ROWS = 100 if UNDER_TSAN else 300 if SANITIZED else 3000  # which take seconds


def long_learn(rows=ROWS):
    rng = np.random.default_rng(1)
    return {"op": "learn", "model": "wide", "packed": dense(rng.normal(size=(rows, 128)), np.arange(rows) % CLASSES)}


def create_wide(daemon):
    daemon.call("create", model="wide", **WIDE)
    daemon.call(**long_learn(1))


def scores(daemon):
    return daemon.call("predict", model="wide", x=[1, 2])["scores"]


def await_slices(daemon, before):
    """The scores move while the version stands still."""
    wait_for(lambda: scores(daemon) != before)
    assert daemon.call("predict", model="wide", x=[1])["version"] == 1


def begin(daemon, *requests, **options):
    before, client = scores(daemon), daemon.socket(zmq.DEALER, **options)
    for request in requests:
        client.send(msgpack.packb(request))
    await_slices(daemon, before)
    return client


@pytest.mark.threads
@pytest.mark.parametrize("threads", [1, 2])
def test_others_are_answered_and_committed_during_a_long_learn(make_daemon, threads):
    daemon = make_daemon("--threads", threads).start()
    create_wide(daemon)
    daemon.call("create", model="other", algorithm="auto")
    loader = begin(daemon, long_learn(2 * ROWS))
    assert daemon.call("stats", model="wide")["examples"] == 1
    assert len(daemon.call("predict", model="wide", packed=dense(np.ones((20, 128))))["labels"]) == 20
    for request in ({"x": [1], "y": 1}, {"packed": scattered(1, 2000, 1000)}):
        daemon.call("learn", model="other", **request)
    daemon.call("save", model="other", tag="t")
    assert daemon.call("rollback", model="other", tag="t")["examples"] == 2001
    other = daemon.bits("other")
    assert daemon.call("list")["models"] == ["default", "other", "wide"] and not loader.poll(0)
    daemon.crash_and_restart()
    assert daemon.examples("wide") == 1 and daemon.bits("other") == other


@pytest.mark.threads
def test_what_came_before_a_long_learn_is_acknowledged_and_published_during_it(daemon):
    create_wide(daemon)
    subscriber = daemon.subscribe("delta/wide/")
    subscriber.subscribe("version/wide/")
    subscriber.recv_multipart()
    loader = daemon.socket(zmq.DEALER)
    for rows in (2, 2 * ROWS):
        loader.send(msgpack.packb(long_learn(rows)))
    assert unpack(loader.recv())["version"] == 2
    while (frames := subscriber.recv_multipart())[0] != b"delta/wide/":
        assert unpack(frames[1])["version"] == 1
    for body in (frames[1], *(subscriber.recv_multipart()[1] for _ in range(3))):
        assert (unpack(body)["version"], unpack(body)["examples"]) == (2, 3)
    assert not loader.poll(0)
    daemon.crash_and_restart()
    assert daemon.examples("wide") == 3


@pytest.mark.threads
def test_a_snapshot_that_is_asked_for_in_the_middle_of_a_message_holds_all_of_it(daemon):
    create_wide(daemon)
    loader = begin(daemon, long_learn(ROWS // 5))
    during = daemon.call("snapshot", model="wide")
    assert unpack(loader.recv())["ok"] and during["examples"] == 1 + ROWS // 5
    assert during == daemon.call("snapshot", model="wide")


@pytest.mark.threads
def test_pushes_to_other_models_get_past_those_that_wait(daemon):
    create_wide(daemon)
    loader, push = begin(daemon, long_learn(3 * ROWS)), daemon.socket(zmq.PUSH)
    for _ in range(10):
        push.send(msgpack.packb(long_learn(1000)))
    push.send(msgpack.packb({"x": [1], "y": 1}))
    wait_for(lambda: daemon.examples() == 1)
    assert not loader.poll(0)
    daemon.kill()


@contextlib.contextmanager
def notifications(daemon):
    """Gathers what the daemon tells systemd. Left unread, that would fill the socket and hold the daemon up."""
    told = []
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(str(daemon.folder / "notify"))
        daemon.env = {"NOTIFY_SOCKET": systemd.getsockname(), "WATCHDOG_USEC": "300000"}

        def gather():
            while message := systemd.recv(999):
                told.append(message)

        reader = threading.Thread(target=gather)
        reader.start()
        try:
            yield told
        finally:
            systemd.shutdown(socket.SHUT_RD)
            reader.join()


@pytest.mark.threads
def test_the_watchdog_is_pinged_during_long_messages_of_a_stream(make_daemon):
    daemon = make_daemon()
    bodies = [{"op": "create", **WIDE}, long_learn(1), {"op": "create"}, *[long_learn()] * 3]
    names = [b"wide", b"wide", b"other", *[b"wide"] * 3]
    messages = [[seq, seq, name, msgpack.packb(body)] for seq, (name, body) in enumerate(zip(names, bodies), 1)]
    with notifications(daemon) as told:
        daemon.start().call("relay", stream="s", after=0, pending=0, messages=messages[:2])
        bridge = begin(daemon, {"op": "relay", "stream": "s", "after": 2, "pending": 0, "messages": messages[2:]})
        wait_for(lambda: sum(b"WATCHDOG=1\nSTATUS=Serving: models 3, examples 1," in line for line in told) >= 3)
        assert not bridge.poll(0)
        daemon.kill()
    daemon.env = {}
    assert daemon.start().call("relay", stream="s")["seq"] == 2
    assert daemon.call("list")["models"] == ["default", "wide"], "nothing is stored ahead of the cursor"


def test_a_message_that_is_refused_in_the_end_adds_no_class(daemon):
    daemon.call("create", classes="open")
    labels = np.concatenate([np.arange(400_000) % 4096, [4096]])
    code, message = daemon.refusal("learn", packed={"indptr": bytes(4 * len(labels) + 4), "indices": b"",
                                                    "labels": raw(labels, "<i4")})
    assert code == "too_large" and "labels[400000]" in message
    assert daemon.call("stats")["classes"] == []


WIDTH = 2**22
RESHAPING = {
    "change of form": {"x": {2**28 - 1: 1}, "y": 1},
    "rescale": {"packed": dense(np.ones((20_000, 1)), np.ones(20_000))},
}


@pytest.mark.large
@pytest.mark.parametrize("kind", RESHAPING)
def test_a_small_message_that_rewrites_a_large_table_stalls_no_prediction(make_daemon, kind):
    """Both go on one connection, so the daemon has the prediction before it has done the rewriting."""
    daemon = make_daemon("--in-memory", "--algorithm", "pegasos", "--lambda", 10).start()
    daemon.call("learn", packed=dense(np.ones((200, 1)), -np.ones(200)))
    for start in (0, WIDTH // 2):
        indices = np.arange(start, start + WIDTH // 2)
        daemon.call("learn", packed={"indptr": raw([0, len(indices)], "<u4"), "indices": raw(indices, "<u4"),
                                     "labels": raw([1 if start else -1], "<i4")})
    daemon.call("create", model="other")
    version, push = daemon.call("stats")["version"], daemon.socket(zmq.PUSH)
    push.send(msgpack.packb(RESHAPING[kind]))
    push.send(msgpack.packb({"model": "other", "x": [1], "y": 1}))
    while daemon.call("predict", model="other", x=[1])["version"] == 0:
        pass
    assert daemon.call("predict", x=[1])["version"] == version
    wait_for(lambda: daemon.call("stats")["version"] == version + 1)


@pytest.mark.threads
def test_a_stop_lets_the_message_at_hand_finish(daemon):
    create_wide(daemon)
    loader = begin(daemon, long_learn(ROWS // 5))
    daemon.stop(signal.SIGINT)
    assert unpack(loader.recv())["learned"] == ROWS // 5
    assert daemon.start().examples("wide") == 1 + ROWS // 5


@pytest.mark.large
def test_replies_do_not_pile_up_behind_a_long_learn_of_the_same_client(daemon):
    """With 128 MiB of replies waiting, the daemon would read nobody's requests. The replies are spread over several
    clients, since one that fell 32 MiB behind in reading them would be told `busy`."""
    create_wide(daemon)
    daemon.call("create", model="other", classes=list(range(100)))
    large = {"op": "predict", "model": "other", "packed": dense(np.ones((1000, 1)))}
    each = (30 << 20) // len(msgpack.packb(daemon.call(**large)))
    # The daemon counts unread replies by a hash of the client's id, so the ids are not left to chance.
    clients = [begin(daemon, long_learn(), *[large] * each, routing_id=b"first")]
    for number in range(1 if SANITIZED else 7):
        clients.append(daemon.socket(zmq.DEALER, routing_id=b"behind %d" % number))
        for request in [long_learn(1), *[large] * each]:
            clients[-1].send(msgpack.packb(request))
    for _ in range(200):
        daemon.call("predict", model="other", x=[1])
    assert not any(client.poll(0) for client in clients)
    assert all(b"\xa2ok\xc3" in client.recv()[:8] for client in clients for _ in range(1 + each))
