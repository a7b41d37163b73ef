"""`forest` on disk: its rate beside River's forest, its replica, and what ten times the examples cost."""

import time

import numpy as np
import peers
from curved_streams import ring
from harness import dense
from public_sets import table_examples
from report import heading, row
from rig import daemon, run, seconds, trips_during
from scaling import cost
from workloads import Workload

BATCH = 1000


def time_table(path):
    with daemon() as started:
        return seconds(lambda: started.cli("learn", path, "--algorithm", "forest"))


def replica_and_trip(rig, examples):
    x = np.array([list(example["x"].values()) for example in examples], "<f4")
    y = np.array([1 if example["y"] == examples[0]["y"] else -1 for example in examples], "<i4")
    rows, columns = np.nonzero(x)
    path = rig.folder / "magic.bin"
    Workload("magic", x.shape[1], np.searchsorted(rows, np.arange(len(x) + 1)).astype("<u4"), columns.astype("<u4"),
             x[rows, columns], y).write_arrays(path)
    with daemon("--algorithm", "forest") as started:
        started.call("learn", packed=dense(x, y))
        assert started.call("stats")["forest"]["serves"]
        trip = trips_during(started.address, path, lambda: time.sleep(1))[0]
        return trip, run(started.address, "probe", "replica", path)[0]


def cost_and_memory(rows):
    """Processor seconds an example, the daemon's resident memory, and the size of its folder."""
    with daemon("--algorithm", "forest") as started:
        batches = (dense(*ring(2 * seed, BATCH, 10, noise=0.1)) for seed in range(rows // BATCH))
        spent = cost(started, lambda: [started.call("learn", packed=packed) for packed in batches])
        return spent / rows, started.call("stats")["memory_bytes"], started.memory(), started.disk()


def forest(rig):
    heading("`forest` on disk, on ten columns with 10% of the labels flipped", "Examples", "Processor time for each",
            "The model", "The daemon", "State folder")
    sizes = [max(rig.rows // 10, BATCH) * times for times in (1, 10, 30)]
    for rows, (each, *memory) in zip(sizes, rig.in_turn(*(lambda rows=rows: cost_and_memory(rows) for rows in sizes))):
        row(f"{rows:,}", f"{each * 1e6:.1f} µs", *(f"{size / 2**20:.1f} MiB" for size in memory))
    path = rig.data / "tables/magic.csv.gz"
    if not path.exists():
        print(f"\nThere is no {path}; see --data.")
        return
    examples = table_examples(rig.data, "magic")
    own, river, (trip, scoring) = rig.in_turn(lambda: time_table(path), lambda: peers.river_forest(examples),
                                              lambda: replica_and_trip(rig, examples))
    print(f"\n`percept learn` teaches it magic at {len(examples) / own:,.0f} rows a second.")
    if river is not None:
        print(f"River's forest learns {len(examples) / river[1]:,.0f}, so that is {river[1] / own:.0f}× its rate.")
    print(f"A replica scores a row in {scoring * 1e6:.2f} µs, 1/{trip / scoring:.0f} of a round trip of "
          f"{trip * 1e6:.0f} µs.")
