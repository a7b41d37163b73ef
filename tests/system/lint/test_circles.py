"""The check that keeps files out of circles can fail."""

import json
import subprocess
import sys

import pytest
from harness import ROOT


def calling(name, other):
    return f"void {other}(void);\nvoid {name}(void) {{ {other}(); }}\n"


def lint(top, files):
    """Builds the files, and returns the steps of the circles that the check prints."""
    (top / "build").mkdir()
    for path, text in files.items():
        (top / path).parent.mkdir(exist_ok=True)
        (top / path).write_text(text)
    commands = [{"file": f"../{path}", "output": f"{n}.o"} for n, path in enumerate(files) if path.endswith(".c")]
    for command in commands:
        subprocess.run(["cc", "-I..", "-c", command["file"], "-o", command["output"]], cwd=top / "build", check=True)
    (top / "build/compile_commands.json").write_text(json.dumps(commands))
    done = subprocess.run([sys.executable, ROOT / "tests/lint/circles.py", top, top / "build"],
                          capture_output=True, text=True)
    steps = [line.strip() for line in done.stderr.splitlines()[1:]]
    assert done.returncode == (1 if steps else 0), done.stderr
    return steps


def test_a_circle_of_calls_is_printed(tmp_path):
    files = {f"daemon/{name}.c": calling(name, other) for name, other in ("ab", "bc", "ca", "da")}
    assert lint(tmp_path, files) == ["daemon/a -> daemon/b: uses b", "daemon/b -> daemon/c: uses c",
                                     "daemon/c -> daemon/a: uses a"]


@pytest.mark.parametrize("header", ["proto/b.h", "b.h"])
def test_a_source_and_its_header_are_one_file_in_a_circle_of_includes(tmp_path, header):
    files = {"proto/a.c": f'#include "{header}"\n', "proto/a.h": "", "proto/b.h": '#include "proto/a.h"\n'}
    assert lint(tmp_path, files) == [f"proto/a -> proto/b: includes {header}", "proto/b -> proto/a: includes proto/a.h"]


def test_an_include_one_way_and_a_call_the_other_are_a_circle(tmp_path):
    files = {"clients/a.c": '#include "clients/b.h"\nvoid a(void) {}\n', "clients/b.h": "",
             "clients/b.c": calling("b", "a")}
    assert lint(tmp_path, files) == ["clients/a -> clients/b: includes clients/b.h", "clients/b -> clients/a: uses a"]


def test_a_files_own_header_and_names_that_two_programs_share_make_no_circle(tmp_path):
    files = {"daemon/a.c": '#include "daemon/a.h"\n' + calling("a", "b"), "daemon/a.h": "",
             "daemon/b.c": "void b(void) {}\n", "clients/a.c": "void a(void) {}\n", "clients/b.c": calling("b", "a")}
    assert lint(tmp_path, files) == []
