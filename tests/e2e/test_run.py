"""What `run` says, and when: grace, live reads, Resolved, BecamePublic and orphans."""

import copy
import json
import re
import time

from cluster import rename_uids
from kube import rule, service_path
from multiply import multiply
from program import ROOT
from replay_aws import error_reply
from scene import recording

AZURE_INTERNAL = "service.beta.kubernetes.io/azure-load-balancer-internal"
AWS_INTERNAL = "service.beta.kubernetes.io/aws-load-balancer-internal"
WEB = "shop/web"
NO_MORE_INVENTORIES = ("--interval", "1h", "--details-interval", "1h")


def set_scheme(scene, scheme):
    state = copy.deepcopy(scene.cloud.state)
    state["elbv2"][0]["LoadBalancer"]["Scheme"] = scheme
    scene.cloud.state = state


def wait_for_states(sidecar, states):
    sidecar.wait_for(lambda: sidecar.states() == states, f"the states {states}")


def test_a_public_address_for_an_internal_request_is_an_event_and_a_metric(stage):
    scene = stage("azure/internal-added-controller-down")
    with scene.sidecar() as sidecar:
        event = sidecar.wait_for_event(WEB, "LoadBalancerDrift")
        address = scene.cluster.service(WEB)["status"]["loadBalancer"]["ingress"][0]["ip"]
        assert event["message"].startswith(f"exposure: expected internal, got public ({address}). ")
        assert event["type"] == "Warning"
        assert "LoadBalancerDrift" in scene.cluster.kubectl("describe", "svc", "-n", "shop", "web")
        assert sidecar.value("lbdrift_finding", service="web", severity="critical") == 1
        assert sidecar.value("lbdrift_load_balancer_info", exposure="public") == 1
        assert sidecar.states() == {"drifted": 1}

        scene.cluster.annotate(WEB, {AZURE_INTERNAL: None})
        resolved = sidecar.wait_for_event(WEB, "LoadBalancerDriftResolved", "exposure:")
        assert resolved["type"] == "Normal"
        assert sidecar.findings() == set()
        assert len(sidecar.events(WEB)) == 2


def test_a_difference_within_the_grace_period_is_pending_and_leaves_no_trace(stage):
    scene = stage("aws/nlb-internal")
    with scene.sidecar("--grace", "1h") as sidecar:
        wait_for_states(sidecar, {"in-sync": 1})
        scene.cluster.annotate(WEB, {AWS_INTERNAL: "false"})
        wait_for_states(sidecar, {"pending": 1})
        sidecar.wait_for_sweeps()
        assert sidecar.findings() == set()
        scene.cluster.annotate(WEB, {AWS_INTERNAL: "true"})
        wait_for_states(sidecar, {"in-sync": 1})
        assert sidecar.events() == []


def test_a_changed_service_is_read_without_an_inventory_and_edits_do_not_restart_its_grace(stage):
    scene = stage("aws/nlb-default")
    with scene.sidecar("--grace", "3s", *NO_MORE_INVENTORIES) as sidecar:
        wait_for_states(sidecar, {"in-sync": 1})
        inventory_at = sidecar.value("lbdrift_last_sweep_success_timestamp_seconds")
        scene.cluster.annotate(WEB, {AWS_INTERNAL: "true"})

        def edit_and_look():
            name = "external-dns.alpha.kubernetes.io/hostname"
            scene.cluster.annotate(WEB, {name: f"h{time.monotonic_ns()}.example.com"})
            time.sleep(1)
            return sidecar.findings()

        assert sidecar.wait_for(edit_and_look, "a finding") == {(WEB, "exposure")}
        assert edit_and_look() == {(WEB, "exposure")}
        assert sidecar.value("lbdrift_last_sweep_success_timestamp_seconds") == inventory_at


def test_a_lasting_finding_raises_its_events_count(stage):
    with stage("aws/nlb-in-capitals").sidecar() as sidecar:
        sidecar.wait_for(lambda: any(each["count"] > 1 for each in sidecar.events()), "a count")
        assert [event["reason"] for event in sidecar.events()] == ["LoadBalancerDrift"]


def test_the_inventory_alone_notices_a_deleted_load_balancer_and_its_return(stage):
    scene = stage("aws/nlb-default")
    with scene.sidecar("--details-interval", "1h") as sidecar:
        wait_for_states(sidecar, {"in-sync": 1})
        whole = scene.cloud.state
        scene.cloud.state = whole | {"elbv2": []}
        sidecar.wait_for_event(WEB, "LoadBalancerDrift", "missing:")
        assert sidecar.samples("lbdrift_load_balancer_info") == []
        scene.cloud.state = whole
        sidecar.wait_for_event(WEB, "LoadBalancerDriftResolved", "missing:")


def test_becoming_public_is_reported_although_service_and_cloud_agree(stage):
    scene = stage("aws/nlb-internal")
    family = "lbdrift_became_public_timestamp_seconds"
    with scene.sidecar() as sidecar:
        wait_for_states(sidecar, {"in-sync": 1})
        scene.cluster.annotate(WEB, {AWS_INTERNAL: None})
        set_scheme(scene, "internet-facing")
        sidecar.wait_for_event(WEB, "LoadBalancerBecamePublic")
        became_public_at = sidecar.value(family, namespace="shop", service="web")
        assert abs(became_public_at - time.time()) < 600
        assert sidecar.findings() == set()
    with scene.sidecar() as sidecar:
        sidecar.wait_for_sweeps()
        assert abs(sidecar.value(family) - became_public_at) <= 1
        assert [event["count"] for event in sidecar.events()] == [1]
        set_scheme(scene, "internal")
        sidecar.wait_for(lambda: not sidecar.samples(family), "the series to go")


def test_an_orphan_is_reported_on_its_service_while_that_exists(stage):
    scene = stage("aws/orphan-after-change-to-cluster-ip")
    with scene.sidecar() as sidecar:
        event = sidecar.wait_for_event(WEB, "LoadBalancerOrphaned")
        assert scene.cloud.state["elbv2"][0]["LoadBalancer"]["LoadBalancerArn"] in event["message"]
        assert sidecar.value("lbdrift_orphan_info", namespace="shop", service="web") == 1
        scene.cloud.state = scene.cloud.state | {"elbv2": []}
        sidecar.wait_for(lambda: not sidecar.samples("lbdrift_orphan_info"), "the series to go")
        assert [sample.value for sample in sidecar.samples("lbdrift_orphans")] == [0]


def test_an_orphan_without_a_service_is_reported_on_the_pod_and_survives_a_restart(stage):
    scene = stage("azure/orphan-frontend-and-ip")
    pod = {"POD_NAMESPACE": "default", "POD_NAME": "lbdrift-0", "POD_UID": "1234"}
    with scene.sidecar(env=pod) as sidecar:
        event = sidecar.wait_for_event("default/lbdrift-0", "LoadBalancerOrphaned")
        assert event["involvedObject"]["kind"] == "Pod"
    with scene.sidecar("--grace", "1h", env=pod) as sidecar:
        sidecar.wait_for_sweeps()
        assert sidecar.value("lbdrift_orphans") == 1
        assert len(sidecar.events()) == 1


def test_a_narrowed_scope_reports_no_orphans(stage):
    scene = stage("aws/orphans-after-forced-deletion")
    assert len(scene.check().report["orphans"]) == 2
    for scope in (["-n", "shop"], ["-A", "-l", "app!=x"], ["-n", "shop", "web"]):
        result = scene.run("check", "-o", "json", *scope)
        assert (result.returncode, result.report["orphans"]) == (0, [])
    with scene.sidecar("-n", "shop") as sidecar:
        sidecar.wait_for_sweeps(3)
        assert sidecar.samples("lbdrift_orphans") == []


def test_a_deleted_or_ignored_service_loses_its_series_and_gets_no_resolved(stage):
    scene = stage(multiply(recording("aws/nlb-in-capitals"), 2))
    with scene.sidecar() as sidecar:
        wait_for_states(sidecar, {"drifted": 2})
        scene.cluster.call("DELETE", service_path("shop/web-0"))
        scene.cluster.annotate("shop/web-1", {"lbdrift/ignore": "all"})
        wait_for_states(sidecar, {"pending": 1, "ignored": 1})
        sidecar.wait_for_sweeps()
        assert sidecar.events(reason="LoadBalancerDriftResolved") == []


def test_without_the_permission_to_read_events_the_rest_works(stage):
    scene = stage("aws/nlb-in-capitals")
    kubeconfig = scene.cluster.service_account(
        [rule("list", "services"), rule("list", "endpointslices", "discovery.k8s.io")]
    )
    service = scene.check("--kubeconfig", kubeconfig).services[WEB]
    assert [finding["check"] for finding in service["findings"]] == ["type"]
    assert (service["skipped"], service["denied"]) == (["sync-failed"], ["list events"])


def test_a_denied_detail_is_named_once_and_leaves_the_service_in_sync(stage):
    scene = stage("aws/nlb-default")
    denial = error_reply("elbv2", "AccessDenied", "not authorized", 403)
    scene.cloud.fault = lambda call: denial if call.endswith("LoadBalancerAttributes") else None
    action = "elasticloadbalancing:DescribeLoadBalancerAttributes"
    with scene.sidecar() as sidecar:
        wait_for_states(sidecar, {"in-sync": 1})
        sidecar.wait_for_sweeps(3)
        assert sidecar.value("lbdrift_denied", operation=action) == 1
        assert sidecar.log.count(action) == 1


def test_run_outlasts_a_cloud_config_that_is_not_there_yet(stage, tmp_path):
    scene = stage("azure/internal")
    late = tmp_path / "late.json"
    with scene.sidecar("--cloud-config", late, ready=False) as sidecar:
        sidecar.wait_for(lambda: "late.json" in sidecar.log, "the logged error")
        assert sidecar.status("/readyz") == 503
        late.write_text((scene.cluster.dir / "azure.json").read_text())
        wait_for_states(sidecar, {"in-sync": 1})
        assert sidecar.log.count("late.json") == 1


def test_every_metric_is_documented(stage):
    page = (ROOT / "docs/events-and-metrics.md").read_text()
    source = (ROOT / "sidecar/run/metrics.c").read_text()
    families = set(re.findall(r'\{"((?:lbdrift|process)_\w+)", "(?:gauge|counter)"', source))
    assert families == set(re.findall(r"`((?:lbdrift|process)_\w+)`", page))
    with stage("aws/nlb-in-capitals").sidecar() as sidecar:
        sidecar.wait_for_event(WEB, "LoadBalancerDrift")
        assert set(re.findall(r"^# TYPE (\w+)", sidecar.metrics_text(), re.MULTILINE)) <= families


def test_events_of_the_first_release_are_restored(stage):
    """The Events are the only thing that outlives the process, so their form is a promise."""
    scene = stage("aws/nlb-in-capitals")
    stored = json.loads((ROOT / "tests/e2e/stored/drift-event-0.1.json").read_text())
    scene.cluster.load([rename_uids(stored, scene.uids)])
    with scene.sidecar("--grace", "1h") as sidecar:
        assert sidecar.findings() == {(WEB, "type")}
        sidecar.wait_for_sweeps()
        assert len(sidecar.events()) == 1


def detail_reads(scene) -> int:
    return scene.cloud.calls.count("elbv2:DescribeListeners")


def controller_event(scene, name: str, reason: str, kind: str = "Normal") -> None:
    meta = scene.cluster.service(name)["metadata"]
    event = {
        "metadata": {"generateName": "controller-"},
        "involvedObject": {"kind": "Service"} | {k: meta[k] for k in ("namespace", "name", "uid")},
        "type": kind,
        "reason": reason,
        "message": "as the test says",
        "lastTimestamp": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
    }
    scene.cluster.call("POST", f"/api/v1/namespaces/{meta['namespace']}/events", event)


def test_a_change_of_nodes_causes_no_read_but_ends_a_failure(stage):
    scene = stage("aws/nlb-default")
    scene.cluster.annotate(WEB, {"service.beta.kubernetes.io/aws-load-balancer-nonsense": "1"})
    with scene.sidecar("--details-interval", "1h") as sidecar:
        sidecar.wait_for_event(WEB, "LoadBalancerDrift", "annotation-invalid:")
        sidecar.wait_for_sweeps(1)
        before = detail_reads(scene)
        controller_event(scene, WEB, "UpdatedLoadBalancer")
        sidecar.wait_for_sweeps()
        assert detail_reads(scene) == before

        controller_event(scene, WEB, "UpdateLoadBalancerFailed", "Warning")
        sidecar.wait_for_event(WEB, "LoadBalancerDrift", "sync-failed:")
        controller_event(scene, WEB, "UpdatedLoadBalancer")
        sidecar.wait_for_event(WEB, "LoadBalancerDriftResolved", "sync-failed:")


def test_deleting_the_controllers_events_resolves_nothing(stage):
    scene = stage("aws/nlb-default")
    with scene.sidecar() as sidecar:
        controller_event(scene, WEB, "SyncLoadBalancerFailed", "Warning")
        sidecar.wait_for_event(WEB, "LoadBalancerDrift", "sync-failed:")
        scene.cluster.call("DELETE", "/api/v1/namespaces/shop/events")
        sidecar.wait_for_sweeps()
        assert sidecar.findings() == {(WEB, "sync-failed")}
        assert sidecar.events(WEB, "LoadBalancerDriftResolved") == []


def test_an_edit_that_changes_no_expectation_costs_no_read(stage):
    scene = stage("aws/nlb-default")
    with scene.sidecar("--details-interval", "1h") as sidecar:
        wait_for_states(sidecar, {"in-sync": 1})
        before = detail_reads(scene)
        for ttl in ("60", "61", None):
            scene.cluster.annotate(WEB, {"external-dns.alpha.kubernetes.io/ttl": ttl})
            labels = {"helm.sh/chart": f"web-{ttl}", "app.kubernetes.io/component": ttl}
            scene.cluster.patch_service(WEB, {"metadata": {"labels": labels}})
        sidecar.wait_for_sweeps()
        assert detail_reads(scene) == before


def test_a_restart_does_not_bring_back_an_ignored_finding(stage):
    scene = stage("aws/nlb-default")
    scene.cluster.annotate(WEB, {AWS_INTERNAL: "true"})
    with scene.sidecar() as sidecar:
        sidecar.wait_for_event(WEB, "LoadBalancerDrift", "exposure:")
    scene.cluster.annotate(WEB, {"lbdrift/ignore": "exposure"})
    scene.cloud.fault = lambda _: (500, "")
    with scene.sidecar() as sidecar:
        sidecar.wait_for(lambda: sidecar.findings() or "read the cloud" in sidecar.log, "a failure")
        assert sidecar.findings() == set()


def test_a_service_that_never_stops_changing_leaves_the_rate_limit_to_the_others(stage):
    scene = stage(multiply(recording("aws/nlb-default"), 2))
    with scene.sidecar("--cloud-qps", "20", *NO_MORE_INVENTORIES) as sidecar:
        wait_for_states(sidecar, {"in-sync": 2})
        before, began = detail_reads(scene), time.monotonic()
        for turn in range(60):
            scene.cluster.annotate("shop/web-0", {AWS_INTERNAL: "false" if turn % 2 else None})
            time.sleep(0.1)
        scene.cluster.annotate("shop/web-1", {AWS_INTERNAL: "true"})
        sidecar.wait_for_event("shop/web-1", "LoadBalancerDrift", "exposure:")
        # A burst of twenty reads, then two a second, plus those of the other Service.
        assert detail_reads(scene) - before <= 20 + (time.monotonic() - began) * 2 + 1
        scene.cluster.annotate("shop/web-0", {AWS_INTERNAL: "true"})
        sidecar.wait_for_event("shop/web-0", "LoadBalancerDrift", "exposure:")


def test_a_detail_that_always_fails_is_tried_ever_less_often_and_delays_no_finding(stage):
    scene = stage("aws/nlb-internal")
    refusal = error_reply("elbv2", "ValidationError", "not today", 400)
    scene.cloud.fault = lambda call: refusal if call.endswith("LoadBalancerAttributes") else None
    with scene.sidecar("--details-interval", "1h") as sidecar:
        times = []
        for count in range(1, 5):
            sidecar.wait_for(lambda count=count: detail_reads(scene) >= count, "another try")
            times.append(time.monotonic())
        assert times[3] - times[2] > 3
        assert sidecar.states() == {"unknown": 1}
        set_scheme(scene, "internet-facing")
        sidecar.wait_for_event(WEB, "LoadBalancerDrift", "exposure:")


def test_details_are_not_overdue_from_before_the_work_began(stage, tmp_path):
    """As for a standby that takes over after a week."""
    scene = stage("azure/internal")
    scene.cloud.fault = lambda _: (403, {}, "{}")
    late = tmp_path / "late.json"
    with scene.sidecar("--cloud-config", late, ready=False) as sidecar:
        sidecar.wait_for(lambda: "late.json" in sidecar.log, "the logged error")
        began = time.time()
        late.write_text((scene.cluster.dir / "azure.json").read_text())
        wait_for_states(sidecar, {"unknown": 1})
        assert sidecar.value("lbdrift_oldest_details_timestamp_seconds") > began
