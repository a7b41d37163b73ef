"""The check that keeps tasks and predictors to their folders can fail."""

import shutil
import subprocess
import sys

import pytest
from harness import ROOT


@pytest.mark.parametrize("path, line, owner", [
    ("daemon/engine/a.c", "bool is = m->settings.task == &task_regress;", "proto/tasks/regress"),
    ("daemon/models/a.c", 'bool is = strcmp(name, "choose") == 0;', "proto/tasks/choose"),
    ("daemon/models/a.h", "enum { TASK_CLASSIFY };", "proto/tasks/classify"),
    ("daemon/tasks/regress/a.c", "size_t n = forest_bytes(f);", "daemon/learn/forest"),
    ("daemon/tasks/a.c", "const algorithm *a = &algorithm_auto;", "daemon/learn/auto"),
    ("clients/c/a.c", "bool has_trees;", "proto/scoring/trees"),
    ("daemon/learn/forest/a.c", "const algorithm *a = &algorithm_auto;", None),
    ("daemon/engine/a.c", '/* a forest */ settings_choose(s, "choose another name");', None),
    ("daemon/migrations/a.c", 'const char *name = "logistic";', None),
])
def test_a_name_outside_its_folder_is_found(tmp_path, path, line, owner):
    for top in ("proto", "daemon"):
        shutil.copytree(ROOT / top, tmp_path / top, ignore=shutil.ignore_patterns("*.[ch]"))
    (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / path).write_text(line + "\n")
    done = subprocess.run([sys.executable, ROOT / "tests/lint/seams.py", tmp_path], capture_output=True, text=True)
    assert done.returncode == (1 if owner else 0)
    assert f"belongs to {owner}/" in done.stderr if owner else done.stderr == ""
