"""Clients that number what they send and resend it, and kills that land among their requests."""

import random
import threading
import time

import msgpack
import zmq
from harness import PATIENCE_S, unpack, wait_for


class Producer(threading.Thread):
    """Sends message(1), message(2)... with several in flight, and resends from the first that is unanswered."""

    def __init__(self, daemon, model, name, message):
        super().__init__(daemon=True)
        self.target, self.model, self.name, self.message = daemon, model, name, message
        self.acknowledged = self.sent = 0
        self.stopping = False
        self.failure = None

    def run(self):
        with zmq.Context() as context:
            while self.failure is None and not (self.stopping and self.acknowledged == self.sent):
                with context.socket(zmq.DEALER) as client:
                    client.linger, client.reconnect_ivl = 0, 5
                    with client.get_monitor_socket(zmq.EVENT_DISCONNECTED) as monitor:
                        client.connect(self.target.endpoint(0))
                        self.pump(client, monitor)
                        client.disable_monitor()

    def pump(self, client, monitor):
        seq = self.acknowledged
        while not (self.stopping and self.acknowledged == self.sent):
            while seq < self.acknowledged + 4 and (seq < self.sent or not self.stopping):
                seq += 1
                self.sent = max(self.sent, seq)
                client.send(msgpack.packb({"op": "learn", "model": self.model, "producer": self.name,
                                           "seq": seq, "id": seq, **self.message(seq)}))
            if monitor in zmq.select([client, monitor], [], [])[0]:
                return
            reply = unpack(client.recv())
            if reply["next_seq"] <= self.acknowledged:
                self.failure = f"{self.acknowledged} was acknowledged, and then: {reply}"
            if not reply["ok"] or reply["id"] != self.acknowledged + 1 or self.failure:
                return
            self.acknowledged += 1

    def finish(self):
        self.stopping = True
        self.join(PATIENCE_S)
        assert self.failure is None and not self.is_alive()


def run_with_kills(daemon, producers, kills, seed):
    rng = random.Random(seed)
    for producer in producers:
        producer.start()
    for _ in range(kills):
        if rng.random() < 0.8:  # otherwise the kill lands during start-up and recovery
            goal = sum(p.acknowledged for p in producers) + rng.randint(1, 3 * len(producers))
            wait_for(lambda: sum(p.acknowledged for p in producers) >= goal or any(p.failure for p in producers))
        time.sleep(rng.random() * 0.006)  # picks the moment; nothing depends on its length
        daemon.kill()
        daemon.spawn()
    for producer in producers:
        producer.finish()
