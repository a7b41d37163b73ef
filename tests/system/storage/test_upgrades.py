"""What a release stored or exported opens whole, predicts as it did, and then learns by today's rules."""

import shutil
from unittest.mock import ANY

import numpy as np
import pytest
from harness import ALGORITHMS, REGRESSORS, ROOT, dense, scattered, stream, unpack

FIXTURES = ROOT / "tests/system/fixtures"
SERVED_BY_1 = unpack((FIXTURES / "served-by-1/served.msgpack").read_bytes())
TRAINED_BY_9 = unpack((FIXTURES / "trained-by-9/served.msgpack").read_bytes())
VERSIONS = sorted((path.name for path in FIXTURES.iterdir() if path.name.isdigit()), key=int)
LOGGED = sorted(path.name for path in FIXTURES.glob("logged-*"))
STORE_VERSION = 10


def is_converted(daemon, model, fixture):
    """Up to format 9, the classifiers of auto and forest had doubles, and other update rules."""
    stats = daemon.call("stats", model=model)
    return (int(fixture.removeprefix("logged-")) <= 9 and stats["algorithm"] in ("auto", "forest")
            and stats.get("task", "classify") == "classify")


def assert_same_scores(found, stored, is_rounded):
    """A rounded weight is off by one part in 2^24, and the terms of a score can be larger than their sum."""
    if is_rounded:
        np.testing.assert_allclose(found, stored, rtol=2e-7, atol=2e-6)
    else:
        assert found == stored


def open_fixture(make_daemon, version):
    daemon = make_daemon()
    shutil.copytree(FIXTURES / version / "state", daemon.state)
    return daemon.start(), unpack((FIXTURES / version / "expected.msgpack").read_bytes())


@pytest.mark.parametrize("version", VERSIONS)
def test_what_a_release_wrote_opens_whole(make_daemon, version):
    daemon, expected = open_fixture(make_daemon, version)
    assert set(daemon.call("list")["models"]) == {"default", "fed", *expected["scores"], *expected.get("health", ()),
                                                  *expected.get("choosers", ())}
    assert daemon.call("stats", model="fed")["stream"] == {"name": "s", "seq": 5, "pending": 0, "skipped": 1}
    other = make_daemon().start()
    other.cli("import", FIXTURES / version / "fed.percept", "--model", "fed")
    assert other.call("relay", stream="s", model="fed")["seq"] == 5 and other.bits("fed") == daemon.bits("fed")
    for name, scores in expected["scores"].items():
        daemon.cli("import", FIXTURES / version / f"{name}.percept", "--model", "imported")
        assert daemon.call("learn", model=name, producer="p", seq=2, x=[], y=1)["duplicate"]
        for model in (name, "imported"):
            if version in TRAINED_BY_9["fixtures"]:
                assert_same_scores(daemon.served(model, **expected["probe"]), TRAINED_BY_9["fixtures"][version][name],
                                   is_converted(daemon, model, version))
            daemon.call("learn", model=model, examples=expected["more"])
        assert daemon.bits(name) == daemon.bits("imported")
        if not is_converted(daemon, name, version):
            assert daemon.served(name, **expected["probe"]) == scores
        assert daemon.call("rollback", model=name, tag="first")["examples"] == 3
        assert daemon.call("stats", model=name)["keys"]["remembered"] == 1


def test_a_folder_of_format_5_keeps_its_shadow_cutoff_profile_and_names(make_daemon):
    daemon, expected = open_fixture(make_daemon, "5")
    kept = ("comparison", "shadowed_by", "threshold", "abstention", "max_features", "features", "fields")
    for name, stored in expected["health"].items():
        stats = daemon.call("stats", model=name)
        assert [stats.get(key) for key in kept] == [stored["stats"].get(key) for key in kept]
        assert stats["keys"].items() >= stored["stats"]["keys"].items()
        features = stored["features"]["features"]
        if is_converted(daemon, name, "5"):
            for feature in features:
                if feature["feature"] in ("size", 3):  # some rows lack these, so they have no centre yet
                    feature["strength"] = ANY
            features = [pytest.approx(feature, rel=2e-7) for feature in features]
        assert daemon.call("features", model=name)["features"] == features
    daemon.call("promote", model="shadow")
    assert daemon.call("label", model="limited", key="waiting", y=1)["learned"] == 1


@pytest.mark.parametrize("version", VERSIONS[VERSIONS.index("7"):])
@pytest.mark.parametrize("kills", [0, 2])
def test_a_folder_keeps_its_choices_held_rewards_and_estimates(make_daemon, version, kills):
    daemon, expected = open_fixture(make_daemon, version)
    for _ in range(kills):
        daemon.crash_and_restart()
        daemon.call("annotate", model="bandit", roles={})
    stored, stats = expected["choosers"]["bandit"], daemon.call("stats", model="bandit")
    for key in ("seed", "default_reward", "lifetime", "held_rewards"):
        assert stats[key] == stored["stats"][key]
    assert stats["keys"].items() >= stored["stats"]["keys"].items()
    for kind, tally in stored["stats"]["estimates"].items():
        assert [stats["estimates"][kind][policy]["mean"] for policy in ("earned", "uniform", "first_action")] == [
            tally[policy]["mean"] for policy in ("earned", "uniform", "first_action")]
    daemon.cli("import", FIXTURES / version / "bandit.percept", "--model", "imported")
    for model in ("imported", "bandit"):
        assert daemon.served(model, **stored["offer"]) == stored["served"]
    assert daemon.bits("bandit") == daemon.bits("imported")
    again = daemon.call("choose", model="bandit", key="waiting", **stored["offer"])
    assert again == {**stored["choice"], "outcome": "repeated"}
    rewards = [{"key": key, "reward": 1} for key in ("waiting", "hidden", 0)]
    assert daemon.call("reward", model="bandit", examples=rewards)["outcomes"] == ["learned", "cancelled", "repeated"]


def test_rewards_that_format_7_held_are_learned_and_not_counted_again(make_daemon):
    daemon, expected = open_fixture(make_daemon, "7")
    stored = expected["choosers"]["bandit"]
    for _ in range(2):
        daemon.cli("import", FIXTURES / "7/bandit.percept", "--model", "imported")
    daemon.crash_and_restart()
    assert daemon.call("stats", model="imported")["held_rewards"] == stored["stats"]["held_rewards"] == 5
    for key in range(5):  # keys that teach nothing themselves
        daemon.call("choose", model="imported", key=key, **stored["offer"])
        daemon.call("cancel", model="imported", key=key)
    stats = daemon.call("stats", model="imported")
    assert (stats["held_rewards"], stats["lifetime"]) == (0, stored["stats"]["lifetime"])
    assert daemon.served("imported", **stored["offer"]) != stored["served"]


@pytest.mark.parametrize("version", [version for version in VERSIONS if int(version) < STORE_VERSION])
def test_an_older_folder_takes_a_log_and_shuts_out_the_release_that_could_not_replay_it(make_daemon, version):
    daemon, _ = open_fixture(make_daemon, version)
    daemon.call("learn", model="auto", packed=scattered(1, 50, 100_000))  # brings the restore point that is due
    daemon.call("learn", model="auto", packed=scattered(2, 50, 100_000))
    before = daemon.bits("auto")
    daemon.kill()
    assert daemon.query("SELECT 1 FROM chains WHERE model = 'auto+log'")
    assert daemon.query("PRAGMA user_version") == [(STORE_VERSION,)]
    assert daemon.start().bits("auto") == before


@pytest.mark.parametrize("fixture", LOGGED)
def test_a_log_that_a_release_left_replays_to_the_scores_that_it_served(make_daemon, fixture):
    """If this fails, a change to learning lacks a new format: see "Adding a learner" in docs/architecture.md."""
    daemon = make_daemon()
    shutil.copytree(FIXTURES / fixture / "state", daemon.state)
    served = unpack((FIXTURES / fixture / "served.msgpack").read_bytes())
    choosers = served.get("choosers", {})
    assert len(daemon.query("SELECT 1 FROM chains WHERE model LIKE '%+log'")) == len(served["scores"]) + len(choosers)
    daemon.start()
    for name, stored in choosers.items():
        if fixture != "logged-7":
            assert daemon.served(name, **stored["offer"]) == stored["served"]
        stats = daemon.call("stats", model=name)  # that release put rewards in order as it learned them
        assert stats["examples"] + stats["held_rewards"] == stored.get("decisions", 22) + stats["keys"]["labelled"]
    for name, scores in served["scores"].items():
        if not is_converted(daemon, name, fixture):
            assert daemon.served(name, examples=served["probes"]) == scores
        assert daemon.call("learn", model=name, producer="p", seq=1, x=[], y=1)["duplicate"]
        assert daemon.call("stats", model=name)["keys"]["labelled"] == (40 if name == "cited" else 8)


@pytest.mark.parametrize("fixture", TRAINED_BY_9["logged_examples"])
def test_rows_that_an_earlier_format_logged_are_learned_once_however_soon_a_crash_follows(make_daemon, fixture):
    examples = TRAINED_BY_9["logged_examples"][fixture]
    steady, crashing = make_daemon(), make_daemon()
    for daemon in (steady, crashing):
        shutil.copytree(FIXTURES / fixture / "state", daemon.state)
        daemon.start()
    crashing.crash_and_restart()
    assert {name: crashing.examples(name) for name in examples} == examples
    for name in unpack((FIXTURES / fixture / "served.msgpack").read_bytes())["scores"]:
        for daemon in (steady, crashing):
            daemon.call("learn", model=name, x={"price": 30, "share": 0}, y="a" if name == "open" else 1)
    crashing.crash_and_restart()
    assert [name for name in examples if crashing.bits(name) != steady.bits(name)] == []


def test_every_learner_has_a_log_among_the_fixtures():
    logged = [unpack((FIXTURES / fixture / "served.msgpack").read_bytes())["scores"] for fixture in LOGGED]
    assert {*ALGORITHMS, *(f"{name}-numbers" for name in REGRESSORS)} <= set().union(*logged)


def test_a_folder_of_format_1_predicts_as_it_did_and_its_keys_take_labels(make_daemon):
    daemon, expected = open_fixture(make_daemon, "1")
    for name, scores in SERVED_BY_1["fixtures"].items():
        assert_same_scores(daemon.served(name, **expected["probe"]), scores, is_converted(daemon, name, "1"))
        assert daemon.call("label", model=name, key="waiting", y=1)["outcomes"] == ["learned"]


def test_records_of_both_formats_in_one_folder_come_back_the_same(make_daemon):
    daemon, expected = open_fixture(make_daemon, "1")
    for _ in range(2):
        for name in expected["scores"]:
            daemon.call("learn", model=name, x={3: 2}, y=1)
        before = [daemon.bits(name) for name in expected["scores"]]
        daemon.crash_and_restart()
        assert [daemon.bits(name) for name in expected["scores"]] == before


@pytest.mark.parametrize("name", SERVED_BY_1["trained"])
def test_a_trained_model_of_format_1_keeps_its_scores_and_figures_and_learns_on(daemon, name):
    x, y = stream(1, 3000, 6)
    x[:, 0] = 20 + 5 * x[:, 0]
    y = np.argmax(x[:, 1:4], axis=1) if name == "classes" else y
    served = SERVED_BY_1["trained"][name]
    daemon.cli("import", FIXTURES / f"served-by-1/{name}.percept")
    assert_same_scores(daemon.served("default", packed=dense(x[-20:])), served["scores"],
                       is_converted(daemon, "default", "1"))
    stats = daemon.call("stats")
    for period in ("lifetime", "recent"):
        assert {key: stats[period][key] for key in served[period]} == pytest.approx(served[period])
    assert daemon.call("learn", packed=dense(x[2000:], y[2000:]))["mistakes"] <= served["later_mistakes"] + 10


@pytest.mark.parametrize("name", TRAINED_BY_9["trained"])
def test_a_trained_classifier_of_format_9_answers_as_it_did(daemon, name):
    stored = TRAINED_BY_9["trained"][name]
    daemon.cli("import", FIXTURES / f"trained-by-9/{name}.percept")
    assert not name.startswith("forest") or daemon.call("stats")["forest"]["serves"]
    reply = daemon.call("predict", packed=TRAINED_BY_9["probes"])
    assert reply["labels"] == stored["labels"]
    # A longitude lies 600 deviations from 0, so the rounding of its weight counts so many times.
    np.testing.assert_allclose(reply["scores"], stored["scores"], rtol=0, atol=5e-4)
    np.testing.assert_allclose(reply["probabilities"], stored["probabilities"], rtol=5e-4)
    daemon.crash_and_restart()
    assert daemon.served("default", packed=TRAINED_BY_9["probes"]) == reply["scores"]


@pytest.mark.parametrize("name", TRAINED_BY_9["trained"])
def test_a_trained_classifier_of_format_9_learns_on_without_a_dip(daemon, name):
    daemon.cli("import", FIXTURES / f"trained-by-9/{name}.percept")
    for batch, mistakes in zip(TRAINED_BY_9["next"], TRAINED_BY_9["trained"][name]["next_mistakes"]):
        reply = daemon.call("learn", packed={"x": batch["x"], "labels": batch["labels"][name]})
        assert reply["mistakes"] <= mistakes + 2 + reply["learned"] // 100


def test_a_new_class_of_a_model_without_a_sample_waits_for_examples_of_the_others(daemon):
    x, _ = stream(2, 200, 6)
    x[:, 0] = 20 + 5 * x[:, 0]
    daemon.cli("import", FIXTURES / "served-by-1/classes.percept")
    daemon.call("learn", examples=[{"x": {0: 20, 9: 1}, "y": "new"}] * 20)
    daemon.crash_and_restart()
    assert daemon.call("stats")["held_classes"] == ["new"]
    daemon.call("learn", packed=dense(x[:100], np.argmax(x[:100, 1:4], axis=1)))
    assert daemon.call("stats")["held_classes"] == []
    assert "new" not in daemon.call("predict", packed=dense(x[100:]))["labels"]
