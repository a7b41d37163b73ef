"""Real NATS servers and bridges on loopback, and the plainest possible client of NATS."""

import contextlib
import json
import socket
import subprocess
import threading
import uuid

import msgpack
from harness import BUILD, PATIENCE_S, free_ports, wait_for

BRIDGE = BUILD / "clients/percept-nats"


class Process:
    def __init__(self, log_path, *words, **options):
        self.log_path, self.words, self.options = log_path, list(map(str, words)), options
        self.start()

    def start(self):
        with open(self.log_path, "w") as log:
            self.process = subprocess.Popen(self.words, stderr=log, **self.options)

    def log(self):
        return self.log_path.read_text()

    def await_log(self, words):
        wait_for(lambda: words in self.log() or self.process.poll() is not None)
        assert words in self.log(), self.log()
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def last_words(self):
        assert self.process.wait(PATIENCE_S) == 1, self.log()
        return self.log().splitlines()[-1]


class Cluster:
    def __init__(self, folder, size, settings="", jetstream=""):
        self.folder, self.bridges, self.servers = folder, [], {}
        first = free_ports(2 * size)
        self.ports = {f"n{i}": first + i for i in range(size)}
        self.url = ",".join(f"nats://127.0.0.1:{port}" for port in self.ports.values())
        routes = ", ".join(f'"nats://127.0.0.1:{port + size}"' for port in self.ports.values())
        for name, port in self.ports.items():
            peers = f'cluster {{name: c, listen: "127.0.0.1:{port + size}", routes: [{routes}]}}' * (size > 1)
            (folder / f"{name}.conf").write_text(f'server_name: {name}\nlisten: "127.0.0.1:{port}"\n{settings}\n'
                                                 f'jetstream {{store_dir: "{folder / name}"\n{jetstream}}}\n{peers}\n')
            self.servers[name] = Process(folder / f"{name}.log", "nats-server", "-c", folder / f"{name}.conf")
        for server in self.servers.values():
            server.await_log("Server is ready")

    def bridge(self, daemon, *flags, **options):
        self.bridges.append(Process(self.folder / f"bridge{len(self.bridges)}.log", BRIDGE, "--server", self.url,
                                    "--stream", "s", "--address", daemon.address, *flags, **options))
        return self.bridges[-1]

    def request(self, subject, body=b"", headers=b""):
        """The reply's JSON, or None if there is none in a second."""
        port = next(port for name, port in self.ports.items() if self.servers[name].process.poll() is None)
        inbox = uuid.uuid4().hex
        with socket.create_connection(("127.0.0.1", port), 1) as link, link.makefile("rb") as lines:
            sizes = f"{len(headers)} {len(headers + body)}" if headers else len(body)
            link.sendall(f'CONNECT {{"verbose": false, "headers": true}}\r\nSUB {inbox} 1\r\n{"H" * bool(headers)}PUB '
                         f"{subject} {inbox} {sizes}\r\n".encode() + headers + body + b"\r\n")
            try:
                size = next(int(line.split()[-1]) for line in lines if line.startswith(b"MSG"))
                return json.loads(lines.read(size))
            except TimeoutError:
                return None

    def publish(self, model, /, raw=None, **request):
        return self.request(f"percept.{model}", msgpack.packb(request) if raw is None else raw)["seq"]

    def api(self, what, **fields):
        def answer():
            reply = self.request(f"$JS.API.{what}", json.dumps(fields).encode() if fields else b"")
            return reply and "error" not in reply and reply

        return wait_for(answer)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        running = [bridge for bridge in self.bridges if bridge.process.poll() is None]
        for bridge in running:
            bridge.process.terminate()
        try:
            assert all(bridge.process.wait(PATIENCE_S) == 0 for bridge in running), [b.log() for b in running]
        finally:
            for process in [*running, *self.servers.values()]:
                process.kill()


class Swallower:
    """Carries one connection to a server, but loses the first message that is published to a subject with `word`."""

    def __init__(self, port, word):
        self.port, self.word, self.has_swallowed = port, word, False
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"nats://127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.carry, daemon=True).start()

    def carry(self):
        with contextlib.suppress(OSError), self.listener.accept()[0] as client, client.makefile("rb") as lines, \
                socket.create_connection(("127.0.0.1", self.port)) as server:
            threading.Thread(target=self.carry_back, args=[server, client], daemon=True).start()
            for line in lines:
                body = lines.read(int(line.split()[-1]) + 2) if line.startswith((b"PUB", b"HPUB")) else b""
                if self.word in line and not self.has_swallowed:
                    self.has_swallowed = True
                else:
                    server.sendall(line + body)

    @staticmethod
    def carry_back(server, client):
        with contextlib.suppress(OSError):
            while data := server.recv(1 << 16):
                client.sendall(data)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.listener.close()


def position(daemon, model="default"):
    return daemon.ask("stats", model=model).get("stream", {}).get("seq", 0)


def state(daemon, model):
    """The whole training state: an export's records, but for their place in a stream."""
    data, records = daemon.bits(model)[12:-8], []
    while data:
        size = int.from_bytes(data[:4], "little")
        records.append({key: value for key, value in msgpack.unpackb(data[4:4 + size]).items() if key != "origin"})
        data = data[4 + size:]
    return records
