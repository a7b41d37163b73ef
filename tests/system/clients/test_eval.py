"""What `percept eval` says of rare classes, thresholds and rows that get no label."""

import json
import subprocess

import msgpack
import numpy as np
import pytest
import zmq
from harness import PATIENCE_S, PERCEPT, dense, libsvm
from sklearn.metrics import average_precision_score


def rows_with_share(share, rows=3000, levels=None):
    """With `levels`, features take so few values that many rows are alike."""
    rng = np.random.default_rng(1)
    x = (rng.normal(size=(rows, 3)) if levels is None else rng.integers(0, levels, (rows, 3))).astype("f4")
    risk = x @ [1, 0.5, -0.5] + 2 * rng.normal(size=rows)
    return x, np.where(risk > np.quantile(risk, 1 - share), 1, -1)


def learn_and_rank(daemon, path, x, algorithm):
    """The daemon's probability for each row, or its score if it has none."""
    daemon.cli("learn", path, "--algorithm", algorithm)
    reply = daemon.call("predict", packed=dense(x))
    return np.array(reply.get("probabilities", reply["scores"]))


def row_at(threshold, values, y):
    flagged = values >= threshold
    found = np.sum(y[flagged] == 1)
    return {"threshold": threshold, "flagged": flagged.sum(), "precision": found / flagged.sum(),
            "recall": found / np.sum(y == 1)}


def printed_thresholds(text):
    table = text.partition(">=")[2].partition("\n\n")[0]
    return [line.split() for line in table.splitlines()[1:]]


@pytest.mark.parametrize("levels", [None, 3])
@pytest.mark.parametrize("algorithm, heading", [("logistic", "probability >="), ("average", "score >=")])
def test_average_precision_is_scikit_learns_and_each_threshold_gives_its_row(daemon, write, algorithm, heading, levels):
    x, y = rows_with_share(0.03, levels=levels)
    path = write("rows.svm", libsvm(x, y))
    values = learn_and_rank(daemon, path, x, algorithm)
    report = daemon.json("eval", path)
    assert report["average_precision"] == pytest.approx(average_precision_score(y, values), abs=1e-12)
    table = report["thresholds"]
    assert table == [row_at(row["threshold"], values, y) for row in table]
    recalls = [row["recall"] for row in table]
    assert len(table) >= 4 and recalls == sorted(set(recalls)) and recalls[-1] == 1

    text = daemon.cli("eval", path).stdout
    assert heading in text
    assert [[float(threshold), *rest] for threshold, *rest in printed_thresholds(text)] == [
        [row["threshold"], f"{row['flagged']:,}", f"{row['precision']:.2%}", f"{row['recall']:.2%}"] for row in table]


def test_thresholds_follow_the_positives_when_all_probabilities_are_small(daemon, write):
    x, y = rows_with_share(0.01, rows=10_000)
    x[:, 0] = 0  # the best clue
    path = write("rows.svm", libsvm(x, y))
    assert learn_and_rank(daemon, path, x, "ftrl").max() < 0.2
    assert [row["recall"] for row in daemon.json("eval", path)["thresholds"]] == [0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 1]
    assert all(len(row[0]) <= 10 for row in printed_thresholds(daemon.cli("eval", path).stdout))


@pytest.mark.large
@pytest.mark.parametrize("algorithm", ["logistic", "average"])
def test_thresholds_stay_exact_with_more_values_than_are_kept(daemon, write, algorithm):
    rng = np.random.default_rng(2)
    x = rng.permutation(np.arange(-300_000, 300_000))
    y = np.where(x + 100_000 * rng.normal(size=len(x)) > 300_000, 1, -1)
    lines = [f"{label} 0:{value}e-5\n" for label, value in zip(y.tolist(), x.tolist())]
    values = learn_and_rank(daemon, write("few.svm", "".join(lines[:2000])), x[:, None] / 1e5, algorithm)
    assert len(np.unique(values)) > 2 ** 19
    report = daemon.json("eval", write("all.svm", "".join(lines)))
    assert report["average_precision"] == pytest.approx(average_precision_score(y, values), abs=1e-4)
    assert len(report["thresholds"]) == 7
    assert report["thresholds"] == [row_at(row["threshold"], values, y) for row in report["thresholds"]]


def test_a_model_that_scores_all_rows_alike_gets_what_chance_gets(daemon, write):
    daemon.call("create", model="new", algorithm="average")
    report = daemon.json("eval", write("rows.svm", "1 1:1\n" + "-1 2:1\n" * 3), "--model", "new")
    assert report["average_precision"] == 0.25
    assert report["thresholds"] == [{"threshold": 0, "flagged": 4, "precision": 0.25, "recall": 1}]


@pytest.mark.parametrize("positives, order", [(9, ["average precision", "score >=", "accuracy"]),
                                              (10, ["accuracy", "average precision", "score >="])])
def test_average_precision_leads_when_under_a_tenth_of_the_rows_are_positive(daemon, write, positives, order):
    daemon.call("create", algorithm="average")
    path = write("rows.svm", "spam 1:1\n" * positives + "ham 2:1\n" * (100 - positives))
    daemon.cli("learn", path, "--epochs", 3)
    text = daemon.cli("eval", path).stdout
    assert text.startswith(order[0]) and sorted(order, key=text.index) == order
    share = f"chance gets {positives / 100:.4f}, the share of class spam ({positives} of 100)"
    assert f"average precision 1.0000; {share}\n" in text
    assert ("accuracy 100.00% (100 of 100); always answering ham gets 91.00%\n" in text) == (positives == 9)


def test_eval_says_when_the_rare_class_is_not_the_positive_one(daemon, write):
    path = write("rows.svm", "fraud 1:1\n" * 2 + "ok 2:1\n" * 98)
    daemon.cli("learn", path)
    done = daemon.cli("eval", path)
    assert "always answering ok gets 98.00%" in done.stdout and "name it last in --classes" in done.stderr
    daemon.cli("learn", path, "--model", "turned", "--classes", "ok,fraud")
    done = daemon.cli("eval", path, "--model", "turned")
    assert "the share of class fraud" in done.stdout.splitlines()[0] and "--classes" not in done.stderr


@pytest.mark.parametrize("learned", ["a 1:1\nb 2:1\n", "a 1:1\nb 2:1\nc 3:1\n"], ids=["no positives", "three classes"])
def test_there_is_no_average_precision_without_a_positive_row(daemon, write, learned):
    daemon.cli("learn", write("learned.svm", learned))
    path = write("rows.svm", "a 1:1\n")
    report = daemon.json("eval", path)
    assert (report["average_precision"], report["thresholds"], report["abstained"]) == (None, [], 0)
    text = daemon.cli("eval", path).stdout
    assert "average precision" not in text and "flagged" not in text and "abstained" not in text


def test_a_model_with_no_classes_abstains_on_every_row(daemon, write):
    daemon.call("create", model="new", classes="open")
    path = write("rows.svm", "a 1:1\na 1:1\nb 2:1\n")
    report = daemon.json("eval", path, "--model", "new")
    assert [report[key] for key in ("examples", "accuracy", "abstained", "answered_accuracy")] == [3, 0, 3, None]
    assert report["classes"][0] == {"label": "a", "examples": 2, "precision": None, "recall": 0}
    done = daemon.cli("eval", path, "--model", "new")
    assert done.stdout.startswith("accuracy 0.00% (0 of 3)\nabstained on 3 rows (100.00%)\n")
    assert "the model new has no classes yet" in done.stderr


def eval_with_labels(daemon, path, labels, *flags):
    """Runs eval through a relay that puts `labels` in the daemon's predictions and leaves their scores."""
    folder = daemon.folder / "relay"
    folder.mkdir(exist_ok=True)
    with zmq.Context() as context, context.socket(zmq.ROUTER) as relay:
        relay.linger = 0
        relay.bind(f"ipc://{folder}/rpc")
        with subprocess.Popen([PERCEPT, "eval", path, "--address", f"ipc://{folder}", *flags],
                              stdout=subprocess.PIPE, text=True) as process:
            reply = {}
            while "labels" not in reply:
                assert relay.poll(PATIENCE_S * 1000)
                *envelope, request = relay.recv_multipart()
                reply = daemon.send_raw(request)
                if "labels" in reply:
                    reply["labels"] = labels
                relay.send_multipart([*envelope, msgpack.packb(reply)])
            output = process.communicate(timeout=PATIENCE_S)[0]
    assert process.returncode == 0
    return output


def test_the_answer_is_the_label_whatever_the_score_and_nil_is_not_right(daemon, write):
    path = write("rows.svm", "ham 1:1\n" * 3 + "spam 2:1\n" * 2)
    daemon.cli("learn", path, "--epochs", 3)
    assert daemon.json("eval", path)["accuracy"] == 1
    labels = ["ham", "ham", "spam", "spam", None]
    report = json.loads(eval_with_labels(daemon, path, labels, "--json"))
    assert [report[key] for key in ("accuracy", "abstained", "answered_accuracy")] == [0.6, 1, 0.75]
    assert report["confusion"] == [[2, 1], [0, 1]]
    assert report["classes"][1] == {"label": "spam", "examples": 2, "precision": 0.5, "recall": 0.5}
    assert report["average_precision"] == 1 and report["thresholds"][-1]["flagged"] == 2
    text = eval_with_labels(daemon, path, labels)
    assert "accuracy 60.00% (3 of 5)\nabstained on 1 row (20.00%); accuracy on the rest 75.00% (3 of 4)\n" in text
    assert [line.split() for line in text.splitlines()[-3:]] == [
        ["actual", "ham", "spam", "(abstained)"], ["ham", "2", "1", "0"], ["spam", "0", "1", "1"]]
