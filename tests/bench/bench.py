"""Measures a release build of lbdrift against its targets, and prints a Markdown table.

It fills a real API server with Services, a fifth of which have an NLB in a replay behind TLS, and
then adds Nodes and endpoints. It repeats that for Azure, where a tenth have a frontend. Smaller
worlds show growth, and what single large inputs cost. kubectl and a Go informer are measured on
the same cluster; neither reads the cloud. The targets are meant for the default size, on a quiet
machine, and some are stricter for a static binary. The exit code is 1 if one is missed.
"""

import argparse
import gc
import itertools
import os
import platform
import re
import shlex
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import gitops
import large_inputs
import lint_memory
import measures
import traffic
from measures import Row
from program import ROOT
from sealed import unwind_on_signals
from world import World, is_static

MEASURES = {
    "run": measures.run_memory,
    "check": measures.check,
    "calls": measures.calls,
    "latency": measures.latency,
    "cloud-edit": measures.cloud_edit,
    "change": measures.change,
    "idle": measures.idle,
    "soak": measures.soak,
    "added-memory": traffic.added_memory,
    "churn": traffic.churn,
    "rollout": traffic.rollout,
    "block-list": large_inputs.block_list,
    "many-rules": large_inputs.many_rules,
    "helm": large_inputs.helm,
    "foreign-groups": large_inputs.foreign_groups,
    "gitops": gitops.applications,
}


class Plan(NamedTuple):
    model: str  # the recording whose load balancer is copied
    divisor: int  # of --services
    spacing: int  # Services for each load balancer
    measures: tuple[str, ...]
    grows: str = ""  # the world to whose cluster this one adds Nodes and endpoints


NLB, AZURE = "aws-lbc/instance-targets-default", "azure/public-default"
USUAL = ("run", "check", "calls")
WORLDS = {
    "aws": Plan(NLB, 1, 5, (*USUAL, "latency", "cloud-edit", "change", "idle")),
    "traffic": Plan(NLB, 1, 5, (*USUAL, "added-memory", "rollout", "churn"), grows="aws"),
    "tenth": Plan(NLB, 10, 5, ("soak", "gitops")),
    "cloud-controller": Plan("aws/nlb-default", 25, 1, ("helm", "foreign-groups")),
    "azure": Plan(AZURE, 1, 10, USUAL),
    "azure-traffic": Plan(AZURE, 1, 10, USUAL, grows="azure"),
    "azure-tenth": Plan(AZURE, 10, 1, ("many-rules",)),
    "azure-small": Plan(AZURE, 100, 1, ("block-list",)),
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    names = [*MEASURES, "scaling", "lint"]
    add = parser.add_argument
    add("measures", nargs="*", metavar="MEASURE", help=f"default: all of {', '.join(names)}")
    add("--world", action="append", choices=WORLDS, help="may be repeated; default: all")
    add("--binary", action="append", type=Path, help="may be repeated; default: build one")
    add("--services", type=int, default=5000, help="at least 100; default: %(default)s")
    add("--idle", type=int, default=120, metavar="SECONDS", help="and churn; default: %(default)s")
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
    plan = WORLDS[name]
    services = options.services // plan.divisor
    say(f"{name}: making {services:,} Services")
    return World(plan.model, services, services // plan.spacing)


def grow(name: str, world: World, options: argparse.Namespace) -> list[World]:
    """Returns a view for each binary."""
    say(f"{name}: adding host names")
    traffic.prepare(world)
    views = world.seen_by(options.binary)
    if "added-memory" in chosen_in(name, options) and not options.hold:
        for view, before in zip(views, world.seen_by(options.binary), strict=True):
            view.anonymous_without_backends = measures.run_cost(before)[0].anonymous
    say(f"{name}: adding Nodes and endpoints")
    traffic.add_backends(world)
    traffic.assert_every_check_is_on(views[0])
    return views


def hold(options: argparse.Namespace) -> None:
    name = options.world[0]
    with make_world(name, options) as made:
        world, *_ = (
            grow(name, made, options) if WORLDS[name].grows else made.seen_by(options.binary)
        )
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
    namespace = "shop" if world.names == world.balanced else "team-0"
    page = world.cluster.kubectl("get", "--raw", f"/api/v1/namespaces/{namespace}/services")
    size = len(page) / page.count('"clusterIPs"') / 1000
    sizes = f"{len(world.names):,} Services of {size:.1f} kB, {len(world.balanced):,}"
    kind = {"aws": "NLBs", "azure": "Azure frontends"}[world.provider]
    endpoints = sum(map(len, world.pods.values()))
    backends = f", {len(world.nodes):,} Nodes, {endpoints:,} endpoints" if world.nodes else ""
    return Row(f"**{sizes} {kind}{backends}**", "")


def chosen_in(name: str, options: argparse.Namespace) -> list[str]:
    if name not in options.world:
        return []
    scales = name in ("aws", "tenth") and {"aws", "tenth"} <= set(options.world)
    offered = ("scaling",) * scales + WORLDS[name].measures
    return [measure for measure in offered if measure in options.measures]


def label(binary: Path, options: argparse.Namespace) -> str:
    """Tells the binaries apart, if there are several."""
    if len(options.binary) == 1:
        return ""
    if len(set(map(is_static, options.binary))) < len(options.binary):
        return f"{binary}: "
    return "Static: " if is_static(binary) else "Dynamic: "


def labelled(rows, binary: Path, options: argparse.Namespace):
    return (replace(row, measure=label(binary, options) + row.measure) for row in rows)


def measure_in(name: str, views: list[World], options: argparse.Namespace, large: dict):
    """`large` keeps the large AWS world's views, whose costs `scaling` needs in a later world."""
    gc.freeze()  # a collection over the cloud's state would stall the replay
    yield heading(views[0])
    for measure, view in itertools.product(chosen_in(name, options), views):
        say(f"{name}: {label(view.binary, options)}{measure}")
        if measure != "scaling":
            rows = MEASURES[measure](view, options)
        elif name == "tenth":
            rows = measures.scaling(large[view.binary], view)
        else:
            measures.check_cost(view)
            measures.run_cost(view)
            large[view.binary], rows = view, ()
        yield from labelled(rows, view.binary, options)


def measure_all(options: argparse.Namespace):
    for binary in options.binary if "lint" in options.measures else ():
        yield from labelled(lint_memory.measure(binary), binary, options)
    large = {}
    for first in (name for name, plan in WORLDS.items() if not plan.grows):
        names = [first, *(name for name, plan in WORLDS.items() if plan.grows == first)]
        names = [name for name in names if chosen_in(name, options)]
        if not names:
            continue
        with make_world(first, options) as world:
            for name in names:
                views = (
                    world.seen_by(options.binary) if name == first else grow(name, world, options)
                )
                yield from measure_in(name, views, options, large)
    say("done")


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return f"{os.cpu_count()} cores of {model[1] if model else platform.machine()}, {system}"


def main() -> int:
    options = parse_options()
    unwind_on_signals()
    options.binary = [binary.resolve() for binary in options.binary or [build()]]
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
