"""Real daemons, and the plainest possible client for them."""

import contextlib
import json
import os
import random
import signal
import socket
import sqlite3
import subprocess
import time
from pathlib import Path

import msgpack
import numpy as np
import zmq

ROOT = Path(__file__).resolve().parents[3]
BUILD = Path(os.environ.get("PERCEPT_BUILD", ROOT / "build/release"))
PERCEPTD = str(BUILD / "daemon/perceptd")
PERCEPT = str(BUILD / "clients/percept")
SANITIZER = next(option["value"] for option in json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
                 if option["name"] == "b_sanitize")
# A test has its full size in its own build. In a slower one, as under ./dev races, the largest ones shrink.
SANITIZED = SANITIZER != "none"
UNDER_TSAN = SANITIZER == "thread"
RELEASE = ROOT / "build/release" if SANITIZED else BUILD  # Python cannot load a sanitized library
LONG = os.environ.get("PERCEPT_LONG") == "1"
PATIENCE_S = 60
PACKAGE = ROOT / "clients/python"
TOOLS = f"{ROOT}/build/tools/usr/bin:{ROOT}/build/tools/usr/sbin:/usr/sbin"  # ./dev unpacks some there
DEFINING = ["perceptron", "average", "pegasos"]


def registered_algorithms():
    text = subprocess.run([PERCEPTD, "--help"], capture_output=True, text=True, check=True).stdout
    rows = text.partition("\nAlgorithms")[2].splitlines()[1:]
    return [row.split()[0] for row in rows if not row.startswith("    ")]


ALGORITHMS = registered_algorithms()
LINEAR = [name for name in ALGORITHMS if name != "forest"]
REGRESSORS = ["pegasos", "pa", "auto", "forest"]


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)
    return result


def shell(command, cwd, **env):
    done = subprocess.run(command, shell=True, cwd=cwd, env={**os.environ, **env}, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=5 * PATIENCE_S)
    assert done.returncode == 0, done.stdout
    return done.stdout


def free_ports(count=3):
    """The first of some free ports in a row, below the range that outgoing connections use."""
    while True:
        first = random.SystemRandom().randrange(10000, 32000)
        try:
            for port in range(first, first + count):
                socket.create_server(("127.0.0.1", port)).close()
            return first
        except OSError:
            continue


def unpack(frame):
    return msgpack.unpackb(frame, strict_map_key=False)


class Daemon:
    def __init__(self, folder, *flags, tcp=False, build=BUILD):
        self.program = str(build / "daemon/perceptd")
        self.folder = Path(folder)
        self.state = self.folder / "state"
        self.log_path = self.folder / "log"
        self.port = free_ports() if tcp else None
        self.address = f"tcp://127.0.0.1:{self.port}" if tcp else f"ipc://{folder}/ipc"
        self.flags = [str(flag) for flag in flags]
        self.env = {}
        self.launcher = []
        self.credentials = {}
        self.context = zmq.Context()
        self.sockets = []
        self.process = self.rpc = None
        self.status = 0  # with which the process is meant to end

    def spawn(self, **options):
        where = [] if "--in-memory" in self.flags else ["--state-dir", self.state]
        with open(self.log_path, "w") as log:
            self.process = subprocess.Popen(
                [*self.launcher, self.program, "--listen", self.address, *where, *self.flags],
                stderr=log, env={**os.environ, **self.env}, **options,
            )
        self.status = 0
        if self.rpc is not None:
            self.rpc.close()
        self.rpc = None

    def start(self, **options):
        self.spawn(**options)
        wait_for(lambda: "ready on" in self.log() or self.process.poll() is not None)
        assert "ready on" in self.log(), self.log()
        return self

    def fails(self):
        self.status = 1
        assert self.process.wait(PATIENCE_S) == 1, self.log()
        return self.log()

    def refuses_to_start(self):
        self.spawn()
        self.fails()
        assert len(self.log().splitlines()) == 1, self.log()
        return self.log()

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        assert self.process.wait(PATIENCE_S) == 0, self.log()

    def kill(self):
        assert self.process.poll() is None, self.log()
        self.status = -signal.SIGKILL
        self.process.kill()
        self.process.wait()

    def crash_and_restart(self):
        self.kill()
        self.start()

    def close(self):
        self.context.destroy(linger=0)
        if self.process is not None and self.process.poll() is None:
            self.stop()
        assert self.process is None or self.process.returncode == self.status, self.log()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def log(self):
        return self.log_path.read_text()

    def endpoint(self, place):
        if self.port:
            return f"tcp://127.0.0.1:{self.port + place}"
        return f"{self.address}/{['rpc', 'ingest', 'publish'][place]}"

    def socket(self, kind, **options):
        s = self.context.socket(kind)
        self.sockets.append(s)
        s.linger, s.rcvtimeo, s.sndtimeo, s.reconnect_ivl = 0, PATIENCE_S * 1000, PATIENCE_S * 1000, 10
        for name, value in {**self.credentials, **options}.items():
            setattr(s, name, value)
        s.connect(self.endpoint({zmq.PUSH: 1, zmq.SUB: 2}.get(kind, 0)))
        return s

    def subscribe(self, topic, **options):
        return self.socket(zmq.SUB, subscribe=topic.encode(), **options)

    def send_raw(self, frame):
        self.rpc = self.rpc or self.socket(zmq.DEALER)
        self.rpc.send(frame)
        return unpack(self.rpc.recv())

    def ask(self, op, **fields):
        return self.send_raw(msgpack.packb({"op": op, **fields}))

    def call(self, op, **fields):
        reply = self.ask(op, **fields)
        assert reply["ok"], reply
        return reply

    def pipeline(self, requests):
        """Sends them all on one socket before it reads any reply."""
        with self.socket(zmq.DEALER) as client:
            for request in requests:
                client.send(msgpack.packb(request))
            return [unpack(client.recv()) for _ in requests]

    def refusal(self, op, **fields):
        reply = self.ask(op, **fields)
        assert not reply["ok"], reply
        return reply["error"]["code"], reply["error"]["message"]

    def examples(self, model="default"):
        return self.call("stats", model=model)["examples"]

    def weights(self, model="default", width=None):
        return dense_weights(self.call("snapshot", model=model), width)

    def served(self, model, **question):
        """The scores; or the values, with both ends of their intervals or with the actions' probabilities."""
        reply = self.call("predict", model=model, **question)
        if "scores" in reply:
            return reply["scores"]
        return [reply[name] for name in ("values", "lower", "upper", "probabilities") if name in reply]

    def snapshot(self, model="default"):
        """As a replica asks for it, which a forest answers too."""
        return self.call("snapshot", model=model, terms=True, trees=True)

    def bits(self, model="default"):
        """The model's whole training state."""
        reply = self.call("export", model=model)
        data = reply["data"]
        while "transfer" in reply:
            reply = self.call("export", transfer=reply["transfer"], offset=len(data))
            data += reply["data"]
        return data

    def popen(self, *words, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen([PERCEPT, *map(str, words), "--address", self.address], **options)

    def cli(self, *words, status=0, stdin=b""):
        done = subprocess.run([PERCEPT, *map(str, words), "--address", self.address],
                              input=stdin, capture_output=True, timeout=5 * PATIENCE_S)
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, done.stderr
        return done

    def json(self, *words, **options):
        return json.loads(self.cli(*words, "--json", **options).stdout)

    def memory(self, field="VmRSS"):
        lines = Path(f"/proc/{self.process.pid}/status").read_text().splitlines()
        return 1024 * int(next(line for line in lines if line.startswith(field)).split()[1])

    def io_count(self, field):
        return int(Path(f"/proc/{self.process.pid}/io").read_text().partition(f"{field}:")[2].split()[0])

    def bytes_written(self):
        return self.io_count("wchar")

    def query(self, sql):
        """Reads the state folder's database, and leaves it as it is."""
        with contextlib.closing(sqlite3.connect(f"file:{self.state}/state.db?mode=ro", uri=True)) as db:
            return db.execute(sql).fetchall()

    def disk(self):
        return sum(path.stat().st_size for path in self.state.iterdir())


def dense_weights(snapshot, width=None):
    """Weights and bias: a vector and a number for a binary model, else a column for each class."""
    indices = np.frombuffer(snapshot["indices"], "<u4")
    columns = len(snapshot["bias"])
    theta = np.zeros((width or int(indices.max(initial=0)) + 1, columns))
    theta[indices] = np.frombuffer(snapshot["weights"], "<f8").reshape(-1, columns)
    return (theta[:, 0], snapshot["bias"][0]) if columns == 1 else (theta, np.array(snapshot["bias"]))


def raw(array, kind):
    return np.asarray(array, kind).tobytes()


def dense(x, y=None, **more):
    labels = {} if y is None else {"labels": raw(y, "<i4")}
    return {"columns": x.shape[1], "values": raw(x, "<f4"), **labels, **more}


def sparse(x, y=None, **more):
    rows, indices = np.nonzero(x)
    indptr = np.searchsorted(rows, np.arange(len(x) + 1))
    labels = {} if y is None else {"labels": raw(y, "<i4")}
    return {"indptr": raw(indptr, "<u4"), "indices": raw(indices, "<u4"),
            "values": raw(x[rows, indices], "<f4"), **labels, **more}


def scattered(seed, rows, width, each=20):
    """A packed batch of random labels, with `each` features a row spread over `width`."""
    rng = np.random.default_rng(seed)
    indices = rng.integers(0, width // each, (rows, each)) + np.arange(each) * (width // each)
    return {"indptr": raw(np.arange(rows + 1) * each, "<u4"), "indices": raw(indices, "<u4"),
            "values": raw(rng.normal(size=rows * each), "<f4"), "labels": raw(rng.choice([-1, 1], rows), "<i4")}


def stream(seed, rows, width, density=0.5):
    """Rows with zeros in them, and labels that no plane separates."""
    rng = np.random.default_rng(seed)
    x = (rng.normal(size=(rows, width)) * (rng.random((rows, width)) < density)).astype("f4")
    y = np.where(x @ rng.normal(size=width) + rng.normal(size=rows) > 0.3, 1, -1)
    return x, y


def libsvm(x, y):
    pairs = (" ".join(f"{i}:{value:.9g}" for i, value in enumerate(row) if value) for row in x)
    return "".join(f"{label} {features}\n" for label, features in zip(y, pairs))
