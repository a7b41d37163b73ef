"""Requests, replies and refusals."""

import random

import msgpack
import numpy as np
import pytest
import zmq
from harness import dense, raw, scattered, sparse, stream, unpack, wait_for

GOOD = {"x": [1], "y": 1}
PACKED = {"indptr": raw([0, 1, 2], "<u4"), "indices": raw([1, 2], "<u4"), "labels": raw([1, -1], "<i4")}

TWO_LABELS = {"labels": raw([1, -1], "<i4")}
BAD_LEARNS = [
    ({"x": [1]}, "y is missing"),
    ({"y": 1}, "x is missing"),
    ({**GOOD, "y": 2}, "y: the label 2"),
    ({**GOOD, "y": "1"}, 'the label "1"'),
    ({**GOOD, "y": 0.5}, "y must be"),
    ({**GOOD, "x": "text"}, "x must be"),
    ({**GOOD, "x": [1, "2"]}, "x[1] must be a number"),
    ({**GOOD, "x": {-1: 1}}, "a key of x"),
    ({**GOOD, "x": {2**28: 1}}, "2^28"),
    ({**GOOD, "x": {4294967297: 1}}, "2^28"),
    ({**GOOD, "x": {"a": [1]}}, 'x["a"]'),
    ({**GOOD, "x": {" ": 1}}, "name is empty"),
    ({**GOOD, "x": {"a": {"b": {3: 1}}}}, 'x["a"]: "b": a key of a nested map'),
    ({**GOOD, "x": {"a" * 1025: {"b": 1}}}, "over the limit of 1024"),
    ({**GOOD, "x": {"a": msgpack.ExtType(5, b"1234")}}, "timestamp"),
    ({**GOOD, "x": {"a": msgpack.Timestamp(2**60)}}, "years 1000 to 9999"),
    ({**GOOD, "indices": [1, 2], "values": [1]}, "values has 1 entries for 2 indices"),
    ({**GOOD, "indices": [-1]}, "an entry of indices"),
    ({**GOOD, "indices": [2**28]}, "2^28"),
    ({**GOOD, "values": [1]}, "indices is missing"),
    ({**GOOD, "text": b"bytes"}, "text must be"),
    ({**GOOD, "weight": 0}, "weight must be above 0"),
    ({**GOOD, "wieght": 1}, '"wieght"'),
    ({**GOOD, "seq": 1}, "producer is missing"),
    ({**GOOD, "producer": "p", "seq": 0}, "seq must be"),
    ({**GOOD, "examples": []}, "together"),
    ({"examples": [GOOD, GOOD, {"x": [1], "y": 7}]}, "examples[2]: y"),
    ({"examples": [GOOD, {**GOOD, "z": 1}]}, 'examples[1]: unknown key "z"'),
    ({"examples": [GOOD, 3]}, "examples[1]"),
    ({"packed": {**PACKED, "labels": raw([1, 5], "<i4")}}, "labels[1]"),
    ({"packed": {**PACKED, "labels": raw([1], "<i4")}}, "labels has 1"),
    ({"packed": {**PACKED, "indptr": raw([0, 3, 2], "<u4")}}, "indptr[1]"),
    ({"packed": {**PACKED, "indptr": b""}}, "indptr is empty"),
    ({"packed": {**PACKED, "indices": b"12345"}}, "indices has 5 bytes"),
    ({"packed": {**PACKED, "indices": raw([1, 2**31], "<u4")}}, "example 1: indices"),
    ({"packed": {**PACKED, "values": raw([1, np.nan], "<f4")}}, "example 1: values"),
    ({"packed": {**PACKED, "weights": raw([1, -1], "<f4")}}, "weights[1]"),
    ({"packed": {**PACKED, "classes": [1, 0]}}, "labels[1] is -1"),
    ({"packed": {"columns": 2, "values": raw([1, 2, 3], "<f4"), "labels": b""}}, "values has 3"),
    ({"packed": {**TWO_LABELS, "x": {}}}, "x has no columns"),
    ({"packed": {**TWO_LABELS, "x": [[1, 2]]}}, "x must be"),
    ({"packed": {**TWO_LABELS, "x": {3: [1, 2]}}}, "a key of x must be a name"),
    ({"packed": {**TWO_LABELS, "x": {"a": 1}}}, 'x["a"]: a column must be bin, a string or a list'),
    ({"packed": {**TWO_LABELS, "x": {"a": b"12345"}}}, 'x["a"]: the column has 5 bytes'),
    ({"packed": {**TWO_LABELS, "x": {"a": "one\0two"}}}, "must end in a NUL"),
    ({"packed": {**TWO_LABELS, "x": {"a": [1, 2], "b": "one\0"}}}, 'x["b"]: it has 1 cell'),
    ({"packed": {**TWO_LABELS, "x": {"a": [1, 2, 3]}}}, "labels has 2"),
    ({"packed": {**TWO_LABELS, "x": {"a": raw([1, np.inf], "<f4")}}}, 'example 1: x["a"]'),
    ({"packed": {**TWO_LABELS, "text": raw([1, 2], "<f4")}}, "text must be a string or a list"),
    ({"packed": {**PACKED, "x": {"a": [1, 2]}}}, "indptr cannot be given together with x"),
]
GARBAGE = [b"", b"\xc1", b"hello", b"\x91\x01", b"\xdd\x08\x00\x00\x00", b"\x80\x00", b"\x91" * 40 + b"\x00",
           b"\x82\xa1y\x01\xa1y\x01", b"\x81\xa2op\xa2\xff\xfe", b"\x81\x01\x02"]


def test_bad_examples_are_named_and_change_nothing(daemon):
    daemon.call("learn", **GOOD)
    before = daemon.bits()
    for fields, words in BAD_LEARNS:
        code, message = daemon.refusal("learn", **fields)
        assert words in message and code == ("too_large" if "limit" in message else "bad_request")
    for frame in GARBAGE:
        assert not daemon.send_raw(frame)["ok"]
    assert daemon.bits() == before


def test_bad_pushes_are_counted_and_logged_sparingly(daemon):
    push = daemon.socket(zmq.PUSH)
    frames = [msgpack.packb(fields) for fields, _ in BAD_LEARNS] + GARBAGE
    frames += [msgpack.packb({"model": "absent", **GOOD}), msgpack.packb({"op": "stats"})]
    for frame in frames:
        push.send(frame)
    push.send_multipart([b"two", msgpack.packb(GOOD)])
    push.send(msgpack.packb(GOOD))
    wait_for(lambda: daemon.examples() == 1)
    assert daemon.call("stats")["rejected"] == len(frames) + 1
    assert "y is missing" in daemon.log() and daemon.log().count("refused") < 5


def test_mutated_requests_all_get_a_reply(daemon):
    rng = random.Random(1)
    daemon.call("learn", **GOOD)
    exported = daemon.bits()
    seeds = [{"op": "learn", "packed": PACKED, "producer": "p", "seq": 1}, {"op": "save", "tag": "t"},
             {"op": "predict", "x": {"a": ["b"], 1: 2}, "text": "é 語", "explain": 2}, {"op": "rollback", "tag": "t"},
             {"op": "create", "model": "m", "classes": ["a", 1, 2], "crosses": [["a", "b"]]},
             {"op": "drop", "model": "m"},
             {"op": "import", "size": len(exported), "data": exported}, {"op": "export", "transfer": 1, "offset": 0}]
    outcomes = set()
    for _ in range(3000):
        frame = bytearray(msgpack.packb(rng.choice(seeds)))
        for _ in range(rng.randrange(3)):
            frame[rng.randrange(len(frame))] = rng.randrange(256)
        outcomes.add(daemon.send_raw(frame)["ok"])
    assert outcomes == {True, False}


@pytest.mark.parametrize("kind, options", [(zmq.REQ, {}), (zmq.REQ, {"req_correlate": 1}), (zmq.DEALER, {})])
def test_every_kind_of_client_is_answered_with_its_id(daemon, kind, options):
    client = daemon.socket(kind, **options)
    for op in ("hello", "nonsense"):
        client.send(msgpack.packb({"op": op, "id": ["any", 1]}))
        reply = unpack(client.recv())
        assert (reply["id"], reply["ok"]) == (["any", 1], op == "hello")


def test_a_full_window_is_answered_in_order(daemon):
    client = daemon.socket(zmq.DEALER)
    requests = [{"op": "learn", **GOOD}, {"op": "predict", "x": [1]}, {"op": "snapshot"}, {"op": "nonsense"}]
    for number in range(256):
        client.send(msgpack.packb({**requests[number % 4], "id": number}))
    assert [unpack(client.recv())["id"] for _ in range(256)] == list(range(256))


def test_create_follows_the_contract(daemon):
    assert daemon.call("create", model="m", algorithm="pegasos")["created"]
    kept = daemon.call("create", model="m", **{"lambda": 0.5})
    assert (kept["created"], kept["algorithm"], kept["lambda"]) == (False, "pegasos", 0.5)
    daemon.call("learn", model="m", **GOOD)
    version = daemon.call("stats", model="m")["version"]
    daemon.call("create", model="m", algorithm="pegasos", bits=20)
    assert daemon.call("stats", model="m")["version"] == version
    code, message = daemon.refusal("create", model="m", **{"lambda": 1})
    assert code == "model_exists" and "lambda" in message


@pytest.mark.parametrize("fields, words", [
    ({"algorithm": "svm"}, "perceptron"), ({"lambda": 11}, "lambda"), ({"lambda": np.nan}, "lambda"),
    ({"classes": [1, True]}, "twice"), ({"classes": ["a"]}, "classes"), ({"bits": 29}, "bits"),
    ({"crosses": [["a"]]}, "crosses[0]"), ({"model": "a/b"}, "model"), ({"model": "m" * 129}, "model"),
    ({"rate": 1}, '"rate"'),
])
def test_bad_settings_create_nothing(daemon, fields, words):
    assert words in daemon.refusal("create", **{"model": "m", **fields})[1]
    assert daemon.call("list")["models"] == ["default"]


def test_models_are_listed_and_dropped_and_the_default_stays(daemon):
    daemon.call("create", model="b")
    daemon.call("create", model="a")
    daemon.call("learn", **GOOD)
    assert daemon.call("drop", model="b")["models"] == ["a", "default"]
    assert daemon.refusal("predict", model="b", x=[1])[0] == "unknown_model"
    daemon.call("drop")
    daemon.crash_and_restart()
    assert daemon.call("list")["models"] == ["a", "default"] and daemon.examples() == 0


def test_a_message_over_the_limit_gets_a_reply(daemon):
    x = np.ones((1, 4_300_000))
    reply = daemon.ask("learn", id=9, producer="p", seq=1, packed=dense(x, [1]))
    assert (reply["error"]["code"], reply["id"], reply["next_seq"]) == ("too_large", 9, 1)
    assert "16 MiB" in reply["error"]["message"]
    assert daemon.call("learn", packed=dense(x[:, :4_190_000], [1]))["learned"] == 1


def test_limits_are_named(make_daemon):
    daemon = make_daemon("--max-memory", "2M").start()
    limits = daemon.call("hello")["limits"]
    daemon.call("create", classes="open")
    too_many = [{"x": [], "y": k} for k in range(limits["classes"] + 1)]
    assert "limit of 4096 classes" in daemon.refusal("learn", examples=too_many)[1]
    assert "items" in daemon.refusal("learn", x=[0] * limits["items"], y=1)[1]
    code, message = daemon.refusal("learn", packed=dense(np.ones((1, 200_000)), [1]))
    assert code == "out_of_memory" and "max-memory" in message
    assert daemon.call("stats")["classes"] == []
    daemon.call("learn", x={2**28 - 1: 1}, y=1)  # a far index alone costs nothing


def test_memory_that_a_drop_frees_can_be_used_again(make_daemon):
    daemon = make_daemon("--max-memory", "2M", "--in-memory", "--algorithm", "average").start()
    wide = dense(np.ones((1, 80_000)), [1])
    daemon.call("create", model="other", algorithm="average")
    daemon.call("learn", model="other", packed=wide)
    assert daemon.refusal("learn", packed=wide)[0] == "out_of_memory"
    daemon.call("drop", model="other")
    daemon.call("learn", packed=wide)


def test_a_large_model_spends_memory_on_speed_only_while_it_learns_with_plenty(make_daemon):
    roomy, tight = [make_daemon("--algorithm", "perceptron", "--max-memory", most).start() for most in ("4G", "256M")]

    def megabytes_after(*seeds, rows=3000, width=2**23):
        for daemon in (roomy, tight):
            for seed in seeds:
                daemon.call("learn", packed=scattered(seed, rows, width))
        assert roomy.bits() == tight.bits()
        return [daemon.call("stats")["memory_bytes"] >> 20 for daemon in (roomy, tight)]

    assert megabytes_after(1, 2) == [3, 3]
    assert megabytes_after(3, 4) == [64, 7]
    assert megabytes_after(5, rows=100, width=2**25) == [256, 7]  # too wide to turn direct, but not to stay so
    roomy.crash_and_restart()
    assert max(megabytes_after()) <= 7


def test_a_loaded_model_keeps_its_fast_form_when_its_first_example_widens_it(make_daemon):
    daemon = make_daemon("--algorithm", "perceptron", "--max-memory", "4G").start()
    daemon.call("learn", packed=scattered(1, 15000, 2**22))
    daemon.crash_and_restart()
    assert daemon.call("stats")["memory_bytes"] >> 20 == 32
    daemon.call("learn", x={2**25 - 1: 1}, y=1)
    assert daemon.call("stats")["memory_bytes"] >> 20 == 256


def test_a_model_that_is_mostly_right_keeps_its_fast_form_when_it_widens(make_daemon):
    daemon = make_daemon("--algorithm", "perceptron", "--max-memory", "4G").start()
    daemon.call("learn", packed={**scattered(1, 8000, 2**23), "labels": raw([1] * 8000, "<i4")})
    assert daemon.call("stats")["memory_bytes"] >> 20 == 64
    daemon.call("learn", x={(10 << 20) - 1: 1}, y=1)
    assert daemon.call("stats")["memory_bytes"] >> 20 == 80


def test_pushed_and_acknowledged_examples_give_the_same_model(daemon):
    x, y = stream(1, 500, 10)
    daemon.call("learn", packed=sparse(x, y))
    push = daemon.socket(zmq.PUSH)
    push.send(msgpack.packb({"op": "create", "model": "pushed"}))
    for row, label in zip(x, y):
        push.send(msgpack.packb({"model": "pushed", "x": row.tolist(), "y": int(label)}))
    wait_for(lambda: daemon.ask("stats", model="pushed").get("examples") == 500)
    assert daemon.bits("pushed") == daemon.bits()
