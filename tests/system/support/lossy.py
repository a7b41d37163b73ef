"""A link between a daemon and its replicas that loses messages."""

import threading

import zmq


class Lossy(threading.Thread):
    """An address that leads to a daemon, and loses every third delta."""

    def __init__(self, daemon):
        super().__init__()
        folder = daemon.folder / "lossy"
        folder.mkdir()
        (folder / "rpc").symlink_to(daemon.folder / "ipc/rpc")
        self.address, self.deltas, self.running = f"ipc://{folder}", 0, True
        self.source, self.sink = daemon.subscribe("delta/"), daemon.context.socket(zmq.PUB)
        self.source.subscribe(b"forest/")
        self.source.subscribe(b"version/")
        self.sink.bind(f"{self.address}/publish")

    def run(self):
        while self.running:
            if self.source.poll(10):
                frames = self.source.recv_multipart()
                is_delta = not frames[0].startswith(b"version/")
                self.deltas += is_delta
                if self.deltas % 3 or not is_delta:
                    self.sink.send_multipart(frames)
        self.sink.close(0)
