"""`forest` as docs/algorithms.md describes it, with trees of objects and a list for the window.

It takes dense rows of up to eight numbers that are never 0 or 1, and up to four classes. The linear scores come
from outside. Trees work in float32, where a sum in another order could choose another cut, so sums are in order.
"""

from dataclasses import dataclass

import numpy as np
from plain_auto import softmax
from plain_learners import sigmoid

F = np.float32
TREES, SAMPLE = 16, 128


def total(terms):
    return np.add.accumulate(terms)[-1]


class Random:
    """SplitMix64."""

    def __init__(self, seed):
        self.state = seed

    def bits(self):
        z = self.state = (self.state + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return z ^ z >> 31

    def below(self, limit):
        return (self.bits() >> 32) * limit >> 32


@dataclass
class Row:
    number: int
    x: np.ndarray
    target: float
    linear: float
    weight: float
    sums: np.ndarray  # what it adds to a leaf: its weight, and then its share of each vote
    loss: float = 0


class Node:
    """A leaf, until it gets a `cut` and two `sides`."""

    def __init__(self, rows, old):
        self.rows, self.sums, self.old, self.wait, self.cut = rows, old * 0, old, 0, None

    def leaf_of(self, x):
        return self if self.cut is None else self.sides[int(x[self.cut[0]] > self.cut[1])].leaf_of(x)

    def leaves(self):
        return [self] if self.cut is None else self.sides[0].leaves() + self.sides[1].leaves()


def vote(sums):
    voters = [s for s in sums if s[0] > 0]
    return total([s[1:] * (F(1) / (s[0] * F(len(voters)))) for s in voters]) if voters else sums[0][1:]


def from_a_random_start(rows, random):
    start = random.below(len(rows))
    return rows[start:] + rows[:start]


def draw_sample(rows, random):
    if len(rows) <= SAMPLE:
        return rows
    sample = [rows[random.below(len(rows))] for _ in range(SAMPLE)]
    targets = [row.target for row in sample]
    usual = max(targets, key=targets.count)
    if SAMPLE - targets.count(usual) < SAMPLE / 8:
        rare = [row for row in from_a_random_start(rows, random) if row.target != usual][:SAMPLE // 4]
        sample[:len(rare)] = rare
    return sample


class Forest:
    def __init__(self, columns, most_leaves, capacity, predicts_numbers=False, label_delay=1024):
        self.columns, self.most_leaves, self.capacity = columns, most_leaves, capacity
        self.predicts_numbers, self.label_delay = predicts_numbers, label_delay
        self.window, self.scout, self.centre, self.unit = [], None, 0, 1
        self.examples = self.total_weight = self.period_start = self.last_drift = self.drifts = 0
        self.replacements = self.last_replacement = self.outdated = 0
        self.empty = np.zeros(1 + max(columns, 2), F)
        self.trees = [Node([], self.empty) for _ in range(TREES)]
        self.sizes = [1] * TREES
        self.mix = Mix(predicts_numbers, columns)

    def weighted_goals(self, sample, weights, pair):
        signs = self.random.bits()
        if self.predicts_numbers:
            goals = F([row.target - row.linear / F(2) for row in sample])
        else:
            sides = {pair[0].target: 1, pair[1].target: 0}
            goals = F([sides.get(row.target, signs >> row.target & 1) for row in sample])
        goals = weights * (goals - total(weights * goals) / F(len(sample)))
        return goals * (F(len(sample)) / total(abs(goals)))

    def choose_cut(self, rows):
        sample = draw_sample(rows, self.random)
        x, weights = F([row.x for row in sample]), np.array([row.weight for row in sample], float)
        weights = F(weights * (len(sample) / total(weights)))
        rounds, best, best_gain, classes = 6 if len(rows) > SAMPLE else 2, None, F(1e-9), None
        for attempt in range(rounds + 2):
            if attempt >= rounds and best is not None:
                break
            first = sample[self.random.below(len(sample))]
            second = next((r for r in from_a_random_start(sample, self.random) if r.target != first.target), None)
            if second is None:
                return None
            if attempt == 0 or not (self.predicts_numbers or classes == {first.target, second.target}):
                goals, classes = self.weighted_goals(sample, weights, (first, second)), {first.target, second.target}
            share = F(self.random.bits() >> 40) / F(2**24)
            thresholds = first.x * (F(1) - share) + second.x * share
            above = x > thresholds
            weight, goal = total(above * weights[:, None]), total(above * goals[:, None])
            gains = goal * goal / ((weight + F(1)) * (F(len(sample)) - weight + F(1)))
            competing = self.random.bits() if attempt < rounds else -1
            for j, gain in enumerate(gains):
                if competing >> j & 1 and gain > best_gain:
                    best, best_gain = (j, thresholds[j]), gain
        return best

    def fill(self, leaf):
        leaf.sums = total([row.sums for row in leaf.rows])
        if earlier := [row.sums for row in leaf.rows if row.number < self.period_start]:
            leaf.old = total(earlier)
        leaf.wait = max((16 if self.predicts_numbers else 4) - len(leaf.rows), 0)

    def split(self, node, rows, most_leaves):
        """Turns a leaf into a subtree of these rows if it can, and returns how many leaves that has."""
        if len(rows) < (10 if self.predicts_numbers else 4) or most_leaves < 2 or not (cut := self.choose_cut(rows)):
            return 1
        sides = [Node([row for row in rows if (row.x[cut[0]] > cut[1]) == is_above], node.old)
                 for is_above in (False, True)]
        if not (sides[0].rows and sides[1].rows):
            return 1
        node.cut, node.sides = cut, sides
        share = min(max(most_leaves * len(sides[0].rows) // len(rows), 1), most_leaves - 1)
        used = self.grow(sides[0], share)
        return used + self.grow(sides[1], most_leaves - used)

    def grow(self, node, most_leaves):
        if (leaves := self.split(node, node.rows, most_leaves)) == 1:
            self.fill(node)
        return leaves

    def new_tree(self, rows):
        root = Node(list(rows), self.empty)
        return root, self.grow(root, self.most_leaves * 2 // 3)

    def add_to_leaf(self, t, leaf, row):
        was_wrong = self.predicts_numbers or 2 * leaf.sums[1 + row.target] <= leaf.sums[0]
        leaf.rows.append(row)
        leaf.sums, leaf.wait = leaf.sums + row.sums, max(leaf.wait - 1, 0)
        if was_wrong and leaf.wait == 0 and self.sizes[t] < self.most_leaves:
            rows = [r for r in leaf.rows[-32:] if r.number >= self.window[0].number]
            self.sizes[t] += self.split(leaf, rows, self.most_leaves - self.sizes[t] + 1) - 1
            leaf.wait = len(rows)

    def loss(self, votes, row):
        if self.predicts_numbers:
            return float(abs(row.target - votes[0] - (row.linear - votes[1]) / F(2)))
        return sum((float(share) - (k == row.target)) ** 2 for k, share in enumerate(votes))

    def judge_scout(self, row):
        self.leads.append(row.weight * (0.8 * row.loss - self.loss(vote([self.scout.leaf_of(row.x).sums]), row)))
        if len(self.leads) % 64 == 0 and sum(self.leads) > 4 * np.sqrt(np.square(self.leads).sum() + 8):
            losses = np.array([r.loss for r in self.window[::-1][:3 * 1024]])
            excess = np.cumsum(losses - losses.mean())[len(self.leads) - 1:]
            self.window = self.window[-(len(self.leads) + excess.argmax()):]
            self.last_drift = self.period_start = self.window[0].number
            self.drifts, self.outdated, self.scout = self.drifts + 1, TREES, None
            self.mix.fade(0.01)

    def renew(self):
        if self.scout is None or len(self.leads) >= 512:
            self.scout, self.leads = self.new_tree(self.window[-1024:])[0] if len(self.window) >= 1536 else None, []
        span = min(self.examples - self.last_drift, 2 * self.capacity)
        if self.outdated or self.examples - self.last_replacement > span // TREES:
            t = self.replacements % TREES
            self.trees[t], self.sizes[t] = self.new_tree(self.window)
            self.replacements, self.last_replacement = self.replacements + 1, self.examples
            self.outdated = max(self.outdated - 1, 0)

    def keep(self, x, y, weight, linear):
        if self.predicts_numbers:
            y, linear = F((y - self.centre) / self.unit), F((linear[0] - self.centre) / self.unit)
            sums = F(weight) * F([1, y, linear])
        else:
            sums = F(weight) * F([1, *(k == y for k in range(len(self.empty) - 1))])
        self.window = [*self.window[1 - self.capacity:], Row(self.examples, x, y, linear, float(F(weight)), sums)]
        self.examples += 1
        return self.window[-1]

    def evidence(self, votes, linear):
        if self.predicts_numbers:
            return np.array([[votes[0] - (linear[0] - self.centre) / self.unit, float(votes[0]) - votes[1], 0, 0]])
        shares = np.clip(votes[-self.columns:].astype(float), 0, 1)
        return np.column_stack([np.clip(linear, -40, 40), np.log((shares + 0.02) / (1.02 - shares)),
                                np.ones(self.columns), 4 * (2 * shares - 1)])

    def predict(self, x, linear):
        if not self.mix.is_used:
            return linear
        mixed = self.evidence(vote([tree.leaf_of(x).sums for tree in self.trees]), linear) @ self.mix.weights
        return linear + self.unit * mixed if self.predicts_numbers else mixed

    def learn(self, x, y, weight, linear, judged):
        """`linear` are the linear scores that were served, and `judged` those by which a model of one score judged."""
        self.total_weight += weight
        weight *= (self.examples + 1) / self.total_weight
        self.random = Random(self.examples << 32)
        if self.examples - self.period_start >= min(self.label_delay, (self.period_start - self.last_drift) // 8):
            self.period_start = self.examples
            for leaf in (leaf for tree in self.trees for leaf in tree.leaves()):
                leaf.old = leaf.sums
        leaves = [tree.leaf_of(x) for tree in self.trees]
        row, votes = self.keep(x, y, weight, linear), vote([leaf.old for leaf in leaves])
        old, present = self.evidence(votes, judged), self.evidence(vote([leaf.sums for leaf in leaves]), linear)
        self.mix.fade(1 - 1 / min(8000, (self.examples - self.last_drift) / 2 + 10))
        if self.predicts_numbers:
            self.mix.learn_number(old, present, (y - judged[0]) / self.unit, (y - linear[0]) / self.unit, weight)
        elif self.columns == 1:
            self.mix.learn_class(old, present, np.array([2 * y - 1]), weight)
        else:
            self.mix.learn_softmax(old, present, y, weight)
        row.loss = float(F(self.loss(votes, row)))
        if self.scout is not None:
            self.judge_scout(row)
        for t, leaf in enumerate(leaves):
            self.add_to_leaf(t, leaf, row)
        self.renew()


class Mix:
    def __init__(self, predicts_numbers, columns):
        self.weights = np.array([0.0 if predicts_numbers else 1.0, 0, 0, 0])
        far = 10 if columns == 1 else 100
        self.least, self.most = ([0] * 4, [1, 1.5, 0, 0]) if predicts_numbers else ([0, -3, -far, 0], [2, 6, far, 6])
        self.first_ridge = 1e-100 if predicts_numbers else 2
        self.curvature, self.squares, self.weight, self.is_used = np.zeros((4, 4)), 0, 0, False
        self.advantages = np.zeros(2)  # by the old leaves and weights, and by the present ones

    def fade(self, kept):
        self.curvature *= kept
        self.advantages, self.squares, self.weight = self.advantages * kept, self.squares * kept, self.weight * kept

    def step(self, slope, curvature, advantages, weight):
        self.curvature += weight * curvature
        is_free = (self.weights > self.least) & (self.weights < self.most)
        ridge = self.first_ridge + 0.003 * self.curvature.trace()
        hessian = self.curvature * (np.outer(is_free, is_free) | np.eye(4, dtype=bool)) + ridge * np.eye(4)
        step = np.linalg.solve(hessian, weight * slope)
        room = np.where(step > 0, self.most - self.weights, self.weights - self.least)
        crossing = is_free & (abs(step) > room)
        step *= np.min(1.001 * room[crossing] / abs(step[crossing]), initial=1)
        self.weights = np.clip(self.weights + step, self.least, self.most)
        self.advantages += weight * np.clip(advantages, -4, 4)
        self.is_used = bool((self.advantages + 4 * self.is_used > [8, 0]).all())

    def learn_class(self, old, present, signs, weight):
        advantages = [np.log(sigmoid(signs * (evidence @ self.weights)) / sigmoid(signs * evidence[:, 0])).sum()
                      for evidence in (old, present)]
        miss = sigmoid(-signs * (old @ self.weights))
        self.step(signs * miss @ old, np.maximum(miss * (1 - miss), miss**2 / 4) * old.T @ old, advantages, weight)

    def learn_softmax(self, old, present, y, weight):
        """The constant changes no probability. It keeps the highest score of a row near -16."""
        advantages = [np.log(softmax(evidence @ self.weights)[y] / softmax(evidence[:, 0])[y])
                      for evidence in (old, present)]
        leads, probabilities = old[y] - old, softmax(old @ self.weights)
        slope, top, of_linear = probabilities @ leads, max(present @ self.weights), self.weights[0]
        trust = 8 / max(abs(slope[0]), 8)
        curvature = (leads.T * probabilities) @ leads - 0.75 * np.outer(slope, slope)
        self.step(trust * slope, trust**2 * curvature, advantages, weight)
        self.weights[2] += np.clip(-16 - top, -40, 40) / 32 + 16 * (self.weights[0] - of_linear)

    def learn_number(self, old, present, old_error, present_error, weight):
        self.squares, self.weight = self.squares + weight * old_error**2, self.weight + weight
        saved = np.array([error**2 - (error - evidence[0] @ self.weights) ** 2
                          for evidence, error in ((old, old_error), (present, present_error))])
        advantages = saved * self.weight / (2 * self.squares) if self.squares else 0
        self.step((old_error - old @ self.weights) @ old, old.T @ old, advantages, weight)
