"""What an AWS inventory notices, what it costs, and how it gets through a list under pressure."""

import copy
import time
from urllib.parse import parse_qsl

import pytest

from multiply import multiply
from replay_aws import error_reply
from scene import recording

NLB, CLASSIC, LBC = "aws/nlb-default", "aws/classic-default", "aws-lbc/ip-targets-internet-facing"
RARE_DETAILS = "--interval", "200ms", "--details-interval", "1h"
THROTTLED = error_reply("elb", "Throttling", "Rate exceeded")


def intercept(scene, replace=lambda _form: None) -> list[dict]:
    """Returns the growing list of the requests' forms. `replace` may give a reply for one."""
    forms, honestly = [], scene.cloud.answer

    def answer(method, target, headers, body):
        forms.append(dict(parse_qsl(body.decode())))
        return replace(forms[-1]) or honestly(method, target, headers, body)

    scene.cloud.answer = answer
    return forms


def narrow(rules: list[dict]) -> None:
    for rule in rules:
        for source in rule.get("IpRanges", []):
            source["CidrIp"] = source["CidrIp"].replace("0.0.0.0/0", "198.51.100.0/24")


def edit_own_group(state: dict) -> None:
    ids = (
        state["elb"][0]["LoadBalancerDescription"]
        if state["elb"]
        else state["elbv2"][0]["LoadBalancer"]
    )["SecurityGroups"]
    for group in state["ec2"]["SecurityGroups"]:
        if group["GroupId"] in ids:
            narrow(group.get("IpPermissions", []))


def edit_nodes_group(state: dict) -> None:
    port = state["elbv2"][0]["TargetGroups"][0]["TargetGroup"]["Port"]
    for group in state["ec2"]["SecurityGroups"]:
        narrow([rule for rule in group["IpPermissions"] if rule.get("FromPort") == port])


def edit_probe(state: dict) -> None:
    if state["elb"]:
        state["elb"][0]["LoadBalancerDescription"]["HealthCheck"]["Target"] = "TCP:22"
    else:
        state["elbv2"][0]["TargetGroups"][0]["TargetGroup"]["HealthCheckPort"] = "22"


def delete_listener(state: dict) -> None:
    state["elbv2"][0]["Listeners"] = []
    for group in state["elbv2"][0]["TargetGroups"]:
        group["TargetGroup"]["LoadBalancerArns"] = []


def assert_seen(scene, sidecar, edit, check: str) -> None:
    sidecar.wait_for(lambda: sidecar.states() == {"in-sync": 3}, "a full pass")
    sidecar.wait_for_sweeps(2)
    state = copy.deepcopy(scene.cloud.state)
    edit(state)
    scene.cloud.calls.clear()
    scene.cloud.state = state
    sidecar.wait_for(lambda: ("shop/web-0", check) in sidecar.findings(), "the finding")


@pytest.mark.parametrize(
    ("model", "edit", "check"),
    [
        (LBC, edit_own_group, "source-ranges"),
        (LBC, edit_probe, "health-check"),
        (LBC, delete_listener, "listeners"),
        (NLB, edit_nodes_group, "source-ranges"),
        (CLASSIC, edit_own_group, "source-ranges"),
        (CLASSIC, edit_probe, "health-check"),
    ],
)
def test_a_console_edit_has_only_its_own_service_read_again(stage, model, edit, check):
    scene = stage(multiply(recording(model), 3))
    forms = intercept(scene)
    with scene.sidecar(*RARE_DETAILS) as sidecar:
        assert_seen(scene, sidecar, lambda state: (edit(state), forms.clear()), check)
        sidecar.wait_for_sweeps(2)
    read = {form.get("LoadBalancerArn") or form.get("LoadBalancerName") for form in forms}
    assert len(read - {None}) <= 1


def test_our_target_groups_are_named_among_many_foreign_ones(stage):
    scene = stage(multiply(recording(LBC), 3), page_size=400)
    foreign = [{"TargetGroup": {"TargetGroupArn": f"arn:foreign/{index}"}} for index in range(1300)]
    application = {"LoadBalancerArn": "arn:alb", "LoadBalancerName": "alb", "Type": "application"}
    scene.cloud.state["elbv2"].append(
        {"LoadBalancer": application, "TargetGroups": foreign, "Listeners": []}
    )
    scene.cloud.state = scene.cloud.state
    forms = intercept(scene)
    with scene.sidecar(*RARE_DETAILS) as sidecar:
        assert_seen(scene, sidecar, delete_listener, "listeners")
    lists = [form for form in forms if form["Action"] == "DescribeTargetGroups"]
    assert sum("Marker" in form for form in lists) == 3  # one list of four pages


@pytest.mark.parametrize("code", ["AccessDenied", "ValidationError"])
def test_a_failed_extra_list_fails_no_inventory_and_has_nothing_read(stage, code):
    scene = stage(multiply(recording(LBC), 3))
    extra = {"elbv2:DescribeTargetGroups", "ec2:DescribeSecurityGroups"}
    with scene.sidecar(*RARE_DETAILS) as sidecar:
        sidecar.wait_for(lambda: sidecar.states() == {"in-sync": 3}, "a full pass")
        scene.cloud.fault = lambda call: error_reply("elb", code, "no") if call in extra else None
        scene.cloud.calls.clear()
        sidecar.wait_for_sweeps(3)
        scene.cloud.fault = None
        scene.cloud.calls.clear()
        sidecar.wait_for(lambda: extra <= set(scene.cloud.calls), "the lists again")
        sidecar.wait_for_sweeps(3)
        assert sidecar.states() == {"in-sync": 3} and "cannot read" not in sidecar.log
    assert "elbv2:DescribeListeners" not in scene.cloud.calls


def test_check_takes_no_extra_list(stage):
    scene = stage(LBC)
    assert scene.check().returncode == 0
    assert scene.cloud.calls.count("elbv2:DescribeTargetGroups") == 1
    assert scene.cloud.calls.count("ec2:DescribeSecurityGroups") == 1


@pytest.mark.parametrize("where", ["Marker", "ResourceArns.member.20"])
def test_a_throttled_inventory_goes_on_where_it_was(stage, where):
    scene = stage(multiply(recording(LBC), 21), page_size=15)
    refusals = [THROTTLED] * 3
    forms = intercept(scene, lambda form: refusals.pop() if where in form and refusals else None)
    with scene.sidecar("--interval", "2s", ready=False) as sidecar:
        sidecar.wait_for(lambda: "elbv2:DescribeListeners" in scene.cloud.calls, "details")
    actions = [form["Action"] for form in forms]
    inventory = forms[: actions.index("DescribeListeners")]
    if where == "Marker":
        pages = [
            "Marker" in form
            for form in inventory
            if (form["Action"], form["Version"]) == ("DescribeLoadBalancers", "2015-12-01")
        ]
        assert pages[:5] == [False, True, True, True, True]
    else:
        tags = [form for form in inventory if form["Action"] == "DescribeTags"]
        assert [where in form for form in tags].count(False) == 1


@pytest.mark.parametrize(("refused", "state"), [(3, "in-sync"), (100, "unknown")])
def test_check_goes_on_with_a_throttled_inventory_while_it_gets_further(stage, refused, state):
    scene = stage(multiply(recording(LBC), 3))
    refusals = [THROTTLED] * refused
    intercept(scene, lambda form: refusals.pop() if "Marker" in form and refusals else None)
    assert set(scene.check().states().values()) == {state}
    assert refused - len(refusals) <= 6


def test_a_service_whose_dns_options_come_and_go_is_still_judged(stage):
    scene = stage(multiply(recording(LBC), 1))
    key = "external-dns.alpha.kubernetes.io/option-{}".format

    def edit_during_each_read(call: str) -> None:
        if call == "elbv2:DescribeListeners":
            scene.cluster.annotate("shop/web-0", {key(len(scene.cloud.calls)): "x"})
            time.sleep(0.3)

    scene.cluster.patch_service(
        "shop/web-0", {"spec": {"loadBalancerSourceRanges": ["10.0.0.0/8"]}}
    )
    scene.cloud.fault = edit_during_each_read
    with scene.sidecar() as sidecar:
        sidecar.wait_for_event("shop/web-0", "LoadBalancerDrift", "source-ranges")


def test_a_reply_that_is_too_large_is_asked_for_in_smaller_pages(stage):
    scene = stage(multiply(recording(LBC), 3))
    huge = 200, {}, " " * (33 << 20)
    forms = intercept(
        scene, lambda form: huge if "Marker" in form and form.get("PageSize") == "400" else None
    )
    assert set(scene.check().states().values()) == {"in-sync"}
    sizes = [form["PageSize"] for form in forms if {"Marker", "PageSize"} <= set(form)]
    assert sizes == ["400", "100"]


def test_check_leaves_half_of_the_bucket_to_the_controller(stage):
    scene, times = stage(multiply(recording(LBC), 16), page_size=400), []
    scene.cloud.fault = lambda _call: times.append(time.monotonic())
    began = time.monotonic()
    assert scene.check(without=("--cloud-qps",)).returncode == 0
    assert len(times) > 32
    assert all(count <= 20 + 8 * (at - began) for count, at in enumerate(sorted(times), 1))
