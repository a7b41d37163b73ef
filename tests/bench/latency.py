"""Round trips, replicas and pauses."""

import subprocess
import time

import numpy as np
import percept
from harness import PERCEPT
from report import heading, row
from rig import daemon, run, stand_in, trips_during

WEIGHTS = 2**24
PAUSES = ["Left alone", "Committed and folded", "Exported", "Published"]


def in_ms(times):
    return [f"{1000 * figure:.3f}" for figure in times]


def latency(rig):
    path = rig.file("news", "bin")
    with daemon() as started, stand_in("echo") as echo:
        def flood(*words):
            return lambda: trips_during(started.address, path, lambda: run(started.address, *words))

        run(started.address, "driver", "socket", path, "default")
        bare, idle, (scoring, *fresh), packed, pushed = rig.in_turn(
            lambda: trips_during(echo, path, lambda: time.sleep(1)),
            lambda: trips_during(started.address, path, lambda: time.sleep(1)),
            lambda: run(started.address, "probe", "replica", path),
            flood("driver", "socket", path, "default"), flood("probe", "push", path))
    heading("One `news` row, in milliseconds", "", "Median", "99th percentile", "Longest")
    row("A bare ZeroMQ echo", *in_ms(bare))
    row("A prediction, idle", *in_ms(idle))
    row("A prediction, in a flood of packed batches", *in_ms(packed))
    row("A prediction, in a flood of pushes", *in_ms(pushed))
    row("From sending an example to its showing in a replica", *in_ms(fresh))
    print(f"\nAn idle prediction takes {idle[0] / bare[0]:.2f}× the echo. A replica scores the row in "
          f"{scoring * 1e6:.3f} µs, {idle[0] / scoring:.0f}× faster than that round trip.")


def touch_all(client, y, features=4096):
    """Changes every weight, in messages of a usual size."""
    from scipy.sparse import csr_matrix

    indptr = np.arange(0, WEIGHTS + 1, features)
    client.learn(csr_matrix((np.ones(WEIGHTS, "f4"), np.arange(WEIGHTS), indptr)), np.full(len(indptr) - 1, y))


def time_pauses(rig, repeats):
    with daemon("--algorithm", "ftrl") as started, percept.Client(started.address) as client:
        def during(action):
            return lambda: trips_during(started.address, rig.file("news", "bin"), action)

        def publish():
            with client.subscribe() as snapshots:
                assert len(snapshots.receive()["indices"]) == WEIGHTS

        client.create(l1=0)
        touch_all(client, 1)
        actions = [
            lambda: time.sleep(2),
            lambda: [touch_all(client, y) for y in (-1, 1)],
            lambda: subprocess.run([PERCEPT, "export", "-", "--address", started.address], stdout=subprocess.DEVNULL,
                                   check=True),
            publish,
        ]
        return [rig.in_turn(during(action), repeats=repeats)[0] for action in actions]


def time_rescale(rig, repeats):
    with daemon("--algorithm", "pegasos", "--lambda", 10) as started, percept.Client(started.address) as client:
        client.learn(np.ones((1000, 1)), np.ones(1000, int))
        touch_all(client, 1)
        return rig.in_turn(lambda: trips_during(started.address, rig.file("news", "bin"), lambda: (
            touch_all(client, -1), client.learn(np.ones((8000, 1)), np.ones(8000, int)))), repeats=repeats)[0]


def pauses(rig):
    heading("A prediction, in milliseconds, while a model of 2^24 weights is", "", "Median", "99th percentile",
            "Longest")
    for title, times in zip(PAUSES, time_pauses(rig, rig.repeats)):
        row(title, *in_ms(times))
    row("Rescaled by Pegasos", *in_ms(time_rescale(rig, rig.repeats)))
