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
    "proto/scoring/linear": ["proto/examples"],
    "proto/scoring/trees": ["proto/examples"],
    "proto/scoring/policy": ["proto/examples"],
    "proto/scoring": ["proto/scoring/linear", "proto/scoring/trees", "proto/scoring/policy"],
    "daemon/base": ["proto/wire"],
    "daemon/table": ["daemon/base", "proto/scoring"],
    "daemon/learn": ["daemon/table"],
    "daemon/learn/linear": ["daemon/learn"],
    "daemon/learn/auto": ["daemon/learn"],
    "daemon/learn/forest": ["daemon/learn/auto"],
    "daemon/tasks": ["daemon/learn/forest", "daemon/learn/linear"],
    "daemon/tasks/regress": ["daemon/tasks"],
    "daemon/tasks/classify": ["daemon/tasks"],
    "daemon/tasks/choose": ["daemon/tasks"],
    "daemon/models/health": ["daemon/tasks"],
    "daemon/models/settings": ["daemon/tasks"],
    "daemon/models": ["daemon/models/health", "daemon/models/settings"],
    "daemon/models/records": ["daemon/models"],
    "daemon/models/serving": ["daemon/models"],
    "daemon/models/edits": ["daemon/models/records"],
    "daemon/models/feedback": ["daemon/models/records", "daemon/tasks/choose"],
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
    "clients/c": ["clients/c/percept", "proto/scoring", "proto/curve"],
    "clients/nats": ["clients/c"],
    "clients/cli/input": ["proto/scoring"],
    "clients/cli/output": ["clients/cli/input"],
    "clients/cli": ["clients/cli/output", "clients/nats"],
    "clients/cli/eval": ["clients/cli"],
    "clients/cli/verbs": ["clients/cli/eval"],
}
# Only the folders that start so may include these libraries.
LIBRARIES = {"uv.h": ("daemon/server",), "zmq.h": ("daemon/server", "clients", "proto/curve"),
             "sqlite3.h": ("daemon/store",)}


def reachable() -> dict[str, set[str]]:
    """Raises graphlib.CycleError if the table itself has a circle."""
    found: dict[str, set[str]] = {}
    for folder in graphlib.TopologicalSorter(BUILT_ON).static_order():
        found[folder] = {folder}.union(*(found[below] for below in BUILT_ON[folder]))
    return found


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
    allowed = reachable()
    paths = sorted(path for name in ("proto", "daemon", "clients") for path in (top / name).rglob("*.[ch]"))
    faults = [fault for path in paths for fault in faults_of(path.relative_to(top), path.read_text(), allowed)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
