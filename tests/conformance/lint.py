"""Judges a recording that has `lint`: files, the arguments of `lbdrift lint`, and what it must say."""

import json
import subprocess
import tempfile
from pathlib import Path

from sealed import sealed_environment


def judge_lint(label: dict, report: dict, exit_code: int) -> list[str]:
    findings = report["findings"]
    found, said = {finding["check"] for finding in findings}, json.dumps(findings)
    faults = [f"missed {check}" for check in sorted(set(label["must"]) - found)]
    faults += [
        f"false alarm {json.dumps(finding)}"
        for finding in findings
        if finding["check"] not in label["must"] + label["may"]
    ]
    faults += [
        f"no finding mentions {text!r}" for text in label.get("mentions", []) if text not in said
    ]
    faults += [f"a finding mentions {text!r}" for text in label.get("omits", []) if text in said]
    faults += [
        f"no hint mentions {text!r}"
        for text in label.get("hints", [])
        if text not in json.dumps(report.get("hints", []))
    ]
    if label.get("critical") not in (
        None,
        any(finding["severity"] == "critical" for finding in findings),
    ):
        faults.append("no finding is critical" if label["critical"] else "a finding is critical")
    if exit_code != label.get("exit", int(bool(findings))):
        faults.append(f"exit code {exit_code}")
    return faults


def try_lint(binary: Path, recording: dict) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in recording["files"].items():
            (Path(folder) / name).parent.mkdir(parents=True, exist_ok=True)
            (Path(folder) / name).write_bytes(text.encode())
        result = subprocess.run(
            [binary, "lint", "-o", "json", *recording["lint"]],
            cwd=folder,
            capture_output=True,
            text=True,
            timeout=30,
            env=sealed_environment(Path(folder)),
        )
    try:
        return judge_lint(recording["expect"], json.loads(result.stdout), result.returncode)
    except (ValueError, KeyError, TypeError):
        return [f"no report, exit {result.returncode}: {result.stderr.strip()[-300:]}"]
