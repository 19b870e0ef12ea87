"""`check` in a pipeline: its scope, and its wait for a Service that has just changed."""

import copy
import subprocess
import threading
import time

import pytest

from kube import service_path
from multiply import multiply
from scene import recording

INTERNAL = "service.beta.kubernetes.io/aws-load-balancer-internal"
WEB = "shop/web"


def test_a_wrong_load_balancer_does_not_pass_for_being_new(stage):
    scene = stage("aws/nlb-default")
    scene.cluster.annotate(WEB, {INTERNAL: "true"})
    result = scene.check("--grace", "6s")
    assert (result.returncode, result.checks(WEB)) == (1, {"exposure"})
    assert "waiting up to" in result.stderr


def test_the_wait_ends_when_the_controller_has_caught_up(stage):
    scene = stage("aws/nlb-internal")
    right = scene.cloud.state
    wrong = copy.deepcopy(right)
    wrong["elbv2"][0]["LoadBalancer"]["Scheme"] = "internet-facing"
    scene.cloud.state = wrong
    words, variables = scene.invocation(("check", "-A", "--grace", "1h"))
    with subprocess.Popen(
        [scene.program.binary, *words],
        env=scene.program.environment(variables),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            assert any("shop/web changed within the grace" in line for line in process.stderr)
            scene.cloud.state = right
            assert process.wait(60) == 0
        finally:
            process.kill()


def test_a_healthy_service_causes_no_wait(stage):
    result = stage("aws/nlb-default").check("--grace", "1h")
    assert (result.returncode, result.states()) == (0, {WEB: "in-sync"})
    assert "waiting" not in result.stderr


def test_a_name_or_a_selector_narrows_the_report_and_the_reads(stage):
    scene = stage(multiply(recording("aws/nlb-default"), 6))
    scene.cluster.patch_service("shop/web-2", {"metadata": {"labels": {"tier": "edge"}}})
    for scope in (["web-2"], ["-l", "tier=edge"]):
        scene.cloud.calls.clear()
        result = scene.run("check", "-n", "shop", "-o", "json", *scope)
        assert result.states() == {"shop/web-2": "in-sync"}
        assert scene.cloud.calls.count("elbv2:DescribeListeners") == 1


def test_a_name_that_does_not_exist_is_an_error(stage):
    result = stage("aws/nlb-default").run("check", "-n", "shop", "wbe")
    assert result.returncode == 2
    assert (
        result.stderr.splitlines()[-1] == "lbdrift: there is no Service wbe in the namespace shop"
    )


def test_check_writes_nothing(stage):
    scene = stage("aws/nlb-in-capitals")
    assert scene.check().returncode == 1
    assert scene.cluster.events() == []


def test_a_change_in_the_middle_of_a_long_pass_is_no_finding(stage):
    """By the time that the cloud answers, it has followed a deletion and an edit."""
    scene = stage(multiply(recording("aws/nlb-default"), 2))
    moved_on = copy.deepcopy(scene.cloud.state)
    del moved_on["elbv2"][0]
    moved_on["elbv2"][0]["LoadBalancer"]["Scheme"] = "internal"
    scene.cloud.state = moved_on
    once = threading.Lock()

    def change_the_services(_call):
        if once.acquire(blocking=False):
            time.sleep(2)  # makes the pass long
            scene.cluster.call("DELETE", service_path("shop/web-0"))
            scene.cluster.annotate("shop/web-1", {INTERNAL: "true"})

    scene.cloud.fault = change_the_services
    result = scene.check()
    assert result.states() == {"shop/web-0": "pending", "shop/web-1": "in-sync"}
    assert result.returncode == 0


def test_a_service_that_is_made_during_the_wait_keeps_its_own_grace(stage):
    scene = stage("aws/nlb-default")
    scene.cluster.annotate(WEB, {INTERNAL: "true"})
    once = threading.Lock()
    late = {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"namespace": "shop", "name": "late"},
        "spec": {"type": "LoadBalancer", "ports": [{"port": 80}]},
    }

    def make_a_service(_call):
        if once.acquire(blocking=False):
            scene.cluster.create(late)

    scene.cloud.fault = make_a_service
    result = scene.check("--grace", "6s")
    assert result.states() == {WEB: "drifted", "shop/late": "pending"}
    assert result.checks("shop/late") == set()


def test_explain_stays_aligned_in_a_pipe_beside_a_long_host_name(stage):
    lines = (
        stage("aws/nlb-internal")
        .run("explain", "-n", "shop", "web", "-o", "wide")
        .stdout.splitlines()
    )
    start = next(index for index, line in enumerate(lines) if line.startswith("FIELD"))
    column, rows = lines[start].index("ASKED WHERE"), lines[start + 1 : lines.index("", start)]
    assert any(".amazonaws.com" in row for row in rows)
    assert [row for row in rows if row[column - 2 : column] != "  " or row[column] == " "] == []


@pytest.mark.parametrize("name", ["aws/classic-default", "azure/public-default"])
@pytest.mark.parametrize(
    ("scheme", "checks"), [("internal", {"exposure"}), ("internet-facing", set())]
)
def test_an_ingress_key_for_a_private_address_is_a_request(stage, name, scheme, checks):
    recorded = recording(name)
    (service,) = (each for each in recorded["objects"] if each["kind"] == "Service")
    service["metadata"].setdefault("annotations", {})["alb.ingress.kubernetes.io/scheme"] = scheme
    assert set(stage(recorded).check().checks("shop/web")) == checks
