"""`auto` stands labels that come late, and in runs."""

import numpy as np
import pytest
from harness import dense, stream
from late_labels import clicks_through_keys, clumps_through_learn, last_quarter_log_loss
from plain_learners import sigmoid
from public_sets import adult


@pytest.fixture(scope="module")
def clicks():
    """Examples of which about a seventh are positive, and the log loss of their true probabilities."""
    rng = np.random.default_rng(1)
    sizes, sites, appeal = rng.normal(size=(20_000, 2)), rng.integers(0, 30, 20_000), rng.normal(size=30)
    truth = sigmoid(sizes @ [1, -0.5] + appeal[sites] - 2.5)
    examples = [{"x": {"a": 50 + 10 * a, "b": b, "site": f"s{site}"}, "y": int(rng.random() < p)}
                for (a, b), site, p in zip(sizes.tolist(), sites, truth)]
    return examples, last_quarter_log_loss(examples, truth)


@pytest.mark.accuracy
@pytest.mark.parametrize("every", [None, 100, 1000])
def test_negatives_that_come_in_runs_cost_little(daemon, clicks, every):
    examples, least = clicks
    daemon.call("create", algorithm="auto")
    assert last_quarter_log_loss(examples, clumps_through_learn(daemon, "default", examples, every)) < least + 0.02


@pytest.mark.accuracy
def test_with_no_label_delay_the_same_runs_mislead(daemon, clicks):
    examples, least = clicks
    daemon.call("create", algorithm="auto", label_delay=0)
    assert last_quarter_log_loss(examples, clumps_through_learn(daemon, "default", examples, 1000)) > least + 0.2


@pytest.mark.accuracy
@pytest.mark.parametrize("rows_an_hour", [100, 1000])
def test_keys_that_expire_as_negatives_give_true_probabilities(faulty, clicks, rows_an_hour):
    examples, least = clicks
    faulty.call("create", expired_label=0)
    served = clicks_through_keys(faulty, examples, 3600 / rows_an_hour)
    assert faulty.call("stats")["keys"]["expired"] > 15_000
    assert last_quarter_log_loss(examples, served) < least + 0.03


def test_a_key_keeps_the_members_scores_across_a_crash(daemon):
    x, y = stream(2, 600, 5)
    keys = list(range(100))
    for name in ("crashed", "steady", "unkeyed"):
        daemon.call("create", model=name, algorithm="auto")
        daemon.call("learn", model=name, packed=dense(x[100:], y[100:]))
        daemon.call("predict", model=name, packed=dense(x[:100], keys=keys))
    labels = [{"key": key, "y": int(y[key])} for key in keys]
    daemon.call("label", model="steady", examples=labels)
    daemon.call("learn", model="unkeyed", packed=dense(x[:100], y[:100]))
    daemon.crash_and_restart()
    daemon.call("label", model="crashed", examples=labels)
    assert daemon.bits("crashed") == daemon.bits("steady")
    assert daemon.call("stats", model="steady")["standings"] != daemon.call("stats", model="unkeyed")["standings"]


@pytest.mark.accuracy
@pytest.mark.parametrize("every, most", [(None, 0.335), (100, 0.345), (1000, 0.36)])
def test_adult_in_clumps(daemon, data, every, most):
    examples = adult(data)
    daemon.call("create", algorithm="auto")
    assert last_quarter_log_loss(examples, clumps_through_learn(daemon, "default", examples, every)) <= most
