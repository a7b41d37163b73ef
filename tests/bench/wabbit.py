"""Vowpal Wabbit on the wire's examples. It is given raw numbers, one feature a category, and each distinct word."""

import importlib.util
import re

LOGISTIC = "--loss_function logistic"
SETTINGS = ["", LOGISTIC, f"{LOGISTIC} --ftrl", f"{LOGISTIC} --coin"]


def is_installed():
    return importlib.util.find_spec("vowpalwabbit") is not None


def features(example):
    words = sorted(set(re.findall(r"\w+", example.get("text", "").lower())))
    named = [f"{name}_{value}" if isinstance(value, str) else f"{name}:{value}"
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
