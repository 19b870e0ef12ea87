"""Child processes that can all be stopped at once, and the counts of their passed and failed tests."""

import contextlib
import os
import signal
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

from program import ROOT


@dataclass
class Counts:
    passed: int = 0
    failed: int = 0
    output: str = ""  # what explains the failures

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.passed + other.passed, self.failed + other.failed, self.output + other.output
        )

    def __str__(self) -> str:
        return f"{self.passed} passed, {self.failed} failed"


@dataclass
class JobResult:
    code: int
    output: str

    def counts(self, name: str, passed: int | None = None, failed: int = 0) -> Counts:
        """Without `passed`, the program is one test. A bad exit, or no test at all, fails."""
        passed = int(self.code == 0) if passed is None else passed
        failed = failed or int(self.code != 0 or passed == 0)
        return Counts(
            passed, failed, f"--- {name} (exit code {self.code})\n{self.output}\n" if failed else ""
        )


class Jobs:
    """Runs commands from any thread. Their temporary files go into `scratch`."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self._running: set[subprocess.Popen] = set()
        self._lock = threading.Lock()
        self.stopped = False

    def run(
        self,
        words: list,
        *,
        env: dict | None = None,
        cwd: Path = ROOT,
        timeout: float = 1200,
        idle: bool = False,
    ) -> JobResult:
        """An `idle` job gets the CPU that the tests with deadlines leave over."""
        with self._lock:
            if self.stopped:
                return JobResult(130, "interrupted")
            process = subprocess.Popen(
                ["nice", "-n", "15", *words] if idle else words,
                cwd=cwd,
                process_group=0,
                env=dict(env or os.environ, TMPDIR=str(self.scratch)),
                text=True,
                errors="replace",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
            self._running.add(process)
        try:
            output = process.communicate(timeout=timeout)[0]
            return JobResult(process.returncode, output)
        except subprocess.TimeoutExpired:
            _end([process])
            return JobResult(124, f"{process.communicate()[0]}\nstopped after {timeout:g} s")
        finally:
            with self._lock:
                self._running.discard(process)

    def stop(self) -> None:
        with self._lock:
            self.stopped = True
            running = list(self._running)
        _end(running)


def _end(processes: list[subprocess.Popen]) -> None:
    """Gives each process group a moment to clean up, as after Ctrl-C, and kills what is left."""
    for number in (signal.SIGINT, signal.SIGKILL):
        for process in processes:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, number)
        for process in processes:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(10)
