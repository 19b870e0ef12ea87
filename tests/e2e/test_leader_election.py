"""Two sidecars and one Lease."""

import json
import signal
from datetime import datetime

from api_relay import Relay, status
from conformance import REPLAYS
from kube import rule
from scene import Setting
from sidecar import Sidecar, parse_metrics
from three_services import (
    DRIFT,
    DRIFTED,
    assert_recovered,
    drift_spare,
    event_counts,
    start,
    three_services,
    wait_for_first_verdicts,
)

ELECT = ("--leader-elect", "--leader-elect-namespace", "default")
LEASES = "/apis/coordination.k8s.io/v1/namespaces/default/leases"


def leads(sidecar: Sidecar) -> bool:
    return sidecar.value("lbdrift_leader") == 1


def assert_stands_by(sidecar: Sidecar) -> None:
    families = {sample.name for sample in parse_metrics(sidecar.metrics_text())}
    assert {name for name in families if not name.startswith("process_")} == {
        "lbdrift_build_info",
        "lbdrift_leader",
    }
    assert not leads(sidecar)
    assert sidecar.status("/readyz") == 200


def seconds(earlier: str, later: str) -> float:
    return (datetime.fromisoformat(later) - datetime.fromisoformat(earlier)).total_seconds()


def test_the_lead_passes_from_a_frozen_leader_and_back_from_one_that_stops(stage):
    scene = stage(three_services())
    cluster = scene.cluster

    def lease() -> dict:
        return cluster.call("GET", f"{LEASES}/lbdrift")["spec"]

    with (
        REPLAYS["aws"](scene.cloud.state, scene.cloud.settings) as other_cloud,
        start(scene, *ELECT, env={"POD_NAME": "first"}) as first,
    ):
        wait_for_first_verdicts(first)
        other = Setting(scene.program, cluster, other_cloud)
        with start(other, *ELECT, env={"POD_NAME": "second"}) as second:
            first.wait_for_sweeps()
            assert_stands_by(second)
            assert other_cloud.calls == []

            first.process.send_signal(signal.SIGSTOP)
            records = [lease()]
            second.wait_for(lambda: records.append(lease()) or leads(second), "the second to lead")
            *_, frozen = (each for each in records if each["holderIdentity"].startswith("first_"))
            assert lease()["holderIdentity"].startswith("second_")
            assert 15 <= seconds(frozen["renewTime"], lease()["acquireTime"]) <= 20
            wait_for_first_verdicts(second)

            drift_spare(cluster)
            first.process.send_signal(signal.SIGCONT)
            first.wait_for(lambda: not leads(first), "the first to stand down")
            assert_recovered(second)
            assert_stands_by(first)

            second.stop()
        first.wait_for(lambda: leads(first), "the first to lead before the Lease expires", 12)
        assert_recovered(first)
        assert lease()["leaseTransitions"] >= 2


def test_a_denied_lease_is_reported_once_and_taken_when_granted(stage):
    scene = stage(three_services())
    permissions = [rule("*", "*"), rule("get", "leases", "coordination.k8s.io")]
    kubeconfig = scene.cluster.service_account(permissions)
    with start(scene, *ELECT, "--kubeconfig", kubeconfig) as sidecar:
        sidecar.wait_for(lambda: "RBAC verb create on leases" in sidecar.log, "the denial")
        assert scene.cloud.calls == []
        permissions.append(rule("create,update", "leases", "coordination.k8s.io"))
        role = "/apis/rbac.authorization.k8s.io/v1/clusterroles/default-lbdrift"
        scene.cluster.call("PATCH", role, {"rules": permissions})
        wait_for_first_verdicts(sidecar)
        assert event_counts(sidecar) == [(DRIFTED, DRIFT, 1)]
        assert sidecar.log.count("on leases") == 1


def test_a_leader_whose_renewals_keep_conflicting_waits_between_them(stage):
    scene = stage(three_services())
    with (
        Relay(scene.cluster) as relay,
        start(scene, *ELECT, "--kubeconfig", relay.kubeconfig) as sidecar,
    ):
        wait_for_first_verdicts(sidecar)
        refused = []

        def conflict(request) -> tuple[int, str] | None:
            if not request.writes("leases") or len(refused) == 3:
                return None
            refused.append(request.at)
            return 409, json.dumps(status(409))

        relay.fault = conflict
        sidecar.wait_for(lambda: len(refused) == 3, "three renewals")
        assert refused[2] - refused[0] > 1.5
        drift_spare(scene.cluster)
        assert_recovered(sidecar)
