"""Slow, huge and deep requests, and clients that do not read."""

import contextlib
import json
import resource
import select
from pathlib import Path

import pytest
from harness import PATIENCE_S, free_ports, scattered, wait_for
from web_client import Web, refusal, response_on

LEARN = "/v1/models/default/learn"
LIMIT = 16 << 20


def head(length):
    return f"POST {LEARN} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n".encode()


def test_a_huge_body_is_refused_before_it_is_sent(web):
    for length in (LIMIT + 1, 10**15):
        assert refusal(response_on(web.socket(head(length))))[:2] == (413, "too_large")


def test_a_client_that_sends_a_huge_body_anyway_still_reads_why(web):
    for body in (b" " * (2 * LIMIT), (b" " * (1 << 20) for _ in range(32))):
        status, code, message = refusal(web.send("POST", LEARN, body))
        assert (status, code) == (413, "too_large") and "16 MiB" in message


def test_the_limit_holds_for_the_body_and_for_its_message(web):
    example = b'{"x": [1], "y": 1}'
    assert web.send("POST", LEARN, example.ljust(LIMIT))[1]["learned"] == 1
    status, _, message = refusal(web.send("POST", LEARN, b'{"y": 1, "x": [' + b"0.1," * (LIMIT // 8) + b"1]}"))
    assert status == 413 and "as msgpack" in message


@pytest.mark.parametrize("depth", [15, 16, 17, 1000])
def test_depth_has_the_wires_limit(web, depth):
    body = b'{"id": ' + b"[" * depth + b"1" + b"]" * depth + b"}"
    status, reply = web.send("POST", "/v1/models/default/hello", body)
    wire = web.daemon.send_raw(b"\x82\xa2op\xa5hello\xa2id" + b"\x91" * depth + b"\x01")
    assert (status, reply) == (200 if depth < 16 else 413, wire)


def test_endless_nesting_and_huge_headers_are_refused(web):
    assert refusal(web.send("POST", LEARN, b'{"x": ' + b"[" * (LIMIT // 2)))[:2] == (413, "too_large")
    assert web.begin("GET", "/healthz", Cookie="a" * 8000).status == 200
    assert web.begin("GET", "/healthz", Cookie="a" * 100_000).status == 431


def test_slow_requests_are_refused_and_delay_nobody(web):
    silent = web.socket()
    stalled = [web.socket(sent) for sent in (b"GET /healthz HTTP/1.1\r\nHost: loc", head(100) + b"{")]
    dripping = web.socket(head(1_000_000))
    kept_alive = web.connect()
    while not select.select([dripping], [], [], 0.2)[0]:
        assert web.send("POST", LEARN, {"x": [1], "y": 1}, connection=kept_alive)[0] == 200
        dripping.send(b" ")
    for s in (*stalled, dripping):
        status, _, message = refusal(response_on(s))
        assert status == 408 and "too slowly" in message
    assert silent.recv(1) == b"" and web.send("GET", "/v1/models", connection=kept_alive)[0] == 200


def test_when_connections_run_out_the_longest_waiting_makes_way(make_daemon):
    port = free_ports(1)
    daemon = make_daemon("--http", f"127.0.0.1:{port}")
    web = Web(daemon.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))), port)
    idlers = [web.socket(b"GET /hea") for _ in range(400)]
    assert web.call("hello")["durable"] and daemon.call("hello")["durable"]
    closed = select.poll()
    for s in idlers:
        closed.register(s, select.POLLIN)
    assert {fd for fd, _ in closed.poll(0)} == {s.fileno() for s in idlers[:400 + 1 - 128]}


def has_read_all(port):
    """Whether the kernel holds nothing that was sent to that port."""
    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    return all(queues == "00000000:00000000" for _, local, remote, _, queues, *_ in sockets
               if f":{port:04X}" in local + remote)


def test_large_requests_share_a_bound_that_small_ones_pass(web):
    with contextlib.ExitStack() as held:
        for _ in range(16):
            held.enter_context(web.socket(head(LIMIT) + b" " * (LIMIT - 1)))
        wait_for(lambda: has_read_all(web.port))
        assert refusal(web.send("POST", "/v1/models/default/hello", b"{}".ljust(100_000)))[:2] == (503, "busy")
        assert web.call("learn", x=[1], y=1)["learned"] == 1
        # Both replies are large, but a request that has changed its model cannot be refused any more.
        web.call("create", "many", classes=list(range(100)))
        assert web.ask("predict", "many", examples=[{"x": [1]}] * 100)[0] == 503
        assert web.ask("predict", "many", examples=[{"x": [1], "key": k} for k in range(100)])[0] == 200
    wait_for(lambda: web.send("POST", "/v1/models/default/hello", b"{}".ljust(100_000))[0] == 200)


def test_clients_that_do_not_read_or_that_leave_delay_nobody(web):
    web.daemon.call("learn", packed=scattered(1, 20_000, 1_000_000))
    unread = [web.begin("POST", "/v1/models/default/snapshot") for _ in range(3)]
    example = json.dumps({"x": [1], "y": 1}).encode()
    for _ in range(20):
        web.socket(head(len(example)) + example).close()
        web.socket(b"GET /v1/events HTTP/1.1\r\n\r\n").close()
    assert web.call("predict", x=[1])["labels"]
    assert len(json.load(unread[0])["weights"]) > 100_000


def test_streams_of_events_have_a_limit_and_are_given_back(web):
    streams = [web.socket(b"GET /v1/events HTTP/1.1\r\n\r\n") for _ in range(256)]
    for s in streams:
        s.settimeout(PATIENCE_S)
        assert b" 200 " in s.recv(100)
    assert refusal(web.send("GET", "/v1/events"))[:2] == (503, "busy")
    for s in streams:
        s.close()
    wait_for(lambda: web.begin("GET", "/v1/events").status == 200)
