"""Speed beside scikit-learn and Vowpal Wabbit: each measure runs in turn with its peers, and medians are printed."""

import argparse
import os

import latency
import peers
import scaling
import throughput
from harness import TOOLS
from rig import Rig

PARTS = [throughput.packed, throughput.auto, throughput.text, latency.latency, latency.pauses, latency.rescale,
         scaling.scaling, scaling.cluster]


def main():
    names = [part.__name__ for part in PARTS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", action="append", choices=names, help="repeatable")
    args = parser.parse_args()
    peers.rerun_among_peers()
    os.environ["PATH"] += f":{TOOLS}"
    print(f"{args.rows:,} rows; medians of {args.repeats}; {os.cpu_count()} cores")
    for part in PARTS:
        if part.__name__ in (args.only or names):
            part(Rig(args.rows, args.repeats))


if __name__ == "__main__":
    main()
