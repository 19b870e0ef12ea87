"""The release's tests: `tests/run release`. They have the fixtures of the end-to-end tests too."""

import os
import shlex
import tempfile
from pathlib import Path

import pytest
from e2e.conftest import cluster, lbdrift, session_cluster, stage  # noqa: F401

from deployed import output
from released import ARCHITECTURES, VERSION, release, script


@pytest.fixture(scope="session")
def dist(tmp_path_factory) -> Path:
    """What deploy/release writes: $LBDRIFT_DIST, or a new one."""
    if given := os.environ.get("LBDRIFT_DIST"):
        return Path(given).resolve()
    folder = tmp_path_factory.mktemp("dist")
    release("--output", folder)
    return folder


@pytest.fixture(scope="session")
def prefixes(dist, tmp_path_factory) -> dict[str, Path]:
    """The unpacked tarballs, by architecture."""
    folder = tmp_path_factory.mktemp("unpacked")
    found = {arch: folder / f"lbdrift-{VERSION}-linux-{arch}" for arch in ARCHITECTURES}
    for prefix in found.values():
        output(["tar", "-xf", dist / f"{prefix.name}.tar.gz"], folder)
    return found


@pytest.fixture(scope="session")
def in_bare_root(prefixes, tmp_path_factory):
    """in_bare_root(*options of bubblewrap) gives a command that runs the amd64 binary.

    Its root has only /proc, /dev and the scratch files. On this machine's root, a static binary
    would load the host's libraries and hide what it lacks.
    """
    scratch = tempfile.gettempdir()

    def command(*options: str | Path) -> Path:
        words = ["bwrap", "--die-with-parent", "--ro-bind", "/proc", "/proc", "--dev", "/dev"]
        words += ["--bind", scratch, scratch, *options, prefixes["amd64"] / "bin/lbdrift"]
        path = tmp_path_factory.mktemp("bare") / "lbdrift"
        return script(path, f'exec {shlex.join(map(str, words))} "$@"')

    return command


@pytest.fixture(scope="session")
def binary(in_bare_root) -> Path:
    bundle = "/etc/ssl/certs/ca-certificates.crt"
    return in_bare_root("--ro-bind", bundle, bundle)
