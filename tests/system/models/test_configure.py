"""Settings that change on a model that has learned."""

import percept
import pytest
from breakages import orders, unlabelled
from harness import wait_for
from late_worlds import DAY, set_clock

ORDERS = orders(3, 1500)
WANTED = {"key_seconds": 30 * DAY, "key_bytes": 4096, "expired_label": 0, "label_delay": 50, "window": 200,
          "ngrams": 2, "crosses": [["country", "coupon"]]}


def settings(daemon, model="default"):
    stats = daemon.call("stats", model=model)
    return {name: stats.get(name) for name in WANTED}


def scores(daemon, model="default"):
    return daemon.served(model, examples=unlabelled(ORDERS[:20]))


@pytest.mark.parametrize("algorithm", ["auto", "forest"])
def test_a_model_that_was_filled_from_history_takes_them_and_loses_nothing(faulty, algorithm):
    faulty.call("create", algorithm=algorithm)
    faulty.call("learn", examples=ORDERS[:900])
    faulty.call("predict", examples=[{**example, "key": key} for key, example in enumerate(unlabelled(ORDERS[:2]))])
    before = scores(faulty)
    assert faulty.call("configure", **WANTED).items() >= WANTED.items()
    assert scores(faulty) == before
    faulty.call("import", model="copy", size=len(faulty.bits()), data=faulty.bits())
    for model in ("default", "copy"):
        faulty.call("learn", model=model, examples=ORDERS[900:])
    faulty.crash_and_restart()
    assert settings(faulty) == WANTED and faulty.bits() == faulty.bits("copy")
    assert faulty.call("stats")["recent"]["examples"] <= 400
    assert any(" * " in each["feature"] for each in faulty.call("features", top=1000)["features"])
    set_clock(faulty, 29 * DAY)
    assert faulty.call("label", key=0, y=1)["outcomes"] == ["learned"]
    set_clock(faulty, 31 * DAY)
    wait_for(lambda: faulty.examples() == 1502)


def test_nil_gives_a_default_back_and_a_refusal_changes_nothing(daemon):
    daemon.call("learn", examples=ORDERS[:10])
    usual = settings(daemon)
    daemon.call("configure", **WANTED)
    before = daemon.bits()
    for given, words in [({"expired_label": "no class"}, "expired_label"), ({"window": 1}, "window"),
                         ({"default_reward": 1}, "not a setting of the task"), ({"threshold": 7}, "threshold")]:
        assert words in daemon.refusal("configure", key_seconds=5, **given)[1]
    assert "change that with configure" in daemon.refusal("create", key_seconds=5)[1]
    assert daemon.bits() == before and not daemon.call("create")["created"]
    daemon.call("configure", **dict.fromkeys(WANTED))
    assert settings(daemon) == usual and daemon.call("stats")["chosen"] == []


def test_keys_keep_their_terms_through_a_rollback_an_import_and_a_promotion(daemon):
    daemon.call("create", model="new", shadows="default")
    daemon.call("learn", examples=ORDERS[:10])
    daemon.call("save", tag="history")
    plain = daemon.bits()
    daemon.call("configure", key_seconds=30 * DAY, expired_label=0, ngrams=2)
    daemon.call("predict", key="k", text="a b")
    assert settings(daemon, "new")["ngrams"] == 1
    for request in ({"op": "rollback", "tag": "history"}, {"op": "import", "size": len(plain), "data": plain},
                    {"op": "promote", "model": "new"}):
        daemon.call(**request)
        for model in ("default", "new"):
            assert settings(daemon, model).items() >= {"key_seconds": 30 * DAY, "expired_label": 0}.items()
    assert daemon.call("label", key="k", y=1)["learned"] == 1 and daemon.examples() == daemon.examples("new") == 11


def test_a_replica_follows_new_features(daemon):
    daemon.call("learn", text="not good", y=0)
    with percept.Replica(daemon.address) as replica:
        daemon.call("configure", ngrams=2)
        version = daemon.call("learn", text="very good", y=1)["version"]
        wait_for(lambda: replica.version == version)
        assert replica.predict("very good").scores.tolist() == daemon.served("default", text="very good")


def test_the_command_line_sets_and_lifts_them(daemon):
    daemon.call("learn", x=[1], y=1)
    shown = daemon.cli("configure", "--set", "key_seconds=2592000", "--set", "expired_label=0", "--ngrams", 2).stdout
    assert {"key_seconds 2592000", "expired_label 0", "ngrams 2", "crosses none"} <= {
        " ".join(line.split()) for line in shown.splitlines()}
    assert daemon.json("configure", "--set", "expired_label=null")["expired_label"] is None


def test_an_expired_label_makes_no_new_class_in_a_model_that_has_learned(daemon):
    daemon.call("create", classes="open")
    daemon.call("learn", examples=[{"x": [1], "y": "true"}, {"x": [-1], "y": "false"}])
    assert "none of the model's classes" in daemon.refusal("configure", expired_label=0)[1]
    assert daemon.json("configure", "--set", "expired_label=false")["expired_label"] == "false"


def test_keys_that_a_model_of_other_bits_cannot_read_are_counted(daemon):
    daemon.call("create", model="other", bits=10)
    daemon.call("predict", key=1, x=[1])
    daemon.call("import", size=len(daemon.bits("other")), data=daemon.bits("other"))
    assert daemon.call("stats")["keys"].items() >= {"waiting": 0, "unlearned": 1}.items()
