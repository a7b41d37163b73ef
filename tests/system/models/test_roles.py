"""A model's roles hold at every door: files, DataFrames, the wire and replicas make the same features of a row."""

import datetime
import io
import json
import random
import signal
import warnings

import msgpack
import numpy as np
import pandas
import percept
import pytest
from harness import ROOT, unpack, wait_for

BY_RELEASE = ROOT / "tests/system/fixtures/columns-by-1"


def features(daemon, x, **more):
    """What an example makes, read from a perceptron that has learned nothing else."""
    daemon.call("drop")
    daemon.call("create", algorithm="perceptron", **more)
    daemon.call("learn", x=x, y=1)
    return {each["feature"]: each["value"] for each in daemon.call("predict", x=x, explain=99)["explanations"][0]}


SATURDAY_NIGHT = {"a.hour=23": 1, "a.weekday=sat": 1, "a.month=3": 1}
UNIX_TIME = 1709421000


@pytest.mark.parametrize("role, values, expected", [
    ("number", [1200.5, "1200.5", " $1,200.50 ", [1200, 0.5]], {"a": 1200.5}),
    ("number:comma", [1200.5, "1.200,5", "1200.50"], {"a": 1200.5}),
    ("number", [True, "TRUE", 1], {"a": 1}),
    ("number", [None, "", " ", "?", "N/A", float("nan")], {}),
    ("number", ["more"], {"a=more": 1}),
    ("category", [1234, 1234.0, "1234", " 1234.00 ", [1234]], {"a=1234": 1}),
    ("category", [1.1, "1.1"], {"a=1.1": 1}),
    ("category", [True, "True", "TRUE", 1], {"a=1": 1}),
    ("category", [2**63 + 1, str(2**63 + 1)], {f"a={2**63 + 1}": 1}),
    ("category", [None, "", "NA", "NULL", float("nan")], {}),
    ("category:5", [420, "420", "00420", 420.0], {"a=00420": 1}),
    ("category:keep-na", ["NA", ["NA", "NULL"]], {"a=NA": 1}),
    ("category:exact", [" 12.0"], {"a=12.0": 1}),
    ("text", ["Win cash", ["win", "CASH, win!"]], {"win": 1, "cash": 1}),
    ("text", [42, 42.0], {"42": 1}),
    ("date", ["2024-03-02 23:10", "2024-03-02T23:10:00.25+01:00", "2024/3/2 11:10 PM", "02.03.2024 23:10:00",
              "2 Mar 2024 23:10", "March 2, 2024, 11:10:00 pm", "Sat, 02 Mar 2024 23:10:00 GMT",
              "2024-03-02 23:10:00 +0000 UTC", UNIX_TIME, 1000 * UNIX_TIME, msgpack.Timestamp(UNIX_TIME)],
     SATURDAY_NIGHT),
    ("date:dmy", ["02/03/2024 23:10", "2/3/24 23:10", "2024-03-02 23:10"], SATURDAY_NIGHT),
    ("date:mdy", ["03/02/2024 23:10"], SATURDAY_NIGHT),
    ("date", ["2024-03-02", "2024-03-02 00:00:00"], {"a.hour=0": 1, "a.weekday=sat": 1, "a.month=3": 1}),
    ("date", ["23:10", "11:10 PM"], {"a.hour=23": 1}),
    ("date", ["1.2.3"], {"a=1.2.3": 1}),
    ("ignored", [3, "x", {"b": 1}, [[]]], {}),
    (None, [msgpack.Timestamp(UNIX_TIME)], SATURDAY_NIGHT),
    (None, [" 12.0"], {"a= 12.0": 1}),
    (None, [None, [], [None], {}], {}),
    (None, [{"B ": {"c": 3}, "d": ["e"]}], {"a.b.c": 3, "a.d=e": 1}),
])
def test_a_role_makes_the_same_features_of_a_value_in_any_type(daemon, role, values, expected):
    for value in values:
        assert features(daemon, {"a": value}, roles={" A": role} if role else {}) == expected, value
        scores = daemon.call("predict", x={"a": value})["scores"]
        columns = [[value], value + "\0"] if isinstance(value, str) else [[value]]
        if type(value) in (int, float, bool) and not abs(value) > 2**24:
            columns.append(np.float32(value).tobytes())
        for column in columns:
            assert daemon.call("predict", packed={"x": {"a": column}})["scores"] == scores, column


def test_texts_are_joined_in_the_order_of_their_roles_and_nested_fields_have_roles_and_crosses(daemon):
    settings = {"roles": {"title": "text", "mail.body": "text", "at": "date"}, "ngrams": 2,
                "crosses": [["at.hour", "n"]]}
    assert features(daemon, {"mail": {"body": "b a"}, "n": 2, "title": "a", "at": "09:00"}, **settings) == {
        "a": 1, "b": 1, "a b": 1, "b a": 1, "n": 2, "at.hour=9": 1, "at.hour=9 * n": 2}


def test_nil_is_absent_and_two_lists_stand_for_integer_keys(daemon):
    daemon.call("create", model="plain")
    daemon.call("learn", model="plain", examples=[{"x": {7: 0.5, 2: 1, "a": 1}, "y": 1}, {"x": {1: 1}, "y": -1}] * 2)
    for _ in range(2):
        daemon.call("learn", model=None, x={"a": 1, "b": None}, indices=[7, 2], values=[0.5, 1], text=None,
                    weight=None, y=1)
        daemon.call("learn", examples=[{"x": [None, None], "indices": [1], "values": None, "y": -1}])
    assert daemon.bits() == daemon.bits("plain")


def mixed_table(count, seed):
    rng = random.Random(seed)

    def or_none(value):
        return None if rng.random() < 0.1 else value

    rows = []
    for i in range(count):
        when = datetime.datetime(2024, 1, 1) + datetime.timedelta(minutes=rng.randrange(500_000))
        row = {"id": rng.randrange(10**18, 9 * 10**18), "when": or_none(when),
               "zip": or_none(rng.choice([420, 2134, 90210])),
               "shop": rng.choice([123456789, 123456790]), "region": rng.choice(["NA", "EU", "APAC"]),
               "job": or_none(rng.choice(["clerk", "smith", "東京"])), "price": or_none(round(rng.gauss(30, 9), 2)),
               "children": rng.choice([1, 2, 3, 4, 5, 6, "more"]), "member": rng.random() < 0.5,
               "title": rng.choice(["Win", "Lunch"]), "body": or_none(rng.choice(["cash, now", "see you at 5"])),
               "w": rng.choice([1, 2.5])}
        rows.append({**row, "label": "yes" if (when.hour > 11) != (i % 5 == 0) else "no"})
    return rows


def as_strings(row):
    """As a spreadsheet would save it, with a space after the delimiter."""
    spelt = {**row, "zip": row["zip"] and f"{row['zip']:05}", "job": row["job"] and f" {row['job']}"}
    return {name: "" if cell is None else str(cell) for name, cell in spelt.items()}


def as_csv(rows):
    return pandas.DataFrame(map(as_strings, rows)).to_csv(index=False)


def as_jsonl(rows):
    return "".join(json.dumps(dict(reversed(row.items())), default=datetime.datetime.isoformat) + "\n" for row in rows)


def as_wire(row):
    when = row["when"] and msgpack.Timestamp.from_datetime(row["when"].replace(tzinfo=datetime.timezone.utc))
    return {**row, "when": when}


def read_by_pandas(rows):
    return pandas.read_csv(io.StringIO(as_csv(rows)), keep_default_na=False, na_values=[""])


def test_a_mixed_table_gives_the_same_bits_through_every_door(daemon, write):
    first, rows = mixed_table(60, 1), mixed_table(400, 2)
    labels, weights = ([row[name] for row in rows] for name in ("label", "w"))
    replica = percept.Replica(daemon.address)
    daemon.cli("learn", write("first.csv", as_csv(first)), "--algorithm", "auto", "--ngrams", 2, "--text", "title",
               "--text", "body", "--categorical", "zip", "--categorical", "shop", "--weight", "w",
               "--cross", "zip,when.hour")
    assert daemon.call("stats")["roles"] == {
        "id": "ignored", "when": "date", "zip": "category:5", "shop": "category", "region": "category:keep-na",
        "job": "category", "price": "number", "children": "number", "member": "number", "title": "text", "body": "text",
        "w": "ignored", "label": "ignored"}
    files = {"csv": write("rows.csv", as_csv(rows)), "jsonl": write("rows.jsonl", as_jsonl(rows))}
    tables = {"frame": pandas.DataFrame(rows), "read": read_by_pandas(rows), "dicts": rows,
              "strings": list(map(as_strings, rows))}
    with percept.Client(daemon.address) as client:
        scores = daemon.call("predict", examples=[{"x": as_wire(row)} for row in rows])["scores"]
        assert len(set(scores)) > 390
        wait_for(lambda: replica.version == client.stats()["version"])
        for path in files.values():
            assert daemon.json("predict", path)["scores"] == scores
        for table in tables.values():
            for door in (client, replica):
                assert door.predict(table).scores.tolist() == scores

        for name in (*files, *tables):
            client.import_(client.export(), model=name)
        daemon.crash_and_restart()
        daemon.call("learn", examples=[{"x": as_wire(row), "y": row["label"], "weight": row["w"]} for row in rows])
        for name, path in files.items():
            daemon.cli("learn", path, "--model", name)
        for name, table in tables.items():
            client.learn(table, labels, weight=weights, model=name)
    assert {name for name in (*files, *tables) if daemon.bits(name) != daemon.bits()} == set()


def test_roles_join_a_live_model_reach_its_replicas_and_outlast_a_crash(daemon):
    daemon.call("create", roles={"a": "number"})
    daemon.call("learn", x={"a": 1, "zip": "12"}, y=1)
    with percept.Replica(daemon.address) as replica:
        daemon.call("annotate", roles={"zip": "category"}, absent=["none"])
        scores = daemon.call("predict", x={"zip": 12})["scores"]
        assert scores == daemon.call("predict", x={"zip": "12"})["scores"] != daemon.call("predict", x={})["scores"]
        wait_for(lambda: replica.predict({"zip": 12}).scores.tolist() == scores)
    daemon.crash_and_restart()
    in_force = daemon.call("create", roles={"a": "number"})  # as an application would at each of its starts
    assert (in_force["roles"], in_force["absent"]) == ({"a": "number", "zip": "category"}, ["none"])
    before = daemon.bits()
    assert daemon.refusal("annotate", notes={}, roles={"b": "text", "a": "text"})[0] == "model_exists"
    assert "a role is number, category" in daemon.refusal("annotate", roles={"b": "txet"})[1]
    assert daemon.bits() == before


ID_COLUMNS = {
    "id": (5, lambda i: i + 1, "ignored"),
    "long": (40, lambda i: 6249979066121302517 + 1009 * i, "ignored"),
    "order_id": (40, lambda i: f"A-{i}", "ignored"),
    "counter": (200, lambda i: i, "ignored"),
    "token": (30_000, lambda i: f"t{i * 7919}", "ignored"),
    "sender": (40, lambda i: f"{i}@example.org", "category"),
    "user_id": (30_000, lambda i: f"u{i % 14_000}", "category"),
    "long_again": (40, lambda i: 6249979066121302517 + i % 7, "category"),
    "amount": (2000, lambda i: 1009 * i, "number"),
}


@pytest.mark.parametrize("name", ID_COLUMNS)
def test_a_column_of_distinct_ids_is_left_out_and_that_is_said(daemon, write, name):
    count, cell, role = ID_COLUMNS[name]
    path = write("a.csv", f"{name},y,a\n" + "".join(f"{cell(i)},{i % 2},{i % 3}.5\n" for i in range(count)))
    told = daemon.cli("learn", path).stderr
    assert daemon.call("stats")["roles"][name] == role and ("left out as ids" in told) == (role == "ignored")
    daemon.cli("learn", path, "--categorical", name, "--model", "kept")
    assert daemon.call("stats", model="kept")["roles"][name] == "category"


def test_the_order_of_dates_comes_from_the_file_or_a_flag_and_is_never_guessed(daemon, write):
    unclear = write("unclear.csv", "when,y\n02/03/2024,1\n04/03/2024,0\n")
    assert "--date-order" in daemon.cli("learn", unclear, "--model", "told").stderr
    daemon.cli("learn", unclear, "--date-order", "dmy")
    daemon.cli("learn", write("clear.csv", "when,y\n03/02/2024,1\n03/18/2024,0\n"), "--model", "us")
    daemon.cli("learn", write("iso.csv", "when,y\n2024-03-02,1\n2024-03-04,0\n"), "--model", "iso")
    roles = [daemon.call("stats", model=name)["roles"]["when"] for name in ("told", "default", "us", "iso")]
    assert roles == ["category", "date:dmy", "date:mdy", "date"]
    assert "--date-order" in daemon.cli("predict", unclear, "--model", "iso", status=1).stderr
    meant = [{"x": {"when": f"2024-03-0{day}"}} for day in (2, 4)]
    scores = daemon.call("predict", model="iso", examples=meant)["scores"]
    for name in ("default", "us", "iso"):
        assert daemon.json("predict", unclear, "--model", name, "--date-order", "dmy")["scores"] == scores
    assert scores[0] > scores[1]
    mixed = write("mixed.csv", "when,y\n25/03/2024,1\n03/25/2024,1\n")
    assert len(set(daemon.json("predict", mixed)["scores"])) == 1


def test_a_dataframe_gives_a_new_model_the_roles_that_its_columns_need(daemon, write):
    times = pandas.to_datetime(["2024-03-02 23:10", None, "2024-03-04 09:30"])
    frame = pandas.DataFrame({"id": [7, 8, 9], "code": pandas.Categorical([10, 20, 30]), "job": [" a", " b", None],
                              "when": times.tz_localize("CET"), "text": ["a b", "b c", "c"], "n": ["1", "?", "2.5"],
                              "price": ["$1,023", "$5", None], "digits": ["007", "12", "12"],
                              "day": ["2024-03-02", "2024-03-03", None], "size": [1.5, 2, 3]})
    with percept.Client(daemon.address) as client:
        with pytest.warns(UserWarning, match=r"left out as ids.*'id'"):
            client.learn(frame, [1, 0, 1])
        assert client.stats()["roles"] == {"id": "ignored", "code": "category", "job": "category", "when": "date",
                                           "day": "date", "text": "text", "n": "number", "price": "number",
                                           "digits": "category"}
        assert daemon.json("predict", write("a.csv", frame.to_csv()))["scores"] == client.predict(frame).scores.tolist()
        named = {each["feature"] for each in client.predict(frame[:1], explain=99).explanations[0]}
        assert {"code=10", "when.hour=23", "job=a"} <= named


def test_a_model_that_producers_taught_keeps_reading_its_fields_as_they_sent_them(daemon, write):
    rows = [{"id": 1, "when": "2024-03-02", "n": "1.0", "code": 10},
            {"id": 2, "when": "2024-03-04", "n": "2.0", "code": 20}]
    daemon.call("learn", examples=[{"x": row, "y": y} for row, y in zip(rows, (1, -1))])
    scores = daemon.call("predict", examples=[{"x": row} for row in rows])["scores"]
    assert daemon.json("predict", write("a.jsonl", "\n".join(map(json.dumps, rows))))["scores"] == scores
    with percept.Client(daemon.address) as client, warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        frame = pandas.DataFrame(rows).astype({"code": "category"})
        assert client.predict(frame).scores.tolist() == scores
        client.learn(frame, [1, -1])
        assert client.stats()["roles"] == {} and "goes on reading ['code'] as numbers" in str(said[0].message)


@pytest.mark.parametrize("source", ["folder", "export"])
def test_a_model_that_the_first_release_learned_from_a_file_keeps_its_features_and_gains_its_roles(make_daemon, source):
    daemon = make_daemon()
    if source == "folder":
        daemon.state.mkdir()
        (daemon.state / "state.db").write_bytes((BY_RELEASE / "state.db").read_bytes())
    daemon.start()
    if source == "export":
        daemon.cli("import", BY_RELEASE / "default.percept")
    scores = unpack((BY_RELEASE / "scores.msgpack").read_bytes())
    frame = pandas.read_csv(BY_RELEASE / "rows.csv", dtype={"floors": str})
    with percept.Client(daemon.address) as client:
        assert daemon.json("predict", BY_RELEASE / "rows.csv")["scores"] == scores
        assert client.predict(frame).scores.tolist() == scores
        roles = client.stats()["roles"]
        daemon.cli("learn", BY_RELEASE / "rows.csv")
        daemon.crash_and_restart()
        assert client.stats()["roles"] == roles and roles["when"] == "category:exact"


@pytest.mark.parametrize("keys", [["a", "b", "c"], [7, 8, 9], ["007", "1.0", "+1"]])
def test_a_file_is_predicted_with_keys_and_labelled_later(daemon, write, keys):
    daemon.cli("learn", write("a.csv", "kind,size\nspam,1\nham,-1\n"), "--label", "kind")
    asked = write("b.csv", "ref,size\n" + "".join(f"{key},{i}\n" for i, key in enumerate(keys)))
    assert daemon.json("predict", asked, "--key", "ref")["outcomes"] == ["remembered"] * 3
    assert "3 of the keys waited already" in daemon.cli("predict", asked, "--key", "ref").stderr
    assert daemon.call("label", key=keys[0], y="ham")["outcomes"] == ["learned"]
    answers = write("c.csv", "key,label\n" + "".join(f"{key},SPAM\n" for key in [*keys, "other"]))
    assert daemon.json("label", answers) == {"model": "default", "skipped": 0, "learned": 2, "repeated": 1,
                                             "expired": 0, "unknown": 1, "cancelled": 0}
    assert daemon.examples() == 5
    assert "--key" in daemon.cli("label", write("d.csv", "ref,kind\na,spam\n"), status=1).stderr
    keyless = write("e.csv", "ref,size\n,1\n")
    assert "e.csv:2: the row has no key" in daemon.cli("predict", keyless, "--key", 1, status=1).stderr


def test_a_model_that_starts_with_late_labels_gets_its_roles_from_the_first_keyed_rows(daemon, write):
    asked = write("a.csv", "order,at,zip,note\na,2024-03-02 23:10,1234,gift cards\nb,2024-03-04 09:30,5678,socks\n")
    frame = pandas.read_csv(asked, parse_dates=["at"], dtype={"zip": int}).astype({"zip": "category"})
    for name in ("default", "frames"):
        daemon.call("create", model=name, algorithm="auto", classes=[0, 1])
    daemon.cli("predict", asked, "--key", "order", "--text", "note", "--categorical", "zip")
    daemon.cli("label", write("b.csv", "order,fraud\na,1\nb,0\n"), "--key", "order", "--label", "fraud")
    with percept.Client(daemon.address) as client:
        assert client.stats()["roles"] == {"order": "ignored", "at": "date", "zip": "category", "note": "text"}
        client.predict(frame[["at", "zip"]], text=frame.note, key=frame.order, model="frames")
        client.label(frame.order, [1, 0], model="frames")
        assert (daemon.json("predict", asked)["scores"] == client.predict(frame).scores.tolist()
                == client.predict(frame[["at", "zip"]], text=frame.note, model="frames").scores.tolist())


def test_a_file_takes_nothing_from_what_producers_taught(daemon, write):
    rows = [{"at": msgpack.Timestamp(UNIX_TIME + 40_000 * y), "zip": 2134 + y} for y in (0, 1)]
    daemon.call("learn", examples=[{"x": row, "y": y} for y, row in enumerate(rows)] * 3)
    path = write("a.csv", "at,zip,y\n2024-03-02 23:10:00,02134,0\n")
    told = daemon.cli("learn", path).stderr
    assert "numbers: zip" in told and "--date" in told and daemon.call("stats")["roles"] == {}
    daemon.cli("learn", path, "--date", "at")
    assert daemon.json("predict", path)["scores"] == daemon.call("predict", x=rows[0])["scores"]
    daemon.call("annotate", notes={"columns": [{"name": name, "role": "category"} for name in ("zip", "city")]})
    assert daemon.call("stats")["roles"] == {"at": "date"}  # notes say nothing about how a model reads


def test_a_push_asks_about_roles_once_and_then_waits_for_nothing(daemon):
    frame = pandas.DataFrame({"code": pandas.Categorical([10, 20])})
    with percept.Client(daemon.address) as client:
        client.push(frame, [1, 0])
        daemon.process.send_signal(signal.SIGSTOP)
        client.push(frame, [1, 0])
        daemon.process.send_signal(signal.SIGCONT)
        wait_for(lambda: daemon.examples() == 4)
        assert client.stats()["roles"] == {"code": "category"}
