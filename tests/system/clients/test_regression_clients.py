"""Numbers on the command line, in Python and over HTTP."""

import json
import subprocess

import numpy as np
import pandas as pd
import percept
import pytest
from curved_streams import prices, with_targets
from harness import dense

X, Y = prices(1, 400, 3, curve=0)
ROWS = list(zip(X.tolist(), Y.tolist()))
FORMATS = {
    "csv": "a,b,c,label\n" + "".join(f"{a},{b},{c},{y}\n" for (a, b, c), y in ROWS),
    "jsonl": "".join(json.dumps({"x": dict(zip("abc", x)), "y": y}) + "\n" for x, y in ROWS),
    "svm": "".join(f"{y} 0:{a} 1:{b} 2:{c}\n" for (a, b, c), y in ROWS),
    "vw": "".join(f"{y} | a:{a} b:{b} c:{c}\n" for (a, b, c), y in ROWS),
    "arff": "@relation r\n" + "".join(f"@attribute {name} numeric\n" for name in "abcy") + "@data\n"
            + "".join(f"{a},{b},{c},{y}\n" for (a, b, c), y in ROWS),
}


@pytest.mark.parametrize("kind", FORMATS)
def test_a_file_in_any_format_teaches_what_the_wire_does(daemon, write, kind):
    path = write(f"prices.{kind}", FORMATS[kind])
    daemon.call("create", model="wire", task="regress")
    daemon.call("learn", model="wire", packed=with_targets(X, Y))
    report, expected = daemon.json("learn", path, "--task", "regress"), daemon.call("stats", model="wire")["lifetime"]
    figures = ("rmse", "mae", "baseline_rmse", "coverage")
    assert [report[name] for name in figures] == pytest.approx([expected[name] for name in figures])
    served, wire = daemon.json("predict", path), daemon.call("predict", model="wire", packed=dense(X))
    assert all(served[field] == pytest.approx(wire[field]) for field in ("values", "lower", "upper"))


def test_predict_prints_the_value_and_its_interval_and_eval_sums_them_up(daemon, write):
    path = write("prices.csv", FORMATS["csv"])
    assert "where the running mean gets" in daemon.cli("learn", path, "--task", "regress", "--interval", 0.8).stderr
    values, lower, upper = np.loadtxt(daemon.cli("predict", path).stdout.splitlines()).T
    report = daemon.json("eval", path)
    assert [report[name] for name in ("rmse", "mae", "baseline_rmse", "coverage")] == pytest.approx([
        np.sqrt(np.mean((values - Y) ** 2)), np.mean(abs(values - Y)), Y.std(), np.mean((lower <= Y) & (Y <= upper))])
    assert "meant to hold 80%" in daemon.cli("eval", path).stdout and "RMSE" in daemon.cli("stats").stdout
    assert daemon.json("learn", path)["learned"] == 400, "the model remembers its task"


@pytest.mark.parametrize("target", ["cheap", "inf", "1e999", "NaN", "", "1,5"])
def test_a_target_that_is_no_finite_number_is_a_bad_row(daemon, write, target):
    path = write("a.csv", "a,label\n" + "1,2.5\n" * 30 + f'2,"{target}"\n' + "3,4.5\n" * 30)
    assert "a.csv:32" in daemon.cli("learn", path, "--task", "regress", "--model", "strict", status=1).stderr
    report = daemon.json("learn", path, "--task", "regress", "--skip-bad")
    assert (report["learned"], report["skipped"]) == (60, 1)


def test_whole_numbers_are_amounts_and_late_ones_come_from_a_file(daemon, write):
    daemon.cli("learn", write("a.csv", "a,label\n" + "1,0\n2,1\n" * 30), "--task", "regress")
    daemon.call("predict", key="k", x={"a": 2})
    daemon.cli("label", write("late.csv", "key,label\nk,0.75\n"))
    assert daemon.call("stats")["target_mean"] == pytest.approx(30.75 / 61)


def test_the_python_client_takes_numbers_in_every_shape(daemon):
    client = percept.Client(daemon.address)
    for name in ("array", "frame", "singly"):
        client.create(name, task="regress")
    frame = pd.DataFrame(X, columns=list("abc"))
    client.learn(X, Y, model="array")
    client.learn(frame, pd.Series(Y), model="frame")
    for x, y in ROWS:
        client.learn(dict(zip("abc", x)), y, model="singly")
    expected = client.predict(X, model="array")
    for name in ("frame", "singly"):
        np.testing.assert_allclose(client.predict(frame, model=name).upper, expected.upper)
    one = client.predict(X[0], model="array")
    assert one.lower[0] < one.value == expected.values[0] < one.upper[0]
    with pytest.raises(AttributeError, match="numbers"):
        one.label


def test_an_estimator_of_the_other_task_leaves_a_model_alone(daemon):
    percept.Regressor(daemon.address, "numbers").fit(X, Y)
    percept.Classifier(daemon.address, "classes").fit(X, Y > 500)
    for wrong in (percept.Classifier(daemon.address, "numbers"), percept.Regressor(daemon.address, "classes")):
        for use in (wrong.fit, wrong.partial_fit, lambda x, _: wrong.predict(x)):
            with pytest.raises(percept.BadRequest, match="is not a|not numbers"):
                use(X, np.arange(400) % 2)
    assert daemon.examples("numbers") == daemon.examples("classes") == 400
    with pytest.raises(TypeError, match="times"):
        percept.Regressor(daemon.address).fit(X, pd.to_timedelta(Y, "min"))


def test_a_mistyped_task_and_the_classes_of_numbers_are_named(daemon, write):
    path = write("prices.csv", FORMATS["csv"])
    assert '"regression" is unknown' in daemon.cli("learn", path, "--task", "regression", status=2).stderr
    daemon.cli("learn", path, "--task", "regress")
    assert "has no classes" in daemon.cli("classes", status=1).stderr


def test_over_http_and_in_the_metrics(web):
    web.call("create", "price", task="regress")
    web.call("learn", "price", packed={"columns": 3, "values": X.ravel().tolist(), "targets": Y.tolist()})
    wire = web.daemon.call("predict", model="price", x=[1, 2, 3])
    assert web.call("predict", "price", x=[1, 2, 3])["upper"] == wire["upper"]
    text = web.begin("GET", "/metrics").read().decode()
    own = dict(line.split() for line in text.splitlines() if '{model="price"}' in line)
    assert float(own['perceptd_model_recent_rmse{model="price"}']) == pytest.approx(
        web.call("stats", "price")["recent"]["rmse"])
    assert not any("recent_error" in name for name in own)
    assert subprocess.run(["promtool", "check", "metrics"], input=text, text=True).returncode == 0
