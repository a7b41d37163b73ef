"""Choosing from Python, a replica, HTTP and the command line."""

import codecs
import gzip
import json
import pickle

import bandits
import numpy as np
import pandas as pd
import percept
import pytest
from bandits import logged, shop, start, tastes
from harness import shell, wait_for


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def test_python_chooses_rewards_and_cancels(daemon):
    with percept.Client(daemon.address, "bandit") as client:
        client.create(task="choose")
        first, *others = logged(tastes(1, 3000))
        forms = [first, pd.DataFrame(others[:9]), iter(others[9:])]
        assert [client.learn_decisions(form)["learned"] for form in forms] == [1, 9, 2990]
        choices = [client.choose({"segment": "b", "age": np.nan}, np.array(["a", "b", "c"]), key=key)
                   for key in range(4)]
        assert [(choice.action, choice.key) for choice in choices] == [("b", key) for key in range(4)]
        assert client.reward(0, np.True_) == "learned" and client.reward(0, 1) == "repeated"
        assert client.cancel(1) == "cancelled" and client.cancel([1, 9]) == ["cancelled", "unknown"]
        assert client.reward(np.array([1, 2, 3]), [1, 0.5, 0]) == ["cancelled", "learned", "learned"]
        assert client.stats()["estimates"]["choices"]["earned"]["mean"] == 0.5
        assert client.reward(client.choose(None, ["only"], wait=False).key, 1) == "learned"
        for act, words in [(lambda: client.choose({}, []), "empty"), (lambda: client.choose({}, "ab"), "a list"),
                           (lambda: client.reward([1, 2], 1), "2 keys"), (lambda: client.learn({"a": 1}, 1), "actions"),
                           (lambda: client.learn_decisions([{"actions": [1], "action": 1}]), "reward is missing")]:
            with pytest.raises(percept.BadRequest, match=words):
                act()


def test_python_takes_actions_flat_nested_or_as_a_frame(daemon):
    start(daemon)
    daemon.call("learn", model="bandit", examples=list(logged(shop(1, 300))))
    offer = next(shop(2, 1)).offer
    flat = [{"id": action["id"], **action["x"]} for action in offer["actions"]]
    with percept.Replica(daemon.address, "bandit") as replica:
        forms = [(offer["x"], offer["actions"]), (offer["x"], flat), (pd.Series(offer["x"]), pd.DataFrame(flat))]
        first, *others = [replica.choose(x, actions, key="k") for x, actions in forms]
    assert others == [first] * 2 and 0 < first.probability < 1 and pickle.loads(pickle.dumps(first)) == first


@pytest.mark.parametrize("settings", [{}, {"max_features": 100, "seed": 5}])
def test_a_replica_makes_the_choices_of_the_daemon_and_its_log_teaches_that(daemon, settings):
    start(daemon, **settings)
    rounds = list(shop(1, 240))
    with percept.Replica(daemon.address, "bandit") as replica, percept.Client(daemon.address, "bandit") as client:
        for first in range(0, len(rounds), 40):
            decisions = []
            for key, r in enumerate(rounds[first:first + 40], first):
                own = replica.choose(r.offer["x"], r.offer["actions"], key=key)
                assert own == client.choose(r.offer["x"], r.offer["actions"], key=key, wait=False)
                decisions.append(own.decision(r.rewards[bandits.ids_of(r.offer).index(own.action)]))
            version = client.learn_decisions(decisions)["version"]
            wait_for(lambda: replica.version == version)
        assert client.stats()["estimates"]["logged"]["examples"] == 240 and own.probability != 1 / 6
        assert replica.choose(None, [1, 2]).key != replica.choose(None, [1, 2]).key
        with pytest.raises(percept.BadRequest, match="needs actions"):
            replica.predict({"age": 3})
    with percept.Replica(daemon.address) as classifier, pytest.raises(percept.BadRequest, match="task is choose"):
        classifier.choose({"age": 3}, [1, 2])


def test_http_chooses_and_the_metrics_and_heartbeats_have_the_reward(web):
    web.call("create", "bandit", task="choose")
    choice = web.call("choose", "bandit", x={"segment": "a"}, actions=[{"id": "a", "x": {"price": 2}}, "b"])
    assert web.call("reward", "bandit", key=choice["key"], reward=2.5)["outcomes"] == ["learned"]
    assert web.ask("choose", "bandit", actions=[])[0] == 400
    wait_for(lambda: b'recent_mean_reward{model="bandit"} 2.5' in web.begin("GET", "/metrics").read())
    assert "mean reward 2.5" in web.daemon.cli("watch", "--model", "bandit", "--count", 1).stdout


def test_a_log_gives_the_same_model_however_it_was_written(daemon, write):
    decisions = list(logged(shop(1, 60)))
    start(daemon)
    daemon.call("learn", model="bandit", examples=decisions)

    def flat(d):
        return {**d["x"], **{key: d[key] for key in ("action", "reward", "probability")},
                "actions": [{"id": action["id"], **action["x"]} for action in d["actions"]]}

    def wordy(d):
        return {"context": d["x"], "time": "2025-01-01", "key": "k", "ranking": [], "version": 3,
                "actions": d["actions"], "action": d["action"], "reward": bool(d["reward"]),
                "probability": repr(d["probability"])}

    files = {"clean.jsonl": (as_lines(decisions), ""), "array.json": (json.dumps(decisions, indent=1), ""),
             "windows.log": (codecs.BOM_UTF8 + as_lines(decisions).replace("\n", "\r\n\r\n").encode(), ""),
             "packed.jsonl.gz": (gzip.compress(as_lines(decisions).encode()), ""),
             "flat.jsonl": (as_lines(map(flat, decisions)), 'the context is: "segment", "age"'),
             "null.jsonl": (as_lines({"context": None, **flat(d)} for d in decisions), "the context is"),
             "wordy.jsonl": (as_lines(map(wordy, decisions)), 'left out: "time"\n')}
    for name, (content, remark) in files.items():
        said = daemon.cli("learn", write(name, content), "--model", "file", "--task", "choose").stderr
        assert remark in said and "learned 60 examples" in said and daemon.bits("file") == daemon.bits("bandit"), name
        daemon.call("drop", model="file")


def test_a_bad_line_is_named_and_the_flags_give_roles(daemon, write):
    good = {"x": {"zip": 2134}, "actions": [1, 2], "action": 1, "reward": 1}
    path = write("log.jsonl", as_lines([good, {**good, "actions": [1, 1]}, good]) + "{\n")
    assert "--task choose" in daemon.cli("learn", path, status=1).stderr
    said = daemon.cli("learn", path, "--task", "choose", status=1).stderr
    assert "log.jsonl:2: actions[1] repeats the id 1" in said and "1 row was learned" in said
    done = daemon.json("learn", path, "--skip-bad", "--categorical", "zip")
    assert (done["learned"], done["skipped"], daemon.call("stats")["roles"]) == (2, 2, {"zip": "category"})
    for words, why in [(["learn", write("log.csv", "a,b\n1,2\n")], "reads JSON Lines"),
                       (["learn", path, "--epochs", 2], "each one once"), (["predict", path], "use percept choose"),
                       (["learn", path, "--seed", 5], "--set seed=N"),
                       (["learn", write("log.svm", "1 1:1"), "--task", "regress"], "already learned to choose"),
                       (["eval", path, "--skip-bad"], "no decision has its probability")]:
        assert why in daemon.cli(*words, status=1).stderr


def test_the_command_line_chooses_rewards_and_cancels(daemon, write):
    daemon.cli("create", "--task", "choose", "--set", "default_reward=-1")
    offers = as_lines([{"key": 7, "actions": ["=a"]}, {"actions": []}, {"version": "a", "actions": ["b", "c"]}])
    done = daemon.cli("choose", "-", "--skip-bad", stdin=offers.encode())
    assert 'the context is: "version"' in done.stderr
    first, skipped, made = done.stdout.splitlines()
    key, action, probability = made.split("\t")
    assert (first, skipped, action in "bc", probability) == ("7\t'=a\t1", "\t\t", True, "0.5")
    assert "is cancelled" in daemon.cli("cancel", 7).stderr
    done = daemon.json("reward", write("clicks.csv", f"key,reward\n{key},2.5\n7,1\nlost,1\n"))
    assert [done[outcome] for outcome in ("learned", "cancelled", "unknown")] == [1, 1, 1]
    shown = daemon.cli("stats").stdout
    assert "default_reward  -1" in shown and "2.5  too thin to tell" in shown and "mistakes" not in shown


def test_eval_estimates_the_model_on_a_log_and_learns_nothing(daemon, write):
    start(daemon)
    daemon.call("learn", model="bandit", examples=list(logged(tastes(1, 500))))
    before, decisions = daemon.bits("bandit"), list(logged(tastes(2, 1500)))
    path = write("log.jsonl", as_lines([*decisions, {**decisions[0], "probability": None}]))
    found = daemon.json("eval", path, "--model", "bandit")
    assert (found["examples"], found["without_probability"]) == (1500, 1) and daemon.bits("bandit") == before
    assert bandits.holds(found["model"], 0.69) and found["model"]["upper"] - found["model"]["lower"] < 0.12
    for name in ("earned", "uniform", "first_action"):
        assert bandits.holds(found[name], 1.1 / 3) and found[name]["verdict"] == "better"
    assert "the model earns more than the logged policy" in daemon.cli("eval", path, "--model", "bandit").stdout
    assert "too thin" in daemon.cli("eval", write("few.jsonl", as_lines(decisions[:9])), "--model", "bandit").stdout


def test_the_picture_leaves_out_a_model_that_chooses(daemon, tmp_path):
    start(daemon)
    daemon.call("learn", model="bandit", examples=list(logged(tastes(1, 5))))
    plot = f"python3 -m percept plot --address {daemon.address} --frames 1 --output curves.png"
    assert "no error to draw" in shell(f"{plot} && ! {plot} --model bandit", tmp_path)
    assert (tmp_path / "curves.png").exists()
