"""A scene for tests of faults: one Service that has drifted, one that is healthy throughout, and one
whose drift shows that lbdrift still follows the cluster."""

from kube import Kube
from multiply import multiply
from scene import Setting, recording
from sidecar import Sidecar

DRIFTED, HEALTHY, SPARE = "shop/web-0", "shop/web-1", "shop/web-2"
TYPE = "service.beta.kubernetes.io/aws-load-balancer-type"
DRIFT, RESOLVED = "LoadBalancerDrift", "LoadBalancerDriftResolved"
SHORT_WATCHES = {"LBDRIFT_WATCH_TIMEOUT": "1s"}


def three_services() -> dict:
    recorded = multiply(recording("aws/classic-default"), 3)
    recorded["objects"][0]["metadata"]["annotations"] = {TYPE: "nlb"}
    return recorded


def start(setting: Setting, *words, **options) -> Sidecar:
    """Events are refreshed at the details interval. At 1h, a count of 2 means a duplicate."""
    return setting.sidecar(*words, "--details-interval", "1h", **options)


def event_counts(sidecar: Sidecar) -> list[tuple[str, str, int]]:
    """Every Event of lbdrift's, as (Service, reason, count)."""
    return sorted(
        ("{namespace}/{name}".format(**event["involvedObject"]), event["reason"], event["count"])
        for event in sidecar.events()
    )


def wait_for_first_verdicts(sidecar: Sidecar) -> None:
    sidecar.wait_for_event(DRIFTED, DRIFT, "type:")
    sidecar.wait_for(lambda: sidecar.states() == {"drifted": 1, "in-sync": 2}, "every verdict")


def drift_spare(cluster: Kube) -> None:
    cluster.annotate(SPARE, {TYPE: "nlb"})


def assert_recovered(sidecar: Sidecar) -> None:
    """After drift_spare(): its drift is reported, and no other Event was written or repeated."""
    sidecar.wait_for_event(SPARE, DRIFT, "type:")
    sidecar.wait_for(lambda: sidecar.states() == {"drifted": 2, "in-sync": 1}, "every verdict")
    assert sidecar.findings() == {(DRIFTED, "type"), (SPARE, "type")}
    assert event_counts(sidecar) == [(DRIFTED, DRIFT, 1), (SPARE, DRIFT, 1)]
