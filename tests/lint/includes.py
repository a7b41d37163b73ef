"""Checks that includes point one way. Give it the top folder of the project."""

import graphlib
import re
import sys
from pathlib import Path

# What each folder is built on. It may include those, and whatever they may.
BUILT_ON: dict[str, list[str]] = {
    "proto/base": [],
    "proto/curve": ["proto/base"],
    "proto/wire": ["proto/base"],
    "proto/roles": ["proto/wire"],
    "proto/features": ["proto/roles"],
    "proto/examples": ["proto/features"],
    "proto/scoring": ["proto/examples"],
    "proto/scoring/policy": ["proto/examples"],
    "proto/scoring/trees": ["proto/scoring/linear"],
    "proto/tasks": ["proto/scoring", "proto/scoring/policy"],
    "daemon/base": ["proto/wire"],
    "daemon/table": ["daemon/base", "proto/features"],
    "daemon/learn": ["daemon/table", "proto/scoring"],
    "daemon/learn/ensemble": ["daemon/learn/linear"],
    "daemon/learn/auto": ["daemon/learn/ensemble"],
    "daemon/learn/forest": ["daemon/learn/auto", "proto/scoring/trees"],
    "daemon/tasks": ["daemon/learn", "proto/tasks"],
    "daemon/models/health": ["daemon/tasks"],
    "daemon/models/settings": ["daemon/tasks"],
    "daemon/models": ["daemon/models/health", "daemon/models/settings"],
    "daemon/migrations/records": ["daemon/models"],
    "daemon/models/records": ["daemon/migrations/records"],
    "daemon/models/serving": ["daemon/models"],
    "daemon/models/edits": ["daemon/models/records"],
    "daemon/models/feedback": ["daemon/models/records"],
    "daemon/store": ["daemon/base"],
    "daemon/migrations": ["daemon/models/feedback", "daemon/store"],
    "daemon/engine/jobs": ["daemon/migrations", "daemon/models/edits", "daemon/models/serving", "daemon/store"],
    "daemon/engine/catalog": ["daemon/engine/jobs"],
    "daemon/engine/durability": ["daemon/engine/catalog"],
    "daemon/engine/publishing": ["daemon/engine/durability"],
    "daemon/engine/lifecycle": ["daemon/engine/durability"],
    "daemon/engine/scheduling": ["daemon/engine/lifecycle", "daemon/engine/publishing"],
    "daemon/engine/ops": ["daemon/engine/scheduling"],
    "daemon/engine": ["daemon/engine/ops"],
    "daemon/replication": ["daemon/engine"],
    "daemon/server/access": ["daemon/engine", "proto/curve"],
    "daemon/server/json": ["proto/wire"],
    "daemon/server/zmq": ["daemon/server/access"],
    "daemon/server/publish": ["daemon/server/zmq"],
    "daemon/server/http": ["daemon/replication", "daemon/server/access", "daemon/server/json"],
    "daemon/server": ["daemon/server/publish", "daemon/server/http"],
    "clients/c/percept": [],
    "clients/c": ["clients/c/percept", "proto/tasks", "proto/curve"],
    "clients/nats": ["clients/c"],
    "clients/cli/input": ["proto/tasks"],
    "clients/cli/output": ["clients/cli/input"],
    "clients/cli": ["clients/cli/output", "clients/nats"],
    "clients/cli/eval": ["clients/cli"],
    "clients/cli/verbs": ["clients/cli/eval"],
}
# A predictor's or a task's folder needs no line above. It is built on its parent, and in the daemon on the folder of
# its name in proto/.
FAMILIES = {"proto/scoring": None, "proto/tasks": None, "daemon/learn": "proto/scoring", "daemon/tasks": "proto/tasks"}
# These may include any such folder, which gives that right to nothing that is built on them. seams.py has the reasons.
KNOW_ALL = ("daemon/migrations", "clients/cli")
# Only the folders that start so may include these libraries.
LIBRARIES = {"uv.h": ("daemon/server",), "zmq.h": ("daemon/server", "clients", "proto/curve"),
             "sqlite3.h": ("daemon/store",)}


def members(top: Path) -> dict[str, list[str]]:
    """Each predictor's and task's folder, with what it is built on."""
    found = {}
    for family, shared in FAMILIES.items():
        for path in (top / family).glob("*/"):
            has_twin = shared is not None and (top / shared / path.name).is_dir()
            if path.is_dir():
                found[f"{family}/{path.name}"] = [family, f"{shared}/{path.name}"] if has_twin else [family]
    return found


def reachable(top: Path) -> dict[str, set[str]]:
    """Raises graphlib.CycleError if the table itself has a circle."""
    built_on = members(top) | BUILT_ON
    found: dict[str, set[str]] = {}
    for folder in graphlib.TopologicalSorter(built_on).static_order():
        found[folder] = {folder}.union(*(found[below] for below in built_on.get(folder, [])))
    return {folder: below | set(members(top)) if folder.startswith(KNOW_ALL) else below
            for folder, below in found.items()}


def faults_of(path: Path, text: str, allowed: dict[str, set[str]]) -> list[str]:
    folder = path.parent.as_posix()
    if folder not in allowed:
        return [f"{path}: add its folder to BUILT_ON"]
    faults = [f"{path}: {folder} may not include {header}" for header in re.findall(r'^#include "(.+)"', text, re.M)
              if Path(header).parent.as_posix() not in allowed[folder]]
    libraries = re.findall(r"^#include <(.+)>", text, re.M)
    return faults + [f"{path}: {folder} may not use <{header}>" for header in libraries
                     if not folder.startswith(LIBRARIES.get(header, ""))]


def main(top: Path) -> int:
    allowed = reachable(top)
    paths = sorted(path for name in ("proto", "daemon", "clients") for path in (top / name).rglob("*.[ch]"))
    faults = [fault for path in paths for fault in faults_of(path.relative_to(top), path.read_text(), allowed)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
