"""The configuration file, systemd's protocols, metrics and backups."""

import contextlib
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgpack
import pytest
import zmq
from harness import PATIENCE_S, PERCEPT, PERCEPTD, RELEASE, ROOT, free_ports, scattered, unpack, wait_for
from web_client import fetch

SERVICE = ROOT / "daemon/service"
LONG_NAME = "m" * 128
CONFIG = f"""# a comment
publish-interval = 20
max-memory = 64M
  algorithm = pegasos
lambda = 0.5 ; of the default model

[model mail]
classes = ham, spam, 3.0  # three
algorithm = ftrl
l1 = 2
word_counts = true
crosses = sender * hour, a * b
roles = body: text, zip: category:5
absent = -999, none

[model {LONG_NAME}]
"""


def run(*words, **options):
    return subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=PATIENCE_S, **options)


@pytest.mark.parametrize("text", [CONFIG, "\ufeff" + CONFIG.replace("\n", "\r\n").rstrip(), "[perceptd]\n" + CONFIG])
def test_a_file_configures_and_declares_and_flags_override_it(make_daemon, write, text):
    daemon = make_daemon("--lambda", 0.25, "--config", write("a.conf", text)).start()
    default, mail = daemon.call("stats"), daemon.call("stats", model="mail")
    assert (default["algorithm"], default["lambda"]) == ("pegasos", 0.25)
    assert [mail[key] for key in ("classes", "l1", "word_counts", "crosses")] == [
        ["ham", "spam", 3], 2, True, [["sender", "hour"], ["a", "b"]]]
    assert (mail["roles"], mail["absent"]) == ({"body": "text", "zip": "category:5"}, ["-999", "none"])
    assert daemon.call("list")["models"] == ["default", "mail", LONG_NAME]
    assert daemon.call("hello")["limits"]["memory_bytes"] == 64 << 20
    daemon.call("learn", model="mail", text="hi", y=3)
    write("a.conf", text.replace("l1 = 2", "l1 = 3"))
    daemon.crash_and_restart()
    assert daemon.examples("mail") == 1 and "another l1" in daemon.log()


@pytest.mark.parametrize("old, new, line, words", [
    ("max-memory", "max-memroy", 3, "max-memroy"), ("64M", "lots", 3, "max-memory"), ("0.5", "11", 5, "lambda"),
    ("l1 = 2", "l1 = -2", 10, "l1"), ("l1 = 2", "l3 = 2", 10, "l3"), ("= ftrl", "= auto", 10, "l1"),
    ("l1 = 2", "l1", 10, "l1"), ("[model mail]", "[mail]", 7, "[mail]"), ("mail]", "a/b]", 7, "a/b"),
    ("l1 = 2", "algorithm = pa", 10, "line 9"), ("ham, spam, 3.0", "ham", 8, "classes"), ("ham", "h" * 300, 8, "limit"),
    ("# a comment", "key = /absent", 1, "/absent"), ("a * b", "a", 12, "crosses"),
    ("# a comment", "listen = tcp://0.0.0.0:7410", 1, "listen"), ("# a comment", "state-dir = ~/a", 1, "state-dir"),
    ("# a comment", "metrics = 127.0.0.1:7411", 1, "metrics"), (LONG_NAME, "mail", 16, "already"),
    ("\n", "\r", 1, "line ends"), ("body: text", "body", 13, "roles"),
])
def test_a_mistake_is_named_by_file_line_and_key(write, old, new, line, words):
    path = write("a.conf", CONFIG.replace(old, new))
    done = run(PERCEPTD, "--config", path, "--check-config")
    assert done.returncode == 2 and f"{path}:{line}: " in done.stderr and words in done.stderr, done.stderr


def test_the_shipped_configuration_is_in_order_with_its_examples_too(write):
    text = (SERVICE / "perceptd.conf").read_text()
    for variant in (text, re.sub(r"^#(?! |key|allow|tls-)", "", text, flags=re.M)):
        assert run(PERCEPTD, "--check-config", write("a.conf", variant)).returncode == 0


@pytest.fixture
def unprivileged(make_daemon):
    """A daemon that is not root, even if the tests are."""
    daemon = make_daemon(tcp=True)
    if os.geteuid() == 0:
        shutil.chown(daemon.folder, "nobody")
        copy = shutil.copy(PERCEPTD, daemon.folder)
        daemon.launcher = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups",
                           "sh", "-c", f'shift; exec {copy} "$@"', "sh"]
    return daemon


def test_systemd_hears_of_readiness_after_recovery_and_from_the_loop(unprivileged):
    daemon = unprivileged.start()
    daemon.call("learn", x=[1], y=1)
    daemon.stop()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"{daemon.folder}/notify")
        os.chmod(daemon.folder / "notify", 0o666)
        systemd.settimeout(PATIENCE_S)
        log = daemon.log_path.stat()
        daemon.env = {"NOTIFY_SOCKET": systemd.getsockname(), "WATCHDOG_USEC": "60000",
                      "JOURNAL_STREAM": f"{log.st_dev}:{log.st_ino}"}
        daemon.spawn()
        assert systemd.recv(999).startswith(b"READY=1\nSTATUS=Serving: models 1, examples 1,")
        assert os.stat(f"/proc/{daemon.process.pid}").st_uid != 0
        assert all(systemd.recv(999).startswith(b"WATCHDOG=1\n") for _ in range(3))
        daemon.process.send_signal(signal.SIGHUP)
        daemon.process.terminate()
        while not systemd.recv(999).startswith(b"STOPPING=1"):
            pass
    assert daemon.process.wait(PATIENCE_S) == 0
    assert sorted(line[:3] for line in daemon.log().splitlines()) == ["<3>", "<6>", "<6>", "<6>"]


def test_systemd_starts_it_on_the_first_request(unprivileged):
    daemon = unprivileged
    daemon.launcher = ["systemd-socket-activate", *(f"-l127.0.0.1:{daemon.port + i}" for i in range(3)),
                       *daemon.launcher]
    daemon.address = f"ipc://{daemon.folder}/unused"
    daemon.spawn()
    daemon.socket(zmq.PUSH).send(msgpack.packb({"x": [1], "y": 1}))
    wait_for(lambda: daemon.examples() == 1)
    assert unpack(daemon.subscribe("version/").recv_multipart()[1])["examples"] == 1
    assert "from systemd" in daemon.log() and not (daemon.folder / "unused").exists()


@pytest.mark.parametrize("tcp", [True, False])
def test_activated_sockets_stay_open_across_a_restart(make_daemon, tcp):
    daemon = make_daemon(tcp=tcp)
    (daemon.folder / "ipc").mkdir()
    held = [socket.create_server(("127.0.0.1", daemon.port + i)) if tcp else
            socket.create_server(daemon.endpoint(i)[6:], family=socket.AF_UNIX) for i in range(3)]
    fds = [os.dup2(s.fileno(), 100 + i) for i, s in enumerate(held)]
    daemon.launcher = ["bash", "-c", 'LISTEN_PID=$$ LISTEN_FDS=3 exec "$@" 3<&100 4<&101 5<&102', "bash"]
    daemon.start(pass_fds=fds).call("learn", x=[1], y=1)
    daemon.stop()
    early = daemon.socket(zmq.DEALER, reconnect_ivl=-1)
    early.send(msgpack.packb({"op": "stats"}))
    daemon.start(pass_fds=fds)
    assert unpack(early.recv())["examples"] == 1
    for fd in [*fds, *(s.detach() for s in held)]:
        os.close(fd)


def test_the_units_verify_and_are_locked_down(tmp_path):
    services = []
    for unit in [*(RELEASE / "daemon/service").glob("*.service"), SERVICE / "perceptd.socket"]:
        text = re.sub(r"(?<==)/\S+/percept\S*(?= )", PERCEPTD, unit.read_text())
        (tmp_path / unit.name).write_text(text)
        services += [tmp_path / unit.name] * (unit.suffix == ".service")
    done = run("systemd-analyze", "verify", "--recursive-errors=no", "--man=no", *tmp_path.iterdir())
    assert done.returncode == 0 and services, done.stderr
    for service in services:
        done = run("systemd-analyze", "security", "--offline=true", "--threshold=15", service)
        assert done.returncode == 0, done.stdout


def test_metrics_and_health(make_daemon):
    port = free_ports(1)
    daemon = make_daemon("--metrics", f"127.0.0.1:{port}", "--algorithm", "average").start()
    with socket.create_connection(("127.0.0.1", port)) as stalled:
        stalled.send(b"GET /met")
        daemon.call("create", model="empty")
        daemon.call("learn", examples=[{"x": [1], "y": 1}] * 4)
        daemon.refusal("learn", x=[1], y=9)
        daemon.call("create", model="odds", algorithm="auto")
        daemon.call("learn", model="odds", examples=[{"x": [y], "y": y, "weight": 2 + y} for y in (1, -1) * 5])
        daemon.call("create", model="fooled", algorithm="perceptron")
        daemon.call("learn", model="fooled", examples=[{"x": [1], "y": y} for y in (1, -1) * 100])
        text = fetch(port)
    values = dict(line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    assert values['perceptd_model_recent_error_ratio{model="default"}'] == "0.25"
    assert values['perceptd_model_examples_total{model="default"}'] == "4"
    assert values['perceptd_refusals_total{code="bad_request"}'] == "1"
    assert values['perceptd_request_seconds_count{op="learn"}'] == "4"
    assert values['perceptd_model_worse_than_baseline{model="odds"}'] == "0"
    assert values['perceptd_model_worse_than_baseline{model="fooled"}'] == "1"
    recent = daemon.call("stats", model="odds")["recent"]
    for figure in ("log_loss", "weighted_log_loss", "auc"):
        assert float(values[f'perceptd_model_recent_{figure}{{model="odds"}}']) == pytest.approx(recent[figure])
        assert f'perceptd_model_recent_{figure}{{model="default"}}' not in values
    assert int(values["perceptd_commit_seconds_count"]) >= 2 and float(values["perceptd_commit_seconds_sum"]) > 0
    assert run("promtool", "check", "metrics", input=text).returncode == 0
    assert run("promtool", "check", "rules", SERVICE / "alerts.yml").returncode == 0
    for name in re.findall(r"perceptd_\w+", (SERVICE / "alerts.yml").read_text()):
        assert name in text or name.startswith("perceptd_stream_")
    assert fetch(port, "/healthz") == "OK\n"
    with pytest.raises(urllib.error.HTTPError, match="404"):
        fetch(port, "/other")
    assert "Address already in use" in make_daemon("--metrics", f"127.0.0.1:{port}").refuses_to_start()


def test_health_is_answered_at_once_after_all_its_connections_close_together(make_daemon):
    port = free_ports(1)
    daemon = make_daemon("--metrics", f"127.0.0.1:{port}").start()
    process = Path(f"/proc/{daemon.process.pid}")
    before = len(os.listdir(process / "fd"))
    held = [socket.create_connection(("127.0.0.1", port)) for _ in range(32)]
    wait_for(lambda: len(os.listdir(process / "fd")) == before + 32)
    daemon.process.send_signal(signal.SIGSTOP)
    wait_for(lambda: "(stopped)" in (process / "status").read_text())
    for connection in held:
        connection.close()
    daemon.process.send_signal(signal.SIGCONT)
    wait_for(lambda: len(os.listdir(process / "fd")) == before)
    # The library's own idle time-out, of ten seconds, must not be what wakes it.
    assert fetch(port, "/healthz", timeout=5) == "OK\n"


def test_counters_count_what_the_process_did_and_never_fall(make_daemon):
    port = free_ports(1)
    daemon = make_daemon("--metrics", f"127.0.0.1:{port}").start()

    def counted():
        return re.findall(r'^perceptd_model_(?:examples|mistakes)_total{model="default"} (.*)', fetch(port), re.M)

    daemon.call("learn", x=[1], y=1)
    daemon.call("save", tag="one")
    daemon.call("learn", examples=[{"x": [1], "y": 1}] * 4)
    daemon.call("rollback", tag="one")
    assert counted() == ["5", "1"]
    daemon.call("rollback", tag="before-rollback")
    daemon.call("learn", x=[1], y=1)
    assert counted() == ["6", "1"]
    daemon.crash_and_restart()
    assert counted() == ["0", "0"] and daemon.examples() == 6


def test_a_backup_of_a_running_daemon_is_private_and_restores(daemon, make_daemon):
    batches = [scattered(seed, 500, 50_000) for seed in range(100)]
    restored = make_daemon()
    restored.state.mkdir()
    path = restored.state / "state.db"
    path.touch(0o644)
    daemon.call("create", model="large")
    daemon.call("learn", model="large", packed=scattered(0, 1, 1 << 27, 1_200_000))  # for several chunks
    daemon.call("learn", packed=batches[0])
    with ThreadPoolExecutor() as pool:
        load = pool.submit(lambda: [daemon.call("learn", packed=batch) for batch in batches[1:]])
        daemon.cli("backup", path)
        load.result()
    assert path.stat().st_mode & 0o777 == 0o600 and path.stat().st_size > 4 << 20
    assert not list(daemon.state.glob("backup*"))
    for batch in batches[restored.start().examples() // 500:]:
        restored.call("learn", packed=batch)
    assert restored.bits() == daemon.bits() and restored.bits("large") == daemon.bits("large")
    assert "nothing on disk" in make_daemon("--in-memory").start().cli("backup", path.with_name("b"), status=1).stderr


def test_a_crashed_daemon_starts_while_another_program_reads_its_database(daemon):
    daemon.call("learn", x=[1], y=1)
    with contextlib.closing(sqlite3.connect(f"file:{daemon.state}/state.db?mode=ro", uri=True)) as reader:
        rows = reader.execute("SELECT * FROM records")
        rows.fetchone()
        daemon.call("learn", x=[1], y=1)
        daemon.kill()
        (daemon.state / "backup.part").write_text("left by the crash")
        daemon.start().call("learn", x=[1], y=1)
    daemon.crash_and_restart()
    assert daemon.examples() == 3 and not (daemon.state / "backup.part").exists()


def test_the_units_reload_fails_on_a_faulty_allow_list(write, tmp_path):
    assert run(PERCEPT, "keygen", tmp_path / "daemon.key").returncode == 0
    write("perceptd.conf", f"key = {tmp_path}/daemon.key\nallow = {tmp_path}/allow\n")
    check, signalling = re.findall("^ExecReload=(.*)", (SERVICE / "perceptd.service.in").read_text(), re.M)
    words = check.replace("@bindir@/perceptd", PERCEPTD).replace("@confdir@", str(tmp_path)).split()
    for rights, status in (("read", 0), ("raed", 2)):
        write("allow", f"{(tmp_path / 'daemon.key.pub').read_text().strip()} {rights}\n")
        assert run(*words).returncode == status and "HUP" in signalling


def test_a_client_without_permission_on_an_ipc_folder_is_told_so(daemon):
    (daemon.folder / "ipc").chmod(0)
    as_anyone = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    for program in ([PERCEPT, "list"], [sys.executable, "-c", "import percept; percept.Client().list()"]):
        told = run(*as_anyone, *program, env={**os.environ, "PERCEPT_ADDRESS": daemon.address}).stderr
        assert f"permission denied on {daemon.address}" in told
    (daemon.folder / "ipc").chmod(0o750)


@pytest.mark.parametrize("tcp", [False, True])
def test_out_of_descriptors_it_turns_connections_away_and_goes_on(make_daemon, tcp):
    daemon = make_daemon(tcp=tcp)
    daemon.launcher = ["prlimit", "--nofile=100"]
    daemon.start().call("learn", x=[1], y=1)
    with contextlib.ExitStack() as held:
        for _ in range(150):
            connection = held.enter_context(socket.socket(socket.AF_INET if tcp else socket.AF_UNIX))
            connection.connect(("127.0.0.1", daemon.port) if tcp else daemon.endpoint(0).removeprefix("ipc://"))
        wait_for(lambda: "new connections are turned away" in daemon.log() or daemon.process.poll() is not None)
        assert daemon.process.poll() is None and daemon.call("learn", x=[1], y=1)
    assert daemon.pipeline([{"op": "hello"}])[0]["ok"]


def test_a_max_memory_over_what_the_daemon_may_use_gets_a_warning(daemon, make_daemon):
    assert "may be killed" in make_daemon("--max-memory", "900T").start().log() and "warning" not in daemon.log()


def test_completion_and_man_pages_follow_the_help():
    script = f'. {SERVICE}/completion.bash; COMP_WORDS=(percept "$@"); COMP_CWORD=$#; _percept percept "${{@: -1}}" x'
    for words, expected in ((["ro"], "rollback"), (["learn", "--epo"], "--epochs"), (["stats", "--epo"], "")):
        assert run("bash", "-c", script + '; echo "${COMPREPLY[@]}"', "bash", *words).stdout.strip() == expected
    assert r".B \-\-epochs T" in (RELEASE / "daemon/service/percept.1").read_text()
    assert r".B \-\-metrics HOST:PORT" in (RELEASE / "daemon/service/perceptd.8").read_text()
