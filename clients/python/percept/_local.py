import contextlib
import shutil
import subprocess
import tempfile
from collections.abc import Iterator

from ._client import Client
from ._errors import NoDaemon
from ._native import native_path

# Ends the daemon when its input closes, as it does however this process dies.
TETHER = ["/bin/sh", "-c", 'exec 3<&0; (read -r _ <&3; kill 0) & exec "$@"', "sh"]


@contextlib.contextmanager
def local(*flags: str) -> Iterator[Client]:
    """Runs a private daemon, and gives a client of it. It keeps nothing, unless `flags` name a --state-dir."""
    program = shutil.which(native_path("perceptd"))
    if program is None:
        raise NoDaemon("perceptd is not on the PATH; install it, or pip install the top folder of its source")
    keeping = any(flag.startswith("--state-dir") for flag in flags)
    with tempfile.TemporaryDirectory(prefix="percept-") as folder, tempfile.TemporaryFile() as log:
        words = [program, "--listen", f"ipc://{folder}", *([] if keeping else ["--in-memory"]), *flags]
        # In a session of its own, it is spared the interrupt of a notebook's cell.
        daemon = subprocess.Popen([*TETHER, *words], stdin=subprocess.PIPE, stderr=log, start_new_session=True)
        try:
            with Client(f"ipc://{folder}", timeout=0.1, key="", daemon_key="") as client:
                while daemon.poll() is None and not answers(client):
                    pass
                if daemon.poll() is not None:
                    log.seek(0)
                    raise NoDaemon(log.read().decode(errors="replace").strip())
                client.timeout = 30
                yield client
        finally:
            daemon.terminate()
            daemon.communicate()


def answers(client: Client) -> bool:
    with contextlib.suppress(NoDaemon, TimeoutError):
        return bool(client.hello())
    return False
