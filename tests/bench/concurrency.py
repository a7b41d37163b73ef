"""Predictions during long work, and two models on two threads."""

import threading
import time

import msgpack
import numpy as np
import zmq
from harness import dense, unpack
from report import heading, row
from rig import daemon, finish, start


def spread_in_ms(times):
    return [1000 * figure for figure in (*np.percentile(times, [50, 99]), max(times))]


def trips_until(started, request, done):
    """Round trips with a pause between them, as from an application that has other things to do."""
    socket, frame, times = started.socket(zmq.DEALER), msgpack.packb(request), []
    while not done():
        begin = time.perf_counter()
        socket.send(frame)
        socket.recv(copy=False)
        times.append(time.perf_counter() - begin)
        time.sleep(0.005)
    return times


def time_long_request():
    """One megabyte that takes seconds: 2,048 rows of 128 features into 4,096 classes of `auto`."""
    rng = np.random.default_rng(1)
    x = rng.normal(size=(2048, 128))
    with daemon() as started:
        started.call("create", model="wide", algorithm="auto", classes=list(range(4096)))
        started.call("learn", model="wide", packed=dense(x[:1], [0]))
        started.call("learn", packed=dense(x, rng.choice([-1, 1], len(x))))
        requests = [{"op": "predict", "model": model, "packed": dense(x[:1])} for model in ("wide", "default")]
        end = time.monotonic() + 1
        idle = trips_until(started, requests[0], lambda: time.monotonic() > end)

        loader, learned, trips = started.socket(zmq.DEALER, rcvtimeo=600_000), threading.Event(), {}

        def ask(request):
            trips[request["model"]] = trips_until(started, request, learned.is_set)

        askers = [threading.Thread(target=ask, args=[request]) for request in requests]
        begin = time.perf_counter()
        loader.send(msgpack.packb({"op": "learn", "model": "wide", "packed": dense(x, rng.integers(0, 4096, len(x)))}))
        for asker in askers:
            asker.start()
        assert unpack(loader.recv())["learned"] == len(x)
        spent = time.perf_counter() - begin
        learned.set()
        for asker in askers:
            asker.join()
    return [spent, *spread_in_ms(idle), *spread_in_ms(trips["wide"]), *spread_in_ms(trips["default"])]


def long_request(rig):
    ((spent, *times),) = rig.in_turn(time_long_request)
    heading(f"A prediction of 128 features, in milliseconds. The long request takes {spent:.0f} s", "", "Median",
            "99th percentile", "Longest")
    for index, title in enumerate(["The model of 4,096 classes, idle", "The same, while it learns", "Another model"]):
        row(title, *(f"{figure:.2f}" for figure in times[3 * index:3 * index + 3]))


def time_two_models(rig, thread_count):
    with daemon("--in-memory", "--threads", thread_count) as started:
        for name in "ab":
            started.call("create", model=name, algorithm="auto")
        loaders = [start(started.address, "driver", "paced", rig.file("dense", "bin"), name) for name in "ab"]
        for loader in loaders:
            loader.stdout.readline()
        for loader in loaders:
            loader.stdin.write(b"\n")
            loader.stdin.flush()
        spent = max(finish(loader) for loader in loaders)
        assert started.examples("a") == started.examples("b") == rig.rows
    return spent


def threads(rig):
    one, two = rig.in_turn(lambda: time_two_models(rig, 1), lambda: time_two_models(rig, 2))
    heading("Two `auto` models on `dense`, in memory, in millions a second", "One thread", "Two threads", "Ratio")
    row(f"{2 * rig.rows / one / 1e6:.2f}", f"{2 * rig.rows / two / 1e6:.2f}", f"{one / two:.2f}×")
