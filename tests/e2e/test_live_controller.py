"""The sidecar beside the real AWS service controller."""

import subprocess

from live_aws import service
from program import tool
from waiting import wait_for

NAME = "shop/web"


def test_silent_while_provisioned_then_drift_repair_and_resolved(live):
    aws = live.cloud
    aws.stop_controller()
    with live.sidecar("--grace", "10s") as sidecar:
        # No load balancer exists yet, and within the grace period that is no finding.
        live.cluster.create(service(NAME, {"connection-idle-timeout": "120"}))
        sidecar.wait_for(lambda: sidecar.states() == {"pending": 1}, "the Service to be pending")
        aws.start_controller()
        elb = aws.wait_until_provisioned(NAME)
        sidecar.wait_for(lambda: sidecar.states() == {"in-sync": 1}, "the Service to be in sync")
        assert sidecar.events() == [] and sidecar.findings() == set()
        assert (
            sidecar.value(
                "lbdrift_load_balancer_info", service="web", type="classic", exposure="public"
            )
            == 1
        )

        aws.elb.modify_load_balancer_attributes(
            LoadBalancerName=elb, LoadBalancerAttributes={"ConnectionSettings": {"IdleTimeout": 45}}
        )
        event = sidecar.wait_for_event(NAME, "LoadBalancerDrift")
        assert event["type"] == "Warning" and event["message"].startswith("attributes: ")
        assert "120" in event["message"] and "45" in event["message"]
        assert "LoadBalancerDrift" in live.cluster.kubectl(
            "describe", "service", "-n", "shop", "web"
        )
        assert sidecar.findings() == {(NAME, "attributes")} and sidecar.states() == {"drifted": 1}

        lint = subprocess.run(
            [tool("promtool"), "check", "metrics"],
            input=sidecar.metrics_text(),
            capture_output=True,
            text=True,
        )
        assert (lint.returncode, lint.stdout + lint.stderr) == (0, "")

        # Any edit of the Service makes the controller reconcile again.
        live.cluster.annotate(NAME, {"example.com/touched": "1"})
        assert (
            sidecar.wait_for_event(NAME, "LoadBalancerDriftResolved", "attributes")["type"]
            == "Normal"
        )
        assert sidecar.findings() == set()

        live.cluster.kubectl("delete", "service", "-n", "shop", "web")
        wait_for(
            lambda: not aws.elb.describe_load_balancers()["LoadBalancerDescriptions"],
            "the deletion",
        )
        sidecar.wait_for_sweeps()
        assert sidecar.states() == {} and sidecar.value("lbdrift_orphans") == 0
        assert sorted(event["reason"] for event in sidecar.events()) == [
            "LoadBalancerDrift",
            "LoadBalancerDriftResolved",
        ]
