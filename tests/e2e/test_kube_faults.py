"""`run` through faults of the API server and restarts of its own."""

import json

import pytest

from api_relay import EXPIRED, Relay, status
from cluster import rename_uids
from kube import service_path
from three_services import (
    DRIFT,
    DRIFTED,
    HEALTHY,
    RESOLVED,
    SHORT_WATCHES,
    SPARE,
    TYPE,
    assert_recovered,
    drift_spare,
    event_counts,
    start,
    three_services,
    wait_for_first_verdicts,
)


@pytest.fixture
def scene(stage):
    return stage(three_services())


@pytest.fixture
def relay(scene):
    with Relay(scene.cluster) as relay:
        yield relay


@pytest.fixture
def sidecar(scene, relay):
    with start(scene, "--kubeconfig", relay.kubeconfig, env=SHORT_WATCHES) as sidecar:
        wait_for_first_verdicts(sidecar)
        yield sidecar


def lists(relay: Relay) -> int:
    return relay.count(lambda request: request.lists("services"))


def watches(relay: Relay) -> int:
    return relay.count(lambda request: request.watches("services"))


def wait_for_watches(sidecar, relay: Relay, count: int) -> None:
    wanted = watches(relay) + count
    sidecar.wait_for(lambda: watches(relay) >= wanted, f"{count} more watches")


def answer_watches(relay: Relay, reply: tuple[int, str] | None) -> None:
    relay.fault = lambda request: reply if request.watches("services") else None


def test_the_api_server_restarts(stage, private_cluster):
    with start(stage(three_services(), cluster=private_cluster)) as sidecar:
        wait_for_first_verdicts(sidecar)
        private_cluster.stop_api_server()
        sidecar.wait_for(lambda: not sidecar.value("lbdrift_kubernetes_up"), "the outage to show")
        assert sidecar.findings() == {(DRIFTED, "type")}
        assert sidecar.status("/healthz") == 200
        private_cluster.start_api_server()
        drift_spare(private_cluster)
        assert_recovered(sidecar)


def test_a_watch_that_ends_or_is_cut_goes_on_without_a_list(scene, relay, sidecar):
    wait_for_watches(sidecar, relay, 2)
    relay.cut_watches()
    drift_spare(scene.cluster)
    assert_recovered(sidecar)
    assert lists(relay) == 1


def test_a_line_of_over_a_megabyte_is_read(scene, relay, sidecar):
    scene.cluster.annotate(HEALTHY, {"note": "\x01" * 250_000})
    drift_spare(scene.cluster)
    assert_recovered(sidecar)
    assert lists(relay) == 1


def test_a_list_gets_past_a_line_that_is_too_long(scene, relay, sidecar):
    answer_watches(relay, (200, " " * (5 << 20)))
    sidecar.wait_for(lambda: lists(relay) > 1, "another list")
    answer_watches(relay, None)
    drift_spare(scene.cluster)
    assert_recovered(sidecar)


def test_after_a_410_a_list_shows_what_was_missed(scene, relay, sidecar):
    answer_watches(relay, EXPIRED)
    sidecar.wait_for(lambda: lists(relay) > 1, "another list")
    drift_spare(scene.cluster)
    sidecar.wait_for_event(SPARE, DRIFT)
    answer_watches(relay, None)
    assert_recovered(sidecar)


@pytest.mark.parametrize("body", ["", "<html>\nSign in\n</html>\n"], ids=["empty", "html"])
def test_watches_that_end_at_once_are_reported_and_backed_off(scene, relay, sidecar, body):
    answer_watches(relay, (200, body))
    first = watches(relay)
    wait_for_watches(sidecar, relay, 4)
    sidecar.wait_for(lambda: "is a proxy in the way?" in sidecar.log, "a word on the proxy")
    answer_watches(relay, None)
    times = [request.at for request in relay.requests if request.watches("services")]
    assert times[first + 3] - times[first] > 0.5
    drift_spare(scene.cluster)
    assert_recovered(sidecar)


def test_a_server_that_goes_silent_is_noticed(scene, relay, sidecar):
    relay.silent = True
    drift_spare(scene.cluster)
    sidecar.wait_for(lambda: "timed out" in sidecar.log, "a word on the silence")
    assert sidecar.findings() == {(DRIFTED, "type")}
    relay.silent = False
    assert_recovered(sidecar)


@pytest.mark.parametrize("seen", [True, False], ids=["watched", "between lists"])
def test_a_service_is_made_again_under_its_name(scene, relay, sidecar, seen):
    cluster, old = scene.cluster, scene.cluster.service(DRIFTED)
    if not seen:
        relay.fault = lambda request: (503, "") if request.path.endswith("/services") else None
        wait_for_watches(sidecar, relay, 1)
    cluster.remove(service_path(DRIFTED))
    uids = cluster.load([old])
    scene.cloud.state = rename_uids(scene.cloud.state, uids)
    relay.fault = lambda r: (
        EXPIRED if not seen and r.watches("services") and lists(relay) < 2 else None
    )

    def types_reported(reason: str) -> list[str]:
        events = sidecar.events(DRIFTED, reason)
        return sorted(e["involvedObject"]["uid"] for e in events if e["message"].startswith("type"))

    both = sorted([old["metadata"]["uid"], uids[old["metadata"]["uid"]]])
    sidecar.wait_for(lambda: types_reported(DRIFT) == both, "an Event on the new Service")
    sidecar.wait_for(lambda: sidecar.findings() == {(DRIFTED, "type")}, "that finding alone")
    assert types_reported(RESOLVED) == []
    assert sidecar.events(HEALTHY) == []


def test_a_restart_repeats_nothing_and_resolves_what_was_repaired_meanwhile(scene):
    with start(scene) as first:
        wait_for_first_verdicts(first)
        drift_spare(scene.cluster)
        assert_recovered(first)
        first.kill()
    scene.cluster.patch_service(SPARE, {"metadata": {"annotations": None}})
    with start(scene, "--grace", "1h") as second:
        second.wait_for_event(SPARE, RESOLVED)
        second.wait_for_sweeps()
        assert second.findings() == {(DRIFTED, "type")}
        assert event_counts(second) == [
            (DRIFTED, DRIFT, 1),
            (SPARE, DRIFT, 1),
            (SPARE, RESOLVED, 1),
        ]


def test_events_that_cannot_be_read_hide_no_finding_and_are_restored_late(scene, relay):
    with start(scene) as sidecar:
        wait_for_first_verdicts(sidecar)
    scene.cluster.annotate(DRIFTED, {TYPE: None})
    drift_spare(scene.cluster)
    broken = 500, json.dumps(status(500, "etcd of Events is down"))
    relay.fault = lambda request: broken if request.lists("events") else None

    result = scene.check("--kubeconfig", relay.kubeconfig)
    assert result.states() == {DRIFTED: "unknown", HEALTHY: "unknown", SPARE: "drifted"}
    assert result.returncode == 2
    assert "etcd of Events is down" in result.stderr

    with start(scene, "--kubeconfig", relay.kubeconfig) as sidecar:
        sidecar.wait_for_event(SPARE, DRIFT, "type:")
        assert sidecar.states() == {"drifted": 1, "unknown": 2}
        assert sidecar.value("lbdrift_kubernetes_up") == 0
        relay.fault = lambda _: None
        sidecar.wait_for_event(DRIFTED, RESOLVED, "type:")
        sidecar.wait_for(lambda: sidecar.states() == {"drifted": 1, "in-sync": 2}, "every verdict")
        assert event_counts(sidecar) == [
            (DRIFTED, DRIFT, 1),
            (DRIFTED, RESOLVED, 1),
            (SPARE, DRIFT, 1),
        ]
        assert "cannot read all of" not in sidecar.log


def test_a_list_shrinks_its_pages_and_goes_on_from_one_that_is_throttled(scene, relay):
    throttles = [(429, json.dumps(status(429, "Too many requests")))] * 3

    def fault(request):
        if not request.lists("services"):
            return None
        if request.query["limit"] != "1":
            return 200, " " * (33 << 20)
        return throttles.pop() if throttles and "continue" in request.query else None

    relay.fault = fault
    with start(scene, "--kubeconfig", relay.kubeconfig) as sidecar:
        wait_for_first_verdicts(sidecar)
        assert "cannot read the cluster" not in sidecar.log
    firsts = [r for r in relay.requests if r.lists("services") and "continue" not in r.query]
    assert [request.query["limit"] for request in firsts] == ["100", "10", "1"]
    assert not throttles
