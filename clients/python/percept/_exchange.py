"""Requests and their replies: pipelining, resending after a lost connection, and failing over."""

import itertools
import time
from collections import deque
from collections.abc import Iterable, Iterator

from ._errors import BadRequest, NoDaemon, Timeout, error_for
from ._link import TICK_MS, Fields, Link, pack, unpack

WINDOW = 32
WINDOW_BYTES = 16 << 20  # of replies, which is half of what the daemon holds for a client
MESSAGE_BYTES = 16 << 20
FIRST_TRY_S = 1


def frame_of(request: Fields) -> bytes:
    frame = pack(request)
    if len(frame) > MESSAGE_BYTES:
        raise error_for("too_large", f"the message has {len(frame)} bytes, over the limit of 16 MiB")
    return frame


def await_reply(link: Link, flights: deque[bytes], timeout: float, repeatable: bool, patient: bool) -> bytes:
    start = time.monotonic()
    while not link.socket.poll(TICK_MS):
        lost = link.was_lost()
        if link.missed and not patient and not link.turned_away:
            raise NoDaemon(f"no daemon at {link.address}")
        if lost and not repeatable:
            raise error_for("interrupted", f"the connection to {link.address} broke; the request may have been done")
        if lost:
            link.close()
            for frame in flights:
                link.send(frame, timeout)
        link.check_patience(start, timeout)
    return bytes(link.socket.recv())


def exchange(link: Link, requests: Iterable[Fields], timeout: float, repeatable: bool = True,
             patient: bool = True, window: int = WINDOW) -> Iterator[Fields]:
    """Yields each reply in turn. Unless `patient`, an absent daemon is not waited for.

    `window` requests may be in flight at first, and after that as many as the size of the replies allows.
    """
    flights: deque[bytes] = deque()
    numbered, answered = enumerate(requests), 0
    unsendable = None
    link.ensure_open()
    link.was_lost()  # a loss with nothing in flight needs no resend
    try:
        while True:
            try:
                for number, request in itertools.islice(numbered, 0 if unsendable else max(window - len(flights), 0)):
                    flights.append(frame_of({**request, "id": number}))
                    link.send(flights[-1], timeout)
            except BadRequest as error:  # those before it are still seen to their end
                unsendable = error
            if not flights:
                break
            frame = await_reply(link, flights, timeout, repeatable, patient)
            reply, window = unpack(frame), min(WINDOW_BYTES // len(frame) + 1, WINDOW)
            if reply.pop("id", answered) != answered:
                continue  # from after a gap, which the resend fills
            if not reply.pop("ok"):
                raise error_for(**reply["error"])
            flights.popleft()
            answered += 1
            yield reply
    finally:
        if flights:
            link.close()
    if unsendable:
        raise unsendable


def exchange_with_any(links: deque[Link], requests: list[Fields], timeout: float) -> list[Fields]:
    """Tries the daemons in turn, and leaves the one that answered first in line."""
    if len(links) == 1:
        return list(exchange(links[0], requests, timeout, window=1))
    start, try_s = time.monotonic(), FIRST_TRY_S
    while True:
        try:
            return list(exchange(links[0], requests, min(try_s, timeout), patient=False, window=1))
        except (NoDaemon, Timeout) as error:
            links.rotate(-1)
            try_s *= 2 if isinstance(error, Timeout) else 1
            if time.monotonic() - start >= timeout:
                raise NoDaemon("no daemon answers at any of " + ", ".join(link.address for link in links)) from error
