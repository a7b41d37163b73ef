"""A shadow learns what another model does, is compared with it, and can take its place."""

import json
import random
import threading

import msgpack
import numpy as np
import percept
import pytest
from breakages import named_table, orders, serve_and_label, unlabelled
from cluster import Cluster, position
from harness import dense, scattered, wait_for
from producers import Producer

ORDERS = orders(7, 3000)
OWN = {"algorithm": "auto", "bits": 16, "crosses": [["country", "coupon"]]}


def keyed(examples, first=0):
    return [{**example, "key": first + i} for i, example in enumerate(unlabelled(examples))]


def labels_for(examples, first=0):
    return [{"key": first + i, "y": example["y"]} for i, example in enumerate(examples)]


def scores(daemon, model):
    return daemon.call("predict", model=model, examples=unlabelled(ORDERS[:20]))["scores"]


def comparison(daemon, model="new"):
    return daemon.call("stats", model=model)["comparison"]


def with_shadow(daemon, **settings):
    daemon.call("create", model="live", algorithm="perceptron", **settings)
    daemon.call("create", model="new", shadows="live", **OWN)
    return daemon


def test_it_ends_with_the_bits_of_a_model_that_was_sent_everything_itself(daemon):
    keys = {"key_bytes": 30_000, "expired_label": 0}
    with_shadow(daemon, **keys).call("create", model="twin", **OWN, **keys | {"key_bytes": 10**6})
    daemon.call("create", model="alone", algorithm="perceptron", **keys)
    for model in ("live", "twin", "alone"):
        daemon.call("annotate", model=model, roles={"age": "category"})
        daemon.call("learn", model=model, examples=ORDERS[:500], producer="p", seq=1)
        assert daemon.call("learn", model=model, examples=ORDERS[:500], producer="p", seq=1)["duplicate"]
        daemon.refusal("learn", model=model, x={"a": 1}, y="no class")
        daemon.call("predict", model=model, examples=keyed(ORDERS[500:600]))
    daemon.crash_and_restart()
    for model in ("live", "twin", "alone"):
        daemon.call("label", model=model, examples=labels_for(ORDERS[500:590]) * 2)
    assert scores(daemon, "new") == scores(daemon, "twin") and daemon.bits("live") == daemon.bits("alone")
    daemon.call("predict", model="live", examples=keyed(ORDERS[600:700], 100))
    daemon.call("predict", model="live", examples=keyed(ORDERS[700:800], 200))
    daemon.call("configure", model="live", key_seconds=0.01)
    wait_for(lambda: daemon.examples("new") == 800)
    stats = [daemon.call("stats", model=model) for model in ("live", "new")]
    assert stats[0]["keys"] == stats[1]["keys"] and stats[1]["key_seconds"] == 0.01
    assert stats[0]["examples"] == stats[1]["examples"] == stats[1]["comparison"]["examples"] == 800
    assert stats[0]["shadowed_by"] == [stats[1]["comparison"]]


def test_keys_that_expire_teach_it_too(daemon):
    with_shadow(daemon, key_seconds=0.05, expired_label=0).call("predict", model="live", examples=keyed(ORDERS[:300]))
    wait_for(lambda: daemon.examples("new") == 300)
    assert daemon.call("stats", model="new")["keys"]["waiting"] == 0 and daemon.examples("live") == 300


def test_the_comparison_is_of_the_same_examples_and_finds_the_better(daemon):
    with_shadow(daemon).call("create", model="same", shadows="live", algorithm="perceptron")
    assert comparison(daemon)["difference"] is None
    serve_and_label(daemon, ORDERS[:1900], 200, "live")
    live, new = (daemon.call("stats", model=model)["lifetime"]["error"] for model in ("live", "new"))
    found = comparison(daemon)
    assert (found["error"], found["shadowed_error"], found["difference"]) == pytest.approx((new, live, new - live))
    assert found["lower"] < found["difference"] < found["upper"] < 0 and found["verdict"] == "better"
    assert (comparison(daemon, "same")["difference"], comparison(daemon, "same")["verdict"]) == (0, "undecided")
    daemon.call("learn", model="live", examples=ORDERS)
    assert comparison(daemon)["examples"] == 4900 - 2000
    assert "the shadow new is better than live" in daemon.cli("stats", "--model", "live").stdout


def test_auto_is_called_better_than_the_perceptron_on_adult_within_5000_rows(daemon, data):
    with_shadow(daemon, classes=["<=50K", ">50K"])
    daemon.call("learn", model="live", examples=named_table(data, "adult")[:5000])
    assert comparison(daemon)["verdict"] == "better"


@pytest.mark.accuracy
def test_equally_good_models_are_seldom_called_different_however_often_one_looks(make_daemon):
    """Each sees its own half of two sets of features that are alike. ./dev accuracy has longer runs."""
    daemon, called = make_daemon("--in-memory").start(), 0
    for seed in range(200):
        rng = np.random.default_rng(seed)
        y = rng.integers(0, 2, 1200)
        columns = {name: (y + rng.normal(size=1200)).astype("<f4") for name in "ab"}
        algorithm = ["perceptron", "logistic"][seed % 2]
        daemon.call("create", model=f"m{seed}", algorithm=algorithm, roles={"a": "number", "b": "ignored"})
        daemon.call("create", model=f"s{seed}", shadows=f"m{seed}", algorithm=algorithm,
                    roles={"a": "ignored", "b": "number"})
        steps = [request for rows in np.split(np.arange(1200), 12) for request in (
            {"op": "learn", "model": f"m{seed}",
             "packed": {"x": {name: cells[rows].tobytes() for name, cells in columns.items()},
                        "labels": y[rows].astype("<i4").tobytes()}},
            {"op": "stats", "model": f"s{seed}"})]
        looks = [reply["comparison"] for reply in daemon.pipeline(steps)[1::2]]
        assert looks[-1]["examples"] == 1200 and any(look["difference"] != 0 for look in looks)
        called += any(look["verdict"] != "undecided" for look in looks)
    assert called <= 10


def test_a_promotion_swaps_the_models_and_leaves_keys_producers_and_replicas_with_the_name(daemon):
    with_shadow(daemon, key_seconds=900).call("learn", model="live", examples=ORDERS[:800], producer="p", seq=1)
    daemon.call("predict", model="live", examples=keyed(ORDERS[:3]))
    daemon.call("label", model="live", key=0, y=1)
    old, new = scores(daemon, "live"), scores(daemon, "new")
    with percept.Replica(daemon.address, "live") as replica:
        reply = percept.Client(daemon.address).promote("new")
        wait_for(lambda: replica.epoch == reply["epoch"])
        assert replica.predict([example["x"] for example in ORDERS[:20]]).scores.tolist() == new
    assert (reply["model"], reply["examples"], reply["undo"]) == ("live", 801, "before-promote")
    daemon.crash_and_restart()
    assert daemon.call("promote", model="new")["duplicate"] and comparison(daemon)["displaced"]
    assert (scores(daemon, "live"), scores(daemon, "new")) == (new, old)
    assert daemon.call("learn", model="live", examples=[], producer="p", seq=1)["duplicate"]
    assert daemon.call("label", model="live", examples=labels_for(ORDERS[:2]))["outcomes"] == ["repeated", "learned"]
    stats = daemon.call("stats", model="live")
    assert (stats["key_seconds"], "shadows" in stats, "amount" in stats["fields"]) == (900, False, True)

    daemon.cli("promote", "--model", "new", "--undo")
    assert daemon.call("promote", model="new", undo=True)["duplicate"]
    assert (daemon.call("stats", model="live")["algorithm"], daemon.examples("live")) == ("perceptron", 802)
    assert daemon.call("label", model="live", key=2, y=1)["learned"] == 1 and daemon.examples("new") == 803


def test_a_rollback_undoes_a_promotion_and_keeps_the_keys(daemon):
    with_shadow(daemon).call("learn", model="live", examples=ORDERS[:100])
    before = scores(daemon, "live")
    undo = daemon.call("promote", model="new")["undo"]
    daemon.call("predict", model="live", examples=keyed(ORDERS[:2]))
    daemon.call("rollback", model="live", tag=undo)
    assert scores(daemon, "live") == before and daemon.call("stats", model="new")["algorithm"] == "auto"
    assert daemon.call("label", model="live", examples=labels_for(ORDERS[:2]))["learned"] == 2


@pytest.mark.parametrize("flags", [[], ["--in-memory"]])
def test_it_goes_back_and_forth_with_the_model_that_it_shadows(make_daemon, flags):
    daemon = with_shadow(make_daemon(*flags).start())
    daemon.call("learn", model="live", examples=ORDERS[:300])
    daemon.call("save", model="live", tag="clean")
    clean = scores(daemon, "new")
    daemon.call("create", model="younger", shadows="live")
    daemon.call("learn", model="live", examples=[{**example, "y": 1 - example["y"]} for example in ORDERS[:500]])
    spoilt = scores(daemon, "new")
    daemon.call("rollback", model="live", tag="clean")
    if not flags:
        daemon.crash_and_restart()
    assert scores(daemon, "new") == clean and daemon.examples("younger") == 500
    daemon.call("rollback", model="live", tag="before-rollback")
    assert scores(daemon, "new") == spoilt != clean
    daemon.call("save", model="live", tag="clean", delete=True)
    assert "clean" not in str(daemon.call("stats", model="new")["restore_points"])
    daemon.call("drop", model="live")
    assert not daemon.call("stats", model="new")["restore_points"]


def test_undoing_an_edit_of_the_classes_undoes_it_for_the_shadow_and_for_waiting_keys(daemon):
    daemon.call("create", model="live", algorithm="auto", classes=["a", "b", "c"])
    daemon.call("create", model="new", shadows="live", algorithm="logistic")
    rows = [{"x": {"word": y}, "y": y} for y in "abc" * 50]
    daemon.call("learn", model="live", examples=rows)
    before = [daemon.call("stats", model=model)["lifetime"]["error"] * 150 for model in ("live", "new")]
    undo = daemon.call("classes", model="live", remove=["a"])["undo"]
    daemon.call("predict", model="live", examples=keyed(rows))
    daemon.call("rollback", model="live", tag=undo)
    daemon.crash_and_restart()
    daemon.call("label", model="live", examples=labels_for(rows))
    stats = [daemon.call("stats", model=model) for model in ("live", "new")]
    assert [(each["classes"], each["examples"]) for each in stats] == [(["a", "b", "c"], 300)] * 2
    assert [each["lifetime"]["error"] * 300 for each in stats] == pytest.approx(before)


def test_a_promotion_that_is_sent_again_after_a_rollback_changes_nothing(daemon):
    with_shadow(daemon).call("learn", model="live", examples=ORDERS[:100])
    daemon.call("promote", model="new")
    daemon.call("save", model="live", tag="promoted")
    daemon.call("rollback", model="live", tag="promoted")
    assert daemon.call("promote", model="new")["duplicate"]
    assert daemon.call("stats", model="live")["algorithm"] == "auto"


def test_live_settings_reach_every_shadow_and_outlast_an_import(daemon):
    for model, shadows in [("live", {}), ("warm", {}), ("new", {"shadows": "live"})]:
        daemon.call("create", model=model, algorithm="auto", **shadows)
    daemon.call("create", model="plain", shadows="live", algorithm="average")
    for model in ("live", "warm"):
        daemon.call("learn", model=model, examples=ORDERS[:100])
    daemon.call("configure", model="live", threshold=0.2, max_features=500, feature_names=False)
    plain = daemon.call("stats", model="plain")
    assert (plain.get("threshold"), plain["max_features"], plain["feature_names"]) == (None, 500, False)
    daemon.call("import", model="new", size=len(daemon.bits("warm")), data=daemon.bits("warm"))
    new = daemon.call("stats", model="new")
    assert (new["threshold"], new["max_features"], new["feature_names"]) == (0.2, 500, False)
    daemon.call("configure", model="new", threshold=0.7)
    daemon.call("configure", model="live", threshold=0.2)
    assert daemon.call("stats", model="new")["threshold"] == 0.2


def test_a_model_whose_shadow_is_gone_can_become_a_shadow(daemon):
    daemon.call("create", model="a")
    daemon.call("create", model="b")
    daemon.call("create", model="default", shadows="a")
    daemon.call("drop", model="default")
    daemon.call("create", model="a", shadows="b")
    assert comparison(daemon, "a")["shadowed"] == "b"


def test_keys_from_before_the_shadow_are_kept_or_hold_its_promotion_up(daemon):
    daemon.call("create", model="live", algorithm="auto")
    daemon.call("predict", model="live", examples=keyed(ORDERS[:2]))
    daemon.call("create", model="other-bits", shadows="live", bits=10)
    daemon.call("create", model="new", shadows="live", algorithm="ftrl", ngrams=2)
    code, message = daemon.refusal("promote", model="other-bits")
    assert code == "busy" and "2 of the waiting keys" in message
    daemon.call("promote", model="new")
    daemon.crash_and_restart()
    assert daemon.call("label", model="live", examples=labels_for(ORDERS[:2]))["learned"] == 2
    assert [daemon.examples(model) for model in ("live", "new", "other-bits")] == [2, 2, 0]
    assert "has learned nothing yet" in daemon.refusal("promote", model="other-bits")[1]
    daemon.call("learn", model="live", examples=ORDERS[:1])
    daemon.call("promote", model="other-bits")


class Server(threading.Thread):
    """Predicts with keys and labels each ten keys later, through any crash."""

    def __init__(self, daemon):
        super().__init__(daemon=True)
        self.client, self.outcomes, self.stopping = percept.Client(daemon.address, "live"), [], False
        self.start()

    def run(self):
        key = 0
        while not self.stopping or len(self.outcomes) < key:
            if not self.stopping:
                self.client.predict({"keyed": 1, "n": key}, key=key)
                key += 1
            if key - len(self.outcomes) > 10 or self.stopping:
                self.outcomes.append(self.client.label(len(self.outcomes), 1))


@pytest.mark.threads
def test_promotions_under_load_with_kills_lose_no_example_and_no_key(daemon):
    with_shadow(daemon).call("learn", model="live", packed=scattered(0, 3000, 60_000))  # so that both keep logs
    producers = [Producer(daemon, "live", f"p{rows}", lambda seq, rows=rows: {"packed": scattered(seq, rows, 60_000)})
                 for rows in (1, 50)]
    server, client, rng = Server(daemon), percept.Client(daemon.address), random.Random(1)
    for producer in producers:
        producer.start()
    for number in range(14):
        goal = producers[0].acknowledged + rng.randint(1, 6)
        promoter = threading.Thread(target=client.promote, args=["new"], kwargs={"undo": number % 2 == 1})
        promoter.start()
        wait_for(lambda: producers[0].acknowledged >= goal)
        daemon.kill()
        daemon.spawn()
        promoter.join()
        assert client.stats("live")["algorithm"] == ["auto", "perceptron"][number % 2]
    server.stopping = True
    server.join()
    for producer in producers:
        producer.finish()
    wanted = 3000 + producers[0].acknowledged + 50 * producers[1].acknowledged + len(server.outcomes)
    assert server.outcomes and set(server.outcomes) <= {"learned", "repeated"}
    assert daemon.examples("live") == daemon.examples("new") == wanted


def test_pipelined_requests_keep_their_order_across_the_two_names(daemon):
    daemon.call("create", model="live")
    replies = daemon.pipeline([
        {"op": "create", "model": "new", "shadows": "live", "algorithm": "auto"},
        {"op": "learn", "model": "live", "packed": scattered(1, 3000, 100_000)},
        {"op": "predict", "model": "new", "x": [1]}, {"op": "promote", "model": "new"},
        {"op": "predict", "model": "live", "x": [1]}, {"op": "drop", "model": "new"},
        {"op": "create", "model": "new"}, {"op": "learn", "model": "new", "x": [1], "y": 1}])
    assert all(reply["ok"] for reply in replies) and replies[2]["scores"] == replies[4]["scores"] != [0]
    assert (daemon.examples("live"), daemon.examples("new")) == (3000, 1)


def test_it_follows_decisions_classes_and_a_model_that_is_made_anew(daemon):
    daemon.call("create", model="live", algorithm="logistic", classes=["a", "b"], feature_names=False)
    daemon.call("create", model="new", shadows="live", algorithm="auto")
    daemon.call("create", model="plain", shadows="live", algorithm="average")
    daemon.call("learn", model="live", x=[1], y="b")
    daemon.call("configure", model="live", threshold=0.2)
    daemon.call("classes", model="live", rename={"a": "c"})
    stats = daemon.call("stats", model="new")
    assert [stats[key] for key in ("threshold", "classes", "feature_names", "examples")] == [0.2, ["c", "b"], False, 1]
    assert "gives no probabilities" in daemon.refusal("promote", model="plain")[1]
    daemon.call("drop", model="live")
    daemon.crash_and_restart()
    assert daemon.refusal("promote", model="new")[0] == "unknown_model"
    daemon.call("create", model="live", classes="open")
    daemon.call("learn", model="live", examples=[{"x": [1], "y": y} for y in "xyz"])
    stats = daemon.call("stats", model="new")
    assert (stats["classes"], stats["examples"], stats["comparison"]["missed"]) == (["x", "y", "z"], 3, 0)


def test_a_shadow_that_runs_out_of_memory_never_fails_the_model_that_it_shadows(make_daemon):
    daemon = with_shadow(make_daemon("--max-memory", "8M").start())
    assert daemon.call("learn", model="live", packed=scattered(1, 4000, 200_000))["learned"] == 4000
    assert comparison(daemon)["missed"] == 1 and "the shadow new has missed a message" in daemon.log()


def test_what_cannot_be_is_refused(daemon):
    with_shadow(daemon).call("learn", x=[1], y=1)
    for name in "ab":
        daemon.call("create", model=name, shadows="live")
    for request, wanted, words in [
            ({"op": "label", "model": "new", "key": 1, "y": 1}, "forbidden", 'send label to "live"'),
            ({"op": "configure", "model": "new", "key_seconds": 5}, "bad_request", "key_seconds"),
            ({"op": "predict", "model": "new", "x": [1], "key": 1}, "forbidden", "keyed predictions"),
            ({"op": "classes", "model": "new", "rename": {1: 2}}, "forbidden", "is a shadow"),
            ({"op": "promote", "model": "live"}, "bad_request", 'such as "a"'),
            ({"op": "promote", "model": "new", "undo": True}, "bad_request", "no promotion to undo"),
            ({"op": "create", "model": "c", "shadows": "live"}, "too_large", "3 shadows"),
            ({"op": "create", "model": "c", "shadows": "c"}, "bad_request", "itself"),
            ({"op": "create", "model": "c", "shadows": "absent"}, "unknown_model", '"absent"'),
            ({"op": "create", "model": "c", "shadows": "new"}, "bad_request", "is a shadow itself"),
            ({"op": "create", "model": "c", "shadows": "default", "classes": "open"}, "bad_request", "the classes"),
            ({"op": "create", "model": "c", "shadows": "default", "key_seconds": 5}, "bad_request", "key_seconds"),
            ({"op": "create", "model": "live", "shadows": "default"}, "bad_request", "shadows of its own"),
            ({"op": "create", "model": "new", "shadows": "default"}, "model_exists", "drop it"),
            ({"op": "create", "model": "default", "shadows": "a"}, "model_exists", "drop it")]:
        code, message = daemon.refusal(**request)
        assert code == wanted and words in message, request
    assert daemon.call("list")["models"] == ["a", "b", "default", "live", "new"]


def test_the_configuration_can_declare_one_and_an_import_can_start_it_warm(make_daemon, write):
    daemon = make_daemon("--config", write("conf", "[model 1]\n[model new]\nshadows = 1\nalgorithm = auto\n")).start()
    daemon.call("learn", model="1", examples=ORDERS[:10])
    exported = daemon.bits("new")
    daemon.call("import", model="free", size=len(exported), data=exported)
    daemon.call("learn", model="free", examples=ORDERS[:5])
    daemon.call("import", model="new", size=len(daemon.bits("free")), data=daemon.bits("free"))
    daemon.crash_and_restart()
    daemon.call("learn", model="1", examples=ORDERS[:1])
    assert (daemon.examples("new"), comparison(daemon)["examples"], daemon.examples("free")) == (16, 1, 15)


def test_it_learns_a_file_of_history_under_its_own_settings_and_no_import_replaces_them(daemon, write):
    history = write("history.jsonl", "".join(json.dumps(example) + "\n" for example in ORDERS[:1000]))
    with_shadow(daemon).call("create", model="twin", **OWN)
    for model in ("live", "new", "twin"):
        daemon.cli("learn", history, "--model", model)
        if model == "live":
            daemon.call("drop", model="new")
            daemon.call("create", model="new", shadows="live", **OWN)
    assert (daemon.examples("live"), comparison(daemon)["examples"]) == (1000, 0)
    for model in ("live", "twin"):
        daemon.call("learn", model=model, examples=ORDERS[1000:1100])
    daemon.crash_and_restart()
    assert scores(daemon, "new") == scores(daemon, "twin") and comparison(daemon)["examples"] == 100
    code, message = daemon.refusal("import", model="new", size=len(daemon.bits("live")), data=daemon.bits("live"))
    assert code == "model_exists" and "another algorithm" in message and "file of history" in message
    daemon.call("import", model="new", size=len(daemon.bits("twin")), data=daemon.bits("twin"))


def test_it_reads_a_file_as_the_model_that_it_shadows_does(daemon, write):
    history = write("history.csv", "size,zip,verdict\n" + "".join(f"{k % 7},{k % 3},{k % 2}\n" for k in range(60)))
    daemon.cli("learn", history, "--model", "live", "--label", "verdict", "--categorical", "zip")
    daemon.call("create", model="new", shadows="live")
    daemon.cli("learn", history, "--model", "new")
    asked = {"x": {"size": 3, "zip": 2}}
    assert daemon.served("new", **asked) == daemon.served("live", **asked) and daemon.examples("new") == 60


def test_every_node_has_the_same_shadows_promotions_decisions_and_classes(make_daemon, tmp_path):
    every, some, late = (make_daemon().start() for _ in range(3))
    x = np.random.default_rng(1).normal(size=(600, 40))
    batch = {"packed": dense(x, (x[:, 0] > 0) * 1)}
    with Cluster(tmp_path, 1) as nats:
        def tell(*words):
            return every.json(*words, "--nats", nats.url)["seq"]

        def await_all(seq, *nodes):
            wait_for(lambda: all(position(node, "live") == seq for node in nodes))

        nats.bridge(every).await_log("following")
        nats.bridge(some, "--models", "live").await_log("following")
        tell("create", "--model", "live", "--classes", "0,1")
        nats.publish("live", **batch)
        tell("create", "--model", "new", "--shadows", "live", "--algorithm", "auto", "--max-features", 30)
        await_all(nats.publish("live", **batch), every, some)
        some.crash_and_restart()
        tell("promote", "--model", "new")
        tell("configure", "--model", "live", "--min-precision", 0.9)
        nats.publish("live", **batch)
        await_all(tell("classes", "--model", "live", "--rename", 0, "--to", "no"), every, some)
        assert every.call("stats", model="live")["classes"] == ["no", 1] and every.examples("live") == 1200
        assert all(every.bits(model) == some.bits(model) for model in ("live", "new"))
        assert comparison(every) == comparison(some)
        for op in ("promote", "drop"):
            assert some.refusal(op, model="new")[0] == "forbidden"
        assert some.refusal("create", model="own", shadows="live")[0] == "forbidden"

        await_all(tell("drop", "--model", "new"), every, some)
        late.call("import", model="live", size=len(some.bits("live")), data=some.bits("live"))
        nats.bridge(late).await_log("following")
        await_all(nats.publish("live", x=[1], y="no"), every, late)
        assert late.call("list")["models"] == ["default", "live"] and late.bits("live") == every.bits("live")


def test_a_shadows_own_subject_serves_only_a_node_that_follows_all_models(daemon, make_daemon):
    bodies = [("live", {"op": "create"}), ("new", {"op": "create", "shadows": "live", "algorithm": "pa"}),
              ("live", {"x": [1], "y": 1}), ("new", {"op": "promote"})]
    messages = [[seq, seq, name.encode(), msgpack.packb(body)] for seq, (name, body) in enumerate(bodies, 1)]
    daemon.call("relay", stream="s", after=0, pending=0, messages=messages)
    daemon.crash_and_restart()
    assert daemon.call("stats", model="live")["algorithm"] == "pa" and daemon.examples("new") == 1
    other = make_daemon().start()
    other.call("relay", stream="s", model="live", after=0, pending=0, messages=messages[:1])
    other.call("relay", stream="s", model="new", after=0, pending=0, messages=messages[1:2])
    assert "must go to the subject of the model that it shadows" in other.log()
