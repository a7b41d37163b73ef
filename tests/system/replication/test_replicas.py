"""Deltas, and the replicas that follow them."""

import copy
import os
import random

import msgpack
import numpy as np
import percept
import pytest
from harness import ALGORITHMS, raw, scattered, unpack, wait_for


def examples(seed, count=30, classes=(0, 1)):
    rng = random.Random(seed)
    return [{"x": {rng.randrange(5000): rng.gauss(0, 1), "Size": rng.gauss(3, 1), "city": rng.choice("abc"),
                   "tags": rng.sample("pqrs", 2)},
             "text": " ".join(rng.choices(["Free", "café", "東京都", "lunch"], k=3)), "y": rng.choice(classes)}
            for _ in range(count)]


def assert_catches_up(replica, daemon):
    stats, probes = daemon.call("stats"), examples(-1)
    wait_for(lambda: (replica.epoch, replica.version) == (stats["epoch"], stats["version"]))
    own = replica.predict([probe["x"] for probe in probes], text=[probe["text"] for probe in probes])
    served = daemon.call("predict", examples=[{"x": probe["x"], "text": probe["text"]} for probe in probes])
    np.testing.assert_array_equal(own.scores, served["scores"])
    assert (own.version, own.classes, own.labels) == (served["version"], served.get("classes"), served["labels"])
    assert (own.probabilities is None) == ("probabilities" not in served)
    if own.probabilities is not None:
        np.testing.assert_array_equal(own.probabilities, served["probabilities"])


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("classes", [[0, 1], [0, 1, 2], "open"])
def test_a_replica_scores_as_the_daemon_through_losses_rollbacks_and_restarts(daemon, lossy, algorithm, classes):
    daemon.call("create", algorithm=algorithm, classes=classes, ngrams=2, crosses=[["city", "tags"]],
                **{"lambda": 1})
    with percept.Replica(lossy.address) as replica:
        assert_catches_up(replica, daemon)
        for step in range(10):
            daemon.call("learn", examples=examples(step, 3, range(2 if classes != "open" else 2 + step // 3)))
            if step == 2:
                daemon.call("save", tag="early")
            if step == 6:
                daemon.call("rollback", tag="early")
            if step == 8:
                daemon.crash_and_restart()
            assert_catches_up(replica, daemon)
    assert lossy.deltas >= 3


@pytest.mark.parametrize("algorithm", ["average", "auto"])
def test_a_replica_holds_a_young_class_back_as_the_daemon_does(daemon, algorithm):
    daemon.call("create", algorithm=algorithm, classes="open")
    daemon.call("learn", examples=examples(0, 200))
    with percept.Replica(daemon.address) as replica:
        for step in range(1, 7):
            daemon.call("learn", examples=examples(step, 1, ["late"]))
            assert daemon.call("stats")["held_classes"] == ["late"] * (step < 5)
            assert_catches_up(replica, daemon)


def test_a_replica_outlives_the_daemon_and_follows_a_model_made_anew(daemon):
    daemon.call("learn", examples=examples(1))
    replica = percept.Replica(daemon.address)
    before = replica.predict("free lunch").scores
    daemon.kill()
    wait_for(lambda: replica.age > 0.3)
    assert replica.predict("free lunch").scores == before
    daemon.start().call("drop")
    daemon.call("create", classes=list("abc"), bits=8)
    daemon.call("learn", examples=examples(2, classes="abc"))
    assert_catches_up(replica, daemon)
    wait_for(lambda: replica.age < 0.3)
    with pytest.raises(percept.BadRequest, match="finite"):
        replica.predict([np.inf])
    if (child := os.fork()) == 0:
        os._exit(replica.predict("free").classes != list("abc"))
    assert os.waitpid(child, 0)[1] == 0
    twin = copy.deepcopy(replica)
    replica.close()
    assert_catches_up(twin, daemon)
    with pytest.raises(percept.Error, match="closed"):
        replica.predict("free")


@pytest.mark.large
def test_a_replica_of_a_large_model_catches_up_after_a_flood(daemon):
    with percept.Replica(daemon.address) as replica:
        for seed in range(12):
            daemon.call("learn", packed=scattered(seed, 20_000, 1_000_000))
        assert_catches_up(replica, daemon)


@pytest.mark.large
@pytest.mark.parametrize("algorithm", ["perceptron", "average", "pegasos", "logistic", "auto"])
def test_after_100_examples_on_a_million_weights_the_delta_is_under_a_hundredth(daemon, algorithm):
    daemon.call("create", algorithm=algorithm)
    daemon.call("learn", packed={"columns": 10**6, "values": raw(np.ones(10**6), "<f4"), "labels": raw([1], "<i4")})
    version = daemon.call("learn", packed=scattered(1, 20_000, 10**6))["version"]
    snapshot = daemon.call("snapshot")
    assert len(snapshot["indices"]) > 0.99 * 4 * 10**6
    subscriber = daemon.subscribe("delta/default/")
    subscriber.subscribe("version/default/")
    subscriber.recv_multipart()
    subscriber.unsubscribe("version/default/")
    daemon.call("learn", packed=scattered(2, 100, 10**6, each=40))
    frame = subscriber.recv_multipart()[1]
    assert unpack(frame)["since"] == version and len(unpack(frame)["indices"]) > 4 * 1000
    assert len(frame) < len(msgpack.packb(snapshot)) / 100


def test_deltas_are_silent_while_nothing_changes_and_add_up_as_documented(daemon):
    daemon.call("create", algorithm="average")
    client = percept.Client(daemon.address)
    daemon.call("learn", examples=examples(1, 300))
    whole = daemon.call("snapshot", terms=True)
    values = dict(zip(np.frombuffer(whole["indices"], "<u4"), np.frombuffer(whole["values"], "<f8").reshape(-1, 2)))
    subscriber = daemon.subscribe("delta/")
    subscriber.subscribe("version/")
    assert {subscriber.recv_multipart()[0] for _ in range(3)} == {b"version/default/"}
    daemon.call("learn", examples=examples(2, 10))
    while (frames := subscriber.recv_multipart())[0] != b"delta/default/":
        assert unpack(frames[1])["version"] == whole["version"]
    delta = percept._subscription.with_arrays(unpack(frames[1]))
    assert delta["since"] == whole["version"]
    values.update(zip(delta["indices"], delta["values"][:, 0]))
    served = client.snapshot()
    np.testing.assert_allclose([values[i] @ delta["factors"][0] for i in served["indices"]], served["weights"][:, 0])
