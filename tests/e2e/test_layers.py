"""Holds the #include lines to the order of the layers. It needs neither a build nor a cluster."""

import graphlib
import re
from pathlib import Path

import pytest

from program import ROOT

# A folder may include from itself, from include/, and from the folders to its left. Folders that a
# comma joins do not include each other. "cloud" is cloud/; the others are under sidecar/.
ORDER = (
    "base < net, model < kube, cloud, drift < report, manifest < intent < engine < options"
    " < run, check, lint < main.c"
)
RANK = {name: rank for rank, names in enumerate(ORDER.split(" < ")) for name in names.split(", ")}

TREES = ("include", "sidecar", "cloud")
INCLUDE = re.compile(r'^\s*#\s*include\s*(["<])([^">]+)[">]', re.MULTILINE)


def layer_of(file: Path) -> str:
    tree, folder = file.parts[:2]
    if tree != "sidecar":
        return tree
    # The names of the other trees do not count as folders of sidecar/.
    return f"sidecar/{folder}" if folder in TREES else folder


def why_forbidden(file: Path, header: Path) -> str | None:
    """Both paths are relative to the repository."""
    own, other = layer_of(file), layer_of(header)
    if other == "include":
        return None
    if own == "include":
        return "include/ may include only include/"
    if own == "cloud":
        if other != "cloud":
            return "cloud/ may include only include/ and cloud/"
        is_shared = len(header.parts) == 2
        return None if is_shared or header.parts[1] == file.parts[1] else "it belongs to one cloud"
    if other == "cloud":
        return "sidecar/ may include nothing from cloud/"
    if own == other or own not in RANK or other not in RANK or RANK[other] < RANK[own]:
        return None  # A folder that has no rank is reported once, by violations().
    return f"{other} is not below {own}"


def violations(root: Path) -> list[str]:
    files = sorted(
        path.relative_to(root) for tree in TREES for path in (root / tree).rglob("*.[ch]")
    )
    unlisted = {layer_of(file) for file in files} - {"include", *RANK}
    found = [f"{layer} is not in the order of the layers" for layer in sorted(unlisted)]
    graph: dict[Path, list[Path]] = {file: [] for file in files}

    for file in files:
        for quote, name in INCLUDE.findall((root / file).read_text()):
            # The compiler's order first, then the trees that are not on this file's include path.
            folders = [file.parent] if quote == '"' else []
            folders += map(Path, (file.parts[0], *TREES))
            header = next((folder / name for folder in folders if folder / name in graph), None)
            if ".." in Path(name).parts:
                reason: str | None = "the path leaves its folder"
            elif header:
                graph[file].append(header)
                reason = why_forbidden(file, header)
            else:
                reason = "there is no such header" if quote == '"' else None
            if reason:
                found.append(f"{file} includes {name}: {reason}")

    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        found.append("a cycle of includes: " + ", ".join(sorted(set(map(str, error.args[1])))))
    return found


def test_every_include_follows_the_layers():
    assert (ROOT / "sidecar/main.c").is_file()
    found = violations(ROOT)
    assert not found, "\n".join(found)


# Each file of a small tree that follows the rules, with what it includes.
VALID_TREE = {
    "include/lbdrift/text.h": ["<stddef.h>"],
    "sidecar/base/bucket.h": ['"lbdrift/text.h"'],
    "sidecar/net/url.h": ['"base/bucket.h"'],
    "sidecar/net/proxy.h": ['"net/url.h"'],
    "sidecar/model/policy.h": [],
    "sidecar/run/run.h": ['"net/proxy.h"', '"model/policy.h"'],
    "sidecar/main.c": ['"run/run.h"'],
    "cloud/fetcher.h": ['"lbdrift/text.h"'],
    "cloud/aws/api/xml.h": ['"fetcher.h"'],
    "cloud/aws/provider.c": ['"aws/api/xml.h"', '"api/xml.h"'],
    "cloud/azure/arm.h": [],
}


def write_tree(root: Path, tree: dict[str, list[str]]) -> Path:
    for name, includes in tree.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("".join(f"#include {include}\n" for include in includes))
    return root


def test_a_valid_tree_passes(tmp_path):
    assert violations(write_tree(tmp_path, VALID_TREE)) == []


@pytest.mark.parametrize(
    ("file", "include", "message"),
    [
        ("sidecar/base/a.c", '"net/url.h"', "net is not below base"),
        ("sidecar/base/a.c", "<net/url.h>", "net is not below base"),
        ("sidecar/net/a.c", '"model/policy.h"', "model is not below net"),
        ("sidecar/check/a.c", '"run/run.h"', "run is not below check"),
        ("sidecar/run/a.c", '"fetcher.h"', "nothing from cloud/"),
        ("include/lbdrift/a.h", '"base/bucket.h"', "only include/"),
        ("cloud/aws/a.c", '"base/bucket.h"', "only include/ and cloud/"),
        ("cloud/aws/a.c", '"azure/arm.h"', "belongs to one cloud"),
        ("cloud/a.c", '"azure/arm.h"', "belongs to one cloud"),
        ("sidecar/net/a.c", '"../base/bucket.h"', "leaves its folder"),
        ("sidecar/net/a.c", '"nowhere.h"', "no such header"),
        ("sidecar/extra/a.c", '"base/bucket.h"', "extra is not in the order"),
        ("sidecar/net/url.h", '"net/proxy.h"', "cycle of includes: sidecar/net/proxy.h, sidecar"),
    ],
)
def test_a_wrong_include_is_caught(tmp_path, file, include, message):
    (found,) = violations(write_tree(tmp_path, VALID_TREE | {file: [include]}))
    assert message in found
