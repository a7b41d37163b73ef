"""Python's values, as the protocol has them."""

import calendar
import datetime
import decimal
import uuid
from collections.abc import Mapping
from typing import Any

import msgpack
import numpy as np

from ._errors import BadRequest


def is_missing(value: Any) -> bool:
    """None, NaN, and pandas' NA and NaT, which are known by name so that pandas need not be installed."""
    if isinstance(value, (float, np.floating, np.datetime64)):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def without_missing(row: Mapping[Any, Any]) -> dict[Any, Any]:
    return {name: without_missing(value) if isinstance(value, dict) else value
            for name, value in row.items() if not is_missing(value)}


def plain(value: Any) -> Any:
    """For a type that msgpack does not know. A moment goes as the time on its own clock, as a file would show it."""
    if is_missing(value):
        return None
    if isinstance(value, np.datetime64):
        return msgpack.Timestamp(int(value.astype("datetime64[s]").astype(np.int64)))
    if isinstance(value, datetime.date):
        return msgpack.Timestamp(calendar.timegm(value.timetuple()))
    if isinstance(value, datetime.time):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, decimal.Decimal):
        return float(value)
    if isinstance(value, uuid.UUID):
        return str(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, (set, frozenset)):
        return sorted(value)
    raise BadRequest(f"{value!r}, a {type(value).__name__}, cannot be sent")
