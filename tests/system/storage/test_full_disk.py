"""On a full disk the daemon goes on predicting, refuses writes, takes what makes room, and resumes by itself."""

import contextlib
import subprocess
from pathlib import Path

import msgpack
import percept
import pytest
import zmq
from builds import NO_NAMESPACES
from harness import free_ports, scattered, unpack, wait_for
from web_client import Web

WIDTH = 400_000


def is_refused(reply):
    return not reply["ok"] and reply["error"]["code"] == "system" and "the disk is full" in reply["error"]["message"]


def await_room(daemon):
    wait_for(lambda: daemon.ask("create", model="probe")["ok"])


@pytest.fixture
def on_tmpfs(make_daemon):
    """A daemon whose state folder is a tmpfs of 48 MiB, in a mount namespace that outlasts its restarts."""
    daemon = make_daemon()
    daemon.state.mkdir()
    mounting = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=48m tmpfs "$0" && echo && cat', daemon.state]
    with subprocess.Popen(mounting, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip(NO_NAMESPACES)
        daemon.launcher = ["nsenter", "--target", str(holder.pid), "--user", "--mount", "--preserve-credentials"]
        daemon.filler = Path(f"/proc/{holder.pid}/root{daemon.state}/filler")
        yield daemon.start()


def fill(daemon):
    with open(daemon.filler, "ab", buffering=0) as filler, contextlib.suppress(OSError):
        while True:
            filler.write(bytes(4096))


class Producer:
    """Sends numbered batches, and teaches a daemon without a disk those that are acknowledged."""

    def __init__(self, daemon, twin, model):
        self.daemon, self.twin, self.model, self.acknowledged = daemon, twin, model, 0
        for each in (daemon, twin):
            each.call("create", model=model)

    def send(self, count):
        requests = [{"op": "learn", "model": self.model, "producer": "p", "seq": seq,
                     "packed": scattered(seq, 100, WIDTH)}
                    for seq in range(self.acknowledged + 1, self.acknowledged + count + 1)]
        replies = self.daemon.pipeline(requests)
        for request, reply in zip(requests, replies):
            if not reply["ok"]:
                assert is_refused(reply), reply
                return False
            self.acknowledged += 1
            self.twin.call(**request)
        return True

    def send_until_refused(self):
        wait_for(lambda: not self.send(4))

    def assert_has_all_that_was_acknowledged(self):
        probe = {"packed": {**scattered(0, 20, WIDTH)}}
        del probe["packed"]["labels"]
        assert self.daemon.served(self.model, **probe) == self.twin.served(self.model, **probe)
        assert self.daemon.bits(self.model) == self.twin.bits(self.model)


def test_it_rides_through_a_full_tmpfs_and_loses_nothing_acknowledged(on_tmpfs, make_daemon):
    daemon, twin = on_tmpfs, make_daemon("--in-memory").start()
    kept, spare = (Producer(daemon, twin, model) for model in ("kept", "spare"))
    assert kept.send(5) and spare.send(30)
    for model in ("kept", "spare"):
        daemon.call("save", model=model, tag="t")

    def fill_and_check():
        fill(daemon)
        while kept.send(4):  # it may have room within its own files
            fill(daemon)
        wait_for(lambda: fill(daemon) or is_refused(daemon.ask("create", model="probe")))
        kept.assert_has_all_that_was_acknowledged()

    fill_and_check()
    daemon.filler.unlink()
    await_room(daemon)
    assert kept.send(2) and "the disk has room again" in daemon.log()

    fill_and_check()
    for end in (daemon.kill, daemon.stop):
        end()
        fill(daemon)
        daemon.start()
        kept.assert_has_all_that_was_acknowledged()
    fill(daemon)
    daemon.call("save", model="kept", tag="t", delete=True)
    assert "spare" not in daemon.call("drop", model="spare")["models"]
    await_room(daemon)
    assert kept.send(2)
    daemon.crash_and_restart()
    kept.assert_has_all_that_was_acknowledged()
    assert "spare" not in daemon.call("list")["models"]


@pytest.mark.large
def test_a_model_that_fills_the_tmpfs_by_itself_can_be_dropped(on_tmpfs, make_daemon):
    twin = make_daemon("--in-memory").start()
    kept, greedy = (Producer(on_tmpfs, twin, model) for model in ("kept", "greedy"))
    assert kept.send(2)
    greedy.send_until_refused()
    on_tmpfs.call("drop", model="greedy")
    await_room(on_tmpfs)
    assert kept.send(20)
    on_tmpfs.crash_and_restart()
    kept.assert_has_all_that_was_acknowledged()


def test_every_write_is_refused_with_the_cause_and_every_read_answered(make_daemon, faulty):
    web = Web(faulty, free_ports(1))
    faulty.stop()
    faulty.flags += ["--http", f"127.0.0.1:{web.port}", "--publish-interval", "20"]
    faulty.start().call("learn", x=[1], y=1, producer="p", seq=1)
    faulty.call("save", tag="t")
    faulty.call("predict", x=[1], key="early")
    file, subscriber = faulty.bits(), faulty.subscribe("version/default/")
    (faulty.folder / "full").touch()
    second = {"op": "learn", "x": [0, 1], "y": -1, "producer": "p", "seq": 2}
    assert all(map(is_refused, faulty.pipeline([second, second, {"op": "create", "model": "new"}])))
    faulty.socket(zmq.PUSH).send(msgpack.packb({"x": [1], "y": 1}))
    for request in (second, {"op": "predict", "x": [1], "key": 1}, {"op": "label", "key": "early", "y": 1},
                    {"op": "save", "tag": "u"}, {"op": "rollback", "tag": "t"}, {"op": "relay", "stream": "s"},
                    {"op": "import", "size": len(file), "data": file}, {"op": "drop"}):
        assert is_refused(faulty.ask(**request)), request
    assert faulty.bits() == file and faulty.call("list")["models"] == ["default"] and faulty.call("predict", x=[1])
    assert "perceptd_disk_full 1\n" in web.metrics() and web.begin("GET", "/healthz").status == 200
    assert "the disk is full" in faulty.cli("learn", "-", stdin=b"1 0:1\n", status=1).stderr
    (faulty.folder / "full").unlink()
    wait_for(lambda: faulty.examples() == 2)  # the push has waited
    assert faulty.call(**second)["learned"] == faulty.call("label", key="early", y=1)["learned"] == 1
    wait_for(lambda: unpack(subscriber.recv_multipart()[1])["examples"] == 4)
    assert "perceptd_disk_full 0\n" in web.metrics()


def test_it_starts_on_a_disk_that_takes_no_write_and_a_client_carries_on_afterwards(faulty):
    with percept.Client(faulty.address) as client:
        client.learn([1], 1)
        faulty.kill()
        (faulty.folder / "full").touch()
        assert faulty.start().examples() == 1
        with pytest.raises(percept.Error, match="the disk is full"):
            client.learn([1], 1)
        (faulty.folder / "full").unlink()
        await_room(faulty)
        client.learn([1], 1)
    faulty.crash_and_restart()
    assert faulty.examples() == 2


def test_a_reserve_that_cannot_be_opened_is_no_full_disk(make_daemon):
    daemon = make_daemon()
    (daemon.state / "reserve").mkdir(parents=True)
    daemon.start().call("learn", x=[1], y=1)


def test_a_streams_position_goes_back_with_its_models(faulty):
    def relay(seq):
        body = msgpack.packb({"x": [1], "y": 1})
        return faulty.ask("relay", stream="s", after=seq - 1, pending=0, messages=[[seq, seq, b"default", body]])

    assert relay(1)["seq"] == 1
    (faulty.folder / "full").touch()
    assert is_refused(relay(2))
    (faulty.folder / "full").unlink()
    assert wait_for(lambda: faulty.ask("relay", stream="s").get("seq")) == 1
    assert relay(2)["seq"] == faulty.examples() == 2
