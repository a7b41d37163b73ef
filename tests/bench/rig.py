"""What the benchmarks share: files of the workloads, daemons, and timing in turn."""

import contextlib
import functools
import os
import statistics
import subprocess
import tempfile
import time

import numpy as np
import workloads
from harness import BUILD, Daemon, free_ports


class Rig:
    def __init__(self, rows, repeats, data):
        self.rows, self.repeats, self.data = rows, repeats, data
        self.folder = BUILD.parent / f"workloads-{rows}"
        self.folder.mkdir(exist_ok=True)

    @functools.lru_cache(1)
    def workload(self, name):
        return workloads.generate(name, self.rows)

    def file(self, name, ending):
        """A workload as bin, svm, vw or vw.cache. The files are kept for the next run."""
        if not (self.folder / f"{name}.done").exists():
            self.workload(name).write_arrays(self.folder / f"{name}.bin")
            workloads.write_text(self.workload(name), self.folder / f"{name}.svm", self.folder / f"{name}.vw")
            (self.folder / f"{name}.done").touch()
            os.sync()  # or the kernel would be writing them out while a daemon commits
        return warm_file(self.folder / f"{name}.{ending}")

    def table(self, name, write):
        """The CSV and the Vowpal Wabbit file that `write` makes. They too are kept."""
        paths = [self.folder / f"{name}.{ending}" for ending in ("csv", "vw")]
        if not (self.folder / f"{name}.done").exists():
            write(*paths)
            (self.folder / f"{name}.done").touch()
            os.sync()
        return [warm_file(path) for path in paths]

    def in_turn(self, *measures, repeats=None, summary=statistics.median):
        """The summary of each measure, or of each of its figures. One that is None stays so."""
        rounds = [[measure and measure() for measure in measures] for _ in range(repeats or self.repeats)]
        return [summarise(results, summary) for results in zip(*rounds)]


def warm_file(path):
    """Reads it into the page cache."""
    with open(path, "rb") as file:
        while file.read(1 << 24):
            pass
    return path


def summarise(results, summary=statistics.median):
    if isinstance(results[0], (list, tuple)):
        return [summary(figures) for figures in zip(*results)]
    return None if results[0] is None else summary(results)


BUILDS = [BUILD]  # the last one's programs are measured


@contextlib.contextmanager
def using(build):
    BUILDS.append(build)
    try:
        yield
    finally:
        BUILDS.pop()


@contextlib.contextmanager
def daemon(*flags):
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:  # /tmp may not be a disk
        with Daemon(folder, *flags, tcp=True, build=BUILDS[-1]).start() as started:
            yield started


def start(address, program, *words):
    return subprocess.Popen([BUILDS[-1] / "tests" / program, *words], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                            env={**os.environ, "PERCEPT_ADDRESS": address})


def finish(process):
    figures = [float(word) for word in process.communicate()[0].split()]
    assert process.returncode == 0
    return figures if len(figures) > 1 else figures[0]


def run(address, program, *words):
    return finish(start(address, program, *words))


@contextlib.contextmanager
def stand_in(kind):
    address = f"tcp://127.0.0.1:{free_ports()}"
    with start(address, "probe", kind) as process:
        process.stdout.readline()
        try:
            yield address
        finally:
            process.kill()


def trips_during(address, path, action):
    """The median, 99th percentile and longest round trip of predictions made while the action runs."""
    probe = start(address, "probe", "trips", path)
    probe.stdout.readline()
    action()
    return finish(probe)


def seconds(action, warmed=False):
    if warmed:
        np.ones(1 << 27)  # see warm_free_memory in common.h
    begin = time.perf_counter()
    action()
    return time.perf_counter() - begin
