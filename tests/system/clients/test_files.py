"""Files as people save them."""

import csv
import gzip
import io
import json
import random

import pytest
from harness import PATIENCE_S, wait_for

HEADER = ["kind", "body", "size", "sender"]
ROWS = [["spam", "Win a prize, café", "1200.5", "bob"], ["ham", 'See "you" at five', "35", "alice"],
        ["spam", "Cheap pills", "", "eve"], ["ham", "Lunch today", "-0.125", ""]] * 2
FLAGS = ["--label", "kind", "--text", "body"]


def table(rows=ROWS, header=HEADER, **options):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **options}).writerows([header] * bool(header) + rows)
    return out.getvalue()


def changed(place, change, rows=ROWS):
    return [row[:place] + [change(row[place])] + row[place + 1:] for row in rows]


def state(daemon, model="default"):
    snapshot = daemon.call("snapshot", model=model)
    return {key: snapshot[key] for key in ("examples", "classes", "bias", "indices", "weights")}


def assert_learned_as(daemon, examples, **settings):
    daemon.call("create", model="wire", **settings)
    daemon.call("learn", model="wire", examples=examples)
    assert state(daemon) == state(daemon, "wire")


def example_of(kind, body, size, sender):
    x = {"size": float(size or 0), **({"sender": sender} if sender else {})}
    return {"x": x, "text": body, "y": kind}


CLEAN = table()
SAVED = {
    "clean.csv": CLEAN,
    "bom.csv": "\ufeff" + CLEAN,
    "crlf.CSV": table(lineterminator="\r\n"),
    "cr.csv": table(lineterminator="\r"),
    "unfinished.csv": CLEAN.rstrip(),
    "semicolons.csv": table(changed(2, lambda size: size.replace(".", ",")), delimiter=";"),
    "thousands.csv": table(changed(2, lambda size: size.replace("1200", "1,200"))),
    "dollars.csv": table(changed(2, lambda size: size and "$" + size.replace("1200", "1,200"))).replace("$-", "-$"),
    "euros.csv": table(changed(2, lambda size: size and size.replace(".", ",") + "\u00a0€"), delimiter=";"),
    "percent.csv": table(changed(2, lambda size: size and f"{float(size):.1%}")),
    "tabs.csv": table(delimiter="\t"),
    "tabs.tsv": table(delimiter="\t"),
    "quoted.csv": table(quoting=csv.QUOTE_ALL),
    "breaks.csv": table(changed(1, lambda body: body.replace(" ", "\r\n\n"))),
    "blanks.csv": CLEAN.replace("\nham", "\n\n,,,\n  \nham") + "\n\n",
    "title.csv": "Mail of May\n\n" + CLEAN,
    "padded-title.csv": "Mail,,,\nExported by,me,,\n,,,\n" + CLEAN,
    "sep.csv": "sep=;\n" + table(delimiter=";"),
    "header.csv": table(header=[" Kind", "BODY ", "Size", "\u00a0sender"]),
    "labels.csv": table(ROWS[:6] + [[" SPAM "] + ROWS[6][1:], ["Ham"] + ROWS[7][1:]]),
    "na.csv": table(changed(3, lambda sender: sender or "NA", changed(2, lambda size: size or "n/a"))),
    "reversed.csv": table([row[::-1] for row in ROWS], HEADER[::-1]),
    "index.csv": table([[str(i)] + row + [""] for i, row in enumerate(ROWS)], [""] + HEADER + [""]),
    "joined.csv.gz": gzip.compress(table(ROWS[:3]).encode()) + gzip.compress(table(ROWS[3:]).encode()),
    "total.csv": CLEAN + "Total,,2470.75,\n,,,\n",
    "spilled.csv": table([row + [" and more" * (i == 1), ""] for i, row in enumerate(ROWS)], HEADER + ["", ""]),
    "r.csv": table([[str(i)] + row for i, row in enumerate(ROWS)], quoting=csv.QUOTE_ALL),
    "quoted.jsonl": "".join(json.dumps(dict(zip(HEADER, row))) + "\n" for row in ROWS),
    "array.json": "\ufeff" + json.dumps([dict(zip(HEADER, row)) for row in ROWS]),
    "indented.json": json.dumps([{**dict(zip(HEADER, row)), "size": float(row[2] or "nan")} for row in ROWS], indent=2),
    "mail.arff": "% mail\n@RELATION mail\n@attribute kind {spam, ham}\n@attribute 'body' string\n@attribute size real\n"
                 "@attribute sender {bob,alice,eve}\n\n@data\n"
                 + "".join(f"{kind}, {body!r},{size or '?'},{sender or '?'}\n" for kind, body, size, sender in ROWS),
    "mail.jsonl": "".join(json.dumps({"kind": kind, "Body": body, "size": float(size) if size else None,
                                      "sender": sender}) + "\r\n" for kind, body, size, sender in ROWS),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_table_gives_the_model_that_a_producer_would(daemon, write, name):
    told = daemon.cli("learn", write(name, SAVED[name]), *FLAGS).stderr
    assert "numbers: size\n" in told and "categories: sender\n" in told
    assert_learned_as(daemon, [example_of(*row) for row in ROWS], classes=["ham", "spam"])


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16"])
def test_another_encoding_is_named_and_never_guessed(daemon, write, encoding):
    path = write("mail.csv", CLEAN.encode(encoding))
    message = daemon.cli("learn", path, *FLAGS, status=1).stderr
    assert "--encoding" in message and f"mail.csv:{1 if encoding == 'utf-16' else 2}:" in message
    daemon.cli("learn", path, *FLAGS, "--encoding", encoding)
    assert_learned_as(daemon, [example_of(*row) for row in ROWS], classes=["ham", "spam"])


def test_the_columns_are_kept_with_the_model(daemon, write):
    rows = [row + [str(i % 3), "noise"] for i, row in enumerate(ROWS)]
    header = HEADER + ["zone", "junk"]
    daemon.cli("learn", write("a.csv", table(rows, header)), *FLAGS, "--categorical", 5, "--ignore", "junk")
    daemon.cli("export", write("model", ""))
    daemon.cli("import", write("a.csv", table(rows, header)).with_name("model"), "--model", "copy")
    daemon.crash_and_restart()
    expected = [daemon.call("predict", text=row[1], x={**example_of(*row[:4])["x"], "zone": row[4]})["scores"][0]
                for row in rows]
    unlabelled = write("b.csv", table([row[:0:-1] + ["9"] for row in rows], header[:0:-1] + ["new"]))
    assert daemon.json("predict", unlabelled, "--model", "copy")["scores"] == expected
    unlabelled = write("c.csv", table([row[1:] for row in rows], None))
    assert daemon.json("predict", unlabelled, "--no-header")["scores"] == expected
    assert daemon.json("eval", write("d.csv", table(rows, header)))["examples"] == len(rows)
    assert "none of the columns" in daemon.cli("predict", write("e.csv", "p,q\n1,2\n"), status=1).stderr


@pytest.mark.parametrize("name, content, examples", [
    ("dialects.svm", "1 qid:7 1:2 # 9:9\r\n\r\n# note\n-1.0\t3:1 0:1\n+1 1:0\n1",
     [({1: 2}, 1), ({0: 1, 3: 1}, -1), ({}, 1), ({}, 1)]),
    ("missing.csv", "y,a,b\n1,,4\n-1,2,\n", [({"b": 4}, 1), ({"a": 2}, -1)]),
    ("hashes.csv", "y,c\n1,80e26c9b\n-1,12345678\n1,1e500000\n",
     [({"c": "80e26c9b"}, 1), ({"c": "12345678"}, -1), ({"c": "1e500000"}, 1)]),
    ("quotes.tsv", 'y\tc\n1\t"see you at 5\n-1\t"a ""b"""\n1\t5" disk\n',
     [({"c": '"see you at 5'}, 1), ({"c": 'a "b"'}, -1), ({"c": '5" disk'}, 1)]),
    ("syntax.csv", "y,url:x|y z\n1,2\n", [({"url:x|y z": 2}, 1)]),
    ("plain.vw", "1 'tag |a:2 x y:3 |b x | 7:0.5 z\n-1 tag|a x\n",
     [({"a|x": 2, "a|y": 6, "b|x": 1, 7: 0.5, "z": 1}, 1), ({"a|x": 1}, -1)]),
    ("base.vw", "1 1 0.5 yak|a city:Oslo\n-1 | b:c\n", [({"a|city": "Oslo"}, 1), ({"b": "c"}, -1)]),
    ("regions.csv", "y,c\n1,NA\n-1,EU\n1,N/A\n-1,APAC\n",
     [({"c": "NA"}, 1), ({"c": "EU"}, -1), ({}, 1), ({"c": "APAC"}, -1)]),
    ("more.csv", "y,n\n" + "1,1\n-1,2\n1,3\n-1,more\n" * 2,
     [({"n": 1}, 1), ({"n": 2}, -1), ({"n": 3}, 1), ({"n": "more"}, -1)] * 2),
    ("totals.csv", "k,y\nTotal,1\nPart,-1\nTotal,1\n", [({"k": "Total"}, 1), ({"k": "Part"}, -1), ({"k": "Total"}, 1)]),
    ("nested.jsonl", '{"y": 1, "user": {"age": 30, "home": {"city": "Oslo"}}, "a": NaN, "t": "NaN?"}\n',
     [({"user.age": 30, "user.home.city": "Oslo", "t": "NaN?"}, 1)]),
    ("big.jsonl", '{"y": 1, "id": 18446744073709551000, "a": 1}\n{"y": -1, "id": 5, "a": 2}\n',
     [({"a": 1}, 1), ({"a": 2}, -1)]),
    ("sizes.jsonl", "".join(f'{{"y": 1, "size": "{size}"}}\n' for size in ("38", "1,234", "40", "XL")),
     [({"size": 38}, 1), ({"size": 1234}, 1), ({"size": 40}, 1), ({"size": "XL"}, 1)]),
    ("listed.jsonl", '{"y": 1, "indices": [7, 2], "values": [0.5, 2]}\n', [({7: 0.5, 2: 2}, 1)]),
    ("brackets.json", '[{"y": 1, "c": "],\\\"{["},\n{"y": -1, "c": "\\\\"}]', [({"c": '],"{['}, 1), ({"c": "\\"}, -1)]),
    ("sparse.arff", "@attribute a numeric\n@attribute b {0,1}\n@attribute good {-1,1}\n@data\n{0 2.5, 2 1}\n{1 '1'}\n",
     [({"a": 2.5, "b": "0"}, 1), ({"b": "1"}, -1)]),
    ("shapes.jsonl", '{"y": true, "x": [0, 2]}\n{"y": -1.0, "x": {"t": ["p", "q"], "ok": true}}\n',
     [({1: 2}, 1), ({"t": ["p", "q"], "ok": 1}, -1)]),
])
def test_rows_are_read_as_meant(daemon, write, name, content, examples):
    path = write(name, content)
    daemon.cli("learn", path)
    assert_learned_as(daemon, [{"x": x, "y": y} for x, y in examples])
    expected = daemon.call("predict", examples=[{"x": x} for x, _ in examples])["scores"]
    assert daemon.json("predict", path)["scores"] == expected


@pytest.mark.parametrize("name, content, flags", [
    ("a.vw", "1 2.5 | 1\n1 0 | 3\n-1 0.5 tag| 2\n", []),
    ("a.jsonl", '{"y": 1, "x": [0, 1], "w": 2.5}\n{"y": 1, "w": 0}\n{"y": -1, "x": [0, 0, 1], "w": "0.5"}\n',
     ["--weight", "w"]),
])
def test_a_row_may_have_a_weight_and_is_passed_over_with_a_word_if_that_is_0(daemon, write, name, content, flags):
    assert f"{name}:2: rows of weight or importance 0" in daemon.cli("learn", write(name, content), *flags).stderr
    assert_learned_as(daemon, [{"x": {1: 1}, "y": 1, "weight": 2.5}, {"x": {2: 1}, "y": -1, "weight": 0.5}])


def test_fasttext_is_known_by_its_labels_and_the_model_remembers_that(daemon, write):
    daemon.cli("learn", write("train.txt", "__label__good tasty soup\ncold soup __label__bad\n"))
    assert_learned_as(daemon, [{"text": "tasty soup", "y": "good"}, {"text": "cold soup", "y": "bad"}],
                      classes=["bad", "good"])
    assert daemon.json("predict", "-", stdin=b"tasty\ncold\n")["labels"] == ["good", "bad"]


def test_a_json_array_may_be_longer_than_any_line_and_must_end(daemon, write):
    items = json.dumps([{"y": i % 2, "t": "." * 100_000} for i in range(170)])
    assert daemon.json("learn", write("a.json", items), "--text", "t")["learned"] == 170
    assert "the JSON array is cut short" in daemon.cli("learn", write("b.json", '[{"y": 1}, {"y": 0}'), status=1).stderr


def test_what_is_passed_over_is_said(daemon, write):
    for name, words in [("total.csv", "total.csv:10: warning: this last row looks like the Total"),
                        ("spilled.csv", "spilled.csv:3: warning: cells in the last columns"),
                        ("r.csv", "column 1 has no name"), ("na.csv", "NA is read as no value")]:
        assert words in daemon.cli("learn", write(name, SAVED[name]), *FLAGS, "--model", name[:-4]).stderr
    assert "a.vw:1: a third number" in daemon.cli("learn", write("a.vw", "1 1 0.5 | a\n")).stderr


def test_na_is_a_label_only_if_the_model_has_that_class(daemon, write):
    path = write("a.csv", "label,sales\nEU,1\nNA,5\nAS,9\nNA,6\n")
    assert "--classes" in daemon.cli("learn", path, "--model", "m", status=1).stderr
    assert daemon.json("learn", path, "--classes", "EU,NA,AS")["learned"] == daemon.json("eval", path)["examples"] == 4


def test_the_model_keeps_how_its_files_are_read(daemon, write):
    daemon.cli("learn", write("a.csv", "y;rate\n1;1.313\n-1;4.850\n"), "--decimal", ".")
    daemon.cli("learn", write("b.csv", "y:a\n1:2\n-1:-999\n"), "--delimiter", ":", "--absent", "-999", "--model", "m")
    assert (daemon.json("predict", write("c.csv", "y;rate\n1;1.313\n"))["scores"]
            == daemon.call("predict", x={"rate": 1.313})["scores"])
    assert (daemon.json("predict", write("d.csv", "y:a\n1:-999\n"), "--model", "m")["scores"]
            == daemon.call("predict", model="m", x={"a": -999})["scores"]
            == daemon.call("predict", model="m", x={})["scores"])


@pytest.mark.parametrize("label, status", [(lambda i: 1000 + 7 * i, 0), (lambda i: i + 0.5, 1)])
def test_labels_that_look_like_amounts_get_a_hint(daemon, write, label, status):
    path = write("a.csv", "y,a\n" + "".join(f"{label(i)},{i % 3}\n" for i in range(120)))
    told = daemon.cli("learn", path, status=status).stderr
    assert 0 < told.index("--task regress") < told.index("learned")


@pytest.mark.parametrize("labels, classes, piped_open", [
    (["2", "1"], [1, 2], True), (["4.0", "2"], [2, 4], True), (["spam", "ham"], ["ham", "spam"], True),
    (["1", "0"], [0, 1], False), (["+1", "-1"], [-1, 1], False),
])
def test_two_labels_are_predicted_in_their_own_spelling(daemon, write, labels, classes, piped_open):
    path = write("a.svm", f"{labels[0]} 1:1\n{labels[1]} 2:1\n" * 3)
    daemon.cli("learn", path)
    daemon.cli("learn", "-", "--model", "piped", stdin=path.read_bytes())
    assert (daemon.json("stats")["classes"], daemon.json("stats", "--model", "piped")["open"]) == (classes, piped_open)
    for model in ("default", "piped"):
        assert daemon.json("predict", path, "--model", model)["labels"][:2] == classes[::-1]


def test_a_late_third_label_makes_the_model_open(daemon, write):
    daemon.cli("learn", write("a.svm", "1 1:1\n2 2:1\n" * 2000 + "3 3:1\n"))
    assert daemon.json("stats")["classes"] == [1, 2, 3]


SVM = "1 1:1\n-1 2:1\n{}\n1 3:1\n"
CSV = "y,a,b\n1,1,x\n{}\n-1,2,y\n1,3,\"z\"\n1,4,x\n"


@pytest.mark.parametrize("name, content, words", [
    ("a.svm", SVM.format("oops 1:1"), 'label "oops" is not a number'),
    ("a.svm", SVM.format("3-4 1:1"), 'label "3-4" is not a number'),
    ("a.svm", SVM.format("0.5 1:1"), "not a whole number"),
    ("a.svm", SVM.format("1,2 1:1"), "several labels"),
    ("a.svm", SVM.format("2:1"), "no label"),
    ("a.svm", SVM.format("1 4294967297:1"), "2^28"),
    ("a.svm", SVM.format("1 1:1e308"), "float32"),
    ("a.svm", SVM.format("1 1:nan"), "not a finite number"),
    ("a.svm", SVM.format("1 |a b"), "--format vw"),
    ("a.csv", CSV.format("1,2o,x"), "--categorical"),
    ("a.csv", CSV.format("1,2"), "2 fields where 3 belong"),
    ("a.csv", CSV.format("1,2,x,y"), "4 fields where 3 belong"),
    ("a.csv", CSV.format('1,2,"x'), "quote is not closed"),
    ("a.csv", CSV.format("NA,2,x"), "no label"),
    ("a.vw", "1 | a\n-1 | b\n1 -2 | c\n1 | d\n", "importance"),
    ("a.vw", "1 | a\n-1 | b\n3|a x\n1 | d\n", "no label: a word that touches"),
    ("a.svm", SVM.format("1 0:3:0.5"), "libffm"),
    ("a.svm", SVM.format('{"x":{"a":1}}'), "looks like JSON Lines"),
    ("a.txt", "__label__a x\n__label__b y\n__label__a __label__b z\n__label__a w\n", "several labels"),
    ("a.jsonl", '{"y": 1, "a": 1}\n\n{"y": 1,\n{"y": -1}\n', "not one JSON object"),
])
def test_a_bad_row_stops_with_its_place_or_is_skipped(daemon, write, name, content, words):
    path = write(name, content)
    before = 1 if name in ("a.csv", "a.jsonl") else 2
    message = daemon.cli("learn", path, status=1).stderr.splitlines()[-1]
    assert f"{name}:3: " in message and words in message and f"; {before} row" in message
    assert daemon.examples() == before
    summary = daemon.json("learn", path, "--skip-bad", "--model", "m", "--epochs", 2)
    good = sum(bool(line) for line in content.splitlines()) - 1 - (name == "a.csv")
    assert (summary["skipped"], summary["learned"]) == (1, 2 * good)


def test_a_skipped_row_keeps_its_place_among_the_predictions(daemon, write):
    daemon.call("create", algorithm="average")
    daemon.call("learn", x={1: 1}, y=1)
    path = write("a.svm", "x y\n1:1\nx y\n")
    assert daemon.cli("predict", path, "--skip-bad").stdout == "\t\n1\t2\n\t\n"
    assert daemon.json("predict", path, "--skip-bad") == {"labels": [None, 1, None], "scores": [None, 2, None]}


@pytest.mark.parametrize("name, content, flags, words", [
    ("a.csv", CLEAN, [], "--label; the columns are kind, body, size, sender"),
    ("a.csv", CLEAN, ["--label", "sort"], '--label "sort" names no column'),
    ("a.csv", table(header=None), ["--label", "1"], "--no-header"),
    ("a.csv", 'y,a\n1,"1,234"\n', [], "--decimal"),
    ("a.csv", "y;a\n1;1.234\n", [], "--decimal"),
    ("a.csv", "y,a,A\n1,2,3\n", [], "two columns"),
    ("a.csv", "y,a\n", [], "no examples"),
    ("a.csv", "", [], "no examples"),
    ("a.txt", CLEAN, FLAGS, "--format"),
    ("a.json", '[[1, 2]]', [], "a.json: item 1: a row must be one JSON object"),
    ("a.arff", "@relation r\n@attribute a numeric\n1\n", [], 'a.arff:3: "1" is not @relation, @attribute or @data'),
    ("a.arff", "@attribute a relational\n@data\n", [], 'the type "relational"'),
    ("a.csv", CLEAN, ["--encoding", "latin-1"], "try latin1"),
    ("a.csv", CLEAN, ["--encoding", "utf-8-sig"], "UTF-8 (which may start with a byte-order mark)"),
    ("a.svm.gz", gzip.compress(b"1 1:1\n", mtime=0)[:15], [], "cut short"),
])
def test_an_unclear_file_names_the_cause_and_makes_no_model(daemon, write, name, content, flags, words):
    assert words in daemon.cli("learn", write(name, content), *flags, "--model", "m", status=1).stderr
    assert daemon.call("list")["models"] == ["default"]


@pytest.mark.parametrize("form, lines", [
    ("libsvm", ["1 1:1\n", "-1 2:1\n1 3", ":1\n"]),
    ("csv", ["y,a,b\n1,x,\n", '-1,y,2\n1,"two\n', 'lines",3\n']),
    ("jsonl", ['{"y": 1}\n', '{"y": 0, "late": 2}\n', '{"y": 1}\n']),
])
def test_a_slow_pipe_is_learned_as_its_lines_arrive(daemon, form, lines):
    load = daemon.popen("learn", "-", "--format", form, stdin=-1, text=True)
    for count, line in enumerate(lines, 1):
        load.stdin.write(line)
        load.stdin.flush()
        wait_for(lambda: daemon.examples() == count)
    assert "learned 3 examples" in load.communicate(timeout=PATIENCE_S)[1]


@pytest.mark.memory
def test_a_long_pipe_takes_constant_memory(daemon):
    load = daemon.popen("learn", "-", "--format", "csv", "--text", "t", stdin=-1)
    load.stdin.write(b"y,t\n")
    for _ in range(150):
        load.stdin.write((b"1," + b"." * 997 + b"\n") * 1000)
    with open(f"/proc/{load.pid}/status") as status:
        peak_kib = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    assert b"150,000" in load.communicate(timeout=PATIENCE_S)[1] and peak_kib < 64 << 10


PUBLIC = {
    "a9a.gz": ([], 32561), "a9a.t.gz": ([], 16281), "heart_scale": ([], 270),
    "agaricus.txt.train.gz": ([], 6513), "agaricus.txt.test.gz": ([], 1611),
    "rcv1_small.dat.gz": (["--format", "vw"], 1000), "rcv1_small_test.data.gz": (["--format", "vw"], 500),
    "ag_news.csv.gz": (["--no-header", "--label", 1, "--text", 2, "--text", 3], 7600),
    "criteo.csv.gz": (["--ignore", "Id"], 1999), "elec.csv.gz": ([], 45312),
    "phishing.csv.gz": (["--label", "is_phishing"], 1250), "digits.csv.gz": (["--no-header", "--label", 65], 1797),
    "toy_data.tsv": (["--no-header", "--label", 1], 200), "svmlight_classification.txt": ([], 6),
    "svmlight_invalid_order.txt": ([], 1), "svmlight_invalid.txt": ([], '"python" is not a number'),
    "svmlight_multilabel.txt": ([], "several labels"), "toy_order.txt": ([], "several labels"),
}


@pytest.mark.parametrize("name", PUBLIC)
def test_each_public_file_loads_or_is_refused_with_its_reason(daemon, data, name):
    flags, expected = PUBLIC[name]
    if isinstance(expected, str):
        assert expected in daemon.cli("learn", data / name, status=1).stderr
        return
    summary = daemon.json("learn", data / name, *flags)
    assert summary["learned"] == expected
    assert name != "ag_news.csv.gz" or summary["mistakes"] / expected <= 0.215


def test_a_file_sorted_by_label_is_warned_of(daemon, write):
    assert "--shuffle" not in daemon.cli("learn", write("mixed.svm", "1 1:1\n-1 2:1\n" * 100)).stderr
    assert "--shuffle" in daemon.cli("learn", write("sorted.svm", "1 1:1\n" * 100 + "-1 2:1\n" * 100)).stderr


def test_every_spelling_of_a_number_is_read_as_python_reads_it(daemon, write):
    rng = random.Random(1)
    forms = ["{:.0f}", "{:.1f}", "{:.6g}", "{:.8f}", "{:.9g}", "{:.14f}", "{:.17g}", "{:.3e}", "{:+.2f}"]
    indices = rng.sample([*range(500), *range(99_999_900, 100_000_100), *range(70_000, 73_000)], 3000)
    pairs = {index: rng.choice(forms).format(rng.gauss(0, 3) * 10.0 ** rng.randrange(-3, 2)) for index in indices}
    daemon.cli("learn", write("a.svm", "1 " + " ".join(f"{index}:{value}" for index, value in pairs.items())))
    assert_learned_as(daemon, [{"x": {index: float(value) for index, value in pairs.items()}, "y": 1}])
