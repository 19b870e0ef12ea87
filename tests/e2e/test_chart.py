"""The Helm chart, with real helm and the real API server."""

import json
import re
import shlex

import pytest
import yaml

from deployed import (
    CHART,
    attempt,
    documents,
    helm_template,
    lbdrift_container,
    lease_holder,
    may,
    only,
    output,
    render,
    start_pod,
)
from program import ROOT, tool
from scene import recording

NAMESPACE = "restricted"
ACCOUNT = f"{NAMESPACE}/lbdrift"
GUID = "11111111-2222-3333-4444-555555555555"
BRISK = {"grace": "0s", "interval": "1s", "detailsInterval": "1s", "cloudQps": 1000}


def install(cluster, values: dict) -> dict:
    """Into a namespace that enforces the `restricted` level. Returns the stored Deployment."""
    metadata = {"name": NAMESPACE, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
    cluster.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
    cluster.helm("install", "lbdrift", CHART, "-n", NAMESPACE, "-f", "-", stdin=json.dumps(values))
    return cluster.call("GET", f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments/lbdrift")


def aws_values(scene) -> dict:
    settings = scene.recording["settings"]
    return BRISK | {
        "provider": {"name": "aws"},
        "clusterName": settings["clusterName"],
        "aws": {"region": settings["region"]},
    }


def test_it_renders_with_no_values_and_needs_no_custom_resource(tmp_path):
    output([tool("helm"), "lint", "--strict", CHART], tmp_path)
    objects = render(tmp_path, {})
    assert {each["kind"] for each in objects} == {
        *("Deployment", "Service", "ServiceAccount"),
        *("ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"),
    }
    container = lbdrift_container(only(objects, "Deployment"))
    assert container["args"] == ["run", "--leader-elect", "--listen=:9732"]


def test_the_images_tag_is_the_programs_version(lbdrift, tmp_path):
    image = lbdrift_container(only(render(tmp_path, {}), "Deployment"))["image"]
    assert image.removeprefix("lbdrift:") in lbdrift.run("--version").stdout.split()
    assert f"image: {image}\n" in (ROOT / "deploy/sidecar/common/container/patch.yaml").read_text()


def test_helm_installs_what_helm_template_shows_and_the_pod_is_restricted(cluster):
    values = {
        "intent": {"helm": {"namespaces": ["default"]}},
        "grafanaDashboard": {"enabled": True},
    }
    template = install(cluster, values)["spec"]["template"]
    shown = output(helm_template(NAMESPACE), cluster.dir, json.dumps(values))
    assert documents(cluster.helm("get", "manifest", "lbdrift", "-n", NAMESPACE)) == documents(
        shown
    )

    pods = f"/api/v1/namespaces/{NAMESPACE}/pods?dryRun=All"
    pod = {"metadata": {"name": "trial"}, "spec": template["spec"]}
    assert cluster.call("POST", pods, pod)["metadata"]["name"] == "trial"
    pod["spec"]["securityContext"] = {}
    with pytest.raises(RuntimeError, match="violates PodSecurity"):
        cluster.call("POST", pods, pod)


def test_secrets_and_owners_are_readable_only_where_granted(cluster):
    intent = {"helm": {"namespaces": ["default"]}, "owners": {"apiGroups": ["awx.ansible.com"]}}
    install(cluster, {"intent": intent})
    expected = {
        ("list", "secrets", "default"): True,
        ("list", "secrets", NAMESPACE): False,
        ("list", "secrets", ""): False,
        ("get", "awxs.awx.ansible.com", "default"): True,
        ("get", "deployments.apps", "default"): False,
        ("patch", "services", "default"): False,
        ("create", "leases.coordination.k8s.io", NAMESPACE): True,
        ("create", "leases.coordination.k8s.io", "kube-system"): False,
        ("update", "leases.coordination.k8s.io", NAMESPACE): False,  # but for the one named lbdrift
    }
    assert {asked: may(cluster, ACCOUNT, *asked) for asked in expected} == expected


def test_each_default_grant_has_a_switch_and_none_covers_secrets(tmp_path):
    def granted(intent: dict) -> tuple[set[str], list[str]]:
        objects = render(tmp_path, {"intent": intent})
        rules = only(objects, "ClusterRole")["rules"]
        resources = {resource for rule in rules for resource in rule["resources"]}
        return resources, lbdrift_container(only(objects, "Deployment"))["args"][3:]

    usual, _ = granted({})
    assert not usual & {"secrets", "configmaps", "*"}
    assert granted({"argocd": None, "flux": None}) == (usual, []), "as with --reuse-values"
    assert granted({"argocd": {"enabled": False}}) == (
        usual - {"applications"},
        ["--intent=owner,last-applied,flux"],
    )
    assert granted({"flux": {"enabled": False}, "helm": {"namespaces": ["shop"]}}) == (
        usual - {"helmreleases", "kustomizations"},
        ["--intent=owner,last-applied,argocd,helm"],
    )
    assert "awxs" in usual - granted({"owners": {"knownOperators": False}})[0]


def test_it_grants_each_kind_in_the_table_of_operators():
    table = (ROOT / "sidecar/manifest/operators.c").read_text()
    kinds = re.findall(r'^    \{(?:"[a-z0-9.]+"|[A-Z_]+),\s+"([A-Z]\w+)"', table, re.MULTILINE)
    plurals = [
        re.sub("y$", "ie", kind.lower()) if kind.endswith("xy") else kind.lower() for kind in kinds
    ]
    plurals = {name + ("es" if name.endswith(("ss", "ch")) else "s") for name in plurals}
    rules = yaml.safe_load((CHART / "files/rights.yaml").read_text())["knownOperators"]
    assert {resource for rule in rules for resource in rule["resources"]} == plurals


def test_with_the_charts_permissions_alone_it_leads_reports_and_resolves(stage):
    scene = stage("intent/helm-cost-tags-lost")
    values = aws_values(scene) | {"intent": {"helm": {"namespaces": ["shop"]}}}
    with start_pod(scene, install(scene.cluster, values)) as sidecar:
        sidecar.wait_for_event("shop/web", "LoadBalancerDrift", "annotation-lost:")
        assert "lbdrift-0" in lease_holder(scene.cluster, NAMESPACE)

        tags = "service.beta.kubernetes.io/aws-load-balancer-additional-resource-tags"
        scene.cluster.annotate("shop/web", {tags: "project=arena,cost-centre=4711"})
        sidecar.wait_for_event("shop/web", "LoadBalancerDriftResolved")

        scene.cluster.remove("/api/v1/namespaces/shop/services/web")
        event = sidecar.wait_for_event(f"{NAMESPACE}/lbdrift-0", "LoadBalancerOrphaned")
        pod = scene.cluster.call("GET", f"/api/v1/namespaces/{NAMESPACE}/pods/lbdrift-0")
        assert event["involvedObject"]["uid"] == pod["metadata"]["uid"]
        assert sidecar.samples("lbdrift_denied") == []

    notes = scene.cluster.helm("get", "notes", "lbdrift", "-n", NAMESPACE)
    assert "-- lbdrift check -A '--cloud=aws' '--cluster-name=" in notes
    assert "kubectl get events -A --field-selector source=lbdrift" in notes
    listed = scene.cluster.kubectl("get", "events", "-A", "--field-selector", "source=lbdrift")
    assert "LoadBalancerOrphaned" in listed


def test_on_azure_it_reads_an_owner_whose_group_is_granted(stage):
    scene = stage("intent/awx-internal-on-own-metadata")
    values = BRISK | {
        "provider": {"name": "azure"},
        "cloudConfig": {"secretName": "azure"},
        "intent": {"owners": {"apiGroups": ["awx.ansible.com"]}},
        "logFormat": "json",
        "logLevel": "warning",
        "ignore": ["*/*:exposure"],
    }
    with start_pod(scene, install(scene.cluster, values)) as sidecar:
        sidecar.wait_for_event("awx/awx252-service", "LoadBalancerDrift", "annotation-lost:")
        assert sidecar.findings() == {("awx/awx252-service", "annotation-lost")}
        assert sidecar.samples("lbdrift_denied") == []
    notes = scene.cluster.helm("get", "notes", "lbdrift", "-n", NAMESPACE)
    assert " '--ignore=*/*:exposure'\n" in notes, "`check` would show what `run` ignores"


def test_with_no_values_it_finds_the_cloud_and_a_namespaces_policy(stage):
    recorded = recording("intent/policy-on-namespace")
    region = recorded["settings"]["region"]
    node = {"name": "node", "labels": {"topology.kubernetes.io/region": region}}
    spec = {"providerID": f"aws:///{region}a/i-0123456789abcdef0"}
    recorded["objects"].append({"apiVersion": "v1", "kind": "Node", "metadata": node, "spec": spec})
    scene = stage(recorded)
    with start_pod(scene, install(scene.cluster, {}), "--grace=0s", "--cloud-qps=1000") as sidecar:
        sidecar.wait_for_event("db/orders", "LoadBalancerDrift", "policy:")
        assert sidecar.samples("lbdrift_denied") == []


def test_identities_reach_the_service_account_and_the_pod(tmp_path):
    role = "arn:aws:iam::123456789012:role/lbdrift"
    aws = render(tmp_path, {"aws": {"roleArn": role}})
    azure = render(tmp_path, {"azure": {"clientId": GUID}})
    assert [only(each, "ServiceAccount")["metadata"]["annotations"] for each in (aws, azure)] == [
        {"eks.amazonaws.com/role-arn": role},
        {"azure.workload.identity/client-id": GUID},
    ]
    pods = [only(each, "Deployment")["spec"]["template"]["metadata"] for each in (aws, azure)]
    assert [pod["labels"].get("azure.workload.identity/use") for pod in pods] == [None, "true"]
    assert pods[0]["annotations"] != pods[1]["annotations"], "a new identity needs a new Pod"


def test_the_commands_in_the_notes_have_the_flags_that_decide_findings(cluster):
    values = {
        "baseline": (ROOT / "tests/e2e/stored/report-0.1.json").read_text(),
        "clusterName": "it's ours",
        "expect": ["db/*:exposure=internal"],
        "intent": {"flux": {"enabled": False}},
        "interval": "5m",
    }
    arguments = lbdrift_container(install(cluster, values))["args"]
    only_for_run = ("run", "--leader-elect", "--listen=", "--interval=")
    wanted = [word for word in arguments if not word.startswith(only_for_run)]
    notes = cluster.helm("get", "notes", "lbdrift", "-n", NAMESPACE)
    commands = [shlex.split(line) for line in re.findall(r" -- lbdrift (.*)", notes)]
    assert commands == [["check", "-A", *wanted], ["explain", "NAMESPACE/NAME", *wanted]]


def test_the_notes_say_how_to_restart_a_pod_for_pod_identity(cluster):
    before = install(cluster, {})["spec"]["template"]
    notes = cluster.helm("get", "notes", "lbdrift", "-n", NAMESPACE)
    cluster.kubectl(*re.search(r"kubectl (rollout restart .*)", notes)[1].split())
    path = f"/apis/apps/v1/namespaces/{NAMESPACE}/deployments/lbdrift"
    assert cluster.call("GET", path)["spec"]["template"] != before


@pytest.mark.parametrize("narrow", [False, True])
def test_the_network_policy_opens_the_pods_port_and_its_way_out(cluster, narrow):
    peers = [{"namespaceSelector": {"matchLabels": {"team": "monitoring"}}}]
    egress = [{"ports": [{"port": 443, "protocol": "TCP"}]}]
    policy = {"enabled": True} | ({"from": peers, "egress": egress} if narrow else {})
    deployment = install(cluster, {"networkPolicy": policy, "service": {"port": 9000}})
    path = f"/apis/networking.k8s.io/v1/namespaces/{NAMESPACE}/networkpolicies/lbdrift"
    stored = cluster.call("GET", path)["spec"]
    cluster.helm("uninstall", "lbdrift", "-n", NAMESPACE)
    port = {"ports": [{"port": 9000, "protocol": "TCP"}]}
    assert stored == {
        "podSelector": deployment["spec"]["selector"],
        "policyTypes": ["Ingress", "Egress"],
        "ingress": [port | {"from": peers} if narrow else port],
        "egress": egress if narrow else [{}],
    }


def test_an_extra_object_is_a_template_only_if_it_is_text(tmp_path):
    secret = {"apiVersion": "v1", "kind": "Secret", "stringData": {"a": "{{ .password }}"}}
    text = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }}-more}"
    objects = render(tmp_path, {"extraObjects": [secret, text]})
    assert only(objects, "Secret") == secret
    assert only(objects, "ConfigMap")["metadata"] == {"name": "lbdrift-more"}


def test_it_takes_the_monitoring_group_of_aks_and_a_dashboards_annotations(tmp_path):
    group, folder = "azmonitoring.coreos.com/v1", {"grafana_folder": "Network"}
    usual = only(render(tmp_path, {"serviceMonitor": {"enabled": True}}), "ServiceMonitor")
    values = {
        "serviceMonitor": {"enabled": True, "apiVersion": group},
        "grafanaDashboard": {"enabled": True, "annotations": folder},
    }
    objects = render(tmp_path, values)
    monitor = only(objects, "ServiceMonitor")
    assert (usual["apiVersion"], monitor["apiVersion"]) == ("monitoring.coreos.com/v1", group)
    assert monitor["spec"]["endpoints"] == usual["spec"]["endpoints"]
    assert only(objects, "ConfigMap")["metadata"]["annotations"] == folder


def test_the_values_for_openshift_leave_it_the_choice_of_user(tmp_path):
    page = (ROOT / "docs/install.md").read_text()
    values = yaml.safe_load(re.search(r"## OpenShift\n.*?```yaml(.*?)```", page, re.S)[1])
    pod = only(render(tmp_path, values), "Deployment")["spec"]["template"]["spec"]
    assert pod["securityContext"] == {
        "runAsNonRoot": True,
        "seccompProfile": {"type": "RuntimeDefault"},
    }


def test_text_in_values_stays_text(tmp_path):
    rule = "*/*:tags # not a comment: {{ .Release.Name }}"
    values = {"ignore": [rule], "clusterName": "1e3", "podLabels": {"team": "true"}}
    deployment = only(render(tmp_path, values), "Deployment")
    assert {f"--ignore={rule}", "--cluster-name=1e3"} < set(lbdrift_container(deployment)["args"])
    assert deployment["spec"]["template"]["metadata"]["labels"]["team"] == "true"


def test_a_list_or_map_that_is_left_empty_renders_like_an_empty_one(tmp_path):
    """As in a values file where a key's entries are commented out: Helm then removes the key."""

    def blanked(defaults: dict) -> dict:
        return {
            key: blanked(value) if value else None
            for key, value in defaults.items()
            if isinstance(value, dict) or value == []
        }

    values = blanked(yaml.safe_load((CHART / "values.yaml").read_text()))
    turned_on = {part: {"enabled": True} for part in ("serviceMonitor", "prometheusRule")}
    turned_on["cloudConfig"] = {"secretName": "azure"}
    for part, settings in turned_on.items():
        values[part] |= settings
    blank, usual = render(tmp_path, values), render(tmp_path, turned_on)
    for objects in (blank, usual):
        del only(objects, "Deployment")["spec"]["template"]["metadata"]["annotations"]
    assert blank == usual


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"serviceMonitor": {"enable": True}}, "enable"),
        ({"grace": "2 minutes"}, "grace"),
        ({"aws": {"roleArn": "lbdrift"}}, "roleArn"),
        ({"intent": {"owners": {"apiGroups": ["*"]}}}, "apiGroups"),
        ({"serviceAccount": {"create": False}}, "serviceAccount.name"),
        ({"prometheusRule": {"enabled": True, "disabled": ["Orphans"]}}, "Orphans"),
    ],
)
def test_a_wrong_value_is_refused_by_name(tmp_path, values, named):
    done = attempt(helm_template(), tmp_path, json.dumps(values))
    assert done.returncode != 0
    assert named in done.stderr


def test_every_value_is_documented():
    def paths(schema: dict, prefix: str = ""):
        for name, child in schema["properties"].items():
            if "properties" in child:
                yield from paths(child, f"{prefix}{name}.")
            else:
                yield prefix + name

    defaults = yaml.safe_load((CHART / "values.yaml").read_text())
    known = paths(json.loads((CHART / "values.schema.json").read_text()))
    mentioned = re.findall(r"`([\w.]+)`", (ROOT / "docs/install.md").read_text())
    assert {path for path in known if path.split(".")[0] in defaults} - set(mentioned) == set()
