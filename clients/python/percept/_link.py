"""One socket to a daemon, with a monitor. ZeroMQ itself would queue messages for an absent daemon in silence."""

import os
import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgpack
import zmq
from zmq.utils.monitor import recv_monitor_message

from ._errors import BadRequest, Forbidden, NoDaemon, Timeout
from ._values import plain

Fields = dict[str, Any]
RPC, INGEST, PUBLISH = range(3)
FIRST_CONTACT_S = 3
TICK_MS = 50


def pack(message: Fields) -> bytes:
    return bytes(msgpack.packb(message, default=plain))


def unpack(frame: bytes) -> Fields:
    return dict(msgpack.unpackb(frame, strict_map_key=False))


def endpoints(address: str) -> list[str]:
    if address.startswith("ipc://"):
        return [f"{address}/{name}" for name in ("rpc", "ingest", "publish")]
    if parts := re.fullmatch(r"(tcp://.+):(\d{1,5})", address):
        return [f"{parts[1]}:{int(parts[2]) + role}" for role in (RPC, INGEST, PUBLISH)]
    raise BadRequest(f"the address {address!r} must be tcp://HOST:PORT or ipc://FOLDER")


def lacks_permission(endpoint: str) -> bool:
    """To ZeroMQ, an ipc socket that this user may not open looks like one that is not there."""
    if not endpoint.startswith("ipc://"):
        return False
    path = endpoint.removeprefix("ipc://")
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, PermissionError)
    return not os.access(path, os.W_OK, effective_ids=True)


def read_key(path: str, word: bytes) -> bytes:
    kind, _, key = Path(path).read_bytes().strip().rpartition(b" ")
    if kind != word or len(key) != 40:
        raise BadRequest(f"{path} is not a {'secret' if word else 'public'} key file of percept keygen")
    return key


@dataclass(frozen=True)
class Keys:
    """The files of this client's secret key and of the daemon's public key."""

    own: str
    daemon: str

    def apply(self, socket: "zmq.Socket[bytes]") -> None:
        secret = read_key(self.own, b"secret")
        socket.curve_secretkey, socket.curve_publickey = secret, zmq.curve_public(secret)
        socket.curve_serverkey = read_key(self.daemon, b"")


class Link:
    def __init__(self, address: str, role: int, keys: Keys | None) -> None:
        self.address, self.role, self.keys = address, role, keys
        self.endpoint = endpoints(address)[role]
        self.owner = 0  # the process whose socket is open
        self.connected = self.ever_connected = self.turned_away = self.missed = self.cut_off = False

    def ensure_open(self) -> None:
        if self.owner == os.getpid():
            return
        self.socket = zmq.Context.instance().socket((zmq.DEALER, zmq.PUSH, zmq.SUB)[self.role])
        self.socket.linger, self.socket.reconnect_ivl, self.socket.sndtimeo = 0, TICK_MS, TICK_MS
        self.socket.immediate, self.socket.ipv6 = self.role == INGEST, "[" in self.address
        self.socket.tcp_keepalive, self.socket.tcp_keepalive_idle, self.socket.tcp_keepalive_intvl = 1, 10, 2
        if self.keys:
            self.keys.apply(self.socket)
        name = f"inproc://percept-{os.urandom(8).hex()}"
        self.socket.monitor(name, zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED | zmq.EVENT_CONNECT_RETRIED
                            | zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL)
        self.monitor = self.socket.context.socket(zmq.PAIR)
        self.monitor.rcvhwm = 0  # a full monitor would block ZeroMQ's own thread
        self.monitor.connect(name)
        self.owner = os.getpid()
        try:
            self.socket.connect(self.endpoint)
        except zmq.ZMQError as error:
            self.close()
            raise BadRequest(f"cannot connect to {self.address}: {error}") from None
        self.connected = self.turned_away = self.missed = self.cut_off = False

    def close(self, linger_ms: int = 0) -> None:
        if self.owner == os.getpid():
            self.socket.monitor(None, 0)
            self.socket.close(linger_ms)
            self.monitor.close(0)
        self.owner = 0

    def was_lost(self) -> bool:
        """Reads the monitor, and says whether a connection has broken since the last call."""
        lost = False
        while self.monitor.poll(0):
            event = recv_monitor_message(self.monitor)["event"]
            lost |= self.connected and event == zmq.EVENT_DISCONNECTED
            self.cut_off |= not self.connected and event == zmq.EVENT_DISCONNECTED
            self.turned_away |= event in (zmq.EVENT_HANDSHAKE_FAILED_AUTH, zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL)
            self.connected = event == zmq.EVENT_HANDSHAKE_SUCCEEDED
            self.missed = not self.connected
            self.ever_connected |= self.connected
        return lost

    def check_patience(self, silent_since: float, timeout: float) -> None:
        silent = time.monotonic() - silent_since
        given_up = not self.ever_connected and silent >= min(FIRST_CONTACT_S, timeout)
        if self.turned_away or (given_up and self.cut_off):
            raise Forbidden(f"the daemon at {self.address} " + (
                "does not take this key, or has another than daemon_key" if self.keys
                else "asks for a key, or can take no more connections"))
        if self.missed and not self.ever_connected and lacks_permission(self.endpoint):
            raise Forbidden(f"permission denied on {self.address}: it admits the daemon's user and group")
        if given_up:
            raise NoDaemon(f"no daemon at {self.address}")
        if silent >= timeout and self.connected:
            raise Timeout(f"the daemon at {self.address} has not answered for {timeout:g} s")
        if silent >= timeout:
            raise NoDaemon(f"no daemon at {self.address}: it went away, and was not back in {timeout:g} s")

    def send(self, frame: bytes, timeout: float) -> None:
        self.ensure_open()
        start = time.monotonic()
        while True:
            try:
                self.socket.send(frame, copy=False)
                return
            except zmq.Again:
                self.was_lost()
                self.check_patience(start, timeout)
