import numpy as np
import pytest
from harness import dense_weights, scattered, sparse, stream, unpack


def receive(subscriber):
    topic, body = subscriber.recv_multipart()
    return topic.decode(), unpack(body)


def receive_until(subscriber, **wanted):
    while True:
        message = receive(subscriber)[1]
        if all(message[key] == value for key, value in wanted.items()):
            return message


@pytest.mark.threads
def test_each_joiner_gets_a_snapshot_and_then_the_last_change(daemon):
    x, y = stream(1, 300, 12)
    subscribers = []
    for _ in range(2):
        subscribers.append(daemon.subscribe("snapshot/default/"))
        assert receive(subscribers[-1])[1]["examples"] == 0
    for start in range(0, 300, 10):
        version = daemon.call("learn", packed=sparse(x[start:start + 10], y[start:start + 10]))["version"]
    for subscriber in subscribers:
        theta, bias = dense_weights(receive_until(subscriber, version=version), 12)
        np.testing.assert_allclose(x @ theta + bias, daemon.call("predict", packed=sparse(x))["scores"], atol=1e-9)


def test_an_unchanged_model_sends_only_heartbeats(daemon):
    daemon.call("create", model="default2")
    subscriber = daemon.subscribe("snapshot/default/")
    assert receive(subscriber)[0] == "snapshot/default/"
    subscriber.subscribe("version/default/")
    daemon.call("learn", model="default2", x=[1], y=1)
    stats = daemon.call("stats")
    for _ in range(4):
        topic, beat = receive(subscriber)
        assert (topic, beat["epoch"], beat["version"]) == ("version/default/", stats["epoch"], stats["version"])


@pytest.mark.threads
def test_a_burst_of_models_reaches_a_subscriber_despite_the_low_mark(daemon):
    names = {f"m{number}" for number in range(300)}
    for name in names:
        daemon.call("create", model=name)
    subscriber = daemon.subscribe("version/m")
    while names:
        names.discard(receive(subscriber)[1]["model"])
    daemon.call("create", model="more")
    assert receive_until(subscriber, model="more")["examples"] == 0


@pytest.mark.parametrize("rows, width", [pytest.param(500, 250_000, marks=pytest.mark.threads),
                                         pytest.param(2000, 1_000_000, marks=pytest.mark.large)])
def test_a_large_model_is_published_as_it_stood_at_one_version(daemon, rows, width):
    batches = [scattered(seed, rows, width) for seed in range(60)]
    subscriber = daemon.subscribe("snapshot/default/")
    receive(subscriber)
    published = {}
    for goal in (20, 40, 60):
        daemon.pipeline([{"op": "learn", "packed": batch} for batch in batches[goal - 20:goal]])
        while goal not in published:
            message = receive(subscriber)[1]
            published[message["version"]] = message
    daemon.call("create", model="twin")
    for version, batch in enumerate(batches, 1):
        daemon.call("learn", model="twin", packed=batch)
        if version in published:
            twin = daemon.call("snapshot", model="twin")
            assert all(twin[key] == published[version][key] for key in ("indices", "weights", "bias"))


@pytest.mark.threads
def test_subscribers_follow_a_rollback_and_a_restart_by_the_epoch(daemon):
    daemon.call("learn", x=[1], y=1)
    daemon.call("save", tag="one")
    daemon.call("learn", x=[0, 1], y=-1)
    subscriber = daemon.subscribe("snapshot/")
    before = receive_until(subscriber, examples=2)
    daemon.call("rollback", tag="one")
    after = receive_until(subscriber, examples=1)
    assert after["epoch"] != before["epoch"] and after["version"] > before["version"]
    daemon.crash_and_restart()
    assert receive_until(subscriber, epoch=daemon.call("stats")["epoch"])["epoch"] != after["epoch"]


@pytest.mark.threads
def test_the_last_change_is_published_before_a_stop(make_daemon):
    daemon = make_daemon("--publish-interval", 600000, tcp=True).start()
    subscriber = daemon.subscribe("snapshot/")
    receive(subscriber)
    daemon.call("learn", x=[1], y=1)
    daemon.stop()
    assert receive(subscriber)[1]["examples"] == 1


@pytest.mark.parametrize("prefix, names", [
    ("version/a/", "a"), ("version/a", "a a-1 ab"), ("version/ab", "ab"), ("vers", "a a-1 ab b default"),
])
@pytest.mark.parametrize("models_first", [True, False])
def test_a_prefix_gets_the_models_that_it_matches_whenever_they_came(daemon, prefix, names, models_first):
    def create():
        for name in ("b", "ab", "a", "a-1"):
            daemon.call("create", model=name)

    if models_first:
        create()
    subscriber = daemon.subscribe(prefix)
    subscriber.subscribe("snapshot/default/")
    while receive(subscriber)[0] != "snapshot/default/":
        pass
    if not models_first:
        create()
    heard = set()
    while heard != set(names.split()):
        heard.add(receive(subscriber)[1]["model"])
