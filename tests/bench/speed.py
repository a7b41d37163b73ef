"""Speed beside scikit-learn and Vowpal Wabbit: each measure runs in turn with its peers."""

import argparse
import os
from pathlib import Path

import beside
import choice
import concurrency
import forest
import keys
import latency
import lockstep
import peers
import recommended
import scaling
import throughput
import web
from harness import ROOT, TOOLS
from rig import Rig

PARTS = [recommended.auto, recommended.tables, recommended.disk, recommended.keyed, keys.waiting_keys, choice.choice,
         forest.forest, throughput.packed, throughput.text, latency.latency, web.http, latency.pauses,
         concurrency.long_request, concurrency.threads, scaling.scaling, scaling.cluster]


def main():
    names = [part.__name__ for part in PARTS + beside.PARTS] + ["lockstep"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", action="append", choices=names, help="repeatable")
    parser.add_argument("--beside", type=Path, metavar="BUILD", help="compare with another checkout's build folder")
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data", help="the folder of the data sets")
    args = parser.parse_args()
    peers.rerun_among_peers()
    os.environ["PATH"] += f":{TOOLS}"
    print(f"{args.rows:,} rows; {args.repeats} runs of each; {os.cpu_count()} cores")
    for part in beside.PARTS if args.beside else PARTS:
        if part.__name__ not in (args.only or names):
            continue
        if args.beside:
            beside.compare(Rig(args.rows, args.repeats, args.data), part, args.beside.resolve())
        else:
            part(Rig(args.rows, args.repeats, args.data))
    if args.beside and "lockstep" in (args.only or names):
        lockstep.lockstep(Rig(args.rows, args.repeats, args.data), args.beside.resolve())


if __name__ == "__main__":
    main()
