"""The learners of numbers as their equations read, on dense rows whose last feature is the bias's 1.

Each takes a row, a target in the model's units, a weight and what is known of the targets, and keeps its served
weights in `theta`.
"""

from collections import Counter

import numpy as np
import plain_ensemble


class Pa:
    def __init__(self, size, c=0.1, epsilon=0.05):
        self.theta, self.c, self.epsilon = np.zeros(size), c, epsilon

    def learn(self, x, y, w, targets):
        residual = y - self.theta @ x
        loss = max(abs(residual) - self.epsilon * targets.spread, 0)
        self.theta += np.sign(residual) * min(w * self.c * targets.spread, loss / (x @ x)) * x


class Pegasos:
    def __init__(self, size, epsilon=0.05, **settings):
        self.theta, self.epsilon, self.penalty, self.t = np.zeros(size), epsilon, settings["lambda"], 0

    def learn(self, x, y, w, targets):
        self.t += 1
        eta, residual = self.t**-0.5, y - self.theta @ x
        loss = max(abs(residual) - self.epsilon * targets.spread, 0)
        self.theta[:-1] *= 1 - eta * self.penalty
        self.theta += np.sign(residual) * min(eta * w * targets.spread, loss / (x @ x)) * x


class Member(plain_ensemble.Member):
    def __init__(self, size, family, eta, brake=1, penalty=0, chase=0):
        super().__init__(family, eta, penalty, size)
        self.brake, self.chase = brake, chase

    def slope_and_curvature(self, x):
        return self.target - self.theta @ x, 1

    def rates(self, energy, width):
        rates = super().rates(energy, width)
        rates[-1] += self.chase
        return rates


class Auto:
    def __init__(self, size, label_delay=1024):
        self.members = [Member(size, "adaptive", 1), Member(size, "adaptive", 0.01, chase=4),
                        Member(size, "steady", 0.02), Member(size, "steady", 0.3), Member(size, "annealed", 1),
                        Member(size, "annealed", 3, 0.25), Member(size, "annealed", 10, 0.05),
                        Member(size, "annealed", 3, penalty=0.2)]
        self.features, self.label_delay = [plain_ensemble.Feature() for _ in range(size)], label_delay
        self.t = self.total_weight = self.nonzeros = self.period_end = self.recent_weight = 0
        self.theta = self.leader().theta

    def leader(self):
        return min(self.members, key=lambda m: m.loss)

    def hold_contest(self, x, y, importance, targets):
        usual = (self.leader().loss / self.recent_weight) ** 0.5 if self.recent_weight else 0
        kept = 1 - 1 / min(2000, self.t / 2 + 10)
        self.recent_weight = kept * (self.recent_weight + importance)
        largest = abs(y - targets.mean) + 10 * (usual + 1e-4 * targets.spread)
        for m in self.members:
            m.loss = kept * (m.loss + importance * min(abs(m.old_theta @ x - y), largest) ** 2)

    def learn(self, x, y, w, targets):
        t = self.t = self.t + 1
        self.total_weight += w
        self.nonzeros += np.count_nonzero(x)
        if t > self.period_end:
            self.period_end = t + min(t / 8, self.label_delay) - 1
            for m in self.members:
                m.remember()
        self.judged = self.leader().old_theta @ x
        self.hold_contest(x, y, w * t / self.total_weight, targets)
        x, *moments, is_fresh = plain_ensemble.standardise(x, t, self.features, self.members, w, self.total_weight)
        self.period_end = t if is_fresh else self.period_end
        for m in self.members:
            m.target = y
            m.learn(x, w, *moments, self.nonzeros / t, w)
        self.theta = self.leader().theta


def lower_median(values):
    return sorted(values)[(len(values) - 1) // 2] if values else 0


class Targets:
    """The units, and the range of the targets that are believed."""

    def __init__(self):
        self.first = Counter()
        self.centre = self.unit = self.least = self.most = self.leeway = self.count = self.mean = self.variance = 0

    def review_first(self):
        median = lower_median(list(self.first.elements()))
        distance = lower_median([abs(y - median) for y in self.first.elements() if y != median])
        if self.unit > 8 * distance or distance > 8 * self.unit or abs(self.centre - median) > 8 * distance:
            self.centre, self.unit, self.mean, self.variance = median, distance, 0, float(distance > 0)
        sane = [y for y in self.first if abs(y - median) <= 30 * distance]
        self.least, self.most = min(sane), max(sane)

    @property
    def spread(self):
        return self.variance**0.5

    def in_units(self, y):
        return (y - self.centre) / (self.unit or 1)

    def believes(self, y):
        if len(self.first) < 16:
            self.first[y] += 1
            if self.first[y] == 1:
                self.review_first()
        margin = (1 + self.leeway) * (self.most - self.least)
        if not self.least - margin <= y <= self.most + margin:
            self.leeway = 3 * (1 + self.leeway) - 1
            return False
        self.leeway, self.count = 0.998 * self.leeway, self.count + 1
        self.least, self.most = min(self.least, y), max(self.most, y)
        rate, distance = 1 / min(self.count, 1000), self.in_units(y) - self.mean
        self.mean, self.variance = self.mean + rate * distance, (1 - rate) * (self.variance + rate * distance**2)
        return True

    def value(self, score):
        width = self.most - self.least
        value, fallback = (self.centre + (self.unit or 1) * number for number in (score, self.mean))
        return np.where((self.least - 3 * width <= value) & (value <= self.most + 3 * width), value, fallback)[()]


class Regression:
    """A learner with its targets' units and its interval."""

    def __init__(self, learner, interval=0.9):
        self.learner, self.targets, self.alpha = learner, Targets(), 1 - interval
        self.radius = self.expected = self.excess = 0

    def predict(self, x):
        return self.targets.value(x @ self.learner.theta)

    def note_error(self, error):
        if self.radius == 0:
            self.radius = error
            return
        surprise = (error > self.radius) - self.alpha
        self.expected += self.alpha
        self.radius *= np.exp(np.clip(1 / self.expected, 0.005, 1) * surprise)
        recent = np.clip(1000 * self.alpha, 10, 100)
        self.excess = (1 - self.alpha / recent) * self.excess + surprise
        if abs(self.excess) > 3 * np.sqrt(recent / 2 * (1 - self.alpha)):
            self.expected, self.excess = min(self.expected / 4, recent / 10), 0

    def learn(self, x, y, w):
        targets = self.targets
        error, had_units = abs(y - self.predict(x)), targets.unit > 0
        if targets.believes(y):
            self.learner.learn(x, targets.in_units(y), w, targets)
        if had_units:
            self.note_error(min(error, 7 * (targets.most - targets.least)))
