"""No request takes the daemon down: replies and work are bounded, and work stops when its client has gone."""

import base64
import json
import signal
from pathlib import Path

import msgpack
import numpy as np
import percept
import pytest
import zmq
from curved_streams import ring
from harness import PATIENCE_S, UNDER_TSAN, dense, raw, unpack, wait_for
from web_client import response_on, start_web

MIB = 1 << 20
CLASSES = [f"{k:0250}" for k in range(4096)]


def empty_rows(count, **more):
    return {"indptr": raw(np.zeros(count + 1), "<u4"), "indices": b"", "values": b"", **more}


def largest_requests(file, room):
    """For each operation, requests at the protocol's limits, of up to `room` bytes."""
    keys = [{"key": key} for key in range(room // 32)]
    wide, rows = dense(np.ones((1, room // 4))), room // 8
    words = " ".join(f"w{k}" for k in range(1_500_000))
    tags = {"a": [f"a{k}" for k in range(2000)], "b": [f"b{k}" for k in range(2000)]}
    return {
        "hello": [{"id": "i" * room}],
        "create": [{"model": "many", "classes": CLASSES}, {"model": "two", "crosses": [["a", "b"]]},
                   {"model": "chooser", "task": "choose"}, {"model": "shadow", "shadows": "two", "bits": 20}],
        "annotate": [{"model": "two", "notes": {"a": "a" * (4 * MIB - 100)},
                      "roles": {f"field{k}": "text" for k in range(65_536)}}],
        "learn": [{"model": "two", "packed": empty_rows(rows, labels=raw(np.ones(rows), "<i4"))},
                  {"model": "two", "packed": {**wide, "labels": raw([1], "<i4")}},
                  {"model": "two", "text": words, "y": 1}, {"model": "two", "x": tags, "y": 1},
                  {"model": "many", "examples": [{"x": [1], "y": name} for name in CLASSES[:2048]]}],
        "predict": [{"model": "many", "packed": empty_rows(rows), **extras}
                    for rows in (50, 1024, 2048) for extras in ({}, {"top": 4096})] + [
                    {"model": "two", "packed": empty_rows(1 << 21), "top": 2, "explain": 1000},
                    {"model": "two", "packed": empty_rows(1 << 21)},
                    {"model": "two", "packed": dense(np.ones((room // 4000, 1000))), "explain": 1000},
                    {"model": "two", "text": words, "explain": 1000}, {"model": "two", "x": tags, "explain": 1000},
                    {"model": "chooser", "examples": [{"actions": list(range(1000))}] * 2000},
                    {"model": "two", "examples": [{**key, "x": [1]} for key in keys]}],
        "label": [{"model": "two", "examples": [{**key, "y": 1} for key in keys]}],
        "cancel": [{"model": "two", "examples": keys}],
        "choose": [{"model": "chooser", "x": [1] * 60, "key": 0,
                    "actions": [{"id": f"{k:0250}", "x": [1] * 60} for k in range(1000)]}],
        "reward": [{"model": "chooser", "examples": [{**key, "reward": 1} for key in keys]}],
        "configure": [{"model": "two", "max_features": 1000, "window": 1_000_000}],
        "classes": [{"model": "many", "rename": dict(zip(CLASSES, reversed(CLASSES)))}],
        "promote": [{"model": "shadow"}],
        "features": [{"model": model, "top": 10_000} for model in ("many", "two")],
        **{op: [{"model": model} for model in ("many", "two")] for op in ("snapshot", "stats", "history", "export")},
        **{op: [{"model": "many", "tag": "t" * 128}] for op in ("save", "rollback")},
        "import": [{"model": "copy", "size": len(file), "data": file},
                   {"model": "copy", "size": 1 << 40, "data": bytes(room)}],
        "list": [{}], "backup": [{}], "drop": [{"model": "two"}],
        "relay": [{"model": "fed", "stream": "s", "after": 0, "pending": 0,
                   "messages": [[seq, seq, None, b""] for seq in range(1, room // 22)]}],
    }


def over_the_wire(web, op, **fields):
    """These two give the code of any error."""
    with web.daemon.socket(zmq.DEALER) as client:
        client.send(frame := msgpack.packb({"op": op, **fields}))
        answer = client.recv()
    assert len(frame) <= 16 * MIB and len(answer) <= 80 * MIB
    return unpack(answer)["error"]["code"] if len(answer) < 1000 and b"\xa2ok\xc2" in answer else None


def over_http(web, op, model="default", **fields):
    body = json.dumps(fields, separators=",:", default=lambda data: base64.b64encode(data).decode()).encode()
    assert len(body) <= 16 * MIB
    response = web.begin("POST", f"/v1/models/{model}/{op}", body)
    if response.status != 200:
        return json.load(response)["error"]["code"]
    while response.read(MIB):
        pass


@pytest.mark.memory
@pytest.mark.parametrize("send, room", [(over_the_wire, 15 * MIB), (over_http, 11 * MIB)])
def test_the_largest_request_of_every_operation_stays_within_a_cap_on_memory(make_daemon, send, room):
    """The cap is max-memory, and what docs/operations.md allows for a request beside that."""
    web = start_web(make_daemon, "--max-memory", "128M")
    requests = largest_requests(web.daemon.bits(), room)
    assert set(requests) == web.operations()
    for op, variants in requests.items():
        codes = {send(web, op, **fields) for fields in variants}
        assert None in codes and codes <= {None, "too_large", "out_of_memory"}, op
        assert web.daemon.memory("VmHWM") < (128 + 512) * MIB, op


@pytest.mark.large
def test_a_reply_that_would_be_too_large_is_refused_and_clients_ask_in_parts(make_daemon):
    daemon = make_daemon("--max-memory", "128M").start()
    daemon.call("create", classes=list(range(4000)))
    daemon.call("learn", x=[1], y=1)
    code, message = daemon.refusal("predict", packed=empty_rows(2000), top=4000)
    assert code == "too_large" and "over the limit of 80 MiB" in message
    if not UNDER_TSAN:
        assert len(percept.Client(daemon.address).predict(np.ones((400, 1)), top=4000).labels) == 400


@pytest.mark.memory
def test_clients_that_do_not_read_their_large_replies_are_bounded_together(make_daemon):
    web = start_web(make_daemon, "--max-memory", "128M")
    web.daemon.call("create", classes=list(range(4096)))
    for _ in range(12):
        client = web.daemon.socket(zmq.DEALER, rcvhwm=1)
        for request in [{"op": "hello"}] * 3 + [{"op": "predict", "packed": empty_rows(1000)}]:
            client.send(msgpack.packb(request))
    wait_for(lambda: 'perceptd_request_seconds_count{op="predict"} 12\n' in web.metrics())
    assert web.daemon.memory("VmHWM") < (128 + 512) * MIB and web.daemon.call("predict", x=[1])


@pytest.fixture
def forest(web):
    web.daemon.call("create", algorithm="forest")
    web.daemon.call("learn", packed=dense(*ring(1, 1500, 20)))
    assert web.daemon.call("stats")["forest"]["serves"]
    return web


def test_explaining_too_much_is_refused_and_clients_ask_in_parts(forest):
    x, _ = ring(2, 20_000, 20)
    code, message = forest.daemon.refusal("predict", packed=dense(x), explain=True)
    assert code == "too_large" and "send about" in message
    assert len(percept.Client(forest.daemon.address).predict(x[:300], explain=True).explanations) == 300


def refusals_as_busy(web):
    return int(web.metrics().partition('perceptd_refusals_total{code="busy"} ')[2].split()[0])


@pytest.mark.parametrize("door", ["wire", "http"])
def test_work_stops_once_its_client_has_gone(forest, door):
    """A request that is given up counts as busy. Each would take seconds, and they wait for each other."""
    x, _ = ring(2, 6000, 20)
    body = json.dumps({"packed": {"columns": 20, "values": x.ravel().tolist()}, "explain": True}).encode()
    for _ in range(4):
        if door == "wire":
            with forest.daemon.socket(zmq.DEALER, linger=PATIENCE_S * 1000) as client:
                client.send(msgpack.packb({"op": "predict", "packed": dense(x), "explain": True}))
        else:
            forest.socket(b"POST /v1/models/default/predict HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s"
                          % (len(body), body)).close()
    wait_for(lambda: refusals_as_busy(forest) >= 2)


@pytest.mark.large
def test_a_client_that_has_only_closed_its_sending_side_gets_its_answer(forest):
    values = ring(2, 200 if UNDER_TSAN else 2000, 20)[0].ravel().tolist()
    body = json.dumps({"packed": {"columns": 20, "values": values}, "explain": True}).encode()
    with forest.socket(b"POST /v1/models/default/predict HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s"
                       % (len(body), body)) as client:
        client.shutdown(1)
        assert response_on(client)[0] == 200


def test_a_stop_cuts_a_long_read_short(faulty):
    """The clock jumps over the seconds for which a stop lets requests go on."""
    def ticks_worked():
        return int(Path(f"/proc/{faulty.process.pid}/stat").read_text().split()[13])

    faulty.call("create", algorithm="forest")
    faulty.call("learn", packed=dense(*ring(1, 1500, 20)))
    idle = ticks_worked()
    faulty.rpc.send(msgpack.packb({"op": "predict", "packed": dense(ring(2, 6000, 20)[0]), "explain": True}))
    wait_for(lambda: ticks_worked() >= idle + 5)
    faulty.process.send_signal(signal.SIGTERM)
    wait_for(lambda: "stopping" in faulty.log())
    (faulty.folder / "uptime").write_bytes(bytes(10))
    assert "given up" in unpack(faulty.rpc.recv())["error"]["message"]
    assert faulty.process.wait(PATIENCE_S) == 0


def test_metrics_of_many_models_come_in_pieces_between_other_work(web):
    web.daemon.pipeline([{"op": "create", "model": f"m{k:04}"} for k in range(200)])
    response = web.begin("GET", "/metrics")
    assert response.headers["Transfer-Encoding"] == "chunked"
    lines = response.read().decode().splitlines()
    assert len(lines) == len(set(lines)) and sum(line.startswith("perceptd_model_classes{") for line in lines) == 201
