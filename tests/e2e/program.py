"""Runs the binary in a sealed environment. A crash or a sanitizer's report fails the test."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from sealed import SANITIZER_EXIT, TOOLS, sealed_environment

ROOT = Path(__file__).resolve().parents[2]
CACHE = TOOLS.parents[1]

type Overrides = dict[str, str | Path | None] | None


def tool(name: str) -> Path:
    """A program that tests/run installed, such as kubectl, helm, kustomize, promtool or prometheus."""
    for folder in (TOOLS, CACHE / "prometheus/bin"):
        if (folder / name).is_file():
            return folder / name
    raise AssertionError(f"{name} is not in {CACHE}; tests/run installs it")


def assert_no_crash(code: int, errors: str) -> None:
    reported = code == SANITIZER_EXIT or "Sanitizer" in errors or "runtime error:" in errors
    assert not reported, f"a sanitizer stopped lbdrift:\n{errors[-6000:]}"
    assert code >= 0, f"lbdrift died of signal {-code}:\n{errors[-6000:]}"


@dataclass
class Result:
    """How a command ended. The methods read the report of `-o json`; names are "namespace/name"."""

    returncode: int
    stdout: str
    stderr: str

    @property
    def report(self) -> dict:
        assert self.stdout, f"no report, exit code {self.returncode}: {self.stderr}"
        return json.loads(self.stdout)

    @property
    def services(self) -> dict[str, dict]:
        return {f"{each['namespace']}/{each['name']}": each for each in self.report["services"]}

    def findings(self, name: str) -> dict[str, dict]:
        """By check id."""
        return {finding["check"]: finding for finding in self.services[name]["findings"]}

    def checks(self, name: str) -> set[str]:
        return set(self.findings(name))

    def states(self) -> dict[str, str]:
        return {name: service["state"] for name, service in self.services.items()}


@dataclass
class Program:
    binary: Path
    home: Path

    def environment(self, overrides: Overrides = None) -> dict[str, str]:
        """sealed_environment(), with `overrides` on top. None removes a variable."""
        merged = sealed_environment(self.home) | (overrides or {})
        return {name: str(value) for name, value in merged.items() if value is not None}

    def run(
        self,
        *words: str | Path,
        env: Overrides = None,
        stdin: str | bytes = "",
        timeout: float = 120,
    ) -> Result:
        """Adds no flags. Scene.run() adds those for its cluster and cloud."""
        done = subprocess.run(
            [self.binary, *words],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            env=self.environment(env),
            cwd=self.home,
            capture_output=True,
            timeout=timeout,
        )
        result = Result(done.returncode, done.stdout.decode(), done.stderr.decode(errors="replace"))
        assert_no_crash(result.returncode, result.stderr)
        return result
