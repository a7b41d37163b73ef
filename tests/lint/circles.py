"""Checks that no files of the product form a circle, by includes or by calls.

Give it the top folder of the project, and a finished build. x.c and x.h count as one file, x.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import Path

FOLDERS = ("proto", "daemon", "clients")
INCLUDE = re.compile(r'^\s*#\s*include\s*"(.+?)"', re.MULTILINE)

Use = tuple[Path, Path, str]  # a file, one that it needs, and how
Graph = dict[Path, dict[Path, str]]


def name_of(top: Path, path: Path) -> Path | None:
    """None for what is not the product's."""
    path = path.resolve()
    is_ours = any(path.is_relative_to(top / folder) for folder in FOLDERS)
    return path.relative_to(top).with_suffix("") if is_ours else None


def includes(top: Path) -> Iterator[Use]:
    for path in sorted(path for folder in FOLDERS for path in (top / folder).rglob("*.[ch]")):
        for header in INCLUDE.findall(path.read_text()):
            found = next((folder / header for folder in (path.parent, top) if (folder / header).exists()), None)
            if found and (user := name_of(top, path)) and (used := name_of(top, found)):
                yield user, used, f"includes {header}"


def calls(top: Path, build: Path) -> Iterator[Use]:
    """Taking the address of a function or of a constant counts as a call."""
    # The compiler's commands name the objects, since a build keeps those of files that have gone.
    sources = {command["output"]: name for command in json.loads((build / "compile_commands.json").read_text())
               if (name := name_of(top, build / command["file"]))}
    listing = subprocess.run(["nm", "--extern-only", "--portability", "--print-file-name", *sources],
                             cwd=build, stdout=subprocess.PIPE, text=True, check=True).stdout
    definers, wanted = defaultdict(list), []
    for output, symbol, kind in re.findall(r"^(.+): (\S+) (\S)", listing, re.MULTILINE):
        if kind == "U":
            wanted.append((sources[output], symbol))
        else:
            definers[symbol].append(sources[output])
    for user, symbol in wanted:
        # The daemon and a client may each have a function of that name.
        near = [name for name in definers[symbol] if name.parts[0] == user.parts[0]]
        for used in near or definers[symbol]:
            yield user, used, f"uses {symbol}"


def shortest_circle(graph: Graph, start: Path) -> list[Path]:
    paths, seen = deque([[start]]), {start}
    while paths:
        path = paths.popleft()
        for used in graph.get(path[-1], {}):
            if used == start:
                return path
            if used not in seen:
                seen.add(used)
                paths.append([*path, used])
    return []


def circles(graph: Graph) -> Iterator[list[Path]]:
    """Short ones first, and enough of them to show each file that is in any."""
    shown: set[Path] = set()
    for circle in sorted((shortest_circle(graph, start) for start in sorted(graph)), key=len):
        if not shown.issuperset(circle):
            shown.update(circle)
            yield circle


def main(top: Path, build: Path) -> int:
    graph: Graph = {}
    for user, used, how in (*calls(top, build), *includes(top)):
        if user != used:
            graph.setdefault(user, {}).setdefault(used, how)
    found = list(circles(graph))
    for circle in found:
        print("These files form a circle:", file=sys.stderr)
        for user, used in zip(circle, [*circle[1:], circle[0]]):
            print(f"  {user} -> {used}: {graph[user][used]}", file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), Path(sys.argv[2])))
