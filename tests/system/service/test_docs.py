"""What the docs show is what happens."""

import json
import re
import shutil
import tempfile

import numpy as np
import pytest
from harness import BUILD, RELEASE, ROOT, free_ports, shell

DOCS = ROOT / "docs"
EXAMPLES = DOCS / "examples"


def console_blocks(page):
    return re.findall(r"```console\n(.*?)```", (ROOT / page).read_text(), re.S)


def steps_of(block):
    """Each command, with what it is shown to print."""
    return re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", block, re.M)


def assert_is_shown(printed, shown):
    assert re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed, re.S), printed


@pytest.mark.tools
@pytest.mark.parametrize("page, cwd", [("docs/tutorial.md", EXAMPLES), ("docs/health.md", EXAMPLES),
                                       ("docs/forest.md", EXAMPLES), ("docs/regression.md", EXAMPLES),
                                       ("docs/choosing.md", EXAMPLES), ("docs/late-labels.md", EXAMPLES),
                                       ("README.md", ROOT)])
def test_the_shown_commands_print_what_is_shown(make_daemon, page, cwd):
    daemon = make_daemon(tcp=True).start()
    steps = [step for block in console_blocks(page) if "--http" not in block for step in steps_of(block)]
    assert len(steps) >= 2
    for command, shown in steps:
        assert_is_shown(shell(command, cwd, PERCEPT_ADDRESS=daemon.address), shown)


@pytest.mark.parametrize("page, lines", [("README.md", 4), ("docs/http.md", None)])
def test_curl_goes_from_nothing_to_a_learned_prediction(tmp_path_factory, page, lines):
    """The lines run in one shell as they stand, but on ports and in a folder of their own."""
    folder, port = tmp_path_factory.mktemp("c"), free_ports(4)
    blocks = [block for block in console_blocks(page) if "--http" in block or "curl" in block]
    steps = steps_of("".join(blocks).replace(":7418", f":{port + 3}"))
    assert lines in (None, len(steps)) and steps[0][0].startswith("perceptd") and "predict" in steps[3][0]
    script = [f'perceptd() {{ exec perceptd --listen tcp://127.0.0.1:{port} "$@" 2>log; }}', "set -e",
              "trap 'kill $!; wait $!' EXIT", *(f"{command}\necho ---" for command, _ in steps)]
    (folder / "lines.sh").write_text("\n".join(script))
    printed = shell("bash lines.sh 2>errors", folder, XDG_STATE_HOME=str(folder), no_proxy="*").split("---\n")
    for (_, shown), own in zip(steps, printed[:-1], strict=True):
        assert_is_shown(own, shown)


def test_the_plain_client_pushes_subscribes_and_predicts(make_daemon, write):
    daemon = make_daemon(tcp=True).start()
    program = (EXAMPLES / "plain_client.py").read_text()
    assert program in (DOCS / "protocol.md").read_text()
    moved = re.sub(r":741(\d)", lambda port: f":{daemon.port + int(port[1])}", program)
    assert shell(f"python3 {write('client.py', moved)}", EXAMPLES) == "published after 100 examples\npredicted [1]\n"


def test_the_program_that_chooses_learns_what_it_says(write):
    program = re.search(r"```python\n(.*?)```", (DOCS / "choosing.md").read_text(), re.S)[1]
    assert shell(f"python3 {write('banners.py', program)}", EXAMPLES).endswith("app\n")


def test_the_node_client_predicts_with_a_key_and_labels_later(make_daemon, tmp_path):
    packages = ROOT / "build/node/node_modules"
    assert packages.is_dir(), "./dev test installs the npm packages"
    daemon = make_daemon(tcp=True).start()
    shutil.copy(EXAMPLES / "node/client.mjs", tmp_path)
    (tmp_path / "node_modules").symlink_to(packages)
    assert shell(f"node client.mjs {daemon.address}", tmp_path) == "fraud, and its label was learned\n"
    asked = {"x": {"at.hour": "3", "user.zip": "90210"}, "text": "gift", "indices": [7]}
    reasons = daemon.call("predict", model="orders", explain=True, **asked)["explanations"][0]
    for_fraud = {reason["feature"] for reason in reasons if reason["weight"] > 0}
    assert for_fraud == {"at.hour=3", "user.zip=90210", "gift", 7}


def test_the_hash_vectors(daemon):
    vectors = re.findall(r"^\| `(\{.*\})` \| .* \| `(\w{16})` \| (\d+) \|$", (DOCS / "features.md").read_text(), re.M)
    assert len(vectors) == 8
    for example, digits, index in vectors:
        for bits, expected in ((20, int(index)), (28, int(digits, 16) % 2**28)):
            daemon.call("drop")
            daemon.call("create", ngrams=2, crosses=[["size", "city"]], bits=bits)
            daemon.call("learn", y=1, **json.loads(example))
            assert expected in np.frombuffer(daemon.call("snapshot")["indices"], "<u4")


@pytest.mark.tools
def test_the_demo_runs_and_cleans_up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("d")
    printed = shell("./demo.sh", EXAMPLES, TMPDIR=str(folder))
    assert len(re.findall(r"accuracy \d", printed)) == 4 and printed.count("pegasos\tversion") == 5
    assert not list(folder.iterdir())


def test_every_link_leads_to_a_file():
    links = [(page, link) for page in [*ROOT.glob("*.md"), *DOCS.glob("*.md")]
             for link in re.findall(r"\]\(([^)#]+)", page.read_text())]
    assert links and [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


@pytest.mark.tools
def test_it_installs_under_any_prefix_and_a_program_builds_against_it(daemon, tmp_path):
    prefix = tmp_path / "prefix"
    # Beside build/release and with its flags, so that ccache has the objects.
    with tempfile.TemporaryDirectory(dir=RELEASE.parent) as folder:
        shell(f"meson setup {folder} --prefix {prefix} --libdir lib -Dtests=disabled -Dc_args=-Werror"
              f" && meson install -C {folder}", ROOT)
    env = {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig", "PERCEPT_ADDRESS": daemon.address, "LD_LIBRARY_PATH": ""}
    build = "cc -Wall -Werror {0}/{1}.c -o {1} $(pkg-config --cflags --libs percept) && ./{1}"
    assert shell(build.format(EXAMPLES, "client"), tmp_path, **env) == "spam\n"
    printed = shell(build.format(EXAMPLES, "replica"), tmp_path, **env)
    assert re.fullmatch(r"spam, from version 1, \d+ ms old\n", printed)
    assert shell("bin/percept list", prefix, **env) == "default\nmail\n"
    assert shell("bin/perceptd --version", prefix) == shell("daemon/perceptd --version", BUILD)
