"""A DataFrame as the named columns of the packed form."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray

from ._link import Fields
from ._values import is_missing

PART_BYTES = 1 << 19
# What a cell is taken to need in a list, where its size is not known.
LISTED_BYTES = 32
Cells = memoryview | str | list[Any]


def needs_more_digits(exact: NDArray[np.float64], rounded: NDArray[np.float32]) -> bool:
    """Whether a float32 would change a whole number, which the model may know as a category or a time."""
    if np.fmax.reduce(np.abs(rounded), initial=0) < 2**24:
        return False
    filled = exact[~np.isnan(exact)]
    return bool(np.isinf(rounded).any() or (filled == np.trunc(filled)).all())


@dataclass
class Column:
    """`values` are float32 with NaN for the absent ones, or objects."""

    values: NDArray[Any]
    source: Any = None  # the Series of the objects, which knows which of them are absent

    @classmethod
    def of_series(cls, series: Any) -> Column:
        if series.dtype.kind in "biuf":
            exact = series.to_numpy(float, na_value=np.nan)
            with np.errstate(over="ignore"):  # the daemon is to name such a value as it was given
                numbers = exact.astype("<f4")
            if not needs_more_digits(exact, numbers):
                return cls(numbers)
        if series.dtype.kind == "M":
            seconds = series.dt.tz_localize(None).to_numpy("datetime64[s]").astype(np.int64).tolist()
            return cls(np.fromiter(map(msgpack.Timestamp, seconds), object, len(seconds)), series)
        if series.dtype.name == "category" and series.cat.categories.dtype.name.startswith("interval"):
            series = series.cat.rename_categories(str)  # the bins of pandas.cut
        return cls(np.asarray(series.astype(object)), series)

    def absent(self, part: slice) -> NDArray[np.bool_]:
        if self.source is None:
            return np.fromiter(map(is_missing, self.values[part]), bool)
        return np.asarray(self.source.iloc[part].isna())

    def cells(self, part: slice) -> Cells:
        """Strings go as one, which is much the quicker at both ends. That form cannot tell an empty one from none."""
        if self.values.dtype != object:
            return self.values[part].data
        values = self.values[part].tolist()
        if (strings := joined(values, 0)) is not None:
            return strings
        absent = self.absent(part)
        if (strings := joined(np.where(absent, "", self.values[part]).tolist(), int(absent.sum()))) is not None:
            return strings
        return [None if is_absent else value for value, is_absent in zip(values, absent.tolist())]


def joined(values: list[Any], empty: int) -> str | None:
    """Each value with a NUL after it, if all are strings without one, and just so many are empty."""
    try:
        strings = "\0".join(values) + "\0"
    except TypeError:
        return None
    if strings.count("\0") != len(values):
        return None
    if empty == 0:
        return None if strings.startswith("\0") or "\0\0" in strings else strings
    return strings if values.count("") == empty else None


def size_of_cell(cell: Any) -> int:
    if isinstance(cell, str):
        return len(cell)
    if isinstance(cell, np.ndarray):
        return cell.size * LISTED_BYTES
    return len(cell) * LISTED_BYTES if hasattr(cell, "__len__") else 8


def size_of(cells: Cells) -> int:
    if isinstance(cells, list):
        return sum(map(size_of_cell, cells))
    return cells.nbytes if isinstance(cells, memoryview) else len(cells)


@dataclass
class Table:
    named: dict[str, Column]
    count: int
    text: Column | None = None

    @classmethod
    def of_frame(cls, frame: Any) -> Table:
        """A column with neither a name nor a cell is left out, such as a delimiter at each line's end makes."""
        named = {str(name): Column.of_series(series) for name, series in frame.items()
                 if str(name).strip() or series.notna().any()}
        table = cls(named, len(frame))
        if not table.named:  # only a column can say how many rows there are
            table.add_text([None] * table.count)
        return table

    def add_text(self, texts: Any) -> None:
        self.text = Column(np.fromiter(texts, object, self.count))

    def fields(self, part: slice) -> tuple[Fields, int]:
        """The part's columns, and about their size."""
        named = {name: column.cells(part) for name, column in self.named.items()}
        size = sum(map(size_of, named.values()))
        if self.text is None:
            return {"x": named}, size
        text = self.text.cells(part)
        return {"x": named, "text": text}, size + size_of(text)

    def parts(self, most_rows: int) -> Iterator[tuple[slice, Fields]]:
        """Each part takes as many rows as would have fitted the one before, and fewer if they prove too large."""
        start, rows = 0, most_rows
        while True:
            part = slice(start, min(start + rows, self.count))
            taken = part.stop - start
            fields, size = self.fields(part)
            rows = max(1, min(most_rows, taken * PART_BYTES // max(size, 1)))
            if size > 2 * PART_BYTES and taken > 1:
                continue
            yield part, fields
            if (start := part.stop) == self.count:
                return
