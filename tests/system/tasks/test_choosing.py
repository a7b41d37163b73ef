"""A model that chooses: its draws, its keys, what it learns, and what it says of itself."""

import collections
import itertools
import math
import random
import shutil
import statistics

import bandits
import msgpack
import numpy as np
import plain_choosing
import pytest
import zmq
from bandits import logged, misses_late, play, shop, start, tastes
from harness import wait_for

OFFER = {"x": {"segment": "a"}, "actions": ["a", "b", "c"]}
CHOICE = ("action", "probability", "ranking", "key")


@pytest.fixture
def quick(make_daemon):
    return make_daemon("--in-memory").start()


def choice_of(daemon, model="bandit", **fields):
    reply = daemon.call("choose", model=model, **fields)
    return [reply[name] for name in CHOICE]


def stats(daemon, model="bandit"):
    return daemon.call("stats", model=model)


def probabilities(daemon, offer, model="bandit"):
    return dict(zip(bandits.ids_of(offer), daemon.call("predict", model=model, **offer)["probabilities"][0]))


def taught(daemon, count=300, **settings):
    start(daemon, **settings)
    daemon.call("learn", model="bandit", examples=list(logged(tastes(1, count))))


@pytest.mark.accuracy
def test_expected_rewards_and_probabilities_match_the_plain_version(quick):
    rng = np.random.default_rng(1)
    start(quick)
    plain = plain_choosing.Chooser(2, 4)
    for i in range(400):
        context, numbers = rng.normal([50, -3], [10, 1]).astype("f4"), rng.uniform(2, 9, 4).astype("f4")
        context[0] = 1e6 if i == 150 else context[0]
        offer = {"x": context.tolist(), "actions": [{"id": k, "x": [n]} for k, n in enumerate(numbers.tolist())]}
        if i >= 20 and i % 5 == 0:
            reply = quick.call("predict", model="bandit", **offer)
            np.testing.assert_allclose([*reply["values"], *reply["probabilities"]],
                                       plain.appraise(context.tolist(), numbers.tolist()), rtol=1e-7)
        taken = int(rng.integers(4 if i > 300 else 3))
        reward = 1e9 if i == 200 else 40 + taken * (context[1] + 3) - numbers[taken] / 2 + rng.normal()
        plain.learn(context.tolist(), taken, float(numbers[taken]), float(reward))
        quick.call("learn", model="bandit", **offer, action=taken, reward=float(reward))


def test_a_choice_has_its_probability_a_ranking_and_a_key(quick):
    taught(quick)
    values = quick.call("predict", model="bandit", **OFFER)["values"][0]
    best_first = [action for _, action in sorted(zip(values, OFFER["actions"]), reverse=True)]
    assert best_first[0] == "a" and values[0] == pytest.approx(0.7, abs=0.2)
    choices = [choice_of(quick, **OFFER) for _ in range(400)]
    for action, probability, ranking, _ in choices:
        assert probability == probabilities(quick, OFFER)[action]
        assert ranking == [action, *(other for other in best_first if other != action)]
    assert len({key for *_, key in choices}) == stats(quick)["keys"]["waiting"] == 400
    assert choice_of(quick, actions=[7], key=1) == [7, 1, [7], 1]


@pytest.mark.accuracy
@pytest.mark.parametrize("make_key", [lambda n: n, lambda n: f"view-{n}"])
def test_each_action_is_drawn_as_often_as_it_is_said_to_be(quick, make_key):
    start(quick)
    quick.call("learn", model="bandit", examples=list(logged(tastes(1, 12))))
    stated, draws = probabilities(quick, OFFER), 6000
    counts = collections.Counter(choice_of(quick, key=make_key(n), **OFFER)[0] for n in range(draws))
    assert sum(stated.values()) == pytest.approx(1) and max(stated.values()) > 2 * min(stated.values())
    for action, p in stated.items():
        assert abs(counts[action] - draws * p) < 3.5 * math.sqrt(draws * p * (1 - p))


def test_the_draw_follows_from_the_seed_and_the_key(quick):
    def draws(seed):
        start(quick, seed=seed)
        return [choice_of(quick, key=key, actions=list(range(10)))[0] for key in range(30)]

    assert draws(0) == draws(0) != draws(1) and len(set(draws(0))) > 5


def test_a_resend_gets_the_same_choice_whatever_has_been_learned_and_counts_once(daemon):
    start(daemon)
    first = choice_of(daemon, key="k", **OFFER)
    daemon.call("learn", model="bandit", examples=list(logged(tastes(1, 300))))
    daemon.crash_and_restart()
    assert choice_of(daemon, key="k", **OFFER) == choice_of(daemon, key="k", actions=["c", "b", "a"]) == first
    for outcome in ("learned", "repeated"):
        assert daemon.call("reward", model="bandit", key="k", reward=-2.5)["outcomes"] == [outcome]
        daemon.crash_and_restart()
        again = daemon.call("choose", model="bandit", key="k", **OFFER)
        assert ([again[name] for name in CHOICE], again["outcome"]) == (first, "repeated")
    assert daemon.examples("bandit") == 301 and stats(daemon)["estimates"]["choices"]["earned"]["mean"] == -2.5
    assert "other actions" in daemon.refusal("choose", model="bandit", key="k", actions=["a", "b", "d"])[1]


def test_a_cancelled_choice_teaches_nothing_and_any_other_learns_the_default(daemon):
    start(daemon, default_reward=-1)
    before = daemon.bits("bandit")
    choice_of(daemon, key="hidden", **OFFER)
    keys = [{"key": key} for key in ("hidden", "hidden", "never")]
    assert daemon.call("cancel", model="bandit", examples=keys)["outcomes"] == ["cancelled", "cancelled", "unknown"]
    daemon.crash_and_restart()
    assert daemon.call("reward", model="bandit", key="hidden", reward=1)["outcomes"] == ["cancelled"]
    assert daemon.bits("bandit") == before and stats(daemon)["keys"]["cancelled"] == 1
    assert daemon.call("choose", model="bandit", key="hidden", **OFFER)["outcome"] == "remembered"
    for key in range(20):
        choice_of(daemon, key=key, **OFFER)
    daemon.call("configure", model="bandit", key_seconds=0.01)
    wait_for(lambda: stats(daemon)["lifetime"] == {"examples": 21, "mean_reward": -1})

    start(daemon, default_reward=0.25, key_seconds=0.01)
    choice_of(daemon, key="ignored", **OFFER)
    wait_for(lambda: stats(daemon)["lifetime"] == {"examples": 1, "mean_reward": 0.25})
    assert daemon.call("reward", model="bandit", key="ignored", reward=1)["learned"] == 0


def test_rewards_can_be_pushed(quick):
    start(quick)
    choice_of(quick, key="k", **OFFER)
    quick.socket(zmq.PUSH).send(msgpack.packb({"op": "reward", "model": "bandit", "key": "k", "reward": 3}))
    wait_for(lambda: stats(quick)["lifetime"]["mean_reward"] == 3)


@pytest.mark.parametrize("op, fields, code, words", [
    ("choose", {"x": {"a": 1}}, "bad_request", "actions is missing"),
    ("choose", {"actions": []}, "bad_request", "actions is empty"),
    ("choose", {"actions": "ab"}, "bad_request", "actions must be an array"),
    ("choose", {"actions": ["a", "b", {"id": "a"}]}, "bad_request", 'actions[2] repeats the id "a" of actions[0]'),
    ("choose", {"actions": [3, "3"]}, "bad_request", "repeats the id"),
    ("choose", {"actions": [{"x": {"a": 1}}]}, "bad_request", "actions[0]: id is missing"),
    ("choose", {"actions": ["a", ""]}, "bad_request", "actions[1]: the id is empty"),
    ("choose", {"actions": [1.5]}, "bad_request", "must be an integer or a string"),
    ("choose", {"actions": [{"id": 1, "price": 2}]}, "bad_request", "with its features in x and text"),
    ("choose", {"actions": [1, {"id": 2, "x": {"p": math.nan}}]}, "bad_request", 'actions[1]: x["p"]'),
    ("choose", {"actions": list(range(1001))}, "too_large", "limit of 1000"),
    ("choose", {"x": [2] * 300, "actions": [{"id": 1, "x": [2] * 300}]}, "too_large", "limit of 65536"),
    ("choose", {"x": [2] * 5000, "actions": list(range(1000))}, "too_large", "limit of 8388608 a message"),
    ("reward", {"key": "k"}, "bad_request", "reward is missing"),
    ("reward", {"key": "k", "reward": math.inf}, "bad_request", "finite"),
    ("reward", {"key": "k", "reward": "1"}, "bad_request", "must be a number"),
    ("reward", {"examples": [{"key": "k", "reward": 1}, {"reward": 1}]}, "bad_request", "examples[1]: key is missing"),
    ("label", {"key": "k", "y": 1}, "bad_request", "send reward"),
    ("learn", {"x": [1], "y": 1}, "bad_request", "actions, action and reward"),
    ("learn", {"examples": [{"x": [1], "y": 1}]}, "bad_request", "actions, action and reward"),
    ("learn", {**OFFER, "action": "d", "reward": 1}, "bad_request", 'the action "d" is not among'),
    ("learn", {**OFFER, "action": "a", "reward": 1, "probability": 0}, "bad_request", "above 0 and at most 1"),
    ("learn", {"actions": [1, {"id": 2, "x": 5}], "action": 1, "reward": 1}, "bad_request", "actions[1]: x must"),
    ("predict", {**OFFER, "key": "p"}, "bad_request", "a key goes with choose"),
    ("predict", {**OFFER, "explain": True}, "bad_request", "features lists"),
    ("snapshot", {}, "bad_request", "choose with a replica"),
    ("classes", {"remove": [1]}, "bad_request", "has no classes"),
    ("configure", {"threshold": 0.5}, "bad_request", "the task is choose"),
])
def test_a_bad_request_names_its_cause_and_changes_nothing(quick, op, fields, code, words):
    taught(quick, 20)
    choice_of(quick, key="k", **OFFER)
    before = quick.bits("bandit"), stats(quick)["keys"]
    refused, message = quick.refusal(op, model="bandit", **fields)
    assert refused == code and words in message, message
    assert (quick.bits("bandit"), stats(quick)["keys"]) == before


def test_settings_and_operations_stay_with_their_tasks(quick):
    created = quick.call("create", model="bandit", task="choose")
    assert [created[name] for name in ("algorithm", "default_reward", "seed")] == ["auto", 0, 0]
    for settings, words in [({"algorithm": "forest"}, "auto, which can choose"), ({"bits": 26}, "25 at most"),
                            ({"expired_label": 0}, "not a setting"), ({"classes": [1, 2]}, "not a setting")]:
        assert words in quick.refusal("create", model="other", task="choose", **settings)[1]
    assert "not a setting of the task classify" in quick.refusal("create", default_reward=1)[1]
    for op, fields in [("choose", OFFER), ("reward", {"key": 1, "reward": 1})]:
        assert "is classify" in quick.refusal(op, **fields)[1]
    for op in ("learn", "predict"):
        assert "for a model whose task is choose" in quick.refusal(op, **OFFER)[1]
    assert "percept eval" in quick.refusal("create", model="shadow", shadows="bandit")[1]
    quick.call("create", model="shadow", shadows="default")
    assert "first drop" in quick.refusal("create", task="choose")[1]
    choice_of(quick, key="k", **OFFER)
    quick.call("create", model="bandit", task="regress")
    assert quick.call("label", model="bandit", key="k", y=1)["outcomes"] == ["unknown"]


def test_a_thousand_actions_that_differ_each_time_can_be_chosen_from(daemon):
    start(daemon)
    for key in range(3):
        actions = [{"id": f"{key}-{n}", "x": {"price": n}, "text": f"item {n % 7}"} for n in range(1000)]
        action, probability, ranking, _ = choice_of(daemon, key=key, text="red shoes", actions=actions)
        assert sorted(ranking) == sorted(own["id"] for own in actions) and ranking[0] == action and probability > 0
        daemon.crash_and_restart()
        assert choice_of(daemon, key=key, actions=actions)[2] == ranking
        assert daemon.call("reward", model="bandit", key=key, reward=key)["learned"] == 1


def test_context_and_actions_are_crossed_and_the_crosses_have_names(quick):
    start(quick, roles={"topic": "category"})
    rng = random.Random(1)
    decisions = []
    for n in range(600):
        word, topic = rng.choice(["goal", "shares"]), rng.choice([10, 20])
        decisions.append({"text": word, "actions": [{"id": n, "x": {"topic": topic}}], "action": n,
                          "reward": int((word == "goal") == (topic == 10))})
    quick.call("learn", model="bandit", examples=decisions)
    strongest = quick.call("features", model="bandit", top=4)["features"]
    assert {own["feature"]: own["weight"] > 0 for own in strongest} == {
        "goal * action.topic=10": True, "goal * action.topic=20": False,
        "shares * action.topic=10": False, "shares * action.topic=20": True}
    unseen = [{"id": "new", "x": {"topic": "10"}}, {"id": "newer", "x": {"topic": 20.0}}]
    assert probabilities(quick, {"text": "Goal!", "actions": unseen})["new"] > 0.98


@pytest.mark.accuracy
@pytest.mark.parametrize("scale, shift", [(1, 0), (1e-9, 0), (1e60, 0), (3, -1e6)])
def test_rewards_of_any_scale_teach_the_same(quick, scale, shift):
    start(quick)
    expected = play(quick, bandits.with_rewards(tastes(1, 600), lambda reward: scale * reward + shift))
    assert statistics.mean(expected[300:]) > 0.66


@pytest.mark.accuracy
@pytest.mark.parametrize("place", [0, 300])
def test_one_wild_reward_or_value_does_no_lasting_harm(quick, place):
    rounds = list(tastes(1, 900))
    for n, r in enumerate(rounds):
        r.offer["x"]["age"] = 1e30 if n == place else 20 + n % 37
    rounds[place + 1] = rounds[place + 1]._replace(rewards=[1e300] * 3)
    start(quick)
    assert statistics.mean(play(quick, rounds)[600:]) > 0.66


@pytest.mark.accuracy
def test_a_newcomer_gets_a_fair_try_and_no_action_is_ever_given_up(quick):
    def world(now, _):
        return {"poor": 0.05, "usual": 0.5, **({"new": 0.8} if now >= 20_000 else {})}

    rounds = bandits.arms(1, 20_500, world)
    start(quick)
    quick.call("learn", model="bandit", examples=list(logged(itertools.islice(rounds, 20_000))))
    stated = probabilities(quick, {**OFFER, "actions": ["usual", "poor", "new"]})
    assert stated["poor"] == pytest.approx(0.01 / 3) and stated["new"] > 0.05
    assert statistics.mean(play(quick, rounds)[300:]) > 0.75
    crowd = probabilities(quick, {**OFFER, "actions": ["new", *range(100)]})
    assert crowd["new"] > 0.85, "newcomers together get about a tenth"


@pytest.mark.accuracy
def test_rewards_that_overtake_the_defaults_do_not_mislead(quick):
    def earned(**how):
        start(quick)
        return statistics.mean(play(quick, shop(2, 6000), **how)[3000:]), stats(quick)

    (all_late, plain), (misses_only, reordered) = earned(delay=lambda _: 300), earned(delay=misses_late(300))
    assert misses_only > 0.95 * all_late
    assert plain["held_rewards"] == 0 and 20 < reordered["held_rewards"] < 100


@pytest.mark.accuracy
@pytest.mark.parametrize("place, reward", [(0, 1e9), (500, 1e9), (500, -1e80)])
def test_a_wild_reward_does_not_end_the_holding(quick, place, reward):
    rounds = list(tastes(1, 900, good=0.3, bad=0.1))
    rounds[place] = rounds[place]._replace(rewards=[reward] * 3)
    start(quick)
    play(quick, rounds, delay=misses_late(100))
    assert 15 < stats(quick)["held_rewards"] < 50


def test_choices_that_wait_through_a_rollback_keep_their_turns(quick):
    rounds = list(tastes(1, 700, good=0.3, bad=0.1))
    start(quick)
    play(quick, rounds[:300], delay=misses_late(50))
    quick.call("reward", model="bandit", examples=[{"key": key, "reward": 0} for key in range(300)])
    quick.call("save", model="bandit", tag="early")
    quick.call("learn", model="bandit", examples=list(logged(tastes(2, 3000))))
    waiting = [{"key": f"w{n}", "reward": 0} for n in range(50)]
    for own in waiting:
        choice_of(quick, key=own["key"], **OFFER)
    quick.call("rollback", model="bandit", tag="early")
    quick.call("reward", model="bandit", examples=waiting)
    play(quick, rounds[300:450], delay=misses_late(50), first_key=300)
    assert 5 < stats(quick)["held_rewards"] < 30


def test_defaults_that_find_no_memory_wait_for_it(make_daemon):
    daemon = make_daemon("--max-memory", "2M").start()
    start(daemon)
    for key in range(600):
        choice_of(daemon, key=key, x={f"f{key}-{n}": 1 for n in range(40)}, actions=["a", "b"])
        if key % 5 == 0:
            daemon.ask("reward", model="bandit", key=key, reward=1)
    daemon.call("configure", model="bandit", key_seconds=0.01)
    wait_for(lambda: "keys could not be learned" in daemon.log())
    now = stats(daemon)
    assert now["keys"]["waiting"] > 100 and now["keys"]["unlearned"] == 0
    assert "still wait" in now["estimates"]["choices"]["message"]
    daemon.stop()
    roomy = make_daemon()
    shutil.copytree(daemon.state, roomy.state)
    roomy.start()
    wait_for(lambda: roomy.examples("bandit") == 600)
    assert bandits.holds(stats(roomy)["estimates"]["choices"]["earned"], 0.2)


def test_a_key_of_digits_is_one_key_in_either_type(quick):
    start(quick)
    actions = list(range(50))
    first = choice_of(quick, key="-12", actions=actions)
    rewards = [{"key": key, "reward": 1} for key in ("-012", "-12x", -12, "-12")]
    assert quick.call("reward", model="bandit", examples=rewards)["outcomes"] == [
        "unknown", "unknown", "learned", "repeated"]
    start(quick)
    assert first[3] == "-12" and choice_of(quick, key=-12, actions=actions) == [*first[:3], -12]


def test_clicks_from_before_the_first_default_are_not_lost(quick):
    start(quick)
    play(quick, tastes(1, 900, good=0.3, bad=0.02), delay=lambda reward: 0 if reward else None)
    assert stats(quick)["held_rewards"] > 70 and quick.examples("bandit") < 5
    quick.call("reward", model="bandit", examples=[{"key": key, "reward": 0} for key in range(900)])
    (values,) = quick.call("predict", model="bandit", **OFFER)["values"]
    assert stats(quick)["held_rewards"] == 0 and values == pytest.approx([0.3, 0.02, 0.02], abs=0.12)


def test_held_rewards_are_stored_and_all_are_learned_once_nothing_waits(daemon):
    start(daemon)
    rounds = list(tastes(3, 300))
    play(daemon, rounds[:250], delay=misses_late(60))
    assert stats(daemon)["held_rewards"] > 20
    before = daemon.bits("bandit")
    daemon.crash_and_restart()
    assert daemon.bits("bandit") == before and stats(daemon)["held_rewards"] > 20
    daemon.stop()
    daemon.start().call("import", model="copy", size=len(before), data=before)
    assert daemon.bits("bandit") == daemon.bits("copy") == before
    daemon.call("reward", model="bandit", examples=[{"key": key, "reward": 0} for key in range(250)])
    assert (stats(daemon)["held_rewards"], daemon.examples("bandit")) == (0, 250)


def test_any_batching_of_decisions_gives_the_same_bits(quick):
    decisions = list(logged(shop(1, 300)))
    for size in (1, 7, 300):
        start(quick, f"by-{size}", max_features=150)
        for first in range(0, 300, size):
            quick.call("learn", model=f"by-{size}", examples=decisions[first:first + size])
    assert quick.bits("by-1") == quick.bits("by-7") == quick.bits("by-300")


def test_with_kills_each_reward_counts_once_and_the_bits_are_those_of_an_unbroken_run(daemon):
    """Each group of requests is cut off by a kill at some point, and is then sent again whole."""
    rng, rounds = random.Random(1), list(shop(1, 800))

    def requests(model, first):
        for key in range(first, first + 20):
            yield {"op": "choose", "model": model, "key": key, **rounds[key].offer}
            if key % 3 == 0:
                yield {"op": "reward", "model": model, "key": key, "reward": key + 1}
            if key >= 50:
                yield {"op": "reward", "model": model, "key": key - 50, "reward": 0}

    start(daemon, "bandit")
    start(daemon, "unbroken")
    for first in range(0, len(rounds), 20):
        with daemon.socket(zmq.DEALER) as client:
            for request in requests("bandit", first):
                client.send(msgpack.packb(request))
            for _ in range(rng.randrange(20)):
                client.recv()
            daemon.kill()
        daemon.start()
        killed, unbroken = ([[reply.get(name) for name in ("ok", *CHOICE)]
                             for reply in daemon.pipeline(list(requests(model, first)))]
                            for model in ("bandit", "unbroken"))
        assert killed == unbroken
    assert daemon.bits("bandit") == daemon.bits("unbroken") and stats(daemon)["held_rewards"] > 0
    daemon.call("cancel", model="bandit", examples=[{"key": key} for key in range(len(rounds))])
    lifetime, rewarded = stats(daemon)["lifetime"], range(0, len(rounds), 3)
    assert lifetime["examples"] == len({*rewarded, *range(len(rounds) - 50)})
    assert lifetime["mean_reward"] * lifetime["examples"] == pytest.approx(sum(key + 1 for key in rewarded))


def test_estimates_match_their_plain_version(quick):
    rng = random.Random(1)
    decisions = []
    for _ in range(500):
        shares = [rng.random() + 0.01 for _ in range(rng.randint(2, 5))]
        (place,) = rng.choices(range(len(shares)), shares)
        decisions.append({"actions": list(range(len(shares))), "action": place, "reward": 1e6 + rng.gauss(place, 1),
                          "probability": shares[place] / sum(shares)})
    start(quick)
    quick.call("learn", model="bandit", examples=[*decisions, {**OFFER, "action": "a", "reward": 0}])
    (found,) = stats(quick)["estimates"].values()
    weights = {"earned": lambda d: 1, "uniform": lambda d: 1 / len(d["actions"]) / d["probability"],
               "first_action": lambda d: (d["action"] == 0) / d["probability"]}
    for name, weigh in weights.items():
        plain = plain_choosing.estimate(list(map(weigh, decisions)), [d["reward"] for d in decisions])
        assert {key: found[name][key] for key in plain} == pytest.approx(plain, abs=1e-6, rel=0)
    assert (found["examples"], found["uniform"]["verdict"], found["first_action"]["verdict"]) == (
        500, "undecided", "better")


@pytest.mark.accuracy
def test_the_intervals_hold_the_truth_when_the_logged_policy_is_nearly_greedy(quick):
    held = collections.Counter()
    for seed in range(200):
        rng, rounds, decisions, earned = random.Random(-seed), list(tastes(seed, 300)), [], []
        for r in rounds:
            shares = [0.96 if chance > 0.5 else 0.02 for chance in r.chances]
            (place,) = rng.choices(range(3), shares)
            decisions.append({**r.offer, "action": "abc"[place], "reward": r.rewards[place],
                              "probability": shares[place]})
            earned.append(r.chances[place])
        start(quick)
        quick.call("learn", model="bandit", examples=decisions)
        found = stats(quick)["estimates"]["logged"]
        for name, value in bandits.true_values(rounds, earned).items():
            held[name] += bandits.holds(found[name], value)
    assert len(held) == 3 and min(held.values()) >= 0.93 * 200, held


def test_it_says_when_the_data_is_too_thin_and_when_the_model_helps(quick):
    start(quick)
    rounds = tastes(1, 1500, good=0.9, bad=0.1)
    for count, first_key in [(0, 0), (20, 0)]:
        play(quick, itertools.islice(rounds, count), first_key=first_key)
        found = stats(quick)["estimates"]["choices"]
        assert (found["uniform"]["verdict"], found["uniform"]["lower"]) == ("too_thin", None)
        assert "too thin" in found["message"]
    play(quick, rounds, first_key=20)
    assert stats(quick)["estimates"]["choices"]["uniform"]["verdict"] == "better"


def test_a_log_that_never_tried_the_others_says_nothing_of_them(quick):
    start(quick)
    quick.call("learn", model="bandit",
               examples=[{**OFFER, "action": "b", "reward": n % 2, "probability": 1} for n in range(1000)])
    found = stats(quick)["estimates"]["logged"]
    assert found["first_action"] == {"mean": None, "lower": None, "upper": None, "verdict": "too_thin"}
    assert found["uniform"]["verdict"] == "too_thin" and found["uniform"]["upper"] - found["uniform"]["lower"] > 0.66


def test_the_intervals_allow_for_choices_that_still_wait(quick):
    start(quick)
    rounds = list(tastes(1, 400, good=0.2))
    for n, r in enumerate(rounds):
        bandits.choose(quick, r, n)
        if n < 80:
            quick.call("reward", model="bandit", key=n, reward=1 + n % 2)
    found = stats(quick)["estimates"]["choices"]
    assert found["earned"]["mean"] > 1.3 and bandits.holds(found["earned"], found["examples"] * 1.5 / 400)
    assert found["uniform"]["verdict"] == "too_thin" and "most choices still wait" in found["message"]


def test_a_field_of_the_context_that_vanishes_raises_an_alarm(quick):
    start(quick)
    rounds = list(shop(1, 500))
    for r in rounds[300:]:
        del r.offer["x"]["age"]
    play(quick, rounds)
    assert [(alarm["kind"], alarm["field"]) for alarm in stats(quick)["alarms"]] == [("missing", "age")]
