"""The peers: conda-forge's builds where micromamba exists, and otherwise Debian's scikit-learn alone."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

ENVIRONMENT = Path(__file__).resolve().parents[2] / "build/peers"
PACKAGES = ["python=3.12", "scikit-learn", "vowpalwabbit", "setuptools<80", "pyzmq", "msgpack-python"]


def rerun_among_peers():
    """Starts this script again in the environment that has the peers, if one can be had."""
    python = ENVIRONMENT / "bin/python"
    if not python.exists() and shutil.which("micromamba"):
        subprocess.run(["micromamba", "create", "-qy", "-p", ENVIRONMENT, "-c", "conda-forge", *PACKAGES], check=True)
    if python.exists() and Path(sys.prefix) != ENVIRONMENT:
        os.execv(python, [str(python), *sys.argv])


def vw_name():
    if importlib.util.find_spec("vowpalwabbit") is None:
        return "Vowpal Wabbit is not installed"
    import vowpalwabbit
    return f"Vowpal Wabbit {vowpalwabbit.__version__}"
