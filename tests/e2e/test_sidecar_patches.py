"""The kustomize components, on workloads shaped like the upstream ones (in deploy/ beside this)."""

import re
import shutil
from pathlib import Path

import pytest
import yaml

from deployed import (
    CHART,
    attempt,
    documents,
    lbdrift_container,
    lease_holder,
    output,
    render,
    start_pod,
)
from program import ROOT, tool

AWS, LBC, AZURE = COMPONENTS = (
    "aws-cloud-controller-manager",
    "aws-load-balancer-controller",
    "azure-cloud-controller-manager",
)


def upstream(component: str) -> str:
    return (Path(__file__).parent / f"deploy/{component}.yaml").read_text()


def overlay(folder: Path, component: str, workload: str, kustomization: str = "") -> list:
    """Lays out a user's folder. Returns the command that builds it."""
    shutil.copytree(ROOT / "deploy/sidecar", folder / "lbdrift")
    (folder / "controller.yaml").write_text(workload)
    (folder / "kustomization.yaml").write_text(
        kustomization or f"resources: [controller.yaml]\ncomponents: [lbdrift/{component}]\n"
    )
    return [tool("kustomize"), "build", folder]


def workload_of(objects: list[dict]) -> dict:
    (found,) = (each for each in objects if each["apiVersion"] == "apps/v1")
    return found


def patched(folder: Path, component: str) -> list[dict]:
    return documents(output(overlay(folder, component, upstream(component)), folder))


@pytest.mark.parametrize("component", COMPONENTS)
def test_the_controller_is_untouched_and_lbdrift_cannot_make_its_pod_unready(tmp_path, component):
    before = workload_of(documents(upstream(component)))
    after = workload_of(patched(tmp_path, component))
    container = after["spec"]["template"]["spec"]["containers"].pop()
    del after["spec"]["template"]["metadata"]["labels"]["lbdrift/sidecar"]
    assert after == before

    assert container["name"] == "lbdrift"
    assert not {"startupProbe", "readinessProbe", "livenessProbe", "ports", "command"} & {
        *container
    }
    assert container["securityContext"]["capabilities"] == {"drop": ["ALL"]}
    assert all(mount["readOnly"] for mount in container.get("volumeMounts", []))


def test_it_shares_the_controllers_environment_and_not_its_webhook_key(tmp_path):
    workload = workload_of(patched(tmp_path, LBC))
    controller, container = workload["spec"]["template"]["spec"]["containers"]
    assert controller["env"][0] in container["env"]
    assert container["envFrom"] == controller["envFrom"]
    assert not container.get("volumeMounts")


def test_it_shares_azures_config_and_token(tmp_path):
    mounts = lbdrift_container(workload_of(patched(tmp_path, AZURE)))["volumeMounts"]
    assert {mount["name"] for mount in mounts} == {"etc-kubernetes", "azure-identity-token"}


@pytest.mark.parametrize("component", COMPONENTS)
def test_it_inherits_no_rule_about_root_from_the_pod(tmp_path, component):
    context = lbdrift_container(workload_of(patched(tmp_path, component)))["securityContext"]
    assert context["runAsNonRoot"] == (context["runAsUser"] != 0)


def test_permissions_and_resources_are_the_charts(tmp_path):
    def rules(objects: list[dict]) -> dict:
        return {each["kind"]: each["rules"] for each in objects if "rules" in each}

    objects = patched(tmp_path, AZURE)
    assert rules(objects) == rules(render(tmp_path, {}))
    defaults = yaml.safe_load((CHART / "values.yaml").read_text())
    assert lbdrift_container(workload_of(objects))["resources"] == defaults["resources"]


def test_a_workload_of_another_name_is_an_error_not_a_silent_miss(tmp_path):
    renamed = upstream(AWS).replace(f"{{name: {AWS},", "{name: other,")
    done = attempt(overlay(tmp_path, AWS, renamed), tmp_path)
    assert done.returncode != 0
    assert AWS in done.stderr


def test_the_overlay_in_the_docs_builds_with_kubectl_too(tmp_path):
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/install.md").read_text(), re.DOTALL)
    (example,) = (block for block in blocks if "components:" in block)
    overlay(tmp_path, AZURE, upstream(AZURE), example)
    built = documents(output([tool("kubectl"), "kustomize", tmp_path], tmp_path))
    container = lbdrift_container(workload_of(built))
    assert container["image"].startswith("REGISTRY/lbdrift:")
    assert "--cloud-config=/etc/kubernetes/cloud-config/azure.json" in container["args"]


@pytest.mark.parametrize(
    ("component", "recorded", "check"),
    [
        (AWS, "aws/nlb-in-capitals", "type"),
        (LBC, "aws-lbc/console-deleted-listener", "listeners"),
        (AZURE, "azure/internal-capital-true", "exposure"),
    ],
)
def test_the_api_server_accepts_it_and_the_sidecar_reports(
    stage, tmp_path, component, recorded, check
):
    scene, objects = stage(recorded), patched(tmp_path, component)
    scene.cluster.kubectl(
        "apply", "--validate=strict", "-f", "-", stdin=yaml.safe_dump_all(objects)
    )
    workload = workload_of(objects)
    region = scene.recording["settings"].get("region")
    words = ["--grace=0s", "--cloud-qps=1000", *([f"--region={region}"] if region else [])]
    labels = scene.recording["expect"]["services"]
    name = next(name for name, label in labels.items() if check in label["must"])
    with start_pod(scene, workload, *words) as sidecar:
        sidecar.wait_for_event(name, "LoadBalancerDrift", f"{check}:")
        assert "lbdrift-0" in lease_holder(scene.cluster, workload["metadata"]["namespace"])
        assert sidecar.samples("lbdrift_denied") == []
