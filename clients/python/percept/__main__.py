import argparse
import csv
import sys
from pathlib import Path

from ._client import Client
from ._errors import Error


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m percept")
    plot = parser.add_subparsers(required=True, dest="verb").add_parser(
        "plot", help="draw learning curves and decision boundaries",
        description="Follows live models, and draws their recent error, and with --points their decision boundaries.")
    plot.add_argument("--address", help="of the daemon ($PERCEPT_ADDRESS, else tcp://127.0.0.1:7410)")
    plot.add_argument("--model", action="append", help="repeatable (all that have learned)")
    plot.add_argument("--points", type=Path, metavar="FILE",
                      help="labelled rows of two features: LIBSVM, or a .csv whose last column is the label")
    plot.add_argument("--output", type=Path, metavar="FILE", help="a .png or .gif to write (a live window)")
    plot.add_argument("--frames", type=int, default=100, help="how many looks at the models a file is made of (100)")
    plot.add_argument("--interval", type=float, default=0.1, metavar="SECONDS", help="between two looks (0.1)")
    args = parser.parse_args()
    if args.output and args.output.suffix.lower() not in (".png", ".gif"):
        plot.error("--output must end in .png or .gif")
    if args.frames < 1 or args.interval <= 0:
        plot.error("--frames and --interval must be above 0")
    return args


def main() -> None:
    args = parse()
    try:
        from . import _plot, _points
    except ModuleNotFoundError as error:
        sys.exit(f"percept: pictures need matplotlib, the extra percept[plot]: {error}")
    try:
        points = _points.read_points(args.points) if args.points else None
        with Client(args.address) as client:
            _plot.plot(client, args.model, points, args.output, args.frames, args.interval)
    except (Error, OSError, csv.Error) as error:
        sys.exit(f"percept: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


main()
