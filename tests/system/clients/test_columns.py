"""A table sent by column makes the features that its rows would, from every client."""

import collections
import csv

import numpy as np
import pandas
import percept
import pytest
from harness import raw

CITIES = ["Oslo", "東京", "a name of more than sixteen bytes", "x", None]


def visits(count, seed=1):
    rng = np.random.default_rng(seed)
    return [{"Price ": None if i % 11 == 0 else float(np.float32(rng.normal(30, 9))), "rooms": int(rng.integers(3)),
             "city": CITIES[rng.integers(5)], "shop": f"s{rng.integers(50)}"} for i in range(count)]


def as_maps(rows, texts, **more):
    return [{"x": {name: cell for name, cell in row.items() if cell is not None}, "text": text or "",
             **{key: values[i] for key, values in more.items()}} for i, (row, text) in enumerate(zip(rows, texts))]


def joined(cells):
    return "".join(f"{cell or ''}\0" for cell in cells)


def as_columns(rows, texts):
    cells = {name: [row[name] for row in rows] for name in rows[0]}
    numbers = {name: raw(np.array(cells[name], float), "<f4") for name in ("Price ", "rooms")}
    return {"x": {**numbers, "city": joined(cells["city"]), "shop": joined(cells["shop"])}, "text": joined(texts)}


def as_lists(rows, texts):
    return {"x": {name: [row[name] for row in rows] for name in rows[0]}, "text": texts}


ROWS = visits(300)
TEXTS = [None if i % 5 == 0 else f"Free café {i % 7}" for i in range(300)]
LABELS = [i * i % 7 % 2 for i in range(300)]


@pytest.mark.parametrize("form", [as_columns, as_lists])
@pytest.mark.parametrize("settings", [{}, {"bits": 4}, {"crosses": [["city", "price"]], "ngrams": 2}])
def test_columns_learn_predict_and_explain_as_maps_do(daemon, form, settings):
    for name in ("default", "maps"):
        daemon.call("create", model=name, algorithm="auto", **settings)
    daemon.call("learn", packed={**form(ROWS, TEXTS), "labels": raw(LABELS, "<i4")})
    daemon.call("learn", model="maps", examples=as_maps(ROWS, TEXTS, y=LABELS))
    assert daemon.bits() == daemon.bits("maps")
    ours = daemon.call("predict", packed={**form(ROWS, TEXTS), "keys": list(range(300))}, explain=True)
    theirs = daemon.call("predict", model="maps", examples=as_maps(ROWS, TEXTS, key=range(300)), explain=True)
    assert all(ours[key] == theirs[key] for key in ("scores", "explanations", "outcomes"))


def test_a_listed_cell_may_be_whatever_a_field_of_x_may(daemon):
    cells = [["a", "b"], True, 2.5, "", None, "with\0nul"]
    daemon.call("create", model="maps")
    daemon.call("learn", packed={"x": {"tags": cells}, "labels": raw(LABELS[:6], "<i4")})
    daemon.call("learn", model="maps", examples=as_maps([{"tags": cell} for cell in cells], [""] * 6, y=LABELS))
    assert daemon.bits() == daemon.bits("maps")


FRAMES = {
    "plain": lambda frame: frame,
    "nullable": lambda frame: frame.convert_dtypes(),
    "categories": lambda frame: frame.astype({"city": "category", "shop": "category"}),
    "objects": lambda frame: frame.astype(object),
    "another index": lambda frame: frame.set_index(frame["shop"].rename("index")),
}


@pytest.mark.parametrize("form", FRAMES)
def test_a_dataframe_gives_the_bits_of_its_rows(daemon, form):
    rows, texts, labels = visits(12_000), TEXTS * 40, LABELS * 40  # enough for several messages
    rows[11_000]["shop"], rows[11_001]["city"] = "", "with\0nul"  # which one string cannot hold
    for name in ("default", "maps"):
        daemon.call("create", model=name, algorithm="auto")
    daemon.call("learn", model="maps", examples=as_maps(rows, texts, y=labels))
    with percept.Client(daemon.address) as client:
        frame = FRAMES[form](pandas.DataFrame(rows))
        client.learn(frame, labels, text=texts)
        assert daemon.bits() == daemon.bits("maps")
        expected = daemon.call("predict", examples=as_maps(rows[:50], texts))["scores"]
        assert list(client.predict(frame[:50], text=texts[:50]).scores) == expected


def test_a_dataframe_may_lack_rows_or_columns_but_not_hold_infinity(daemon):
    with percept.Client(daemon.address) as client:
        assert len(client.predict(pandas.DataFrame({"a": []})).scores) == 0
        assert len(client.predict(pandas.DataFrame(index=range(3))).scores) == 3
        with pytest.raises(percept.BadRequest, match=r'example 1: x\["a"\]: .*1e\+300'):
            client.learn(pandas.DataFrame({"a": [1, 1e300]}), [0, 1])
    assert daemon.examples() == 0


@pytest.mark.parametrize("sequence", [lambda numbers: numbers, tuple, collections.deque, pandas.Series])
def test_any_sequence_may_hold_the_labels_weights_and_keys_of_a_dataframe(daemon, sequence):
    frame = pandas.DataFrame({"a": [1.5, 2, 3], "b": ["x", np.array(2.0), None], " ": [None] * 3})
    daemon.call("create", classes=[0, 1, 2])
    with percept.Client(daemon.address) as client:
        assert client.learn(frame, sequence(range(3)), weight=sequence(range(1, 4)))["learned"] == 3
        assert client.predict(frame, key=sequence(range(3))).outcomes == ["remembered"] * 3
        assert client.label(2, 1) == "learned"


@pytest.mark.parametrize("x", [pandas.DataFrame({"a": [1, 2]}), [{"a": 1}, {"a": 2}]])
def test_a_dict_of_labels_by_row_number_gives_its_values(daemon, x):
    daemon.call("create", model="listed")
    with percept.Client(daemon.address) as client:
        client.learn(x, {0: 1, 1: 0})
        client.learn(x, [1, 0], model="listed")
    assert daemon.bits() == daemon.bits("listed")


@pytest.mark.parametrize("x", [pandas.DataFrame({"a": [1, 2]}), np.ones((2, 1))])
@pytest.mark.parametrize("beside, words", [
    ({"y": [1, None]}, "the label of example 1: .* not nil"),
    ({"y": pandas.Series([1, np.nan])}, "the label of example 1: .* not nan"),
    ({"y": [[1], [0]]}, "y must hold integers or strings"),
    ({"y": [1, 0], "weight": [1, "heavy"]}, "weight must hold numbers"),
])
def test_a_bad_label_or_weight_beside_packed_rows_is_named(daemon, x, beside, words):
    with percept.Client(daemon.address) as client, pytest.raises(percept.BadRequest, match=words):
        client.learn(x, **beside)
    assert daemon.examples() == 0


def save_csv(path, rows):
    with open(path, "w", newline="") as out:
        writer = csv.DictWriter(out, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def test_a_csv_file_gives_the_bits_of_its_rows(daemon, tmp_path):
    rows, texts, labels = visits(12_000), TEXTS * 40, LABELS * 40
    for row in rows[:9000]:
        row["city"] = None  # so that the first batches lack the column
    path = save_csv(tmp_path / "visits.csv", [{**row, "body": text, "label": y}
                                              for row, text, y in zip(rows, texts, labels)])
    daemon.cli("learn", path, "--algorithm", "auto", "--text", "body")
    daemon.call("create", model="maps", algorithm="auto", classes=[0, 1])
    daemon.call("learn", model="maps", examples=as_maps(rows, texts, y=labels))
    ours, theirs = (daemon.call("snapshot", model=name) for name in ("default", "maps"))
    assert all(ours[key] == theirs[key] for key in ("examples", "indices", "weights", "bias"))


# Each is the cell of row i, in a file so long that a sample of it is trusted, and the role that all rows imply.
LONG_COLUMNS = {
    "plain": (lambda i: f"{i % 97}.5", "number"),
    "words": (lambda i: f"w{i % 50}", "category"),
    "words_later": (lambda i: i % 9 if i < 9000 else f"w{i % 5}", "category"),
    "numbers_later": (lambda i: "unknown" if i < 3000 else i % 9, "number"),
    "every_64th": (lambda i: i % 9 if i % 64 == 0 else "w", "category"),
    "rare": (lambda i: "red" if i == 31_001 else "", "category"),
    "several_lines": (lambda i: "see\n" + "1.5,2.5,1\n" * 9 + "above", "category"),
    "one_hash": (lambda i: "00ab12" if i == 31_001 else 100_000 + i * 7 % 1000, "category"),
}


@pytest.mark.parametrize("name", LONG_COLUMNS)
def test_a_sample_of_a_long_file_gives_the_role_that_all_its_rows_would(daemon, tmp_path, name):
    cell, role = LONG_COLUMNS[name]
    rows = [{name: cell(i), "size": f"{i % 13}.25", "label": i % 2} for i in range(40_000)]
    daemon.cli("learn", save_csv(tmp_path / "long.csv", rows), "--skip-bad")
    assert {"name": name, "role": role} in daemon.call("stats")["notes"]["columns"]


@pytest.mark.parametrize("empty_rows", [0, 2000])
def test_a_column_that_counts_the_rows_of_a_long_file_is_pointed_out(daemon, tmp_path, empty_rows):
    rows = [{"id": i if i >= empty_rows else None, "size": f"{i % 13}.25", "label": i % 2} for i in range(40_000)]
    assert '"id" only counts the rows' in daemon.cli("learn", save_csv(tmp_path / "long.csv", rows)).stderr
