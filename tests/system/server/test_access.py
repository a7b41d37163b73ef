"""Keys and rights."""

import signal
import stat
import subprocess

import msgpack
import percept
import pytest
import zmq
from credentials import RIGHTS, Keys, ask, connect
from harness import PATIENCE_S, PERCEPT, PERCEPTD, unpack, wait_for

LEARN = {"op": "learn", "x": [1], "y": 1}


@pytest.fixture
def keys(tmp_path):
    return Keys(tmp_path)


@pytest.fixture(params=["tcp", "ipc"])
def guarded(make_daemon, keys, request):
    daemon = make_daemon("--key", keys.folder / "daemon", "--allow", keys.folder / "allow", "--publish-interval", 20,
                         tcp=request.param == "tcp")
    daemon.credentials = keys.of("admin")
    return daemon.start()


def test_each_socket_admits_only_the_keys_that_may_use_it(guarded, keys):
    admitted = {name: [connect(guarded, keys, name, kind)[1] for kind in (zmq.DEALER, zmq.PUSH, zmq.SUB)]
                for name in (None, "stranger", *RIGHTS)}
    assert admitted == {None: [0, 0, 0], "stranger": [0, 0, 0], "reader": [1, 0, 1], "writer": [1, 1, 0],
                        "loader": [1, 1, 1], "admin": [1, 1, 1]}
    assert "refused the key" in guarded.log()


def test_each_operation_needs_its_rights(guarded, keys):
    guarded.call("create", model="other")
    guarded.call("save", tag="t")
    export = guarded.bits()
    needs = [({"op": "hello"}, ""), (LEARN, "write"), ({"op": "label", "key": 1, "y": 1}, "write"),
             ({"op": "backup"}, "admin"),
             ({"op": "annotate", "notes": {}}, "write"), ({"op": "predict", "x": [1]}, "read"),
             ({"op": "predict", "x": [1], "key": 1}, "read write"),
             *(({"op": op}, "read") for op in ("stats", "snapshot", "list")),
             *(({"op": op, "model": "other"}, "admin") for op in ("create", "export", "drop")),
             ({"op": "save", "tag": "u"}, "admin"), ({"op": "rollback", "tag": "t"}, "admin"),
             ({"op": "import", "size": len(export), "data": export}, "admin")]
    for name, held in RIGHTS.items():
        socket = connect(guarded, keys, name, zmq.DEALER)[0]
        for request, needed in needs:
            reply = ask(socket, request)
            if held == "admin" or all(right in held for right in needed.split()):
                assert reply["ok"], (name, reply)
            else:
                assert set(reply) == {"ok", "error"} and reply["error"]["code"] == "forbidden", (name, request)


def test_a_pushed_operation_needs_its_rights_too(guarded, keys):
    push = connect(guarded, keys, "writer", zmq.PUSH)[0]
    for request in (LEARN, {"op": "drop"}, LEARN):
        push.send(msgpack.packb(request))
    wait_for(lambda: guarded.examples() == 2)
    assert guarded.call("stats")["rejected"] == 1


def test_a_reload_takes_rights_from_open_connections(guarded, keys):
    rpc, push, revoked = (connect(guarded, keys, "loader", kind)[0] for kind in (zmq.DEALER, zmq.PUSH, zmq.SUB))
    kept = guarded.subscribe("snapshot/")
    revoked.subscribe("snapshot/")
    assert revoked.recv_multipart() and kept.recv_multipart()
    (keys.folder / "allow").write_text("nonsense read")
    guarded.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "allow:1: it is not a key" in guarded.log())
    assert ask(rpc, {"op": "stats"})["ok"]
    keys.allow({"admin": "admin", "stranger": "read"})
    guarded.process.send_signal(signal.SIGHUP)
    wait_for(lambda: "2 allowed" in guarded.log() and "on the publish socket" in guarded.log())
    assert ask(rpc, {"op": "hello"})["error"]["code"] == "forbidden" and connect(guarded, keys, "stranger", zmq.SUB)[1]
    push.send(msgpack.packb(LEARN))
    wait_for(lambda: guarded.call("stats")["rejected"] == 1)
    guarded.call(**LEARN)
    while unpack(kept.recv_multipart()[1])["examples"] != 1:
        pass
    while revoked.poll(0):  # each of the two joins may have brought it a snapshot
        assert unpack(revoked.recv_multipart()[1])["examples"] == 0


def test_every_client_takes_keys_and_says_when_they_are_wrong(guarded, keys):
    guarded.cli("learn", "-", *keys.flags("loader"), stdin=b"1 0:1\n-1 1:1\n")
    assert guarded.json("watch", "--count", 1, *keys.flags("reader"))["examples"] == 2
    for verb in ("stats", "watch"):
        assert "asks for a key" in guarded.cli(verb, status=1).stderr
        assert "does not take this key" in guarded.cli(verb, *keys.flags("stranger"), status=1).stderr
    assert 'needs the right "admin"' in guarded.cli("drop", *keys.flags("loader"), status=1).stderr
    assert "not a secret key" in guarded.cli("list", *keys.flags("reader.pub"), status=2).stderr
    client = percept.Client(guarded.address, **keys.files("reader"))
    assert client.subscribe().receive(PATIENCE_S)["examples"] == 2
    assert percept.Replica(client).predict([1]).scores == client.predict([1]).scores
    for refused in (lambda: client.learn([1], 1), lambda: client.push([1], 1), percept.Client(guarded.address).hello,
                    percept.Client(guarded.address, **keys.files("writer")).subscribe().receive):
        with pytest.raises(percept.Forbidden):
            refused()


def test_keygen_keeps_secrets_private_and_never_overwrites(keys):
    secret = keys.folder / "admin"
    before = secret.read_text()
    assert stat.S_IMODE(secret.stat().st_mode) == 0o600
    assert subprocess.run([PERCEPT, "keygen", secret], capture_output=True).returncode == 1
    assert secret.read_text() == before


@pytest.mark.parametrize("flags, words", [
    ("--listen tcp://0.0.0.0:7410", "--insecure"), ("--listen tcp://*:7410", "--insecure"),
    ("--listen tcp://[::]:7410", "--insecure"),
    ("--metrics 0.0.0.0:7419 --key daemon --allow allow", "--insecure"), ("--key daemon", "go together"),
    ("--listen tcp://0.0.0.0:7410 --insecure", "in order"), ("--listen tcp://[::1]:7410", "in order"),
    ("--listen tcp://0.0.0.0:7410 --key daemon --allow allow", "in order"),
])
def test_listening_beyond_loopback_needs_keys(keys, flags, words):
    done = subprocess.run([PERCEPTD, "--check-config", *flags.split()], cwd=keys.folder, capture_output=True, text=True)
    assert words in done.stderr and done.returncode == (0 if words == "in order" else 2)


def test_a_replica_comes_back_with_its_key(guarded, keys):
    with percept.Replica(percept.Client(guarded.address, **keys.files("reader"))) as replica:
        for rights, words in (({"admin": "admin"}, "refused the key"), (RIGHTS, "4 allowed")):
            keys.allow(rights)
            guarded.process.send_signal(signal.SIGHUP)
            wait_for(lambda: words in guarded.log())
        guarded.call(**LEARN)
        wait_for(lambda: replica.version == 1)


def test_the_flag_key_names_a_secret_and_a_column_in_one_call(guarded, keys, write):
    path = write("a.csv", "ref,size\na,1\n")
    for words in (["--key", "ref", *keys.flags("loader")], [*keys.flags("loader"), "--key", "ref"]):
        assert guarded.json("predict", path, *words)["outcomes"] in (["remembered"], ["repeated"])
    assert "outcomes" not in guarded.json("predict", path, *keys.flags("reader"))
    assert "mistyped: No such file" in guarded.cli("predict", path, *keys.flags("mistyped"), status=2).stderr
