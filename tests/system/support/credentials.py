"""Key pairs with an allow list, and sockets that present them."""

import subprocess

import msgpack
import zmq
from harness import PATIENCE_S, PERCEPT, unpack
from zmq.utils.monitor import recv_monitor_message

RIGHTS = {"reader": "read", "writer": "write", "loader": "read, write", "admin": "admin"}
REFUSED = zmq.EVENT_HANDSHAKE_FAILED_AUTH | zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL | zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL


class Keys:
    def __init__(self, folder):
        self.folder = folder
        for name in (*RIGHTS, "daemon", "stranger"):
            subprocess.run([PERCEPT, "keygen", folder / name], check=True, capture_output=True)
        self.allow(RIGHTS)

    def public(self, name):
        return (self.folder / f"{name}.pub").read_bytes().strip()

    def allow(self, rights):
        lines = [f"{self.public(name).decode()}\t{words}  {name}'s key" for name, words in rights.items()]
        (self.folder / "allow").write_text("\r\n".join(["\ufeff# who may do what", "", *lines]))

    def of(self, name):
        if name is None:
            return {}
        return {"curve_serverkey": self.public("daemon"), "curve_publickey": self.public(name),
                "curve_secretkey": (self.folder / name).read_bytes().split()[1]}

    def files(self, name):
        return {"key": self.folder / name, "daemon_key": self.folder / "daemon.pub"}

    def flags(self, name):
        return ["--key", self.folder / name, "--daemon-key", self.folder / "daemon.pub"]


def connect(daemon, keys, name, kind):
    """A socket, and whether its handshake succeeded."""
    socket = daemon.context.socket(kind)
    for option, value in {"linger": 0, "rcvtimeo": PATIENCE_S * 1000, "reconnect_ivl": 10, **keys.of(name)}.items():
        setattr(socket, option, value)
    monitor = socket.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED | REFUSED)
    daemon.sockets += [socket, monitor]
    socket.connect(daemon.endpoint({zmq.PUSH: 1, zmq.SUB: 2}.get(kind, 0)))
    assert monitor.poll(PATIENCE_S * 1000)
    admitted = recv_monitor_message(monitor)["event"] == zmq.EVENT_HANDSHAKE_SUCCEEDED
    socket.disable_monitor()
    return socket, admitted


def ask(socket, request):
    socket.send(msgpack.packb(request))
    return unpack(socket.recv())
