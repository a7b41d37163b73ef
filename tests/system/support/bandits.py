"""Simulated worlds for a model that chooses, and ways to play them.

A round has the fields of a `choose`, and for each action its expected reward and the reward that it would get.
"""

import collections
import math
import random
import statistics

import numpy as np

Round = collections.namedtuple("Round", "offer chances rewards")
SEGMENTS = ["a", "b", "c"]


def ids_of(offer):
    return [action["id"] if isinstance(action, dict) else action for action in offer["actions"]]


def clicked(offer, chances, luck):
    return Round(offer, chances, [int(luck < chance) for chance in chances])


def arms(seed, count, chances_at):
    """`chances_at` takes the round's number and its segment, and gives each action's id with its chance of a click."""
    rng = random.Random(seed)
    for now in range(count):
        segment = rng.choice(SEGMENTS)
        chances = chances_at(now, segment)
        yield clicked({"x": {"segment": segment}, "actions": list(chances)}, list(chances.values()), rng.random())


def tastes(seed, count, good=0.7, bad=0.2):
    """Each segment likes the action of its own name, so nothing can be gained without the context."""
    return arms(seed, count, lambda _, segment: {name: good if name == segment else bad for name in SEGMENTS})


def shop(seed, count, turnover=200):
    """Products come and go. A click depends on the visitor's age and segment, the price, the kind and the product."""
    rng = random.Random(seed)
    liking = {(segment, kind): rng.gauss(0, 0.8) for segment in SEGMENTS for kind in range(4)}
    products = [(rng.randrange(4), rng.uniform(10, 90), rng.gauss(0, 0.4)) for _ in range(count // turnover + 10)]
    for now in range(count):
        segment, age = rng.choice(SEGMENTS), rng.randrange(18, 80)
        shown = rng.sample(range(now // turnover, now // turnover + 10), 6)
        actions = [{"id": f"p{n}", "x": {"kind": f"k{products[n][0]}", "price": products[n][1]}} for n in shown]
        odds = [-2.5 + liking[segment, kind] + quality + (price - 50) * (age - 49) / 800
                for kind, price, quality in (products[n] for n in shown)]
        yield clicked({"x": {"segment": segment, "age": age}, "actions": actions},
                      [1 / (1 + math.exp(-z)) for z in odds], rng.random())


def from_classes(examples):
    """A class is an action, and the right one earns 1."""
    actions = sorted({example["y"] for example in examples})
    for place in np.random.default_rng(0).permutation(len(examples)):
        context = dict(examples[place])
        right = context.pop("y")
        rewards = [int(action == right) for action in actions]
        yield Round({**context, "actions": actions}, rewards, rewards)


def from_news(rounds):
    for context, articles, chances, luck in rounds:
        actions = [{"id": article["id"], "x": {name: value for name, value in article.items() if name != "id"}}
                   for article in articles]
        yield clicked({"x": context, "actions": actions}, chances, luck)


def with_rewards(rounds, change):
    return (r._replace(rewards=[change(reward) for reward in r.rewards]) for r in rounds)


def start(daemon, model="bandit", **settings):
    daemon.ask("drop", model=model)
    daemon.call("create", model=model, task="choose", **settings)


def choose(daemon, r, key, model="bandit"):
    """The place of the chosen action."""
    return ids_of(r.offer).index(daemon.call("choose", model=model, key=key, wait=False, **r.offer)["action"])


def arrival(now, wait, every):
    """Rewards that are late go together, at the next multiple of `every` rounds."""
    return math.ceil((now + wait) / every) * every if wait else now


def play(daemon, rounds, delay=lambda reward: 0, every=1, model="bandit", first_key=0):
    """The expected reward of each choice. A reward is sent `delay` rounds later, or never if that is None."""
    expected, due = [], collections.defaultdict(list)
    for now, r in enumerate(rounds, first_key):
        place = choose(daemon, r, now, model)
        expected.append(r.chances[place])
        if (wait := delay(r.rewards[place])) is not None:
            due[arrival(now, wait, every)].append({"key": now, "reward": r.rewards[place]})
        if now in due:
            daemon.call("reward", model=model, examples=due.pop(now))
    return expected


def misses_late(rounds):
    return lambda reward: 0 if reward else rounds


def logged(rounds, seed=0):
    """The decisions of a policy that chooses uniformly."""
    rng = random.Random(seed)
    for r in rounds:
        place = rng.randrange(len(r.rewards))
        yield {**r.offer, "action": ids_of(r.offer)[place], "reward": r.rewards[place],
               "probability": 1 / len(r.rewards)}


def true_values(rounds, expected):
    return {"earned": statistics.mean(expected), "uniform": statistics.mean(sum(r.chances) / len(r.chances)
                                                                            for r in rounds),
            "first_action": statistics.mean(r.chances[0] for r in rounds)}


def holds(estimate, value):
    return estimate["lower"] is not None and estimate["lower"] <= value <= estimate["upper"]
