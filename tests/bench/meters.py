"""What a process costs, as Linux accounts for it. Memory is in MiB and time in seconds."""

import contextlib
import math
import os
import re
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from sealed import kill

SCRAPER = """
import http.client, sys, time
while True:
    start = time.monotonic()
    connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
    connection.request("GET", "/metrics")
    reply = connection.getresponse()
    assert reply.read() and reply.status == 200
    print(time.monotonic() - start, flush=True)
    connection.close()
    time.sleep(0.02)
"""


def percentile_99(values: list[float]) -> float:
    """By nearest rank: the largest, if there are fewer than a hundred."""
    return sorted(values)[math.ceil(len(values) * 0.99) - 1]


def memory_of(pid: int) -> dict[str, float]:
    status = Path(f"/proc/{pid}/status").read_text()
    return {name: int(size) / 1024 for name, size in re.findall(r"(\w+):\s+(\d+) kB", status)}


def cpu_of(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@dataclass
class Peak:
    resident: float = 0
    anonymous: float = 0


@contextlib.contextmanager
def peak_memory(pid: int):
    """The kernel keeps no peak of anonymous memory, so that is sampled, and also derived."""
    peak, done = Peak(), threading.Event()

    def sample() -> None:
        while not done.wait(0.01):
            peak.anonymous = max(peak.anonymous, memory_of(pid)["RssAnon"])

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield peak
    finally:
        done.set()
        sampler.join()
    last = memory_of(pid)
    peak.resident = last["VmHWM"]
    peak.anonymous = max(peak.anonymous, last["VmHWM"] - last["RssFile"] - last["RssShmem"])


@dataclass
class Cost:
    resident: float
    cpu: float
    elapsed: float


def cost_of(words: list, env: dict[str, str], folder: Path) -> Cost:
    """Runs a command that must succeed. A child of this process would inherit its peak memory."""
    timed = ["/usr/bin/time", "--format=%M", f"--output={folder}/peak", *words]
    with (folder / "stdout").open("w") as stdout, (folder / "stderr").open("w") as stderr:
        start = time.monotonic()
        process = subprocess.Popen(timed, stdout=stdout, stderr=stderr, env=env)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        elapsed = time.monotonic() - start
    said = (folder / "stdout").read_text()[:1500] + (folder / "stderr").read_text()[-1500:]
    assert process.returncode == 0, f"{words} failed:\n{said}"
    return Cost(int((folder / "peak").read_text()) / 1024, usage.ru_utime + usage.ru_stime, elapsed)


@contextlib.contextmanager
def scrape_times(port: int, folder: Path):
    """Scrapes from another process, which the replay's threads cannot hold up."""
    times: list[float] = []
    with (folder / "scrapes").open("w") as stdout:
        scraper = subprocess.Popen([sys.executable, "-c", SCRAPER, str(port)], stdout=stdout)
    try:
        yield times
        assert scraper.poll() is None, "a scrape failed"
    finally:
        kill(scraper)
    times += map(float, (folder / "scrapes").read_text().split())
