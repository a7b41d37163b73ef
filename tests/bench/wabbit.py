"""Vowpal Wabbit on the wire's examples. It is given raw numbers, one feature a category, and each distinct word."""

import collections
import importlib.util
import random
import re

from bandits import arrival

LOGISTIC = "--loss_function logistic"
SETTINGS = ["", LOGISTIC, f"{LOGISTIC} --ftrl", f"{LOGISTIC} --coin"]
EXPLORERS = ["", "--epsilon 0.02", "--squarecb", "--bag 4", "--cover 3", "--softmax --lambda 50"]


def is_installed():
    return importlib.util.find_spec("vowpalwabbit") is not None


def features(example):
    words = sorted(set(re.findall(r"\w+", example.get("text", "").lower())))
    named = [re.sub(r"[\s:|]", "_", f"{name}_{value}") if isinstance(value, str) else f"{name}:{value}"
             for name, value in example.get("x", {}).items()]
    return " ".join(named + [f"w{word}" for word in words])


class Wabbit:
    def __init__(self, setting, classes):
        from vowpalwabbit import Workspace
        self.classes = classes
        self.binary = len(classes) == 2
        self.workspace = Workspace(f"--quiet -b 22 {setting} " + ("" if self.binary else f"--oaa {len(classes)}"))

    def learn(self, examples):
        for example in examples:
            place = self.classes.index(example["y"])
            self.workspace.learn(f"{2 * place - 1 if self.binary else place + 1} | {features(example)}")

    def scores(self, examples):
        """For more than two classes, the number of the class that wins."""
        return [self.workspace.predict(f"| {features(example)}") for example in examples]

    def labels(self, examples):
        return [self.classes[int(score > 0) if self.binary else score - 1] for score in self.scores(examples)]


def regression_settings(spread):
    """Ten to choose from in hindsight. Half have a rate that is scaled to the targets' standard deviation."""
    return ["", "--coin", "--ftrl", "-l 10", "-l 100", *(f"-l {share * spread}" for share in (0.1, 0.3, 1, 3, 10))]


def predict_numbers(setting, examples, delay):
    """What it answers for each example, when it has learned those that came more than `delay` before."""
    from vowpalwabbit import Workspace
    workspace, served = Workspace(f"--quiet -b 22 {setting}"), []
    lines = [features(example) for example in examples]
    for i, line in enumerate(lines):
        served.append(workspace.predict(f"| {line}"))
        if i >= delay:
            workspace.learn(f"{examples[i - delay]['y']} | {lines[i - delay]}")
    workspace.finish()
    return served


def bandit_lines(offer, label=(None, "")):
    """`label` is the place of the action that was taken, and what its line starts with."""
    actions = [action if isinstance(action, dict) else {"id": action} for action in offer["actions"]]
    return [f"shared |s {features(offer)}",
            *(f"{label[1] if place == label[0] else ''} |a id_{action['id']} {features(action)}"
              for place, action in enumerate(actions))]


def play(explorer, seed, rounds, delay=lambda reward: 0, every=1):
    """As bandits.play(), with the context crossed with the actions. A cost is a reward's negative."""
    from vowpalwabbit import Workspace
    workspace, rng = Workspace(f"--quiet -b 22 --cb_explore_adf -q sa {explorer}"), random.Random(seed)
    expected, due = [], collections.defaultdict(list)
    for now, r in enumerate(rounds):
        probabilities = workspace.predict(bandit_lines(r.offer))
        (place,) = rng.choices(range(len(probabilities)), probabilities)
        expected.append(r.chances[place])
        label = f"0:{-r.rewards[place]}:{probabilities[place]}"
        due[arrival(now, delay(r.rewards[place]), every)].append(bandit_lines(r.offer, (place, label)))
        for lines in due.pop(now, ()):
            workspace.learn(lines)
    workspace.finish()
    return expected
