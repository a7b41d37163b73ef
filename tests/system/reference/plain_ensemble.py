"""What `auto` for numbers and for rewards share, as the equations read.

It goes one number at a time, on dense rows whose last feature is the bias's 1.
"""

import numpy as np
from plain_learners import small_run_length


def as_stored(number):
    return float(np.float32(number))


class Feature:
    def __init__(self):
        self.count = self.mean = self.variance = self.gap = self.outliers = self.energy = self.last_seen = 0

    def scale(self, share):
        centre = share * self.mean if self.variance > 0 else 0
        return centre, self.variance + (self.mean - centre) ** 2 + 2**-26 * self.mean**2

    def follow_outliers(self, x, centre, variance):
        def is_smaller_by(ratio):
            return (ratio * (x - centre)) ** 2 < variance or (ratio * x) ** 2 < self.variance + self.mean**2

        if self.count > 1 and (x - centre) ** 2 > 36 * variance:
            self.outliers = max(self.outliers, 0) + 2
        elif is_smaller_by(3):
            self.outliers = min(self.outliers, 0) - (8 if is_smaller_by(100) else 1)
        else:
            self.outliers = max(self.outliers - 1, 0)

    def meet(self, x, t, error):
        """Takes in a value. Returns the share of the weights to keep, and the centre at which they were right."""
        self.count += 1
        gap = self.gap + (t - self.last_seen - self.gap) / self.count
        share = gap**-8 * (1 - 1 / self.count)
        kept, (old_centre, variance) = 1, self.scale(share)
        self.follow_outliers(x, old_centre, variance)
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
    """A subclass gives it slope_and_curvature(), of its loss."""

    def __init__(self, family, eta, penalty, size):
        self.family, self.eta, self.penalty, self.brake = family, eta, penalty, 1 + penalty
        self.theta, self.loss = np.zeros(size), 0

    def remember(self):
        self.old_theta = np.append(self.theta[:-1].astype("f4"), self.theta[-1])

    def rates(self, energy, width):
        bias = np.arange(len(energy)) == len(energy) - 1
        if self.family == "adaptive":
            return (1 + bias) * self.eta / np.sqrt(width * (energy + 0.1))
        if self.family == "steady":
            return (1 + bias) * self.eta / width
        return 1 / (width / self.eta + np.where(bias, 1, self.brake) * energy)

    def learn(self, x, w, centre, variance, energy, width, error):
        direction = self.rates(energy, width) * (x - centre) / variance
        slope, curvature = self.slope_and_curvature(x)
        change = direction * w * slope / (1 + w * curvature * (direction @ (x - centre)))
        change[:-1] -= (self.penalty * error * (x - centre) * direction * self.theta)[:-1]
        change[-1] -= change @ centre
        self.theta += change


def standardise(x, t, features, members, error, bias_energy):
    """Returns each feature's value, centre, variance and energy, and whether one has started afresh."""
    x, centre, variance, energy = x.copy(), np.zeros(len(x)), np.ones(len(x)), np.full(len(x), float(bias_energy))
    is_fresh = False
    for j in np.flatnonzero(x[:-1]):
        kept, old_centre = features[j].meet(x[j], t, error)
        x[j], centre[j], variance[j], energy[j] = features[j].learned
        for m in members:
            m.theta[[j, -1]] += (1 - kept) * m.theta[j] * np.array([-1, old_centre])
        is_fresh |= not kept
    return x, centre, variance, energy, is_fresh
