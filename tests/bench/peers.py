"""The peers: conda-forge's builds where micromamba exists, and otherwise Debian's scikit-learn alone. A `vw` on the
PATH comes before conda-forge's, which runs inside Python and can be slower."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from rig import seconds, warm_file

ENVIRONMENT = Path(__file__).resolve().parents[2] / "build/peers"
PACKAGES = ["python=3.12", "scikit-learn", "pandas", "vowpalwabbit", "setuptools<80", "pyzmq", "msgpack-python"]
RIVER = "river=0.13"  # it needs an older Python than the other peers have


def rerun_among_peers():
    """Starts this script again in the environment that has the peers, if one can be had."""
    python, listing = ENVIRONMENT / "bin/python", ENVIRONMENT / "packages"
    if shutil.which("micromamba") and not (listing.exists() and listing.read_text().split() == PACKAGES):
        verb = "install" if python.exists() else "create"
        subprocess.run(["micromamba", verb, "-qy", "-p", ENVIRONMENT, "-c", "conda-forge", *PACKAGES], check=True)
        listing.write_text(" ".join(PACKAGES))
    if python.exists() and Path(sys.prefix) != ENVIRONMENT:
        os.execv(python, [str(python), *sys.argv])


def vw_command():
    if shutil.which("vw"):
        return ["vw"]
    if importlib.util.find_spec("vowpalwabbit"):
        return [sys.executable, "-W", "ignore", "-m", "vowpalwabbit"]
    return None


def vw_name():
    if shutil.which("vw"):
        version = subprocess.run(["vw", "--version"], capture_output=True, text=True, check=True).stdout.split()[0]
        return f"Vowpal Wabbit {version}, from the PATH"
    if vw_command() is None:
        return "Vowpal Wabbit is not installed"
    import vowpalwabbit
    return f"Vowpal Wabbit {vowpalwabbit.__version__}, in Python"


def vw_timer(path, *flags):
    """Times a pass over the file, or with -c over its cache, less a start on no rows. None if there is no VW."""
    if vw_command() is None:
        return None

    def time_run(*words):
        return seconds(lambda: subprocess.run([*vw_command(), "--quiet", *words], check=True), warmed=True)

    def time_pass():
        warm_file(f"{path}.cache" if "-c" in flags else path)
        return time_run("-d", path, *flags) - time_run("-d", "/dev/null", *(flag for flag in flags if flag != "-c"))

    if "-c" in flags:
        time_run("-d", path, *flags)
        os.sync()
    return time_pass


def river_forest(examples):
    """The percent that River's forest gets wrong in one pass, and its seconds in learning. None without River."""
    environment = ENVIRONMENT.with_name("river")
    if not environment.exists():
        if shutil.which("micromamba") is None:
            return None
        subprocess.run(["micromamba", "create", "-qy", "-p", environment, "-c", "conda-forge", RIVER], check=True)
    done = subprocess.run([environment / "bin/python", Path(__file__).with_name("river_forest.py")], check=True,
                          input=json.dumps(examples), stdout=subprocess.PIPE, text=True)
    mistakes, spent = map(float, done.stdout.split())
    return 100 * mistakes / len(examples), spent
