"""What someone gets who sets nothing."""

import shutil

import numpy as np
import percept
from harness import ROOT

FIXTURES = ROOT / "tests/system/fixtures"


def incomes(count):
    """A table whose columns differ in scale by a thousand, which the textbook learners cannot take."""
    rng = np.random.default_rng(1)
    ages, amounts = rng.integers(18, 80, count).tolist(), rng.normal(50_000, 15_000, count).round().tolist()
    return [{"x": {"age": age, "income": amount}, "y": int(amount + 800 * age > 90_000)}
            for age, amount in zip(ages, amounts)]


def test_a_model_with_no_algorithm_is_the_same_at_every_door(web, write):
    daemon, examples = web.daemon, incomes(2000)
    x, y = [example["x"] for example in examples], [example["y"] for example in examples]
    daemon.call("learn", examples=examples)
    daemon.call("create", model="wire")
    daemon.call("learn", model="wire", examples=examples)
    web.call("create", "http")
    web.call("learn", "http", examples=examples)
    with percept.Client(daemon.address, "python") as client:
        client.create()
        client.learn(x, y)
    percept.Classifier(daemon.address, "estimator").partial_fit(x, y, classes=[0, 1])
    rows = "".join(f"{row['age']},{row['income']},{label}\n" for row, label in zip(x, y))
    daemon.cli("learn", write("incomes.csv", "age,income,label\n" + rows), "--model", "file")
    questions = [{"x": row} for row in x[:20]]
    for model in ("default", "wire", "http", "python", "estimator", "file"):
        stats = daemon.call("stats", model=model)
        assert (stats["algorithm"], "algorithm" in stats["chosen"]) == ("auto", False), model
        assert stats["lifetime"]["error"] < 0.05
        assert daemon.served(model, examples=questions) == daemon.served("default", examples=questions), model


def test_a_stored_model_keeps_the_algorithm_that_was_its_default(make_daemon):
    daemon = make_daemon()
    shutil.copytree(FIXTURES / "7/state", daemon.state)
    for _ in range(2):
        assert daemon.start().call("stats")["algorithm"] == "auto", "the model default had learned nothing"
        assert daemon.call("create", model="open")["algorithm"] == "average"
        daemon.call("learn", model="open", x=[1], y=1)
        daemon.kill()
    daemon.start().cli("import", FIXTURES / "7/open.percept")
    daemon.stop()
    assert daemon.start().call("create")["algorithm"] == "average" and "keeps algorithm" not in daemon.log()


def test_a_client_for_each_request_leaves_no_names_behind(daemon):
    for number in range(200):
        with percept.Client(daemon.address) as client:
            client.learn([1.0], 1)
            if number == 100:
                client.drop()
    stats = daemon.call("stats")
    assert (stats["examples"], stats["producers"]) == (99, 1)
