"""The public data sets on which error is compared, with the flags that read each."""

import csv
import gzip
import re
import runpy

SETS = {
    "a9a": ("a9a.gz", []),
    "rcv1_small": ("rcv1_small.dat.gz", ["--format", "vw"]),
    "ag_news": ("ag_news.csv.gz", ["--no-header", "--label", "1", "--text", "2", "--text", "3"]),
    "criteo": ("criteo.csv.gz", ["--label", "Label", "--ignore", "Id"]),
    "elec": ("elec.csv.gz", ["--label", "class"]),
    "phishing": ("phishing.csv.gz", ["--label", "is_phishing"]),
    "digits": ("digits.csv.gz", ["--no-header", "--label", "65"]),
}
TABLES = {"magic": [], "pendigits": [], "spambase": [], "nursery": ["--categorical", "c4"], "adult": [],
          "segment": [], "phoneme": []}
REGRESSION = ["abalone", "bike", "california", "kc_house", "metro", "movies", "power", "wine"]
ADULT = "tables/adult.csv.gz"
AGARICUS = "agaricus.txt.train.gz"
NEWS_WORLD = "../tools/news_world.py"
BANKING77 = ["banking77_train.csv.gz", "banking77_test.csv.gz"]


def table(path):
    with gzip.open(path, "rt", newline="") as file:
        return list(csv.reader(file))


def adult(folder):
    names, *rows = table(folder / ADULT)
    return [{"x": {name: int(cell) if cell.isdigit() else cell for name, cell in zip(names, row[:-1])},
             "y": int(row[-1] == ">50K")} for row in rows]


def named_rows(path, categories=(), texts=()):
    """A table whose last column is the label, as the wire's examples. Columns of numbers are numbers."""
    names, *rows = table(path)

    def is_number(cell):
        return cell == "" or re.fullmatch(r"-?[\d.]+(e[-+]?\d+)?", cell, re.IGNORECASE)

    numeric = [name not in categories and all(is_number(row[j]) for row in rows) for j, name in enumerate(names)]
    examples = []
    for row in rows:
        cells = {name: float(cell) if is_numeric else cell
                 for name, is_numeric, cell in zip(names[:-1], numeric, row) if cell}
        text = {"text": " ".join(cells.pop(name) for name in texts)} if texts else {}
        examples.append({"x": cells, **text, "y": row[-1]})
    return examples


def table_examples(folder, name):
    return named_rows(folder / f"tables/{name}.csv.gz", TABLES[name][1:])


def regression_examples(folder, name):
    rows = named_rows(folder / f"regression/{name}.csv.gz", texts=["text"] * (name == "movies"))
    return [{**example, "y": float(example["y"])} for example in rows]


def banking77(folder):
    """The examples to learn, and those to test on."""
    return [[{"text": text, "y": y} for text, y in table(folder / file)[1:]] for file in BANKING77]


def indexed_rows(path):
    with gzip.open(path, "rt") as file:
        rows = [line.replace("|f", "").split() for line in file]
    return [{"x": {int(i): float(value) for i, value in (pair.split(":") for pair in pairs)}, "y": int(y)}
            for y, *pairs in rows]


def news_world(folder):
    """The simulated site's function `rounds`."""
    return runpy.run_path(str(folder / NEWS_WORLD))["rounds"]


def examples_of(folder, name):
    """One of SETS as the wire's examples."""
    path = folder / SETS[name][0]
    if name in ("a9a", "rcv1_small"):
        return indexed_rows(path)
    rows = table(path)
    if name == "ag_news":
        return [{"text": f"{title} {text}", "y": int(y)} for y, title, text in rows]
    if name == "criteo":
        return [{"x": {f"c{i}": float(cell) if i < 13 else cell for i, cell in enumerate(row[2:]) if cell},
                 "y": int(row[1])} for row in rows[1:]]
    return [{"x": dict(enumerate(map(float, row[:-1]))), "y": int(row[-1])} for row in rows[name != "digits":]]


def one_pass_error(daemon, folder, name, algorithm, *settings):
    """Percent wrong in file order, each row predicted before it is learned."""
    file, flags = SETS[name]
    done = daemon.json("learn", folder / file, *flags, "--model", name, "--algorithm", algorithm, *settings)
    daemon.call("drop", model=name)
    return 100 * done["mistakes"] / done["learned"]


def table_error(daemon, folder, name, algorithm, *settings):
    """The same for one of TABLES."""
    done = daemon.json("learn", folder / f"tables/{name}.csv.gz", *TABLES[name], "--model", name,
                       "--algorithm", algorithm, *settings)
    daemon.call("drop", model=name)
    return 100 * done["mistakes"] / done["learned"]


def regression_ratio(daemon, folder, name, algorithm, *settings):
    """For one of REGRESSION, the RMSE over that of the running mean, and the share within their intervals."""
    path = folder / f"regression/{name}.csv.gz"
    done = daemon.json("learn", path, "--task", "regress", "--label", table(path)[0][-1], "--model", name,
                       "--algorithm", algorithm, *settings)
    daemon.call("drop", model=name)
    return done["rmse"] / done["baseline_rmse"], done["coverage"]


def ag_news_with_a_late_class(folder):
    """Splits the first 6,000 rows, and then the rest, into those of three classes and those of the fourth."""
    examples = examples_of(folder, "ag_news")
    late = sorted({example["y"] for example in examples})[1]
    return [[example for example in part if (example["y"] == late) == wanted]
            for part in (examples[:6000], examples[6000:]) for wanted in (False, True)]
