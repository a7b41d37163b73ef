"""The labelled points that a picture shows."""

import csv
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._errors import BadRequest

MOST_POINTS = 1500
Row = tuple[int, str, dict[Any, str]]


@dataclass
class Points:
    features: list[Any]  # two names or indices
    places: NDArray[np.float64]
    labels: list[str]


def libsvm_rows(lines: list[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if words := line.partition("#")[0].split():
            pairs = (word.partition(":") for word in words[1:])
            yield number, words[0], {int(index) if index.isdigit() else index: value for index, _, value in pairs}


def csv_rows(lines: list[str]) -> Iterator[Row]:
    """The label is the column of that name, or else the last."""
    delimiter = max(";\t,", key=lines[0].count) if lines else ","
    rows = csv.reader(lines, delimiter=delimiter)
    filled = ([cell.strip() for cell in row] for row in rows if "".join(row).strip())
    header: list[str] = next(filled, [])
    names = [name for name in header if name]
    for row in filled:
        cells = dict(zip(header, row))
        label = next((name for name in names if name.lower() == "label"), names[-1])
        yield rows.line_num, cells.get(label, ""), {name: cells.get(name, "").replace(",", ".") or "0"
                                                    for name in names if name != label}


def read_points(path: Path) -> Points:
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = [line for line, _ in zip(file, range(MOST_POINTS))]
    except UnicodeDecodeError:
        raise BadRequest(f"{path} is not UTF-8 text") from None
    rows = list((csv_rows if path.suffix.lower() == ".csv" else libsvm_rows)(lines))
    features = list(dict.fromkeys(feature for _, _, cells in rows for feature in cells))
    if len(features) != 2:
        raise BadRequest(f"{path} has {len(features)} features, and a picture needs two")
    places = []
    for number, _, cells in rows:
        try:
            places.append([float(cells.get(feature, 0)) for feature in features])
        except ValueError as error:
            raise BadRequest(f"{path}:{number}: {error}") from None
        if not all(map(math.isfinite, places[-1])):
            raise BadRequest(f"{path}:{number}: a value is not finite")
    return Points(features, np.array(places), [label for _, label, _ in rows])
