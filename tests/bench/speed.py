"""Learning speed beside scikit-learn's partial_fit, run in turn, as medians."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time

import numpy as np
import peers
import workloads
from harness import BUILD, DEFINING, Daemon

PERCEPTRON = {"loss": "perceptron", "penalty": None, "learning_rate": "constant"}
SKLEARN_SETTINGS = {
    "perceptron": PERCEPTRON,
    "average": {**PERCEPTRON, "average": True},
    "pegasos": {"loss": "hinge", "alpha": 1e-4, "learning_rate": "invscaling", "power_t": 0.5},
}


def sklearn_matrix(w):
    from scipy.sparse import csr_matrix

    values = w.values.astype(np.float64)
    if w.name == "dense":
        return values.reshape(-1, w.width)
    return csr_matrix((values, w.indices.astype(np.int32), w.indptr.astype(np.int32)), (len(w.labels), w.width))


def time_sklearn(matrix, labels, algorithm):
    from sklearn.linear_model import SGDClassifier

    model = SGDClassifier(eta0=1, shuffle=False, **SKLEARN_SETTINGS[algorithm])
    start = time.perf_counter()
    model.partial_fit(matrix, labels, classes=[-1, 1])
    return time.perf_counter() - start


def drive(*words, address=""):
    return float(subprocess.run([BUILD / "tests/driver", *words], stdout=subprocess.PIPE, check=True,
                                env={**os.environ, "PERCEPT_ADDRESS": address}).stdout)


def time_daemon(path, algorithm, rows):
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:  # /tmp may not be a disk
        daemon = Daemon(folder, "--algorithm", algorithm, tcp=True).start()
        try:
            seconds = drive("socket", path, "default", address=daemon.address)
            assert daemon.examples() == rows
        finally:
            daemon.close()
    return seconds


def medians(rows, repeats, *timers):
    """Millions of examples a second for each timer."""
    rounds = [[timer() for timer in timers] for _ in range(repeats)]
    return [rows / statistics.median(seconds) / 1e6 for seconds in zip(*rounds)]


def measure(w, path, repeats):
    matrix, rows = sklearn_matrix(w), len(w.labels)
    for algorithm in DEFINING:
        peer, alone, durable = medians(rows, repeats, lambda: time_sklearn(matrix, w.labels, algorithm),
                                       lambda: drive("memory", path, algorithm), lambda: time_daemon(path, algorithm, rows))
        print(f"| {w.name} | {algorithm} | {peer:.2f} | {alone:.2f} | {alone / peer:.1f}× | {durable:.2f} "
              f"| {durable / peer:.2f}× |", flush=True)
        yield durable / peer


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--workload", action="append", choices=workloads.NAMES)
    args = parser.parse_args()
    peers.rerun_among_peers()
    import sklearn

    print(f"Millions of examples a second: {args.rows:,} rows, median of {args.repeats}, "
          f"scikit-learn {sklearn.__version__}\n")
    print("| Workload | Learner | scikit-learn | Learner alone | Ratio | Over tcp, durable | Ratio |\n" + "|---" * 7 + "|")
    ratios = []
    for name in args.workload or workloads.NAMES:
        w = workloads.generate(name, args.rows)
        with tempfile.NamedTemporaryFile() as file:
            w.write_arrays(file.name)
            os.sync()  # or the kernel would be writing the workload out while the daemon commits
            ratios += measure(w, file.name, args.repeats)
    print(f"\nOver tcp and durable, the geometric mean is {statistics.geometric_mean(ratios):.2f}× scikit-learn.")


if __name__ == "__main__":
    main()
