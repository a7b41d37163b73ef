"""A classifier knows its named numbers: a gap counts as the usual value, and a wild value as a believable one."""

import time

import numpy as np
import pandas as pd
import percept
import pytest
from curved_streams import SMALL_FOREST
from harness import dense, raw, sparse, wait_for

# Each column's mean and spread. A third of the rows have no children.
COLUMNS = {"age": (40, 12), "longitude": (-122.3, 0.2), "share": (4e-4, 1e-4), "children": (1, 0.8)}
USUAL = {name: mean for name, (mean, _) in COLUMNS.items()}
LEARNERS = {"auto": {"algorithm": "auto"}, "forest": SMALL_FOREST}

any_learner = pytest.mark.parametrize("learner", LEARNERS)
any_classes = pytest.mark.parametrize("classes", [2, 3])


def people(seed, count, classes, curve=0):
    """Columns, and the class of each row's income, which rises with every one. With a `curve`, trees serve."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(len(COLUMNS), count))
    columns = {name: (mean + spread * own).astype("f4") for own, (name, (mean, spread)) in zip(z, COLUMNS.items())}
    columns["children"] = rng.integers(3, size=count).astype("f4")
    income = z[0] + z[1] + (columns["children"] - 1) + z[2] + curve * (abs(z[2]) - 0.8) + rng.normal(0, 0.5, count)
    return columns, np.digitize(income, [0] if classes == 2 else [-1, 1])


def packed(columns, y=None):
    labels = {} if y is None else {"labels": raw(y, "<i4")}
    return {"x": {name: raw(cells, "<f4") for name, cells in columns.items()}, **labels}


def as_maps(columns):
    """A cell that is NaN is left out."""
    return [{name: float(cell) for name, cell in zip(columns, cells) if not np.isnan(cell)}
            for cells in zip(*columns.values())]


def create(daemon, learner, classes, model="default", **settings):
    daemon.call("create", model=model, classes=list(range(classes)), **LEARNERS[learner], **settings)


def train(daemon, learner, classes, **settings):
    create(daemon, learner, classes, **settings)
    columns, y = people(1, 3000, classes, curve=3 * (learner == "forest"))
    daemon.call("learn", packed=packed(columns, y))
    assert learner != "forest" or daemon.call("stats")["forest"]["serves"]
    return columns


def scores(daemon, *rows):
    return daemon.served("default", examples=[{"x": x} for x in rows])


def chances(daemon, *rows):
    """For each row, the probability of each class but the first."""
    found = np.array(daemon.call("predict", examples=[{"x": x} for x in rows])["probabilities"])
    return found[:, None] if found.ndim == 1 else found[:, 1:]


def error(daemon, rows, y, model="default"):
    return np.mean(daemon.call("predict", model=model, packed=rows)["labels"] != y)


def without(x, name):
    return {key: value for key, value in x.items() if key != name}


def known_numbers(daemon):
    kind = [("index", "<u4"), ("usual", "<f4"), ("least", "<f4"), ("most", "<f4"), ("gap_index", "<u4")]
    return np.frombuffer(daemon.snapshot().get("numbers", b""), kind)


def known(daemon, name):
    """What the model publishes of one named number."""
    (reasons,) = daemon.call("predict", x={name: 1e30}, explain=True)["explanations"]
    (index,) = [reason["index"] for reason in reasons if reason["feature"] == name]
    (number,) = [number for number in known_numbers(daemon) if number["index"] == index]
    return {key: number[key].item() for key in number.dtype.names}


@any_learner
@any_classes
def test_an_absent_or_null_number_scores_as_its_mean_does(daemon, learner, classes):
    columns = train(daemon, learner, classes)
    for name, cells in columns.items():
        usual = known(daemon, name)["usual"]
        assert usual == pytest.approx(cells.mean(dtype=float), abs=0.05 * cells.std())
        for x in as_maps(people(2, 5, classes)[0]):
            absent, null, filled = scores(daemon, without(x, name), {**x, name: None}, {**x, name: usual})
            assert absent == null == filled


@any_learner
def test_a_number_that_is_mostly_zero_is_usually_zero(daemon, learner):
    create(daemon, learner, 2)
    columns, y = people(1, 3000, 2)
    columns["gain"] = np.where((y == 1) & (np.arange(3000) % 4 == 0), 100 * columns["age"], 0)
    daemon.call("learn", packed=packed(columns, y))
    absent, zero, some = scores(daemon, USUAL, {**USUAL, "gain": 0}, {**USUAL, "gain": 500})
    assert absent == zero != some


@any_learner
@any_classes
def test_a_real_zero_is_no_gap(daemon, learner, classes):
    train(daemon, learner, classes)
    x = {"age": 40, "longitude": -122.3, "share": 4.6e-4}
    zero, tiny, gap = chances(daemon, {**x, "children": 0}, {**x, "children": -1e-9}, x)
    assert zero == pytest.approx(tiny, rel=1e-6)
    assert zero[-1] < gap[-1] / 2


@any_learner
@any_classes
def test_a_gap_in_a_column_far_from_zero_costs_only_what_the_column_knew(daemon, learner, classes):
    train(daemon, learner, classes)
    columns, y = people(2, 2000, classes, curve=3 * (learner == "forest"))
    create(daemon, learner, classes, model="never-had-it")
    earlier, labels = people(1, 3000, classes, curve=3 * (learner == "forest"))
    daemon.call("learn", model="never-had-it", packed=packed(without(earlier, "longitude"), labels))
    rows = packed(without(columns, "longitude"))
    assert error(daemon, rows, y) <= error(daemon, rows, y, "never-had-it") + 0.02


@any_learner
@any_classes
@pytest.mark.parametrize("crosses", [[], [["age", "children"]]], ids=["plain", "crossed"])
def test_a_wild_value_moves_a_prediction_no_further_than_a_believable_one(daemon, learner, classes, crosses):
    ages = train(daemon, learner, classes, crosses=crosses)["age"]
    age = known(daemon, "age")
    assert ages.min() - np.ptp(ages) / 2 < age["least"] <= ages.min()
    assert ages.max() <= age["most"] < ages.max() + np.ptp(ages) / 2
    for edge, wild in ((age["most"], [999, 1e9, 3e38]), (age["least"], [-999, -1e9, -3e38])):
        at_edge, *beyond = scores(daemon, *({**USUAL, "children": 2, "age": value} for value in [edge, *wild]))
        assert beyond == [at_edge] * len(wild)


@any_learner
@any_classes
def test_a_gap_counts_as_the_usual_value_in_a_cross_too(daemon, learner, classes):
    train(daemon, learner, classes, crosses=[["age", "children"]])
    x = {**USUAL, "children": 2, "age": known(daemon, "age")["usual"]}
    assert scores(daemon, without(x, "age")) == scores(daemon, x)


@any_learner
@any_classes
@pytest.mark.parametrize("first", [0, 150], ids=["from the first row", "later"])
def test_wild_values_in_training_do_not_spoil_the_usual_value(daemon, learner, classes, first):
    create(daemon, learner, classes)
    columns, y = people(1, 3000, classes)
    columns["age"][first::300] = 1e9
    daemon.call("learn", packed=packed(columns, y))
    age = known(daemon, "age")
    assert age["usual"] == pytest.approx(40, abs=3)
    assert age["most"] < 1000


@any_learner
@any_classes
@pytest.mark.parametrize("factor", [365, 1 / 1000])
def test_the_usual_value_follows_a_new_unit(daemon, learner, classes, factor):
    create(daemon, learner, classes)
    daemon.call("learn", packed=packed(*people(1, 3000, classes)))
    columns, y = people(2, 3000, classes)
    columns["age"] *= factor
    daemon.call("learn", packed=packed(columns, y))
    age = known(daemon, "age")
    assert age["usual"] == pytest.approx(40 * factor, rel=0.05)
    assert age["least"] <= np.quantile(columns["age"], 0.01) and np.quantile(columns["age"], 0.99) <= age["most"]
    assert age["most"] < 200 * factor


@any_learner
@any_classes
@pytest.mark.parametrize("share", [0.3, 0.05])
def test_gaps_that_carry_meaning_are_learned_and_named(daemon, learner, classes, share):
    def with_shy_rich(seed):
        columns, y = people(seed, 3000, classes)
        is_shy = np.random.default_rng(seed + 100).random(len(y)) < share
        columns["age"][is_shy], y[is_shy] = np.nan, classes - 1
        return columns, y, is_shy

    create(daemon, learner, classes)
    daemon.call("learn", packed=packed(*with_shy_rich(1)[:2]))
    columns, y, is_shy = with_shy_rich(2)
    is_wrong = daemon.call("predict", packed=packed(columns))["labels"] != y
    assert is_wrong[is_shy].mean() < 0.006 / share
    assert is_wrong[~is_shy].mean() < (0.12 if classes == 2 else 0.2)
    label, reasons = reasons_for(daemon, without(USUAL, "age"))
    assert label == classes - 1 and next(iter(reasons)) == "age is absent"
    assert "age is absent" in [strong["feature"] for strong in daemon.call("features")["features"]]
    assert "age is absent" not in reasons_for(daemon, USUAL)[1]


@any_learner
def test_one_wild_value_at_most_doubles_the_range_and_many_are_believed(daemon, learner):
    train(daemon, learner, 2)
    before = known(daemon, "age")
    daemon.call("learn", x={**USUAL, "age": 1e9}, y=1)
    once = known(daemon, "age")
    assert once["most"] - once["least"] <= 2.01 * (before["most"] - before["least"])
    daemon.call("learn", examples=[{"x": {**USUAL, "age": 1e9}, "y": 1}] * 3)
    assert known(daemon, "age")["most"] > 40 + 30 * 12


def test_a_constant_column_explains_nothing_and_is_not_missed(daemon):
    create(daemon, "auto", 2)
    columns, y = people(1, 3000, 2)
    daemon.call("learn", packed=packed({**columns, "version": np.full(3000, 9)}, y))
    assert "version" not in reasons_for(daemon, {**USUAL, "version": 9})[1]
    with_it, without_it = scores(daemon, {**USUAL, "version": 9}, USUAL)
    assert with_it == without_it


@any_learner
@any_classes
def test_counts_whose_zeros_are_left_out_are_not_filled_and_learn_as_indices_do(daemon, learner, classes):
    rng = np.random.default_rng(1)
    counts = rng.poisson(np.linspace(0.02, 0.45, 40), (4000, 40)).astype("f4")
    y = np.argmax((counts - counts.mean(axis=0)) @ rng.normal(size=(40, classes)), axis=1)
    columns = {f"word{k}": np.where(cells > 0, cells, np.nan) for k, cells in enumerate(counts.T)}
    for model in ("default", "indexed"):
        create(daemon, learner, classes, model)
    named = daemon.call("learn", packed=packed(columns, y))["mistakes"]
    assert named <= 1.02 * daemon.call("learn", model="indexed", packed=sparse(counts, y))["mistakes"]
    assert not known_numbers(daemon)["usual"].any()
    assert scores(daemon, {"word0": 1}) == scores(daemon, {**dict.fromkeys(columns, 0), "word0": 1})


@any_classes
def test_indexed_features_are_neither_filled_nor_bounded(daemon, classes):
    create(daemon, "auto", classes)
    columns, y = people(1, 3000, classes)
    x = np.column_stack(list(columns.values()))
    daemon.call("learn", packed=dense(x, y))
    probes = np.vstack([x[:4], x[:4] * (1 - np.eye(4)), x[:4] * (1 + 1e6 * np.eye(4)), np.zeros(4)]).astype("f4")
    theta, bias = daemon.weights()
    assert "numbers" not in daemon.snapshot()
    np.testing.assert_allclose(daemon.served("default", packed=sparse(probes)), probes @ theta + bias, 1e-12, 1e-10)


@any_classes
def test_a_forest_reads_an_absent_index_as_zero(daemon, classes):
    create(daemon, "forest", classes)
    columns, y = people(1, 3000, classes, curve=3)
    daemon.call("learn", packed=dense(np.column_stack(list(columns.values())), y))
    x = dict(enumerate(USUAL.values()))
    assert "numbers" not in daemon.snapshot()
    assert scores(daemon, without(x, 3)) == scores(daemon, {**x, 3: 0}) != scores(daemon, x)


def untidy(seed, count, classes):
    """People with common gaps, rare gaps, real zeros and wild values."""
    columns, y = people(seed, count, classes, curve=3)
    chance = np.random.default_rng(seed + 100).random((4, count))
    columns["age"][chance[0] < 0.3] = np.nan
    columns["longitude"][chance[1] < 0.03] = np.nan
    columns["children"][chance[2] < 0.03] = np.nan
    columns["share"][chance[3] < 0.01] = 1e9
    return columns, y


@any_learner
@any_classes
def test_a_replica_gives_the_daemons_bits_for_rows_with_gaps_and_wild_values(daemon, learner, classes):
    create(daemon, learner, classes, crosses=[["children", "share"]])
    probes = [*as_maps(untidy(0, 40, classes)[0]), {}, dict.fromkeys(COLUMNS, 0), dict.fromkeys(COLUMNS, -1e12),
              dict.fromkeys(COLUMNS, 1e9), {**USUAL, "longitude": None}]

    def assert_agrees(replica, version):
        wait_for(lambda: replica.version == version)
        own, served = replica.predict(probes), daemon.call("predict", examples=[{"x": x} for x in probes])
        np.testing.assert_array_equal(own.scores, served["scores"])
        np.testing.assert_array_equal(own.probabilities, served["probabilities"])

    with percept.Replica(daemon.address) as early:
        for seed, count in enumerate([5, 20, 1000, 1, 1000], 1):
            version = daemon.call("learn", packed=packed(*untidy(seed, count, classes)))["version"]
            assert_agrees(early, version)
    with percept.Replica(daemon.address) as late:
        assert_agrees(late, version)


def labelled_maps(columns, y):
    return [{"x": x, "y": int(label)} for x, label in zip(as_maps(columns), y)]


@any_learner
@any_classes
def test_the_model_is_the_same_whatever_the_batching_and_the_form(daemon, learner, classes):
    columns, y = untidy(1, 1500, classes)
    examples = labelled_maps(columns, y)
    with_nulls = [{**example, "x": {**dict.fromkeys(reversed(COLUMNS)), **example["x"]}} for example in examples]
    ways = {"packed": [{"packed": packed(columns, y)}], "maps": [{"examples": examples}],
            "nulls": [{"examples": with_nulls}], "singly": examples,
            "pieces": [{"packed": packed({name: cells[i:i + 7] for name, cells in columns.items()}, y[i:i + 7])}
                       for i in range(0, len(y), 7)]}
    for model, requests in ways.items():
        create(daemon, learner, classes, model)
        assert all(reply["ok"] for reply in daemon.pipeline([{"op": "learn", "model": model, **r} for r in requests]))
    assert [model for model in ways if daemon.bits(model) != daemon.bits("packed")] == []


@any_learner
@any_classes
def test_a_keyed_row_keeps_its_real_zeros_and_gaps_until_its_label_comes(daemon, make_daemon, learner, classes):
    examples = labelled_maps(*untidy(1, 300, classes))
    unbroken = make_daemon("--in-memory").start()
    for node, model in ((daemon, "default"), (daemon, "direct"), (unbroken, "default")):
        create(node, learner, classes, model)
    daemon.call("learn", model="direct", examples=examples)
    for key, example in enumerate(examples):
        for node in (daemon, unbroken):
            node.call("predict", x=example["x"], key=key)
            if node is daemon and key in (100, 200):
                node.crash_and_restart()
            node.call("label", key=key, y=example["y"])
    assert daemon.snapshot()["numbers"] == daemon.snapshot("direct")["numbers"]
    assert daemon.bits() == unbroken.bits()


@any_learner
@any_classes
def test_kills_with_a_log_and_an_import_leave_the_same_model(faulty, write, learner, classes):
    (faulty.folder / "clock").write_bytes(bytes(600 - int(time.time()) % 600))  # no restore point ends a log
    (faulty.folder / "stopwatch").touch()

    def learn(model, seed, count):
        words = "".join(" ".join(f"w{seed}x{row}x{k}" for k in range(10)) + "\0" for row in range(count))
        faulty.call("learn", model=model, packed={**packed(*untidy(seed, count, classes)), "text": words})

    for model in ("default", "unbroken"):
        create(faulty, learner, classes, model)
        learn(model, 0, 500)
        faulty.call("save", model=model, tag="t")
    faulty.cli("import", write("early", faulty.bits()), "--model", "imported")
    for seed in range(1, 4):
        learn("default", seed, 100)
        faulty.kill()
        assert faulty.query("SELECT 1 FROM chains WHERE model = 'default+log'")
        faulty.start()
    for model in ("unbroken", "imported"):
        for seed in range(1, 4):
            learn(model, seed, 100)
    assert faulty.bits() == faulty.bits("unbroken") == faulty.bits("imported")


def reasons_for(daemon, x):
    reply = daemon.call("predict", x=x, explain=True)
    return reply["labels"][0], {reason["feature"]: reason for reason in reply["explanations"][0]}


@any_learner
@any_classes
@pytest.mark.parametrize("name, value", [("age", 17), ("children", 0)])
def test_a_value_below_the_usual_is_explained_as_speaking_against_a_high_income(daemon, learner, classes, name, value):
    train(daemon, learner, classes)
    label, reasons = reasons_for(daemon, {"age": 60, "longitude": -121.9, "share": 5.5e-4, "children": 2, name: value})
    assert label == classes - 1
    assert reasons[name]["value"] == value and reasons[name]["contribution"] < 0
    assert reasons["longitude"]["contribution"] > 0


@any_classes
def test_a_contribution_is_what_the_score_would_lose_at_the_usual_value(daemon, classes):
    train(daemon, "auto", classes)
    x = {"age": 17, "longitude": 1e6, "share": 5e-4, "children": 0}
    label, reasons = reasons_for(daemon, x)
    for name in x:
        with_it, without_it = np.reshape(scores(daemon, x, without(x, name)), (2, -1))[:, label if classes > 2 else 0]
        assert reasons[name]["usual"] == known(daemon, name)["usual"]
        assert reasons[name]["contribution"] == pytest.approx(with_it - without_it)


def test_a_cross_with_a_gap_keeps_both_names(daemon):
    train(daemon, "auto", 2, crosses=[["age", "children"]])
    assert "age * children" in reasons_for(daemon, {"children": 2})[1]


def test_the_coefficients_are_the_columns_own_beside_crosses_and_gaps(daemon):
    columns, y = people(1, 3000, 2)
    columns["share"][y * np.arange(3000) % 7 == 1] = np.nan
    settings = {"crosses": [["age", "children"]]}
    model = percept.Classifier(daemon.address, "m", settings=settings).fit(pd.DataFrame(columns), y)
    weights = {strong["feature"]: strong["weight"] for strong in daemon.call("features", model="m")["features"]}
    assert list(model.coef_[0]) == pytest.approx([weights[name] for name in columns])


@any_classes
def test_the_coefficients_of_a_data_frame_far_from_zero_give_its_scores(daemon, classes):
    columns, y = people(1, 3000, classes)
    frame = pd.DataFrame(columns)
    model = percept.Classifier(daemon.address, algorithm="auto").fit(frame, y)
    linear = frame.to_numpy(float) @ model.coef_.T + model.intercept_
    np.testing.assert_allclose(np.squeeze(linear), model.decision_function(frame), rtol=0, atol=1e-8)
