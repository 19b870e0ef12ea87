"""What tests/run runs. Each stage is a method of Stages that returns Counts."""

import json
import os
import re
import sys
import tempfile
import threading
from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

from builds import CORES, FUZZ, RELEASE, SANITIZED, Build
from jobs import Counts, JobResult, Jobs
from program import CACHE, ROOT, tool
from sealed import sealed_environment

SOURCE_FOLDERS = (".ci", "cloud", "deploy", "docs", "include", "sidecar", "tests")
SEEDS = ROOT / "tests/fuzz/seeds"
FUZZ_RUNS, FUZZ_MOST_SECONDS = 20000, 5
# At its default of 225,000 steps for each function, the analyzer alone takes a third of CI's time.
ANALYZER_BUDGET = [
    f"--extra-arg={word}" for word in ("-Xclang", "-analyzer-config", "-Xclang", "max-nodes=50000")
]


class BuildFailed(Exception):
    """args: the JobResult of cmake or ninja."""


def sources(*suffixes: str, interpreter: str | None = None) -> list[Path]:
    """The project's files with one of the suffixes, or with a #! line that matches `interpreter`."""

    def is_script(path: Path) -> bool:
        return bool(
            interpreter
            and not path.suffix
            and re.match(f"#!.*{interpreter}".encode(), path.read_bytes())
        )

    paths = (
        path
        for folder in SOURCE_FOLDERS
        for path in (ROOT / folder).rglob("*")
        if path.is_file() and SEEDS not in path.parents
    )
    return sorted(
        path.relative_to(ROOT) for path in paths if path.suffix in suffixes or is_script(path)
    )


def fuzz_targets() -> list[str]:
    return sorted(path.stem.removeprefix("fuzz_") for path in SEEDS.parent.glob("fuzz_*.c"))


def on_every_core[T](work: Callable[[T], Counts], items: Iterable[T]) -> Counts:
    with ThreadPoolExecutor(CORES) as pool:
        return sum(pool.map(work, items), Counts()) if items else Counts(0, 1, "nothing to run\n")


class Stages:
    def __init__(self, jobs: Jobs, options: Namespace) -> None:
        self._jobs, self._options = jobs, options
        self._build_locks: dict[Build, threading.Lock] = defaultdict(threading.Lock)
        self._build_steps: dict[tuple, JobResult] = {}

    def _build(self, build: Build, *targets: str) -> Path:
        """Once, however many stages ask. With no target it only configures."""
        steps = [build.configure(), *([build.compile(*targets)] if targets else [])]
        with self._build_locks[build]:
            for step in map(tuple, steps):
                if step not in self._build_steps:
                    self._build_steps[step] = self._jobs.run(list(step), idle=build is FUZZ)
                if self._build_steps[step].code != 0:
                    raise BuildFailed(self._build_steps[step])
        return build.folder

    def _sealed(self) -> dict[str, str]:
        return sealed_environment(Path(tempfile.mkdtemp(dir=self._jobs.scratch)))

    def _lint(self, *words) -> Counts:
        return self._jobs.run(list(words), idle=True).counts(Path(words[0]).name)

    def format(self) -> Counts:
        return self._lint("clang-format", "--dry-run", "--Werror", *sources(".c", ".h"))

    def ruff(self) -> Counts:
        files = sources(".py", interpreter="python")
        return self._lint(tool("ruff"), "check", "--no-cache", *files) + self._lint(
            tool("ruff"), "format", "--no-cache", "--check", *files
        )

    def shellcheck(self) -> Counts:
        return self._lint(
            "shellcheck", "--external-sources", *sources(".sh", ".bash", interpreter=r"\b(ba)?sh\b")
        )

    def actionlint(self) -> Counts:
        workflows = sorted((ROOT / ".github/workflows").glob("*.yml"))
        return self._lint(CACHE / "actionlint/bin/actionlint", *workflows)

    def mypy(self) -> Counts:
        files = [path for path in sources(".py", interpreter="python") if path.parts[0] != "tests"]
        return sum(
            (
                self._lint(
                    tool("mypy"), "--strict", "--cache-dir", self._jobs.scratch / "mypy", path
                )
                for path in files
            ),
            Counts(),
        )

    def tidy(self) -> Counts:
        database = self._build(FUZZ)
        files = on_every_core(
            lambda path: self._lint(
                "clang-tidy", "-p", database, "--quiet", *ANALYZER_BUDGET, path
            ),
            sources(".c"),
        )
        return Counts(int(not files.failed), int(bool(files.failed)), files.output)

    def unit(self) -> Counts:
        def run(test: dict) -> Counts:
            folder = next(
                each["value"] for each in test["properties"] if each["name"] == "WORKING_DIRECTORY"
            )
            result = self._jobs.run(test["command"], env=self._sealed(), cwd=folder, timeout=300)
            started, passed = map(result.output.count, ("[ RUN      ]", "[       OK ]"))
            return result.counts(test["name"], passed, started - passed)

        listing = self._jobs.run(
            ["ctest", "--show-only=json-v1"], cwd=self._build(SANITIZED, "all")
        )
        if listing.code != 0:
            return listing.counts("ctest")
        return on_every_core(run, json.loads(listing.output)["tests"])

    def conformance(self) -> Counts:
        result = self._jobs.run(
            [ROOT / "tests/conformance/run", self._build(SANITIZED, "all") / "lbdrift"]
        )
        summary = re.search(r"^(\d+) passed, (\d+) failed$", result.output, re.MULTILINE)
        return result.counts("conformance", *map(int, summary.groups() if summary else [0]))

    def e2e(self) -> Counts:
        builds = {
            "LBDRIFT": str(self._build(SANITIZED, "all") / "lbdrift"),
            "LBDRIFT_RELEASE_BUILD": str(self._build(RELEASE, "all")),
        }
        # The tests mostly wait, so there are more workers than cores.
        workers = ["-n", str(min(2 * CORES + 1, 8)), "--dist", "worksteal"]
        return self._pytest("e2e", *workers, env=os.environ | builds)

    def release(self) -> Counts:
        # The first run compiles OpenSSL and curl for both architectures.
        return self._pytest("release", timeout=3600)

    def _pytest(self, folder: str, *words: str, **options) -> Counts:
        results = self._jobs.scratch / f"{folder}.xml"
        pytest = [sys.executable, "-B", "-s", "-m", "pytest", f"tests/{folder}", "-q", "-rfEs"]
        result = self._jobs.run(
            [*pytest, *words, f"--junit-xml={results}", "-k", self._options.keyword], **options
        )
        cases = list(ElementTree.parse(results).iter("testcase")) if results.exists() else []
        failed = sum(
            any(part.tag in ("failure", "error", "skipped") for part in case) for case in cases
        )
        return result.counts("pytest", len(cases) - failed, failed)

    def fuzz(self) -> Counts:
        names = [name for name in fuzz_targets() if self._options.keyword in name]
        self._build(FUZZ, *(f"fuzz_{name}" for name in names))
        return on_every_core(self._fuzz_one, names)

    def _fuzz_one(self, name: str) -> Counts:
        seconds, program = self._options.fuzz_seconds, FUZZ.folder / f"fuzz/fuzz_{name}"
        # A long run builds on the last one's corpus; a short one starts from the seeds alone.
        corpus = (FUZZ.folder if seconds else self._jobs.scratch) / "corpus" / name
        corpus.mkdir(parents=True, exist_ok=True)
        length = (
            [f"-max_total_time={seconds}"]
            if seconds
            else ["-seed=1", f"-runs={FUZZ_RUNS}", f"-max_total_time={FUZZ_MOST_SECONDS}"]
        )
        return self._jobs.run(
            [
                program,
                *length,
                "-verbosity=0",
                "-timeout=60",
                f"-artifact_prefix={program}-",
                corpus,
                SEEDS / name,
            ],
            env=self._sealed(),
            cwd=self._jobs.scratch,
            timeout=seconds + 600,
            idle=True,
        ).counts(program.name)
