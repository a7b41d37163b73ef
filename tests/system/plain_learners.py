"""The further learners as their equations read, on dense rows whose last feature is the bias's 1.

Each starts from the zeros in `theta`, and yields the served weights after each example.
"""

import numpy as np


def sigmoid(z):
    return 1 / (1 + np.exp(-np.clip(z, -40, 40)))


def pegasos(examples, theta, schedule="sqrt", project=False, **settings):
    lam = settings["lambda"]
    for t, (x, y, w) in enumerate(examples, 1):
        eta = 1 / (lam * t) if schedule == "inverse" else t**-0.5
        step = eta * w * y * (y * (theta @ x) <= 1)
        theta[:-1] *= 1 - eta * lam
        theta += step * x
        if project:
            theta[:-1] /= max(1, np.linalg.norm(theta[:-1]) * lam**0.5)
        yield theta


def pa(examples, theta, c=0.1):
    for x, y, w in examples:
        theta += min(w * c, max(0, 1 - y * (theta @ x)) / (x @ x)) * y * x
        yield theta


def arow(examples, theta, r=1, forget=0):
    sigma = np.ones_like(theta)
    for x, y, w in examples:
        if (loss := 1 - y * (theta @ x)) > 0:
            theta += loss / (sigma @ x**2 + r / w) * y * sigma * x
            sigma = 1 / (1 + (1 / sigma - 1) * (1 - forget * (x != 0)) + w * x**2 / r)
        yield theta


def logistic(examples, theta, step=1, forget=0):
    scale, squares, norms = np.zeros_like(theta), np.zeros_like(theta), 0
    for t, (x, y, w) in enumerate(examples, 1):
        grown, on = abs(x) > scale, x != 0
        theta[grown] *= scale[grown] / abs(x[grown])
        scale[grown] = abs(x[grown])
        norms += sum((x[on] / scale[on]) ** 2)
        g = w * y * sigmoid(-y * (theta @ x)) * x[on]
        squares[on] = (1 - forget) * squares[on] + g**2
        theta[on] += step * (t / norms) ** 0.5 * g / (scale[on] * np.sqrt(squares[on] + 0.1 * scale[on] ** 2))
        yield theta


def ftrl(examples, theta, step=0.1, beta=1, l1=1, l2=1, forget=0):
    z, n = np.zeros_like(theta), np.zeros_like(theta)
    penalised = np.arange(len(theta)) < len(theta) - 1
    for x, y, w in examples:
        g = (sigmoid(theta @ x) - (y > 0)) * w * x
        kept = 1 - forget * (x != 0)
        z, n = z * kept, n * kept**2
        z += g - (np.sqrt(n + g**2) - np.sqrt(n)) / step * theta
        n += g**2
        theta = -np.sign(z) * np.maximum(abs(z) - l1 * penalised, 0) / ((beta + np.sqrt(n)) / step + l2 * penalised)
        yield theta


class Member:
    def __init__(self, family, eta, width, penalty=0):
        self.family, self.eta, self.penalty = family, eta, penalty
        self.theta, self.stretch, self.loss = np.zeros(width), 1, 0

    def judge(self, x, y, importance, t):
        margin = y * (self.theta @ x)
        miss = sigmoid(-self.stretch * margin)
        self.loss += min(1, importance * max(1 / t, 1 / 2000)) * (miss**2 - self.loss)
        rate = min(0.1, importance * max(4 / (t + 40), 0.002))
        pull = miss * np.clip(max(self.stretch, 0.3) * margin, -4, 4)
        self.stretch = np.clip(self.stretch * (1 + rate * pull), 0.01, 10)
        return miss**2

    def meet(self, j, seen, share):
        """The centre and scale of feature j, whose weight shrinks if its last value has widened the scale."""
        old, new = np.array(seen[:-1]), np.array(seen)
        share *= self.family == "adaptive"
        centre = share * new.mean()
        scale = np.mean((new - centre) ** 2)
        if len(old):
            old_scale = old.var() + ((new.mean() - centre) if self.family == "adaptive" else old.mean()) ** 2
            change = self.theta[j] * ((old_scale / scale) ** 0.5 - 1) * (scale > 1.5 * old_scale)
            self.theta[[j, -1]] += change, -change * share * old.mean()
        return centre, scale

    def learn(self, x, y, w, centre, scale, energy, width, error):
        rate = {"adaptive": self.eta / np.sqrt(width * (energy + 0.1)),
                "annealed": 1 / (width / self.eta + np.append((1 + self.penalty) * energy[:-1], energy[-1])),
                "steady": self.eta / width}[self.family]
        direction = rate * (x - centre) / scale
        direction[-1] *= 1 if self.family == "annealed" else 2
        margin = y * (self.theta @ x)
        slope = sigmoid(-margin)
        curvature = slope * (1 - slope) if margin > 0 else slope / (2 - margin)
        change = direction * w * y * slope / (1 + w * curvature * (direction @ (x - centre)))
        change[-1] -= change @ centre
        change[:-1] -= (self.penalty * error * x * direction * self.theta)[:-1]
        self.theta += change


def auto(examples, theta):
    size = len(theta)
    members = ([Member("adaptive", eta, size) for eta in (0.25, 1, 4, 16)]
               + [Member("annealed", eta, size, eta == 200) for eta in (4, 16, 64, 200)]
               + [Member("steady", eta, size) for eta in (0.1, 0.5, 2, 10)])
    seen, energy, total_weight, nonzeros = [[] for _ in theta], np.zeros(size), 0, 0
    for t, (x, y, w) in enumerate(examples, 1):
        total_weight, nonzeros = total_weight + w, nonzeros + np.count_nonzero(x)
        error = w * np.mean([m.judge(x, y, w * t / total_weight, t) for m in members])
        x, shares = x.copy(), {}
        for j in np.flatnonzero(x):
            if seen[j]:
                x[j] = np.clip(x[j], *np.array([-30, 30]) * np.mean(np.square(seen[j])) ** 0.5)
            seen[j].append(x[j])
            energy[j] += error * x[j] ** 2 / np.mean(np.square(seen[j]))
            shares[j] = (len(seen[j]) / t) ** 8 * (1 - len(seen[j]) ** -2) * (len(set(seen[j])) > 1)
        for m in members:
            centre, scale = np.zeros(size), np.ones(size)
            for j, share in shares.items():
                centre[j], scale[j] = m.meet(j, seen[j], share)
            m.learn(x, y, w, centre, scale, energy, nonzeros / t, error)
        leader = min(members, key=lambda m: m.loss)
        yield leader.stretch * leader.theta
