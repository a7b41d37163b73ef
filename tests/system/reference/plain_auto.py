"""`auto` as its equations read, one number at a time, on dense rows whose last feature is the bias's 1."""

from collections import Counter

import numpy as np
from plain_learners import sigmoid, small_run_length, with_limited_weights

MEMBERS = [("adaptive", 0.5, 0), ("adaptive", 4, 0), ("steady", 0.5, 0), ("steady", 8, 0),
           ("annealed", 12, 0), ("annealed", 200, 1), ("margin", 100, 0), ("margin", 50, 0.3)]


def as_stored(number):
    return float(np.float32(number))


class Feature:
    def __init__(self):
        self.count = self.mean = self.variance = self.gap = self.outliers = self.energy = self.last_seen = 0

    def scale(self, share):
        centre = share * self.mean if self.variance > 0 else 0
        return centre, self.variance + (self.mean - centre) ** 2 + 2**-26 * self.mean**2

    def follow_outliers(self, x, centre, variance, label_share):
        def is_smaller_by(ratio):
            return (ratio * (x - centre)) ** 2 < variance or (ratio * x) ** 2 < self.variance + self.mean**2

        if self.count > 1 and (x - centre) ** 2 > 36 * variance:
            step = 2 if label_share >= 0.5 else np.floor(1 - 0.5 / label_share)
            self.outliers = max(max(self.outliers, 0) + step, 0)
        elif is_smaller_by(3):
            self.outliers = min(self.outliers, 0) - (8 if is_smaller_by(100) else 1)
        else:
            self.outliers = max(self.outliers - 1, 0)

    def meet(self, x, t, error, label_share):
        """Takes in a value. Returns the share of the weights to keep, and the centre at which they were right."""
        self.count += 1
        gap = self.gap + (t - self.last_seen - self.gap) / self.count
        share = gap**-8 * (1 - 1 / self.count)
        kept, (old_centre, variance) = 1, self.scale(share)
        self.follow_outliers(x, old_centre, variance, label_share)
        if self.outliers >= 64 or -self.outliers >= small_run_length(t / gap):
            kept, old_centre = self.outliers < 0, self.mean / gap
            self.count, self.mean, self.variance, self.outliers, self.energy = 1, 0, 0, 0, 0
        elif self.count > 1 and (x - old_centre) ** 2 > 900 * variance:
            x = old_centre + np.sign(x - old_centre) * 30 * variance**0.5
            self.outliers = max(self.outliers, 4)

        if self.count <= 100 or self.outliers <= 3:
            self.variance = (1 - 1 / self.count) * (self.variance + (x - self.mean) ** 2 / self.count)
            self.mean += (x - self.mean) / self.count
        centre, new_variance = self.scale(share)
        if 1 < self.count <= 100 and new_variance > 1.5 * variance:
            kept = (variance / new_variance) ** 0.5
        energy = self.energy + error * (x - centre) ** 2 / new_variance
        self.learned = x, centre, new_variance, energy
        self.gap, self.energy, self.last_seen = as_stored(gap), as_stored(energy), t
        return kept, old_centre


class Member:
    def __init__(self, family, eta, penalty, size):
        self.family, self.eta, self.penalty, self.brake = family, eta, penalty, 1 + penalty
        self.theta, self.stretch, self.loss = np.zeros(size), 2 if family == "margin" else 1, 0

    def remember(self):
        self.old_theta = np.append(self.theta[:-1].astype("f4"), self.theta[-1])

    def judge(self, x, y, importance, rate):
        margin = y * (self.old_theta @ x)
        miss = sigmoid(-self.stretch * margin)
        pull = miss * np.clip(max(self.stretch, 0.3) * margin, -4, 4)
        self.stretch = np.clip(self.stretch * (1 + rate * pull), 0.01, 10)
        self.loss += importance * miss**2

    def slope_and_curvature(self, x, y):
        margin = y * (self.theta @ x)
        if self.family == "margin":
            return np.clip(1 - margin / 2, 0, 1000) / 2, 0.25
        slope = sigmoid(-margin)
        return slope, slope * (1 - slope) if margin > 0 else slope / (2 + min(-margin, 1000))

    def rates(self, energy, width):
        bias = np.arange(len(energy)) == len(energy) - 1
        if self.family == "adaptive":
            return (1 + bias) * self.eta / np.sqrt(width * (energy + 0.1))
        if self.family == "steady":
            return (1 + bias) * self.eta / width
        return 1 / (width / self.eta + np.where(bias, 1, self.brake) * energy)

    def learn(self, x, y, w, centre, variance, energy, width, error):
        direction = self.rates(energy, width) * (x - centre) / variance
        slope, curvature = self.slope_and_curvature(x, y)
        change = direction * w * y * slope / (1 + w * curvature * (direction @ (x - centre)))
        change[:-1] -= (self.penalty * error * (x - centre) * direction * self.theta)[:-1]
        change[-1] -= change @ centre
        self.theta += change


def hold_contest(members, x, y, importance):
    before = np.mean([m.loss for m in members])
    for m in members:
        m.judge(x, y, importance, min(0.1, importance * 0.25 / (before + 8)))
    fading = 1 + (np.mean([m.loss for m in members]) - before) / 200
    for m in members:
        m.loss /= fading


def standardise(x, t, features, members, error, bias_energy, label_share):
    """Returns each feature's value, centre, variance and energy, and whether one has started afresh."""
    x, centre, variance, energy = x.copy(), np.zeros(len(x)), np.ones(len(x)), np.full(len(x), float(bias_energy))
    is_fresh = False
    for j in np.flatnonzero(x[:-1]):
        kept, old_centre = features[j].meet(x[j], t, error, label_share)
        x[j], centre[j], variance[j], energy[j] = features[j].learned
        for m in members:
            m.theta[[j, -1]] += (1 - kept) * m.theta[j] * np.array([-1, old_centre])
        is_fresh |= not kept
    return x, centre, variance, energy, is_fresh


def auto(examples, theta, label_delay=1024, judged=None):
    """Starts from the zeros in `theta`, and yields the served weights after each example.

    `judged` is a list, to which it adds the score by which the serving member is judged.
    """
    size = len(theta)
    members = [Member(*kind, size) for kind in MEMBERS]
    features = [Feature() for _ in theta]
    total_weight = nonzeros = bias_energy = period_end = 0
    labels = Counter()
    for t, (x, y, w) in enumerate(with_limited_weights(examples), 1):
        total_weight, nonzeros = total_weight + w, nonzeros + np.count_nonzero(x)
        labels[y] += 1
        if t > period_end:
            period_end = t + min(t / 8, label_delay) - 1
            for m in members:
                m.remember()
        if judged is not None:
            leader = min(members, key=lambda m: m.loss)
            judged.append(leader.stretch * leader.old_theta @ x)
        hold_contest(members, x, y, w * t / total_weight)

        error = w * np.mean([min(1, m.slope_and_curvature(x, y)[0] ** 2) for m in members])
        bias_energy += error
        x, centre, variance, energy, is_fresh = standardise(x, t, features, members, error, bias_energy, labels[y] / t)
        period_end = t if is_fresh else period_end
        for m in members:
            m.learn(x, y, w, centre, variance, energy, nonzeros / t, error)
        leader = min(members, key=lambda m: m.loss)
        yield leader.stretch * leader.theta
