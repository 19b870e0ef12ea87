"""What `lbdrift lint` reports, with what severity, and where it gives a hint or stays silent."""

import json

import pytest

AWS = "service.beta.kubernetes.io/aws-load-balancer-"
AZURE = "service.beta.kubernetes.io/azure-load-balancer-"
RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges"
PRIVATE, MISREAD = {AZURE + "internal": "true"}, {AZURE + "internal": "True"}
NEW = {AZURE + "brand-new": "a"}
NLB = {AWS + "type": "external", AWS + "nlb-target-type": "ip"}
CLOUD, LBC = "--controller=aws-cloud-controller", "--controller=aws-load-balancer-controller"
INTERNAL = "--expect=exposure=internal"
SET = "service.annotations." + (AZURE + "internal").replace(".", r"\.")
POINTER = "/metadata/annotations/" + (AZURE + "internal").replace("/", "~1")


def thing(version: str, kind: str, spec: dict, name="web", **metadata) -> dict:
    return {
        "apiVersion": version,
        "kind": kind,
        "metadata": {"name": name, **metadata},
        "spec": spec,
    }


def service(annotations: dict, name="web", labels=None, **spec) -> dict:
    spec = {"type": "LoadBalancer", "ports": [{"port": 443}], **spec}
    return thing("v1", "Service", spec, name, annotations=annotations, labels=labels)


def values(annotations: dict) -> dict:
    return {"service": {"annotations": annotations}}


def application(**source) -> dict:
    return thing("argoproj.io/v1alpha1", "Application", {"source": {"chart": "web", **source}})


def parameter(value, **more) -> dict:
    return application(helm={"parameters": [{"name": SET, "value": value, **more}]})


def flux(**spec) -> dict:
    return thing("kustomize.toolkit.fluxcd.io/v1", "Kustomization", spec)


def patch(value) -> list[dict]:
    operations = [{"op": "add", "path": POINTER, "value": value}]
    return [{"target": {"kind": "Service"}, "patch": json.dumps(operations)}]


def release(annotations: dict, other: dict) -> list[dict]:
    labels = {"app.kubernetes.io/instance": "db"}
    return [service(annotations, "db", labels, type="ClusterIP"), service(other, "db-0", labels)]


# The documents and flags, and then what is said. A "!" marks a critical finding.
CASES = {
    "misread private request": (service(MISREAD), "annotation-invalid!"),
    "unclear private request": (service({AZURE + "internal": "ture"}), "annotation-invalid!"),
    "misread on a known cloud": (
        service(MISREAD),
        "--cloud=azure",
        "annotation-invalid! exposure!",
    ),
    "misread without a load balancer": (service(MISREAD, type="ClusterIP"), "annotation-invalid"),
    "misread public request": (service({AWS + "internal": "no"}), "annotation-invalid"),
    "misspelt, private by default": (
        service(NLB | {AWS + "sheme": "internal"}),
        "annotation-invalid",
    ),
    "type that misses the controller": (
        service(NLB | {AWS + "type": "External", AWS + "scheme": "internal"}),
        "annotation-invalid! hint",
    ),
    "misspelt ranges": (service({RANGES[:-1]: "10.0.0.0/8"}), "annotation-invalid!"),
    "misspelt certificate": (service({AWS + "ssl-crt": "arn:aws:acm:a"}), "annotation-invalid!"),
    "unquoted, with nothing at stake": (service(NLB | {"a.io/port": 1}), "annotation-invalid"),
    "unquoted, with no watched key": (service({"a.io/port": 1}), ""),
    "generated name": (
        service(MISREAD) | {"metadata": {"generateName": "a-", "annotations": MISREAD}},
        "annotation-invalid!",
    ),
    "attributes without commas": (
        service(
            NLB
            | {
                AWS
                + "attributes": "deletion_protection.enabled=true zonal_shift.config.enabled=true"
            }
        ),
        "annotation-invalid",
    ),
    "subnets without commas": (
        service({AWS + "subnets": "subnet-0a subnet-0b"}),
        "annotation-invalid",
    ),
    "a subnet's name with spaces": (service({AWS + "subnets": "Private A, Private B"}), ""),
    "one Service in two overlays": (*[service(NLB | {AWS + "name": "a"})] * 2, ""),
    "placeholder for the type": (service({AWS + "type": "${T}", AWS + "eip-allocations": "a"}), ""),
    "placeholder for a port": (
        service({AWS + "ssl-cert": "$C", AWS + "ssl-ports": "443"}, ports=[{"port": "${P}"}]),
        "",
    ),
    "expectation, cloud unknown": (service({}), INTERNAL, "hint"),
    "expectation, controller unknown": (service({AWS + "type": "nlb"}), INTERNAL, "hint"),
    "expectation, public by default": (service({}), INTERNAL, CLOUD, "policy!"),
    "expectation, private by default": (service({}), INTERNAL, LBC, ""),
    "expectation, public everywhere": (
        service({AWS + "scheme": "internet-facing"}),
        INTERNAL,
        "policy!",
    ),
    "expectation of a later Namespace": (
        service({AZURE + "internal": "false"}),
        thing(
            "v1", "Namespace", {}, "default", annotations={"lbdrift/expect": "exposure=internal"}
        ),
        "policy!",
    ),
    "expectation of a public one": (service(PRIVATE), "--expect=exposure=public", "policy"),
    "expectation of a type": (service({}), "--expect=type=network", CLOUD, "policy"),
    "sibling's request": (*release(PRIVATE, {}), "exposure!"),
    "sibling's request, controller unknown": (*release({AWS + "internal": "true"}, {}), "hint"),
    "sibling's request, public on purpose": (*release(PRIVATE, {AZURE + "internal": "false"}), ""),
    "values, unknown key": (values({AWS + "no-such-thing": "a"}), "annotation-invalid"),
    "values, indented with no-break spaces": (
        {"\xa0" * 4 + AZURE + "internal": "true"},
        "annotation-invalid!",
    ),
    "values, unquoted": (values({AZURE + "internal": True}), ""),
    "values, empty": (values({AWS + "scheme": ""}), ""),
    "values, one controller takes it": (values({AWS + "internal": "0.0.0.0/0"}), ""),
    "values, ignored key": (
        values({AWS + "type": "nlb", AWS + "connection-idle-timeout": "9"}),
        "",
    ),
    "values, of another cloud": (values(MISREAD), "--cloud=aws", ""),
    "values, nested at the dots": (
        values({"service": {"beta": {"kubernetes": {"io/azure-load-balancer-internal": "true"}}}}),
        "annotation-invalid!",
    ),
    "values, misplaced attribute": (
        values({AWS + "attributes": "proxy_protocol_v2.enabled=true"}),
        "annotation-invalid!",
    ),
    "parameter that Helm makes a boolean": (parameter("True"), ""),
    "parameter that stays a string": (parameter("True", forceString=True), "annotation-invalid!"),
    "parameter, unquoted": (parameter(True), "annotation-invalid!"),
    "parameter over a bad value": (
        application(
            helm={"valuesObject": values(MISREAD), "parameters": [{"name": SET, "value": "true"}]}
        ),
        "",
    ),
    "common annotation, unquoted": (
        flux(commonMetadata={"annotations": {AWS + "healthcheck-interval": 10}}),
        "annotation-invalid",
    ),
    "common annotation beside an unquoted one": (
        flux(commonMetadata={"annotations": PRIVATE | {"a": 1}}),
        "annotation-invalid",
    ),
    "Ingress's key, controller unknown": (
        service({"alb.ingress.kubernetes.io/scheme": "internal"}),
        "--cloud=aws",
        "hint",
    ),
    "patch, bad value": (flux(patches=patch("True")), "annotation-invalid!"),
    "patch, unquoted": (flux(patches=patch(True)), ""),
    "patch in a kustomization": (
        {
            "apiVersion": "kustomize.config.k8s.io/v1beta1",
            "kind": "Kustomization",
            "patches": patch("True"),
        },
        "annotation-invalid!",
    ),
    "patch in a file": ([{"op": "add", "path": POINTER, "value": "True"}], "annotation-invalid!"),
    "HelmRelease": (
        thing("helm.toolkit.fluxcd.io/v2", "HelmRelease", {"values": values(MISREAD)}),
        "annotation-invalid!",
    ),
    "k3s, values": (
        thing("helm.cattle.io/v1", "HelmChart", {"valuesContent": json.dumps(values(MISREAD))}),
        "annotation-invalid!",
    ),
    "k3s, set": (thing("helm.cattle.io/v1", "HelmChart", {"set": {SET: "true"}}), ""),
    "Crossplane": (
        thing(
            "helm.crossplane.io/v1beta1",
            "Release",
            {"forProvider": {"set": [{"name": SET, "value": "yes"}]}},
        ),
        "annotation-invalid!",
    ),
    "Ingress's key on a sibling": (
        *release({"alb.ingress.kubernetes.io/scheme": "internal"}, {}),
        CLOUD,
        "",
    ),
    "ignored in values": (values(NEW | {"lbdrift/ignore": AZURE + "brand-new"}), ""),
    "ignored in another block": (
        values(NEW) | {"other": values(PRIVATE | {"lbdrift/ignore": "all"})},
        "annotation-invalid",
    ),
    "ignored in an Application": (
        application(helm={"valuesObject": values(NEW | {"lbdrift/ignore": "annotation-invalid"})}),
        "",
    ),
    "ignored in an operator's resource": (
        thing("a.io/v1", "Proxy", values(NEW | {"lbdrift/ignore": "all"})),
        "",
    ),
    "malformed expectation in values": (
        values(PRIVATE | {"lbdrift/expect": "exposure=privat"}),
        "annotation-invalid",
    ),
    "unquoted in a Gateway": (
        thing(
            "gateway.networking.k8s.io/v1",
            "Gateway",
            {"infrastructure": {"annotations": {AZURE + "internal": True}}},
        ),
        "annotation-invalid!",
    ),
    "unquoted in an unknown resource": (
        thing("a.io/v1", "Proxy", values({AZURE + "internal": True})),
        "",
    ),
    "placeholders for addresses": (
        service(PRIVATE, loadBalancerIP="${IP}", loadBalancerSourceRanges=["${A}"]),
        "",
    ),
    "a mistake beside such a placeholder": (
        service(
            {AWS + "type": "nlb", AWS + "connection-idle-timeout": "60"},
            loadBalancerSourceRanges=["${A}"],
        ),
        CLOUD,
        "annotation-ignored",
    ),
    "Ingress's key before another cloud's": (
        service({"alb.ingress.kubernetes.io/scheme": "internal"} | PRIVATE),
        "--cloud=aws",
        "exposure!",
    ),
    "admission policy": (
        thing("kyverno.io/v1", "ClusterPolicy", {"pattern": values({AWS + "scheme": "?*"})}),
        "",
    ),
}


def lint(lbdrift, given: list) -> dict:
    flags = [each for each in given if isinstance(each, str)]
    text = "\n---\n".join(json.dumps(each) for each in given if each not in flags)
    return lbdrift.run("lint", "-f", "-", "-o", "json", *flags, stdin=text).report


@pytest.mark.parametrize("name", CASES)
def test_rule(lbdrift, name):
    *given, expected = CASES[name]
    report = lint(lbdrift, given)
    said = sorted(
        each["check"] + "!" * (each["severity"] == "critical") for each in report["findings"]
    )
    assert (said + ["hint"] * len(report["hints"]), report["errors"]) == (expected.split(), [])


def misplaced(annotations: dict) -> dict:
    return thing("apps/v1", "Deployment", {}, annotations=annotations)


LEAKS, STAYS = "leaks the old load balancer", "until the Service is recreated"
EITHER = "may have to be recreated"
# The documents and flags, and then what the fix of each finding must say.
RISKY_EDITS = {
    "misspelt type": (service({AWS + "tpye": "nlb"}), LEAKS),
    "misspelt type in a patch": (service({AWS + "tpye": "nlb"}, ports=None), LEAKS),
    "misread type in values": (
        application(helm={"valuesObject": values({AWS + "type": "NLB"})}),
        LEAKS,
    ),
    "misplaced type": (misplaced({AWS + "type": "nlb"}), LEAKS),
    "type dropped with an unquoted value": (service({AWS + "type": "nlb", "a.io/port": 1}), LEAKS),
    "misspelt internal": (service({AWS + "internl": "true"}), CLOUD, STAYS),
    "misplaced internal": (misplaced({AWS + "internal": "true"}), STAYS),
    "misplaced placeholder": (misplaced({AWS + "internal": "${PRIVATE}"}), EITHER),
    "the other controller's scheme": (service({AWS + "scheme": "internal"}), CLOUD, STAYS),
    "misplaced scheme": (misplaced({AWS + "scheme": "internal"}), "replaces the NLB"),
    "request on a sibling": (*release({AWS + "internal": "true"}, {}), CLOUD, EITHER),
    "broken expectation": (service({}), CLOUD, INTERNAL, EITHER),
}


@pytest.mark.parametrize("name", RISKY_EDITS)
def test_a_fix_says_what_it_does_to_a_live_load_balancer(lbdrift, name):
    *given, warning = RISKY_EDITS[name]
    findings = lint(lbdrift, given)["findings"]
    assert findings and all(warning in each["fix"] for each in findings), findings


def test_a_type_that_the_chart_dropped_is_not_simply_moved(lbdrift, tmp_path):
    file = tmp_path / "values.yaml"
    file.write_text(json.dumps(values({AWS + "type": "nlb"})))
    (finding,) = lint(lbdrift, [service({}), CLOUD, f"--values={file}"])["findings"]
    assert finding["check"] == "annotation-lost" and LEAKS in finding["fix"]
