"""Very many keys that wait on disk: their memory, a start with them, and their labels through kills."""

import random
import time

import msgpack
import numpy as np
import zmq
from harness import raw, unpack
from report import heading, row
from rig import daemon

COLUMNS, BATCH, IN_FLIGHT = 20, 2000, 4
KEYS_PER_ROW = 10  # of --rows
LABELS_PER_KILL, KILLS = 40_000, 5


def keyed_batches(count):
    """Five numbers and fifteen categories. The cells repeat from batch to batch, and the keys do not."""
    rng = np.random.default_rng(1)
    tables = [{f"c{k}": raw(rng.normal(size=BATCH), "<f4") if k < 5
               else "".join(f"v{value}\0" for value in rng.zipf(1.3, BATCH).tolist()) for k in range(COLUMNS)}
              for _ in range(20)]
    for first in range(0, count, BATCH):
        keys = [f"payment-{key}" for key in range(first, first + BATCH)]
        yield {"op": "predict", "packed": {"x": tables[first // BATCH % len(tables)], "keys": keys}}


def send_all(started, requests):
    """Returns the seconds that it took."""
    begin, in_flight = time.perf_counter(), 0
    with started.socket(zmq.DEALER) as client:
        for request in requests:
            client.send(msgpack.packb(request))
            if (in_flight := in_flight + 1) == IN_FLIGHT:
                in_flight -= unpack(client.recv())["ok"]
                assert in_flight < IN_FLIGHT
        assert all(unpack(client.recv())["ok"] for _ in range(in_flight))
    return time.perf_counter() - begin


def label_through_kills(started, count):
    """Keys are taken at random. Each share of the labels is cut off by a kill, and is then sent again whole."""
    rng, starts, spent = random.Random(1), [], 0
    keys = rng.sample(range(count), min(count, KILLS * LABELS_PER_KILL))
    requests = [{"op": "label", "examples": [{"key": f"payment-{key}", "y": key % 2} for key in keys[at:at + 100]]}
                for at in range(0, len(keys), 100)]
    for share in np.array_split(requests, KILLS):
        cut = rng.randrange(len(share) // 2, len(share))
        spent += send_all(started, share[:cut]) * len(share) / cut
        started.socket(zmq.DEALER).send(msgpack.packb(share[cut]))
        started.kill()
        begin = time.perf_counter()
        started.start().call("stats")
        starts.append(time.perf_counter() - begin)
        send_all(started, share)
    stats = started.call("stats")
    assert stats["examples"] + stats["keys"]["held"] == stats["keys"]["labelled"] == len(keys), stats["keys"]
    assert stats["keys"]["waiting"] == count - len(keys) and stats["keys"]["unknown"] == 0
    return len(keys) / spent, max(starts)


def waiting_keys(rig):
    heading(f"Keys of {COLUMNS} columns that wait 30 days", "Keys", "Taken a second", "Most memory", "State folder",
            "Slowest start", "Labels a second")
    for count in (KEYS_PER_ROW * rig.rows // 10, KEYS_PER_ROW * rig.rows):
        with daemon() as started:
            started.call("create", key_seconds=30 * 86400)
            spent = send_all(started, keyed_batches(count))
            memory, folder = started.memory("VmHWM"), started.disk()
            label_rate, start = label_through_kills(started, count)
            memory = max(memory, started.memory("VmHWM"))
        row(f"{count:,}", f"{count / spent:,.0f}", f"{memory / 2**20:.0f} MiB", f"{folder / 2**20:,.0f} MiB",
            f"{start:.2f} s", f"{label_rate:,.0f}")
