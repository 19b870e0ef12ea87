"""What a person sees: usage errors, the table in a window, explain, and hostile text."""

import contextlib
import os
import pty
import re
import shlex
import subprocess
import termios

import pytest

from multiply import multiply
from program import assert_no_crash, tool
from scene import recording

COLOUR = re.compile(r"\x1b\[[0-9;]*m")
TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:]+Z")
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
    commands = [line for line in lines if re.match(" +(kubectl|aws|lbdrift) ", line)]
    (command,) = {line.strip() for line in commands if "kubectl" in line}
    assert all(
        len(line) <= columns or " " not in line.strip() for line in lines if line not in commands
    )
    header = next(at for at, line in enumerate(lines) if line.startswith("SEVERITY"))
    assert lines[header].index("CHECK") == lines[header + 1].index("health-check")
    assert "2 findings. 1 Service: 1 drifted. There are hints for 1 Service. For every" in " ".join(
        lines[-4:]
    )
    assert lines[-1] == (
        "  lbdrift explain -n data broker --cloud aws --region eu-central-1 --cluster-name prod"
        f" --kubeconfig {scene.cluster.kubeconfig}"
    )

    paste = {
        "PATH": f"{tool('kubectl').parent}:/usr/bin:/bin",
        "KUBECONFIG": scene.cluster.kubeconfig,
    }
    subprocess.run(["sh", "-c", command], env=scene.program.environment(paste), check=True)
    assert scene.cluster.service("data/broker")["metadata"]["annotations"]["resync-at"].isdigit()


def test_the_suggested_explain_command_shows_the_same_finding(stage):
    scene = stage("aws/nlb-default")
    table = scene.run("check", "-A", "--expect", "shop/*:exposure=internal").stdout
    program, *words = shlex.split(table.splitlines()[-1])
    assert (program, words[0]) == ("lbdrift", "explain")
    report = scene.run(*words, "-o", "json").report
    assert [finding["check"] for finding in report["findings"]] == ["policy"]


def test_thirty_findings_fit_one_screen_and_wide_has_them_in_full(stage):
    scene = stage(multiply(recording("aws/nlb-in-capitals"), 30))
    lines = COLOUR.sub("", in_window(scene, 120, "check", "-A")).splitlines()
    assert sum(line.startswith("warning ") for line in lines) == 30
    assert sum(max(1, -(-len(line) // 120)) for line in lines) < 40
    wide = scene.run("check", "-A", "-o", "wide").stdout
    assert wide.count("  cause:") == 30 and "as above" not in wide


def test_check_says_what_it_knows_while_it_waits(stage):
    result = stage("aws/nlb-in-capitals").run("check", "-A", "--grace", "3s")
    assert "not yet certain: shop/web: type (warning): expected network" in result.stderr


def test_a_namespace_that_does_not_exist_is_named(stage):
    scene = stage("aws/classic-default")
    result = scene.run("check", "-n", "shpo")
    assert result.returncode == 0 and "There is no namespace shpo" in result.stdout
    assert "There is no namespace" not in scene.run("check", "-n", "default").stdout


def test_explain_takes_an_address_and_starts_with_the_fix(stage):
    scene = stage("aws/nlb-in-capitals")
    host = scene.cluster.service("shop/web")["status"]["loadBalancer"]["ingress"][0]["hostname"]
    for name in (
        "shop/web",
        host,
        f"dualstack.{host.upper()}.",
        f"{host}:443",
        f"https://{host}/a",
    ):
        assert scene.run("explain", name, "-o", "json").report["name"] == "web"
    text = scene.run("explain", host).stdout
    assert text.index("State:") < text.index("fix:") < text.index("Path:") < text.index("FIELD")
    absent = scene.run("explain", "203.0.113.99")
    assert absent.returncode == 2 and '"203.0.113.99" in its status' in absent.stderr


def test_explain_lists_the_services_that_share_an_address(stage):
    scene = stage("controllers/azure-service-without-rules-shares-its-frontend")
    address = scene.cluster.service("shop/web")["status"]["loadBalancer"]["ingress"][0]["ip"]
    for name in (address, f"{address}/32", f"{address}:80"):
        result = scene.run("explain", name)
        assert result.returncode == 2 and "edge/address, shop/web" in result.stderr
    assert '"2001:db8::1" in its status' in scene.run("explain", "[2001:db8::1]:80").stderr


def test_explain_folds_away_what_nobody_asked_for(stage):
    scene = stage("aws/classic-default")
    folded = scene.run("explain", "shop/web").stdout
    assert "probe interval" not in folded and "-o wide shows all" in folded
    assert "probe interval" in scene.run("explain", "shop/web", "-o", "wide").stdout


def test_colour_is_for_terminals_that_want_it(stage):
    scene = stage("aws/nlb-in-capitals")
    coloured = in_window(scene, 100, "check", "-A")
    assert COLOUR.search(coloured)
    plain = in_window(scene, 100, "check", "-A", env={"NO_COLOR": "1"})
    assert TIME.sub("", plain) == TIME.sub("", COLOUR.sub("", coloured))
    assert "\x1b" not in scene.run("check", "-A").stdout
    assert "\x1b" not in in_window(scene, 100, "check", "-A", "-o", "json")


def test_a_healthy_service_is_listed_with_an_all_clear(stage):
    result = stage("aws/classic-default").run("check", "-n", "shop")
    assert result.returncode == 0
    scope, rest = result.stdout.split("\n\n", 1)
    assert "namespace shop, aws, account 123456789012, us-east-1" in scope
    assert rest == (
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
