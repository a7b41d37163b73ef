"""Daemons that follow a NATS stream, and clients that fail over among them."""

import base64
import json
import resource
import signal
import subprocess
import threading
import time
import urllib.request

import msgpack
import percept
import pytest
from bandits import logged, shop
from cluster import Cluster, Swallower, position, state
from curved_streams import prices, ring
from harness import PATIENCE_S, PERCEPT, SANITIZED, free_ports, libsvm, scattered, stream, wait_for


@pytest.fixture
def nats(tmp_path):
    with Cluster(tmp_path, 1, "max_payload: 64KB") as cluster:
        yield cluster


def following(nats, daemon, *flags):
    return nats.bridge(daemon, *flags).await_log("following")


def await_position(seq, *daemons, model="default"):
    wait_for(lambda: all(position(daemon, model) == seq for daemon in daemons))


class Asker(threading.Thread):
    """Keeps predicting through whichever daemon answers."""

    def __init__(self, daemons):
        super().__init__(daemon=True)
        self.client = percept.Client([daemon.address for daemon in daemons], "m")
        self.answered, self.failures, self.running = [], [], True
        self.start()

    def run(self):
        while self.running and not self.failures:
            try:
                self.client.predict([1, 2])
                self.answered.append(time.monotonic())
            except percept.Error as error:
                self.failures.append(error)

    def await_answer(self):
        count = len(self.answered)
        wait_for(lambda: len(self.answered) > count + 1 or self.failures)
        assert not self.failures


@pytest.mark.large
def test_four_daemons_end_with_the_bits_of_one_through_every_kind_of_loss(make_daemon, tmp_path, write):
    repeats = 1 if SANITIZED else 10
    fifths = [libsvm(*stream(seed, 20_000, 12)).encode() * repeats for seed in range(5)]
    *nodes, late, direct = [make_daemon(tcp=True).start() for _ in range(5)]
    flags = ["--model", "m", "--algorithm", "auto"]
    direct.cli("learn", write("all.svm", b"".join(fifths)), *flags)
    with Cluster(tmp_path, 3) as nats:
        bridges = [following(nats, node, "--replicas", 3) for node in nodes]
        load = subprocess.Popen([PERCEPT, "learn", "-", "--nats", nats.url, "--timeout", "60", *flags],
                                stdin=subprocess.PIPE)
        load.stdin.write(fifths[0])
        wait_for(lambda: all(position(node, "m") for node in nodes))
        asker = Asker(nodes)

        def add_from_export():
            nodes[2].cli("export", tmp_path / "m.percept", "--model", "m")
            late.cli("import", tmp_path / "m.percept", "--model", "m")
            assert "after message 0" not in following(nats, late).log()

        for part, loss in zip(fifths[1:], [
            lambda: nats.servers[nats.api("STREAM.INFO.s")["cluster"]["leader"]].kill(),
            lambda: (bridges[1].kill(), bridges[1].start()),
            lambda: (nodes[0].kill(), asker.await_answer(), nodes[0].start()),
            add_from_export,
        ]):
            feeder = threading.Thread(target=load.stdin.write, args=[part])
            before = nodes[2].examples("m")
            feeder.start()
            wait_for(lambda: nodes[2].examples("m") > before)
            loss()
            asker.await_answer()
            feeder.join()
        load.stdin.close()
        assert load.wait(PATIENCE_S) == 0
        wait_for(lambda: all(node.examples("m") >= 100_000 * repeats for node in [*nodes, late]))
        asker.await_answer()
        asker.running = False
        asker.join()
    assert all(state(node, "m") == state(direct, "m") for node in [*nodes, late])


def test_forests_of_classes_and_of_numbers_end_with_the_same_bits_everywhere(nats, make_daemon, write):
    *nodes, direct = [make_daemon().start() for _ in range(3)]
    for node in nodes:
        following(nats, node)
    for task, make in (("classify", ring), ("regress", prices)):
        words = ["learn", write(f"{task}.svm", libsvm(*make(1, 3000))), "--model", task, "--task", task,
                 "--algorithm", "forest"]
        direct.cli(*words)
        subprocess.run([PERCEPT, *words, "--nats", nats.url], check=True)
        nodes[0].crash_and_restart()
        wait_for(lambda: all(node.ask("stats", model=task).get("examples") == 3000 for node in nodes))
        assert state(nodes[0], task) == state(nodes[1], task) == state(direct, task)
        assert direct.call("stats", model=task)["forest"]["serves"]


def test_nodes_that_are_fed_decisions_choose_alike_and_keep_no_keys(nats, make_daemon, write):
    *nodes, direct = [make_daemon().start() for _ in range(3)]
    for node in nodes:
        following(nats, node)
    log = write("log.jsonl", "".join(json.dumps(decision) + "\n" for decision in logged(shop(1, 500))))
    words = ["learn", log, "--model", "m", "--task", "choose", "--categorical", "kind"]
    direct.cli(*words)
    subprocess.run([PERCEPT, *words, "--nats", nats.url], check=True)
    wait_for(lambda: all(node.ask("stats", model="m").get("examples") == 500 for node in nodes))
    assert state(nodes[0], "m") == state(nodes[1], "m") == state(direct, "m")
    choices = [daemon.call("choose", model="m", key="k", **next(shop(2, 1)).offer) for daemon in (*nodes, direct)]
    assert len({(choice["probability"], *choice["ranking"]) for choice in choices}) == 1
    assert "outcome" not in choices[0] and nodes[0].call("stats", model="m")["keys"]["waiting"] == 0
    assert nodes[0].refusal("reward", model="m", key="k", reward=1)[0] == "forbidden"


def test_bad_messages_are_skipped_alike_and_nothing_local_plays_a_part(nats, make_daemon, write):
    port = free_ports(1)
    plain = make_daemon("--metrics", f"127.0.0.1:{port}").start()
    flagged = make_daemon("--algorithm", "pa", "--config", write("a.conf", "[model a]\nbits = 4\n[model b]")).start()
    for daemon in (plain, flagged):
        following(nats, daemon)
    good = {"x": {"size": 2}, "y": 1}
    nats.publish("a", op="create")
    bad = [("a", {**good, "model": "b"}), ("b", good), ("a", {**good, "y": 7}), ("a", {"raw": b""}), ("a.b", good),
           ("a", {"raw": b"\xc1"}), ("a", {"op": "save", "tag": "t"}), ("a", {**good, "producer": "p", "seq": 1})]
    for model, request in [("default", good), ("default", {"op": "drop"}), ("a", good), *bad, ("default", good)]:
        seq = nats.publish(model, **request)
    await_position(seq, plain, flagged)
    flagged.crash_and_restart()
    for model in ("default", "a"):
        assert plain.bits(model) == flagged.bits(model) and plain.examples(model) == 1
    assert flagged.call("list")["models"] == ["a", "default"]
    assert flagged.call("stats")["stream"] == {"name": "s", "seq": seq, "pending": 0, "skipped": len(bad)}
    for op, fields in (("learn", good), ("predict", {"x": [1], "key": 1}), ("create", {}), ("drop", {}),
                       ("import", {"size": len(plain.bits("a")), "data": plain.bits("a")})):
        assert flagged.refusal(op, model="a", **fields)[0] == "forbidden"
    text = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{port}/metrics").read()
    assert b'perceptd_stream_lag_messages{stream="s",model="*"} 0' in text and b"stream_silence_seconds{" in text
    assert subprocess.run(["promtool", "check", "metrics"], input=text).returncode == 0


def test_models_are_spread_over_hosts_and_an_idle_one_outlives_trimming(nats, make_daemon):
    left, right = make_daemon().start(), make_daemon().start()
    bridge = following(nats, left, "--models", "a,b")
    following(nats, right, "--models", "c")
    for model in "abc":
        nats.publish(model, op="create")
    nats.publish("b", op="drop")
    for model in "acacccc":
        seq = nats.publish(model, x=[1], y=1)
    await_position(seq, left, model="a")
    await_position(seq, right, model="c")
    wait_for(lambda: left.call("relay", stream="s", model="b")["seq"] == seq)
    bridge.kill()
    left.crash_and_restart()
    nats.api("STREAM.PURGE.s", keep=1)
    bridge.start()
    await_position(nats.publish("a", x=[1], y=1), left, model="a")
    assert (left.examples("a"), right.examples("c")) == (3, 5) and left.call("list")["models"] == ["a", "default"]
    assert left.call("learn", x=[1], y=1) and left.refusal("create", model="b")[0] == "forbidden"


def test_a_new_node_needs_the_exports_of_all_models_once_the_stream_is_trimmed(nats, daemon, make_daemon):
    following(nats, daemon)
    exports = {}
    for model in "ab":
        nats.publish(model, op="create")
    for model in "ab":
        await_position(nats.publish(model, x=[1], y=1), daemon)
        exports[model] = daemon.bits(model)
    seq = nats.publish("a", x=[2], y=-1)
    nats.api("STREAM.PURGE.s", seq=4)
    new = make_daemon().start()
    for model, export in exports.items():
        assert ("not all of the stream's models" if model == "b" else "trimmed past") in nats.bridge(new).last_words()
        new.call("import", model=model, size=len(export), data=export)
    assert new.refusal("learn", model="a", x=[1], y=1)[0] == "forbidden"
    new.call("import", model="own", size=len(export), data=export)
    new.call("learn", model="own", x=[1], y=1)
    following(nats, new)
    await_position(seq, new, daemon)
    assert all(new.bits(model) == daemon.bits(model) for model in "ab")


@pytest.mark.parametrize("refilled", [0, 1, 3])
def test_a_stream_that_went_backwards_stops_the_bridge(nats, daemon, refilled):
    bridge = following(nats, daemon)
    await_position([nats.publish("default", x=[1], y=1) for _ in range(2)][-1], daemon)
    bridge.process.send_signal(signal.SIGSTOP)
    nats.api("STREAM.DELETE.s")
    if refilled:
        nats.api("STREAM.CREATE.s", name="s", subjects=["percept.>"])
    for _ in range(refilled):
        nats.publish("default", x=[1], y=1)
    bridge.process.send_signal(signal.SIGCONT)
    assert ("went backwards" if refilled else "is gone") in bridge.last_words() and daemon.examples() == 2


def test_an_export_from_another_history_is_refused_unless_it_is_adopted(nats, daemon, make_daemon):
    bridge = following(nats, daemon)
    nats.publish("other", op="create")
    await_position(nats.publish("default", x=[1], y=1), daemon)
    export = daemon.bits()
    bridge.kill()
    nats.api("STREAM.DELETE.s")
    nats.api("STREAM.CREATE.s", name="s", subjects=["percept.>"])
    nats.publish("default", x=[1], y=1), nats.publish("default", x=[1], y=1)
    new = make_daemon().start()
    new.call("import", size=len(export), data=export)
    assert "went backwards" in nats.bridge(new).last_words()
    nats.api("STREAM.DELETE.s")
    following(nats, new, "--stream", "t", "--adopt")
    await_position(nats.publish("default", x=[1], y=1), new)
    assert new.examples() == 2


def test_a_new_name_joins_a_trimmed_stream_by_adoption(nats, daemon):
    nats.api("STREAM.CREATE.s", name="s", subjects=["percept.>"])
    for _ in range(5):
        nats.publish("other", op="create")
    nats.api("STREAM.PURGE.s", keep=2)
    assert "percept.new needs 1" in nats.bridge(daemon, "--models", "new").last_words()
    following(nats, daemon, "--models", "new", "--adopt")
    await_position(nats.publish("new", op="create"), daemon, model="new")


@pytest.mark.parametrize("flags", [[], ["--models", "default"]])
def test_a_message_that_looks_like_a_status_is_skipped(nats, daemon, flags):
    following(nats, daemon, *flags)
    nats.publish("other", op="create")
    for code in (b"503", b"408"):
        nats.request("percept.default", headers=b"NATS/1.0 " + code + b"\r\n\r\n")
    await_position(nats.publish("default", x=[1], y=1), daemon)
    assert daemon.examples() == 1 and daemon.call("stats")["stream"]["skipped"] == 2


def test_a_local_refusal_halts_the_bridge_and_loses_nothing(nats, make_daemon):
    daemon = make_daemon("--max-memory", "1M").start()
    daemon.call("learn", x=[1], y=1)
    bridge = following(nats, daemon)
    nats.publish("default", op="create", algorithm="auto")
    assert "outside this stream" in bridge.last_words()
    daemon.call("drop")
    seq = [nats.publish("default", packed=scattered(seed, 200, 1 << 20)) for seed in range(5)][-1]
    assert "out_of_memory" in nats.bridge(daemon).last_words()
    daemon.flags = []
    daemon.crash_and_restart()
    following(nats, daemon)
    await_position(seq, daemon)
    assert daemon.examples() == 1000 and daemon.call("stats")["stream"]["skipped"] == 0


def test_a_message_that_would_swell_a_model_is_skipped_on_every_node_until_the_limit_is_raised(nats, make_daemon):
    roomy, tight = make_daemon().start(), make_daemon("--max-memory", "64M").start()
    for node in (roomy, tight):
        following(nats, node)
    roomy.cli("create", "--nats", nats.url, "--algorithm", "auto", "--classes", "open")
    nats.publish("default", examples=[{"x": {"a": 1}, "y": "good"}])
    by_id = [{"x": [1] * (40_000 if i == 0 else 1), "y": i} for i in range(2000)]  # 1.2 GiB, in one small message
    nats.publish("default", examples=by_id)
    await_position(nats.publish("default", examples=[{"x": {"a": 2}, "y": "good"}]), roomy, tight)
    assert "max_fed_bytes" in tight.log() and tight.call("stats")["classes"] == ["good"]

    roomy.cli("create", "--nats", nats.url, "--set", f"max_fed_bytes={50 * (64 + 128)}")  # 50 features, up to 8 classes
    for index in range(60):
        seq = nats.publish("default", indices=[index, index // 2], y="good")
        if index == 30:
            await_position(seq, tight)
            tight.crash_and_restart()
    roomy.cli("create", "--nats", nats.url, "--set", "max_fed_bytes=1e6")
    await_position(nats.publish("default", indices=[99], y="good"), roomy, tight)
    assert roomy.bits() == tight.bits() and (tight.examples(), tight.call("stats")["stream"]["skipped"]) == (52, 12)


def test_an_operator_gets_a_node_past_one_message_and_on_to_the_drop_behind_it(nats, make_daemon):
    daemon = make_daemon("--max-memory", "1M").start()
    bridge = following(nats, daemon)
    nats.publish("default", op="create", algorithm="forest", forest_bytes=1 << 19)
    seq = nats.publish("default", indices=list(range(10_000)), y=1)
    assert f"message {seq} of the stream" in bridge.last_words() and "--skip" in bridge.last_words()
    dropped = daemon.json("drop", "--nats", nats.url)["seq"]
    following(nats, daemon, "--skip", seq)
    await_position(dropped, daemon)
    stats = daemon.call("stats")
    assert (stats["algorithm"], stats["stream"]["skipped"]) == ("auto", 1)


@pytest.mark.large
def test_the_most_models_that_a_bridge_takes_work_off_a_backlog_on_one_consumer_each(tmp_path, daemon):
    names = [f"m{i}" for i in range(256)]
    batches = [scattered(1, 1500, 1000), scattered(2, 50, 1000), scattered(3, 50 if SANITIZED else 1500, 1000)]
    with Cluster(tmp_path, 1) as nats:
        nats.api("STREAM.CREATE.s", name="s", subjects=["percept.>"])
        for request in [{"op": "create"}, *({"packed": batch} for batch in batches)]:
            seq = [nats.publish(name, **request) for name in names][0]
        hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        bridge = nats.bridge(daemon, "--models", ",".join(names),
                             preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (1024, hard_limit)))
        for i, name in enumerate(names):
            wait_for(lambda: position(daemon, name) >= seq + i or bridge.process.poll() is not None)
        assert "Slow Consumer" not in nats.servers["n0"].log() and bridge.process.poll() is None, bridge.log()
        assert SANITIZED or bridge.log().count("following") == len(names), bridge.log()
    assert {daemon.examples(name) for name in names} == {sum(len(batch["labels"]) // 4 for batch in batches)}


def test_a_bridge_keeps_to_the_servers_limit_on_a_pull(tmp_path, daemon):
    with Cluster(tmp_path, 1, jetstream="limits {max_request_batch: 3}") as nats:
        bridge = following(nats, daemon)
        await_position([nats.publish("default", x=[1], y=1) for _ in range(20)][-1], daemon)
        assert "pulling 3 messages at a time" in bridge.log() and "warning" not in bridge.log()


def test_a_pull_that_times_out_keeps_its_consumer(nats, daemon):
    """The relay swallows one pull, as a server may."""
    with Swallower(nats.ports["n0"], b"CONSUMER.MSG.NEXT") as relay:
        bridge = following(nats, daemon, "--server", relay.url)
        wait_for(lambda: relay.has_swallowed)
        await_position(nats.publish("default", x=[1], y=1), daemon)
        assert bridge.log().count("following") == 1 and "warning" not in bridge.log()
        bridge.kill()


def test_a_table_is_published_within_the_payload_limit_with_its_columns(nats, daemon, make_daemon, write):
    rows = "".join(f"{'ab'[i % 2]},word{i % 7} {'x ' * (25_000 if i == 999 else 1)}\n" for i in range(9000))
    words = ["learn", write("a.csv", "kind,body\n" + rows), "--label", "kind", "--text", "body"]
    assert "percept-nats creates" in daemon.cli(*words, "--nats", nats.url, "--timeout", 1, status=1).stderr
    daemon.call("create", classes=["local", "only"])
    following(nats, daemon)
    assert "did not accept" in daemon.cli(*words, "--nats", nats.url, "--algorithm", "typo", status=1).stderr
    assert daemon.json(*words, "--nats", nats.url)["published"] == 9000
    direct = make_daemon().start()
    direct.cli(*words)
    wait_for(lambda: daemon.examples() == 9000)
    assert state(daemon, "default") == state(direct, "default")
    huge = write("b.csv", "kind,body\na,one\nb," + "x " * 40_000)
    message = daemon.cli("learn", huge, "--nats", nats.url, status=1).stderr
    assert "max_payload" in message and "1 row was published" in message


def test_a_table_is_published_by_column(nats, daemon, make_daemon, write):
    following(nats, daemon)
    path = write("a.csv", "size,city,y\n" + "".join(f"{i % 9 or ''},c{i % 5},{i % 2}\n" for i in range(300)))
    daemon.cli("learn", path, "--nats", nats.url)
    last = nats.api("STREAM.MSG.GET.s", last_by_subj="percept.default")["message"]["data"]
    assert msgpack.unpackb(base64.b64decode(last))["packed"]["x"].keys() == {"size", "city"}
    direct = make_daemon().start()
    direct.cli("learn", path)
    wait_for(lambda: daemon.examples() == 300)
    assert state(daemon, "default") == state(direct, "default")


def test_a_load_that_asks_no_daemon_gives_roles_to_a_new_model_alone(nats, daemon, write):
    following(nats, daemon)
    for name, users in (("first.csv", 3), ("second.csv", 30)):
        path = write(name, "user_id,y\n" + "".join(f"u{i % users},{i % 2}\n" for i in range(30)))
        subprocess.run([PERCEPT, "learn", path, "--nats", nats.url], check=True)
    wait_for(lambda: daemon.examples() == 60)
    assert daemon.call("stats")["roles"] == {"user_id": "category", "y": "ignored"}


def test_nats_with_tls_and_a_password(tmp_path, daemon):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost", "-addext",
                    "subjectAltName=DNS:localhost", "-out", cert, "-keyout", key], check=True, capture_output=True)
    settings = (f'tls {{cert_file: "{cert}", key_file: "{key}", ca_file: "{cert}", verify: true}}\n'
                "authorization {user: u, password: hidden}")
    with Cluster(tmp_path, 1, settings) as nats:
        nats.url = f"tls://u:hidden@localhost:{nats.ports['n0']}"
        own = ["--tls-cert", cert, "--tls-key", key]
        refusal = nats.bridge(daemon, *own).last_words()
        assert "cannot connect to NATS" in refusal and "hidden" not in refusal
        assert "absent.creds" in nats.bridge(daemon, "--creds", "absent.creds").last_words()
        following(nats, daemon, "--tls-ca", cert, *own)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_reads_and_replicas_fail_over(make_daemon, number):
    first, second = daemons = [make_daemon("--publish-interval", 20, "--algorithm", "average", tcp=True).start()
                               for _ in range(2)]
    second.call("learn", x=[1], y=1)
    addresses = ",".join(daemon.address for daemon in daemons)
    client = percept.Client(addresses)
    replica = percept.Replica(addresses)
    assert client.predict([1]).version == 0
    first.process.send_signal(number)
    assert client.predict([1]).version == 1
    done = subprocess.run([PERCEPT, "predict", "-", "--address", addresses], input=b"0:1\n", capture_output=True)
    assert done.stdout == b"1\t2\n", done.stderr
    for version in (1, 2):
        wait_for(lambda: replica.version == version)
        second.call("learn", x=[1], y=1)
    first.status = -signal.SIGKILL
    first.process.kill()
    first.process.wait()


def test_a_bridge_waits_out_a_full_disk(nats, faulty):
    bridge = following(nats, faulty)
    first = nats.publish("default", x=[1], y=1)
    wait_for(lambda: position(faulty) == first)
    faulty.call("save", tag="t")  # a commit, and so behind that of the message
    (faulty.folder / "full").touch()
    nats.publish("default", x=[2], y=1)
    bridge.await_log("the disk is full")
    last = nats.publish("default", x=[3], y=1)
    (faulty.folder / "full").unlink()
    wait_for(lambda: position(faulty) == last)
    assert faulty.examples() == 3
