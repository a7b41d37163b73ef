"""Rights that end in a pattern of names hold at every door, and users' values need the right admin."""

import base64
import contextlib
import itertools
import signal
import socket
import subprocess

import msgpack
import numpy as np
import pytest
import zmq
from breakages import orders
from credentials import Keys, ask, connect
from harness import PERCEPTD, dense, free_ports, unpack, wait_for
from web_client import Web, refusal, start_web, write_tokens

RIGHTS = {"admin": "admin", "writer": "admin:shop-*", "reader": "read:shop-a", "loader": "read,write"}
EXAMPLE = {"x": {"a": 1}, "y": 1}
# A legal request of each operation, in an order in which they all succeed.
REQUESTS = {
    "hello": {}, "list": {}, "create": {}, "annotate": {"notes": {}}, "learn": EXAMPLE,
    "predict": {"x": {"a": 1}, "key": 1}, "label": {"key": 1, "y": 1}, "cancel": {"key": 1},
    "choose": {"actions": [1, 2], "key": 2}, "reward": {"key": 2, "reward": 1}, "configure": {"window": 200},
    "classes": {"rename": {}}, "promote": {}, "features": {}, "snapshot": {}, "stats": {}, "history": {},
    "save": {"tag": "t"}, "rollback": {"tag": "t"}, "export": {}, "import": {}, "drop": {}, "backup": {},
    "relay": {"stream": "s"},
}
SUFFIXES = {"choose": "-chooser", "reward": "-chooser", "promote": "-shadow"}


class Guarded:
    """A daemon at which each name of RIGHTS has both a key and a token."""

    def __init__(self, make_daemon, folder):
        self.keys, self.folder = Keys(folder), folder
        (folder / "tokens").mkdir()
        self.tokens = write_tokens(folder / "tokens", RIGHTS)
        self.allow(RIGHTS)
        self.metrics_port = free_ports(1)
        self.web = start_web(make_daemon, "--key", folder / "daemon", "--allow", folder / "allow", "--metrics",
                             f"127.0.0.1:{self.metrics_port}")
        self.daemon = self.web.daemon
        self.daemon.credentials = self.keys.of("admin")
        for name in ("shop-a", "shop-ab", "bank"):
            self.daemon.call("create", model=name)

    def allow(self, rights):
        self.keys.allow(rights)
        with open(self.folder / "allow", "a") as allow:
            allow.write("\n" + (self.folder / "tokens/allow").read_text())

    def http(self, name):
        return self.web.as_holder_of(self.tokens[name])

    def door(self, kind, name):
        def over_http(op, model, **fields):
            if "data" in fields:
                fields["data"] = base64.b64encode(fields["data"]).decode()
            return self.http(name).ask(op, model, **fields)[1]

        if kind == "http":
            return over_http
        rpc = connect(self.daemon, self.keys, name, zmq.DEALER)[0]
        return lambda op, model, **fields: ask(rpc, {"op": op, "model": model, **fields})

    def subscribe(self, name, prefix):
        return self.daemon.subscribe(prefix, **self.keys.of(name))


@pytest.fixture
def guarded(make_daemon, tmp_path):
    return Guarded(make_daemon, tmp_path)


def is_forbidden(reply):
    return set(reply) == {"ok", "error"} and reply["error"]["code"] == "forbidden"


@pytest.mark.parametrize("kind", ["wire", "http"])
def test_every_operation_keeps_to_the_pattern(guarded, kind):
    assert set(REQUESTS) == guarded.web.operations()
    daemon, send = guarded.daemon, guarded.door(kind, "writer")
    for name in ("shop-a", "bank"):
        daemon.call("create", model=f"{name}-chooser", task="choose")
        daemon.call("create", model=f"{name}-shadow", shadows=name)
    daemon.call("create", model="shop-spy", shadows="bank")
    daemon.call("learn", model="bank", **EXAMPLE)
    daemon.call("save", model="bank", tag="t")
    file = daemon.bits("shop-ab")
    outside = ["bank", "bank-chooser", "bank-shadow", "shop-spy", "default"]
    before = [{**daemon.call("stats", model=name), "daemon": None} for name in outside]
    for op, fields in {**REQUESTS, "import": {"size": len(file), "data": file}}.items():
        suffix = SUFFIXES.get(op, "")
        for model in (f"bank{suffix}", "absent", "shop", "shop-spy", "default"):
            reply = send(op, model, **fields)
            assert reply["ok"] if op in ("hello", "list") else is_forbidden(reply), (op, model, reply)
            assert "bank" not in str(reply).replace(model, "")
        reply = send(op, f"shop-a{suffix}", **fields)
        assert is_forbidden(reply) if op in ("backup", "relay") else reply["ok"], (op, reply)
        assert "bank" not in str(reply) and "spy" not in str(reply) and "daemon" not in reply
    assert [{**daemon.call("stats", model=name), "daemon": None} for name in outside] == before


def test_shadows_transfers_and_pushes_do_not_reach_across(guarded):
    daemon, send = guarded.daemon, guarded.door("wire", "writer")
    assert is_forbidden(send("create", "shop-spy", shadows="bank")) and send("create", "shop-b", shadows="shop-a")["ok"]
    daemon.call("create", model="bank-view", shadows="shop-ab")
    assert "bank" not in str([send(op, "shop-ab") for op in ("stats", "promote")])
    for model in ("bank", "shop-a"):
        daemon.call("learn", model=model, packed=dense(np.ones((1, 400_000)), [1]))
        daemon.call("save", model=model, tag="t")
    theirs, own = (daemon.call("export", model=model)["transfer"] for model in ("bank", "shop-a"))
    assert not send("export", "shop-a", transfer=theirs, offset=0)["ok"]
    assert send("export", None, transfer=own, offset=0)["ok"]
    assert not send("export", "shop-a", transfer=daemon.call("backup")["transfer"], offset=0)["ok"]
    push = connect(daemon, guarded.keys, "writer", zmq.PUSH)[0]
    for request in ({"model": "bank", **EXAMPLE}, {"op": "drop", "model": "bank"}, {"model": "shop-a", **EXAMPLE}):
        push.send(msgpack.packb(request))
    wait_for(lambda: daemon.examples("shop-a") == 2)
    assert daemon.examples("bank") == 1


def heard_by(subscriber, rounds=3):
    """The models of all messages, until shop-a has had so many heartbeats."""
    topics = []
    while topics.count(b"version/shop-a/") < rounds:
        topics.append(subscriber.recv_multipart()[0])
    return {topic.split(b"/")[1].decode() for topic in topics}


def test_subscriptions_keep_to_the_pattern(guarded):
    guarded.daemon.call("create", model="shop-spy", shadows="bank")
    everyone = guarded.subscribe("admin", "")
    assert heard_by(everyone) == {"shop-a", "shop-ab", "bank", "default"}
    for prefix in ("", "v", "version/", "version/shop-a"):
        assert heard_by(guarded.subscribe("writer", prefix)) == {"shop-a", "shop-ab"}
        assert heard_by(guarded.subscribe("reader", prefix)) == {"shop-a"}
    prying = guarded.subscribe("reader", "snapshot/bank/")
    for prefix in ("version/bank", "version/shop-ab/", "version/shop-a/"):
        prying.subscribe(prefix)
    assert heard_by(prying) == {"shop-a"}
    prying.subscribe("")
    prying.unsubscribe("")
    prying.subscribe("snapshot/shop-a/")
    wait_for(lambda: prying.recv_multipart()[0] == b"snapshot/shop-a/")
    assert heard_by(prying) == {"shop-a"}
    guarded.allow({**RIGHTS, "admin": "admin:shop-a"})
    guarded.daemon.process.send_signal(signal.SIGHUP)
    wait_for(lambda: heard_by(everyone) == {"shop-a"})


def test_odd_and_passing_subscribers_neither_hear_more_nor_silence_others(guarded):
    steady = guarded.subscribe("admin", "version/")
    heard_by(steady, 1)
    for messages in ([b"\0version/"], [b"no subscription", b"\1", b"\1version/"]):
        odd = guarded.daemon.context.socket(zmq.XSUB)
        for option, value in {"linger": 0, "rcvtimeo": 60_000, **guarded.keys.of("reader")}.items():
            setattr(odd, option, value)
        odd.connect(guarded.daemon.endpoint(2))
        for message in [b"\1version/shop-a/", *messages]:
            odd.send(message)
        for _ in range(30):
            guarded.subscribe("admin", "").close()
        assert heard_by(odd) == {"shop-a"}
        odd.close()
    guarded.daemon.call("learn", model="bank", **EXAMPLE)
    wait_for(lambda: unpack(steady.recv_multipart()[1])["examples"] == 1)


def test_events_and_metrics_keep_to_the_pattern(guarded):
    guarded.daemon.call("create", model="shop-spy", shadows="bank")
    shop = guarded.http("writer")
    events = shop.events()
    assert [data.get("model") for _, data in itertools.islice(events, 3)] == ["shop-a", "shop-ab", None]
    guarded.daemon.call("learn", model="bank", **EXAMPLE)
    guarded.daemon.call("drop", model="bank")
    guarded.daemon.call("drop", model="shop-a")
    assert next(events) == ("drop", {"model": "shop-a"})
    for text in (shop.metrics(), Web(guarded.daemon, guarded.metrics_port, guarded.tokens["writer"]).metrics()):
        series = [line for line in text.splitlines() if not line.startswith("#")]
        assert series and all('{model="shop-ab"}' in line for line in series)
    without_token = Web(guarded.daemon, guarded.metrics_port).metrics()
    assert "model=" not in without_token and "perceptd_hidden_models 3\n" in without_token
    assert 'model="shop-spy"' in Web(guarded.daemon, guarded.metrics_port, guarded.tokens["loader"]).metrics()


@pytest.mark.parametrize("kind", ["wire", "http"])
def test_users_values_need_admin(guarded, kind):
    cards = [{"x": {"email": f"user{k % 5}@example.org"}, "y": k % 5 == 0} for k in range(100)]
    guarded.daemon.call("learn", model="bank", examples=cards)
    numbers = [{"x": {"a": 41111111, "b": k}, "y": k % 2} for k in range(50)]
    guarded.daemon.call("learn", model="shop-a", examples=numbers)
    guarded.daemon.call("create", model="shop-ab", task="regress")
    guarded.daemon.call("learn", model="shop-ab", x={"a": 1}, y=41111111)
    for name, sees in (("admin", True), ("loader", False)):
        send = guarded.door(kind, name)
        assert ("@example.org" in str(send("features", "bank"))) == sees and send("features", "bank")["features"]
        assert ("scatter" in send("history", "shop-a")) == ("answers" in send("history", "shop-ab")) == sees
        assert ("max" in send("stats", "shop-a")["fields"]["a"]) == sees


def test_write_cannot_change_how_a_model_that_has_learned_reads(guarded):
    send = guarded.door("wire", "loader")
    assert send("annotate", "bank", roles={"country": "category"})["ok"]
    guarded.daemon.call("learn", model="bank", examples=orders(1, 200))
    before = guarded.daemon.bits("bank")
    for fields in ({"roles": {"country": "ignored"}}, {"roles": {"amount": "category"}}, {"absent": ["dk"]}):
        assert is_forbidden(send("annotate", "bank", **fields)), fields
    assert guarded.daemon.bits("bank") == before
    assert send("annotate", "bank", notes={"columns": [{"name": "coupon", "role": "text"}]})["ok"]
    assert guarded.daemon.call("stats", model="bank")["roles"] == {"country": "category"}
    assert send("annotate", "bank", roles={"country": "category"}, notes={"by": "a loader"})["ok"]
    guarded.daemon.call("annotate", model="bank", roles={"country": "ignored"})


def test_a_list_of_tokens_closes_zeromq_over_tcp(make_daemon, tmp_path, tmp_path_factory):
    token, port = write_tokens(tmp_path, {"admin": "admin"})["admin"], free_ports(1)
    daemon = make_daemon("--http", f"127.0.0.1:{port}", "--allow", tmp_path / "allow", tcp=True).start()
    web = Web(daemon, port, token)
    web.call("learn", **EXAMPLE)
    assert "asks for a key" in daemon.cli("drop", status=1).stderr and "ZeroMQ is closed over tcp" in daemon.log()
    keys = Keys(tmp_path_factory.mktemp("keys"))
    assert [connect(daemon, keys, None, kind)[1] for kind in (zmq.DEALER, zmq.PUSH, zmq.SUB)] == [0] * 3
    drop = msgpack.packb({"op": "drop"})
    with socket.create_connection(("127.0.0.1", daemon.port + 1), 60) as oldest:  # ZMTP 1.0 has no handshake
        oldest.sendall(b"\1\0" + bytes([len(drop) + 1, 0]) + drop)
        with contextlib.suppress(ConnectionResetError):
            oldest.makefile("rb").read()
    assert web.call("stats")["examples"] == 1 and refusal(web.as_holder_of(None).ask("drop"))[0] == 401


@pytest.mark.parametrize("rights, words", [
    ("read,write:shop-*  the shop", "in order"), ("read, write:shop", "in order"), ("admin:*", "in order"),
    ("read:", "a pattern is"), ("read: shop-*", "a pattern is"), ("read:*-shop", "a pattern is"),
    ("read:a*,write", "a pattern is"), ("read:a,b", "a pattern is"), ("read :shop-*", "with a colon"),
    ("read shop-*", "with a colon"), (":shop-*", "rights are"),
])
def test_a_pattern_that_may_have_slipped_is_refused(write, rights, words):
    path = write("allow", f"sha256:{'0' * 64} {rights}\n")
    done = subprocess.run([PERCEPTD, "--check-config", "--http", "127.0.0.1:7418", "--allow", path],
                          capture_output=True, text=True)
    assert words in done.stderr and done.returncode == (0 if words == "in order" else 2)
