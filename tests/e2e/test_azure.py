"""Azure beyond the recordings: AKS with no azure.json, calls, permissions and reply order."""

import copy
import json
import random
import re
import time
from collections import Counter

import pytest

from cluster import rename_uids
from conformance import judge
from kube import service_path
from multiply import multiply
from program import ROOT
from replay import Replay
from replay_azure import CLIENT_ID, SECRET, TENANT, error_reply, json_reply
from scene import recording

FOLDER = ROOT / "tests/conformance/recordings"
RECORDED = {
    name: recorded
    for file in sorted(FOLDER.glob("*/*.json"))
    if (recorded := recording(name := f"{file.parent.name}/{file.stem}")).get("cloud") == "azure"
}
LOGIN = {"AZURE_TENANT_ID": TENANT, "AZURE_CLIENT_ID": CLIENT_ID, "AZURE_CLIENT_SECRET": SECRET}
ALL_SETTINGS = ("--cloud", "--cloud-config", "--cluster-name")
DENIED = error_reply(403, "AuthorizationFailed", "the client does not have authorization")


def needs_the_config(recorded: dict) -> bool:
    """Whether its findings need the SKU, the tags or another resource group of azure.json."""
    config = recorded["settings"]["cloudConfig"]
    musts = {check for label in recorded["expect"]["services"].values() for check in label["must"]}
    groups = {
        config.get(f"{kind}ResourceGroup", config["resourceGroup"]).lower()
        for kind in ("loadBalancer", "securityGroup", "privateLinkService")
    }
    return (
        "type" in musts
        or (
            "tags" in musts
            and bool(config.keys() & {"tags", "tagsMap"})
            and not asks_tags(recorded)
        )
        or groups != {config["resourceGroup"].lower()}
    )


def asks_tags(recorded: dict) -> bool:
    return "azure-pip-tags" in json.dumps(recorded["objects"])


def with_aks_node(recorded: dict) -> dict:
    if "kubernetes.azure.com/cluster" in json.dumps(recorded["objects"]):
        return recorded
    config = recorded["settings"]["cloudConfig"]
    node = {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {
            "name": "aks-pool-0",
            "labels": {"kubernetes.azure.com/cluster": config["resourceGroup"]},
        },
        "spec": {
            "providerID": f"azure:///subscriptions/{config['subscriptionId']}"
            f"/resourceGroups/{config['resourceGroup'].lower()}/providers/Microsoft.Compute"
            "/virtualMachineScaleSets/aks-pool/virtualMachines/0"
        },
    }
    return recorded | {"objects": [*recorded["objects"], node]}


def reads(scene) -> list[str]:
    """The calls so far, from the resource's type on."""
    return [call.split("/microsoft.network/")[1] for call in scene.cloud.calls if call != "login"]


def mismatches(scene, result) -> list[str]:
    return judge(scene.recording["expect"], result.report, result.returncode, None)


def test_most_recordings_need_no_config():
    assert sum(map(needs_the_config, RECORDED.values())) < len(RECORDED) / 10


def scrambled(part, dice: random.Random):
    """The same cloud: lists and members in another order, and ids and tags in other letter case."""

    def recased(text: str) -> str:
        return dice.choice([str.lower, str.upper, str.swapcase])(text)

    if isinstance(part, list):
        return dice.sample([scrambled(item, dice) for item in part], len(part))
    if not isinstance(part, dict):
        return recased(part) if str(part).startswith("/subscriptions/") else part
    members = {key: scrambled(value, dice) for key, value in part.items()}
    if "tags" in members:
        members["tags"] = {recased(key): recased(value) for key, value in members["tags"].items()}
    return dict(dice.sample(list(members.items()), len(members)))


def outcome(result) -> str:
    """All of a report that may not depend on order or case. Causes tell the time, so not those."""
    services = {
        name: [
            service["state"],
            sorted(
                [each["check"], each["severity"], sorted(re.split("[;,] ", each["actual"].lower()))]
                for each in service["findings"]
            ),
        ]
        for name, service in result.services.items()
    }
    orphans = [orphan["id"].lower() for orphan in result.report["orphans"]]
    return json.dumps([services, orphans], sort_keys=True)


@pytest.mark.parametrize("name", RECORDED)
def test_a_recording_passes_as_on_aks_and_in_any_order_or_case(stage, session_cluster, name):
    dice, recorded = random.Random(name), recording(name)
    for service in (item for item in recorded["objects"] if item["kind"] == "Service"):
        # An HA rule takes the probe of the first TCP port, so there the order is a request.
        if "high-availability" not in json.dumps(service["metadata"]):
            dice.shuffle(service["spec"].get("ports", []))
    scene = stage(with_aks_node(recorded), cluster=session_cluster, page_size=400)
    flags = recorded.get("flags", [])
    without = () if needs_the_config(recorded) else ALL_SETTINGS
    env = LOGIN | {"LBDRIFT_DNS_SERVER": scene.cloud.dns.address}
    plain = scene.check(*flags, env=env, without=without)
    assert mismatches(scene, plain) == []

    # The replay pages resources in the order of their keys, and finds them in any case.
    def recased(identifier: str) -> str:
        return "".join(dice.choice([letter.lower(), letter.upper()]) for letter in identifier)

    state = scene.cloud.state
    scene.cloud.state = {recased(key): scrambled(state[key], dice) for key in state}
    scene.cloud.page_size = dice.choice([1, 2, 3])
    assert outcome(scene.check(*flags, env=env, without=without)) == outcome(plain)


def test_a_service_of_the_service_gateway_is_ignored_and_not_missing(stage):
    recorded = copy.deepcopy(RECORDED["azure/load-balancer-deleted"])
    (service,) = (item for item in recorded["objects"] if item["kind"] == "Service")
    service["metadata"]["finalizers"].append("servicegateway.azure.com/service-cleanup")
    (entry,) = stage(recorded).check().report["services"]
    assert (entry["state"], entry["findings"]) == ("ignored", [])
    assert "Service Gateway" in entry["reason"]


def test_without_nodes_the_error_names_the_flags(stage):
    scene = stage("azure/internal")
    result = scene.check(env=LOGIN, without=("--cloud-config",))
    assert result.returncode == 2
    (line,) = result.stderr.splitlines()
    assert "--subscription and --resource-group" in line


def test_orphans_are_not_reported_while_the_cluster_is_uncertain(stage):
    scene = stage("azure/orphan-frontend-and-ip")
    assert len(scene.check().report["orphans"]) == 1
    result = scene.check(without=("--cluster-name",))
    assert result.report["orphans"] == []
    assert "--cluster-name" in result.stderr


def test_an_inventory_takes_four_calls_however_many_services(stage):
    scene = stage(multiply(recording("azure/public-default"), 60), page_size=400)
    assert Counter(scene.check().states().values()) == {"in-sync": 60}
    assert sorted(reads(scene)) == [
        "loadbalancers",
        "networksecuritygroups/aks-agentpool-nsg",
        "privatelinkservices",
        "publicipaddresses",
    ]


def test_a_throttled_list_goes_on_from_the_page_that_it_had_reached(stage):
    scene = stage(multiply(recording("azure/public-default"), 6))
    throttled = error_reply(429, "TooManyRequests", "slow down")
    answer, served = scene.cloud.answer, []
    blocked = True

    def throttle_the_last_page(method, target, headers, body):
        if "publicIPAddresses?" in target:
            if blocked and target.endswith("skiptoken=4"):
                return throttled[0], throttled[1] | {"Retry-After": "1"}, throttled[2]
            served.append(target)
        return answer(method, target, headers, body)

    scene.cloud.answer = throttle_the_last_page
    with scene.sidecar(ready=False) as sidecar:
        sidecar.wait_for(lambda: "TooManyRequests" in sidecar.log, "a failed inventory")
        blocked = False
        sidecar.wait_for(lambda: sidecar.states() == {"in-sync": 6})
    assert len(set(served[:4])) == 4


def test_old_pages_of_a_resumed_inventory_confirm_no_orphan(stage):
    scene = stage(multiply(recording("azure/public-default"), 6))
    throttled = error_reply(429, "TooManyRequests", "slow down")
    answer, grace, blocked = scene.cloud.answer, 10, False

    def throttle_a_later_page(method, target, headers, body):
        if blocked and "publicIPAddresses?" in target and target.endswith("skiptoken=6"):
            return throttled[0], throttled[1] | {"Retry-After": "1"}, throttled[2]
        return answer(method, target, headers, body)

    group = next(iter(scene.cloud.state)).partition("/providers/")[0]
    last = f"{group}/providers/Microsoft.Network/publicIPAddresses/on-the-last-page"
    foreign = {last: {"id": last, "name": "on-the-last-page", "properties": {}}}
    scene.cloud.state |= foreign
    scene.cloud.answer = throttle_a_later_page
    with scene.sidecar("--grace", f"{grace}s") as sidecar:
        sidecar.wait_for(lambda: sidecar.states() == {"in-sync": 6})
        scene.cluster.remove(service_path("shop/web-5"))
        sidecar.wait_for_sweeps(2)
        blocked = True
        sidecar.wait_for(lambda: "TooManyRequests" in sidecar.log, "an unfinished inventory")
        cleaned = multiply(recording("azure/public-default"), 5)["state"]
        scene.cloud.state = rename_uids(cleaned, scene.uids) | foreign
        time.sleep(grace)
        blocked = False
        sidecar.wait_for_sweeps(3)
    assert "orphan:" not in sidecar.log


def test_a_changed_service_is_read_in_a_few_calls(stage):
    scene = stage(multiply(recording("azure/public-default"), 12))
    with scene.sidecar("--interval", "1h", "--details-interval", "1h") as sidecar:
        sidecar.wait_for(lambda: sidecar.states() == {"in-sync": 12})
        scene.cloud.calls.clear()
        scene.cluster.annotate(
            "shop/web-7", {"service.beta.kubernetes.io/azure-dns-label-name": "shop"}
        )
        sidecar.wait_for_event("shop/web-7", "LoadBalancerDrift", "dns-label")
        assert 0 < len(reads(scene)) <= 10
        assert "publicipaddresses" not in reads(scene)


@pytest.mark.parametrize(
    ("name", "path", "action", "skipped"),
    [
        (
            "firewall-rule-deleted",
            "networksecuritygroups",
            "networkSecurityGroups",
            "source-ranges",
        ),
        ("private-link-changed", "privatelinkservices", "privateLinkServices", "private-link"),
        ("pip-name-in-another-group", "/network/providers", "publicIPAddresses", "dns-label"),
    ],
)
def test_a_denied_detail_skips_only_its_checks(stage, name, path, action, skipped):
    scene = stage(f"azure/{name}")
    scene.cloud.fault = lambda call: DENIED if path in call else None
    result = scene.check()
    service = result.services["shop/web"]
    assert (result.returncode, service["state"]) == (0, "in-sync")
    assert skipped in service["skipped"]
    assert not {"exposure", "listeners", "health-check"} & set(service["skipped"])
    assert f"Microsoft.Network/{action}/read" in json.dumps(service)


def test_a_denial_in_one_group_outlasts_successes_in_another(stage):
    scene = stage("azure/pip-name-in-another-group")
    # Then it fails in another way, so that only the cluster's own group could end the denial.
    replies, later = iter([DENIED]), error_reply(400, "BadRequest", "no")
    scene.cloud.fault = lambda call: next(replies, later) if "/network/providers" in call else None
    action = "Microsoft.Network/publicIPAddresses/read"
    with scene.sidecar() as sidecar:
        sidecar.wait_for_sweeps(3)
        assert sidecar.value("lbdrift_denied", operation=action) == 1
        scene.cloud.fault = None
        sidecar.wait_for(lambda: not sidecar.samples("lbdrift_denied"), "the denial to end")


@pytest.mark.parametrize(
    "reply",
    [DENIED, error_reply(404, "ResourceGroupNotFound", "no such group"), (404, {}, "Not Found")],
    ids=["denied", "no group", "a proxy's 404"],
)
def test_an_empty_list_alone_makes_nothing_missing(stage, reply):
    scene = stage("azure/load-balancer-deleted")
    scene.cloud.fault = lambda call: reply if "/loadbalancers/" in call else None
    result = scene.check()
    assert (result.returncode, result.states()) == (2, {"shop/web": "unknown"})


def test_a_load_balancer_that_the_list_leaves_out_is_read_by_id(stage):
    scene = stage("azure/rules-edited")
    empty = json_reply(200, {"value": []})
    scene.cloud.fault = lambda call: empty if call.endswith("/loadbalancers") else None
    assert mismatches(scene, scene.check()) == []


class Bystander(Replay):
    def answer(self, method, target, headers, body):
        self.note(target)
        return json_reply(200, {"value": []})


def test_a_next_link_to_another_host_is_not_followed(stage):
    scene = stage("azure/internal")
    with Bystander({}, {}) as other:
        page = json_reply(200, {"value": [], "nextLink": f"{other.url}/more?api-version=1"})
        scene.cloud.fault = lambda call: page if call.endswith("/loadbalancers") else None
        result = scene.check()
    assert other.calls == []
    assert result.returncode == 2
    assert "another host" in result.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        ('{"aadClientSecret": "hunter2",\n "cloud": ', "broken.json:2"),
        ('{"cloud": "AzureStackCloud"}', "Azure Stack"),
    ],
)
def test_an_unreadable_config_gives_one_line(stage, tmp_path, content, cause):
    scene, file = stage("azure/internal"), tmp_path / "broken.json"
    if content:
        file.write_text(content)
    result = scene.check("--cloud-config", file)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 2
    assert "broken.json" in line
    assert cause in line
    assert "hunter2" not in line


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_as_windows_saves_it_gives_the_same_result(stage, tmp_path, encoding):
    scene, file = stage("azure/basic-sku-left-behind"), tmp_path / "windows.json"
    config = {key.upper(): value for key, value in scene.cloud.settings["cloudConfig"].items()}
    file.write_bytes(json.dumps(config, indent="\t").replace("\n", "\r\n").encode(encoding))
    assert mismatches(scene, scene.check("--cloud-config", file, env=LOGIN)) == []
