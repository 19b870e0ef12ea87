"""Runs `lbdrift check` or `lint` over recordings, and prints every finding that is missed or false."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from cluster import Cluster, rename_uids
from lint import try_lint
from replay import Replay
from replay_aws import AwsReplay
from replay_azure import AzureReplay
from sealed import sealed_environment, unwind_on_signals

REPLAYS = {"aws": AwsReplay, "azure": AzureReplay}
EXPLANATION = ("expected", "actual", "fix")


def stage(cluster: Cluster, recording: dict, page_size: int = 2) -> Replay:
    """Puts the recording's objects into the cluster. Returns its cloud, to be entered with `with`."""
    cluster.clear()
    uids = cluster.load(recording["objects"])
    for name, text in recording.get("files", {}).items():
        (cluster.dir / name).write_bytes(text.encode())
    settings = recording["settings"] | rename_uids(
        {key: recording.get(key) for key in ("traffic", "dns")}, uids
    )
    return REPLAYS[recording["cloud"]](rename_uids(recording["state"], uids), settings, page_size)


def invocation(binary: Path, cluster: Cluster, cloud: Replay, *words: str) -> dict:
    """Arguments for subprocess, with an environment that names nothing but the loopback servers."""
    flags, environment = cloud.client_setup(cluster.dir)
    flags += [] if "--cloud-qps" in words else ["--cloud-qps", "1000"]
    return {
        "args": [str(binary), *words, "--kubeconfig", str(cluster.kubeconfig), *flags],
        "text": True,
        "cwd": cluster.dir,
        "env": sealed_environment(cluster.dir)
        | environment
        | {"LBDRIFT_DNS_SERVER": cloud.dns.address},
    }


def pairs(texts: dict | None) -> list[tuple[str, str]]:
    """A label gives one text for a check, or a list of them."""
    return [
        (check, text)
        for check, given in (texts or {}).items()
        for text in ([given] if isinstance(given, str) else given)
    ]


def judge(expect: dict, report: dict, exit_code: int, checks: set[str] | None) -> list[str]:
    def in_scope(ids) -> set[str]:
        return set(ids) if checks is None else set(ids) & checks

    faults = []
    reported = {
        f"{service['namespace']}/{service['name']}": service for service in report["services"]
    }
    for name, label in expect["services"].items():
        service = reported.get(name, {"state": "absent from the report", "findings": []})
        found = {finding["check"]: finding for finding in service["findings"]}
        if service["state"] not in label.get("states", ("drifted",) if found else ("in-sync",)):
            faults.append(f"{name} is {service['state']}")
        faults += [
            f"{name}: missed {check}" for check in sorted(in_scope(label["must"]) - set(found))
        ]
        faults += [
            f"{name}: false alarm {json.dumps(found[check])}"
            for check in sorted(in_scope(found) - set(label["must"]) - set(label["may"]))
        ]
        faults += [
            f"{name}: {check} does not mention {text!r}"
            for check, text in pairs(label.get("mentions"))
            if check in in_scope(found) and text not in json.dumps(found[check])
        ]
        faults += [
            f"{name}: {check} mentions {text!r}"
            for check, text in pairs(label.get("omits"))
            if check in in_scope(found) and text in json.dumps(found[check])
        ]
        faults += [
            f"{name}: {check} is not {severity}"
            for check, severity in pairs(label.get("severity"))
            if check in in_scope(found) and found[check]["severity"] != severity
        ]
        faults += [
            f"{name}: no hint mentions {text!r}"
            for text in label.get("hints", [])
            if text not in json.dumps(service.get("hints", []))
        ]
        faults += [
            f"{name}: {check} has no {field}"
            for check in sorted(found)
            for field in EXPLANATION
            if not found[check].get(field)
        ]
    faults += [
        f"{name}: false alarm on a Service that is not in scope"
        for name, service in reported.items()
        if service["findings"] and name not in expect["services"]
    ]
    allowed = expect["orphans"] if isinstance(expect["orphans"], list) else [expect["orphans"]]
    if in_scope(["orphan"]) and len(report["orphans"]) not in allowed:
        faults.append(f"{len(report['orphans'])} orphans, expected {expect['orphans']}")
    drifted = bool(report["orphans"]) or any(service["findings"] for service in reported.values())
    if exit_code != (wanted := expect.get("exit", int(drifted))):
        faults.append(f"exit code {exit_code}, expected {wanted}")
    return faults


def try_recording(
    binary: Path, cluster: Cluster, recording: dict, checks: set[str] | None
) -> list[str]:
    if "lint" in recording:
        return try_lint(binary, recording)
    with stage(cluster, recording) as cloud:
        command = invocation(
            binary,
            cluster,
            cloud,
            "check",
            "-A",
            "-o",
            "json",
            "--grace",
            "0s",
            *recording.get("flags", []),
        )
        for flag in recording.get("without", []):
            at = command["args"].index(flag)
            del command["args"][at : at + 2]
        command["env"] |= recording.get("env", {})
        try:
            result = subprocess.run(**command, capture_output=True, timeout=30)
        except subprocess.TimeoutExpired:
            return ["no answer in 30 s"]
    if refusal := recording["expect"].get("refusal"):
        refused = result.returncode == 2 and refusal in result.stderr
        return (
            [] if refused else [f"no refusal that mentions {refusal!r}; exit {result.returncode}"]
        )
    try:
        return cloud.violations + judge(
            recording["expect"], json.loads(result.stdout), result.returncode, checks
        )
    except (ValueError, KeyError, TypeError) as error:
        return cloud.violations + [
            f"unreadable report ({error!r}), exit {result.returncode}: {result.stderr.strip()[-300:]}"
        ]


def main() -> int:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument(
        "recordings",
        type=Path,
        nargs="*",
        default=[Path(__file__).parent / "recordings"],
        help="files or folders (default: all)",
    )
    parser.add_argument(
        "--checks",
        type=lambda text: set(text.split(",")),
        help="judge only these check ids; 'orphan' stands for the orphan count",
    )
    options = parser.parse_args()
    unwind_on_signals()
    files = [
        file
        for path in options.recordings
        for file in (sorted(path.rglob("*.json")) if path.is_dir() else [path])
    ]
    failed = 0
    with Cluster() as cluster:
        for file in files:
            recording = json.loads(file.read_text())
            if faults := try_recording(
                options.binary.resolve(), cluster, recording, options.checks
            ):
                failed += 1
                print(
                    f"{file.parent.name}/{file.stem}: {recording['story']}",
                    *faults,
                    sep="\n    ",
                    flush=True,
                )
    print(f"{len(files) - failed} passed, {failed} failed")
    return 1 if failed or not files else 0


if __name__ == "__main__":
    sys.exit(main())
