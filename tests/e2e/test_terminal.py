"""What a person sees: usage errors, the table in a window, explain, and hostile text."""

import contextlib
import os
import pty
import re
import subprocess
import termios

import pytest

from program import assert_no_crash, tool
from scene import recording

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")
AZURE_INTERNAL = "service.beta.kubernetes.io/azure-load-balancer-internal"


def in_window(scene, columns: int, *words: str, env: dict | None = None) -> str:
    """Standard output, when that is a terminal of this width."""
    command, variables = scene.invocation(words, {"TERM": "xterm"} | (env or {}))
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    with subprocess.Popen(
        [scene.program.binary, *command],
        stdin=subprocess.DEVNULL,
        stdout=theirs,
        stderr=subprocess.PIPE,
        env=scene.program.environment(variables),
    ) as process:
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):  # EIO is a terminal's end of file
            while part := os.read(ours, 65536):
                shown += part
        os.close(ours)
        errors = process.communicate()[1].decode()
    assert_no_crash(process.returncode, errors)
    return shown.decode().replace("\r\n", "\n")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((), "give a command"),
        (("chek",), "did you mean check?"),
        (("check", "--namspace", "shop"), "did you mean --namespace?"),
        (("check", "--leader-elect"), "--leader-elect is a flag of run"),
        (("run", "--interval", "soon"), '--interval: "soon" is not a duration'),
        (("explain", "web\n\x1b[2J"), "is not a valid name"),
    ],
)
def test_a_usage_error_is_one_line(lbdrift, words, message):
    result = lbdrift.run(*words)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert result.stderr.count("\n") == 1 and not CONTROL.search(result.stderr)


def test_help_and_version_go_to_standard_output(lbdrift):
    assert re.fullmatch(r"lbdrift \d+\.\d+\.\d+\n", lbdrift.run("--version").stdout)
    overview, of_run = lbdrift.run("--help"), lbdrift.run("run", "-h")
    assert (overview.returncode, overview.stderr, of_run.returncode) == (0, "", 0)
    assert of_run.stdout == lbdrift.run("help", "run").stdout
    assert "--listen" in of_run.stdout and "--listen" not in lbdrift.run("help", "check").stdout
    assert max(len(line) for line in (overview.stdout + of_run.stdout).splitlines()) <= 80


@pytest.mark.parametrize("columns", [60, 80, 160])
def test_the_table_fits_the_window_and_its_command_can_be_pasted(stage, columns):
    scene = stage("aws-lbc/console-changed-probe-and-idle-timeout")
    lines = COLOUR.sub("", in_window(scene, columns, "check", "-A")).splitlines()
    (command,) = (line for line in lines if "kubectl" in line)
    assert all(len(line) <= columns or " " not in line.strip() for line in lines if line != command)
    assert lines[0].index("CHECK") == lines[1].index("health-check")
    assert lines[-1] == "2 findings. 1 Service: 1 drifted."

    paste = {
        "PATH": f"{tool('kubectl').parent}:/usr/bin:/bin",
        "KUBECONFIG": scene.cluster.kubeconfig,
    }
    subprocess.run(["sh", "-c", command], env=scene.program.environment(paste), check=True)
    assert scene.cluster.service("data/broker")["metadata"]["annotations"]["resync-at"].isdigit()


def test_colour_is_for_terminals_that_want_it(stage):
    scene = stage("aws/nlb-in-capitals")
    coloured = in_window(scene, 100, "check", "-A")
    assert COLOUR.search(coloured)
    assert in_window(scene, 100, "check", "-A", env={"NO_COLOR": "1"}) == COLOUR.sub("", coloured)
    assert "\x1b" not in scene.run("check", "-A").stdout
    assert "\x1b" not in in_window(scene, 100, "check", "-A", "-o", "json")


def test_a_healthy_service_is_listed_with_an_all_clear(stage):
    result = stage("aws/classic-default").run("check", "-n", "shop")
    assert result.returncode == 0
    assert result.stdout == (
        "NAME  STATE    TYPE     EXPOSURE\n"
        "web   in-sync  classic  public\n"
        "\n"
        "No findings. 1 Service: 1 in-sync.\n"
    )


def test_explain_follows_a_lost_annotation_to_the_cloud(stage):
    scene = stage("intent/awx-internal-on-own-metadata")
    words = ("explain", "svc/awx252-service", "-n", "awx")
    text, report = scene.run(*words), scene.run(*words, "-o", "json").report
    assert text.returncode == 1
    assert re.search(r"^exposure \(!\) +internal +public.* AWX awx/", text.stdout, re.M)
    assert report["resources"][0] in text.stdout
    assert "spec.service_annotations" in text.stdout
    assert "exposure" in [field["check"] for field in report["fields"] if field["differs"]]
    assert [(each["key"], each["status"]) for each in report["declared"]] == [
        (AZURE_INTERNAL, "lost")
    ]


@pytest.mark.parametrize("recorded", ["aws/classic-default", "azure/public-default"])
def test_hostile_annotations_stay_text(stage, recorded):
    hostile = "\"'`$(x)\\ONE\nTWO\r\x1b[2J\x1b]0;title\x07\x9b\u202e%s%n"
    prefix = "service.beta.kubernetes.io/"
    recorded = recording(recorded)
    (service,) = (item for item in recorded["objects"] if item["kind"] == "Service")
    service["metadata"]["annotations"] = {
        f"{prefix}aws-load-balancer-additional-resource-tags": f"{hostile}={hostile}",
        f"{prefix}aws-load-balancer-connection-idle-timeout": hostile,
        f"{prefix}aws-load-balancer-ssl-cert": hostile + "x" * 125_000,
        f"{prefix}azure-pip-tags": f"{hostile}={hostile}",
        f"{prefix}azure-load-balancer-tcp-idle-timeout": hostile,
        f"{prefix}azure-dns-label-name": hostile + "x" * 125_000,
        "lbdrift/expect": hostile,
    }
    scene = stage(recorded)
    assert {"tags", "annotation-invalid"} <= scene.check().checks("shop/web")
    assert scene.run("explain", "web", "-n", "shop", "-o", "json").report["state"] == "drifted"

    for words in (("check", "-A"), ("explain", "web", "-n", "shop")):
        piped = scene.run(*words).stdout
        assert "ONE\\nTWO" in piped and "ONE\nTWO" not in piped
        for shown in (piped, COLOUR.sub("", in_window(scene, 80, *words))):
            assert not CONTROL.search(shown)
            assert len(shown) < 50_000
