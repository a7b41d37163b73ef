from __future__ import annotations

import builtins
import contextlib
import os
import threading
import uuid
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from ._choices import Choice, as_decisions, as_reward, choice_from, in_messages, read_offer
from ._errors import BadRequest, Error, Forbidden
from ._examples import Examples, count_labelled, label_messages, read_examples, rows_a_prediction
from ._exchange import exchange, exchange_with_any, frame_of
from ._link import INGEST, PUBLISH, RPC, Fields, Keys, Link
from ._predictions import Predictions, join_predictions
from ._producers import Producer, borrowed_producer
from ._roles import declared_roles, guessed_roles, new_roles
from ._subscription import Subscription, with_arrays

DEFAULT_ADDRESS = "tcp://127.0.0.1:7410"
CHUNK_BYTES = 4 << 20
PUSH_LINGER_MS = 5000
PUSH_PATIENCE_S = 1
File = str | os.PathLike[str]


def close_links(links: list[Link]) -> None:
    for link in links:
        link.close(PUSH_LINGER_MS if link.role == INGEST else 0)


def is_single(value: Any) -> bool:
    return isinstance(value, str) or not hasattr(value, "__len__")


class Client:
    """A connection to a daemon, made on first use. Threads may share it. Each method takes `model` to name another.

    Of several addresses, any serves reads and the first alone takes writes. `timeout` is how many seconds a daemon
    may stay silent or away. `key` and `daemon_key` are files of `percept keygen`. Another client in
    place of the address stands for all that is not given.
    """

    def __init__(self, address: Address = None, model: str | None = None, *, timeout: float | None = None,
                 key: File | None = None, daemon_key: File | None = None) -> None:
        if isinstance(address, Client):
            given = {"model": model, "timeout": timeout, "key": key, "daemon_key": daemon_key}
            self.__setstate__(address.__getstate__() | {name: own for name, own in given.items() if own is not None})
            return
        address = address or os.environ.get("PERCEPT_ADDRESS") or DEFAULT_ADDRESS
        self.address: str = address if isinstance(address, str) else ",".join(address)
        self.model: str = model or "default"
        self.timeout: float = 30 if timeout is None else timeout
        key = os.environ.get("PERCEPT_KEY") if key is None else key
        daemon_key = os.environ.get("PERCEPT_DAEMON_KEY") if daemon_key is None else daemon_key
        if bool(key) != bool(daemon_key):
            raise BadRequest("key and daemon_key must be given together")
        self._keys = Keys(os.fspath(key), os.fspath(daemon_key)) if key and daemon_key else None
        self._readers = deque(self._links(RPC))
        self._writer, self._pusher = self._readers[0], self._links(INGEST)[0]
        self._lock = threading.RLock()
        self._roles_asked: dict[str, set[str]] = {}  # for each model, the columns whose types it has heard of
        weakref.finalize(self, close_links, [*self._readers, self._pusher])

    def _links(self, role: int) -> builtins.list[Link]:
        return [Link(address.strip(), role, self._keys) for address in self.address.split(",")]

    def _read(self, op: str, model: str | None, **fields: Any) -> Fields:
        with self._lock:
            return exchange_with_any(self._readers, [{"op": op, "model": model or self.model, **fields}],
                                     self.timeout)[0]

    def _write(self, op: str, model: str | None, fields: Fields, repeatable: bool = False) -> Fields:
        with self._lock:
            if op in ("create", "drop", "import", "rollback"):
                self._roles_asked.pop(model or self.model, None)
            (reply,) = exchange(self._writer, [{"op": op, "model": model or self.model, **fields}], self.timeout,
                                repeatable)
        return reply

    def _learn(self, producer: Producer, model: str, messages: Iterator[Fields], totals: Fields) -> None:
        sizes: deque[int] = deque()

        def numbered() -> Iterator[Fields]:
            for fields in messages:
                sizes.append(count_labelled(fields))
                position = {"producer": producer.name, "seq": producer.next_seq(model)}
                yield {"op": "learn", "model": model, **position, **fields}

        for reply in exchange(self._writer, numbered(), self.timeout):
            totals.update(learned=totals["learned"] + sizes.popleft(), version=reply["version"],
                          mistakes=totals["mistakes"] + reply.get("mistakes", 0))

    def _learn_once(self, model: str, make_messages: Callable[[], Iterator[Fields]],
                    declare_roles: Callable[[], None]) -> Fields:
        totals = {"learned": 0, "mistakes": 0, "version": 0}
        messages = make_messages()
        with self._lock, borrowed_producer(self._writer.address) as producer:
            declare_roles()
            continues = model in producer.last_seqs
            try:
                self._learn(producer, model, messages, totals)
            except Error as error:
                if error.code == "out_of_order" and continues and totals["learned"] == 0:
                    self._roles_asked.pop(model, None)  # the model was made anew
                    declare_roles()
                    producer.rename()
                    self._learn(producer, model, make_messages(), totals)
                    return totals
                error.learned = totals["learned"]
                if error.learned:
                    error.args = (f"after the first {error.learned} examples, which were learned: {error}",)
                raise
        return totals

    def _outcomes(self, op: str, model: str | None, messages: Iterable[Fields]) -> builtins.list[str]:
        requests = [{"op": op, "model": model or self.model, **fields} for fields in messages]
        with self._lock:
            return [word for reply in exchange(self._writer, requests, self.timeout) for word in reply["outcomes"]]

    def _declare_roles(self, x: Any, examples: Examples, model: str, timeout: float) -> None:
        """Asks about a model once, and again for a new column. A key that may only write cannot ask, and gives none."""
        declared, asked = declared_roles(examples), self._roles_asked.get(model)
        if examples.count == 0 or (asked is not None and declared.keys() <= asked):
            return
        guessed = guessed_roles(x) if asked is None else {}
        if declared or guessed or hasattr(x, "columns"):
            self._roles_asked[model] = {*declared, *(asked or ())}
        if not declared and not guessed:
            return
        try:
            (stats,) = exchange(self._writer, [{"op": "stats", "model": model}], timeout)
            if roles := new_roles(declared, guessed, stats):
                list(exchange(self._writer, [{"op": "annotate", "model": model, "roles": roles}], timeout))
        except Forbidden:
            pass
        except Error:
            if timeout == self.timeout:  # a push does not wait like this again
                del self._roles_asked[model]
            raise

    def learn(self, x: Any = None, y: Any = None, *, text: Any = None, weight: Any = None,
              model: str | None = None) -> Fields:
        """Learns one example or many, each exactly once, and returns `learned`, `mistakes` and `version`.

        `x` is a dict, a text or a vector; or a list of those, a 2-D array, a sparse matrix or a DataFrame.
        """
        if y is None:
            raise BadRequest("y is missing")
        examples, name = read_examples(x, text), model or self.model
        return self._learn_once(name, lambda: examples.messages(y, weight),
                                lambda: self._declare_roles(x, examples, name, self.timeout))

    def learn_decisions(self, decisions: Any, *, model: str | None = None) -> Fields:
        """Learns logged decisions, each exactly once, and returns as `learn` does.

        It takes a dict, several, or a DataFrame. Each has the context's `x` or `text`, `actions`, the `action` that
        was taken, its `reward`, and its `probability` if that is known.
        """
        examples = as_decisions(decisions)
        return self._learn_once(model or self.model, lambda: in_messages(examples), lambda: None)

    def push(self, x: Any = None, y: Any = None, *, text: Any = None, weight: Any = None,
             model: str | None = None) -> None:
        """Fire and forget: at most once, and a refusal shows only in the daemon's stats and log."""
        if y is None:
            raise BadRequest("y is missing")
        examples = read_examples(x, text)
        messages = examples.messages(y, weight)
        with self._lock:
            with contextlib.suppress(Error):
                self._declare_roles(x, examples, model or self.model, min(self.timeout, PUSH_PATIENCE_S))
            for fields in messages:
                self._pusher.send(frame_of({"model": model or self.model, **fields}), self.timeout)

    def predict(self, x: Any = None, *, text: Any = None, key: Any = None, explain: bool | int = False,
                model: str | None = None, wait: bool = True, top: int | None = None) -> Predictions:
        """With a `key` for each example, the daemon remembers it for `label`.

        Without `wait` it answers before the key is on disk, so a crash can lose the key. `top` ranks so many classes.
        """
        options: Fields = {"explain": explain} if wait else {"explain": explain, "wait": False}
        if top is not None:
            options["top"] = top
        examples, model = read_examples(x, text), model or self.model
        requests = [{"op": "predict", "model": model, **options, **fields}
                    for fields in examples.messages(key=key, most_rows=rows_a_prediction(explain, top))]
        with self._lock:
            if key is not None:  # these rows will be learned
                self._declare_roles(x, examples, model, self.timeout)
            links = self._readers if key is None else deque([self._writer])
            return join_predictions(exchange_with_any(links, requests, self.timeout))

    def label(self, key: Any, y: Any, *, weight: Any = 1, model: str | None = None) -> Any:
        """Gives a keyed prediction its label, and returns the outcome, such as learned, repeated or expired.

        With a list of keys and a list of labels, it returns a list of outcomes.
        """
        if is_single(key):
            return self._outcomes("label", model, [{"key": key, "y": y, "weight": weight}])[0]
        return self._outcomes("label", model, label_messages(key, y, weight))

    def choose(self, x: Any, actions: Any, *, text: Any = None, key: Any = None, wait: bool = True,
               model: str | None = None) -> Choice:
        """Chooses one of `actions` for the context `x`, which may be None, and remembers the choice for `reward`.

        An action is an id, or a dict with an `id` and its features. A key is made unless one is given.
        """
        offer = read_offer(x, actions, text)
        options = {"key": f"k{uuid.uuid4().hex}" if key is None else key, "wait": wait}
        return choice_from(self._write("choose", model, {**offer, **options}, True), offer)

    def reward(self, key: Any, reward: Any, *, model: str | None = None) -> Any:
        """Gives a choice its reward, and returns as `label` does. It too takes lists."""
        if is_single(key):
            return self._outcomes("reward", model, [{"key": key, "reward": as_reward(reward)}])[0]
        if is_single(reward) or len(reward) != len(key):
            raise BadRequest(f"there are {len(key)} keys, so reward must be a list of as many numbers")
        examples = [{"key": own, "reward": as_reward(earned)} for own, earned in zip(key, reward)]
        return self._outcomes("reward", model, in_messages(examples))

    def cancel(self, key: Any, *, model: str | None = None) -> Any:
        """Lets a keyed prediction or a choice go unlearned, or a list of them. The outcome is then `cancelled`."""
        if is_single(key):
            return self._outcomes("cancel", model, [{"key": key}])[0]
        return self._outcomes("cancel", model, in_messages([{"key": own} for own in key]))

    def subscribe(self, topic: str = "snapshot", *, model: str | None = None) -> Subscription:
        """`topic` is snapshot, delta, forest, version or alarm."""
        if topic not in ("snapshot", "delta", "forest", "version", "alarm"):
            raise BadRequest(f"the topic {topic!r} is not snapshot, delta, forest, version or alarm")
        return Subscription(self._links(PUBLISH), f"{topic}/{model or self.model}/")

    def create(self, model: str | None = None, **settings: Any) -> Fields:
        """Takes the protocol's settings. `lambda` is spelt `lambda_`."""
        return self._write("create", model, {name.rstrip("_"): value for name, value in settings.items()}, True)

    def hello(self) -> Fields:
        return self._read("hello", None)

    def list(self) -> builtins.list[str]:
        return builtins.list(self._read("list", None)["models"])

    def stats(self, model: str | None = None) -> Fields:
        return self._read("stats", model)

    def snapshot(self, model: str | None = None) -> Fields:
        """The weights that predict, with `indices` and `weights` as arrays. A forest has none, and refuses."""
        return with_arrays(self._read("snapshot", model))

    def drop(self, model: str | None = None) -> None:
        self._write("drop", model, {})

    def annotate(self, notes: Fields | None = None, *, roles: dict[str, str] | None = None,
                 absent: Sequence[str] | None = None, model: str | None = None) -> None:
        """`notes` and `absent` replace the model's, and `roles` join them."""
        given = {"notes": notes, "roles": roles, "absent": absent}
        self._write("annotate", model, {name: value for name, value in given.items() if value is not None}, True)

    def configure(self, model: str | None = None, **settings: Any) -> Fields:
        """Changes settings of a live model, such as `threshold` or `key_seconds`. None gives one its default back."""
        return self._write("configure", model, settings, True)

    def classes(self, *, rename: Mapping[Any, Any] | None = None, remove: Sequence[Any] | None = None,
                model: str | None = None) -> builtins.list[Any]:
        """Returns the classes, after any changes. A class that is renamed as another is merged into it."""
        if not rename and not remove:
            return builtins.list(self.stats(model)["classes"])
        removed = [remove] if isinstance(remove, (str, int)) else builtins.list(remove or ())
        reply = self._write("classes", model, {"rename": dict(rename or {}), "remove": removed})
        return builtins.list(reply["classes"])

    def features(self, top: int | None = None, *, class_: Any = None,
                 model: str | None = None) -> builtins.list[Fields]:
        """The strongest, each with its `feature`, `weight`, `strength` and `class`."""
        return builtins.list(self._read("features", model, **{"top": top, "class": class_})["features"])

    def promote(self, model: str | None = None, *, undo: bool = False) -> Fields:
        """Swaps a shadow with the model that it shadows, or with `undo` swaps them back."""
        return self._write("promote", model, {"undo": undo}, True)

    def save(self, tag: str, *, delete: bool = False, replace: bool = False, model: str | None = None) -> Fields:
        """Makes or deletes a restore point. A tag that is in use is refused, unless `replace` is true."""
        return self._write("save", model, {"tag": tag, "delete": delete, **({"replace": True} if replace else {})})

    def rollback(self, tag: str, *, model: str | None = None) -> Fields:
        return self._write("rollback", model, {"tag": tag})

    def export(self, model: str | None = None, *, names: bool = False) -> bytes:
        """The model's whole training state, as `percept export` writes it. `names` adds those of its features."""
        reply = self._write("export", model, {"names": True} if names else {}, True)
        data = bytearray(reply["data"])
        while "transfer" in reply:
            reply = self._write("export", model, {"transfer": reply["transfer"], "offset": len(data)}, True)
            data += reply["data"]
        return bytes(data)

    def import_(self, data: bytes, *, model: str | None = None) -> Fields:
        """Creates or replaces the model from an export."""
        reply, offset = self._write("import", model, {"size": len(data), "data": data[:CHUNK_BYTES]}), 0
        while "transfer" in reply:
            offset += CHUNK_BYTES
            reply = self._write("import", model, {"transfer": reply["transfer"], "offset": offset,
                                                  "data": data[offset:offset + CHUNK_BYTES]})
        return reply

    def close(self) -> None:
        with self._lock:
            close_links([*self._readers, self._pusher])

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()

    def __getstate__(self) -> Fields:
        keys = self._keys or Keys("", "")
        return {"address": self.address, "model": self.model, "timeout": self.timeout, "key": keys.own,
                "daemon_key": keys.daemon}

    def __setstate__(self, state: Fields) -> None:
        Client.__init__(self, **state)

    def __repr__(self) -> str:
        return f"Client({self.address!r}, {self.model!r})"


Address = str | Sequence[str] | Client | None
