"""Percent wrong in one pass over public data, each row predicted before it is learned, beside Vowpal Wabbit."""

import argparse
import csv
import gzip
import importlib.util
import re
import statistics
import tempfile
from pathlib import Path

import peers
from harness import ALGORITHMS, ROOT, Daemon
from public_sets import SETS, one_pass_error

LOGISTIC = "--loss_function logistic"
VW_SETTINGS = ["", LOGISTIC, f"{LOGISTIC} --ftrl", f"{LOGISTIC} --coin"]


def labels_and_features(name, file):
    """For Vowpal Wabbit: raw numbers, one feature a category, and each distinct lower-cased word."""
    if name in ("a9a", "rcv1_small"):
        return [line.replace("|f", "").split(None, 1) for line in file]
    rows = list(csv.reader(file))
    if name == "ag_news":
        return [(y, " ".join("w" + w for w in sorted(set(re.findall(r"\w+", f"{title} {text}".lower())))))
                for y, title, text in rows]
    if name == "criteo":
        return [(row[1], " ".join(f"{i}:{cell}" if i < 13 else f"c{i}_{cell}"
                                  for i, cell in enumerate(row[2:]) if cell)) for row in rows[1:]]
    return [(row[-1], " ".join(f"{i}:{cell}" for i, cell in enumerate(row[:-1]))) for row in rows[name != "digits":]]


def vw_errors(folder, name):
    from vowpalwabbit import Workspace
    with gzip.open(folder / SETS[name][0], "rt") as file:
        rows = labels_and_features(name, file)
    classes = sorted({float(y) for y, _ in rows})
    codes = [-1, 1] if len(classes) == 2 else range(1, len(classes) + 1)
    for setting in VW_SETTINGS:
        vw = Workspace(f"--quiet -b 22 {setting} " + ("--binary" if len(classes) == 2 else f"--oaa {len(classes)}"))
        for y, features in rows:
            vw.learn(f"{codes[classes.index(float(y))]} | {features.strip()}")
        yield 100 * vw.get_sum_loss() / len(rows)


def show(title, errors):
    print(f"| {title} | " + " | ".join(f"{e:.2f}" for e in [*errors, statistics.mean(errors)]) + " |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data", help="the folder of the data sets")
    folder = parser.parse_args().data
    if missing := [file for file, _ in SETS.values() if not (folder / file).exists()]:
        parser.error(f"{folder} lacks {', '.join(missing)}")
    peers.rerun_among_peers()
    print("| | " + " | ".join(SETS) + " | Mean |\n" + "|---" * (len(SETS) + 2) + "|")
    with tempfile.TemporaryDirectory() as home, Daemon(home, "--in-memory").start() as daemon:
        for algorithm in sorted(ALGORITHMS, key=lambda name: name != "auto"):
            show(f"`{algorithm}`", [one_pass_error(daemon, folder, name, algorithm) for name in SETS])
    if importlib.util.find_spec("vowpalwabbit") is None:
        print("\nVowpal Wabbit is not installed, so it is left out.")
        return
    errors = [list(vw_errors(folder, name)) for name in SETS]
    show(f"{peers.vw_name()}, default", [four[0] for four in errors])
    show("Its best of four, in hindsight", [min(four) for four in errors])


if __name__ == "__main__":
    main()
