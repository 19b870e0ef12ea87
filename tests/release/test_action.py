"""The composite action's step, with a stand-in for `gh` that serves dist/."""

import re

import pytest
import yaml

from deployed import attempt
from program import ROOT
from released import VERSION, script

ACTION = ROOT / "deploy/action"
KEY = "service.beta.kubernetes.io/aws-load-balancer-internal"
SERVICE = """apiVersion: v1
kind: Service
metadata:
  name: web
  annotations: {%s}
spec: {type: LoadBalancer, ports: [{port: 80}]}
"""


@pytest.fixture
def step(dist, tmp_path):
    """step(inputs) runs it in a folder with good.yaml and "old files/bad.yaml"."""
    (tmp_path / "good.yaml").write_text(SERVICE % "")
    (tmp_path / "old files").mkdir()
    (tmp_path / "old files/bad.yaml").write_text(SERVICE % f'{KEY[:-1]}: "true"')
    runner = tmp_path / ".runner"
    runner.mkdir()
    action = yaml.safe_load((ACTION / "action.yml").read_text())
    (only,) = action["runs"]["steps"]

    def run(inputs: dict, after_download: str = ":"):
        asked = f'[ "$1 $2 $3 $5" = "release download v{VERSION} team/lbdrift" ]'
        script(
            runner / "gh", f'{asked} && cd "{dist}" && cp "$9" "${{11}}" "$7" && {after_download}'
        )
        given = {name: each["default"] for name, each in action["inputs"].items()} | inputs
        env = {
            name: given[match[1]]
            if (match := re.search(r"inputs\.(\S+)", value))
            else "team/lbdrift"
            for name, value in only["env"].items()
        }
        env |= {
            "GITHUB_ACTION_PATH": ACTION,
            "RUNNER_TEMP": runner,
            "PATH": f"{runner}:/usr/bin:/bin",
        }
        words = [f"{name}={value}" for name, value in env.items()]
        return attempt(["env", *words, "bash", "-c", only["run"]], tmp_path)

    return run


def test_it_downloads_its_release_and_marks_the_line(step):
    done = step({"paths": "good.yaml\n\nold files\n"})
    assert done.returncode == 1, done.stdout + done.stderr
    assert re.search(r"^::(error|warning) file=old files/bad.yaml,line=5", done.stdout, re.M)


def test_it_stops_at_a_damaged_download(step):
    done = step({}, after_download='echo >>"$7/$9"')
    assert done.returncode == 2 and "does not match its checksum" in done.stdout


def test_each_input_reaches_lint(step, prefixes, tmp_path):
    binary = prefixes["amd64"] / "bin/lbdrift"

    def code(inputs: dict) -> int:
        return step({"binary": binary} | inputs, after_download="false").returncode

    (tmp_path / ".accepted").write_text(
        attempt([binary, "lint", "-f", ".", "-o", "json"], tmp_path).stdout
    )
    (tmp_path / ".values").write_text(f'service: {{annotations: {{{KEY}: "true"}}}}\n')
    assert code({}) == 1
    assert code({"exclude": "old files"}) == 0
    assert code({"baseline": ".accepted"}) == 0
    assert code({"args": "--cloud=aws\n--ignore=*/*:annotation-invalid"}) == 0
    assert code({"fail-on": "never"}) == 2
    assert code({"paths": "good.yaml"}) == 0
    assert code({"paths": "good.yaml", "values": ".values"}) == 1
