"""The command line's verbs, flags and output."""

import json
import os
import pty
import signal

import numpy as np
import pytest
from harness import PATIENCE_S, dense, libsvm, stream, wait_for
from sklearn.metrics import log_loss, roc_auc_score


@pytest.fixture
def train(write):
    return write("train.svm", libsvm(*stream(1, 400, 12)))


def test_learn_and_predict_agree_with_the_wire(daemon, train):
    x, y = stream(1, 400, 12)
    done = daemon.cli("learn", train, "--epochs", 2)
    assert done.stdout == "" and done.stderr.count("\n") == 1 and "learned 800 examples" in done.stderr
    daemon.cli("learn", "-", "--epochs", 2, "--model", "piped", stdin=train.read_bytes())
    daemon.call("create", model="wire")
    daemon.call("learn", model="wire", packed=dense(np.tile(x, (2, 1)), np.tile(y, 2)))
    assert daemon.bits() == daemon.bits("wire") == daemon.bits("piped")
    reply = daemon.call("predict", packed=dense(x))
    rows = [line.split("\t") for line in daemon.cli("predict", train).stdout.splitlines()]
    assert [(int(row[0]), float(row[1])) for row in rows] == list(zip(reply["labels"], reply["scores"]))
    assert daemon.json("predict", train) == {key: reply[key] for key in ("labels", "scores", "probabilities")}


def test_shuffle_is_a_seeded_permutation(daemon, write):
    path = write("own.svm", "".join(f"{1 - 2 * (i % 2)} {i}:0.001\n" for i in range(200)))
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        daemon.cli("learn", path, "--shuffle", "--seed", seed, "--model", name, "--algorithm", "pegasos")
    assert daemon.bits("a") == daemon.bits("b") != daemon.bits("c") and daemon.examples("c") == 200
    assert np.count_nonzero(daemon.weights("c")[0]) > 150


def test_eval_reports_each_class(daemon, write):
    daemon.cli("learn", write("a.svm", "ham 1:1\nspam 2:1\n"), "--epochs", 3)
    test = write("b.svm", "ham 1:1\nham 1:1\nham 2:1\nspam 2:1\n")
    report = daemon.json("eval", test)
    assert (report["accuracy"], report["confusion"]) == (0.75, [[2, 1], [0, 1]])
    assert report["classes"][1] == {"label": "spam", "examples": 1, "precision": 0.5, "recall": 1}
    rows = [line.split() for line in daemon.cli("eval", test).stdout.splitlines()]
    assert ["ham", "3", "100.00%", "66.67%"] in rows and ["ham", "2", "1"] in rows
    assert daemon.examples() == 6


def test_eval_gives_log_loss_and_auc(daemon, train, write):
    x, y = stream(1, 400, 12)
    daemon.cli("learn", train, "--algorithm", "auto")
    p = np.array(daemon.call("predict", packed=dense(x))["probabilities"])
    weights = 2 + y
    features = (line.partition(" ")[2] for line in libsvm(x, y).splitlines())
    test = write("test.vw", "".join(f"{label} {w} | {row}\n" for label, w, row in zip(y, weights, features)))
    report = daemon.json("eval", test)
    assert report["log_loss"] == pytest.approx(log_loss(y, p))
    assert report["weighted_log_loss"] == pytest.approx(log_loss(y, p, sample_weight=weights))
    assert report["auc"] == pytest.approx(roc_auc_score(y, p), abs=1e-4)
    assert "log loss {log_loss:.4f}\nweighted log loss {weighted_log_loss:.4f}\nAUC {auc:.4f}\n".format(**report) \
        in daemon.cli("eval", test).stdout


def test_eval_says_how_many_rows_its_log_loss_leaves_out(daemon, write):
    known = write("known.csv", "label,word\n" + "a,x\nb,y\nc,z\n" * 5)
    daemon.cli("learn", known, "--algorithm", "auto")
    assert "leave out" not in daemon.cli("eval", known).stderr
    assert "leave out 2 rows" in daemon.cli("eval", write("more.csv", "label,word\na,x\nd,y\nd,z\n")).stderr


def test_eval_of_a_learner_without_probabilities_has_auc_alone(daemon, train):
    daemon.call("create", algorithm="average")
    x, y = stream(1, 400, 12)
    daemon.cli("learn", train)
    report = daemon.json("eval", train)
    assert report["log_loss"] is None and "log loss" not in daemon.cli("eval", train).stdout
    assert report["auc"] == pytest.approx(roc_auc_score(y, daemon.call("predict", packed=dense(x))["scores"]), abs=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_predict_prints_probabilities(daemon, write, classes):
    x, _ = stream(1, 200, 3, density=1)
    path = write("train.svm", libsvm(x, x[:, :classes].argmax(axis=1)))
    daemon.cli("learn", path, "--algorithm", "logistic")
    reply = daemon.call("predict", packed=dense(x))
    expected = reply["probabilities"] if classes == 2 else map(max, reply["probabilities"])
    rows = [line.split("\t") for line in daemon.cli("predict", path, "--probabilities").stdout.splitlines()]
    assert [(int(label), float(p)) for label, p in rows] == list(zip(reply["labels"], expected))


def test_predict_names_the_learners_that_give_probabilities(daemon, train):
    daemon.call("create", algorithm="average")
    daemon.cli("learn", train)
    done = daemon.cli("predict", train, "--probabilities", status=1)
    assert done.stdout == "" and "its algorithm is average, and auto, forest, logistic or ftrl would" in done.stderr


def test_managing_models(daemon):
    assert daemon.json("--model", "m", "create", "--classes", "-1,two,3.0")["classes"] == [-1, "two", 3]
    assert daemon.cli("list").stdout == "default\nm\n"
    rows = daemon.cli("stats", "--model", "m").stdout.splitlines()
    assert ["classes", "-1,", "two,", "3"] in [row.split() for row in rows]
    assert daemon.json("drop", "--model", "m")["models"] == ["default"]
    assert 'no model "m"' in daemon.cli("stats", "--model", "m", status=1).stderr


def test_learn_never_overrides_a_chosen_setting(daemon, train):
    daemon.cli("create", "--algorithm", "pegasos", "--classes", "1,-1")
    assert "algorithm" in daemon.cli("learn", train, "--algorithm", "perceptron", status=1).stderr
    daemon.cli("learn", train, "--lambda", "0.5")
    assert "lambda" in daemon.cli("learn", train, "--lambda", "0.25", status=1).stderr
    stats = daemon.json("stats")
    assert [stats[key] for key in ("algorithm", "lambda", "classes", "examples")] == ["pegasos", 0.5, [1, -1], 400]


@pytest.mark.parametrize("words", [[], ["teach"], ["learn"], ["list", "extra"], ["list", "--epochs", "2"],
                                   ["learn", "f", "--epochs", "0"], ["learn", "f", "--format", "xls"],
                                   ["create", "--lambda", "much"], ["stats", "--nonsense"]])
def test_a_wrong_call_exits_with_2(daemon, words):
    assert daemon.cli(*words, status=2).stderr.count("\n") == 1


def test_no_daemon_is_one_clear_line(make_daemon, train):
    absent = make_daemon(tcp=True)
    calls = [absent.popen(*words, text=True) for words in (["list"], ["learn", train], ["watch"])]
    for call in calls:
        assert call.communicate(timeout=PATIENCE_S)[1] == f"percept: no daemon at {absent.address}\n"
        assert call.returncode == 1


def test_a_frozen_daemon_times_out(daemon):
    load = daemon.popen("learn", "-", "--timeout", 1, stdin=-1, text=True)
    load.stdin.write("1 1:1\n")
    load.stdin.flush()
    wait_for(lambda: daemon.examples() == 1)
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        assert "has not answered for 1 s" in load.communicate("1 1:1\n", PATIENCE_S)[1]
    finally:
        daemon.process.send_signal(signal.SIGCONT)


def test_piped_watch_prints_a_line_an_update(daemon):
    watch = daemon.popen("watch", "--json", "--count", 2, "--model", "default", text=True)
    assert json.loads(watch.stdout.readline())["examples"] == 0
    daemon.call("learn", x=[1], y=1)
    assert json.loads(watch.communicate(timeout=PATIENCE_S)[0])["examples"] == 1


def read_terminal(master, until):
    seen = ""
    while until not in seen:
        seen += os.read(master, 4096).decode(errors="replace")
    return seen


def test_a_terminal_shows_progress_and_a_live_table(daemon):
    master, slave = pty.openpty()
    load = daemon.popen("learn", "-", stdin=-1, stderr=slave)
    load.stdin.write(b"1 1:1\n1 1:1\n")
    load.stdin.flush()
    assert "2 examples" in read_terminal(master, "50.00% wrong")
    load.send_signal(signal.SIGINT)
    read_terminal(master, "interrupted; 2 rows were learned")
    load.communicate(timeout=PATIENCE_S)
    watch = daemon.popen("watch", "--count", 1, stdout=slave)
    assert "50.00%" in read_terminal(master, "█")
    assert watch.communicate(timeout=PATIENCE_S)[1] == b""
    os.close(master)
    os.close(slave)


def test_users_text_stays_text(daemon, write):
    labels = ["=1+1", "red\x1b[31m\nnext\tcell"]
    path = write("odd.jsonl", "".join(json.dumps({"label": y, "a\x1b": y}) + "\n" for y in labels * 3))
    outputs = [daemon.cli(*words) for words in (["learn", path], ["eval", path], ["stats"],
                                                ["predict", path, "--explain"])]
    assert not any("\x1b" in done.stdout + done.stderr for done in outputs)
    assert [row.split("\t")[0] for row in outputs[-1].stdout.splitlines()[:2]] == ["'=1+1", r"red\x1b[31m\nnext\tcell"]
    assert daemon.json("predict", path)["labels"][:2] == labels
