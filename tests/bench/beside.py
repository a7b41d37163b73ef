"""The figures of docs/performance.md for this build and for another, measured in turn."""

import time

import latency
import scaling
import throughput
import workloads
from harness import BUILD, DEFINING
from report import heading, row
from rig import daemon, median, run, trips_during, using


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


PARTS = [learning, waiting, growing]


def compare(rig, part, other):
    heading(f"{part.__name__.capitalize()}; less is better", "", other.parent.name, "This build", "Ratio")
    for titles, measure in part(rig):
        results = {other: [], BUILD: []}
        for round_number in range(rig.repeats):
            for build in list(results)[::-1 if round_number % 2 else 1]:
                with using(build):
                    results[build].append(measure())
        for title, theirs, ours in zip(titles, median(results[other]), median(results[BUILD])):
            row(title, f"{theirs:.3f}", f"{ours:.3f}", f"{ours / theirs:.2f}×" if theirs else "-")
