"""Argo CD's and Flux's objects on a real API server. No GitOps controller runs: the tests write
what one would."""

import contextlib
import json
import threading
import time

from api_relay import Relay, status
from deployed import start_pod
from kube import rule
from scene import recording
from test_chart import aws_values, install

AWS = "service.beta.kubernetes.io/aws-load-balancer-"
ARGOCD = "gitops/argocd-values-under-wrong-path"
FLUX = "gitops/flux-values-under-wrong-path"
NGINX, TRAEFIK = "ingress/ingress-nginx-controller", "traefik/traefik-edge"
APPLICATION = "/apis/argoproj.io/v1alpha1/namespaces/argocd/applications/edge"
HELM_RELEASE = "/apis/helm.toolkit.fluxcd.io/v2/namespaces/flux-system/helmreleases/edge"
BASIC_PERMISSIONS = [rule("get,list,watch", "services,nodes,namespaces"), rule("*", "events")]
PASSWORD = "correct-horse-battery"


def object_of(recorded: dict, kind: str) -> dict:
    return next(item for item in recorded["objects"] if item["kind"] == kind)


def checks_of(result) -> set[str]:
    services = json.loads(result.stdout)["services"]
    return {finding["check"] for service in services for finding in service["findings"]}


@contextlib.contextmanager
def rewriting_status(cluster):
    done = threading.Event()

    def rewrite() -> None:
        while not done.wait(0.5):
            cluster.call("PATCH", APPLICATION, {"status": {"reconciledAt": str(time.time())}})

    writer = threading.Thread(target=rewrite)
    writer.start()
    try:
        yield
    finally:
        done.set()
        writer.join()


def test_the_default_install_reports_a_busy_application_and_resolves(stage):
    scene = stage(ARGOCD)
    deployment = install(scene.cluster, aws_values(scene) | {"grace": "2s"})
    with rewriting_status(scene.cluster), start_pod(scene, deployment) as sidecar:
        event = sidecar.wait_for_event(NGINX, "LoadBalancerDrift", "annotation-lost:")
        assert "Application argocd/edge" in event["message"]
        assert sidecar.samples("lbdrift_denied") == []
        assert sidecar.value("lbdrift_intent_unread", source="argocd") == 0

        annotations = {f"{AWS}type": "nlb", f"{AWS}internal": "true"}
        values = {"controller": {"service": {"annotations": annotations}}}
        source = {"helm": {"values": None, "valuesObject": values | {"service": None}}}
        scene.cluster.call("PATCH", APPLICATION, {"spec": {"source": source}})
        scene.cluster.annotate(NGINX, annotations)
        sidecar.wait_for_event(NGINX, "LoadBalancerDriftResolved", "annotation-lost")


def test_the_default_install_reports_a_helm_release_and_resolves(stage):
    scene = stage(FLUX)
    with start_pod(scene, install(scene.cluster, aws_values(scene))) as sidecar:
        event = sidecar.wait_for_event(TRAEFIK, "LoadBalancerDrift", "annotation-lost:")
        assert "HelmRelease flux-system/edge" in event["message"]
        assert sidecar.samples("lbdrift_denied") == []
        assert sidecar.value("lbdrift_intent_unread", source="flux") == 0
        assert sidecar.value("lbdrift_intent_unread", source="helm") == 1

        scheme = {f"{AWS}scheme": "internet-facing"}
        ready = {"type": "Ready", "status": "True", "observedGeneration": 3}
        values = {"service": {"metadata": None, "annotations": scheme}}
        patch = {"spec": {"values": values}, "status": {"conditions": [ready]}}
        scene.cluster.call("PATCH", HELM_RELEASE, patch)
        scene.cluster.annotate(TRAEFIK, scheme)
        sidecar.wait_for_event(TRAEFIK, "LoadBalancerDriftResolved", "annotation-lost")


def test_a_sync_that_changes_nothing_does_not_end_a_finding(stage):
    scene = stage(ARGOCD)
    with scene.sidecar() as sidecar:
        sidecar.wait_for_event(NGINX, "LoadBalancerDrift", "annotation-lost:")
        running = {"status": {"operationState": {"phase": "Running"}}}
        scene.cluster.call("PATCH", APPLICATION, running)
        sidecar.wait_for_sweeps(3)
        assert sidecar.events(NGINX, "LoadBalancerDriftResolved") == []


def test_without_the_permission_check_says_what_it_cannot_see(stage):
    scene = stage(ARGOCD)
    kubeconfig = scene.cluster.service_account(BASIC_PERMISSIONS)
    result = scene.run("check", "-A", "--kubeconfig", kubeconfig)
    assert result.returncode == 0
    assert result.stderr.count("Argo CD's Applications") == 1
    assert "argocd for 1 (allow list and get on applications" in " ".join(result.stdout.split())


def test_get_alone_finds_the_application_that_a_tracking_id_names(stage):
    scene = stage(ARGOCD)
    permissions = [*BASIC_PERMISSIONS, rule("get", "applications", "argoproj.io")]
    result = scene.check("--kubeconfig", scene.cluster.service_account(permissions))
    assert "annotation-lost" in checks_of(result)


def test_a_list_that_fails_makes_a_marked_service_unknown(stage):
    scene = stage(ARGOCD)
    with Relay(scene.cluster) as relay:
        broken = (200, json.dumps(status(200))[:-1])
        relay.fault = lambda request: broken if request.lists("applications") else None
        result = scene.check("--kubeconfig", relay.kubeconfig)
    assert [service["state"] for service in json.loads(result.stdout)["services"]] == ["unknown"]


def test_no_mark_is_needed_unless_two_applications_claim_the_service(stage):
    recorded = recording(ARGOCD)
    for item in recorded["objects"]:
        item["metadata"].pop("annotations", None)
    application = object_of(recorded, "Application")
    application["spec"]["source"]["helm"]["parameters"] = [{"name": "password", "value": PASSWORD}]
    scene = stage(recorded)
    result = scene.check("-v")
    assert "annotation-lost" in checks_of(result)
    assert PASSWORD not in result.stdout + result.stderr
    assert checks_of(scene.check("--intent", "owner,last-applied,helm")) == set()

    scene.cluster.create(application | {"metadata": {"name": "rival", "namespace": "argocd"}})
    assert checks_of(scene.check()) == set()


def test_objects_without_a_status_are_left_out_with_one_warning(stage, tmp_path):
    recorded = recording(ARGOCD)
    application = object_of(recorded, "Application")
    recorded["objects"].remove(application)
    del application["status"]
    (tmp_path / "git.json").write_text(json.dumps([application, application]))
    result = stage(recorded).check("--manifests", tmp_path / "git.json")
    assert checks_of(result) == set()
    assert result.stderr.count("no status") == 1
