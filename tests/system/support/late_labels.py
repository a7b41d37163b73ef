"""Streams whose labels do not come at once. Each function returns what was served for every example."""

import numpy as np
from harness import wait_for
from late_worlds import set_clock

ASKED_AT_ONCE = 50


def question(example):
    return {key: value for key, value in example.items() if key != "y"}


def last_quarter_log_loss(examples, probabilities):
    start = len(examples) * 3 // 4
    positive = np.array([example["y"] == 1 for example in examples[start:]])
    served = np.array(probabilities[start:])
    return -np.log(np.where(positive, served, 1 - served)).mean()


def in_clumps(examples, every, predict, learn):
    """Positives are learned at once, and negatives at each `every`th row. With None, all keep their order."""
    served, held = [], []
    for start in range(0, len(examples), ASKED_AT_ONCE):
        asked = examples[start:start + ASKED_AT_ONCE]
        served += predict(asked)
        learn([example for example in asked if every is None or example["y"] == 1])
        held += [example for example in asked if every is not None and example["y"] != 1]
        if held and (start + ASKED_AT_ONCE) % every == 0:
            learn(held)
            held = []
    return served


def clumps_through_learn(daemon, model, examples, every):
    def predict(asked):
        return daemon.call("predict", model=model, examples=[question(e) for e in asked])["probabilities"]

    return in_clumps(examples, every, predict, lambda known: daemon.call("learn", model=model, examples=known))


def ask_with_keys(daemon, model, examples, start, labelled):
    """Predicts the next few examples under their row numbers, and sends the labels that are in `labelled`."""
    asked = list(enumerate(examples[start:start + ASKED_AT_ONCE], start))
    reply = daemon.call("predict", model=model, examples=[{**question(e), "key": key} for key, e in asked])
    daemon.call("label", model=model, examples=[{"key": key, "y": e["y"]} for key, e in asked if e["y"] in labelled])
    return reply["probabilities"]


def clumps_through_keys(daemon, model, examples, every):
    """As in_clumps(), but nobody sends the negatives: the stream waits while their keys expire."""
    served = []
    for start in range(0, len(examples), ASKED_AT_ONCE):
        served += ask_with_keys(daemon, model, examples, start, (0, 1) if every is None else (1,))
        if every is not None and len(served) % every == 0:
            wait_for(lambda: daemon.call("stats", model=model)["keys"]["waiting"] == 0)
    return served


def clicks_through_keys(daemon, examples, seconds_a_row):
    """Only positives are sent, while the daemon's clock is moved along."""
    served = []
    for start in range(0, len(examples), ASKED_AT_ONCE):
        set_clock(daemon, start * seconds_a_row)
        served += ask_with_keys(daemon, "default", examples, start, (1,))
    return served


def rows_late(examples, delay, predict, learn):
    """Each example is learned after `delay` more have been predicted."""
    served = []
    for i, example in enumerate(examples):
        served.append(predict(example))
        if i >= delay:
            learn(examples[i - delay])
    return served
