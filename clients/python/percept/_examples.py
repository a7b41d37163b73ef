"""What a caller has, as the fields of requests of a good size."""

import numbers
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._columns import Table, size_of_cell
from ._errors import BadRequest
from ._link import Fields
from ._values import is_missing, without_missing

PACKED_VALUES = 1 << 16
MOST_ROWS = 1024  # so that a reply fits the limit on scores, however many the classes
MOST_EXPLAINED_ROWS = 256  # these two do the same for the limits on a reply's size and on the work of explaining
MOST_RANKS = 1 << 18
MAP_BYTES = 1 << 18


@dataclass
class Examples:
    """`rows` is a 2-D array of numbers, a CSR matrix, a Table, or a list of maps with `x` and `text`."""

    rows: Any
    count: int
    single: bool

    def column(self, values: Any, name: str) -> Any:
        """An entry for each example, from what was given beside them."""
        if values is None:
            return None
        if isinstance(values, str) or not hasattr(values, "__len__"):
            return [values] * self.count if self.single or name == "weight" else self.column([values], name)
        if hasattr(values, "__array__"):
            values = np.asarray(values)
        elif isinstance(values, Sequence):
            values = list(values)
        else:  # list() would give a dict's keys, and a set in no order
            values = [values[i] for i in range(len(values))]
        if getattr(values, "ndim", 1) != 1 or len(values) != self.count:
            raise BadRequest(f"{name} has the shape {np.shape(values)}, but there are {self.count} examples")
        return values

    def messages(self, y: Any = None, weight: Any = None, key: Any = None,
                 most_rows: int = MOST_ROWS) -> Iterator[Fields]:
        given = {"y": y, "weight": weight, "key": key}
        columns = {name: self.column(values, name) for name, values in given.items() if values is not None}
        if y is not None:
            check_labels(columns["y"])
        if isinstance(self.rows, list):
            return map_messages(self.rows, columns, most_rows)
        return packed_messages(self.rows, columns, most_rows)


def rows_a_prediction(explain: bool | int, top: int | None) -> int:
    ranked = MOST_RANKS // top if isinstance(top, int) and 0 < top <= MOST_RANKS else MOST_ROWS
    return min(MOST_EXPLAINED_ROWS if explain else MOST_ROWS, ranked)


def check_labels(labels: Any) -> None:
    """Names the first missing label by its place among them all, before any part of them is sent."""
    if getattr(labels, "dtype", np.dtype(object)).kind in "biuU":
        return
    try:
        distinct = set(labels.tolist() if isinstance(labels, np.ndarray) else labels)
    except TypeError:
        return  # they are no labels at all, which is said when they are sent
    if any(map(is_missing, distinct)):
        place = next(i for i, label in enumerate(labels) if is_missing(label))
        raise BadRequest(f"the label of example {place}: it must be an integer, a string or a finite number, "
                         f"not {'nil' if labels[place] is None else labels[place]}")


def as_map(row: Any) -> Fields:
    if isinstance(row, str) or is_missing(row):
        return {"text": row if isinstance(row, str) else ""}
    if isinstance(row, Mapping):
        return {"x": without_missing(row)}
    return {"x": row}


def is_named_row(x: Any) -> bool:
    """Whether it is a Series taken across a DataFrame, and not a column of texts."""
    return (hasattr(x, "iloc") and all(isinstance(name, str) for name in x.index)
            and not (isinstance(x.name, str) and all(isinstance(value, str) or is_missing(value) for value in x)))


def read_rows(x: Any) -> Examples:
    if hasattr(x, "tocsr"):
        matrix = x.reshape(1, -1).tocsr() if x.ndim == 1 else x.tocsr()
        return Examples(matrix, matrix.shape[0], matrix.shape[0] == 1)
    if hasattr(x, "columns"):
        return Examples(Table.of_frame(x), len(x), False)
    if is_named_row(x):
        x = x.to_dict()
    if isinstance(x, (str, Mapping)):
        return Examples([as_map(x)], 1, True)
    x = np.asarray(x) if hasattr(x, "__array__") else list(x)
    first = next((row for row in x if not is_missing(row)), None)
    if (len(x) == 0 and np.ndim(x) == 1) or isinstance(first, (str, Mapping)):
        return Examples([as_map(row) for row in x], len(x), False)
    try:
        array = np.asarray(x, x.dtype if isinstance(x, np.ndarray) and x.dtype.kind in "biuf" else float)
    except (TypeError, ValueError) as error:
        raise BadRequest(f"x is not rows of numbers, dicts or texts: {error}") from None
    if array.ndim > 2 or array.shape[-1] == 0:
        raise BadRequest(f"x has the shape {array.shape}, which is not rows of features")
    return Examples(np.atleast_2d(array), len(np.atleast_2d(array)), array.ndim == 1)


def read_examples(x: Any, text: Any = None) -> Examples:
    if x is None and text is None:
        raise BadRequest("give x, text or both")
    examples = read_rows(text if x is None else x)
    if x is not None and text is not None:
        if hasattr(examples.rows, "tocsr"):
            raise BadRequest("text cannot go with a sparse matrix")
        if isinstance(examples.rows, Table):
            examples.rows.add_text(examples.column(text, "text"))
            return examples
        maps = examples.rows if isinstance(examples.rows, list) else map(as_map, examples.rows)
        examples.rows = [row if is_missing(words) else {**row, "text": words}
                         for row, words in zip(maps, examples.column(text, "text"))]
    return examples


def map_messages(rows: list[Fields], columns: dict[str, Any], most_rows: int) -> Iterator[Fields]:
    part: list[Fields] = []
    size = 0
    for i, row in enumerate(rows):
        part.append({**row, **{name: values[i] for name, values in columns.items()}})
        size += sum(map(size_of_cell, row.values()))
        if size >= MAP_BYTES or len(part) == most_rows:
            yield {"examples": part}
            part, size = [], 0
    if part or not rows:
        yield {"examples": part}


def raw(array: Any, kind: str) -> memoryview:
    with np.errstate(over="ignore"):  # the daemon names a value that is not finite
        return np.ascontiguousarray(array, kind).reshape(-1).data


def has_fractions(labels: NDArray[Any]) -> bool:
    """Whether they can only be numbers to predict. Whole ones go as labels, which every model takes."""
    if labels.dtype.kind != "f" and not all(isinstance(label, numbers.Real) for label in labels):
        return False
    floats = labels.astype(float)
    return bool((floats != np.trunc(floats)).any())


def count_labelled(fields: Fields) -> int:
    if "examples" in fields:
        return len(fields["examples"])
    return len(fields["packed"]["targets" if "targets" in fields["packed"] else "labels"])


def packed_labels(labels: Any) -> Fields:
    array: NDArray[Any] = np.asarray(labels, None if isinstance(labels, np.ndarray) else object)
    if array.dtype.kind in "biu" and abs(array.astype(float)).max(initial=0) < 2**31:
        return {"labels": raw(array, "<i4")}
    if has_fractions(array):
        return {"targets": raw(array, "<f8")}
    listed = array.tolist()
    try:
        places = {label: place for place, label in enumerate(dict.fromkeys(listed))}
    except TypeError as error:
        raise BadRequest(f"y must hold integers or strings: {error}") from None
    return {"classes": list(places), "labels": raw(list(map(places.__getitem__, listed)), "<i4")}


def packed_weights(weights: Any) -> Fields:
    try:
        return {"weights": raw(weights, "<f4")}
    except (TypeError, ValueError) as error:
        raise BadRequest(f"weight must hold numbers: {error}") from None


def packed_rows(rows: Any, start: int, end: int) -> Fields:
    if isinstance(rows, np.ndarray):
        return {"columns": rows.shape[1], "values": raw(rows[start:end], "<f4")}
    indptr = rows.indptr[start:end + 1]
    span = slice(indptr[0], indptr[-1])
    indices = rows.indices[span] if rows.shape[1] <= 2**32 else np.minimum(rows.indices[span], 2**32 - 1)
    return {"indptr": raw(indptr - indptr[0], "<u4"), "indices": raw(indices, "<u4"),
            "values": raw(rows.data[span], "<f4")}


def packed_parts(rows: Any, most_rows: int) -> Iterator[tuple[slice, Fields]]:
    count, start = rows.shape[0], 0
    while True:
        if isinstance(rows, np.ndarray):
            fitting = PACKED_VALUES // rows.shape[1]
        else:
            ends = rows.indptr[start + 1:start + most_rows + 1]
            fitting = int(np.searchsorted(ends - rows.indptr[start], PACKED_VALUES))
        end = min(count, start + min(max(fitting, 1), most_rows))
        yield slice(start, end), packed_rows(rows, start, end)
        if (start := end) == count:
            return


def label_messages(keys: Any, y: Any, weight: Any) -> Iterator[Fields]:
    if y is None:
        raise BadRequest("y is missing")
    keyed = Examples([{}] * len(keys), len(keys), False)
    return keyed.messages(y, weight, keys)


def packed_messages(rows: Any, columns: dict[str, Any], most_rows: int) -> Iterator[Fields]:
    for part, packed in rows.parts(most_rows) if isinstance(rows, Table) else packed_parts(rows, most_rows):
        if "y" in columns:
            packed.update(packed_labels(columns["y"][part]))
        if "weight" in columns:
            packed.update(packed_weights(columns["weight"][part]))
        if "key" in columns:
            packed["keys"] = columns["key"][part]
        yield {"packed": packed}
