"""A failing cloud causes no crash, leak, false finding or false Resolved, and lbdrift recovers."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import replay_aws
import replay_azure
from cloud_faults import FAULTS, PROXY_PAGE, Fault, FaultyCloud
from cluster import rename_uids
from multiply import multiply
from scene import Scene, Setting, recording

INTERNAL = {
    "aws": "service.beta.kubernetes.io/aws-load-balancer-internal",
    "azure": "service.beta.kubernetes.io/azure-load-balancer-internal",
}
BOTH_CLOUDS = ["aws/nlb-default", "azure/public-default"]
AWS_KINDS = ["aws/nlb-default", "aws/classic-default", "aws-lbc/ip-targets-internet-facing"]
DRIFTED, MIDDLE, LAST = "shop/web-0", "shop/web-1", "shop/web-2"
TRUE_FINDINGS = {(DRIFTED, "exposure")}
TRUE_STATES = {DRIFTED: "drifted", MIDDLE: "in-sync", LAST: "in-sync"}


def three_services(name: str) -> dict:
    """Two pages of public load balancers. The first Service asks for an internal one."""
    recorded = multiply(recording(name), 3)
    annotations = recorded["objects"][0]["metadata"].setdefault("annotations", {})
    annotations.pop("service.beta.kubernetes.io/aws-load-balancer-scheme", None)
    annotations[INTERNAL[recorded["cloud"]]] = "true"
    return recorded


def findings(result) -> set[tuple[str, str]]:
    assert result.report["orphans"] == []
    return {(name, check) for name in result.services for check in result.checks(name)}


def survive(scene: Scene, fault: Fault) -> None:
    """`run` and `check` meet the fault in a cloud of their own."""
    with type(scene.cloud)(scene.cloud.state, scene.cloud.settings) as replay:
        cloud, setting = FaultyCloud(replay), Setting(scene.program, scene.cluster, replay)
        with setting.sidecar("--interval", "2s", "--details-interval", "2s") as sidecar:

            def wait_for_states(states: dict[str, int]) -> None:
                def reached() -> bool:
                    time.sleep(0.5)  # leaves this process's time to the replays
                    assert sidecar.status("/healthz") == 200
                    assert (
                        sidecar.findings() == TRUE_FINDINGS
                        and sidecar.value("lbdrift_orphans") == 0
                    )
                    return sidecar.states() == states

                sidecar.wait_for(reached, f"the states {states}", 120)

            sidecar.wait_for(sidecar.findings, "the true finding")
            wait_for_states({"drifted": 1, "in-sync": 2})
            cloud.fault = fault
            try:
                result = setting.check()
                wait_for_states({"drifted": 1, "unknown": 2})
            finally:
                cloud.recover()
            assert result.returncode == 2 and result.stderr
            assert result.states() == dict.fromkeys(TRUE_STATES, "unknown") and not findings(result)

            wait_for_states({"drifted": 1, "in-sync": 2})
            assert sidecar.value("lbdrift_denied") == 0
        assert replay.violations == []


@pytest.mark.parametrize("name", BOTH_CLOUDS)
def test_run_and_check_survive_each_fault(stage, name):
    """The faults run side by side, as each is mostly spent waiting for retries and timeouts."""
    scene = stage(three_services(name))
    assert scene.check().states() == TRUE_STATES
    with ThreadPoolExecutor(len(FAULTS)) as pool:
        outcomes = {fault: pool.submit(survive, scene, fault) for fault in FAULTS}
    failures = [
        ExceptionGroup(fault.__name__, [outcome.exception()])
        for fault, outcome in outcomes.items()
        if outcome.exception()
    ]
    if failures:
        raise ExceptionGroup("faults that lbdrift did not survive", failures)
    assert [
        (event["involvedObject"]["name"], event["reason"])
        for event in scene.cluster.events()
        if event["source"].get("component") == "lbdrift"
    ] == [("web-0", "LoadBalancerDrift")]


UNNEEDED = (
    # Azure's inventory is one for all Services. The first below has no Private Link, and the
    # second has its link in another resource group.
    "westeurope/providers/microsoft.network/privatelinkservices",
    # It only names the account in the report's scope, when no ARN does.
    "sts:GetCallerIdentity",
)


@pytest.mark.parametrize("name", [*AWS_KINDS, "azure/public-default", "azure/private-link"])
def test_no_needed_call_can_fail_unnoticed(stage, name):
    scene = stage(name)
    assert scene.check().returncode == 0
    for failing in sorted(set(scene.cloud.calls)):
        expected = (0, {"in-sync"}) if failing.endswith(UNNEEDED) else (2, {"unknown"})
        scene.cloud.fault = {failing: PROXY_PAGE}.get
        result = scene.check()
        assert (result.returncode, set(result.states().values())) == expected, failing
        assert not findings(result), failing


def without_the_last(scene: Scene, name: str) -> dict:
    return rename_uids(multiply(recording(name), 2)["state"], scene.uids)


@pytest.mark.parametrize("name", [*AWS_KINDS, "azure/public-default"])
def test_a_load_balancer_lost_during_check_causes_no_false_finding(stage, name):
    scene = stage(three_services(name), page_size=400)
    before, after = scene.cloud.state, without_the_last(scene, name)
    # Azure's firewall is read after its load balancers. If it is the first to show the loss, the
    # replies are those of a frontend whose rule was deleted, and it is true that no traffic passes.
    signs = {(LAST, "missing")} | ({(LAST, "source-ranges")} if "azure" in name else set())
    scene.check()
    for moment in range(len(scene.cloud.calls)):
        scene.cloud.state, calls = before, itertools.count()

        def lose_it(_call: str, moment=moment, calls=calls) -> None:
            if next(calls) == moment:
                scene.cloud.state = after

        scene.cloud.fault = lose_it
        result = scene.check()
        assert findings(result) - signs == TRUE_FINDINGS, (moment, result.stdout)
        assert result.states()[MIDDLE] == "in-sync", (moment, result.stdout)


@pytest.mark.parametrize("name", BOTH_CLOUDS)
def test_run_reports_only_the_load_balancer_that_is_lost_after_the_list(stage, name):
    scene = stage(three_services(name), page_size=400)
    before, after = scene.cloud.state, without_the_last(scene, name)

    def lose_it_at_the_first_detail(call: str) -> None:
        if call.endswith(("DescribeListeners", "aks-agentpool-nsg")):
            scene.cloud.state = after

    with scene.sidecar() as sidecar:
        sidecar.wait_for(lambda: sidecar.states() == {"drifted": 1, "in-sync": 2}, "a full pass")
        scene.cloud.fault = lose_it_at_the_first_detail
        sidecar.wait_for_event(LAST, "LoadBalancerDrift", "missing:")
        assert sidecar.findings() == TRUE_FINDINGS | {(LAST, "missing")}
        scene.cloud.fault, scene.cloud.state = None, before
        sidecar.wait_for_event(LAST, "LoadBalancerDriftResolved")
        sidecar.wait_for(lambda: sidecar.states() == {"drifted": 1, "in-sync": 2}, "recovery")
        assert len(sidecar.events()) == 3, sidecar.events()


REFUSALS = {
    "aws/nlb-default": (
        replay_aws.error_reply("elb", "InvalidClientTokenId", "The security token is invalid", 403),
        "InvalidClientTokenId",
    ),
    "azure/public-default": (
        replay_azure.json_reply(
            401,
            {
                "error": "invalid_client",
                "error_description": "AADSTS7000215: Invalid client secret",
            },
        ),
        "AADSTS7000215",
    ),
}


@pytest.mark.parametrize("name", BOTH_CLOUDS)
def test_a_refused_credential_gives_one_clear_line(stage, name):
    scene, (refusal, reason) = stage(three_services(name)), REFUSALS[name]
    scene.cloud.fault = lambda _call: refusal
    result = scene.check()
    assert result.returncode == 2
    (line,) = result.stderr.splitlines()
    assert reason in line
    for secret in (replay_aws.SECRET, replay_aws.SESSION_TOKEN, replay_azure.SECRET):
        assert secret not in result.stdout + result.stderr
