"""Events reach the API server at a bounded rate, once each, whatever is in their way."""

import json
import threading
import time

import pytest

from api_relay import LOSE_ANSWER, Relay, status
from kube import service_path
from multiply import multiply
from scene import recording
from three_services import (
    DRIFT,
    DRIFTED,
    RESOLVED,
    SPARE,
    TYPE,
    assert_recovered,
    drift_spare,
    event_counts,
    start,
    three_services,
    wait_for_first_verdicts,
)
from waiting import DEADLINE

BURST, PER_SECOND = 25, 5
DENIAL = (403, json.dumps(status(403, "User lbdrift cannot create events")))


def in_namespace(recorded: dict, name: str, namespace: str) -> dict:
    """Moves one Service, and the tag that names it."""
    bare = name.split("/")[1]
    moved = json.loads(json.dumps(recorded).replace(name, f"{namespace}/{bare}"))
    (service,) = (item for item in moved["objects"] if item["metadata"]["name"] == bare)
    service["metadata"]["namespace"] = namespace
    return moved


def test_many_findings_at_once_neither_flood_nor_get_lost(stage):
    count = 50
    scene = stage(multiply(recording("aws/nlb-in-capitals"), count), page_size=400)
    started = time.monotonic()
    with Relay(scene.cluster) as relay, start(scene, "--kubeconfig", relay.kubeconfig) as sidecar:
        sidecar.wait_for(lambda: len(sidecar.events()) >= count, "every Event")
        assert event_counts(sidecar) == sorted((f"shop/web-{i}", DRIFT, 1) for i in range(count))
    writes = [request.at - started for request in relay.requests if request.writes("events")]
    assert len(writes) == count
    assert all(place <= BURST + PER_SECOND * at for place, at in enumerate(writes, 1))


def test_failed_and_unanswered_writes_count_once(stage):
    scene = stage(three_services())
    faults = [LOSE_ANSWER, (404, "<html>No route</html>"), (429, "Too many requests")]
    with Relay(scene.cluster) as relay:
        relay.fault = lambda request: faults.pop() if faults and request.writes("events") else None
        with start(scene, "--kubeconfig", relay.kubeconfig) as sidecar:
            wait_for_first_verdicts(sidecar)
            drift_spare(scene.cluster)
            assert_recovered(sidecar)


def test_a_returning_finding_raises_the_count_or_starts_anew_if_its_event_expires(stage):
    scene = stage(three_services())
    cluster = scene.cluster

    def expire_before_a_patch(request) -> None:
        if request.method == "PATCH":
            cluster.call("DELETE", request.path)

    with Relay(cluster) as relay, start(scene, "--kubeconfig", relay.kubeconfig) as sidecar:
        wait_for_first_verdicts(sidecar)
        cluster.annotate(DRIFTED, {TYPE: None})
        sidecar.wait_for_event(DRIFTED, RESOLVED)
        cluster.annotate(DRIFTED, {TYPE: "nlb"})
        twice = [(DRIFTED, DRIFT, 2), (DRIFTED, RESOLVED, 1)]
        sidecar.wait_for(lambda: event_counts(sidecar) == twice, "a higher count")

        (expired,) = sidecar.events(DRIFTED, RESOLVED)
        relay.fault = expire_before_a_patch
        cluster.annotate(DRIFTED, {TYPE: None})
        sidecar.wait_for(
            lambda: [e for e in sidecar.events(DRIFTED, RESOLVED) if e != expired], "a new Event"
        )
        assert event_counts(sidecar) == twice


def test_a_namespace_that_denies_events_holds_up_no_other(stage):
    scene = stage(in_namespace(three_services(), SPARE, "open"))
    with Relay(scene.cluster) as relay:
        relay.fault = lambda r: DENIAL if r.writes("events") and "/shop/" in r.path else None
        with start(scene, "--kubeconfig", relay.kubeconfig) as sidecar:
            sidecar.wait_for(lambda: "RBAC verb create on events" in sidecar.log, "the denial")
            scene.cluster.annotate("open/web-2", {TYPE: "nlb"})
            sidecar.wait_for_event("open/web-2", DRIFT)
            relay.fault = lambda _: None
            sidecar.wait_for_event(DRIFTED, DRIFT)
            assert sidecar.log.count("RBAC verb create on events") == 1


@pytest.mark.parametrize("hangs", [False, True])
def test_a_namespace_with_a_broken_webhook_holds_up_no_other(stage, hangs):
    scene, repaired = stage(in_namespace(three_services(), SPARE, "open")), threading.Event()

    def webhook(request):
        if not request.writes("events") or "/shop/" not in request.path or repaired.is_set():
            return None
        if hangs:
            repaired.wait(DEADLINE)
        return 500, json.dumps(status(500, "failed calling webhook"))

    with Relay(scene.cluster) as relay:
        relay.fault = webhook
        with start(scene, "--kubeconfig", relay.kubeconfig) as sidecar:
            sidecar.wait_for(lambda: relay.count(lambda r: r.writes("events")), "a write")
            scene.cluster.annotate("open/web-2", {TYPE: "nlb"})
            sidecar.wait_for_event("open/web-2", DRIFT)
            assert not hangs or "Events wait" not in sidecar.log  # it did not wait for the timeout
            repaired.set()
            sidecar.wait_for_event(DRIFTED, DRIFT)
            assert event_counts(sidecar) == [("open/web-2", DRIFT, 1), (DRIFTED, DRIFT, 1)]


def test_became_public_goes_ahead_of_the_events_that_wait(stage):
    recorded = multiply(recording("aws/nlb-default"), 5)
    for service in (item for item in recorded["objects"] if item["kind"] == "Service"):
        service["metadata"]["annotations"] |= {
            "service.beta.kubernetes.io/aws-load-balancer-internal": "true",
            "service.beta.kubernetes.io/aws-load-balancer-additional-resource-tags": "absent=1",
        }
    for lb in recorded["state"]["elbv2"]:
        lb["LoadBalancer"]["Scheme"] = "internal"
    scene, may_answer = stage(recorded), threading.Event()

    def hold_writes(request) -> None:
        if request.writes("events"):
            may_answer.wait(DEADLINE)

    with Relay(scene.cluster) as relay:
        relay.fault = hold_writes
        with start(scene, "--kubeconfig", relay.kubeconfig) as sidecar:
            sidecar.wait_for(lambda: sidecar.value("lbdrift_events_backlog") == 5, "five Events")
            scene.cloud.state["elbv2"][4]["LoadBalancer"]["Scheme"] = "internet-facing"
            sidecar.wait_for(lambda: "is now public" in sidecar.log, "the change")
            may_answer.set()
            sidecar.wait_for(lambda: len(sidecar.events()) == 7, "every Event")
            written = sorted(sidecar.events(), key=lambda e: int(e["metadata"]["resourceVersion"]))
            assert written[1]["reason"] == "LoadBalancerBecamePublic"


@pytest.mark.parametrize("under_way", [False, True])
def test_denied_events_of_a_deleted_service_do_not_pile_up(stage, under_way):
    scene, may_answer = stage(three_services()), threading.Event()
    with Relay(scene.cluster) as relay:
        relay.fault = lambda r: DENIAL if r.writes("events") and may_answer.wait(DEADLINE) else None
        with start(scene, "--kubeconfig", relay.kubeconfig) as sidecar:
            sidecar.wait_for(lambda: relay.count(lambda r: r.writes("events")), "a write")
            if not under_way:
                may_answer.set()
            drift_spare(scene.cluster)
            sidecar.wait_for(lambda: sidecar.value("lbdrift_events_backlog") == 2, "two Events")
            scene.cluster.remove(service_path(DRIFTED))
            sidecar.wait_for(lambda: sidecar.findings() == {(SPARE, "type")}, "the deletion")
            may_answer.set()
            sidecar.wait_for(lambda: sidecar.value("lbdrift_events_backlog") == 1, "one Event")


def test_the_denied_event_of_an_orphan_goes_with_it(stage):
    scene = stage("aws/orphan-after-change-to-cluster-ip")
    with Relay(scene.cluster) as relay:
        relay.fault = lambda request: DENIAL if request.writes("events") else None
        with start(scene, "--kubeconfig", relay.kubeconfig) as sidecar:
            sidecar.wait_for(lambda: sidecar.value("lbdrift_events_backlog") == 1, "its Event")
            scene.cloud.state = scene.cloud.state | {"elbv2": []}
            sidecar.wait_for(lambda: sidecar.value("lbdrift_events_backlog") == 0, "no backlog")


def test_a_terminating_namespace_is_no_permission_error(stage):
    scene = stage(in_namespace(three_services(), DRIFTED, "leaving"))
    namespace = scene.cluster.call("DELETE", "/api/v1/namespaces/leaving")
    try:
        with start(scene) as sidecar:
            sidecar.wait_for(lambda: "namespace is being deleted" in sidecar.log, "the reason")
            drift_spare(scene.cluster)
            sidecar.wait_for_event(SPARE, DRIFT)
            assert "RBAC" not in sidecar.log
            assert sidecar.value("lbdrift_denied") == 0
    finally:
        scene.cluster.clear()
        scene.cluster.call("PUT", "/api/v1/namespaces/leaving/finalize", namespace | {"spec": {}})
