"""The check that keeps includes one-way can fail."""

import subprocess
import sys

import pytest
from harness import ROOT


@pytest.mark.parametrize("path, line, words", [
    ("proto/wire/a.c", '#include "proto/features/features.h"', "proto/wire may not include"),
    ("daemon/engine/a.c", '#include "daemon/server/options.h"', "daemon/engine may not include"),
    ("daemon/models/a.c", '#include "daemon/tasks/classify/quality.h"', "daemon/models may not include"),
    ("daemon/engine/a.h", "#include <zmq.h>", "may not use <zmq.h>"),
    ("daemon/new/a.c", "", "add its folder"),
    ("daemon/engine/a.c", '#include "proto/base/span.h"', ""),
])
def test_an_include_that_points_the_wrong_way_is_named(tmp_path, path, line, words):
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text(line + "\n")
    done = subprocess.run([sys.executable, ROOT / "tests/lint/includes.py", tmp_path], capture_output=True, text=True)
    assert words in done.stderr and done.returncode == (1 if words else 0)
