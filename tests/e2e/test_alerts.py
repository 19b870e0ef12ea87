"""The alert rules and the dashboard, with real promtool and a real Prometheus."""

import contextlib
import http.client
import json
import re
from urllib.parse import urlencode

import pytest
import yaml

from deployed import CHART, only, output, render
from multiply import multiply
from program import ROOT, tool
from replay_aws import error_reply
from scene import recording
from sealed import free_port, kill, sealed_environment, spawn
from waiting import wait_for

RULE_FILE = CHART / "files/alerts.yaml"
RULES = {
    rule["alert"]: rule
    for group in yaml.safe_load(RULE_FILE.read_text())["groups"]
    for rule in group["rules"]
}

WEB = {"namespace": "shop", "service": "web"}
ON_WEB = 'namespace="shop", service="web"'
EXPOSED = f'lbdrift_finding{{{ON_WEB}, check="exposure", severity="critical", pod="%s"}}'
UNTAGGED = f'lbdrift_finding{{{ON_WEB}, check="tags", severity="warning"}}'
LAST_INVENTORY = 'lbdrift_last_sweep_success_timestamp_seconds{pod="%s"}'
DENIED = 'lbdrift_denied{operation="%s"}'
NEEDED = [
    "elasticloadbalancing:DescribeTags",
    "Microsoft.Network/loadBalancers/read",
    "Microsoft.Network/networkSecurityGroups/read",
    "watch services",
    "create events",
    "list namespaces",
    "update leases",
]
OPTIONAL = ["list secrets", "get awxs.awx.ansible.com", "get services", "list nodes"]
OPTIONAL += [
    "elasticloadbalancing:DescribeTargetHealth",
    "elasticloadbalancing:DescribeInstanceHealth",
    "ec2:DescribeInstances",
    "ec2:DescribeNetworkInterfaces",
    "ec2:DescribeRouteTables",
    "Microsoft.Compute/virtualMachineScaleSets/read",
    "Microsoft.Insights/metrics/read",
    "Microsoft.Network/routeTables/read",
    "Microsoft.Network/virtualNetworks/read",
    "Microsoft.Network/virtualNetworks/subnets/read",
]

# For each alert: series with one sample a minute, then by minute the label sets that fire.
STORIES = {
    "LoadBalancerCriticalDrift": (
        # The leader changes at minute 6, and the Service is repaired at minute 11.
        {EXPOSED % "a": "1x5 stale", EXPOSED % "b": "_x7 1x3 stale", UNTAGGED: "1x20"},
        dict.fromkeys((0, 6, 7), (WEB | {"check": "exposure"},)) | {15: ()},
    ),
    "LoadBalancerDrift": (
        {UNTAGGED: "1x20 stale", EXPOSED % "a": "1x30"},
        {14: (), 16: (WEB | {"check": "tags"},), 25: ()},
    ),
    "LoadBalancerBecamePublic": (
        # lbdrift restarts, and forgets, ten minutes after it happened.
        {f"lbdrift_became_public_timestamp_seconds{{{ON_WEB}}}": "_x10 600x10 stale"},
        {9: (), 11: (WEB,), 60: (WEB,), 71: ()},
    ),
    "LoadBalancerOrphaned": (
        {f'lbdrift_orphan_info{{{ON_WEB}, name="a1"}}': "1x40 stale"},
        {29: (), 31: (WEB | {"name": "a1"},), 45: ()},
    ),
    "LbdriftAbsent": (
        # A standby alone, then a leader, then nothing.
        {"lbdrift_leader": "0x20 1x20 stale"},
        {9: (), 11: ({},), 40: (), 55: ({},)},
    ),
    "LbdriftStale": (
        # A new leader shows 0 for four minutes; its inventories end at minute 60.
        {
            LAST_INVENTORY % "a": "0+60x20 stale",
            LAST_INVENTORY % "b": "_x21 0x3 1500+60x35 3600x40",
        },
        {25: (), 60: (), 79: (), 82: ({},)},
    ),
    "LbdriftKubernetesUnreachable": (
        {"lbdrift_kubernetes_up": "0x5 1x5 0x20"},
        {5: (), 15: (), 25: ({},)},
    ),
    "LbdriftDenied": (
        {DENIED % operation: "1x20" for operation in NEEDED + OPTIONAL},
        {14: (), 16: [{"operation": operation} for operation in NEEDED]},
    ),
    "LbdriftServicesOverdue": (
        {"lbdrift_services_overdue": "1x5 0x5 1x20 0x5"},
        {5: (), 25: (), 28: ({},), 35: ()},
    ),
    "LbdriftServicesUnknown": (
        {
            'lbdrift_services{state="unknown"}': "1x125 0x5",
            'lbdrift_services{state="in-sync"}': "9x130",
        },
        {119: (), 121: ({},), 128: ()},
    ),
}


MEANING = re.compile(r'eq \$labels.check "([a-z-]+)" }}(.*)')


def test_an_alert_says_what_each_check_means():
    names = (ROOT / "sidecar/model/names.c").read_text()
    for alert in ("LoadBalancerCriticalDrift", "LoadBalancerDrift"):
        meanings = dict(MEANING.findall(RULES[alert]["annotations"]["description"]))
        assert set(re.findall(r'\[CHECK_\w+\] = "([a-z-]+)"', names)) <= set(meanings)


def expand(text: str, labels: dict) -> str:
    text = text.replace("{{ $value }}", "1")
    cluster = f"{labels['cluster']}: " if "cluster" in labels else ""
    text = text.replace("{{ with $labels.cluster }}{{ . }}: {{ end }}", cluster)
    if meanings := dict(MEANING.findall(text)):
        text = meanings[labels["check"]] + text.split("{{- end }}")[1]
    return re.sub(r"{{ \$labels\.(\w+) }}", lambda found: labels[found[1]], text)


@pytest.mark.parametrize("alert", RULES)
def test_each_alert_fires_and_stays_quiet_when_it_should(tmp_path, alert):
    series, firing = STORIES[alert]
    severity = "critical" if re.search("Critical|Public", alert) else "warning"

    def expected(labels: dict) -> dict:
        texts = {key: expand(text, labels) for key, text in RULES[alert]["annotations"].items()}
        return {"exp_labels": labels | {"severity": severity}, "exp_annotations": texts}

    test = {
        "interval": "1m",
        "input_series": [{"series": name, "values": values} for name, values in series.items()],
        "alert_rule_test": [
            {"alertname": alert, "eval_time": f"{minute}m", "exp_alerts": [*map(expected, alerts)]}
            for minute, alerts in firing.items()
        ],
    }
    (tmp_path / "test.json").write_text(
        json.dumps({"rule_files": [str(RULE_FILE)], "tests": [test]})
    )
    assert "SUCCESS" in output([tool("promtool"), "test", "rules", "test.json"], tmp_path)


def test_every_link_leads_to_a_heading_and_every_alert_is_documented():
    checks = {
        check
        for file in (ROOT / "tests/conformance/recordings").rglob("*.json")
        for label in json.loads(file.read_text())["expect"].get("services", {}).values()
        for check in label["must"]
    }
    links = {
        expand(rule["annotations"]["docs"], {"check": check})
        for rule in RULES.values()
        for check in checks
    }
    headings = {
        f"docs/{page.name}#{re.sub(r'[^\w -]', '', title).lower().replace(' ', '-')}"
        for page in (ROOT / "docs").glob("*.md")
        for title in re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    }
    assert links - headings == set()
    assert [name for name in RULES if name not in (ROOT / "docs/alerts.md").read_text()] == []


def test_the_chart_ships_the_same_rules_with_the_operators_links_and_labels(tmp_path):
    settings = {
        "enabled": True,
        "docsBaseUrl": "https://wiki.example/lbdrift/",
        "alertLabels": {"team": "network"},
        "disabled": ["LbdriftAbsent"],
    }
    spec = only(render(tmp_path, {"prometheusRule": settings}), "PrometheusRule")["spec"]
    expected = json.loads(json.dumps(RULES))
    del expected["LbdriftAbsent"]
    for rule in expected.values():
        rule["labels"]["team"] = "network"
        page = rule["annotations"]["docs"].removeprefix("docs/")
        rule["annotations"]["runbook_url"] = f"https://wiki.example/lbdrift/{page}"
    assert {rule["alert"]: rule for group in spec["groups"] for rule in group["rules"]} == expected


@pytest.mark.parametrize("settings", [{}, {"docsBaseUrl": "docs"}])
def test_without_an_address_there_is_no_runbook_url(tmp_path, settings):
    objects = render(tmp_path, {"prometheusRule": {"enabled": True} | settings})
    assert "runbook_url" not in json.dumps(only(objects, "PrometheusRule"))


@pytest.mark.parametrize(("interval", "seconds"), [("1m", 600), ("1h30m", 5940), ("0.5h", 2340)])
def test_a_longer_interval_does_not_count_as_stale(tmp_path, interval, seconds):
    values = {"interval": interval, "prometheusRule": {"enabled": True}}
    groups = only(render(tmp_path, values), "PrometheusRule")["spec"]["groups"]
    rules = {rule["alert"]: rule["expr"] for group in groups for rule in group["rules"]}
    assert rules["LbdriftStale"].endswith(f") > {seconds}")


@contextlib.contextmanager
def prometheus(folder, objects: list[dict], port: int):
    """Scrapes as the Prometheus operator would for the chart's objects. Yields a query function."""
    (endpoint,) = only(objects, "ServiceMonitor")["spec"]["endpoints"]
    target = {
        "targets": [f"127.0.0.1:{port}"],
        "labels": {"namespace": "lbdrift", "service": "lbdrift"},
    }
    job = {"job_name": "lbdrift", "honor_labels": endpoint["honorLabels"]}
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": ["rules.yaml"],
        "scrape_configs": [job | {"static_configs": [target]}],
    }
    (folder / "rules.yaml").write_text(yaml.safe_dump(only(objects, "PrometheusRule")["spec"]))
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"

    def query(expression: str) -> list[dict]:
        assert server.poll() is None, (folder / "prometheus.log").read_text()
        with contextlib.closing(http.client.HTTPConnection(address, timeout=60)) as connection:
            try:
                connection.request("GET", f"/api/v1/query?{urlencode({'query': expression})}")
            except ConnectionRefusedError:
                return []
            reply = connection.getresponse()
            text = reply.read()
        assert reply.status in (200, 503), f"{expression}: {text}"
        return json.loads(text)["data"]["result"] if reply.status == 200 else []

    words = [tool("prometheus"), f"--web.listen-address={address}"]
    words += ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    server = spawn(words, folder / "prometheus.log", sealed_environment(folder), cwd=folder)
    try:
        yield query
    finally:
        kill(server)


def dashboard_queries(dashboard: dict) -> list[str]:
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    for variable in dashboard["templating"]["list"]:
        if variable["type"] == "query":
            queries.append(re.fullmatch(r"label_values\((.*), \w+\)", variable["query"])[1])
    values = {"cluster": ".*", "namespace": ".*", "__range": "1h", "__rate_interval": "1m"}
    return [re.sub(r"\$(\w+)", lambda found: values[found[1]], query) for query in queries]


def test_prometheus_fires_on_a_real_finding_and_every_panel_has_data(stage, tmp_path):
    recorded = recording("aws-lbc/instance-targets-default")
    recorded["objects"][0]["metadata"]["annotations"] = {
        "service.beta.kubernetes.io/aws-load-balancer-scheme": "internal"
    }
    scene = stage(multiply(recorded, 2))
    denied = "elbv2:DescribeTargetGroupAttributes"
    scene.cloud.fault = lambda call: (
        call == denied and error_reply("elbv2", "AccessDenied", "", 403)
    )
    parts = ("serviceMonitor", "prometheusRule", "grafanaDashboard")
    objects = render(tmp_path, {part: {"enabled": True} for part in parts})

    with (
        scene.sidecar("--ignore", "tags") as sidecar,
        prometheus(tmp_path, objects, sidecar.port) as query,
    ):
        sidecar.wait_for(lambda: sidecar.states() == {"in-sync": 2}, "two healthy Services")
        scene.cloud.state["elbv2"][0]["LoadBalancer"]["Scheme"] = "internet-facing"
        scene.cluster.remove("/api/v1/namespaces/shop/services/api-1")

        def alerts() -> set[tuple]:
            keys = ("alertname", "alertstate", "namespace", "service")
            return {tuple(map(each["metric"].get, keys)) for each in query("ALERTS")}

        expected = {
            ("LoadBalancerCriticalDrift", "firing", "shop", "api-0"),
            ("LoadBalancerBecamePublic", "firing", "shop", "api-0"),
            ("LoadBalancerOrphaned", "pending", "shop", "api-1"),
            ("LbdriftDenied", "pending", None, None),
        }
        sidecar.wait_for(lambda: alerts() == expected, f"just the alerts {expected}")

        dashboard = json.loads(only(objects, "ConfigMap")["data"]["lbdrift.json"])
        metrics = re.findall(r"lbdrift_\w+", RULE_FILE.read_text())
        for expression in dashboard_queries(dashboard) + metrics:
            wait_for(lambda expression=expression: query(expression), expression)
