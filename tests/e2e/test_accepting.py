"""--baseline, --fail-on and ignored checks: what is accepted is no finding, and stays visible."""

import base64
import json
from pathlib import Path

from deployed import lbdrift_container, only, render
from multiply import multiply
from scene import recording
from test_aws_inventory import intercept

WEB = "shop/web"
STORED = Path(__file__).parent / "stored"


def accepted(service: dict) -> list[tuple[str, str]]:
    return [(each["check"], each["reason"]) for each in service["accepted"]]


def test_a_baseline_accepts_old_findings_and_not_new_ones(stage, tmp_path):
    scene = stage("aws/nlb-in-capitals")
    baseline = tmp_path / "baseline.json"
    baseline.write_text(scene.check().stdout)
    result = scene.check("--baseline", baseline)
    assert (result.returncode, result.states()) == (0, {WEB: "in-sync"})
    assert accepted(result.services[WEB]) == [("type", "baseline")]
    assert result.services[WEB]["accepted"][0]["expected"] == "network"
    assert "Accepted: 1 in the baseline." in scene.run("check", "-A", "--baseline", baseline).stdout

    baseline.write_text(result.stdout, encoding="utf-16", newline="\r\n")
    assert scene.check("--baseline", baseline).returncode == 0
    new = scene.check("--baseline", baseline, "--expect", "exposure=internal")
    assert (new.returncode, set(new.checks(WEB))) == (1, {"policy"})


def test_a_report_of_the_first_release_is_a_baseline(stage):
    scene = stage("aws/nlb-in-capitals")
    result = scene.check("--baseline", STORED / "report-0.1.json")
    assert (result.returncode, accepted(result.services[WEB])) == (0, [("type", "baseline")])


def test_a_damaged_baseline_is_an_error_that_names_it(lbdrift, tmp_path):
    baseline = tmp_path / "baseline.json"
    baseline.write_text((STORED / "report-0.1.json").read_text()[:200])
    result = lbdrift.run("check", "--baseline", baseline)
    assert (result.returncode, result.stdout) == (2, "")
    assert f"--baseline: {baseline}: it is not one whole report" in result.stderr


def test_orphans_are_warnings_and_can_be_accepted(stage, tmp_path):
    recorded = multiply(recording("aws/nlb-default"), 2)
    scene = stage(recorded)
    scene.cluster.remove("/api/v1/namespaces/shop/services/web-1")
    found = scene.check()
    assert (found.returncode, len(found.report["orphans"])) == (1, 1)
    assert scene.check("--fail-on", "critical").returncode == 0

    baseline = tmp_path / "baseline.json"
    baseline.write_text(found.stdout)
    result = scene.check("--baseline", baseline)
    assert (result.returncode, result.report["orphans"]) == (0, [])
    assert [each["id"] for each in result.report["accepted"]] == [found.report["orphans"][0]["id"]]


def test_an_orphans_log_line_has_the_fields_of_a_finding(stage):
    scene = stage(multiply(recording("aws/nlb-default"), 2))
    scene.cluster.remove("/api/v1/namespaces/shop/services/web-1")
    with scene.sidecar("--log-format", "json", "--interval", "200ms") as sidecar:
        sidecar.wait_for(lambda: sidecar.value("lbdrift_orphans"), "the orphan")
    (line,) = (each for each in map(json.loads, sidecar.log.splitlines()) if "check" in each)
    fields = {"namespace": "shop", "service": "web-1", "check": "orphan", "severity": "warning"}
    assert fields.items() <= line.items()


def test_fail_on_critical_lets_a_warning_pass(stage):
    scene = stage("aws/nlb-in-capitals")
    assert scene.check("--fail-on", "critical").returncode == 0
    assert scene.check("--fail-on", "critical", "--expect", "exposure=internal").returncode == 1


def test_run_exports_what_is_accepted_and_logs_findings_with_fields(stage):
    recorded = recording("aws/nlb-in-capitals")
    (service,) = (item for item in recorded["objects"] if item["kind"] == "Service")
    service["metadata"]["annotations"] |= {
        "lbdrift/ignore": "tags, example.com/*",
        "lbdrift/expect": "type=classic",
    }
    scene = stage(recorded)
    flags = ("--baseline", STORED / "report-0.1.json", "--expect", "type=network,exposure=internal")
    listed = accepted(scene.check(*flags).services[WEB])
    assert sorted(listed) == [
        ("example.com/*", "ignored"),
        ("policy", "overruled"),
        ("tags", "ignored"),
        ("type", "baseline"),
    ]
    with scene.sidecar(*flags, "--log-format", "json") as sidecar:
        sidecar.wait_for_event(WEB, "LoadBalancerDrift", "policy:")
        assert sidecar.findings() == {(WEB, "policy")}
        for check, reason in listed:
            assert (
                sidecar.value("lbdrift_accepted", namespace="shop", check=check, reason=reason) == 1
            )
        (line,) = (each for each in map(json.loads, sidecar.log.splitlines()) if "check" in each)
    assert [line[key] for key in ("namespace", "service", "check", "severity")] == [
        "shop",
        "web",
        "policy",
        "critical",
    ]


def test_a_restart_with_a_baseline_brings_back_only_what_is_not_accepted(stage, tmp_path):
    scene = stage("aws/nlb-in-capitals")
    baseline = tmp_path / "baseline.json"
    baseline.write_text(scene.check().stdout)
    flags = "--expect", "exposure=internal", "--details-interval", "1h"
    with scene.sidecar(*flags) as sidecar:
        sidecar.wait_for(lambda: len(sidecar.events()) == 2, "both Events")

    scene.cloud.fault = lambda _: (500, "")
    with scene.sidecar(*flags, "--baseline", baseline, "--grace", "1h") as sidecar:
        assert (WEB, "type") not in sidecar.findings()
        scene.cloud.fault = None
        assert sidecar.wait_for(sidecar.findings, "the other alert") == {(WEB, "policy")}
        sidecar.wait_for_sweeps()
    assert [each["count"] for each in sidecar.events()] == [1, 1]


def test_an_accepted_absence_is_not_looked_up_again_with_each_inventory(stage, tmp_path):
    scene = stage("aws/load-balancers-deleted-in-console")
    baseline = tmp_path / "baseline.json"
    baseline.write_text(scene.check().stdout)
    flags = "--baseline", baseline, "--interval", "200ms", "--details-interval", "1h"
    with scene.sidecar(*flags) as sidecar:
        sidecar.wait_for(lambda: sidecar.value("lbdrift_accepted") == 2, "both reads")
        sidecar.wait_for_sweeps()
        forms = intercept(scene)
        sidecar.wait_for_sweeps(4)
    assert forms and all("PageSize" in form for form in forms)


def test_the_chart_mounts_the_baseline_where_its_flag_points(tmp_path):
    report = (STORED / "report-0.1.json").read_text()
    objects = render(tmp_path, {"baseline": report})
    stored, deployment = only(objects, "ConfigMap"), only(objects, "Deployment")
    assert base64.b64decode(stored["binaryData"]["baseline.json"]).decode() == report
    template, container = deployment["spec"]["template"], lbdrift_container(deployment)
    assert template["spec"]["volumes"][0]["configMap"]["name"] == stored["metadata"]["name"]
    assert (
        f"--baseline={container['volumeMounts'][0]['mountPath']}/baseline.json" in container["args"]
    )
    assert "checksum/baseline" in template["metadata"]["annotations"]
