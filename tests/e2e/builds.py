"""The CMake builds that tests/run and the demo make, each in a folder of its own."""

import os
from dataclasses import dataclass
from pathlib import Path

from program import ROOT

CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Build:
    folder: Path
    options: tuple[str, ...]

    def configure(self) -> list:
        return [
            "cmake",
            "-S",
            ROOT,
            "-B",
            self.folder,
            "-G",
            "Ninja",
            *(f"-D{each}" for each in self.options),
        ]

    def compile(self, *targets: str) -> list:
        return ["ninja", "-C", self.folder, "--quiet", f"-j{CORES}", *targets]


_STRICT = ("CMAKE_BUILD_TYPE=Debug", "LBDRIFT_TESTS=ON", "LBDRIFT_WERROR=ON")
SANITIZED = Build(ROOT / "build-sanitized", (*_STRICT, "LBDRIFT_SANITIZE=ON"))
FUZZ = Build(ROOT / "build-fuzz", (*_STRICT, "LBDRIFT_FUZZ=ON", "CMAKE_C_COMPILER=clang"))
RELEASE = Build(ROOT / "build-release", ("CMAKE_BUILD_TYPE=Release",))
