"""Prints the tables of errors in the docs, beside those of Vowpal Wabbit and River."""

import argparse
import statistics
import tempfile
from pathlib import Path

import dirty_streams as dirty
import late_labels
import numpy as np
import peers
import public_sets
import wabbit
from breakages import classes_of
from choosing import TABLES_OF_CHOOSING
from harness import ALGORITHMS, ROOT, Daemon
from health import TABLES_OF_HEALTH
from measures import Model, percent_wrong
from plain_learners import sigmoid
from public_sets import BANKING77, SETS, adult, ag_news_with_a_late_class, banking77, examples_of, one_pass_error
from report import heading, row, show, show_with_mean
from silence import TABLES as TABLES_OF_SILENCE
from tables import TABLES_OF_TABLES

LEARNERS = sorted(ALGORITHMS, key=lambda name: name != "auto")
IN_USE = {"`auto`": {"algorithm": "auto"}, "`auto`, `label_delay` 0": {"algorithm": "auto", "label_delay": 0},
          "`forest`": {"algorithm": "forest"}, "`logistic`": {"algorithm": "logistic"},
          "`average`": {"algorithm": "average"}}


def error_when_late(model, examples, delay=100):
    served = late_labels.rows_late(examples, delay, lambda e: model.labels([e])[0], lambda e: model.learn([e]))
    return percent_wrong(served, examples)


def error_when_frozen(model, examples):
    start = len(examples) * 3 // 4
    model.learn(examples[:start])
    return percent_wrong(model.labels(examples[start:]), examples[start:])


def show_wabbit(sets, measure):
    if not wabbit.is_installed():
        return
    errors = [[measure(wabbit.Wabbit(setting, classes_of(examples)), examples) for setting in wabbit.SETTINGS]
              for examples in sets]
    show_with_mean(f"{peers.vw_name()}, default", [four[0] for four in errors])
    show_with_mean("Its best of four, in hindsight", [min(four) for four in errors])


def table_in_use(daemon, folder, title, measure):
    heading(title, "", *SETS, "Mean")
    sets = [examples_of(folder, name) for name in SETS]
    for name, settings in IN_USE.items():
        show_with_mean(name, [measure(Model(daemon, classes=classes_of(examples), **settings), examples)
                              for examples in sets])
    show_wabbit(sets, measure)


def table_late(daemon, folder):
    table_in_use(daemon, folder, "Percent wrong, with labels 100 rows late", error_when_late)


def table_frozen(daemon, folder):
    table_in_use(daemon, folder, "Percent wrong on the last quarter, frozen after the rest", error_when_frozen)


def table_one_pass(daemon, folder):
    heading("Percent wrong in one pass, with labels at once", "", *SETS, "Mean")
    for algorithm in LEARNERS:
        show_with_mean(f"`{algorithm}`", [one_pass_error(daemon, folder, name, algorithm) for name in SETS])
        if algorithm == "auto":
            show_with_mean("`auto`, `label_delay` 0",
                           [one_pass_error(daemon, folder, name, "auto", "--set", "label_delay=0") for name in SETS])
    show_wabbit([examples_of(folder, name) for name in SETS], lambda vw, examples: error_when_late(vw, examples, 0))


def table_clumps(daemon, folder):
    heading("Log loss on the last quarter of adult", "", "In order", "Negatives every 100", "Every 1,000")
    examples = adult(folder)

    def show_losses(title, serve):
        show(title, [late_labels.last_quarter_log_loss(examples, serve(every)) for every in (None, 100, 1000)], 3)

    def through_learn(every, **settings):
        Model(daemon, **settings)
        return late_labels.clumps_through_learn(daemon, "default", examples, every)

    def through_keys(every):
        """The keys must live long enough for a whole run of negatives to gather."""
        Model(daemon, algorithm="auto", expired_label=0, key_seconds={None: 60, 100: 0.05, 1000: 0.3}[every])
        return late_labels.clumps_through_keys(daemon, "default", examples, every)

    def by_wabbit(every):
        vw = wabbit.Wabbit(wabbit.LOGISTIC, [0, 1])
        return late_labels.in_clumps(examples, every, lambda asked: list(sigmoid(np.array(vw.scores(asked)))), vw.learn)

    show_losses("`auto`, through `learn`", lambda every: through_learn(every, algorithm="auto"))
    show_losses("`auto`, through keys with `expired_label`", through_keys)
    show_losses("`auto`, `label_delay` 0", lambda every: through_learn(every, algorithm="auto", label_delay=0))
    show_losses("`forest`, through `learn`", lambda every: through_learn(every, algorithm="forest"))
    show_losses("`logistic`", lambda every: through_learn(every, algorithm="logistic"))
    if wabbit.is_installed():
        show_losses(f"{peers.vw_name()}, logistic loss", by_wabbit)
    show_losses("A constant", lambda _: [statistics.mean(example["y"] for example in examples)] * len(examples))


def with_typo(examples, row):
    return [{**example, "y": example["y"] + "x"} if i == row else example for i, example in enumerate(examples)]


def with_late_classes(examples, late):
    """The late classes come only among the last 1,000 rows of the others, and have 20 examples each."""
    others = [example for example in examples if example["y"] not in late]
    turns = zip(*([example for example in examples if example["y"] == name][:20] for name in late))
    newcomers = [example for turn in turns for example in turn]
    step = 1000 // len(newcomers)
    return others[:-1000] + [example for i, newcomer in enumerate(newcomers)
                             for example in [*others[-1000:][i * step:(i + 1) * step], newcomer]]


def table_classes(daemon, folder):
    heading("Percent right on banking77", "", "Test", "With a mistyped label, at worst", "Late classes", "The others",
            "The others, without those")
    train, test = banking77(folder)
    late = classes_of(train)[::16]
    test_late, test_others = ([e for e in test if (e["y"] in late) == wanted] for wanted in (True, False))

    def right_after(model, examples, *tests):
        model.learn(examples)
        return [100 - percent_wrong(model.labels(questions), questions) for questions in tests]

    for algorithm in LEARNERS:
        def right(examples, *tests):
            return right_after(Model(daemon, algorithm=algorithm, classes="open"), examples, *tests)

        typos = [right(with_typo(train, len(train) - back), test)[0] for back in (1, 100, 5000)]
        show(f"`{algorithm}`", [*right(train, test), min(typos),
                                *right(with_late_classes(train, late), test_late, test_others),
                                *right([e for e in train if e["y"] not in late], test_others)])
    if wabbit.is_installed():
        four = [right_after(wabbit.Wabbit(setting, classes_of(train)), train, test)[0] for setting in wabbit.SETTINGS]
        print(f"\n{peers.vw_name()} gets {four[0]:.2f} by default, and {max(four):.2f} at its best of four.")


def table_run(daemon, folder):
    lengths = [0, 20, 100, 500]
    heading("Percent right on ag_news, on three old classes and on a new one that comes in one run",
            "", *(f"{length} rows" for length in lengths))
    old, new, *tests = ag_news_with_a_late_class(folder)
    for algorithm in ("auto", "logistic", "arow", "average"):
        cells = []
        for length in lengths:
            model = Model(daemon, algorithm=algorithm, classes="open")
            model.learn(old + new[:length])
            cells.append(" and ".join(f"{100 - percent_wrong(model.labels(test), test):.0f}" for test in tests))
        row(f"`{algorithm}`", *cells)


def table_dirty(daemon, _):
    learners = ["auto", "forest", "logistic", "ftrl", "arow", "average"]
    heading("Percent wrong on the last quarter of a dirty stream", "", *(f"`{name}`" for name in learners))
    rows = [dirty.FIRST, dirty.SECOND, dirty.LATE]
    cases = {
        "Clean": [dirty.clean()],
        "One value of 999999": [dirty.wild_value(row, 999999) for row in rows],
        "One weight of 1e6": [dirty.wild_weight(row, 1e6) for row in rows],
        "The unit changes by 1,000, either way": [dirty.new_unit(1e3), dirty.new_unit(1e-3)],
        "The unit changes by 3, either way": [dirty.new_unit(3), dirty.new_unit(1 / 3)],
        "273 is added from then on": [dirty.new_unit(1, 273)],
        "One value in 1,000 is 9999": [dirty.recurring_value(0.001, 9999)],
        "One value in 100 is 9999": [dirty.recurring_value(0.01, 9999)],
    }
    for title, streams in cases.items():
        show(title, [max(dirty.final_error(daemon, name, *stream) for stream in streams) for name in learners], 1)


TABLES = {"late": table_late, "frozen": table_frozen, "one-pass": table_one_pass, "clumps": table_clumps,
          "classes": table_classes, "run": table_run, "dirty": table_dirty, **TABLES_OF_TABLES,
          **TABLES_OF_HEALTH, **TABLES_OF_CHOOSING, **TABLES_OF_SILENCE}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data", help="the folder of the data sets")
    parser.add_argument("--only", action="append", choices=TABLES, help="print this table alone; repeatable")
    options = parser.parse_args()
    files = [*(file for file, _ in SETS.values()), *BANKING77, public_sets.AGARICUS, public_sets.NEWS_WORLD,
             *(f"tables/{name}.csv.gz" for name in public_sets.TABLES),
             *(f"regression/{name}.csv.gz" for name in public_sets.REGRESSION)]
    if missing := [file for file in files if not (options.data / file).exists()]:
        parser.error(f"{options.data} lacks {', '.join(missing)}")
    peers.rerun_among_peers()
    if not wabbit.is_installed():
        print("Vowpal Wabbit is not installed, so it is left out.")
    with tempfile.TemporaryDirectory() as home, Daemon(home, "--in-memory").start() as daemon:
        for name in options.only or TABLES:
            TABLES[name](daemon, options.data)


if __name__ == "__main__":
    main()
