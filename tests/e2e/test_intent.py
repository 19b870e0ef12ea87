"""Declared intent from a real API server: owners, Helm releases, Namespaces and permissions."""

import base64
import gzip
import json
import re
import threading
from pathlib import Path

from api_relay import Relay
from kube import rule
from scene import recording
from waiting import wait_for

AWS = "service.beta.kubernetes.io/aws-load-balancer-"
HOSTNAME = "external-dns.alpha.kubernetes.io/hostname"
PASSWORD = "correct-horse-battery"
BASIC_PERMISSIONS = [rule("get,list,watch", "services,nodes"), rule("*", "events")]
GROUP = "intent.example.com"

TEMPLATE = """\
apiVersion: v1
kind: Service
metadata:
  name: web
  annotations: %s
spec:
  type: LoadBalancer
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: 8080}]
---
apiVersion: v1
kind: Secret
metadata: {name: web}
stringData:
  password: {{ .Values.password }}
"""


def write_chart(folder: Path, *, forwards: bool) -> list:
    """Returns helm's arguments for the release "web" of this chart."""
    (folder / "chart/templates").mkdir(parents=True, exist_ok=True)
    (folder / "chart/Chart.yaml").write_text("apiVersion: v2\nname: web\nversion: 1.0.0\n")
    annotations = "{{ toJson .Values.service.annotations }}" if forwards else "{}"
    (folder / "chart/templates/all.yaml").write_text(TEMPLATE % annotations)
    values = {"password": PASSWORD, "service": {"annotations": {HOSTNAME: "shop.example.com"}}}
    (folder / "values.json").write_text(json.dumps(values))
    return ["web", folder / "chart", "-n", "shop", "-f", folder / "values.json"]


def plain_scene(stage):
    """The healthy load balancer shop/web, which is from no release."""
    recorded = recording("intent/helm-external-dns-hostname-lost")
    recorded["objects"] = [item for item in recorded["objects"] if item["kind"] != "Secret"]
    for item in recorded["objects"]:
        item["metadata"].pop("annotations", None)
    return stage(recorded)


def requests(cluster, verb: str, resource: str) -> int:
    """How many the API server has answered."""
    lines = cluster.call("GET", "/metrics").decode().splitlines()
    return sum(
        int(line.rsplit(" ", 1)[1])
        for line in lines
        if line.startswith("apiserver_request_total{")
        and f'resource="{resource}"' in line
        and f'verb="{verb}"' in line
    )


def define(cluster, kind: str) -> None:
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "subresources": {"status": {}}}
    cluster.create(
        {
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": f"{kind.lower()}s.{GROUP}"},
            "spec": {
                "group": GROUP,
                "scope": "Namespaced",
                "names": {"kind": kind, "plural": f"{kind.lower()}s"},
                "versions": [version | {"schema": {"openAPIV3Schema": schema}}],
            },
        }
    )


def create_owner(cluster, kind: str, name: str, spec: dict, owners: tuple = ()) -> dict:
    """Returns a reference to it."""
    head = {"apiVersion": f"{GROUP}/v1", "kind": kind}
    metadata = {"namespace": "shop", "name": name, "ownerReferences": list(owners)}
    return head | {"name": name, "uid": cluster.create(head | {"metadata": metadata, "spec": spec})}


def give_many_owners(cluster) -> None:
    """More to shop/web than lbdrift asks about one by one."""
    define(cluster, "Crate")
    owners = [create_owner(cluster, "Crate", f"crate-{number}", {}) for number in range(6)]
    cluster.patch_service("shop/web", {"metadata": {"ownerReferences": owners}})


def create_service(cluster, name: str, kind: str = "LoadBalancer", **metadata) -> None:
    metadata |= dict(zip(("namespace", "name"), name.split("/"), strict=True))
    spec = {"type": kind, "ports": [{"port": 80}]}
    cluster.create({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec})


def store_release(cluster, name: str, packed: bytes, status: str = "deployed") -> None:
    """Makes revision 1 of the release "namespace/name" by hand."""
    namespace, name = name.split("/")
    labels = {"owner": "helm", "name": name, "status": status, "version": "1"}
    metadata = {"namespace": namespace, "name": f"sh.helm.release.v1.{name}.v1", "labels": labels}
    data = {"release": base64.b64encode(base64.b64encode(packed)).decode()}
    cluster.create({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data})


def of_release(name: str) -> dict:
    namespace, name = name.split("/")
    return {"meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": namespace}


LOSING_SPEC = {"service": {"annotations": {HOSTNAME: "shop.example.com"}}}
LOSING_RELEASE = gzip.compress(
    json.dumps({"config": LOSING_SPEC, "manifest": "kind: Service\nmetadata: {name: web}"}).encode()
)


def with_lost_annotations(result) -> set[str]:
    return {name for name in result.services if "annotation-lost" in result.checks(name)}


def test_a_chart_loses_an_annotation_until_it_is_upgraded(stage, tmp_path):
    scene = plain_scene(stage)
    cluster = scene.cluster
    cluster.helm("install", *write_chart(tmp_path, forwards=False), "--take-ownership")

    with scene.sidecar("--intent", "helm", "--log-level", "debug") as sidecar:
        event = sidecar.wait_for_event("shop/web", "LoadBalancerDrift", "annotation-lost:")
        assert "service.annotations" in event["message"]
        reads = requests(cluster, "GET", "secrets")
        sidecar.wait_for_sweeps(2)
        assert requests(cluster, "GET", "secrets") == reads

        explained = scene.run("explain", "web", "-n", "shop")
        assert "shop.example.com" in explained.stdout
        shown = [explained.stdout, explained.stderr, sidecar.metrics_text(), sidecar.log]
        assert PASSWORD not in json.dumps([shown, cluster.events()])

        cluster.helm("upgrade", *write_chart(tmp_path, forwards=True))
        sidecar.wait_for_event("shop/web", "LoadBalancerDriftResolved", "annotation-lost")
        assert sidecar.findings() == set()


def test_a_release_in_a_config_map_is_read(stage):
    scene = plain_scene(stage)
    labels = {"owner": "helm", "name": "web", "status": "failed", "version": "1"}
    scene.cluster.create(
        {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": {
                "namespace": "shop",
                "name": "sh.helm.release.v1.web.v1",
                "labels": labels,
            },
            "data": {"release": base64.b64encode(LOSING_RELEASE).decode()},
        }
    )
    scene.cluster.annotate("shop/web", of_release("shop/web"))
    assert scene.check().checks("shop/web") == {"annotation-lost"}


def test_releases_that_are_uninstalled_or_damaged_are_left_out_and_a_huge_one_is_unknown(stage):
    scene = plain_scene(stage)
    releases = {
        "live": (LOSING_RELEASE, "deployed"),
        "gone": (LOSING_RELEASE, "uninstalled"),
        "broken": (gzip.compress(f'{{"password": {PASSWORD}'.encode()), "deployed"),
        "cut": (LOSING_RELEASE[:40], "deployed"),
        "huge": (gzip.compress(b" " * (40 << 20)), "deployed"),
    }
    for namespace, release in releases.items():
        store_release(scene.cluster, f"{namespace}/web", *release)
        create_service(
            scene.cluster, f"{namespace}/web", annotations=of_release(f"{namespace}/web")
        )

    lists = requests(scene.cluster, "LIST", "secrets")
    result = scene.check()
    assert requests(scene.cluster, "LIST", "secrets") == lists + 1
    assert with_lost_annotations(result) == {"live/web"}
    assert [name for name, state in result.states().items() if state == "unknown"] == ["huge/web"]
    assert sorted(re.findall(r"release (\w+)/web.* left out", result.stderr)) == ["broken", "cut"]
    assert "more than 32 MiB" in result.services["huge/web"]["reason"]
    assert PASSWORD not in result.stdout + result.stderr


def test_owners_are_read_once_for_each_change(stage):
    scene = plain_scene(stage)
    cluster = scene.cluster
    give_many_owners(cluster)
    path = f"/apis/{GROUP}/v1/namespaces/shop/crates/crate-3"

    with scene.sidecar() as sidecar:
        sidecar.wait_for_sweeps(2)
        reads = requests(cluster, "GET", "crates")
        cluster.call("PATCH", f"{path}/status", {"status": LOSING_SPEC})
        sidecar.wait_for_sweeps(2)
        assert requests(cluster, "GET", "crates") == reads
        assert sidecar.findings() == set()

        cluster.call("PATCH", path, {"spec": LOSING_SPEC})
        sidecar.wait_for_event("shop/web", "LoadBalancerDrift", "Crate shop/crate-3")
        cluster.call("DELETE", path)
        sidecar.wait_for_event("shop/web", "LoadBalancerDriftResolved", "annotation-lost")


def test_an_owner_is_followed_by_uid_and_one_that_is_gone_is_no_failure(stage):
    scene = plain_scene(stage)
    define(scene.cluster, "Crate")
    owner = create_owner(scene.cluster, "Crate", "crate", LOSING_SPEC)
    references = {
        "old-version": owner | {"apiVersion": f"{GROUP}/v1beta1"},
        "namesake": owner | {"uid": "1"},
        "deleted": owner | {"name": "none", "uid": "2"},
        "unserved": owner | {"apiVersion": "gone.example.com/v1", "uid": "3"},
        "odd-name": owner | {"name": "../../secrets", "uid": "4"},
    }
    for name, reference in references.items():
        create_service(scene.cluster, f"shop/{name}", ownerReferences=[reference])
    result = scene.check()
    assert with_lost_annotations(result) == {"shop/old-version"}
    assert "unknown" not in result.states().values()


def test_an_owner_whose_api_is_failing_makes_only_its_service_unknown(stage):
    scene = plain_scene(stage)
    spec = {
        "group": "down.example.com",
        "version": "v1",
        "service": {"namespace": "shop", "name": "none"},
    }
    spec |= {"groupPriorityMinimum": 100, "versionPriority": 100}
    scene.cluster.create(
        {
            "apiVersion": "apiregistration.k8s.io/v1",
            "kind": "APIService",
            "metadata": {"name": "v1.down.example.com"},
            "spec": spec,
        }
    )
    wait_for(lambda: "down.example.com" in json.dumps(scene.cluster.call("GET", "/apis")))
    owner = {"apiVersion": "down.example.com/v1", "kind": "Crate", "name": "crate", "uid": "1"}
    scene.cluster.patch_service("shop/web", {"metadata": {"ownerReferences": [owner]}})
    create_service(scene.cluster, "shop/other")
    result = scene.check()
    assert (result.returncode, result.states()) == (
        2,
        {"shop/web": "unknown", "shop/other": "drifted"},
    )
    assert "its owner Crate crate" in result.services["shop/web"]["reason"]


def test_a_kind_whose_conversion_webhook_is_down_hides_no_other_kind(stage):
    scene = plain_scene(stage)
    cluster = scene.cluster
    # The order in which kinds are read varies, so a healthy one is also read in a later round.
    for kind in ("Keg", "Crate", "Pallet"):
        define(cluster, kind)
    pallet = create_owner(cluster, "Pallet", "pallet", LOSING_SPEC)
    crate = create_owner(cluster, "Crate", "crate", {}, (pallet,))
    cluster.patch_service("shop/web", {"metadata": {"ownerReferences": [crate]}})
    for number in range(12):
        keg = create_owner(cluster, "Keg", f"keg-{number}", {})
        create_service(cluster, f"shop/keg-{number}", ownerReferences=[keg])

    with Relay(cluster) as relay:
        relay.fault = lambda request: (500, "{}") if "/kegs" in request.path else None
        result = scene.check("--kubeconfig", relay.kubeconfig)
    assert result.checks("shop/web") == {"annotation-lost"}
    assert list(result.states().values()).count("unknown") == 12


def test_what_was_read_before_a_denial_holds_and_is_read_again_soon(stage):
    scene = plain_scene(stage)
    cluster = scene.cluster
    define(cluster, "Crate")
    owner = create_owner(cluster, "Crate", "crate", LOSING_SPEC)
    create_service(cluster, "shop/owned", ownerReferences=[owner])
    store_release(cluster, "shop/web", LOSING_RELEASE)
    cluster.annotate("shop/web", of_release("shop/web"))

    def ask_of_namespace(annotations: dict) -> None:
        cluster.kubectl(
            "annotate", "namespace", "shop", "--overwrite", *map("=".join, annotations.items())
        )

    ask_of_namespace({"lbdrift/expect": "exposure=internal", "lbdrift/ignore": "not-provisioned"})
    expected = {
        ("shop/web", "policy"),
        ("shop/web", "annotation-lost"),
        ("shop/owned", "annotation-lost"),
    }
    denied = re.compile("/crates|/secrets|/namespaces/shop($|[?])")
    with (
        Relay(cluster) as relay,
        scene.sidecar("--kubeconfig", relay.kubeconfig, "--intent", "owner,helm") as sidecar,
    ):
        sidecar.wait_for(lambda: sidecar.findings() == expected)
        relay.fault = lambda request: (403, "{}") if denied.search(request.path) else None
        sidecar.wait_for(lambda: sidecar.log.count("cannot see") == 3)
        sidecar.wait_for_sweeps(2)
        assert sidecar.findings() == expected
        assert not sidecar.events(reason="LoadBalancerDriftResolved")

        relay.fault = lambda _: None
        ask_of_namespace({"lbdrift/expect": "exposure=public"})
        sidecar.wait_for_event("shop/web", "LoadBalancerDriftResolved", "policy")


def test_a_restart_during_a_denial_resolves_nothing_and_brings_back_nothing(stage):
    scene = plain_scene(stage)
    cluster = scene.cluster
    define(cluster, "Crate")
    private = {"service": {"annotations": {AWS + "internal": "true"}}}
    owner = create_owner(cluster, "Crate", "crate", private)
    cluster.patch_service("shop/web", {"metadata": {"ownerReferences": [owner]}})
    create_service(cluster, "shop/ignored")
    create_service(cluster, "shop/released", annotations=of_release("shop/released"))
    release = json.loads(gzip.decompress(LOSING_RELEASE))
    release["manifest"] = release["manifest"].replace("web", "released")
    store_release(cluster, "shop/released", gzip.compress(json.dumps(release).encode()))
    lost = {("shop/web", "annotation-lost"), ("shop/released", "annotation-lost")}
    expected = lost | {("shop/web", "exposure")}
    denied = re.compile("/crates|/secrets")

    with Relay(cluster) as relay:
        flags = "--kubeconfig", relay.kubeconfig, "--intent", "owner,helm", "--interval", "200ms"
        with scene.sidecar(*flags) as sidecar:
            sidecar.wait_for_event("shop/ignored", "LoadBalancerDrift", "not-provisioned:")
            cluster.kubectl("annotate", "namespace", "shop", "lbdrift/ignore=not-provisioned")
            sidecar.wait_for(lambda: sidecar.findings() == expected)
            sidecar.wait_for(lambda: not sidecar.value("lbdrift_events_backlog"))

        relay.fault = lambda request: (403, "{}") if denied.search(request.path) else None
        with scene.sidecar(*flags) as sidecar:
            sidecar.wait_for_sweeps(5)
            assert sidecar.findings() == expected

        denied = re.compile("/namespaces/shop($|[?])")
        with scene.sidecar(*flags) as sidecar:
            sidecar.wait_for_sweeps(5)
            assert sidecar.findings() <= expected
            relay.fault = lambda _: None
            sidecar.wait_for(lambda: sidecar.findings() == expected)
    assert not sidecar.events(reason="LoadBalancerDriftResolved")


def test_a_kind_of_owner_that_hangs_holds_up_no_other_service(stage):
    scene = plain_scene(stage)
    cluster, answers = scene.cluster, threading.Event()
    define(cluster, "Keg")
    keg = create_owner(cluster, "Keg", "keg", LOSING_SPEC)
    create_service(cluster, "shop/keg", ownerReferences=[keg])

    def hang(request):
        """The first call's three attempts are cut short, to keep the test quick."""
        if "/kegs" not in request.path:
            return None
        is_first = relay.count(lambda each: "/kegs" in each.path) <= 3
        return None if answers.wait(1.7 if is_first else None) else (504, "{}")

    with Relay(cluster) as relay:
        relay.fault = hang
        try:
            with scene.sidecar("--kubeconfig", relay.kubeconfig, "--interval", "200ms") as sidecar:
                sidecar.wait_for(lambda: sidecar.states() == {"in-sync": 1, "unknown": 1})
                sidecar.wait_for_sweeps(10)
                answers.set()
                sidecar.wait_for_event("shop/keg", "LoadBalancerDrift", "annotation-lost:")
        finally:
            answers.set()


def test_run_sees_a_private_request_on_a_cluster_ip_without_reading_the_release(stage):
    scene = plain_scene(stage)
    cluster = scene.cluster
    cluster.annotate("shop/web", of_release("shop/web"))
    with scene.sidecar("--kubeconfig", cluster.service_account(BASIC_PERMISSIONS)) as sidecar:
        sidecar.wait_for_sweeps(1)
        annotations = of_release("shop/web") | {AWS + "internal": "true"}
        create_service(cluster, "shop/inner", "ClusterIP", annotations=annotations)
        event = sidecar.wait_for_event("shop/web", "LoadBalancerDrift", "exposure:")
        assert "shop/inner" in event["message"]


def test_source_ranges_in_the_values_count_until_the_service_has_some(stage):
    scene = plain_scene(stage)
    values = {"service": {"loadBalancerSourceRanges": ["192.0.2.0/24"]}}
    release = {"config": values, "manifest": "kind: Service\nmetadata: {name: web}"}
    store_release(scene.cluster, "shop/web", json.dumps(release).encode())
    scene.cluster.annotate("shop/web", of_release("shop/web"))
    assert scene.check().checks("shop/web") == {"annotation-lost", "source-ranges"}
    scene.cluster.patch_service("shop/web", {"spec": {"loadBalancerSourceRanges": ["0.0.0.0/0"]}})
    assert scene.check().checks("shop/web") == set()


def test_explain_does_not_call_a_split_key_present(stage):
    scene = plain_scene(stage)
    values = {"service": {"annotations": {AWS + "internal": "true"}}}
    release = {"config": values, "manifest": "kind: Service\nmetadata: {name: web}"}
    store_release(scene.cluster, "shop/web", json.dumps(release).encode())
    split = {"service": "map[beta:map[kubernetes:map[io/aws-load-balancer-internal:true]]]"}
    scene.cluster.annotate("shop/web", of_release("shop/web") | split)
    explained = scene.run("explain", "web", "-n", "shop").stdout
    assert "malformed:" in explained
    assert "present on the Service" not in explained


def test_a_key_that_reached_a_sibling_by_another_way_is_not_lost(stage):
    scene = plain_scene(stage)
    cluster = scene.cluster
    define(cluster, "Crate")
    top = create_owner(cluster, "Crate", "top", LOSING_SPEC)
    middle = create_owner(cluster, "Crate", "middle", {}, (top,))
    cluster.patch_service("shop/web", {"metadata": {"ownerReferences": [top]}})
    create_service(cluster, "shop/web-nodes", "ClusterIP", ownerReferences=[middle])
    assert scene.check().checks("shop/web") == {"annotation-lost"}
    cluster.annotate("shop/web-nodes", {HOSTNAME: "shop.example.com"})
    assert scene.check().states() == {"shop/web": "in-sync"}


def test_one_namespace_gets_the_verdict_of_all_where_an_owner_is_cluster_scoped(stage):
    scene = stage(recording("intent/stackable-class-field-misspelt"))
    cluster = scene.cluster
    name, group = "default/the-nifi-listener", "listeners.stackable.tech"
    scheme = f"{AWS}scheme"  # only the ListenerClass asks for it, and `exposure` follows

    def check_one(*words):
        return scene.run("check", "the-nifi-listener", "-n", "default", "-o", "json", *words)

    assert "exposure" in check_one().checks(name)
    explained = scene.run("explain", "the-nifi-listener", "-n", "default")
    assert explained.returncode == 1
    assert "unclear" not in explained.stdout

    head = {"apiVersion": f"{group}/v1alpha1", "kind": "Listener"}
    metadata = {"namespace": "far", "name": "kafka"}
    uid = cluster.create(head | {"metadata": metadata, "spec": {"className": "aws-ec2-nlb-public"}})
    owners = [head | {"name": "kafka", "uid": uid}]
    create_service(cluster, "far/kafka", "ClusterIP", ownerReferences=owners)
    assert "exposure" in check_one().checks(name)
    cluster.annotate("far/kafka", {scheme: "internet-facing"})
    result = check_one()
    assert list(result.services) == [name]
    assert "exposure" not in result.checks(name)

    # Neither the other namespace's Listener nor its Services can be read: still no alarm.
    listener = rule("get", "listeners", group) | {"resourceNames": ["the-nifi-listener"]}
    permissions = [listener, rule("get", "listenerclasses", group), rule("list", "nodes,events")]
    partly = cluster.service_account([*permissions, rule("list", "services")], "default/partly")
    assert {"annotation-lost", "exposure"} & check_one("--kubeconfig", partly).checks(name) == {
        "annotation-lost"
    }
    confined = cluster.service_account(permissions, "default/confined")
    cluster.kubectl("create", "role", "own", "-n", "default", "--verb=list", "--resource=services")
    cluster.kubectl(
        "create",
        "rolebinding",
        "own",
        "-n",
        "default",
        "--role=own",
        "--serviceaccount=default:confined",
    )
    result = wait_for(
        lambda: (tried := check_one("--kubeconfig", confined)).returncode == 1 and tried
    )
    assert {"annotation-lost", "exposure"} & result.checks(name) == {"annotation-lost"}
    assert result.stderr.count("permission to list services") == 1


def test_one_namespace_gets_the_verdict_of_all_where_a_release_spans_several(stage):
    scene = plain_scene(stage)
    manifest = "\n---\n".join(
        f"kind: Service\nmetadata: {{name: web, namespace: {each}}}" for each in ("shop", "far")
    )
    release = json.dumps({"config": LOSING_SPEC, "manifest": manifest})
    store_release(scene.cluster, "shop/web", gzip.compress(release.encode()))
    scene.cluster.annotate("shop/web", of_release("shop/web"))
    create_service(scene.cluster, "far/web", "ClusterIP", annotations=of_release("shop/web"))
    assert with_lost_annotations(scene.run("check", "-n", "shop", "-o", "json")) == {"shop/web"}
    scene.cluster.annotate("far/web", {HOSTNAME: "shop.example.com"})
    assert scene.run("check", "-n", "shop", "-o", "json").states() == {"shop/web": "in-sync"}


def test_without_permissions_the_rest_works_and_each_source_is_named_once(stage):
    scene = plain_scene(stage)
    cluster = scene.cluster
    define(cluster, "Crate")
    owner = create_owner(cluster, "Crate", "crate", LOSING_SPEC)
    store_release(cluster, "shop/web", LOSING_RELEASE)
    annotations = of_release("shop/web") | {"lbdrift/expect": "exposure=internal"}
    cluster.patch_service(
        "shop/web", {"metadata": {"ownerReferences": [owner], "annotations": annotations}}
    )
    kubeconfig = cluster.service_account(BASIC_PERMISSIONS)

    with scene.sidecar("--kubeconfig", kubeconfig, "--intent", "owner,helm") as sidecar:
        sidecar.wait_for_event("shop/web", "LoadBalancerDrift", "policy:")
        sidecar.wait_for_sweeps(2)
        assert sidecar.findings() == {("shop/web", "policy")}
        for permission in ("list secrets", f"get crates.{GROUP}", "get namespaces"):
            assert sidecar.log.count(permission) == 1, permission


def test_where_only_get_is_granted_many_are_read_one_by_one(stage):
    scene = plain_scene(stage)
    cluster = scene.cluster
    give_many_owners(cluster)
    for number in range(5):
        create_service(cluster, f"team-{number}/web")
    permissions = [*BASIC_PERMISSIONS, rule("get", "namespaces"), rule("get", "crates", GROUP)]

    with scene.sidecar("--kubeconfig", cluster.service_account(permissions)) as sidecar:
        sidecar.wait_for_sweeps(1)
        expectation = {"metadata": {"annotations": {"lbdrift/expect": "exposure=internal"}}}
        cluster.call("PATCH", "/api/v1/namespaces/shop", expectation)
        path = f"/apis/{GROUP}/v1/namespaces/shop/crates/crate-0"
        cluster.call("PATCH", path, {"spec": LOSING_SPEC})
        sidecar.wait_for_event("shop/web", "LoadBalancerDrift", "policy:")
        sidecar.wait_for_event("shop/web", "LoadBalancerDrift", "annotation-lost:")
        assert "cannot see" not in sidecar.log


def test_manifests_come_from_standard_input_and_a_broken_one_is_an_error(stage):
    scene = plain_scene(stage)
    metadata = {"namespace": "shop", "name": "web", "annotations": {f"{AWS}internal": "true"}}
    manifest = json.dumps({"apiVersion": "v1", "kind": "Service", "metadata": metadata})
    result = scene.check("--manifests", "-", stdin=manifest)
    assert result.checks("shop/web") == {"annotation-lost", "exposure"}
    assert "standard input:1" in result.findings("shop/web")["exposure"]["source"]

    broken = scene.check("--manifests", "-", stdin="a: b\nc: [d\n")
    assert (broken.returncode, broken.stdout) == (2, "")
    assert re.search(r"standard input:[23]: ", broken.stderr)

    empty = scene.check("--manifests", "-", stdin="")
    assert (empty.returncode, empty.stdout) == (2, "")
    assert "standard input is empty" in empty.stderr
