"""A model that chooses, as its equations read. Features are vectors, and the crosses are their outer product."""

import math

import numpy as np
import plain_ensemble
from plain_learners import sigmoid

# A family, a rate, a brake, and the prior on the crosses with an action's id.
MEMBERS = [("adaptive", 0.5, 1, 1), ("adaptive", 3, 1, 1), ("steady", 1, 1, 1), ("steady", 8, 1, 1),
           ("annealed", 2, 1, 100), ("annealed", 10, 1, 100), ("annealed", 100, 1, 1), ("annealed", 200, 0.2, 1)]


class Member(plain_ensemble.Member):
    def __init__(self, family, eta, brake, prior, is_specific):
        super().__init__(family, eta, 0, len(is_specific))
        self.brake, self.priors = brake, np.where(is_specific, prior, 1)

    def slope_and_curvature(self, x):
        score = self.theta @ x
        p, if_wrong = sigmoid(score), 1 / (2 + abs(score))
        curvatures = (1 - p) * (p if score > 0 else if_wrong), p * (1 - p if score < 0 else if_wrong)
        return self.target - p, self.target * curvatures[0] + (1 - self.target) * curvatures[1]

    def rates(self, energy, width):
        return super().rates(energy, width * self.priors)


class Centre:
    """Of a number that every example has, and whose values never make a run."""

    def __init__(self):
        self.count = self.mean = self.deviation = 0

    def radius(self):
        return 8 * self.deviation if self.count >= 8 else math.inf

    def note(self, value):
        distance = np.clip(value - self.mean, -self.radius(), self.radius())
        self.count += 1
        self.mean += distance / self.count
        self.deviation += (abs(distance) - self.deviation) / self.count if self.count > 1 else 0

    def apply(self, value):
        radius = np.float32(self.radius())
        return np.float32(np.clip(value - float(np.float32(self.mean)), -radius, radius) if self.count >= 4 else value)


class Chooser:
    """A context has so many numbers, and an action one. Rewards must fill their range within the first period."""

    def __init__(self, width, actions):
        self.actions, self.centres = actions, [Centre() for _ in range(width + 1)]
        is_specific = np.append(np.outer([0, 0, *[1] * actions], [0, *[1] * width]).ravel()[1:], 0)
        self.members = [Member(*kind, is_specific) for kind in MEMBERS]
        self.features = [plain_ensemble.Feature() for _ in is_specific]
        self.tries, self.range = np.zeros(actions), None
        self.t = self.nonzeros = self.bias_energy = self.period_end = 0

    def row(self, context, action, number):
        *context, number = (centre.apply(value) for centre, value in zip(self.centres, [*context, number]))
        crosses = np.outer([1, number, *np.eye(self.actions)[action]], [1, *context]).astype("f4")
        return np.append(crosses.ravel()[1:], 1).astype(float)

    def target(self, reward):
        least, most = self.range or (reward, reward)
        if most > least:
            reward = np.clip(reward, 2 * least - most, 2 * most - least)
        self.range = least, most = min(least, reward), max(most, reward)
        return (reward - least) / (most - least) if most > least else None

    def learn(self, context, action, number, reward):
        for centre, value in zip(self.centres, [*context, number]):
            centre.note(value)
        if (y := self.target(reward)) is None:
            return
        x = self.row(context, action, number)
        t = self.t = self.t + 1
        self.mean, self.variance = (self.mean, self.variance) if t > 1 else (y, 0.25)
        self.variance = (self.variance + (y - self.mean) ** 2 / (t + 1)) * t / (t + 1)
        self.mean += (y - self.mean) / (t + 1)
        self.tries[action] += 1
        self.nonzeros += np.count_nonzero(x)
        if t > self.period_end:
            self.period_end = t + t / 8 - 1
            for m in self.members:
                m.remember()
        for m in self.members:
            m.target = y
            m.loss = (m.loss + (y - sigmoid(m.old_theta @ x)) ** 2) * (1 - 1 / min(1000, t / 2 + 10))
        error = np.mean([m.slope_and_curvature(x)[0] ** 2 for m in self.members])
        self.bias_energy += error
        x, *moments, is_fresh = plain_ensemble.standardise(x, t, self.features, self.members, error, self.bias_energy)
        self.period_end = t if is_fresh else self.period_end
        for m in self.members:
            m.learn(x, 1, *moments, self.nonzeros / t, error)

    def appraise(self, context, numbers):
        """Each action's expected reward and probability."""
        theta, k = min(self.members, key=lambda m: m.loss).theta, self.actions
        shares = sigmoid(np.array([theta @ self.row(context, action, numbers[action]) for action in range(k)]))
        best, sharpness = np.argmax(shares), 30 * math.sqrt(self.t / k)
        gaps = (shares[best] - shares) / math.sqrt(self.variance)
        own_sharpness = np.where(self.tries < self.tries[best], np.minimum(sharpness, 5 * (self.tries + 1)), sharpness)
        p = 1 / (k * (1 + sharpness * gaps))
        gains = 1 / (k * (1 + own_sharpness * gaps)) - p
        p = np.maximum(p + gains * 0.1 / max(gains.sum(), 0.1), [max(0.005, 0.01 / k), *[0.01 / k] * (k - 1)])
        p[best] += 1 - p.sum()
        return self.range[0] + (self.range[1] - self.range[0]) * shares, p


def estimate(weights, rewards):
    """The mean of a policy with those weights, and the ends of its interval."""
    w, r = np.array(weights, float), np.array(rewards, float)
    mean, n = w @ r / w.sum(), len(w)
    missing = max(n - w.sum() - 2.2 * math.sqrt(n * w.var()), 0) / n

    def reach(room):
        chance = 2.2 * math.sqrt(np.sum((w * (r - mean)) ** 2) + (w.max() * room) ** 2) / w.sum()
        return min(missing * room + (1 - missing) * chance, room)

    return {"mean": mean, "lower": mean - reach(mean - r.min()), "upper": mean + reach(r.max() - mean)}
