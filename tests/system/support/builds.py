"""A plugin for pytest that gives each test one build. docs/checks.md has the rule.

With --own, as `./dev test` runs it, pytest takes only the tests of the build in $PERCEPT_BUILD, and a test that
skips fails. Without it, any test runs in any build.
"""

import pytest
from harness import BUILD, SANITIZED, SANITIZER

BUILDS = {"none": "release", "address,undefined": "sanitized", "thread": "threads"}
UNMARKED = "sanitized"
MARKS = {
    "accuracy": ("release", "it judges error rates or arithmetic"),
    "large": ("release", "it needs more data or speed than a sanitizer allows"),
    "memory": ("release", "it measures memory, which a sanitizer changes"),
    "tools": ("release", "its time goes to other programs, such as Chromium and pip"),
    "threads": ("threads", "it has several of the daemon's threads at work"),
}
NO_DATA = "the public data sets are not in ../shared/data"
NO_NAMESPACES = "this machine lets no user mount a tmpfs in a namespace"


def build_of(item):
    builds = {MARKS[mark.name][0] for mark in item.iter_markers() if mark.name in MARKS}
    if len(builds) > 1:
        raise pytest.UsageError(f"{item.nodeid} has the marks of {' and '.join(sorted(builds))}")
    return builds.pop() if builds else UNMARKED


def is_own_run(config):
    """Given no path, pytest loads this too late to learn its options."""
    return config.getoption("own", False)


def is_wanted(item, config):
    task = item.get_closest_marker("task")
    if task and task.args[0] != config.getoption("task", None):
        return False
    return build_of(item) == BUILDS[SANITIZER] or not is_own_run(config)


def pytest_addoption(parser):
    parser.addoption("--own", action="store_true", help="run only the tests that belong to this build")
    parser.addoption("--task", help="also run the tests that only this task of ./dev can run")


def pytest_configure(config):
    config.addinivalue_line("markers", "task(name): only that task of ./dev runs it")
    for name, (build, reason) in MARKS.items():
        config.addinivalue_line("markers", f"{name}: runs in build/{build}, since {reason}")


def pytest_collection_modifyitems(config, items):
    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item, config)])
    items[:] = [item for item in items if is_wanted(item, config)]


def pytest_runtest_setup(item):
    if SANITIZED and item.get_closest_marker("memory"):
        pytest.skip(MARKS["memory"][1])


def refuse_skip(config, report):
    if is_own_run(config) and report.skipped and not str(report.longrepr[2]).endswith((NO_DATA, NO_NAMESPACES)):
        report.outcome = "failed"
        report.longrepr = f"No other build runs this, so it may not skip. {report.longrepr[2]}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    refuse_skip(item.config, (yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector):
    refuse_skip(collector.config, (yield).get_result())


def pytest_terminal_summary(terminalreporter, config):
    """`./dev test` adds up these lists, and expects each test once."""
    if is_own_run(config):
        reports = [report for outcome in ("passed", "skipped") for report in terminalreporter.getreports(outcome)]
        (BUILD / "tests-run.txt").write_text("".join(f"{report.nodeid}\n" for report in reports))
