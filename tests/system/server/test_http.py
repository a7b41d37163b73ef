"""The operations over HTTP: that they are the wire's, to the bit."""

import base64
import json
import random
import signal
import socket
import struct
import threading

import msgpack
import numpy as np
import pytest
from harness import ALGORITHMS, dense, free_ports, raw, scattered, sparse, stream, wait_for
from web_client import Web, refusal, response_on, start_web

PREDICT = "/v1/models/default/predict"


def dirty_rows(count, seed=1):
    rng = random.Random(seed)
    return [{"x": {"price": rng.lognormvariate(0, 8), "Count": rng.randrange(-5, 2**40), "gap": None,
                   "city": rng.choice(["Oslo", "Zürich", "東京", 'a"b\\c\n']), "new": rng.random() < 0.5,
                   "user": {"zip": rng.choice([2134, 2134.0, "02134", "N/A"]), "tags": ["a", "😀"]}},
             "text": rng.choice(["Win a prize", "Straße \u2028 ٣", None]), "y": rng.choice(["<b>", 7, -2**63]),
             "weight": rng.choice([1, 0.1, 2.5])} for _ in range(count)]


def unlabelled(rows):
    return [{"x": row["x"], "text": row["text"]} for row in rows]


def exported(web, model):
    reply = web.call("export", model)
    data = base64.b64decode(reply["data"])
    while "transfer" in reply:
        reply = web.call("export", model, transfer=reply["transfer"], offset=len(data))
        data += base64.b64decode(reply["data"])
    return data


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_same_examples_give_the_same_bits_as_over_zeromq(web, algorithm):
    rows, settings = dirty_rows(400), {"algorithm": algorithm, "classes": "open", "roles": {"user.zip": "category:5"}}
    for call, model in ((web.call, "json"), (web.daemon.call, "wire")):
        call("create", model=model, **settings)
        for row in rows[:10]:
            call("learn", model=model, **row)
        call("learn", model=model, examples=rows[10:])
    assert exported(web, "json") == web.daemon.bits("wire")
    asked = {"examples": unlabelled(rows), "explain": True}
    assert web.call("predict", "json", **asked) == web.daemon.call("predict", model="wire", **asked)


def test_packed_arrays_are_lists_or_base64(web):
    x, y = stream(1, 50, 6)
    kinds = {"indptr": "<u4", "indices": "<u4", "values": "<f4", "labels": "<i4", "weights": "<f4"}
    for packed in (dense(x, y), sparse(x, y, weights=raw(np.arange(1, 51) / 7, "<f4"))):
        arrays = {key: value for key, value in packed.items() if key in kinds}
        as_lists = {key: np.frombuffer(value, kinds[key]).tolist() for key, value in arrays.items()}
        as_base64 = {key: base64.b64encode(value).decode() for key, value in arrays.items()}
        bits = []
        for call, form in ((web.daemon.call, arrays), (web.call, as_lists), (web.call, as_base64)):
            web.call("drop")
            call("learn", packed={**packed, **form})
            bits.append(web.daemon.bits())
        assert bits[0] == bits[1] == bits[2]
    web.call("drop")
    web.call("learn", packed={"x": {"price": [9.5, None], "city": ["Oslo", "Rome"]}, "labels": [1, 0]})
    by_column = web.daemon.bits()
    web.call("drop")
    web.call("learn", examples=[{"x": {"price": 9.5, "city": "Oslo"}, "y": 1}, {"x": {"city": "Rome"}, "y": 0}])
    assert web.daemon.bits() == by_column


def test_numbers_read_back_exactly(web):
    rng = random.Random(2)
    floats = [struct.unpack("<d", rng.randbytes(8))[0] for _ in range(5000)] + [rng.random() for _ in range(5000)]
    floats = [value for value in floats if np.isfinite(value)] + [0.0, -0.0, 1.0, 1e22, 5e-324, 0.1 + 0.2, 2.0**53]
    integers = [0, -1, 2**53 + 1, 2**63, 2**64 - 1, -2**63]
    echoed = web.call("hello", id=[floats, integers])["id"]
    assert raw(echoed[0], "<f8") == raw(floats, "<f8") and {type(value) for value in echoed[0]} == {float}
    assert echoed[1] == integers and {type(value) for value in echoed[1]} == {int}
    assert b"[0.2,0.0001,1e+20]" in web.begin("POST", "/v1/models/a/hello", {"id": [0.2, 1e-4, 10**20]}).read()


@pytest.mark.parametrize("terms", [False, True])
def test_a_large_snapshot_has_the_wires_numbers_as_lists(web, terms):
    web.daemon.call("learn", packed=scattered(1, 2000, 100_000))
    wire = web.daemon.call("snapshot", terms=terms)
    lists = {key: np.frombuffer(value, "<u4" if key == "indices" else "<f8").tolist()
             for key, value in wire.items() if isinstance(value, bytes)}
    assert len(lists["indices"]) > 10_000 and web.call("snapshot", terms=terms) == {**wire, **lists}


def test_notes_that_json_cannot_hold_still_give_json(web):
    notes = {"bytes": b"\xff\0", 7: [float("nan"), msgpack.ExtType(1, b"x")], (1, 2): {"indices": b"1234"}}
    web.daemon.call("annotate", notes=notes)
    assert web.call("stats")["notes"] == {"bytes": "/wA=", "7": [None, None], "null": {"indices": "MTIzNA=="}}


def test_models_are_made_listed_and_dropped_as_on_the_wire(web):
    assert web.call("create", "plain")["created"] and not web.call("create", "default", bits=10)["created"]
    assert web.call("create", "chosen", algorithm="pa")["algorithm"] == "pa"
    assert web.call("create", "chosen", c=2)["algorithm"] == "pa"
    web.daemon.call("create", model="wire")
    web.call("learn", "wire", x=[1], y=1)
    assert not web.call("create", "wire")["created"] and web.daemon.examples("wire") == 1
    assert web.call("list")["models"] == ["chosen", "default", "plain", "wire"]
    assert web.call("drop", "plain")["models"] == ["chosen", "default", "wire"]
    assert web.call("stats", "wire") == web.daemon.call("stats", model="wire")


def test_late_labels_and_numbered_messages_survive_a_kill(web):
    rows = [{**row, "y": k % 2} for k, row in enumerate(dirty_rows(100))]
    web.call("create", "ads")
    web.call("predict", "ads", examples=[{**row, "key": k} for k, row in enumerate(unlabelled(rows))])
    assert web.call("learn", "ads", examples=rows, producer="shop", seq=1)["next_seq"] == 2
    web.daemon.crash_and_restart()
    assert web.call("learn", "ads", examples=rows, producer="shop", seq=1)["duplicate"]
    status, reply = web.ask("learn", "ads", examples=rows, producer="shop", seq=3)
    assert (status, reply["error"]["code"], reply["next_seq"]) == (409, "out_of_order", 2)
    labels = [{"key": k, "y": row["y"]} for k, row in enumerate(rows)]
    assert web.call("label", "ads", examples=labels)["outcomes"] == ["learned"] * 100
    web.daemon.crash_and_restart()
    assert web.call("stats", "ads")["examples"] == 200


def test_an_export_of_several_chunks_comes_back_as_an_import(web):
    web.call("create", algorithm="ftrl")
    web.daemon.call("learn", packed=scattered(1, 20_000, 400_000))
    data, step = exported(web, "default"), 3 << 20
    assert len(data) > 4 << 20 and data == web.daemon.bits()
    reply = web.call("import", "copy", size=len(data), data=base64.b64encode(data[:step]).decode())
    for offset in range(step, len(data), step):
        reply = web.call("import", "copy", transfer=reply["transfer"], offset=offset,
                         data=base64.b64encode(data[offset:offset + step]).decode())
    assert web.daemon.bits("copy") == data
    assert base64.b64decode(web.call("backup")["data"]).startswith(b"SQLite format 3")


def test_a_stream_can_be_relayed(web):
    bodies = [msgpack.packb(body) for body in ({"op": "create"}, {"x": [1], "y": 1})]
    messages = [[seq, seq, "ZmVk", base64.b64encode(body).decode()] for seq, body in enumerate(bodies, 1)]
    assert web.call("relay", "fed", stream="S", after=0, pending=0, messages=messages)["seq"] == 2
    assert web.call("stats", "fed")["examples"] == 1
    assert refusal(web.ask("learn", "fed", x=[1], y=1))[:2] == (403, "forbidden")


def test_errors_keep_their_codes_under_fitting_statuses(make_daemon):
    web = start_web(make_daemon, "--max-memory", "1M")
    web.call("learn", x=[1], y=1)
    cases = [(400, "learn", {"x": [1], "y": 5, "id": "kept"}), (400, "predict", {"x": [1], "other": 1}),
             (400, "stats", {"model": "a.b"}), (404, "stats", {"model": "absent"}), (404, "rollback", {"tag": "none"}),
             (409, "create", {"algorithm": "pa"}), (413, "learn", {"x": [1], "y": "y" * 300}),
             (507, "learn", {"x": list(range(1, 100_000)), "y": 1})]
    for status, op, fields in cases:
        assert web.ask(op, **fields) == (status, web.daemon.ask(op, **fields))


@pytest.mark.parametrize("method, path, body, status, words", [
    ("POST", PREDICT, b"{'x': [1]}", 400, """not JSON at byte 2, near "{'x': [1]}\""""),
    ("POST", PREDICT, b'{"x": [NaN]}', 400, "no NaN; send null"),
    ("POST", PREDICT, b'{"x": [1]', 400, "premature EOF"),
    ("POST", PREDICT, b'{"x": [1]}\n{"x": [2]}', 400, "trailing"),
    ("POST", PREDICT, b'{"x": [1]} "abc}', 400, "more follows"),
    ("POST", PREDICT, b'[{"x": [1]}]', 400, 'goes in "examples"'),
    ("POST", PREDICT, b'{"text": "caf\xe9"}', 400, "not UTF-8 at byte 13"),
    ("POST", PREDICT, rb'{"text": "\ud83d\u0041"}', 400, "half of a surrogate pair at byte 10"),
    ("POST", PREDICT, rb'{"text": "\\\udc00"}', 400, "half of a surrogate pair at byte 12"),
    ("POST", PREDICT, b'{"x": [1e999]}', 400, "x[0]"),
    ("POST", PREDICT, b'{"x": [1], "x": [2]}', 400, "given twice"),
    ("POST", PREDICT, b'{"x": [1], "op": "drop"}', 400, "given by the URL"),
    ("POST", PREDICT, b'{"x": [1], "model": "other"}', 400, "given by the URL"),
    ("POST", PREDICT, b'{"packed": {"indptr": [0, 1], "indices": [-1]}}', 400, "indices must hold whole numbers"),
    ("POST", PREDICT, b'{"packed": {"columns": 1, "values": [[1]]}}', 400, "values must hold only numbers"),
    ("POST", PREDICT, b'{"packed": {"columns": 1, "values": "?"}}', 400, "not base64"),
    ("POST", PREDICT + "?explain=true", b'{"x": [1]}', 400, "not in the URL's query"),
    ("POST", "/v1/models/default/guess", b"{}", 404, "/openapi.json"),
    ("GET", "/v1/modelsdefault", None, 404, "no path"),
    ("GET", "/../etc/passwd", None, 404, "no path"),
    ("DELETE", "/v1/models/default%00x", None, 400, "model must be"),
    ("GET", "/v1/models/default/drop", None, 405, "takes POST"),
    ("POST", "/v1/models/default", b"{}", 405, "PUT"),
    ("DELETE", "/v1/models/", None, 405, "takes GET"),
])
def test_a_mistake_is_named(web, method, path, body, status, words):
    got, _, message = refusal(web.send(method, path, body))
    assert got == status and words in message, message


def test_a_body_is_json_however_it_is_labelled_or_saved(web):
    web.call("learn", text="prize 😀 \\ud83d", y=1)
    expected = web.daemon.call("predict", text="prize 😀 \\ud83d")
    bodies = [json.dumps({"text": "prize 😀 \\ud83d"}, ensure_ascii=plain, indent=1).encode() for plain in (True, False)]
    for body in (*bodies, b"\xef\xbb\xbf" + bodies[0].replace(b"\n", b"\r\n"), iter([bodies[1][:19], bodies[1][19:]])):
        assert web.send("POST", PREDICT, body, Content_Type="application/x-www-form-urlencoded") == (200, expected)
    assert refusal(web.send("POST", PREDICT, b"\x1f\x8b", Content_Encoding="gzip"))[0] == 415


def test_requests_on_one_connection_take_effect_in_order(web):
    def request(op, body):
        return f"POST /v1/models/default/{op} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n{body}"

    pair = request("learn", '{"x": [1], "y": 1}') + request("predict", '{"x": [1]}')
    with web.socket((pair * 20).encode()) as s, s.makefile() as lines:
        replies = (json.loads(line) for line in lines if line.startswith("{"))
        assert [next(replies)["version"] for _ in range(40)] == [k // 2 + 1 for k in range(40)]


def test_a_client_that_closes_its_sending_side_still_gets_its_reply(web):
    with web.socket():
        for k in range(20):
            s = web.socket(b'POST /v1/models/default/learn HTTP/1.1\r\nContent-Length: 15\r\n\r\n{"x":[1],"y":1}')
            s.shutdown(socket.SHUT_WR)
            assert response_on(s)[1]["version"] == k + 1


@pytest.mark.threads
@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_what_was_acknowledged_outlives_a_stop_under_load(web, how):
    acknowledged = [0] * 4

    def produce(k):
        connection, rows = web.connect(), [{"x": [k + 1], "y": 1}] * (1, 5000)[k % 2]
        try:
            while web.send("POST", "/v1/models/default/learn", {"examples": rows}, connection=connection)[0] == 200:
                acknowledged[k] += len(rows)
        except OSError:
            pass

    threads = [threading.Thread(target=produce, args=[k]) for k in range(4)]
    for thread in threads:
        thread.start()
    events = web.events()
    wait_for(lambda: min(acknowledged) >= 10)
    web.daemon.stop() if how == signal.SIGTERM else web.daemon.kill()
    for thread in threads:
        thread.join()
    kept = web.daemon.start().examples()
    assert kept == sum(acknowledged) if how == signal.SIGTERM else kept >= sum(acknowledged)
    assert how == signal.SIGKILL or ("ready", {}) in list(events)


def test_a_failed_commit_acknowledges_nothing(faulty):
    web = Web(faulty, free_ports(1))
    faulty.stop()
    faulty.flags += ["--http", f"127.0.0.1:{web.port}"]
    faulty.start().call("learn", x=[1], y=1)
    (faulty.folder / "sync").touch()
    with web.socket(b'POST /v1/models/default/learn HTTP/1.1\r\nContent-Length: 15\r\n\r\n{"x":[1],"y":1}') as s:
        faulty.fails()
        assert b" 200 " not in s.recv(1000)


def test_health_and_metrics_are_on_the_same_port(web):
    web.call("predict", x=[1])
    refusal(web.send("POST", PREDICT, b"{"))
    metrics = web.begin("GET", "/metrics").read().decode()
    assert 'perceptd_request_seconds_count{op="predict"} 1' in metrics
    assert 'perceptd_refusals_total{code="bad_request"} 1' in metrics
    assert web.begin("GET", "/healthz").read() == b"OK\n" and web.begin("HEAD", "/healthz").status == 200
    assert response_on(web.socket(b"GET /v1/models HTTP/1.0\r\n\r\n"))[0] == 200


def test_events_tell_of_versions_alarms_and_drops(web):
    web.call("create", "fooled", algorithm="perceptron")
    events = web.events()
    assert [(name, data.get("model")) for name, data in (next(events) for _ in range(3))] == [
        ("version", "default"), ("version", "fooled"), ("ready", None)]
    web.daemon.call("learn", model="fooled", examples=[{"x": [1], "y": y} for y in (1, -1) * 100])
    stats = web.call("stats", "fooled")
    assert next(events) == ("version", {
        **{key: stats[key] for key in ("model", "epoch", "version", "examples", "mistakes", "memory_bytes")},
        "recent_error": stats["recent"]["error"], "recent_baseline": 0.5})
    alarm = {"model": "fooled", "kind": "baseline", "field": None, "active": True}
    assert alarm.items() <= next(events)[1].items()
    assert any(name == "alarm" and data["active"] for name, data in web.events())
    web.call("learn", "fooled", examples=[{"x": [y], "y": y} for y in (1, -1) * 1500])
    assert next(events)[1]["examples"] == 3200 and {**alarm, "active": False}.items() <= next(events)[1].items()
    web.call("drop", "fooled")
    assert next(events) == ("drop", {"model": "fooled"})


def test_head_has_no_body_even_where_get_is_streamed(web):
    web.call("annotate", notes={"long": "x" * 50_000})
    for path in ("/v1/models/default", "/metrics", "/v1/events"):
        requests = f"HEAD {path} HTTP/1.1\r\n\r\nGET /healthz HTTP/1.1\r\nConnection: close\r\n\r\n"
        with web.socket(requests.encode()) as s:
            first, second, body = s.makefile("rb").read().split(b"\r\n\r\n")
        assert first.startswith(b"HTTP/1.1 200") and second.startswith(b"HTTP/1.1 200") and body == b"OK\n"


def test_a_whole_url_is_a_target_and_its_host_counts(web):
    assert web.send("GET", f"{web.url}/v1/models", Host="shop.example")[1]["models"] == ["default"]
    assert refusal(web.send("GET", "HTTP://shop.example/v1/models", Host="localhost"))[0] == 403
    assert "behind a proxy" in refusal(web.send("GET", "/v1/models", Origin="https://shop.example"))[2]


def test_what_generated_clients_send_is_what_they_mean(web):
    unset = dict.fromkeys(("x", "text", "values", "weight", "actions", "reward"))
    assert web.call("create", bits=18.0, algorithm=None, classes=[3.0, 4.0], shadows=None)["bits"] == 18
    web.call("learn", producer="p", seq=1.0, packed=None, y=None, examples=[{**unset, "indices": [2.0], "y": 3.0}])
    web.call("learn", examples=None, packed={"columns": 1.0, "values": [1], "labels": [4], "weights": None, "x": None})
    reply = web.call("predict", indices=[2], key=7.0, explain=None, wait=None, top=1.0, id=None)
    assert (reply["labels"], reply["id"]) == ([3], None) and web.call("label", key=7, y=3)["learned"] == 1
    web.call("annotate", notes={"kept": None, "whole": 2.0}, roles=None)
    assert json.dumps(web.call("stats")["notes"]) == '{"kept": null, "whole": 2.0}'
    assert refusal(web.ask("create", "other", bits=18.5))[0] == 400
