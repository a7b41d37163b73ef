import os
import sys
import tempfile

import builds
import pytest
from harness import BUILD, PACKAGE, RELEASE, ROOT, TOOLS, Daemon
from late_worlds import with_faults
from lossy import Lossy
from web_client import start_web

FOLDERS = [BUILD / "daemon", BUILD / "clients", os.path.dirname(sys.executable), TOOLS]

os.environ.update(PYTHONPATH=str(PACKAGE), PERCEPT_LIBRARY=str(RELEASE / "clients/libpercept.so"),
                  PATH=":".join(map(str, [*FOLDERS, os.environ["PATH"]])))
for name in ("PERCEPT_ADDRESS", "PERCEPT_KEY", "PERCEPT_DAEMON_KEY"):
    os.environ.pop(name, None)


def pytest_addoption(pluginmanager):
    pluginmanager.register(builds)


@pytest.fixture
def make_daemon():
    """Daemons that are not yet started. Their folders have short paths, as ipc needs."""
    made = []

    def make(*flags, **options):
        folder = tempfile.TemporaryDirectory(prefix="perceptd-")
        made.append((Daemon(folder.name, *flags, **options), folder))
        return made[-1][0]

    yield make
    for daemon, folder in made:
        with folder:
            daemon.close()


@pytest.fixture
def daemon(make_daemon):
    return make_daemon("--publish-interval", 20).start()


@pytest.fixture
def web(make_daemon):
    return start_web(make_daemon)


@pytest.fixture
def faulty(make_daemon):
    """A daemon whose disk and clock misbehave on request: see faults.c."""
    return with_faults(make_daemon()).start()


@pytest.fixture
def lossy(daemon):
    proxy = Lossy(daemon)
    proxy.start()
    yield proxy
    proxy.running = False
    proxy.join()


@pytest.fixture
def data():
    folder = ROOT.parent / "shared/data"
    if not folder.is_dir():
        pytest.skip(builds.NO_DATA)
    return folder


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file
