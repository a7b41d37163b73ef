"""The figures of docs/performance.md for this build and for another, measured in turn."""

import statistics
import time

import latency
import msgpack
import numpy as np
import recommended
import scaling
import throughput
import workloads
import zmq
from harness import BUILD, DEFINING, raw, scattered, unpack
from report import heading, row
from rig import daemon, run, summarise, trips_during, using


def learning(rig):
    for name in workloads.NAMES:
        path = rig.file(name, "bin")
        for algorithm in [*DEFINING, "auto"]:
            yield [f"{name}, {algorithm}, alone (s)"], lambda: [run("", "driver", "memory", path, algorithm)]
            yield [f"{name}, {algorithm}, durable (s)"], lambda: [throughput.time_daemon(
                rig, algorithm, lambda d: run(d.address, "driver", "socket", path, "default"))]
    yield ["One example a message (s)"], lambda: [throughput.time_daemon(
        rig, "average", lambda d: run(d.address, "probe", "push", rig.file("news", "bin")))]
    yield ["`percept learn news.svm` (s)"], lambda: [throughput.time_daemon(
        rig, "average", lambda d: throughput.time_command(d, rig.file("news", "svm")))]


def time_many_classes():
    """The median round trips for one row and for 100, of 20 features each, among 1,000 classes of `auto`."""
    with daemon("--algorithm", "auto") as started:
        started.call("create", classes=list(range(1000)))
        started.call("learn", packed=scattered(0, 3000, 1000) | {"labels": raw(np.arange(3000) % 1000, "<i4")})
        socket = started.socket(zmq.DEALER)

        def trip(seed, rows):
            packed = {name: array for name, array in scattered(seed, rows, 1000).items() if name != "labels"}
            frame = msgpack.packb({"op": "predict", "packed": packed})
            begin = time.perf_counter()
            socket.send(frame)
            reply = socket.recv()
            spent = time.perf_counter() - begin
            assert unpack(reply)["ok"]
            return spent

        return in_ms([statistics.median(trip(seed, rows) for seed in range(100)) for rows in (1, 100)])


def files(rig):
    for title, paths in (("table.csv", recommended.table_files(rig)),
                         ("A fifth as many rows", recommended.short_table_files(rig)),
                         ("banking77 ten times over", recommended.intent_files(rig))):
        if paths:
            yield [f"{title}, auto (s)"], lambda: recommended.time_file(paths[0])[:1]
    yield ["A prediction among 1,000 classes (ms)", "100 of them (ms)"], time_many_classes


def spreads(*titles):
    return [f"{title}, {figure} (ms)" for title in titles for figure in ("median", "99th percentile", "longest")]


def in_ms(*times):
    return [1000 * figure for figures in times for figure in figures]


def round_trips(rig):
    path = rig.file("news", "bin")
    with daemon() as started:
        run(started.address, "driver", "socket", path, "default")
        actions = (lambda: time.sleep(1), lambda: run(started.address, "driver", "socket", path, "default"),
                   lambda: run(started.address, "probe", "push", path))
        trips = [trips_during(started.address, path, action) for action in actions]
        scoring, *fresh = run(started.address, "probe", "replica", path)
    return [*in_ms(*trips, fresh), scoring * 1e6]


def waiting(rig):
    titles = spreads("Idle", "In a flood of batches", "In a flood of pushes", "Showing in a replica")
    yield [*titles, "A replica's score (µs)"], lambda: round_trips(rig)
    yield spreads(*latency.PAUSES), lambda: in_ms(*latency.time_pauses(rig, 1))
    yield spreads("During a rescale"), lambda: in_ms(latency.time_rescale(rig, 1))


def growing(rig):
    yield ["Processor time an example (µs)"], lambda: [1e6 * scaling.per_example(rig, 1)]
    yield ["Processor time a model (µs)"], lambda: [1e6 * scaling.per_model(10_000)]
    yield ["Processor time a subscriber (µs)"], lambda: [1e6 * scaling.per_subscriber(200)]
    yield ["Processor time a subscription (µs)"], lambda: [1e6 * scaling.per_subscription(10_000)]
    yield ["Idle (MiB)", "Idle for 10 s (ms)", "Start with 10,000 models (s)", "10,000 models (MiB)"], scaling.at_rest
    yield ["A cluster, for each example (µs)"], lambda: [1e6 / scaling.time_cluster(rig)[0]]


PARTS = [learning, files, waiting, growing]
BEST_OF = [learning, files]  # the others give medians


def compare(rig, part, other):
    heading(f"{part.__name__.capitalize()}; less is better", "", other.parent.name, "This build", "Ratio")
    for titles, measure in part(rig):
        results = {other: [], BUILD: []}
        for round_number in range(rig.repeats):
            for build in list(results)[::-1 if round_number % 2 else 1]:
                with using(build):
                    results[build].append(measure())
        summary = min if part in BEST_OF else statistics.median
        for title, theirs, ours in zip(titles, summarise(results[other], summary), summarise(results[BUILD], summary)):
            row(title, f"{theirs:.3f}", f"{ours:.3f}", f"{ours / theirs:.3f}×" if theirs else "-")
