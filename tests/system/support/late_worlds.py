"""Simulated traffic whose labels come late, played against a daemon whose clock is moved along: see faults.c."""

import collections
import os

import numpy as np
from harness import RELEASE, raw
from plain_learners import sigmoid
from scipy.optimize import brentq

MINUTE, HOUR, DAY = 60, 3600, 86400
# What was asked in one step: when, and for each row what was served, its true probability, and whether it is marked.
Step = collections.namedtuple("Step", "time served truth marked")


def with_faults(daemon):
    daemon.env = {"LD_PRELOAD": str(RELEASE / "tests/libfaults.so"), "FAULTS": str(daemon.folder),
                  "ASAN_OPTIONS": "verify_asan_link_order=0:exitcode=99"}
    return daemon


def set_clock(daemon, seconds_ahead):
    (daemon.folder / "clock").touch()
    os.truncate(daemon.folder / "clock", int(seconds_ahead))


def as_column(prefix, values):
    return "".join(f"{prefix}{value}\0" for value in values.tolist())


def shift_to(rate, log_odds):
    """What to add to them, so that their mean probability is the rate."""
    return brentq(lambda shift: sigmoid(log_odds + shift).mean() - rate, -20, 20)


class Clicks:
    """Views with 39 categories and a click rate of 0.1. A click comes after about 30 s, and nothing else is told.

    From minute 90 a new ad, which is marked, has a tenth of the views and a rate of 0.27.
    """

    def __init__(self, seed, per_second=10, delay=lambda rng, count: rng.exponential(30, count), spread=0.25):
        """`spread` is that of the categories' effects on the log-odds."""
        self.rng, self.per_second, self.click_delay = np.random.default_rng(seed), per_second, delay
        self.effects = [self.rng.normal(0, spread, size) for size in [30, *self.rng.integers(3, 200, 38)]]
        others = sum(self.rng.choice(own, 20_000) for own in self.effects[1:])
        self.bias = shift_to(0.1, others + self.rng.choice(self.effects[0], 20_000))
        self.effects[0] = np.append(self.effects[0], shift_to(0.27, others) - self.bias)

    def rows(self, time, count):
        cells = [self.rng.integers(0, 30 if k == 0 else len(own), count) for k, own in enumerate(self.effects)]
        is_new = (self.rng.random(count) < 0.1) & (time >= 90 * MINUTE)
        cells[0][is_new] = 30
        truth = sigmoid(self.bias + sum(own[values] for own, values in zip(self.effects, cells)))
        return {f"c{k}": as_column("v", values) for k, values in enumerate(cells)}, truth, is_new

    def delays(self, labels):
        return np.where(labels == 1, self.click_delay(self.rng, len(labels)), np.inf)


class Payments:
    """About one in fifty is fraud, and is charged back in 1 to 7 days. The rest are confirmed on the 7th, or never."""

    def __init__(self, seed, confirms=True, per_day=2400):
        self.rng, self.confirms, self.per_second = np.random.default_rng(seed), confirms, per_day / DAY
        self.shops = self.rng.normal(0, 0.7, 40)

    def rows(self, time, count):
        sizes, shops = self.rng.normal(size=count), self.rng.integers(0, 40, count)
        truth = sigmoid(-4.7 + 1.1 * sizes + self.shops[shops])
        columns = {"amount": raw(80 + 20 * sizes, "<f4"), "shop": as_column("s", shops),
                   "day": raw(np.full(count, 20_000 + time / DAY), "<f4")}
        return columns, truth, truth > 0.1

    def delays(self, labels):
        return np.where(labels == 1, self.rng.uniform(DAY, 7 * DAY, len(labels)), 7 * DAY if self.confirms else np.inf)


def warm_up(daemon, world, count):
    columns, truth, _ = world.rows(-1, count)
    daemon.call("learn", packed={"x": columns, "labels": raw(world.rng.random(count) < truth, "<i4")})


def play(daemon, world, end, step, pause=(0, 0), kills=(), labels_every=None, outage=(0, 0)):
    """Returns the steps, and how many labels were sent.

    In the pause no rows come, though labels do. In the outage no labels come, and they all follow at its end.
    """
    steps, due, keys, sent = [], collections.defaultdict(list), 0, 0
    every = labels_every or step
    for time in range(0, end, step):
        set_clock(daemon, time)
        if time in kills:
            daemon.crash_and_restart()
        if outage[0] <= time < outage[1]:
            due[outage[1]] += due.pop(time, [])
        if labels := sorted(due.pop(time, [])):
            outcomes = daemon.call("label", examples=[{"key": key, "y": y} for _, key, y in labels])["outcomes"]
            sent += outcomes.count("learned")
        if pause[0] <= time < pause[1]:
            continue
        count = round(world.per_second * step)
        columns, truth, marked = world.rows(time, count)
        reply = daemon.call("predict", packed={"x": columns, "keys": list(range(keys, keys + count))})
        steps.append(Step(time, np.array(reply["probabilities"]), truth, marked))
        labels = (world.rng.random(count) < truth).astype(int)
        for key, y, delay in zip(range(keys, keys + count), labels.tolist(), world.delays(labels).tolist()):
            if delay < np.inf:
                due[int(-(-(time + delay) // every)) * every].append((time + delay, key, y))
        keys += count
    return steps, sent


def between(steps, start, end):
    """All the rows of those times, as one step."""
    within = [step for step in steps if start <= step.time < end]
    return Step(start, *(np.concatenate([step[part] for step in within]) for part in (1, 2, 3)))


def ratios(steps, period, start=0):
    """The mean that was served over the true one, for each period that had rows."""
    starts = sorted({start + (step.time - start) // period * period for step in steps if step.time >= start})
    return [float(rows.served.mean() / rows.truth.mean()) for rows in (between(steps, t, t + period) for t in starts)]


def served_for_the_new_ad(steps):
    rows = between(steps, 90 * MINUTE, 100 * MINUTE)
    return float(rows.served[rows.marked].mean())
