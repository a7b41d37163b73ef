"""Installing with pip: the package with the daemon inside it, and the client alone."""

import os
import re
import shutil
import subprocess

import pytest
from harness import BUILD, PACKAGE, ROOT, shell

pytestmark = pytest.mark.tools

# The tests have no network to count on, so the system's packages stand in for those that pip would fetch.
PIP = "pip -q --isolated --disable-pip-version-check {} --no-index --no-deps --no-build-isolation "
COMMIT = "git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -qm all"
PROGRAM = re.search(r"```python\n(.*?)```", (PACKAGE / "README.md").read_text(), re.S)[1]
LISTING = """import percept, subprocess
with percept.local() as client:
    subprocess.run(["percept", "list", "--address", client.address])"""


def install_in_new_environment(folder, source):
    shell("python3 -m venv --without-pip --system-site-packages venv", folder)
    shell(f"venv/bin/python -m {PIP.format('install')} {source}", folder, PYTHONPATH="")
    return next(folder.glob("venv/lib/*/site-packages/percept"))


def assert_it_works_by_itself(folder, package):
    def run(*words):
        return subprocess.run(words, cwd=folder, env={"PATH": f"{folder}/venv/bin"}, check=True, text=True,
                              stdout=subprocess.PIPE).stdout

    assert run("python", "-c", PROGRAM) == "spam\nham\n"
    assert run("perceptd", "--version") == shell("daemon/perceptd --version", BUILD)
    assert run("python", "-c", LISTING) == "default\n"
    assert {path.name for path in package.glob("*.*")} == {path.name for path in (PACKAGE / "percept").glob("*.*")}


def test_the_git_url_brings_the_daemon_the_command_line_and_the_library(tmp_path, monkeypatch):
    shutil.copytree(ROOT, tmp_path / "repo", ignore=shutil.ignore_patterns("build", ".git", "tests", "node_modules"))
    shell(COMMIT, tmp_path / "repo")
    # With the flags of build/release, ccache has the objects. ./dev wheel builds with no flags, as a user does.
    source = f"git+file://{tmp_path}/repo"
    if "PERCEPT_WHEEL" not in os.environ:
        monkeypatch.setenv("CFLAGS", "-Werror")
        source += " --config-settings setup-args=-Doptimization=3"
    package = install_in_new_environment(tmp_path, source)
    shutil.rmtree(tmp_path / "repo")
    assert_it_works_by_itself(tmp_path, package)


@pytest.mark.task("wheel")
def test_the_wheel_carries_its_libraries(tmp_path):
    package = install_in_new_environment(tmp_path, os.environ["PERCEPT_WHEEL"])
    assert_it_works_by_itself(tmp_path, package)
    found = re.findall(r"(\S+)\.so\S* => (\S+)", shell("ldd native/*", package))
    from_system = {name for name, path in found if not path.startswith(str(tmp_path))}
    assert len(found) > 30
    assert from_system <= {"libc", "libm", "libpthread", "libresolv", "libgcc_s", "libstdc++", "libz"}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_client_alone_installs_and_runs_its_readme(tmp_path, write, source):
    shutil.copytree(PACKAGE, tmp_path / "repo/clients/python")
    pip = "python3 -m " + PIP
    if source == "wheel":
        shell(pip.format("wheel") + "repo/clients/python && " + pip.format("install") + "-t site *.whl", tmp_path)
    else:
        shell(COMMIT, tmp_path / "repo")
        shell(pip.format("install") + f"-t site git+file://{tmp_path}/repo#subdirectory=clients/python", tmp_path)
    shutil.rmtree(tmp_path / "repo")
    write("example.py", PROGRAM)
    assert shell("python3 example.py", tmp_path, PYTHONPATH="site") == "spam\nham\n"
    assert (tmp_path / "site/percept/py.typed").exists()
