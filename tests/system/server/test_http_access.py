"""Tokens, TLS, and keeping web pages away from a daemon that has neither."""

import hashlib
import select
import signal
import socket
import ssl
import stat
import subprocess
from pathlib import Path

import pytest
from harness import PERCEPT, PERCEPTD, wait_for
from web_client import refusal, response_on, start_web, write_tokens

RIGHTS = {"reader": "read", "writer": "write", "loader": "read, write", "admin": "admin"}


@pytest.fixture
def tokens(tmp_path):
    return write_tokens(tmp_path, RIGHTS)


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    for name in ("", "other-"):
        subprocess.run(f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=perceptd "
                       f"-addext subjectAltName=IP:127.0.0.1 -keyout {name}key.pem -out {name}cert.pem".split(),
                       cwd=folder, check=True, capture_output=True)
    return folder


def reload(daemon, words):
    seen = daemon.log().count(words)
    daemon.process.send_signal(signal.SIGHUP)
    wait_for(lambda: daemon.log().count(words) > seen)


def test_a_token_is_private_and_its_digest_is_its_sha256(tmp_path, tokens):
    assert f"sha256:{hashlib.sha256(tokens['admin'].encode()).hexdigest()} admin" in (tmp_path / "allow").read_text()
    assert len(set(tokens.values())) == 4 and stat.S_IMODE((tmp_path / "admin").stat().st_mode) == 0o600
    assert subprocess.run([PERCEPT, "token", tmp_path / "admin"], capture_output=True).returncode == 1
    assert (tmp_path / "admin").read_text().strip() == tokens["admin"]


def test_tokens_have_the_three_rights(make_daemon, tmp_path, tokens):
    web = start_web(make_daemon, "--allow", tmp_path / "allow")
    requests = [("predict", {"x": [1]}, "reader loader admin"), ("history", {}, "reader loader admin"),
                ("list", {}, "reader loader admin"), ("learn", {"x": [1], "y": 1}, "writer loader admin"),
                ("predict", {"x": [1], "key": 1}, "loader admin"), ("export", {}, "admin"), ("drop", {}, "admin")]
    for op, fields, allowed in requests:
        statuses = {name: web.as_holder_of(token).ask(op, **fields)[0] for name, token in tokens.items()}
        assert statuses == {name: 200 if name in allowed.split() else 403 for name in tokens}, op
    for path in ("/metrics", "/v1/events"):
        statuses = [web.as_holder_of(tokens.get(name)).begin("GET", path).status for name in ("reader", "writer", None)]
        assert statuses == [200, 403, 401]
    assert [web.begin("GET", path).status for path in ("/", "/main.mjs", "/healthz", "/openapi.json")] == [200] * 4
    assert web.as_holder_of(tokens["reader"]).send("GET", "/v1/models", Host="perceptd.example")[0] == 200


def test_a_stranger_is_told_so_and_its_token_is_not_logged(make_daemon, tmp_path, tokens):
    web = start_web(make_daemon, "--allow", tmp_path / "allow")
    digest = (tmp_path / "allow").read_text().split()[0]
    for token in (None, "", "secret-of-another-service", digest, tokens["admin"][:-1]):
        response = web.as_holder_of(token).begin("POST", "/v1/models/default/hello")
        assert (response.status, response.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert "refused a token from 127.0.0.1" in web.daemon.log() and "secret" not in web.daemon.log()
    metrics = web.begin("GET", "/metrics", Authorization=f"bearer  {tokens['reader']}").read()
    assert b"perceptd_refused_connections_total 3" in metrics


def test_a_reload_takes_effect_on_open_connections_and_streams(make_daemon, tmp_path, tokens):
    allow = tmp_path / "allow"
    web = start_web(make_daemon, "--allow", allow)
    reader, whole = web.as_holder_of(tokens["reader"]), allow.read_text()
    connection, events = reader.connect(), reader.events()
    allow.write_text(f"{tokens['admin']} admin\n")
    reload(web.daemon, "it is a token itself")
    assert reader.send("GET", "/v1/models", connection=connection)[0] == 200 and tokens["admin"] not in web.daemon.log()
    allow.write_text("0" * 40 + " read\n")
    reload(web.daemon, "needs the daemon's own --key")
    allow.write_text("# nobody\n")
    reload(web.daemon, "0 allowed")
    assert reader.send("GET", "/v1/models", connection=connection)[0] == web.send("GET", "/v1/models")[0] == 401
    assert [name for name, _ in events] == ["version", "ready"]
    allow.write_text("\ufeff" + whole.replace("\n", "\r\n"))
    reload(web.daemon, "4 allowed")
    assert reader.call("list")


def test_a_daemon_with_keys_is_not_open_over_http(make_daemon, tmp_path):
    public = subprocess.run([PERCEPT, "keygen", tmp_path / "key"], check=True, capture_output=True, text=True).stdout
    (tmp_path / "allow").write_text(f"{public.strip()} admin\n")
    web = start_web(make_daemon, "--key", tmp_path / "key", "--allow", tmp_path / "allow")
    assert web.ask("list")[0] == web.as_holder_of(public.strip()).ask("list")[0] == 401


def test_without_tokens_a_web_page_cannot_reach_the_daemon(web):
    own = f"127.0.0.1:{web.port}"
    foreign = [{"Origin": origin} for origin in (
        "https://shop.example", "null", "http://127.0.0.1:1", f"http://{own}.a")]
    foreign += [{"Host": host, "Origin": f"http://{host}"} for host in (
        f"shop.example:{web.port}", "localhost.example", "127.0.0.1.example", "192.0.2.1", "intranet", "[::2]:80", "")]
    for headers in foreign:
        status, code, message = refusal(web.send("POST", "/v1/models/default/learn", {"x": [1], "y": 1}, **headers))
        assert (status, code) == (403, "forbidden") and next(iter(headers)) in message
        assert web.begin("GET", "/v1/events", **headers).status == 403
    assert web.daemon.examples() == 0
    for host in (own, "LocalHost", "localhost:9000", f"[::1]:{web.port}"):
        assert web.send("GET", "/v1/models", Host=host, Origin=f"http://{host}")[0] == 200
    page = web.begin("GET", "/")
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    assert "Access-Control-Allow-Origin" not in page.headers


def test_an_insecure_daemon_is_known_by_its_addresses_and_not_by_any_name(make_daemon):
    web = start_web(make_daemon, "--insecure", host="0.0.0.0")
    hosts = {"192.0.2.1:80": 200, "perceptd:7418": 200, socket.gethostname(): 200, "shop.example": 403}
    assert {host: web.send("GET", "/v1/models", Host=host)[0] for host in hosts} == hosts


def test_tls_carries_requests_replies_events_and_refusals(make_daemon, tmp_path, tokens, certificate):
    trust = ssl.create_default_context(cafile=certificate / "cert.pem")
    web = start_web(make_daemon, "--allow", tmp_path / "allow", "--tls-cert", certificate / "cert.pem", "--tls-key",
                    certificate / "key.pem", tls=trust).as_holder_of(tokens["admin"])
    with socket.create_connection(("127.0.0.1", web.port)) as plain:
        plain.sendall(b"GET /healthz HTTP/1.1\r\n\r\n")
        assert not plain.recv(100).startswith(b"HTTP")
    events = web.events()
    assert web.call("learn", examples=[{"x": [k], "y": 1} for k in range(50_000)])["learned"] == 50_000
    assert len(web.call("predict", examples=[{"x": [1]}] * 50_000)["scores"]) == 50_000
    assert any(data.get("examples") == 50_000 for _, data in events)
    assert refusal(web.send("POST", "/v1/models/default/learn", (b" " * (1 << 20) for _ in range(20))))[0] == 413
    assert response_on(web.socket(b"GET /v1/models HTTP/1.1\r\n\r\n"))[0] == 401
    assert f"https://127.0.0.1:{web.port}/" in web.daemon.log()


def test_handshakes_that_wait_for_their_clients_let_the_daemon_sleep(make_daemon, certificate):
    def sleeps():
        return "(sleeping)" in Path(f"/proc/{web.daemon.process.pid}/status").read_text()

    web = start_web(make_daemon, "--tls-cert", certificate / "cert.pem", "--tls-key", certificate / "key.pem",
                    tls=ssl.create_default_context(cafile=certificate / "cert.pem"))
    stalled = [socket.create_connection(("127.0.0.1", web.port)) for _ in range(50)]
    for s in stalled:
        s.send(b"\x16")
    stalled.pop().close()
    assert web.call("hello")
    wait_for(sleeps)
    assert not select.select(stalled, [], [], 0)[0]
    web.daemon.stop()


@pytest.mark.parametrize("flags, words", [
    ("--http 0.0.0.0:7418", "needs both"), ("--http [::]:7418 --allow allow", "needs both"),
    ("--http *:7418 --tls-cert TLS/cert.pem --tls-key TLS/key.pem", "needs both"),
    ("--http 0.0.0.0:7418 --allow allow --tls-cert TLS/cert.pem --tls-key TLS/key.pem", "in order"),
    ("--http 0.0.0.0:7418 --insecure", "in order"), ("--http localhost:7418", "in order"),
    ("--http 7418", "HOST:PORT"), ("--http 127.0.0.1:7411", "one of the three"),
    ("--http 127.0.0.1:7418 --metrics 127.0.0.1:7418", "serves /metrics too"),
    ("--http 127.0.0.1:7418 --tls-cert TLS/cert.pem", "go together"),
    ("--tls-cert TLS/cert.pem --tls-key TLS/key.pem", "is for --http"),
    ("--http 127.0.0.1:7418 --tls-cert TLS/cert.pem --tls-key TLS/other-key.pem", "do not match"),
    ("--http 127.0.0.1:7418 --tls-cert TLS/cert.pem --tls-key absent.pem", "absent.pem: No such file"),
    ("--allow allow", "go together"), ("--http 127.0.0.1:7418 --allow with-key", "go together"),
    ("--http 127.0.0.1:7418 --allow allow --listen tcp://0.0.0.0:7410", "--insecure"),
    ("--http 127.0.0.1:7418 --allow cut-short", "cut-short:1: a token's digest is"),
])
def test_the_flags_are_checked(tmp_path, tokens, certificate, flags, words):
    (tmp_path / "with-key").write_text("0" * 40 + " read\n")
    (tmp_path / "cut-short").write_text("sha256:abc read\n")
    done = subprocess.run([PERCEPTD, "--check-config", *flags.replace("TLS", str(certificate)).split()], cwd=tmp_path,
                          capture_output=True, text=True)
    assert words in done.stderr and done.returncode == (0 if words == "in order" else 2)


def test_a_port_in_use_is_named(web, make_daemon):
    assert "Address already in use" in make_daemon("--http", f"127.0.0.1:{web.port}").refuses_to_start()
