"""Examples a second, beside scikit-learn and Vowpal Wabbit."""

import statistics

import numpy as np
import peers
import workloads
from harness import DEFINING
from report import heading, row
from rig import daemon, run, seconds, stand_in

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
    return seconds(lambda: model.partial_fit(matrix, labels, classes=[-1, 1]), warmed=True)


def vw_timer(rig, name, *flags):
    return peers.vw_timer(rig.file(name, "vw"), "-b", "24" if name == "clicks" else "18", *flags)


def time_daemon(rig, algorithm, load, *flags):
    with daemon("--algorithm", algorithm, *flags) as started:
        spent = load(started)
        assert started.examples() == rig.rows
    return spent


def time_command(started, path):
    return seconds(lambda: started.cli("learn", path), warmed=True)


def time_sink(path):
    with stand_in("sink") as address:
        return run(address, "driver", "socket", path, "default")


def rate(rig, spent):
    return f"{rig.rows / spent / 1e6:.2f}" if spent else "-"


def ratio(peer, own):
    return f"{peer / own:.2f}×" if peer else "-"


def packed(rig):
    import sklearn

    heading(f"Packed batches, in millions a second. scikit-learn {sklearn.__version__}; {peers.vw_name()}", "Workload",
            "Learner", "scikit-learn", "VW cache", "Alone", "× scikit-learn", "Discarded", "Durable", "× scikit-learn",
            "× VW")
    ratios = []
    for name in workloads.NAMES:
        path, w, vw = rig.file(name, "bin"), rig.workload(name), vw_timer(rig, name, "--sgd", "-c")
        matrix = sklearn_matrix(w)
        for algorithm in DEFINING:
            peer, cache, alone, ceiling, durable = rig.in_turn(
                lambda: time_sklearn(matrix, w.labels, algorithm), vw,
                lambda: run("", "driver", "memory", path, algorithm), lambda: time_sink(path),
                lambda: time_daemon(rig, algorithm, lambda d: run(d.address, "driver", "socket", path, "default")))
            row(name, algorithm, rate(rig, peer), rate(rig, cache), rate(rig, alone), ratio(peer, alone),
                rate(rig, ceiling), rate(rig, durable), ratio(peer, durable), ratio(cache, durable))
            ratios.append(peer / durable)
    print(f"\nDurable, the geometric mean is {statistics.geometric_mean(ratios):.2f}× scikit-learn.")


def text(rig):
    heading(f"`news` into `average`, in millions a second. {peers.vw_name()}", "", "VW text", "perceptd", "× VW")
    peer, pushed, loaded = rig.in_turn(
        vw_timer(rig, "news", "--sgd"),
        lambda: time_daemon(rig, "average", lambda d: run(d.address, "probe", "push", rig.file("news", "bin"))),
        lambda: time_daemon(rig, "average", lambda d: time_command(d, rig.file("news", "svm"))))
    row("One example a message, pushed as a map", rate(rig, peer), rate(rig, pushed), ratio(peer, pushed))
    row("`percept learn news.svm`, whole process", rate(rig, peer), rate(rig, loaded), ratio(peer, loaded))
