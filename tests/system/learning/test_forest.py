"""What `forest` is for, and the product's promises while its trees serve."""

import ctypes

import late_labels
import msgpack
import numpy as np
import percept
import pytest
from curved_streams import SMALL_FOREST, error_of_learning, points, prices, ring, rings, rmse, with_targets
from harness import LONG, dense, raw, stream, unpack, wait_for
from producers import Producer, run_with_kills
from public_sets import TABLES, table_error

KINDS = {"binary": ({}, ring), "classes": ({"classes": "open"}, rings), "numbers": ({"task": "regress"}, prices)}


def trees(daemon, model="default"):
    return daemon.call("stats", model=model)["forest"]


def named(x, y):
    return [{"x": dict(zip("abcd", row)), "y": label} for row, label in zip(x.tolist(), y.tolist())]


@pytest.mark.accuracy
def test_it_learns_a_curve_that_auto_cannot_and_its_probabilities_are_calibrated(daemon):
    x, y = ring(1, 12_000, noise=0.1)
    errors = {}
    for name in ("auto", "forest"):
        daemon.call("create", model=name, algorithm=name)
        error_of_learning(daemon, x[:6000], y[:6000], name)
        errors[name] = error_of_learning(daemon, x[6000:8000], y[6000:8000], name)
    assert errors["auto"] > 0.4 and errors["forest"] < 0.145
    served = np.array(daemon.call("predict", model="forest", packed=dense(x[8000:]))["probabilities"])
    for quarter in np.split(served.argsort(), 4):
        assert served[quarter].mean() == pytest.approx(y[8000:][quarter].mean(), abs=0.05)


def test_it_answers_exactly_as_auto_where_trees_are_no_help(daemon):
    x, y = stream(1, 3000, 10, density=1)
    texts = [{"text": f"w{k % 40} v{k % 7}", "y": k % 2} for k in range(500)]
    for name in ("auto", "forest"):
        daemon.call("create", model=name, algorithm=name)
        daemon.call("learn", model=name, packed=dense(x, y))
    assert not trees(daemon, "forest")["serves"]
    assert (daemon.call("predict", model="forest", packed=dense(x))["scores"]
            == daemon.call("predict", model="auto", packed=dense(x))["scores"])
    daemon.call("create", algorithm="forest")
    daemon.call("learn", examples=texts)
    assert daemon.call("learn", examples=texts)["mistakes"] == 0 and trees(daemon)["inputs"] == 0


@pytest.mark.accuracy
def test_scales_gaps_and_wild_values_need_no_care(daemon):
    x, y = ring(2, 6000)
    dirty = x * [1e-20, 1e20, 1, 1] + [0, 0, 1e6, 0]
    dirty[::500, 0], dirty[np.random.default_rng(1).random(len(x)) < 0.3, 3] = 1e30, 0
    errors = []
    for name, columns in (("clean", x), ("dirty", dirty)):
        daemon.call("create", model=name, algorithm="forest")
        error_of_learning(daemon, columns[:4000], y[:4000], name)
        errors.append(error_of_learning(daemon, columns[4000:], y[4000:], name))
    assert errors[1] < errors[0] + 0.02 < 0.12


def test_categories_interact_and_ids_do_not_crowd_them_out(daemon):
    rng = np.random.default_rng(3)
    shop, day = rng.integers(0, 4, (2, 6000))
    examples = [{"x": {"id": f"r{i}", "customer": f"c{rng.integers(600)}", "shop": f"s{a}", "day": f"d{b}"},
                 "y": int((a + b) % 2)} for i, (a, b) in enumerate(zip(shop, day))]
    daemon.call("create", algorithm="forest")
    daemon.call("learn", examples=examples[:5000])
    assert daemon.call("learn", examples=examples[5000:])["mistakes"] < 20 and trees(daemon)["inputs"] == 256


def test_a_column_that_comes_when_all_inputs_are_taken_becomes_one(daemon):
    x, y = ring(4, 7000, noise=0)
    daemon.call("create", algorithm="forest")
    daemon.call("learn", examples=[{"x": {f"old{k % 300}": 2.5}, "y": k % 2} for k in range(600)])
    assert trees(daemon)["inputs"] == 256
    daemon.call("learn", examples=named(x[:6000], y[:6000]))
    assert daemon.call("learn", examples=named(x[6000:], y[6000:]))["mistakes"] < 80


@pytest.mark.accuracy
@pytest.mark.parametrize("kind", ["binary", "numbers"])
def test_it_is_back_within_5000_rows_after_its_rule_flips(daemon, kind):
    settings, make = KINDS[kind]
    x, y = make(5, 22_000)
    y[15_000:] = y.min() + y.max() - y[15_000:]
    daemon.call("create", algorithm="forest", **settings)
    figures = []
    for part in (slice(15_000), slice(15_000, 20_000)):
        daemon.call("learn", packed=with_targets(x[part], y[part]))
        figures.append(daemon.call("stats"))
    if kind == "binary":
        assert figures[1]["recent"]["error"] < figures[0]["recent"]["error"] + 0.02
    else:
        assert rmse(daemon, x[20_000:], y[20_000:]) < 0.22 * y[20_000:].std(), "no line gets below 0.6"
    assert figures[0]["forest"]["drifts"] == 0 < figures[1]["forest"]["drifts"]


@pytest.mark.accuracy
def test_labels_in_clumps_cost_little_and_are_not_taken_for_drift(daemon):
    examples = named(*ring(6, 8000))
    losses = []
    for name, every in (("ordered", None), ("clumped", 1000)):
        daemon.call("create", model=name, algorithm="forest")
        served = late_labels.clumps_through_learn(daemon, name, examples, every)
        losses.append(late_labels.last_quarter_log_loss(examples, served))
    assert losses[1] < losses[0] + 0.04 < 0.35 and trees(daemon, "clumped")["drifts"] == 0


@pytest.mark.accuracy
def test_at_its_bound_it_takes_no_more_memory_and_goes_on_learning(daemon):
    x, y = ring(7, 30_000)
    y[10_000:] = x[10_000:, 2] * x[10_000:, 3] > 0
    daemon.call("create", **SMALL_FOREST)
    error_of_learning(daemon, x[:10_000], y[:10_000])
    full = daemon.call("stats")
    error_of_learning(daemon, x[10_000:-2000], y[10_000:-2000])
    assert error_of_learning(daemon, x[-2000:], y[-2000:]) < 0.04
    assert daemon.call("stats")["memory_bytes"] < SMALL_FOREST["forest_bytes"] + 50_000
    assert trees(daemon)["rows"] == full["forest"]["rows"] < 3000 and len(daemon.bits()) < 1 << 19


def test_a_forest_that_the_daemon_has_no_memory_for_is_refused_and_loses_nothing(make_daemon):
    daemon = make_daemon("--max-memory", "64M").start()
    daemon.call("create", algorithm="forest", forest_bytes=1 << 28)
    assert "max-memory" in daemon.refusal("learn", x=[2], y=1)[1] and daemon.examples() == 0
    assert "forest_bytes" in daemon.refusal("create", model="tiny", algorithm="forest", forest_bytes=1000)[1]


def test_it_explains_by_field(daemon):
    daemon.call("create", algorithm="forest")
    daemon.call("learn", examples=named(*ring(8, 4000)))
    reasons = daemon.call("predict", x={"a": 2.5, "b": 0.1, "c": 1.5, "d": -1}, explain=True)["explanations"][0]
    assert reasons[0]["feature"] == "a" and reasons[0]["contribution"] < -3 * abs(reasons[2]["contribution"])
    reasons = daemon.call("predict", x={"a": 0, "b": 0, "c": 0.3, "d": 0.2}, explain=True)["explanations"][0]
    assert {reason["feature"] for reason in reasons[:2]} == {"a", "b"} and reasons[1]["contribution"] > 0
    assert {found["feature"] for found in daemon.call("features", top=2)["features"]} == {"a", "b"}


def test_a_reader_of_linear_weights_is_refused_and_hears_nothing(daemon):
    linear, own = daemon.subscribe("snapshot/f/"), daemon.subscribe("forest/f/")
    for topic in ("delta/f/", "version/f/"):
        linear.subscribe(topic)
    daemon.call("create", model="f", algorithm="forest")
    version = daemon.call("learn", model="f", packed=dense(*ring(1, 500)))["version"]
    for request in ({}, {"terms": True}):
        assert "not linear" in daemon.refusal("snapshot", model="f", **request)[1]
    assert "not linear" in daemon.cli("export", "-", "--weights", "--model", "f", status=1).stderr
    while not own.poll(20):
        version = daemon.call("learn", model="f", x=[2], y=1)["version"]
    assert "trees" in unpack(own.recv_multipart()[1])
    heard = 0
    while heard < version:
        topic, body = linear.recv_multipart()
        assert topic == b"version/f/"
        heard = unpack(body)["version"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_killed_run_has_the_bits_of_an_unbroken_one_however_it_was_cut_into_messages(daemon, kind):
    """The run is long enough to fill the window and the trees."""
    settings, make = KINDS[kind]
    for name in ("default", "unbroken"):
        daemon.call("create", model=name, **SMALL_FOREST, **settings)
    producer = Producer(daemon, "default", "p", lambda seq: {"packed": with_targets(*make(2 * seq, 300))})
    run_with_kills(daemon, [producer], 200 if LONG else 12, seed=2)
    x, y = map(np.concatenate, zip(*(make(2 * seq, 300) for seq in range(1, producer.acknowledged + 1))))
    daemon.call("learn", model="unbroken", packed=with_targets(x, y))
    assert daemon.bits() == daemon.bits("unbroken")
    assert trees(daemon)["serves"] and trees(daemon)["rows"] < len(y)


@pytest.mark.parametrize("kind", KINDS)
def test_a_rollback_an_import_and_a_restart_go_on_with_the_same_bits(daemon, write, kind):
    settings, make = KINDS[kind]
    first, second = (with_targets(*make(seed, 3000)) for seed in (1, 3))
    daemon.call("create", **SMALL_FOREST, **settings)
    daemon.call("learn", packed=first)
    daemon.call("save", tag="half")
    daemon.cli("import", write("half", daemon.bits()), "--model", "imported")
    daemon.call("learn", packed=second)
    expected = daemon.bits()
    daemon.call("rollback", tag="half")
    daemon.stop()
    daemon.start()
    for name in ("default", "imported"):
        daemon.call("learn", model=name, packed=second)
        assert daemon.bits(name) == expected


@pytest.mark.parametrize("kind", KINDS)
def test_a_replica_scores_as_the_daemon_while_trees_grow_and_are_replaced(daemon, lossy, kind):
    settings, make = KINDS[kind]
    probes = points(0, 200)
    daemon.call("create", **SMALL_FOREST, **settings)
    with percept.Replica(lossy.address) as replica:
        for step in range(12):
            daemon.call("learn", packed=with_targets(*make(2 * step, [700, 3, 20][step % 3])))
            if step == 3:
                daemon.call("save", tag="early")
            if step == 8:
                daemon.call("rollback", tag="early")
            stats = daemon.call("stats")
            wait_for(lambda: (replica.epoch, replica.version) == (stats["epoch"], stats["version"]))
            own, served = replica.predict(probes), daemon.call("predict", packed=dense(probes))
            for field in ("values", "lower", "upper") if kind == "numbers" else ("scores", "probabilities"):
                np.testing.assert_array_equal(getattr(own, field), served[field])
    assert stats["forest"]["serves"] and lossy.deltas >= 3


def test_a_delta_after_one_example_is_a_small_part_of_the_forest(daemon):
    daemon.call("create", algorithm="forest")
    version = daemon.call("learn", packed=dense(*ring(1, 10_000)))["version"]
    subscriber = daemon.subscribe("forest/default/")
    subscriber.subscribe("version/default/")
    subscriber.recv_multipart()
    subscriber.unsubscribe("version/default/")
    daemon.call("learn", packed=dense(*ring(3, 1)))
    frame = subscriber.recv_multipart()[1]
    assert unpack(frame)["since"] == version and len(frame) < len(msgpack.packb(daemon.snapshot())) / 100


def test_merged_and_removed_classes_keep_what_the_trees_learned(daemon):
    x, y = rings(1, 5000)
    daemon.call("create", algorithm="forest", classes=[0, 1, 2, 3])
    daemon.call("learn", packed=dense(x[:4000], np.where((y == 2) & (x[:, 0] > 0), 3, y)[:4000]))
    daemon.call("classes", rename={3: 2})
    assert np.mean(daemon.call("predict", packed=dense(x[4000:]))["labels"] != y[4000:]) < 0.1
    daemon.call("classes", remove=[0])
    daemon.crash_and_restart()
    labels = np.array(daemon.call("predict", packed=dense(x[4000:]))["labels"])
    assert 0 not in labels and np.mean((labels != y[4000:])[y[4000:] > 0]) < 0.1


def test_as_a_shadow_it_is_found_better_and_takes_over_with_the_waiting_keys(daemon):
    examples = named(*ring(1, 3000))
    daemon.call("create", model="live", algorithm="auto")
    daemon.call("create", model="new", shadows="live", algorithm="forest")
    daemon.call("learn", model="live", examples=examples)
    assert daemon.call("stats", model="new")["comparison"]["verdict"] == "better"
    daemon.call("predict", model="live", key="k", x=examples[0]["x"])
    daemon.call("promote", model="new")
    daemon.crash_and_restart()
    assert daemon.call("label", model="live", key="k", y=1)["learned"] == 1 and trees(daemon, "live")["rows"] == 3001


@pytest.mark.parametrize("settings", [{}, {"task": "regress"}])
def test_huge_values_weights_and_targets_leave_it_finite_and_exportable(daemon, write, settings):
    rng = np.random.default_rng(7)
    x = rng.choice([3e38, -3e38, 1e-45, 0, 2], (4000, 9))
    y = rng.choice([1e308, -1e308, 5e-324, 0, 7], len(x)) if settings else x[:, 0] * x[:, 1] > 0
    daemon.call("create", **SMALL_FOREST, **settings)
    daemon.call("learn", packed=with_targets(x, y, weights=raw(rng.choice([3e38, 1e-45, 1], len(x)), "<f4")))
    reply = daemon.call("predict", packed=dense(x[:100]), explain=True)
    assert np.isfinite(reply["upper" if settings else "scores"]).all()
    daemon.cli("import", write("huge", daemon.bits()), "--model", "copy")


def export_of(head, record):
    checksum = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    checksum.restype, checksum.argtypes = ctypes.c_uint64, [ctypes.c_char_p, ctypes.c_size_t]
    body = msgpack.packb(record)
    data = head + raw(len(body), "<u4") + body
    return data + raw(checksum(data, len(data)), "<u8")


@pytest.mark.parametrize("settings", [{}, {"task": "regress"}])
def test_an_export_that_lacks_a_part_of_its_forest_is_refused(daemon, write, settings):
    daemon.call("create", **SMALL_FOREST, **settings)
    daemon.call("learn", packed=with_targets(*ring(1, 100)))
    head, record = daemon.bits()[:12], unpack(daemon.bits()[16:-8])
    for part in record["forest"]:
        lacking = {name: value for name, value in record["forest"].items() if name != part}
        path = write("a", export_of(head, {**record, "forest": lacking}))
        assert f"forest: {part}" in daemon.cli("import", path, status=1).stderr
    del record["forest"]
    daemon.cli("import", write("a", export_of(head, record)))
    daemon.crash_and_restart()
    assert daemon.examples() == 100 and trees(daemon)["rows"] == 0


def test_percept_learn_suggests_it_for_a_narrow_table_alone(daemon, write):
    def is_suggested(name, header, row, *flags):
        path = write(f"{name}.csv", header + "".join(row(k) for k in range(200)))
        return "--algorithm forest" in daemon.cli("learn", path, "--model", name, *flags).stderr

    narrow = ("label,a,b\n", lambda k: f"{k % 2},{k / 7},{k % 13}\n")
    assert is_suggested("narrow", *narrow) and not is_suggested("narrow", *narrow)
    assert "leave out --epochs" in daemon.cli("learn", write("a.svm", "1 1:2\n"), "--model", "twice", "--algorithm",
                                              "forest", "--epochs", 2).stderr
    assert not is_suggested("chosen", *narrow, "--algorithm", "forest")
    assert not is_suggested("text", "label,body\n", lambda k: f"{k % 2},see you at {k} in the hall\n", "--text", "body")


@pytest.mark.accuracy
def test_it_beats_rivers_forest_on_each_public_table(daemon, data):
    rivers = [15.47, 19.35, 9.45, 9.71, 16.30, 16.49, 16.47]
    errors = [table_error(daemon, data, name, "forest") for name in TABLES]
    assert np.mean(errors) <= 8.6 and (np.array(errors) < rivers).all(), errors
