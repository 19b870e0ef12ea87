"""Shows lbdrift finding six common mistakes. Everything runs on loopback, in a scratch folder."""

import argparse
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from builds import RELEASE
from cases import CASES, Case, set_up_aws, set_up_azure
from program import Program, tool
from scene import Setting
from sealed import unwind_on_signals
from sidecar import Sidecar


def build() -> Path:
    if given := os.environ.get("LBDRIFT"):
        return Path(given).resolve()
    print("Building lbdrift...", flush=True)
    for step in (RELEASE.configure(), RELEASE.compile("lbdrift")):
        done = subprocess.run(step, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if done.returncode != 0:
            sys.exit(f"{done.stdout}\ndemo: the build failed")
    return RELEASE.folder / "lbdrift"


def heading(text: str) -> None:
    bold = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    print(f"\n\033[1m{text}\033[0m" if bold else f"\n{text}", flush=True)


def show(case: Case, sidecar: Sidecar) -> None:
    for check in case.checks:
        sidecar.wait_for_event(case.service, "LoadBalancerDrift", f"{check}:")
    namespace, name = case.service.split("/")
    command = f"events -n {namespace} --for service/{name} --types Warning --no-headers"
    print(f"   $ kubectl {command}")
    width = min(shutil.get_terminal_size((100, 24)).columns, 100)
    for line in sidecar.cluster.kubectl(*command.split()).splitlines():
        print(
            textwrap.fill(
                line,
                width,
                initial_indent="   ",
                subsequent_indent="        ",
                break_long_words=False,
                break_on_hyphens=False,
            )
        )
    print("   /metrics:")
    for line in sidecar.metrics_text().splitlines():
        if line.startswith("lbdrift_finding{") and f'service="{name}"' in line:
            print(f"   {line}")


def show_path(case: Case, setting: Setting) -> None:
    """Only the diagram, of all that `explain` prints."""
    namespace, name = case.service.split("/")
    print(f"   $ lbdrift explain -n {namespace} {name}")
    parts = setting.run("explain", "-n", namespace, name).stdout.split("\n\n")
    (diagram,) = (part for part in parts if part.startswith("Path:"))
    print(textwrap.indent(diagram, "   "))


def show_how_to_look_around(cloud: str, setting: Setting, sidecar: Sidecar) -> None:
    """The script that it names runs lbdrift without the user's own environment."""
    words, variables = setting.invocation(())
    environment = [
        f"{name}={value}" for name, value in setting.program.environment(variables).items()
    ]
    script = setting.program.home / f"lbdrift-{cloud.lower()}"
    script.write_text(
        f'#!/bin/sh\nexec env -i {shlex.join([*environment, str(setting.program.binary)])} "$@" {shlex.join(words)}\n'
    )
    script.chmod(0o700)
    kubectl = [
        tool("kubectl"),
        "--kubeconfig",
        setting.cluster.kubeconfig,
        "--cache-dir",
        setting.cluster.dir / "cache",
    ]
    heading(f"The {cloud} cluster")
    print(f"   {shlex.join(map(str, kubectl))} get services,events -A")
    print(f"   {shlex.quote(str(script))} check -A")
    print(f"   {shlex.quote(str(script))} explain -n shop {'web' if cloud == 'AWS' else 'api'}")
    print(f"   curl {sidecar.url}/metrics")


def play(linger: Callable[[], None] | None) -> None:
    unwind_on_signals()
    binary = build()
    with ExitStack() as stack:
        program = Program(
            binary, Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="lbdrift-demo-")))
        )
        print(
            "Starting Kubernetes, and the real AWS service controller against moto...", flush=True
        )
        settings = {"AWS": set_up_aws(stack, program)}
        print("Starting Kubernetes, and a stand-in for Azure Resource Manager...", flush=True)
        settings["Azure"] = set_up_azure(stack, program)
        flags = (
            "--grace",
            "1s",
            "--interval",
            "5s",
            "--details-interval",
            "5s",
            "--intent",
            "owner,last-applied,argocd,flux,helm",
        )
        sidecars = {
            cloud: stack.enter_context(setting.sidecar(*flags))
            for cloud, setting in settings.items()
        }
        for number, case in enumerate(CASES, 1):
            heading(f"{number}. {case.cloud}: {case.story}")
            show(case, sidecars[case.cloud])
            if case.shows_path:
                show_path(case, settings[case.cloud])
        if linger:
            for cloud, setting in settings.items():
                show_how_to_look_around(cloud, setting, sidecars[cloud])
            print(
                f"\nIt all keeps running. To stop it and remove its files: kill {os.getpid()}",
                flush=True,
            )
            linger()
    print("\nAll is stopped and removed. To look around, run deploy/demo --keep.")


def play_and_keep() -> int:
    """Plays in a child, which stays when this process gives the prompt back."""
    shown, tell_shown = os.pipe()
    if child := os.fork():
        os.close(tell_shown)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda number, _frame: os.kill(child, number))
        return 0 if os.read(shown, 1) else os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

    def linger() -> None:
        with open(os.devnull, "r+") as nothing:
            for descriptor in range(3):
                os.dup2(nothing.fileno(), descriptor)
        os.setsid()
        os.write(tell_shown, b".")
        while True:
            signal.pause()

    play(linger)
    return 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="deploy/demo", description=__doc__)
    parser.add_argument(
        "--keep", action="store_true", help="leave it all running, and print how to look around"
    )
    if parser.parse_args().keep:
        return play_and_keep()
    play(None)
    return 0


if __name__ == "__main__":
    sys.exit(main())
