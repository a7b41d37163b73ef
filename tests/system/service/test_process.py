"""Starting, stopping and flags."""

import json
import os
import re
import signal
import socket
import subprocess

import pytest
from harness import PATIENCE_S, PERCEPTD, wait_for


def perceptd(*flags):
    return subprocess.run([PERCEPTD, *flags], capture_output=True, text=True, timeout=PATIENCE_S)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_it_cleanly(daemon, number):
    daemon.stop(number)
    assert daemon.log().endswith("stopped\n") and os.listdir(daemon.folder / "ipc") == ["lock"]


@pytest.mark.parametrize("flags, words", [
    (["--lambda", "11"], "lambda"), (["--algorithm", "svm"], "svm"), (["--listen", "7410"], "--listen"),
    (["--max-memory", "lots"], "--max-memory"), (["--publish-interval", "0"], "--publish-interval"),
    (["--threads", "0"], "--threads"), (["--threads", "-1"], "--threads"), (["--threads", "two"], "--threads"),
    (["--nonsense"], "--nonsense"), (["--listen"], "needs a value"), (["--state-dir", "x"], "--in-memory"),
])
def test_a_wrong_call_is_one_line(flags, words):
    done = perceptd("--in-memory", *flags)
    assert done.returncode == 2 and words in done.stderr and done.stderr.count("\n") == 1


def test_help_and_version(daemon):
    assert "--state-dir" in perceptd("--help").stdout
    assert perceptd("--version").stdout == f"perceptd {daemon.call('hello')['version']}\n"


def test_a_port_in_use_is_named(make_daemon):
    daemon = make_daemon(tcp=True)
    with socket.create_server(("127.0.0.1", daemon.port + 2)):
        assert f"{daemon.port + 2}: Address already in use" in daemon.refuses_to_start()


def test_a_host_name_can_be_listened_on(make_daemon):
    daemon = make_daemon(tcp=True)
    daemon.address = f"tcp://localhost:{daemon.port}"
    assert daemon.start().cli("list").stdout == "default\n"


def test_a_second_daemon_takes_neither_sockets_nor_folder(daemon, make_daemon):
    second = make_daemon()
    second.state = daemon.state
    assert "in use by another perceptd" in second.refuses_to_start()
    third = make_daemon()
    third.address = daemon.address
    assert "in use by another perceptd" in third.refuses_to_start()
    assert daemon.cli("list").stdout == "default\n"


def test_a_file_in_a_sockets_place_is_kept(make_daemon):
    daemon = make_daemon()
    (daemon.folder / "ipc").mkdir()
    (daemon.folder / "ipc/ingest").write_text("mine")
    assert "not a socket" in daemon.refuses_to_start()
    assert (daemon.folder / "ipc/ingest").read_text() == "mine"


def test_the_default_model_takes_the_flags_until_it_has_learned(make_daemon):
    daemon = make_daemon("--algorithm", "perceptron").start()
    daemon.stop()
    daemon.flags = ["--algorithm", "pegasos", "--lambda", "0.5"]
    daemon.start().call("learn", x=[1], y=1)
    daemon.flags = ["--algorithm", "average"]
    daemon.crash_and_restart()
    stats = daemon.call("stats")
    assert (stats["algorithm"], stats["lambda"]) == ("pegasos", 0.5) and "keeps algorithm pegasos" in daemon.log()


@pytest.mark.parametrize("flags, kept", [([], True), (["--in-memory"], False)])
def test_state_goes_to_the_xdg_folder_unless_in_memory(make_daemon, flags, kept):
    daemon = make_daemon()
    daemon.process = subprocess.Popen([PERCEPTD, "--listen", daemon.address, *flags],
                                      env={**os.environ, "XDG_STATE_HOME": str(daemon.folder / "xdg")})
    wait_for((daemon.folder / "ipc/rpc").exists)
    assert daemon.call("hello")["durable"] == kept
    assert (daemon.folder / "xdg/perceptd/state.db").exists() == kept


def test_the_help_gives_each_setting_the_default_that_a_model_gets(daemon):
    text = perceptd("--help").stdout.partition("\nSettings")[2].partition("\nAlgorithms")[0]
    shown = dict(re.findall(r"^  (\w+) .*\((.*)\)$", text, re.MULTILINE))
    in_force = daemon.call("stats")
    scalars = {name: value for name, value in in_force.items() if name in shown and not isinstance(value, (list, dict))}
    assert len(scalars) == 10
    off = {"expired_label", "shadows", "threshold", "abstain_below", "min_precision", "max_features"}
    assert set(shown) - set(scalars) == {"classes", "crosses", "roles", "absent", "feature_names", "interval", *off,
                                         "default_reward", "seed"}
    of_choosing = daemon.call("create", model="choices", task="choose")
    assert all(json.loads(shown[name]) == of_choosing[name] for name in ("default_reward", "seed"))
    assert json.loads(shown["interval"]) == daemon.call("create", model="numbers", task="regress")["interval"]
    assert {shown[name] for name in off} == {"none"} and not off & set(in_force)
    assert json.loads(shown["feature_names"]) is daemon.call("configure")["feature_names"]
    for name, value in scalars.items():
        assert (shown[name] if name in ("algorithm", "task") else json.loads(shown[name])) == value
