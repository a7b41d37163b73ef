"""The figures of docs/forest.md and docs/regression.md: errors on tables, beside River and Vowpal Wabbit."""

import random
import statistics
import tempfile

import late_labels
import numpy as np
import peers
import wabbit
from breakages import classes_of
from harness import REGRESSORS, Daemon
from measures import Model, percent_wrong
from public_sets import REGRESSION, TABLES, regression_examples, regression_ratio, table_error, table_examples
from report import heading, row, show_with_mean

DELAY = 100
STRETCH = 500


def soiled(examples, wild_targets=False, wild_share=0.001):
    """One cell in 50 is missing, and that share of the numbers is 999999.

    With `wild_targets`, one target in 1,000 is a million times too large.
    """
    rng = random.Random(1)

    def soil(value):
        return 999999 if isinstance(value, float) and rng.random() < wild_share else value

    return [{**example, "x": {name: soil(value) for name, value in example["x"].items() if rng.random() >= 0.02},
             "y": 1e6 * example["y"] + 999999 if wild_targets and rng.random() < 0.001 else example["y"]}
            for example in examples]


def served_on_disk(examples, field, **settings):
    """The path that the docs recommend: keyed predictions, ten at a time, whose labels come DELAY rows late."""
    with tempfile.TemporaryDirectory() as home, Daemon(home).start() as daemon:
        daemon.call("create", **settings)
        served = []
        for start in range(0, len(examples), 10):
            keyed = [{**late_labels.question(example), "key": key}
                     for key, example in enumerate(examples[start:start + 10], start)]
            reply = daemon.call("predict", examples=keyed, wait=False)
            served += zip(*(reply[name] for name in field.split()))
            if start >= DELAY:
                daemon.call("label", examples=[{"key": key, "y": examples[key]["y"]}
                                               for key in range(start - DELAY, start - DELAY + 10)])
        return list(zip(*served))


def error_on_disk(examples, algorithm):
    (labels,) = served_on_disk(examples, "labels", algorithm=algorithm, classes=classes_of(examples))
    return percent_wrong(labels, examples)


def points_lost_to_gaps(daemon, examples, algorithm):
    def mistakes(rows):
        Model(daemon, algorithm=algorithm, classes=classes_of(examples)).learn(rows)
        return daemon.call("stats")["mistakes"]

    return 100 * (mistakes(soiled(examples, wild_share=0)) - mistakes(examples)) / len(examples)


def calibration_error(daemon, examples, algorithm):
    """The mean gap between the answer's probability and how often it is right, over tenths of the last quarter."""
    start = len(examples) * 3 // 4
    Model(daemon, algorithm=algorithm, classes=classes_of(examples)).learn(examples[:start])
    top = daemon.call("predict", examples=list(map(late_labels.question, examples[start:])), top=1)["top"]
    pairs = sorted((best["probability"], best["label"] == example["y"])
                   for (best,), example in zip(top, examples[start:]))
    return 100 * np.mean([abs(np.subtract(*tenth.mean(axis=0))) for tenth in np.array_split(np.array(pairs), 10)])


def table_forest(daemon, folder):
    heading("Percent wrong on tables in one pass", "", *TABLES, "Mean")
    sets = [table_examples(folder, name) for name in TABLES]
    for algorithm in ("forest", "auto"):
        show_with_mean(f"`{algorithm}`", [table_error(daemon, folder, name, algorithm) for name in TABLES])
    if None not in (rivers := [peers.river_forest(examples) for examples in sets]):
        show_with_mean("River's adaptive random forest", [error for error, _ in rivers])
    for algorithm in ("forest", "auto"):
        show_with_mean(f"`{algorithm}`, lost to gaps", [points_lost_to_gaps(daemon, e, algorithm) for e in sets])
    for algorithm in ("forest", "auto"):
        show_with_mean(f"`{algorithm}`, late and dirty", [error_on_disk(soiled(e), algorithm) for e in sets])
    for algorithm in ("forest", "auto"):
        show_with_mean(f"`{algorithm}`, calibration error", [calibration_error(daemon, e, algorithm) for e in sets])


def table_flip(daemon, folder):
    heading("Percent wrong around the row at which every label moves on to the next class", "", "The 2,000 before",
            "Rows until 1,000 are within 2 points of that", "The 1,000 up to row 5,000")
    for name in ("magic", "adult", "nursery", "pendigits"):
        examples = table_examples(folder, name)
        classes, flip = classes_of(examples), (len(examples) - 5000) // STRETCH * STRETCH
        for example in examples[flip:]:
            example["y"] = classes[classes.index(example["y"]) - 1]
        daemon.call("drop")
        daemon.call("create", algorithm="forest", classes=classes)
        errors = [100 * daemon.call("learn", examples=examples[start:start + STRETCH])["mistakes"] / STRETCH
                  for start in range(0, flip + 5000, STRETCH)]
        old, after = statistics.mean(errors[-14:-10]), np.convolve(errors[-10:], [0.5, 0.5], "valid")
        rows = next((f"{(i + 2) * STRETCH:,}" for i, error in enumerate(after) if error <= old + 2), "over 5,000")
        row(name, f"{old:.1f}", rows, f"{after[-1]:.1f}")


def ratio_to_running_mean(served, examples, delay=0):
    """With late labels it leaves out twice that many rows, which were answered with few labels or none."""
    y = np.array([example["y"] for example in examples])
    means = np.append(np.zeros(delay + 1), np.cumsum(y) / np.arange(1, len(y) + 1))[:len(y)]
    return np.linalg.norm((served - y)[2 * delay:]) / np.linalg.norm((means - y)[2 * delay:])


def ratios_of_wabbit(sets, delay, truths):
    """At its default and at its best, for each set."""
    ten = [[ratio_to_running_mean(wabbit.predict_numbers(setting, examples, delay), truth, delay)
            for setting in wabbit.regression_settings(np.std([example["y"] for example in truth]))]
           for examples, truth in zip(sets, truths)]
    return [ratios[0] for ratios in ten], [np.nanmin(ratios) for ratios in ten]


def show_ratios(title, own, sets, delay, truths):
    heading(title, "", *REGRESSION, "× Vowpal Wabbit's best")
    best = None
    if wabbit.is_installed():
        default, best = ratios_of_wabbit(sets, delay, truths)
        own |= {f"{peers.vw_name()}, default": default, "Its best of ten, in hindsight": best}
    for name, ratios in own.items():
        row(name, *(f"{ratio:.3f}" for ratio in ratios),
            f"{statistics.geometric_mean(np.divide(ratios, best)):.3f}" if best else "-")


def show_coverage(coverages):
    for name, shares in coverages.items():
        row(f"{name}, percent within intervals", *(f"{100 * share:.1f}" for share in shares), "")


def table_numbers(daemon, folder):
    cases = {f"`{name}`": [name] for name in REGRESSORS[::-1]}
    cases["`auto`, `label_delay` 0"] = ["auto", "--set", "label_delay=0"]
    ratios, coverages = {}, {}
    for title, words in cases.items():
        ratios[title], coverages[title] = zip(*(regression_ratio(daemon, folder, name, *words) for name in REGRESSION))
    sets = [regression_examples(folder, name) for name in REGRESSION]
    show_ratios("RMSE in one pass, over that of the running mean", ratios, sets, 0, sets)
    show_coverage(coverages)


def table_late_numbers(_, folder):
    """Each answer is set against the true target, also where the model is told a wild one."""
    truths = [regression_examples(folder, name) for name in REGRESSION]
    for title, sets in (("clean", truths), ("dirty", [soiled(truth, wild_targets=True) for truth in truths])):
        ratios, coverages = {}, {}
        for algorithm in ("forest", "auto"):
            for examples, truth in zip(sets, truths):
                served = served_on_disk(examples, "values lower upper", task="regress", algorithm=algorithm)
                values, lower, upper = np.array(served)
                y = np.array([example["y"] for example in truth])
                ratios.setdefault(f"`{algorithm}`", []).append(ratio_to_running_mean(values, truth, DELAY))
                coverages.setdefault(f"`{algorithm}`", []).append(((lower <= y) & (y <= upper))[2 * DELAY:].mean())
        show_ratios(f"The same on disk, {title}, with keyed labels {DELAY} rows late", ratios, sets, DELAY, truths)
        show_coverage(coverages)


TABLES_OF_TABLES = {"forest": table_forest, "flip": table_flip, "numbers": table_numbers,
                    "late-numbers": table_late_numbers}
