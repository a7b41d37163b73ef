import math
import time
from collections import deque
from typing import Any

import numpy as np

from ._errors import Timeout
from ._link import TICK_MS, Fields, Link, unpack


def with_arrays(message: Fields) -> Fields:
    """Turns the bins of a snapshot or delta into arrays, with a row for each index."""
    if "indices" not in message:
        return message
    message["indices"] = np.frombuffer(message["indices"], "<u4")
    count, columns, terms = len(message["indices"]), len(message["bias"]), len(message.get("terms", ()))
    shapes = {"weights": (count, columns), "values": (count, columns, terms), "factors": (columns, terms)}
    return message | {key: np.frombuffer(message[key], "<f8").reshape(shapes[key]) for key in shapes if key in message}


class Subscription:
    """Published messages, as dicts. Iterating waits without end, and rides through restarts."""

    def __init__(self, links: list[Link], topic: str) -> None:
        self._links, self._topic = deque(links), topic
        self._open()

    def _open(self) -> None:
        self._links[0].ensure_open()
        self._links[0].socket.subscribe(self._topic)

    def receive(self, timeout: float | None = None) -> Fields:
        start = time.monotonic()
        while not self._links[0].socket.poll(TICK_MS):
            link = self._links[0]
            link.was_lost()
            if link.turned_away or not (link.ever_connected or len(self._links) > 1):
                link.check_patience(start, math.inf)
            if link.missed and len(self._links) > 1:
                link.close()
                self._links.rotate(-1)
                self._open()
            if timeout is not None and time.monotonic() - start >= timeout:
                raise Timeout(f"nothing was published in {timeout:g} s")
        return with_arrays(unpack(self._links[0].socket.recv_multipart()[1]))

    def close(self) -> None:
        self._links[0].close()

    def __iter__(self) -> "Subscription":
        return self

    def __next__(self) -> Fields:
        return self.receive()

    def __enter__(self) -> "Subscription":
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()
