"""The figures of docs/health.md: alarms, shadows, min_precision and forgetting, at full size."""

import random
import tempfile
from pathlib import Path

import numpy as np
import percept
from breakages import TABLES, breakages, classes_of, first_alarms, named_table, serve_and_label, with_field
from ever_new_ids import batch_of_ids
from harness import Daemon, wait_for
from report import heading, row

SHUFFLES = 10
LABELS = {"adult": ">50K", "magic": "h"}


def shuffles(examples, count=SHUFFLES):
    return (random.Random(seed).sample(examples, len(examples)) for seed in range(count))


def start_anew(daemon, examples, **settings):
    daemon.call("drop")
    daemon.call("create", **{"algorithm": "auto", "classes": classes_of(examples)} | settings)


def cases_of(examples):
    """The usual ones, on the first column, and a new unit in each of the other columns of numbers."""
    cases = breakages(examples, "c1")
    for name, value in examples[0]["x"].items():
        if isinstance(value, float) and name != "c1":
            cases[f"{name} grows 100 times"] = with_field(examples, name, lambda value: value * 100), {("unit", name)}
    return cases


def table_alarms(daemon, data):
    heading(f"Rows until every alarm that is called for has come, of {SHUFFLES} shuffles", "Table", "What happens",
            "Median", "Most", "Missed in 2,000")
    for name in LABELS:
        delays = {}
        for examples in shuffles(named_table(data, name)):
            half = len(examples) // 2
            start_anew(daemon, examples)
            daemon.call("learn", examples=examples[:half])
            daemon.call("save", tag="good")
            for title, (broken, wanted) in cases_of(examples[half:half + 2000]).items():
                daemon.call("rollback", tag="good")
                found = first_alarms(daemon, broken)
                delays.setdefault(title, []).append(max(found.get(key, {"rows": np.inf})["rows"] for key in wanted))
        for title, rows in delays.items():
            row(name, title, f"{np.median(rows):.0f}", f"{max(rows):.0f}", rows.count(np.inf))


def table_quiet(daemon, data):
    heading(f"Alarms in {SHUFFLES} clean shuffles", "Table", "Learned at once", "Labels 1,000 rows late")
    for name in TABLES:
        counts = [0, 0]
        for examples in shuffles(named_table(data, name)):
            start_anew(daemon, examples)
            counts[0] += len(first_alarms(daemon, examples, step=50))
            start_anew(daemon, examples)
            logged = daemon.log().count("alarm for")
            serve_and_label(daemon, examples, 1000)
            counts[1] += daemon.log().count("alarm for") - logged
        row(name, *counts)


def verdicts_while_learning(daemon, batches):
    for fields in batches:
        daemon.call("learn", **fields)
        yield daemon.call("stats", model="shadow")["comparison"]["verdict"]


def alike_halves(seed, rows, step):
    """Two fields that each say as much of the label."""
    rng = np.random.default_rng(seed)
    for _ in range(rows // step):
        y = rng.integers(0, 2, step).astype("<i4")
        yield {"packed": {"x": {name: (y + rng.normal(size=step)).astype("<f4").tobytes() for name in "ab"},
                          "labels": y.tobytes()}}


def table_shadows(daemon, data):
    heading("Shadows, looked at every 100 rows", "Pair", "Result")
    for algorithm in ("auto", "perceptron"):
        called = 0
        for seed in range(200):
            daemon.call("drop")
            daemon.call("create", algorithm=algorithm, roles={"a": "number", "b": "ignored"})
            daemon.call("create", model="shadow", shadows="default", algorithm=algorithm,
                        roles={"a": "ignored", "b": "number"})
            called += set(verdicts_while_learning(daemon, alike_halves(seed, 10_000, 100))) != {"undecided"}
            daemon.call("drop", model="shadow")
        row(f"Two equally good models of `{algorithm}`", f"called different in {called} of 200 runs of 10,000 rows")
    for other in ("perceptron", "logistic"):
        needed = []
        for examples in shuffles(named_table(data, "adult")):
            start_anew(daemon, examples, algorithm=other)
            daemon.call("create", model="shadow", shadows="default", algorithm="auto")
            steps = range(0, len(examples), 100)
            verdicts = verdicts_while_learning(daemon, ({"examples": examples[k:k + 100]} for k in steps))
            needed.append(next((k + 100 for k, verdict in zip(steps, verdicts) if verdict == "better"), np.inf))
            daemon.call("drop", model="shadow")
        row(f"`auto` shadows `{other}` on adult", f"better after {min(needed):.0f} to {max(needed):.0f} rows")


def table_precision(daemon, data):
    heading(f"min_precision 0.9 over the last half, in {SHUFFLES} shuffles", "Table", "Labels late by",
            "Precision", "Recall")
    for name, positive in LABELS.items():
        for delay in (0, 2000):
            precisions, recalls = [], []
            for examples in shuffles(named_table(data, name)):
                start_anew(daemon, examples, min_precision=0.9)
                half = len(examples) // 2
                flagged = np.array(serve_and_label(daemon, examples, delay)[half:]) == positive
                actual = np.array([example["y"] == positive for example in examples[half:]])
                precisions.append(actual[flagged].mean())
                recalls.append(flagged[actual].mean())
            row(name, delay, f"{min(precisions):.3f} to {max(precisions):.3f}", f"{np.mean(recalls):.2f}")


def own_memory():
    return 4096 * int(Path("/proc/self/statm").read_text().split()[1])


def table_forgetting(*_):
    heading("Ever-new ids beside 1,000 useful features, with `auto` on disk", "max_features", "Rows", "Model (MiB)",
            "Daemon (MiB)", "Folder (MiB)", "Replica's process (MiB)", "Log loss")
    for limit in (100_000, None):
        with tempfile.TemporaryDirectory() as home, Daemon(home, "--max-memory", "4G").start() as daemon:
            daemon.call("create", algorithm="auto", max_features=limit)
            replica = percept.Replica(daemon.address) if limit else None
            for number in range(1, 1001):
                version = daemon.call("learn", packed=batch_of_ids(number, 10_000))["version"]
                if number not in (100, 300, 1000):
                    continue
                wait_for(lambda: replica is None or replica.version == version)
                stats = daemon.call("stats")
                sizes = [f"{size / 2**20:.0f}" for size in (stats["memory_bytes"], daemon.memory(), daemon.disk())]
                row(limit, f"{number * 10_000:,}", *sizes, f"{own_memory() / 2**20:.0f}" if replica else "",
                    f"{stats['lifetime']['log_loss']:.5f}")


TABLES_OF_HEALTH = {"alarms": table_alarms, "quiet": table_quiet, "shadows": table_shadows,
                    "precision": table_precision, "forgetting": table_forgetting}
