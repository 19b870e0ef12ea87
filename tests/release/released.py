"""What the release's tests share."""

import re
import subprocess
from pathlib import Path

from program import ROOT

ARCHITECTURES = ("amd64", "arm64")
VERSION = re.search(r"project\(lbdrift VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
IMAGE, CHART, SBOM = (f"lbdrift-{VERSION}{end}" for end in ("-image.oci.tar", ".tgz", ".cdx.json"))


def unsealed(*words: str | Path, **options) -> str:
    """Runs a command with the caller's variables, which lead to the cache and to Debian's mirror."""
    done = subprocess.run(words, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{words} failed:\n{done.stdout[-6000:]}{done.stderr[-3000:]}"
    return done.stdout


def release(*words: str | Path, checkout: Path = ROOT, **options) -> str:
    return unsealed(checkout / "deploy/release", *words, **options)


def script(path: Path, line: str) -> Path:
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)
    return path
