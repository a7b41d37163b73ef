"""Checks that no C outside a task's or a predictor's folders names it. Give it the top folder of the project.

To name one is to have its name as a word of an identifier, or as a whole string. Comments and messages may speak of
any. The lists in proto/meson.build and daemon/meson.build are where the names come from.
"""

import re
import sys
from pathlib import Path

from includes import KNOW_ALL, members, reachable

# KNOW_ALL is exempt. Migrations must know what each one used to store. The command line, like the Python package and
# the page, is a client of the protocol, whose words they are.

# Words of the protocol that happen to be such names, and the files that may have them as strings.
PROTOCOL_WORDS = {
    "auto": ["proto/examples/common_settings.c"],  # the default
    "choose": ["daemon/engine/ops/operations.c", "clients/c/choose.c", "clients/c/operations.c"],  # an operation
    "trees": ["daemon/engine/ops/operations.c", "daemon/engine/ops/models.c"],  # a field of `snapshot`
}
# These are ordinary words too, so an identifier names the thing only with one of the prefixes.
ORDINARY = {"auto", "average", "choose", "linear", "pa"}
PREFIXES = {"algorithm", "form", "scorer", "task"}
TOKEN = re.compile(r'/\*.*?\*/|//[^\n]*|#include [^\n]*|\'(?:\\.|[^\'])\'|"((?:\\.|[^"\\])*)"|(\w+)', re.DOTALL)


def listed(text: str, variable: str) -> str:
    found = re.search(rf"^{variable} = [\[{{](.*?)[\]}}]", text, re.MULTILINE | re.DOTALL)
    assert found, f"meson.build has no list {variable}"
    return found[1]


def owners(top: Path) -> dict[str, str]:
    """Each name, with the lowest folder that is its own."""
    shared, daemon = ((top / folder / "meson.build").read_text() for folder in ("proto", "daemon"))
    found = {name: f"daemon/learn/{folder}"
             for name, folder in re.findall(r"'(\w+)': '(\w+)'", listed(daemon, "algorithms"))}
    for variable, family in (("scorers", "proto/scoring"), ("tasks", "proto/tasks")):
        found |= {name: f"{family}/{name}" for name in re.findall(r"'(\w+)'", listed(shared, variable))}
    return found


def names(identifier: str, name: str) -> bool:
    words = identifier.lower().split("_")
    if name in ORDINARY:
        return any(before in PREFIXES and word == name for before, word in zip(words, words[1:]))
    return name in words


def faults_of(path: str, text: str, foreign: dict[str, str]) -> list[str]:
    faults = []
    for token in TOKEN.finditer(text):
        string, identifier = token[1], token[2] or ""
        for name, folder in foreign.items():
            if names(identifier, name) or (string == name and path not in PROTOCOL_WORDS.get(name, [])):
                line = text.count("\n", 0, token.start()) + 1
                faults.append(f"{path}:{line}: {token[0]} names what belongs to {folder}/")
    return faults


def main(top: Path) -> int:
    allowed, all_owners, plugged_in = reachable(top), owners(top), members(top)
    faults = []
    for path in sorted(path for name in ("proto", "daemon", "clients") for path in (top / name).rglob("*.[ch]")):
        folder = path.parent.relative_to(top).as_posix()
        own = allowed.get(folder, set()) if folder in plugged_in else set()
        foreign = {name: owner for name, owner in all_owners.items() if owner not in own}
        if not folder.startswith(KNOW_ALL):
            faults += faults_of(f"{folder}/{path.name}", path.read_text(), foreign)
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
