"""The Python package."""

import gc
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas
import percept
import pytest
import scipy.sparse
from harness import PATIENCE_S, libsvm, sparse, stream, wait_for
from PIL import Image
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


@pytest.fixture
def client(daemon):
    with percept.Client(daemon.address) as connected:
        yield connected


@pytest.mark.parametrize("form", [
    np.asarray, np.asfortranarray, np.ndarray.tolist, scipy.sparse.csr_matrix, scipy.sparse.csc_array,
    lambda x: [{i: value for i, value in enumerate(row) if value} for row in x],
])
def test_every_form_of_rows_gives_the_bits_of_the_wire(daemon, client, form):
    x, y = stream(1, 2500, 30)
    daemon.call("create", model="wire")
    served = daemon.call("learn", model="wire", packed=sparse(x, y))
    learned = client.learn(form(x), y)
    assert (learned["learned"], learned["mistakes"]) == (2500, served["mistakes"])
    assert client.export() == daemon.bits("wire")
    assert client.predict(form(x)).scores.tolist() == daemon.call("predict", packed=sparse(x))["scores"]


def test_dicts_texts_and_frames_are_the_examples_of_the_wire(daemon, client):
    for name in ("default", "one", "wire"):
        client.create(name, classes=["a", "b"], algorithm="pegasos", lambda_=0.5)
    wire = [{"x": {"size": 2, "city": "Oslo"}, "text": "hi", "y": "a", "weight": 2},
            {"x": {"city": "Rome"}, "text": "bye", "y": "b", "weight": 2}]
    daemon.call("learn", model="wire", examples=wire)
    frame = pandas.DataFrame({"size": [2, None], "city": ["Oslo", "Rome"], "body": ["hi", "bye"], "y": ["a", "b"]},
                             index=[7, 3])
    client.learn(frame[["size", "city"]], frame.y, text=frame.body, weight=2)
    for example in wire:
        client.push({"gap": None, **example["x"]}, example["y"], text=example["text"], weight=2, model="one")
    wait_for(lambda: daemon.examples("one") == 2)
    assert client.export() == client.export("one") == client.export("wire")
    found = client.predict("hi", explain=True)
    assert found.label == "a" and found.explanations[0][0]["feature"] == "hi"


@pytest.mark.large
def test_a_load_rides_through_restarts_exactly_once(daemon, client):
    x, y = stream(2, 400_000, 8)
    with ThreadPoolExecutor() as pool:
        load = pool.submit(lambda: [client.learn(x, y)["learned"] for _ in range(5)])
        for mark in (1, 500_000):
            wait_for(lambda: daemon.examples() >= mark)
            daemon.crash_and_restart()
        assert sum(load.result()) == daemon.examples() == 2_000_000


def test_errors_are_exceptions_that_say_how_far_it_got(daemon, client, tmp_path):
    y = np.ones(3000, int)
    y[2500] = 7
    with pytest.raises(percept.BadRequest, match="after the first 2048 .*label 7") as refusal:
        client.learn(np.ones((3000, 2)), y)
    assert refusal.value.learned == daemon.examples() == 2048
    client.learn([1], 1)
    with pytest.raises(percept.ModelExists):
        client.create(algorithm="pa")
    client.drop()
    assert client.learn([1], 1)["learned"] == daemon.examples() == 1
    for x, y, words in (([[1], [2]], [1], "2 examples"), ([[1], [2, 3]], [1, 1], "not rows"),
                        ({"a": object()}, 1, "sent")):
        with pytest.raises(percept.BadRequest, match=words):
            client.learn(x, y)
    with pytest.raises(percept.UnknownModel, match="absent"):
        client.stats("absent")
    with pytest.raises(percept.NoDaemon, match=f"no daemon at ipc://{tmp_path}"):
        percept.Client(f"ipc://{tmp_path}", timeout=0.1).hello()


def test_the_other_operations(client):
    client.create(algorithm="average")
    with client.subscribe() as snapshots:
        assert snapshots.receive(PATIENCE_S)["examples"] == 0
        assert client.predict([1, 2], key="k").outcomes == ["remembered"] and client.label("k", 1) == "learned"
        assert next(snapshots)["weights"].tolist() == [[1], [2]]
    client.save("one")
    client.learn(scipy.sparse.csr_matrix(np.ones(400_000)), -1)
    client.import_(client.export(), model="copy")
    assert client.rollback("one")["examples"] == 1 and client.stats("copy")["examples"] == 2
    assert client.list() == ["copy", "default"] and client.predict([]).labels == []


def test_labels_come_in_batches_and_a_missing_one_is_named_before_any_is_learned(daemon, client):
    keys = [f"k{i}" for i in range(1500)]
    client.predict(np.ones((1500, 2)), key=keys)
    assert client.label(pandas.Series([*keys, "other"]), np.ones(1501, int)) == ["learned"] * 1500 + ["unknown"]
    for missing in (None, np.nan, pandas.NA):
        with pytest.raises(percept.BadRequest, match="the label of example 1400: "):
            client.learn([{"a": 1}] * 1500, [1] * 1400 + [missing] * 100)
    assert daemon.examples() == 1500


def test_local_runs_a_private_daemon_and_says_why_it_could_not():
    with percept.local("--algorithm", "pa") as client:
        assert client.stats()["algorithm"] == "pa" and not client.hello()["durable"]
    with pytest.raises(percept.NoDaemon):
        percept.Client(client.address, timeout=0.1).hello()
    with pytest.raises(percept.NoDaemon, match="--nonsense"), percept.local("--nonsense"):
        pass


@pytest.mark.parametrize("labels", [[-1, 1], [False, True], ["z", "a"], [2.0, 4.0], ["c", "a", "b"]])
@pytest.mark.parametrize("how", ["fit", "partial_fit"])
def test_a_classifier_keeps_scikit_learns_conventions(client, labels, how):
    x = stream(3, 600, 5, density=1)[0]
    y = np.array(labels)[x[:, :len(labels)].argmax(axis=1)]
    model = getattr(percept.Classifier(client), how)(x, y)
    scores, chances = model.decision_function(x), model.predict_proba(x)
    assert model.classes_.tolist() == sorted(labels) and model.score(x, y) > 0.93
    assert model.coef_.shape == (1 if len(labels) == 2 else 3, 5)
    np.testing.assert_allclose((x @ model.coef_.T + model.intercept_).squeeze(), scores, atol=1e-9)
    picked = model.classes_[(scores > 0).astype(int) if len(labels) == 2 else scores.argmax(axis=1)]
    assert (picked == model.predict(x)).all() and (picked == model.classes_[chances.argmax(axis=1)]).all()
    np.testing.assert_allclose(chances.sum(axis=1), 1)


def test_clones_and_copies_share_no_model_and_leave_none_behind(daemon, client):
    x, y = stream(4, 900, 6)
    live = percept.Classifier(address=daemon.address, model="live", algorithm="average").fit(x[:10], y[:10])
    before = client.export("live")
    pipeline = make_pipeline(StandardScaler(), live)
    assert cross_val_score(pipeline, x, y, cv=3).min() > 0.7
    search = GridSearchCV(pipeline, {"classifier__algorithm": ["pa", "auto"]}, scoring="roc_auc", cv=2).fit(x, y)
    assert search.best_score_ > 0.8 and client.export("live") == before
    first = clone(live).fit(x, y)
    expected, saved = first.decision_function(x), pickle.dumps(first)
    first.partial_fit(x, -y)
    assert (pickle.loads(saved).decision_function(x) == expected).all()
    del first, search
    wait_for(lambda: gc.collect() >= 0 and client.list() == ["default", "live"])
    live.fit(x, y)
    assert client.rollback("before-import", model="live")["examples"] == 10


@pytest.mark.parametrize("labels", [[False, True], ["ham", "spam"]])
def test_a_classifier_keeps_rivers_conventions(client, labels):
    model = percept.Classifier(client)
    assert model.predict_one({"a": 1}) is None and model.predict_proba_one({"a": 1}) == {}
    for _ in range(10):
        model.learn_one({"a": 1}, labels[0])
        model.learn_one({"b": 1}, labels[1])
    assert repr(model.predict_one({"b": 1})) == repr(labels[1]) and model.predict_proba_one({"a": 1})[labels[0]] > 0.8


def plot(daemon, *words):
    return subprocess.run([sys.executable, "-m", "percept", "plot", "--address", daemon.address, *map(str, words)],
                          capture_output=True, text=True, timeout=PATIENCE_S)


@pytest.mark.parametrize("name, output", [("points.svm", "a.gif"), ("points.csv", "a.png")])
def test_a_picture_shows_the_boundary_where_it_is(daemon, write, tmp_path, name, output):
    x = np.random.default_rng(5).uniform(-1, 1, (2000, 2)) + [0, 3]
    y = np.where(x[:, 1] > 3, 1, -1)
    rows = "\ufeff$a$;b;y\r\n" + "".join(f"{a};{b};{c}\r\n".replace(".", ",") for (a, b), c in zip(x, y))
    path = write(name, rows if name.endswith("csv") else libsvm(x, y))
    daemon.cli("learn", path, "--algorithm", "auto")
    done = plot(daemon, "--points", path, "--output", tmp_path / output, "--frames", 2)
    assert done.returncode == 0, done.stderr
    pixels = np.array(Image.open(tmp_path / output).convert("RGB"), int)
    ink = (abs(pixels - [0xC0, 0x39, 0x2B]).sum(axis=2) < 60).sum(axis=1)
    assert ink.sum() > pixels.shape[1] and 0.22 < ink.argmax() / len(ink) < 0.33
    assert "3 features" in plot(daemon, "--points", write("wide.svm", "1 1:1 2:1 3:1")).stderr


def test_fitting_a_named_model_keeps_its_settings_and_the_side_of_its_scores(client):
    settings = {"algorithm": "logistic", "classes": ["spam", "ham"], "ngrams": 2, "step": 0.5}
    client.create(**settings)
    model = percept.Classifier(client, "default").fit(["win", "lunch"], ["spam", "ham"])
    assert settings.items() <= client.stats().items()
    assert client.predict("win").scores < 0 < model.decision_function(["win"])
    assert model.set_params(algorithm="pa").fit(["a", "b"], [1, 2]) and client.stats()["ngrams"] == 2


def test_frames_and_arrays_stand_for_each_other_and_wrong_shapes_are_refused(client):
    x, y = stream(6, 200, 3, density=1)
    frame, weights = pandas.DataFrame(x, columns=list("abc")), np.arange(200) % 2
    for table in (x, frame):
        model = percept.Classifier(client).fit(table, y, sample_weight=weights)
        scores = model.decision_function(table)
        np.testing.assert_allclose(x @ model.coef_[0] + model.intercept_, scores, atol=1e-9)
        assert all((model.decision_function(other) == scores).all() for other in (x, frame, x.tolist()))
        with pytest.raises(percept.BadRequest, match="2 features"):
            model.predict(x[:, :2])
    assert model.decision_function(frame.iloc[7]) == scores[7]
    assert len(percept.Client(client).predict(pandas.Series([np.nan, "text"])).labels) == 2


def test_a_forked_child_leaves_its_parents_model_and_a_killed_parent_no_daemon():
    program = """if True:
        import os, sys, percept
        with percept.local() as client:
            model = percept.Classifier(client).fit([[1], [-1]], [1, 0])
            if os.fork() == 0:
                del model
                os._exit(0)
            os.wait()
            print(model.predict([[1]]), client.address[6:], flush=True)
            os.kill(os.getpid(), 9)"""
    label, folder = subprocess.run([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True).stdout.split()
    wait_for(lambda: os.listdir(folder) == ["lock"])
    assert label == "[1]"
    shutil.rmtree(folder)
