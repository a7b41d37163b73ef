"""Synthetic streams in which no row repeats, with 5% of the labels flipped.

news    47,236 features of Zipf frequency, about 75 a row, rows of length 1
clicks  2**24 features of Zipf frequency, 39 draws a row, every value 1
dense   128 normal features
table   6 numbers and 20 categories of Zipf frequency, with names
"""

import csv
import gzip
from dataclasses import dataclass

import numpy as np
import wabbit

NAMES = ["news", "clicks", "dense"]


@dataclass
class Workload:
    name: str
    width: int
    indptr: np.ndarray
    indices: np.ndarray
    values: np.ndarray
    labels: np.ndarray

    def write_arrays(self, path):
        """For driver.c: rows, width, whether they are dense, whether values follow, and then the arrays."""
        head = np.array([len(self.labels), self.width, self.name == "dense", self.name != "clicks"], "<u4")
        with open(path, "wb") as file:
            for array in (head, self.labels, self.indptr, self.indices, self.values):
                array.tofile(file)


def zipf_pattern(rng, draws, width):
    """Each row's distinct features, rising, from ranks whose logarithm is uniform."""
    ranks = (float(width) ** rng.random(draws.sum())).astype(np.int64) - 1
    keys = np.sort(np.repeat(np.arange(len(draws)) << 32, draws) | rng.permutation(width)[ranks])
    keys = keys[np.append(True, keys[1:] != keys[:-1])]
    return np.searchsorted(keys >> 32, np.arange(len(draws) + 1)), keys & 0xFFFFFFFF


def generate(name, rows):
    rng = np.random.default_rng(1)
    width = {"news": 47_236, "clicks": 2**24, "dense": 128}[name]
    if name == "dense":
        indptr, indices = np.arange(rows + 1) * width, np.arange(rows * width) % width
        values = rng.normal(0, width**-0.5, len(indices))
    else:
        indptr, indices = zipf_pattern(rng, rng.integers(30, 170, rows) if name == "news" else np.full(rows, 39), width)
        values = rng.uniform(0.2, 1.2, len(indices)) if name == "news" else np.ones(len(indices))

    def row_sums(terms):
        return np.add.reduceat(terms, indptr[:-1])

    if name == "news":
        values /= np.repeat(np.sqrt(row_sums(values * values)), np.diff(indptr))
    truth = row_sums(values * rng.normal(size=width)[indices])
    positive = (truth > np.median(truth)) ^ (rng.random(rows) < 0.05)
    return Workload(name, width, indptr.astype("<u4"), indices.astype("<u4"), values.astype("<f4"),
                    (2 * positive - 1).astype("<i4"))


def write_text(w, svm_path, vw_path):
    """The same rows as LIBSVM and for Vowpal Wabbit, with six digits and indices from 1."""
    with open(svm_path, "w") as svm, open(vw_path, "w") as vw:
        for label, start, end in zip(w.labels.tolist(), w.indptr.tolist(), w.indptr[1:].tolist()):
            pairs = [None] * (2 * (end - start))
            pairs[::2], pairs[1::2] = (w.indices[start:end] + 1).tolist(), w.values[start:end].tolist()
            features = " %d:%.6g" * (end - start) % tuple(pairs)
            svm.write(f"{label}{features}\n")
            vw.write(f"{label} |{features}\n")


def write_table(rows, csv_path, vw_path):
    """The categories have from ten to a million values, each written as eight hexadecimal digits."""
    rng = np.random.default_rng(1)
    amounts = [np.round(rng.lognormal(0, 1, rows) * 10.0**(k % 3), 2) for k in range(3)]
    counts = [rng.geometric(0.5**k, rows) - 1 for k in range(2, 5)]
    truth = sum(np.log1p(values) * rng.normal() for values in amounts + counts)
    columns = {f"n{k}": values.tolist() for k, values in enumerate(amounts + counts)}
    for k, width in enumerate(np.geomspace(10, 1e6, 20).astype(int)):
        ranks = (float(width) ** rng.random(rows)).astype(int) - 1
        truth += rng.normal(size=width)[ranks]
        columns[f"c{k}"] = np.array([f"{code:08x}" for code in rng.integers(0, 2**32, width)], object)[ranks]
    labels = ((truth > np.median(truth)) ^ (rng.random(rows) < 0.05)).astype(int).tolist()
    vw_line = "%d |" + "".join(f" {name}{':' if name[0] == 'n' else '='}%s" for name in columns) + "\n"
    with open(csv_path, "w", newline="") as table, open(vw_path, "w") as vw:
        writer = csv.writer(table, lineterminator="\n")
        writer.writerow(["label", *columns])
        for label, *cells in zip(labels, *columns.values()):
            writer.writerow([label, *cells])
            vw.write(vw_line % (2 * label - 1, *cells))


def write_intents(source, times, csv_path, vw_path):
    """banking77 so many times over. Vowpal Wabbit is given each row's distinct words, and a number for its class."""
    with gzip.open(source, "rt", newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))[1:] * times
    numbers = {label: number for number, label in enumerate(dict.fromkeys(label for _, label in rows), 1)}
    with open(csv_path, "w", newline="", encoding="utf-8") as table, open(vw_path, "w", encoding="utf-8") as vw:
        csv.writer(table, lineterminator="\n").writerows([["text", "label"], *rows])
        vw.writelines(f"{numbers[label]} | {wabbit.features({'text': text})}\n" for text, label in rows)
