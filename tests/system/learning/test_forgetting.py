"""A model with max_features stays within it, and loses little."""

import numpy as np
import percept
import pytest
from ever_new_ids import batch_of_ids
from harness import ALGORITHMS, raw, sparse, stream, wait_for


def indices_of(daemon, model="default"):
    return set(np.frombuffer(daemon.call("snapshot", model=model)["indices"], "<u4").tolist())


def test_the_least_used_go_and_the_older_before_the_newer(daemon):
    daemon.call("create", algorithm="logistic", max_features=16)
    for new in range(100, 160):
        daemon.call("learn", indices=[1, 2 + new % 3, new], y=new % 2)
        assert len(indices_of(daemon)) == daemon.call("stats")["features"] <= 16
    assert indices_of(daemon) >= {1, 2, 3, 4, *range(157, 160)} and not indices_of(daemon) & set(range(100, 135))


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("classes", [[0, 1], "open"])
def test_what_goes_depends_on_neither_batching_nor_crashes(daemon, algorithm, classes):
    x, y = stream(3, 600, 900, density=0.01)
    labels = (y > 0) + (classes == "open") * 2 * (np.arange(600) % 5 == 0) * (np.arange(600) > 300)
    for model, step in (("whole", 600), ("parts", 75)):
        daemon.call("create", model=model, algorithm=algorithm, classes=classes, max_features=200)
        for start in range(0, 600, step):
            daemon.call("learn", model=model, packed=sparse(x[start:start + step], labels[start:start + step]))
            if start == 375:
                daemon.crash_and_restart()
    assert daemon.bits("whole") == daemon.bits("parts")
    assert 150 < daemon.call("stats", model="parts")["features"] <= 200
    with percept.Replica(daemon.address, "parts") as replica:
        for rows in (x[:30], np.ones((1, 900))):
            served = daemon.call("predict", model="parts", packed=sparse(rows))["scores"]
            assert replica.predict(rows).scores.tolist() == served


@pytest.mark.large
def test_memory_disk_and_replicas_go_flat_under_ever_new_ids_and_the_loss_stays(daemon):
    """./dev accuracy has this at full size."""
    rows, sizes = 4000, []
    daemon.call("create", algorithm="auto", max_features=3000, window=10 * rows)
    daemon.call("create", model="free", algorithm="auto", window=10 * rows)
    with percept.Replica(daemon.address) as replica:
        for number in range(30):
            packed = batch_of_ids(number, rows, useful=200)
            daemon.call("learn", model="free", packed=packed)
            version = daemon.call("learn", packed=packed)["version"]
            # Without what only a restore point holds, since the clock brings one every ten minutes.
            stored = daemon.query("SELECT sum(length(body)) FROM records JOIN chains USING (model) WHERE model LIKE "
                                  "'default%' AND tag = '' AND number BETWEEN first AND last")[0][0]
            sizes.append((daemon.call("stats")["memory_bytes"], stored))
        wait_for(lambda: replica.version == version)
        asked = [{int(index): 1} for index in np.frombuffer(batch_of_ids(0, 50, useful=200)["indices"], "<u4")]
        scores = replica.predict(asked).scores.tolist()
    assert scores == daemon.call("predict", examples=[{"x": x} for x in asked])["scores"]
    assert (np.max(sizes[15:], axis=0) <= 1.2 * np.max(sizes[:15], axis=0)).all()
    limited, free = daemon.call("stats"), daemon.call("stats", model="free")
    assert limited["memory_bytes"] < free["memory_bytes"] / 4 and indices_of(daemon) >= set(range(200))
    assert limited["recent"]["log_loss"] < 1.01 * free["recent"]["log_loss"]


def test_a_limit_can_be_put_on_a_model_that_has_grown_and_lifted_again(daemon):
    daemon.call("create", algorithm="auto")
    daemon.call("learn", packed=batch_of_ids(0, 20_000, useful=200))
    memory = daemon.call("stats")["memory_bytes"]
    daemon.cli("configure", "--max-features", 500)
    assert daemon.call("stats")["memory_bytes"] < memory / 10 and indices_of(daemon) >= set(range(200))
    daemon.call("learn", packed=batch_of_ids(1, 20_000, useful=200))
    bits = daemon.bits()
    daemon.crash_and_restart()
    assert daemon.bits() == bits and daemon.call("stats")["features"] <= 500
    daemon.cli("configure", "--max-features", "none")
    daemon.call("learn", packed=batch_of_ids(2, 20_000, useful=200))
    daemon.crash_and_restart()
    assert daemon.call("stats")["features"] > 20_000


@pytest.mark.parametrize("limit", [{}, {"max_features": 10**6}])
def test_a_feature_that_never_moved_a_weight_takes_no_room(daemon, limit):
    daemon.call("create", algorithm="perceptron", **limit)
    daemon.call("learn", examples=[{"x": {0: 1}, "y": 1}, {"x": {0: 1, 2**28 - 1: 1}, "y": 0}, {"x": {0: 9}, "y": 1}])
    for number in range(100):
        ids = 1000 + 1000 * number + np.arange(1000)
        packed = {"indptr": raw(np.arange(1001) * 2, "<u4"), "labels": raw([1] * 1000, "<i4"),
                  "indices": raw(np.column_stack([0 * ids, ids]), "<u4")}
        assert daemon.call("learn", packed=packed)["mistakes"] == 0
    stats = daemon.call("stats")
    assert stats["features"] == 2 and stats["memory_bytes"] < 400_000


def test_a_limit_that_makes_a_model_forget_can_be_undone(daemon):
    daemon.call("create", algorithm="auto")
    daemon.call("learn", examples=[{"x": {f"id{i}": 1}, "y": i % 2} for i in range(300)])
    before = daemon.bits("default")
    assert "undo" not in daemon.call("configure", max_features=10_000)
    daemon.call("configure", max_features=None)
    assert "roll back to before-configure" in daemon.cli("configure", "--max-features", "20").stderr
    daemon.call("rollback", tag="before-configure")
    assert daemon.call("stats")["features"] == 300 and len(daemon.bits("default")) == len(before)
