"""The further learners as their equations read, on dense rows whose last feature is the bias's 1.

Each starts from the zeros in `theta`, and yields the served weights after each example.
"""

import numpy as np


def sigmoid(z):
    return 1 / (1 + np.exp(-np.clip(z, -40, 40)))


def with_limited_weights(examples):
    heaviest = 1
    for x, y, w in examples:
        w = min(w, 10 * heaviest)
        heaviest = max(heaviest, w)
        yield x, y, w


def small_run_length(count):
    return min(128 + count / 5, 32000)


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
    for x, y, w in with_limited_weights(examples):
        if (loss := 1 - y * (theta @ x)) > 0:
            theta += loss / (sigma @ x**2 + r / w) * y * sigma * x
            sigma = 1 / (1 + (1 / sigma - 1) * (1 - forget * (x != 0)) + w * x**2 / r)
        yield theta


def rounded_up(size):
    """To the largest float32 with the same upper half."""
    return float((np.float32(size).view("u4") | np.uint32(0xFFFF)).view("f4"))


def logistic(examples, theta, step=1, forget=0):
    scale, squares, norms = np.zeros_like(theta), np.zeros_like(theta), 0
    small_runs, wary_for = [[] for _ in theta], np.zeros_like(theta)
    for t, (x, y, w) in enumerate(with_limited_weights(examples), 1):
        x, on = x.copy(), x != 0
        for j in np.flatnonzero(x):
            size, wary = abs(x[j]), wary_for[j] > 0
            small_runs[j] = [*small_runs[j], size] if size < scale[j] / 2 else []
            wary_for[j] = 0 if small_runs[j] else wary_for[j] - 1
            each_counts = 8 if 30 * rounded_up(max(small_runs[j], default=0)) < scale[j] else 1
            if each_counts * len(small_runs[j]) >= small_run_length(t):
                lower = rounded_up(max(small_runs[j]))
                squares[j] *= (lower / scale[j]) ** 4
                scale[j], small_runs[j] = lower, []
            if size > 2 * scale[j] > 0:
                wary_for[j] = 8
                size = size if wary else scale[j]
                x[j] = np.sign(x[j]) * size
            if size > scale[j]:
                theta[j] *= scale[j] / size
                scale[j] = size
        norms += sum((x[on] / scale[on]) ** 2)
        g = w * y * sigmoid(-y * (theta @ x)) * x[on]
        squares[on] = (1 - forget) * squares[on] + g**2
        theta[on] += step * (t / norms) ** 0.5 * g / (scale[on] * np.sqrt(squares[on] + 0.1 * scale[on] ** 2))
        yield theta


def ftrl(examples, theta, step=0.1, beta=1, l1=1, l2=1, forget=0):
    z, n = np.zeros_like(theta), np.zeros_like(theta)
    penalised = np.arange(len(theta)) < len(theta) - 1
    for x, y, w in with_limited_weights(examples):
        g = (sigmoid(theta @ x) - (y > 0)) * w * x
        kept = 1 - forget * (x != 0)
        z, n = z * kept, n * kept**2
        z += g - (np.sqrt(n + g**2) - np.sqrt(n)) / step * theta
        n += g**2
        theta = -np.sign(z) * np.maximum(abs(z) - l1 * penalised, 0) / ((beta + np.sqrt(n)) / step + l2 * penalised)
        yield theta
