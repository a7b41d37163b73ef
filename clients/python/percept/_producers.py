"""The names under which clients number their messages, so that a resend counts once.

The daemon keeps each name for a day. A name therefore outlives its client, and serves the next one of this process.
"""

import collections
import contextlib
import os
import time
import uuid
from collections.abc import Iterator

NAME_LIFE_S = 12 * 3600  # the daemon forgets a producer that has been idle twice as long


class Producer:
    def __init__(self) -> None:
        self.rename()

    def rename(self) -> None:
        self.name, self.named_at = uuid.uuid4().hex, time.time()
        self.last_seqs: dict[str, int] = {}

    def next_seq(self, model: str) -> int:
        self.last_seqs[model] = self.last_seqs.get(model, 0) + 1
        return self.last_seqs[model]


_idle: collections.defaultdict[str, list[Producer]] = collections.defaultdict(list)
os.register_at_fork(after_in_child=_idle.clear)


@contextlib.contextmanager
def borrowed_producer(address: str) -> Iterator[Producer]:
    """One that no other thread has. After an error its numbers may have a hole, so it is not used again."""
    try:
        producer = _idle[address].pop()
    except IndexError:
        producer = Producer()
    if time.time() - producer.named_at > NAME_LIFE_S:
        producer.rename()
    yield producer
    _idle[address].append(producer)
