"""What ten times as much costs, an idle daemon, and a cluster."""

import contextlib
import shutil
import tempfile
import time
from pathlib import Path

import msgpack
import percept
import zmq
from cluster import Cluster
from harness import BUILD, scattered, unpack, wait_for
from report import heading, row
from rig import daemon, run, seconds


def cpu_seconds(started):
    tasks = Path(f"/proc/{started.process.pid}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def cost(started, action):
    before = cpu_seconds(started)
    action()
    return cpu_seconds(started) - before


def ask_all(started, requests):
    socket = started.socket(zmq.DEALER)
    for first in range(0, len(requests), 100):
        for request in requests[first:first + 100]:
            socket.send(msgpack.packb(request))
        assert all(unpack(socket.recv())["ok"] for _ in requests[first:first + 100])


def per_example(rig, passes):
    with daemon() as started:
        return sum(cost(started, lambda: run(started.address, "driver", "socket", rig.file("news", "bin"), "default"))
                   for _ in range(passes)) / passes / rig.rows


def fill_models(started, count):
    batch = scattered(1, 5, 2**20)
    ask_all(started, [{"model": f"m{i}", **request} for i in range(count)
                      for request in ({"op": "create"}, {"op": "learn", "packed": batch})])


def per_model(count):
    with daemon() as started:
        return cost(started, lambda: fill_models(started, count)) / count


def per_subscriber(count, updates=100):
    with daemon("--publish-interval", 1) as started:
        subscribers = [started.subscribe("snapshot/") for _ in range(count)]

        def update(version):
            started.call("learn", packed=scattered(version % 2, 50, 1000))
            for subscriber in subscribers:
                while unpack(subscriber.recv_multipart()[1])["version"] < version:
                    pass

        update(1)
        return cost(started, lambda: [update(version + 2) for version in range(updates)]) / count / updates


def per_subscription(models, count=1000):
    with daemon() as started:
        fill_models(started, models)
        subscriber = started.socket(zmq.SUB)

        def subscribe():
            for number in range(count - 1):
                subscriber.subscribe(f"delta/m{number}/")
            subscriber.subscribe("version/default/")
            subscriber.recv_multipart()

        return cost(started, subscribe) / count


def at_rest():
    with daemon() as started:
        time.sleep(1)
        idle = [started.memory() / 2**20, 1000 * cost(started, lambda: time.sleep(10))]
        fill_models(started, 10_000)
        started.stop()
        return [*idle, seconds(started.start), started.memory() / 2**20]


def scaling(rig):
    heading("The daemon's processor time for each, in microseconds", "", "Few", "Ten times as many", "Ratio")
    for title, measure, few in ((f"Example, from {rig.rows:,}", lambda passes: per_example(rig, passes), 1),
                                ("Model made and taught, from 1,000", per_model, 1000),
                                ("Subscriber and update, from 20", per_subscriber, 20),
                                ("Subscription, from 1,000 models", per_subscription, 1000)):
        small, large = rig.in_turn(lambda: measure(few), lambda: measure(10 * few))
        row(title, f"{small * 1e6:.2f}", f"{large * 1e6:.2f}", f"{large / small:.2f}×")
    idle_mib, busy_ms, start_s, full_mib = at_rest()
    print(f"\nAn idle daemon takes {idle_mib:.1f} MiB, and {busy_ms:.2f} ms of processor time in 10 s.")
    print(f"With 10,000 models of 100 features it starts in {start_s:.2f} s and takes {full_mib:.0f} MiB.")


def time_cluster(rig):
    with contextlib.ExitStack() as stack:
        nodes = [stack.enter_context(daemon()) for _ in range(3)]
        nats = stack.enter_context(Cluster(Path(stack.enter_context(tempfile.TemporaryDirectory(dir=BUILD))), 3))
        for node in nodes:
            nats.bridge(node).await_log("following")

        def load(goal, path, **options):
            nodes[0].cli("learn", path, "--nats", nats.url, **options)
            wait_for(lambda: all(node.examples() == goal for node in nodes))

        path = rig.file("news", "svm")
        loading = seconds(lambda: load(rig.rows, path))
        nats.servers[nats.api("STREAM.INFO.s")["cluster"]["leader"]].kill()
        electing = seconds(lambda: load(rig.rows + 1, "-", stdin=b"1 1:1\n"))
        client = stack.enter_context(percept.Client([node.address for node in nodes]))
        client.predict([1])
        nodes[0].kill()
        return rig.rows / loading, electing, seconds(lambda: client.predict([1]))


def cluster(rig):
    if shutil.which("nats-server") is None:
        print("\nnats-server is not installed, so the cluster is left out.")
        return
    ((rate, electing, moving),) = rig.in_turn(lambda: time_cluster(rig))
    heading("Three NATS servers, bridges and daemons, all on this machine", "", "")
    row("`percept learn news.svm --nats`, until all three have learned it", f"{rate:,.0f} examples a second")
    row("From killing the stream's leader until all three have learned a new example", f"{electing:.1f} s")
    row("A prediction just after its daemon is killed", f"{moving:.2f} s")
