"""The commands that pip puts on the PATH. Each replaces itself with the program of its name.

This module is outside the package, since importing that loads NumPy, which would slow every start.
"""

import os
import signal
import sys


def run(name: str) -> None:
    # Python ignores these, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "percept", "native", name), [name, *sys.argv[1:]])


def perceptd() -> None:
    run("perceptd")


def percept() -> None:
    run("percept")
