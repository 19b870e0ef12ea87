"""A recording, loaded into an API server, with its cloud replayed on loopback."""

import json
from pathlib import Path

from cluster import rename_uids
from conformance import REPLAYS
from kube import Kube
from program import ROOT, Overrides, Program, Result
from sidecar import Sidecar


def recording(name: str) -> dict:
    """A fresh copy of, say, "aws/nlb-default", to change before it is staged."""
    return json.loads((ROOT / f"tests/conformance/recordings/{name}.json").read_text())


def with_defaults(words: tuple, defaults: list[str]) -> list[str]:
    """Appends each flag and value of `defaults` that `words` does not have."""
    result = [str(word) for word in words]
    given = {word.partition("=")[0] for word in result}
    for flag, value in zip(defaults[::2], defaults[1::2], strict=True):
        result += [] if flag in given else [flag, value]
    return result


class Setting:
    """A cluster and a cloud for lbdrift to look at.

    `cloud.client_setup(folder)` gives the flags and the environment that lead to the cloud. In
    each method, a flag among `words` replaces the default one, `without` names default flags to
    leave out, and `env` overrides variables (None removes one).
    """

    def __init__(self, program: Program, cluster: Kube, cloud) -> None:
        self.program, self.cluster, self.cloud = program, cluster, cloud

    def invocation(
        self, words: tuple, env: Overrides = None, without: tuple[str, ...] = ()
    ) -> tuple[list[str], dict]:
        """The full command line, and the variables for Program.run() or Sidecar()."""
        flags, variables = self.cloud.client_setup(self.cluster.dir)
        flags += [
            "--kubeconfig",
            str(self.cluster.kubeconfig),
            "--cloud-qps",
            "1000",
            "--grace",
            "0s",
        ]
        for flag in without:
            del flags[flags.index(flag) : flags.index(flag) + 2]
        return with_defaults(words, flags), variables | (env or {})

    def run(
        self, *words: str | Path, env: Overrides = None, without: tuple[str, ...] = (), **options
    ) -> Result:
        """Any command, with `--grace 0s --cloud-qps 1000`: run("explain", "web", "-n", "shop")."""
        command, variables = self.invocation(words, env, without)
        return self.program.run(*command, env=variables, **options)

    def check(self, *words: str | Path, **options) -> Result:
        """`check -A -o json`."""
        return self.run("check", "-A", "-o", "json", *words, **options)

    def sidecar(
        self,
        *words: str | Path,
        env: Overrides = None,
        without: tuple[str, ...] = (),
        ready: bool = True,
    ) -> Sidecar:
        """`run`, reading the inventory and the details each second. Use it with `with`."""
        arguments = with_defaults(("run", *words), ["--interval", "1s", "--details-interval", "1s"])
        command, variables = self.invocation(tuple(arguments), env, without)
        return Sidecar(self.program, self.cluster, command, variables, ready=ready)


class Scene(Setting):
    """`cloud` is the replay: `calls` lists what was asked, and `fault` replaces replies.

    To change the cloud, assign to `cloud.state`; the AWS replay indexes it on assignment. The
    recording's `files` are in the working directory, and its `flags` are for the test to pass.
    Its `traffic` allows the calls of the traffic checks, and its `dns` is what lbdrift resolves.
    """

    def __init__(self, program: Program, cluster: Kube, recorded: dict, page_size: int = 2) -> None:
        cluster.clear()
        self.recording, self.uids = recorded, cluster.load(recorded["objects"])
        for name, text in recorded.get("files", {}).items():
            (program.home / name).write_bytes(text.encode())
        state = rename_uids(recorded["state"], self.uids)
        given = {key: recorded[key] for key in ("traffic", "dns") if key in recorded}
        settings = rename_uids(given, self.uids) | recorded["settings"]
        super().__init__(program, cluster, REPLAYS[recorded["cloud"]](state, settings, page_size))

    def invocation(
        self, words: tuple, env: Overrides = None, without: tuple[str, ...] = ()
    ) -> tuple[list[str], dict]:
        resolver = {"LBDRIFT_DNS_SERVER": self.cloud.dns.address} if "dns" in self.recording else {}
        return super().invocation(words, resolver | (env or {}), without)
