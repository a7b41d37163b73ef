"""`auto` for listed classes as its equations read, in float64 and on dense rows whose last feature is the bias's 1.

Weights have three axes: the member, the feature and the output. Rows have at most 256 features.
"""

import numpy as np
from plain_learners import sigmoid, small_run_length

ANNEALED, MARGIN, STEADY = range(3)
BLOCK = 8


def softmax(scores):
    odds = np.exp(scores - scores.max())
    return odds / odds.sum()


def hinge_slopes(signs, scores):
    return signs * np.clip(0.5 - signs * scores / 4, 0, 500)


def is_drawn(t, multiplier, one_in):
    return t * multiplier % 2**32 * one_in < 2**32


class Feature:
    """The moments of the values that are not 0, and the centre and scale that follow from them."""

    def __init__(self):
        self.count = self.gap = self.last_seen = self.centre = 0
        self.scale, self.is_patchy = 1, False

    def start(self, x):
        self.count, self.mean, self.deviation, self.run, self.centre, self.scale = 1, x, 0, 0, 0, abs(x)

    def find_scale(self):
        is_centred = self.deviation > 0 and self.gap < 2
        presence = 1 / self.gap if is_centred else 1
        self.centre = presence * self.mean * (1 - 1 / self.count) if is_centred else 0
        self.scale = np.sqrt(presence * (self.deviation**2 + (self.mean - self.centre) ** 2)
                             + (1 - presence) * self.centre**2 + 2**-26 * self.mean**2)

    def run_after(self, x, is_large, rarity):
        """Large outliers count up, and small ones down."""
        def is_nearer_by(times):
            return (times * abs(x) < np.hypot(self.deviation, self.mean)
                    or self.centre != 0 and times * abs(x - self.mean) < self.deviation)

        if is_large:
            return max(max(self.run, 0) + (2 if rarity <= 1 else 1 - rarity), 0)
        if is_nearer_by(3):
            return min(self.run, 0) - (8 if is_nearer_by(100) else 1)
        return max(self.run - 1, 0)

    def take_in(self, x, absence, rate):
        self.gap += rate * (absence - self.gap)
        if self.count <= 48 or self.run < 4:
            self.deviation = np.sqrt((1 - rate) * (self.deviation**2 + rate * (x - self.mean) ** 2))
            self.mean += rate * (x - self.mean)

    def meet(self, x, t, rarity):
        """Returns the value to learn, the share of the weights to keep, where they were right, and if it is afresh."""
        absence, self.last_seen = t - self.last_seen, t
        if self.count == 0:
            self.start(x)
        sampling = min(max(t / 1024, 1), 256)
        centre, scale, is_young = self.centre, self.scale, self.count < 32
        is_counted, is_large = is_young or is_drawn(t, 0x9E3779B9, sampling), abs(x - centre) > 6 * scale
        if (self.deviation == 0 and x == self.mean) or not (is_counted or is_large or self.run):
            return x, 1, centre, False

        self.gap = self.gap or absence
        run = self.run_after(x, is_large, rarity)
        if run >= 64 or -run >= small_run_length(t / self.gap):
            centre = self.mean / self.gap
            self.start(x)
            return x, float(run < 0), centre, True

        tame = min(max(x, centre - 30 * scale), centre + 30 * scale)
        self.run = int(run if tame == x else max(run, 4))
        if is_counted or is_large:
            self.count = min(self.count + is_counted, 4096)
            self.take_in(tame, absence, 1 / (self.count * (sampling if is_large and not is_young else 1)))
        self.find_scale()
        self.is_patchy |= self.centre != 0 and self.gap != 1
        return tame, scale / self.scale if self.count <= 256 and self.scale > 1.25 * scale else 1, centre, False

    def is_learned_as_zero(self, t):
        """Call it for each row. A centred feature that some rows lack is, until it has been gone for long."""
        if self.is_patchy and self.centre != 0 and t - self.last_seen > 32:
            self.gap = 32
            self.find_scale()
        self.is_patchy &= self.centre != 0
        return self.is_patchy and self.last_seen < t


class Contest:
    def __init__(self, stretches, shares, handicaps, memory, stretch_rate):
        self.stretches, self.shares, self.handicaps = np.array([stretches, shares, handicaps], float)
        self.losses, self.memory, self.stretch_rate = np.zeros(len(shares)), memory, stretch_rate

    def judge(self, losses, pulls, importance):
        self.stretches *= 1 + min(importance * self.stretch_rate / (self.losses.mean() + 8), 0.1) * pulls
        self.stretches = np.clip(self.stretches, 0.01, 10)
        self.losses = (self.losses + importance * losses) / (1 + importance * losses.mean() / self.memory)
        shares = softmax(-2 * self.losses - self.handicaps) * np.minimum(self.stretches / 0.2, 1)**2
        shares[shares <= shares.max() / 16] = 0
        self.shares = shares / shares.sum()


class Members:
    """What is the same for any number of classes. A subclass has the constants, the losses and the judging."""

    def __init__(self, size, classes, outputs, label_delay):
        self.theta, self.old_theta = np.zeros((2, len(self.ETAS), size, outputs))
        self.energies, self.features = np.zeros((size, outputs)), [Feature() for _ in range(size - 1)]
        self.examples, self.label_delay = np.zeros(classes), label_delay
        self.t = self.nonzeros = self.total_weight = self.period_start = self.period_end = self.offset = 0
        self.heaviest = 1

        is_bias = np.arange(size) == size - 1
        self.paddings = np.outer(self.PADDINGS, ~is_bias)[..., None]
        self.brakes = (np.outer(self.BRAKES, ~is_bias) + np.outer(self.BIAS_BRAKES, is_bias))[..., None]

    def weights(self):
        """Those that serve, with a row for each feature and a column for each output."""
        served = np.einsum("m,mfo->fo", self.factors(), self.theta)
        served[-1] += self.offset
        return served

    def count(self, x, label, w):
        self.t += 1
        self.nonzeros += np.count_nonzero(x)
        self.total_weight += w
        self.examples[label] += 1
        if self.t > self.period_end:
            self.period_start, self.period_end = self.t, self.t + min(self.t / 8, self.label_delay) - 1
            self.old_theta[:, -1], self.first_label = self.theta[:, -1], label

    def observe(self, x, label):
        """Shows each value to its feature, fits the weights to any new scale, and returns the row as it is learned."""
        x, rarity = x.copy(), self.t / len(self.examples) / self.examples[label]
        for j in np.flatnonzero(x[:-1]):
            if self.features[j].last_seen < self.period_start:
                self.old_theta[:, j] = self.theta[:, j]
            x[j], kept, centre, is_afresh = self.features[j].meet(x[j], self.t, rarity)
            if kept != 1:
                for theta in (self.theta, self.old_theta):
                    theta[:, -1] += (1 - kept) * theta[:, j] * centre
                    theta[:, j] *= kept
            if is_afresh:
                self.energies[j] = 0
        return x

    def stands_for(self, was_right):
        """Late in a stream, one right answer in four judges for all four."""
        return 4 * is_drawn(self.t, 0xC13FA9A9, 4) if was_right and self.t > 4096 else 1

    def step(self, x, w, slopes, curvatures, errors):
        is_learned = (x != 0) | [*(f.is_learned_as_zero(self.t) for f in self.features), False]
        centres, scales = np.array([*((f.centre, f.scale) for f in self.features), (0, 1)]).T
        u = (is_learned * (x - centres) / scales)[:, None]
        self.energies = np.minimum(self.energies, 65536 * max(self.total_weight / self.t, 1)) + errors * u**2
        priors = (self.nonzeros / self.t + self.paddings) / np.reshape(self.ETAS, (-1, 1, 1))
        d = u / (priors + self.brakes * self.energies)
        steps = w * slopes / (1 + w * curvatures * (d * u).sum(axis=1))
        change = steps[:, None] * d / scales[:, None]
        change[MARGIN, :-1] -= (self.LAMBDA * errors * u * d[MARGIN] * self.theta[MARGIN])[:-1]
        change[:, -1] -= centres @ change
        self.theta += change

    def learn(self, x, label, w=1):
        """Returns the scores that the row was served."""
        w = min(w, 10 * self.heaviest)
        self.heaviest = max(self.heaviest, w)
        served = x @ self.weights()
        self.count(x, label, w)
        x = self.observe(x, label)
        scores = x @ self.theta
        slopes, curvatures, errors = self.losses(scores, label)
        self.judge(served, scores, x @ self.old_theta, label, w * self.t / self.total_weight)
        self.step(x, w, slopes, curvatures, w * errors)
        return served


class TwoClasses(Members):
    """The members are annealed, margin, steady and restless. `judged` is the last row's score by the old weights."""

    ETAS, PADDINGS, LAMBDA = [4, 35, 9, 30], [10, 0, 0, 0], 0.25
    BRAKES, BIAS_BRAKES = [1, 1.25, 0, 0.25], [4, 1, 0, 0.4]

    def __init__(self, size, label_delay=1024):
        super().__init__(size, 2, 1, label_delay)
        self.contest = Contest([1, 2, 1, 1], [0.25] * 4, [0, 0, 0, 5], memory=150, stretch_rate=0.5)

    def factors(self):
        return self.contest.shares * self.contest.stretches

    def losses(self, scores, label):
        y = 2 * label - 1
        misses = sigmoid(-y * scores)
        slopes = y * misses
        curvatures = misses * np.where(y * scores > 0, 1 - misses, 1 / (2 + np.minimum(abs(scores), 1000)))
        slopes[MARGIN], curvatures[MARGIN] = hinge_slopes(y, scores[MARGIN]), 0.25
        return slopes, curvatures, np.minimum(slopes**2, 1).mean(axis=0)

    def judge(self, served, _, old_scores, label, importance):
        y, stretches = 2 * label - 1, self.contest.stretches
        self.judged, margins = self.factors() @ old_scores, y * old_scores[:, 0]
        misses = sigmoid(-stretches * margins)
        pulls = misses * (0.5 + 2 * misses * (1 - misses)) * np.clip(np.maximum(stretches, 0.3) * margins, -4, 4)
        if stands_for := self.stands_for(y * served[0] > 0):
            self.contest.judge(misses**2, pulls, stands_for * importance)


class ManyClasses(Members):
    """The members are annealed, margin and steady. The contest is between the mix of the first two, and the third."""

    ETAS, PADDINGS, LAMBDA = [15, 400, 5], [20, 0, 10], 1
    BRAKES, BIAS_BRAKES = [0.6, 3, 0], [0.7, 3, 0]
    LEAST_SLOPES = np.array([[0.02], [0.1], [0.05]])

    def __init__(self, size, classes, label_delay=1024):
        super().__init__(size, classes, classes, label_delay)
        self.contest = Contest([1, 1], [1, 0], [0, 3], memory=50, stretch_rate=0.25)
        self.mix, self.curvature = np.array([0.5, 1]), np.zeros((2, 2))
        self.blocks, self.targets = np.arange(classes) // BLOCK, np.eye(classes)

    def factors(self):
        settled, steady = self.contest.shares * self.contest.stretches
        return np.append(settled * self.mix, steady)

    def losses(self, scores, label):
        """Only some blocks take a step. While the steady member does not serve, its softmax is over those alone."""
        target, steady_serves = self.targets[label], self.contest.shares[1] > 0
        slopes = np.array([target - softmax(scores[ANNEALED]), hinge_slopes(2 * target - 1, scores[MARGIN]),
                           steady_serves * (target - softmax(scores[STEADY]))])
        is_worth_a_step = (abs(slopes) > self.LEAST_SLOPES).any(axis=0)
        steps = np.isin(self.blocks, self.blocks[is_worth_a_step | (target > 0)]) & is_worth_a_step.any()
        if steps.any() and not steady_serves:
            slopes[STEADY, steps] = target[steps] - softmax(scores[STEADY, steps])
        slopes *= steps
        curvatures = abs(slopes) * np.maximum(1 - abs(slopes), 0.25)
        curvatures[MARGIN] = 0.25
        return slopes, curvatures, np.minimum(slopes[:STEADY] ** 2, 1).mean(axis=0)

    def hold_contest(self, settled, steady, target, importance):
        stretch = self.contest.stretches[1]
        misses = np.array([target - softmax(settled), target - softmax(stretch * steady)])
        pull = np.clip(max(stretch, 0.3) * misses[1] @ steady, -4, 4)
        self.contest.judge((misses**2).sum(axis=1) / 2, np.array([0, pull]), importance)

    def learn_mix(self, scores, label, stands_for, importance):
        """An online Newton step on the log loss."""
        slope = scores @ (self.targets[label] - softmax(self.mix @ scores))
        slope /= max(self.mix @ abs(slope) / 8, 1)
        self.curvature *= 1 - stands_for / min(4000, self.t / 2 + 10)
        self.curvature += importance * np.outer(slope, slope)
        hessian = self.curvature + (10 + 0.003 * self.curvature.trace()) * np.eye(2)
        self.mix = np.clip(self.mix + importance * np.linalg.solve(hessian, slope), 0.02, 8)

    def judge(self, served, scores, old_scores, label, importance):
        self.offset += np.clip(-16 - served.max(), -40, 40) / min(self.t, 256)
        watched = self.blocks == self.blocks[self.first_label]
        if watched[label]:
            self.hold_contest(self.mix @ scores[:STEADY, watched], old_scores[STEADY, watched],
                              self.targets[label, watched], importance)
        if stands_for := self.stands_for(served[label] == served.max()):
            self.learn_mix(scores[:STEADY], label, stands_for, stands_for * importance)


def auto(size, classes, **settings):
    return TwoClasses(size, **settings) if classes == 2 else ManyClasses(size, classes, **settings)
