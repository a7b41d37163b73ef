import ctypes
import functools
import os
import weakref
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int64, c_size_t, c_uint64, c_void_p
from typing import Any

from ._choices import Choice, choice_from, read_offer
from ._client import Address, Client
from ._errors import Error, error_for
from ._examples import read_examples
from ._link import Fields, pack, unpack
from ._native import native_path
from ._predictions import Predictions, join_predictions


class Fault(ctypes.Structure):
    _fields_ = [("code", ctypes.c_char * 32), ("message", ctypes.c_char * 768)]

    def check(self, result: Any) -> Any:
        if not result:
            raise error_for(self.code.decode(), self.message.decode(errors="replace"))
        return result


class State(ctypes.Structure):
    _fields_ = [("epoch", c_uint64), ("version", c_uint64), ("examples", c_uint64), ("columns", c_size_t)]


SIGNATURES: dict[str, list[Any]] = {
    "percept_connect": [c_void_p, c_char_p, POINTER(Fault)],
    "percept_set_timeout": [None, c_void_p, c_int],
    "percept_set_keys": [c_bool, c_void_p, c_char_p, c_char_p, POINTER(Fault)],
    "percept_disconnect": [None, c_void_p],
    "percept_replica_create": [c_void_p, c_void_p, c_char_p, POINTER(Fault)],
    "percept_replica_destroy": [None, c_void_p],
    "percept_replica_status": [State, c_void_p],
    "percept_replica_age_ms": [c_int64, c_void_p],
    "percept_replica_answer": [c_void_p, c_void_p, c_char_p, c_size_t, POINTER(c_size_t), POINTER(Fault)],
}


@functools.cache
def library() -> ctypes.CDLL:
    try:
        loaded = ctypes.CDLL(os.environ.get("PERCEPT_LIBRARY", native_path("libpercept.so.0")))
    except OSError as error:
        raise Error(f"a Replica needs libpercept; install it, or set PERCEPT_LIBRARY to its path: {error}") from None
    for name, (result, *arguments) in SIGNATURES.items():
        getattr(loaded, name).restype, getattr(loaded, name).argtypes = result, arguments
    return loaded


@functools.cache
def free() -> Any:
    return ctypes.CFUNCTYPE(None, c_void_p)(("free", ctypes.CDLL(None)))


class Handle:
    """Each call holds this, so the replica is destroyed only once none is under way."""

    def __init__(self, settings: Fields) -> None:
        lib, fault = library(), Fault()
        client = fault.check(lib.percept_connect(settings["address"].encode(), fault))
        try:
            lib.percept_set_timeout(client, int(min(settings["timeout"], 1e6) * 1000))
            keys = (os.fsencode(settings[name]) or None for name in ("key", "daemon_key"))
            fault.check(lib.percept_set_keys(client, *keys, fault))
            self.pointer = fault.check(lib.percept_replica_create(client, settings["model"].encode(), fault))
        finally:
            lib.percept_disconnect(client)
        self.owner = os.getpid()
        weakref.finalize(self, destroy, self.pointer, self.owner).atexit = False


def destroy(pointer: int, owner: int) -> None:
    if owner == os.getpid():
        library().percept_replica_destroy(pointer)


class Replica:
    """A copy of a model inside this process. It follows the daemon, and goes on scoring while that is away."""

    def __init__(self, address: Address = None, model: str | None = None) -> None:
        self._settings = Client(address, model=model).__getstate__()
        self._handle: Handle | None = Handle(self._settings)

    def _held(self) -> Handle:
        handle = self._handle
        if handle is None:
            raise Error("the replica is closed")
        if handle.owner != os.getpid():  # a forked worker lacks the thread that follows
            handle = self._handle = Handle(self._settings)
        return handle

    def _answer(self, request: bytes) -> Fields:
        handle, size, fault = self._held(), c_size_t(), Fault()
        reply = fault.check(library().percept_replica_answer(handle.pointer, request, len(request), size, fault))
        try:
            return unpack(ctypes.string_at(reply, size.value))
        finally:
            free()(reply)

    def predict(self, x: Any = None, *, text: Any = None, top: int | None = None) -> Predictions:
        """Takes what `Client.predict` does."""
        options = {} if top is None else {"top": top}
        return join_predictions([self._answer(pack(fields | options)) for fields in read_examples(x, text).messages()])

    def choose(self, x: Any, actions: Any, *, text: Any = None, key: Any = None) -> Choice:
        """Takes what `Client.choose` does, but remembers nothing: log the choice's `decision` to learn from it."""
        offer = read_offer(x, actions, text)
        return choice_from(self._answer(pack(offer if key is None else {**offer, "key": key})), offer)

    def _state(self) -> Any:
        handle = self._held()
        return library().percept_replica_status(handle.pointer)

    @property
    def epoch(self) -> int:
        return int(self._state().epoch)

    @property
    def version(self) -> int:
        return int(self._state().version)

    @property
    def age(self) -> float:
        """Seconds since the daemon last showed this copy to be current."""
        handle = self._held()
        return float(library().percept_replica_age_ms(handle.pointer)) / 1000

    def close(self) -> None:
        self._handle = None

    def __getstate__(self) -> Fields:
        return self._settings

    def __setstate__(self, settings: Fields) -> None:
        self._settings, self._handle = settings, Handle(settings)

    def __enter__(self) -> "Replica":
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()
