"""Draws docs/learners.png: four learners on one stream that no line separates. Run it in this folder."""

import subprocess
import sys
import tempfile
import time

import numpy as np
import percept

LEARNERS = ["perceptron", "average", "pegasos", "forest"]

rng = np.random.default_rng(1)
y = rng.choice([-1, 1], 1_000_000)
across = rng.uniform(-3, 3, len(y))
x = np.column_stack([across, y + rng.normal(0, 0.65, len(y)) + np.sin(1.5 * across) + across / 3])

with percept.local() as client, tempfile.NamedTemporaryFile("w", suffix=".svm") as points:
    points.writelines(f"{label} 0:{a} 1:{b}\n" for label, (a, b) in zip(y[:1000], x))
    points.flush()
    for name in LEARNERS:
        client.create(name, algorithm=name, lambda_=0.2)
    plot = subprocess.Popen([sys.executable, "-m", "percept", "plot", "--address", client.address,
                             *(f"--model={name}" for name in LEARNERS), "--points", points.name,
                             "--output", "../learners.png"])
    for start in range(0, len(y), 500):
        if plot.poll() is not None:
            break
        for name in LEARNERS:
            client.learn(x[start:start + 500], y[start:start + 500], model=name)
        time.sleep(0.03)
