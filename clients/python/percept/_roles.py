"""The roles that the caller's columns need, so that a model reads them alike from files and from other clients."""

import datetime
import re
import warnings
from typing import Any

from ._columns import Column, Table
from ._examples import Examples
from ._link import Fields

SAMPLE_ROWS = 100
# A frame may be the first of many, in which its users or senders do come again. So it takes many rows to call a column
# ids, unless its name says just that.
ROWS_FOR_UNNAMED_IDS = 1000
LONG_NUMBER = 10**15
ID_NAME = re.compile(r"_?id|[ug]uid|unnamed: 0")
NUMBER = re.compile(r"[-+]?[$€£]?\d[\d,]*(\.\d+)?%?")
GAPS = ["?", " ?", "-", " "]
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d\S*)?")


def declared_role(column: Column) -> str | None:
    """One that the column's type gives, and that its values would not show."""
    if column.source is None:
        return None
    if column.source.dtype.kind == "M":
        return "date"
    if column.source.dtype.name == "category" and column.source.cat.categories.dtype.kind in "biuf":
        return "category"
    return None


def role_of_strings(name: str, series: Any, cells: list[str]) -> str | None:
    """Bare digits are left as the categories that they were given as, but amounts and gaps show a column of numbers."""
    trimmed = [cell.strip() for cell in cells]
    if all(map(ISO_DATE.fullmatch, trimmed)):
        return "date"
    if name == "text":
        return "text"
    numbers = [cell for cell in trimmed if NUMBER.fullmatch(cell)]
    are_numbers = 4 * len(numbers) >= 3 * sum(cell not in GAPS for cell in trimmed) > 0
    if are_numbers and (re.search("[$€£%]", "".join(numbers)) or series.isin(GAPS).any()):
        return "number"
    least_rows = 2 if ID_NAME.fullmatch(name) else ROWS_FOR_UNNAMED_IDS
    may_be_ids = len(series) >= least_rows and len(set(cells)) == len(cells) and not any(" " in cell for cell in cells)
    if may_be_ids and series.astype(str).is_unique:
        return "ignored"
    return "category" if are_numbers or trimmed != cells else None


def role_of_integers(name: str, series: Any, cells: list[int]) -> str | None:
    are_long = 2 * sum(abs(cell) >= LONG_NUMBER for cell in cells) >= len(cells)
    if ID_NAME.fullmatch(name):
        may_be_ids = len(series) >= 2
    else:
        may_be_ids = len(series) >= ROWS_FOR_UNNAMED_IDS and (are_long or re.search(r"[-_ .]id$", name) is not None)
    if may_be_ids and series.is_unique:
        return "ignored"
    return "category" if are_long else None


def role_from_cells(name: str, series: Any) -> str | None:
    cells = series.iloc[:SAMPLE_ROWS].dropna().tolist()
    if cells and all(isinstance(cell, str) for cell in cells):
        return role_of_strings(name.strip().lower(), series, cells)
    if cells and all(type(cell) is int for cell in cells):
        return role_of_integers(name.strip().lower(), series, cells)
    return None


def declared_roles(examples: Examples) -> dict[str, str]:
    """From the types of a DataFrame's columns, or of the first dict's values."""
    if isinstance(examples.rows, Table):
        return {name: role for name, column in examples.rows.named.items() if (role := declared_role(column))}
    first = examples.rows[0].get("x") if isinstance(examples.rows, list) and examples.rows else None
    if not isinstance(first, dict):
        return {}
    return {name: "date" for name, value in first.items() if isinstance(name, str) and isinstance(value, datetime.date)}


def guessed_roles(x: Any) -> dict[str, str]:
    if not hasattr(x, "columns"):
        return {}
    return {str(name): role for name, series in x.items() if (role := role_from_cells(str(name), series))}


def new_roles(declared: dict[str, str], guessed: dict[str, str], stats: Fields) -> dict[str, str]:
    """Those to give the model. One that has learned keeps its way of reading each column that it may have seen."""
    roles = declared if stats["examples"] else guessed | declared
    roles = {name: role for name, role in roles.items() if name.strip().casefold() not in stats["roles"]}
    if stats["examples"] and not stats["roles"]:
        if numbers := [name for name, role in roles.items() if role == "category"]:
            warnings.warn(f"the model has learned without roles, so it goes on reading {numbers} as numbers; "
                          "annotate(roles=...) changes that", stacklevel=4)
        return {}
    if ids := [name for name, role in roles.items() if role == "ignored"]:
        warnings.warn(f"left out as ids, which never recur: {ids}; annotate(roles=...) keeps one", stacklevel=4)
    return roles
