"""HTTP, under wrk: beside the same server's health check, and beside ZeroMQ."""

import contextlib
import json
import re
import subprocess
import tempfile
from pathlib import Path

import msgpack
import numpy as np
import zmq
from harness import free_ports
from report import heading, row
from rig import daemon, run, seconds

SECONDS = 3
CONNECTIONS = 16
BATCH = 100
REPORT = '''
function done(summary, latency)
  local errors = summary.errors
  io.write(string.format("figures %f %f %d\\n", summary.requests / summary.duration * 1e6, latency:percentile(50) / 1e6,
                         errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
'''


def examples():
    """Each kind's examples, as they are sent one at a time."""
    rng = np.random.default_rng(1)

    def table_row():
        return {"x": {**{f"amount{k}": round(float(rng.lognormal(3)), 2) for k in range(6)},
                      **{f"field{k}": f"v{rng.zipf(1.5) % 1000}" for k in range(20)}}}

    def message():
        return {"text": " ".join(f"word{rank % 20000}" for rank in rng.zipf(1.3, 20))}

    kinds = {"6 numbers and 20 categories": table_row, "A text of 20 words": message}
    return {name: [make() for _ in range(2000)] for name, make in kinds.items()}


def wrk(url, connections, body=None):
    """Requests a second, and the median seconds for one, on connections that are kept alive."""
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(REPORT + (f'wrk.method = "POST"\nwrk.body = [==[{json.dumps(body)}]==]\n' if body else ""))
        script.flush()
        printed = subprocess.run(["wrk", "-t1", f"-c{connections}", f"-d{SECONDS}s", "-s", script.name, url],
                                 capture_output=True, text=True, check=True).stdout
    rate, median_s, failures = map(float, re.search(r"figures (.*)", printed)[1].split())
    assert failures == 0, printed
    return rate, median_s


@contextlib.contextmanager
def served():
    port = free_ports(1)
    with daemon("--http", f"127.0.0.1:{port}", "--algorithm", "auto") as started:
        yield started, f"http://127.0.0.1:{port}"


def labelled(rows):
    return [{**example, "y": k % 2} for k, example in enumerate(rows)]


def time_predictions(rig, rows):
    with served() as (started, url):
        started.call("learn", examples=labelled(rows))
        request = Path(started.folder) / "request"
        request.write_bytes(msgpack.packb({"op": "predict", **rows[0]}))
        predict = f"{url}/v1/models/default/predict"
        return rig.in_turn(lambda: wrk(f"{url}/healthz", CONNECTIONS)[0], lambda: wrk(predict, CONNECTIONS, rows[0])[0],
                           lambda: wrk(predict, 1, rows[0])[1],
                           lambda: run(started.address, "probe", "repeat", request)[0])


def time_learning(rig, rows):
    """Requests a second over HTTP and over ZeroMQ, each with as many in flight as there are connections."""
    body, count = {"examples": labelled(rows[:BATCH])}, 5000
    message = msgpack.packb({"op": "learn", **body})
    with served() as (started, url), started.socket(zmq.DEALER) as client:
        def over_zeromq():
            for k in range(count + CONNECTIONS):
                if k >= CONNECTIONS:
                    assert b"learned" in client.recv()
                if k < count:
                    client.send(message)

        return rig.in_turn(lambda: wrk(f"{url}/v1/models/default/learn", CONNECTIONS, body)[0],
                           lambda: count / seconds(over_zeromq))


def http(rig):
    heading(f"Single predictions from `auto` over HTTP, on {CONNECTIONS} connections and on one", "Example",
            "A second", "Against `/healthz`", "Idle, in µs", "Against ZeroMQ")
    for name, rows in examples().items():
        health, rate, idle_s, zeromq_s = time_predictions(rig, rows)
        row(name, f"{rate:,.0f}", f"{rate / health:.2f}×", f"{idle_s * 1e6:.0f}", f"{idle_s / zeromq_s:.2f}×")
    heading(f"Durable learning over HTTP, {BATCH} examples a request", "Example", "A second", "Against ZeroMQ")
    for name, rows in examples().items():
        rate, zeromq = time_learning(rig, rows)
        row(name, f"{rate * BATCH:,.0f}", f"{rate / zeromq:.2f}×")
