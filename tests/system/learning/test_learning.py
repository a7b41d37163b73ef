"""The three defining learners are exactly right, whatever way the examples arrive."""

import ctypes
import math

import msgpack
import numpy as np
import pytest
from harness import ALGORITHMS, DEFINING, LINEAR, RELEASE, dense, raw, sparse, stream


def plain(algorithm, lam, x, y, weights=None):
    arrays = [np.ascontiguousarray(x, "f4"), np.asarray(y, "i4"),
              np.asarray(np.ones(len(y)) if weights is None else weights, "f4")]
    examples = np.array([a.ctypes.data for a in arrays] + list(x.shape), np.uintp)
    out = np.zeros(x.shape[1] + 1)
    learn = ctypes.CDLL(str(RELEASE / "tests/libplain.so")).plain_learn
    learn.argtypes = [ctypes.c_char_p, ctypes.c_double, ctypes.c_void_p, ctypes.c_void_p]
    mistakes = learn(algorithm.encode(), lam, examples.ctypes.data, out.ctypes.data)
    return out, mistakes


def assert_matches_plain(daemon, algorithm, lam, x, y, weights=None):
    expected, mistakes = plain(algorithm, lam, x, y, weights)
    np.testing.assert_allclose(np.append(*daemon.weights(width=x.shape[1])), expected, rtol=1e-9, atol=1e-9)
    assert daemon.call("stats")["mistakes"] == mistakes
    scores = daemon.call("predict", packed=sparse(x[:50]))["scores"]
    np.testing.assert_allclose(scores, x[:50] @ expected[:-1] + expected[-1], rtol=1e-9, atol=1e-9)


CASES = [("perceptron", 0), ("average", 0)] + [("pegasos", lam) for lam in (0, 1e-4, 0.2, 1, 3)]


@pytest.mark.accuracy
@pytest.mark.parametrize("algorithm, lam", CASES + [("pegasos", 10)])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_sparse_stream_matches_the_plain_learner(daemon, algorithm, lam, weighted):
    x, y = stream(1, 4000, 300, density=0.1)
    weights = np.random.default_rng(2).uniform(0.1, 4, len(y)) if weighted else None
    daemon.call("create", algorithm=algorithm, **{"lambda": lam})
    daemon.call("learn", packed=sparse(x, y, **({"weights": raw(weights, "<f4")} if weighted else {})))
    assert_matches_plain(daemon, algorithm, lam, x, y, weights)


@pytest.fixture(scope="module")
def long_stream():
    return stream(3, 5_200_000, 4, density=1)


@pytest.mark.accuracy
@pytest.mark.parametrize("algorithm, lam", CASES)
def test_it_still_matches_past_five_million_examples(daemon, long_stream, algorithm, lam):
    x, y = long_stream
    daemon.call("create", algorithm=algorithm, **{"lambda": lam})
    for start in range(0, len(y), 400_000):
        daemon.call("learn", packed=dense(x[start:start + 400_000], y[start:start + 400_000]))
    assert_matches_plain(daemon, algorithm, lam, x, y)


def as_map(row):
    return {int(i): float(row[i]) for i in np.flatnonzero(row)[::-1]}


def halved_and_repeated(x, y):
    packed = sparse(x / 2, y)
    twice = {key: np.repeat(np.frombuffer(packed[key], "<u4"), 2).tobytes() for key in ("indices", "values")}
    return {**packed, **twice, "indptr": raw(np.frombuffer(packed["indptr"], "<u4") * 2, "<u4")}


FORMS = {
    "packed-sparse": lambda x, y: [{"packed": sparse(x, y)}],
    "packed-dense": lambda x, y: [{"packed": dense(x, y)}],
    "packed-repeats": lambda x, y: [{"packed": halved_and_repeated(x, y)}],
    "packed-classes": lambda x, y: [{"packed": sparse(x, y < 0, classes=[True, 0])}],
    "arrays": lambda x, y: [{"examples": [{"x": r.tolist(), "y": int(k)} for r, k in zip(x, y)]}],
    "maps": lambda x, y: [{"examples": [{"x": as_map(r), "y": bool(k > 0)} for r, k in zip(x, y)]}],
    "singles": lambda x, y: [{"x": as_map(r), "y": float(k), "weight": 1} for r, k in zip(x, y)],
}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("density", [0.6, 1])
def test_every_form_and_split_gives_the_same_bits(daemon, algorithm, density):
    x, y = stream(4, 150, 37, density)
    rng = np.random.default_rng(5)
    for name, form in FORMS.items():
        daemon.call("create", model=name, algorithm=algorithm)
        borders = [0, *sorted(rng.integers(0, len(y), 6)), len(y)]
        for start, end in zip(borders, borders[1:]):
            for fields in form(x[start:end], y[start:end]):
                daemon.call("learn", model=name, **fields)
        assert daemon.examples(name) == len(y)
    assert len({daemon.bits(name) for name in FORMS}) == 1


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_reading_never_changes_the_model(daemon, algorithm):
    x, y = stream(6, 400, 20)
    for name in ("read", "unread"):
        daemon.call("create", model=name, algorithm=algorithm, **{"lambda": 0.2})
    daemon.call("learn", model="unread", packed=sparse(x, y))
    for start in range(0, 400, 100):
        daemon.call("learn", model="read", packed=sparse(x[start:start + 100], y[start:start + 100]))
        daemon.call("predict", model="read", x={5: 1, 2**27: 2}, explain=True)
        daemon.snapshot("read")
        daemon.bits("read")
    assert daemon.bits("read") == daemon.bits("unread")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_huge_values_leave_the_model_finite(daemon, algorithm):
    daemon.call("create", algorithm=algorithm, **{"lambda": 3})
    empty = daemon.bits()
    for value in (1e308, math.nan, math.inf, -math.inf):
        assert "x[1]" in daemon.refusal("learn", x={1: value}, y=1)[1]
    assert daemon.bits() == empty
    rng = np.random.default_rng(7)
    x = rng.choice([3e38, -3e38, 1e-45, 0], (20000, 9))
    daemon.call("learn", packed=dense(x, rng.choice([-1, 1], len(x)),
                                      weights=raw(rng.choice([3e38, 1e-45, 1], len(x)), "<f4")))
    daemon.crash_and_restart()
    assert algorithm not in LINEAR or np.isfinite(np.append(*daemon.weights())).all()
    assert np.isfinite(daemon.call("predict", packed=dense(x[:100]))["scores"]).all()


@pytest.mark.parametrize("algorithm", LINEAR)
@pytest.mark.parametrize("x", [{1: 0}, {}, []])
def test_an_empty_example_moves_only_the_bias(daemon, algorithm, x):
    daemon.call("create", algorithm=algorithm)
    daemon.call("learn", examples=[{"x": x, "y": 1}] * 3)
    snapshot = daemon.call("snapshot")
    assert snapshot["indices"] == b"" and snapshot["bias"][0] > 0


@pytest.mark.parametrize("algorithm, theta, bias", [
    ("perceptron", [3.9174, 4.1640], -8),
    ("average", [3.47826, 3.61106], -6.373),
    ("pegasos", [0.734646, 0.630022], -1.219507),
])
def test_the_toy_table(daemon, data, algorithm, theta, bias):
    rows = np.loadtxt(data / "toy_data.tsv")[np.loadtxt(data / "toy_order.txt", int, delimiter=",")]
    daemon.call("create", algorithm=algorithm, **{"lambda": 0.2})
    for _ in range(10):
        daemon.call("learn", packed=dense(rows[:, 1:], rows[:, 0]))
    np.testing.assert_allclose(np.append(*daemon.weights()), theta + [bias], atol=5e-6)


@pytest.mark.accuracy
@pytest.mark.parametrize("algorithm, right", zip(DEFINING, [13023, 13843, 13830]))
def test_the_a9a_counts(daemon, data, algorithm, right):
    daemon.cli("learn", data / "a9a.gz", "--algorithm", algorithm)
    report = daemon.json("eval", data / "a9a.t.gz")
    assert (report["correct"], report["examples"], report["accuracy"]) == (right, 16281, right / 16281)


@pytest.mark.parametrize("single", [False, True])
@pytest.mark.parametrize("last", [0.25, 3])
def test_a_long_map_is_read_alike_alone_and_in_a_list(daemon, single, last):
    x = {**{index: index % 7 - 3.0 for index in (*range(120, 136), 255, 256, 65535, 65536, 2**27)}, 5: last}
    daemon.call("create", model="listed")
    for request in ({"x": x, "y": 1}, {"model": "listed", "examples": [{"x": x, "y": 1}]}):
        assert daemon.send_raw(msgpack.packb({"op": "learn", **request}, use_single_float=single))["ok"]
    assert daemon.bits() == daemon.bits("listed")
