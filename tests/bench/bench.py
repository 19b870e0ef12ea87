"""Measures a release build of lbdrift against its targets, and prints a Markdown table.

It fills a real API server with Services, a fifth of which have an NLB in a replay behind TLS. It
repeats that at a tenth of the size, and for Azure, where a tenth have a frontend. kubectl and a Go
informer are measured on the same cluster; neither reads the cloud. The targets are meant for the
default size, on a quiet machine. The exit code is 1 if one is missed.
"""

import argparse
import gc
import os
import platform
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import gitops
import lint_memory
import measures
from measures import Row
from program import ROOT
from sealed import unwind_on_signals
from world import World

MEASURES = {
    "run": measures.run_memory,
    "check": measures.check,
    "calls": measures.calls,
    "latency": measures.latency,
    "cloud-edit": measures.cloud_edit,
    "change": measures.change,
    "idle": measures.idle,
    "soak": measures.soak,
    "gitops": gitops.applications,
}
# For each world: its cloud, what divides the Services, Services for each load balancer, measures.
WORLDS = {
    "aws": ("aws", 1, 5, ("run", "check", "calls", "latency", "cloud-edit", "change", "idle")),
    "tenth": ("aws", 10, 5, ("soak", "gitops")),
    "azure": ("azure", 1, 10, ("run", "check", "calls")),
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    names = [*MEASURES, "scaling", "lint"]
    add = parser.add_argument
    add("measures", nargs="*", metavar="MEASURE", help=f"default: all of {', '.join(names)}")
    add("--world", action="append", choices=WORLDS, help="may be repeated; default: all")
    add("--binary", type=Path, help="default: build build-release/lbdrift")
    add("--services", type=int, default=5000, help="at least 100; default: %(default)s")
    add("--idle", type=int, default=120, metavar="SECONDS", help="default: %(default)s")
    add("--changes", type=int, default=25, help="5 s apart; default: %(default)s")
    add("--updates", type=int, default=100_000, help="of the soak; default: %(default)s")
    add("--passes", type=int, default=1000, help="of the soak; default: %(default)s")
    add("--hold", action="store_true", help="measure nothing: keep one world up, for a profiler")
    options = parser.parse_args()
    if unknown := set(options.measures) - set(names):
        parser.error(f"there is no measure named {', '.join(sorted(unknown))}")
    if options.services < 100 or min(options.idle, options.changes) < 1:
        parser.error("--services must be at least 100, and --idle and --changes at least 1")
    options.measures, options.world = options.measures or names, options.world or list(WORLDS)
    return options


def say(text: str) -> None:
    print(time.strftime("%T"), text, file=sys.stderr, flush=True)


def build() -> Path:
    folder = ROOT / "build-release"
    if not (folder / "CMakeCache.txt").exists():
        subprocess.run(
            ["cmake", "-S", ROOT, "-B", folder, "-GNinja"], check=True, stdout=sys.stderr
        )
    subprocess.run(["cmake", "--build", folder], check=True, stdout=sys.stderr)
    return folder / "lbdrift"


def make_world(name: str, options: argparse.Namespace) -> World:
    cloud, divisor, spacing, _ = WORLDS[name]
    services = options.services // divisor
    say(f"{name}: making {services:,} Services")
    return World(options.binary, cloud, services, services // spacing)


def hold(options: argparse.Namespace) -> None:
    with make_world(options.world[0], options) as world:
        words, variables = world.command("")
        settings = [
            f"{name}={value}" for name, value in world.program.environment(variables).items()
        ]
        script = world.cluster.dir / "lbdrift"
        script.write_text(
            f"#!/bin/sh\nexec env -i {shlex.join(settings)} $PROFILER"
            f' "${{LBDRIFT:-{world.binary}}}" "$@" {shlex.join(words)}\n'
        )
        script.chmod(0o755)
        print(
            f"""\
Up until Ctrl-C. This script runs $LBDRIFT, or {world.binary}, here:
    {script} check -A {measures.UNPACED}
    PROFILER='perf record -g' {script} run {measures.UNPACED} --listen 127.0.0.1:9732
    kubectl --kubeconfig {world.cluster.kubeconfig} get services -A""",
            flush=True,
        )
        signal.pause()


def heading(world: World) -> Row:
    page = world.cluster.kubectl("get", "--raw", "/api/v1/namespaces/team-0/services")
    size = len(page) / page.count('"clusterIPs"') / 1000
    sizes = f"{len(world.names):,} Services of {size:.1f} kB, {len(world.balanced):,}"
    kind = {"aws": "NLBs", "azure": "Azure frontends"}[world.provider]
    return Row(f"**{sizes} {kind}**", "")


def measure_all(options: argparse.Namespace):
    scaling = "scaling" in options.measures and {"aws", "tenth"} <= set(options.world)
    measured = {}
    if "lint" in options.measures:
        yield from lint_memory.measure(options.binary)
    for name, (*_, offered) in WORLDS.items():
        chosen = [measure for measure in offered if measure in options.measures]
        scaled = scaling and name != "azure"
        if name not in options.world or not (chosen or scaled):
            continue
        with make_world(name, options) as world:
            gc.freeze()  # a collection over the cloud's state would stall the replay
            measured[name] = world
            yield heading(world)
            if scaled:
                measures.check_cost(world)
                measures.run_cost(world)
            if scaled and name == "tenth":
                yield from measures.scaling(measured["aws"], world)
            for measure in chosen:
                say(f"{name}: {measure}")
                yield from MEASURES[measure](world, options)


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}, {system}"


def main() -> int:
    options = parse_options()
    unwind_on_signals()
    options.binary = (options.binary or build()).resolve()
    if options.hold:
        hold(options)
    print(f"{hardware()}; load average {os.getloadavg()[0]:.1f} at the start.\n")
    print("| Measure | lbdrift | Beside | Ratio | Target | Result |\n" + "| --- " * 6 + "|")
    results = []
    for row in measure_all(options):
        result = {True: "met", False: "**missed**", None: ""}[row.met]
        cells = (row.measure, row.figure, row.beside, row.ratio, row.target, result)
        print(f"| {' | '.join(cells)} |", flush=True)
        results.append(row.met)
    if not results:
        say("none of those measures is taken in those worlds")
        return 2
    return int(False in results)


if __name__ == "__main__":
    sys.exit(main())
